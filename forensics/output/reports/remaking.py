"""Makes a report again from a case folder, which it only reads."""

from datetime import tzinfo
from itertools import chain
from pathlib import Path

import orjson

from forensics.errors import ForensicsError
from forensics.output.digest import Digest
from forensics.output.digest.prevention import Prevention
from forensics.output.digest.selection import LARGE, Focus, select
from forensics.output.inert import visible_lines
from forensics.output.names import Names
from forensics.output.reports.redaction import redacted, redactor
from forensics.output.reports.rendering import render, render_own
from forensics.output.stored.codec import encode
from forensics.output.stored.manifest import PROFILE
from forensics.output.stored.reading import StoredTables, read_manifest, read_tables
from forensics.output.stored.tally import Tally
from forensics.output.stored.texts import map_text
from forensics.release import VERSION


def retell(folder: Path, zone: tzinfo, template: Path | None, *, redact: bool, as_page: bool = False) -> str:
    manifest = read_manifest(folder)
    stored = StoredTables.of(folder, manifest)
    tables, tally = (read_tables(folder, manifest), Tally()) if template else select(stored, Focus())
    config = _profile(folder) if PROFILE in manifest.outputs else None
    if redact:  # a row that is not shown may be the one that tells a name for what it is
        hide = redactor(manifest.inputs, tables, () if template else chain.from_iterable(map(stored.rows, LARGE)))
        manifest, config = map_text(manifest, hide), map_text(config, hide)
        tables, tally = redacted(tables, hide), tally.renamed(hide)
    if template:  # it gets the public format, and nothing private to depend on
        return render_own(template, zone, case=orjson.loads(encode(manifest)), **orjson.loads(encode(tables)))
    case = Digest(manifest.inputs, tables, tally)
    names = Names(manifest.inputs, tables.sessions, zone)
    name = "report.html" if as_page else "report.md"
    return render(name, names, case=case, prevention=Prevention(tables.safeguards, config), version=VERSION)


def _profile(folder: Path) -> str:
    try:
        return visible_lines((folder / PROFILE).read_text(encoding="utf-8-sig", errors="backslashreplace"))
    except OSError as error:
        raise ForensicsError(f"Cannot read {folder / PROFILE}: {error.strerror}. Analyse the evidence again.") from None
