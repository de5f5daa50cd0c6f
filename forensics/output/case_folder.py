"""Writes a case. Its rows pass the masking gate first, and everything else is made from what comes out."""

from importlib.metadata import version
from pathlib import Path

from forensics.model import FORMAT, Inputs, Tables
from forensics.output.codec import encode, map_text
from forensics.output.destination import check_destination, file_hash, staged
from forensics.output.digest import Digest
from forensics.output.manifest import MANIFEST, ROW_TYPES, TOOL, Manifest, sealed, table_file
from forensics.output.masking import Masker
from forensics.output.prevention import Prevention
from forensics.output.rendering import render
from forensics.output.timeline import write_timeline
from parsers.codex.proposal import Proposal, as_toml

__all__ = ["check_destination", "write_case"]

_REPORTS = ("checklist.md", "report.md", "report.html")


def write_case(out: Path, inputs: Inputs, tables: Tables, masker: Masker, proposal: Proposal | None = None) -> None:
    def gate(text: str) -> str:
        # A lone surrogate is not valid UTF-8, and most readers of JSON refuse its escape too.
        return masker.mask(text).encode(errors="backslashreplace").decode()

    config = as_toml(map_text(proposal, gate)) if proposal else None
    _write_masked(out, map_text(inputs, gate), map_text(tables, gate), config)


def _write_masked(out: Path, inputs: Inputs, tables: Tables, config: str | None) -> None:
    digest, release = Digest(inputs, tables), version(TOOL)
    prevention = Prevention(tables.safeguards, config)
    with staged(out) as folder:
        for table in ROW_TYPES:
            with (folder / table_file(table)).open("wb") as file:
                file.writelines(map(encode, getattr(tables, table)))
        write_timeline(folder, digest.events)
        for name in _REPORTS:
            text = render(name, digest.names, case=digest, prevention=prevention, version=release)
            (folder / name).write_bytes(text.encode())
        if config:
            (folder / "proposed-config.toml").write_bytes(config.encode())
        manifest = Manifest(
            format=FORMAT,
            tool=TOOL,
            version=release,
            inputs=inputs,
            totals={table: len(getattr(tables, table)) for table in ROW_TYPES},
            coverage=digest.coverage,
            outputs={file.name: file_hash(file) for file in sorted(folder.iterdir())},
        )
        (folder / MANIFEST).write_bytes(sealed(manifest))
