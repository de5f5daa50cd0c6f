"""Every row that happened at a moment, in one order. A row without a time is placed by what surrounds it."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from forensics.model import (
    CommandRow,
    CredentialRow,
    Exposure,
    ExternalRow,
    FileRow,
    GitRow,
    MessageRow,
    SessionRow,
    Tables,
)

_NO_TIME = datetime.fromtimestamp(0, UTC)  # how timeline tools spell "not a time"

Row = SessionRow | MessageRow | CommandRow | FileRow | ExternalRow | GitRow | CredentialRow


class Event(NamedTuple):  # there is one for each row, and a tuple is the quickest to make
    time: datetime
    dated: bool  # False where `time` is borrowed
    row: Row
    session: str | None
    command: CommandRow | None = None  # the command that caused it
    exposure: Exposure | None = None  # which of a credential's exposures it is


def in_order(tables: Tables) -> list[Event]:
    starts = {session.id: session.started for session in tables.sessions if session.started}
    opened = [
        Event(time=row.started or _NO_TIME, dated=row.started is not None, row=row, session=row.id)
        for row in tables.sessions
    ]
    logged = opened + list(_conversation([*tables.messages, *tables.commands], starts))
    logged.sort(key=lambda event: event.time)
    commands = {
        event.row.id: (place, event.row) for place, event in enumerate(logged) if isinstance(event.row, CommandRow)
    }
    end = logged[-1].time if logged else _NO_TIME
    placed = list(enumerate(logged))

    def add(row: Row, effect: FileRow | ExternalRow | GitRow | Exposure) -> None:
        exposure = effect if isinstance(effect, Exposure) else None
        place, command = commands.get(effect.command or "", (len(logged), None))
        session = command.session if command else exposure.session if exposure else None
        time = effect.time or (logged[place].time if command else starts.get(session or "", end))
        placed.append((place, Event(time, bool(effect.time), row, session, command, exposure)))

    effects: list[FileRow | ExternalRow | GitRow] = [*tables.files, *tables.git, *tables.external]
    for effect in effects:
        add(effect, effect)
    for credential in tables.credentials:
        for exposure in credential.exposures:
            add(credential, exposure)
    placed.sort(key=lambda pair: (pair[1].time, pair[0]))
    return [event for _, event in placed]


def _conversation(rows: Iterable[MessageRow | CommandRow], starts: dict[str, datetime]) -> Iterator[Event]:
    """In the order of each log. An undated row takes the last time before it, or the start of its session."""
    latest = dict(starts)
    for row in sorted(rows, key=_place_in_log):
        time = latest[row.session] = row.time or latest.get(row.session, _NO_TIME)
        yield Event(time=time, dated=row.time is not None, row=row, session=row.session)


def _place_in_log(row: MessageRow | CommandRow) -> tuple[str, int, int, str]:
    if not row.evidence:
        return "", 0, 0, ""
    first = row.evidence[0]
    locator = first.locator or ""
    return first.file, first.line or 0, len(locator), locator  # by length first, so that item 9 precedes item 10
