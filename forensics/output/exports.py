"""A case in the formats of other tools. Only the case is read, so all of it is already masked."""

from pathlib import Path

from forensics.output.bodyfile import bodyfile_lines
from forensics.output.digest import read_digest
from forensics.output.documents import as_json
from forensics.output.reading import read_manifest
from forensics.output.sarif import sarif_log
from forensics.output.timeline import CSV_HEADER, timeline_lines


def exported(folder: Path, format: str) -> bytes:
    case = read_digest(folder)
    if format == "sarif":
        return as_json(sarif_log(case, read_manifest(folder).version)).encode()
    if format == "bodyfile":
        return "".join(bodyfile_lines(case.events)).encode()
    lines = timeline_lines(case.events)  # from the tables, since a spreadsheet may have saved over the case's copy
    return CSV_HEADER + b"".join(row for _, row in lines) if format == "csv" else b"".join(line for line, _ in lines)
