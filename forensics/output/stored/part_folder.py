"""One part of a history, masked and spelled as the case will hold it, so that a case is made by merging bytes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from forensics.credentials.verdicts import urgency
from forensics.model import CredentialRow, Tables
from forensics.output.stored.blocks import read_blocks, write_blocks
from forensics.output.stored.codec import decode, encode
from forensics.output.stored.events import in_order
from forensics.output.stored.manifest import ROW_TYPES
from forensics.output.stored.masking import Masker, masked
from forensics.output.stored.timeline import timeline_lines

TIMELINE = "timeline"
_FIRST, _LAST = -1e18, 1e18  # JSON has no infinity


def write_part(folder: Path, tables: Tables, masker: Masker) -> Tables:
    """`folder` exists, and is empty. Returns the rows as they were written."""
    tables = masked(tables, masker)
    for table in ROW_TYPES:
        _write_table(folder, table, tables)
    events = in_order(tables)
    times = _moments(event.time for event in events)
    write_blocks(part_file(folder, TIMELINE), zip(times, map(b"".join, timeline_lines(events)), strict=True))
    return tables


def amend_credentials(folder: Path, rows: Sequence[CredentialRow], masker: Masker) -> None:
    """Puts other rows in the place of a part's, with the same exposures."""
    _write_table(folder, "credentials", masked(Tables(credentials=tuple(rows)), masker))


def _write_table(folder: Path, table: str, tables: Tables) -> None:
    lines = map(encode, getattr(tables, table))
    write_blocks(part_file(folder, table), zip(_sort_keys(table, tables), lines, strict=True))


def part_file(folder: Path, table: str) -> Path:
    return folder / f"{table}.blocks"


def read_part_table(folder: Path, table: str) -> Iterator[Any]:
    """The masked rows of one of the fields of `Tables`."""
    return (decode(ROW_TYPES[table], orjson.loads(line)) for *_, line in read_blocks(part_file(folder, table)))


def _sort_keys(table: str, tables: Tables) -> Iterable[object]:
    """Where each row belongs among those of other parts."""
    rows = getattr(tables, table)
    match table:
        case "sessions":
            return _moments(row.started for row in rows)
        case "files":  # what no command explains comes last
            times = _moments(row.time for row in rows)
            return (time if row.command else _LAST for row, time in zip(rows, times, strict=True))
        case "credentials":
            return ([_LAST if each == math.inf else each for each in urgency(row)] for row in rows)
        case "safeguards":
            ran = {row.id: row.time for row in tables.commands}
            return _moments(ran.get(row.command) for row in rows)
        case "canaries":
            started = {row.id: row.started for row in tables.sessions}
            return _moments(started.get(row.session) for row in rows)
        case "gaps" | "excerpts" | "findings":
            return ([(cited.file, cited.line or 0) for cited in row.evidence[:1]] for row in rows)
        case _:
            return _moments(row.time for row in rows)


def _moments(times: Iterable[datetime | None]) -> Iterator[float]:
    """An undated row stays behind the one before it."""
    latest, seconds = None, _FIRST
    for time in times:
        if time and time is not latest:
            latest, seconds = time, time.timestamp()
        yield seconds
