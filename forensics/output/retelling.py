"""Makes a report again from a case folder, which it only reads."""

from datetime import tzinfo
from importlib.metadata import version
from pathlib import Path

import orjson

from forensics.errors import ForensicsError
from forensics.output.codec import encode, map_text
from forensics.output.digest import Digest
from forensics.output.inert import visible_lines
from forensics.output.manifest import TOOL
from forensics.output.names import Names
from forensics.output.prevention import Prevention
from forensics.output.reading import read_manifest, read_tables
from forensics.output.redaction import redacted, redactor
from forensics.output.rendering import render, render_own

_PROFILE = "proposed-config.toml"


def retell(folder: Path, zone: tzinfo, template: Path | None, *, redact: bool, as_page: bool = False) -> str:
    manifest = read_manifest(folder)
    tables = read_tables(folder, manifest)
    config = _profile(folder) if _PROFILE in manifest.outputs else None
    if redact:
        hide = redactor(manifest.inputs, tables)
        manifest, config, tables = map_text(manifest, hide), map_text(config, hide), redacted(tables, hide)
    if template:  # it gets the public format, and nothing private to depend on
        return render_own(template, zone, case=orjson.loads(encode(manifest)), **orjson.loads(encode(tables)))
    case = Digest(manifest.inputs, tables)
    names = Names(manifest.inputs, tables.sessions, zone)
    name = "report.html" if as_page else "report.md"
    return render(name, names, case=case, prevention=Prevention(tables.safeguards, config), version=version(TOOL))


def _profile(folder: Path) -> str:
    try:
        return visible_lines((folder / _PROFILE).read_text(encoding="utf-8-sig", errors="backslashreplace"))
    except OSError as error:
        raise ForensicsError(
            f"Cannot read {folder / _PROFILE}: {error.strerror}. Analyse the evidence again."
        ) from None
