"""A case in the formats of other tools. Only the case is read, so all of it is already masked."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from forensics.output.digest import read_digest
from forensics.output.exports.bodyfile import bodyfile_lines
from forensics.output.exports.json_results import as_json
from forensics.output.exports.sarif import sarif_log
from forensics.output.stored.events import in_order
from forensics.output.stored.reading import intact_output, read_manifest, read_tables
from forensics.output.stored.timeline import CSV_HEADER, timeline_lines


def exported(folder: Path, format: str) -> Iterable[bytes]:
    """A damaged case is refused here, before any piece is handed out."""
    manifest = read_manifest(folder)
    if format == "sarif":
        return [as_json(sarif_log(read_digest(folder), manifest.version)).encode()]
    if own := intact_output(folder, manifest, f"timeline.{format}"):
        return _pieces(own)
    events = in_order(read_tables(folder, manifest))
    if format == "bodyfile":
        return map(str.encode, bodyfile_lines(events))
    lines = timeline_lines(events)
    return chain([CSV_HEADER], (row for _, row in lines)) if format == "csv" else (line for line, _ in lines)


def _pieces(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        while piece := stream.read(1 << 20):
            yield piece
