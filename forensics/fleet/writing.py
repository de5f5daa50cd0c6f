"""The roll-up's files, and its summary for a terminal."""

from dataclasses import fields
from datetime import datetime
from pathlib import Path

from forensics.fleet.rollup import RollUp
from forensics.fleet.store import FORMAT, MANIFEST
from forensics.model import Inputs
from forensics.output.names import Names
from forensics.output.reports.rendering import render
from forensics.output.stored.codec import encode
from forensics.output.stored.hashed_files import file_hash
from forensics.output.stored.manifest import TOOL, table_file
from forensics.release import VERSION

_NO_INPUTS = Inputs(files=(), root=None, before=None, maps=(), repositories=(), since=None, until=None, sessions=())


def write_roll_up(folder: Path, fleet: RollUp, since: datetime | None, until: datetime | None) -> None:
    tables = _tables(fleet)
    for table, rows in tables.items():
        with (folder / table_file(table)).open("wb") as file:
            file.writelines(map(encode, rows))
    for name in ("checklist.md", "report.md"):
        (folder / name).write_bytes(render_fleet(name, fleet, since=since, until=until).encode())
    manifest = {
        "format": FORMAT,
        "tool": TOOL,
        "version": VERSION,
        "since": since,
        "until": until,
        "totals": {table: len(rows) for table, rows in tables.items()},
        "verdicts": fleet.verdicts,
        "conditions": fleet.conditions,
        "outputs": {name: file_hash(folder / name) for name in sorted(file.name for file in folder.iterdir())},
    }
    (folder / MANIFEST).write_bytes(encode(manifest, indent=True))


def render_fleet(name: str, fleet: RollUp, **values: object) -> str:
    return render(f"fleet-{name}", Names(_NO_INPUTS, ()), fleet=fleet, **values)


def document(fleet: RollUp, out: Path, unchanged: int) -> dict[str, object]:
    """What `--json` prints."""
    overview = {"out": str(out.absolute()), "unchanged": unchanged, "verdicts": fleet.verdicts}
    return {**overview, "conditions": fleet.conditions, **_tables(fleet)}


def _tables(fleet: RollUp) -> dict[str, tuple[object, ...]]:
    return {field.name: getattr(fleet, field.name) for field in fields(fleet)}
