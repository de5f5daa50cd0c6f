"""`timeline.csv` and `timeline.jsonl`, with the fields that Timesketch requires first."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from itertools import repeat
from typing import TYPE_CHECKING

import orjson

from forensics.model import (
    Certainty,
    CommandRow,
    CredentialRow,
    Exposure,
    ExternalRow,
    FileRow,
    GitRow,
    MessageRow,
    SessionRow,
)
from forensics.output.inert import shorten, spreadsheet_cell, visible
from forensics.output.names import full_citation
from forensics.output.stored.events import Event, Row

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = [
    *("datetime", "timestamp_desc", "message", "data_type", "actor", "outcome", "certainty", "path", "destination"),
    *("session", "command", "id", "evidence"),
]
_LONGEST = 2000  # Timesketch cannot sort, and Excel cannot hold, a value of over 32,766 bytes
_CITATIONS = 5
_ROWS_AT_ONCE = 4096
_UNDATED = "Time not recorded; placed by its neighbours"
_DOUBT = {Certainty.POSSIBLE: "Possibly ", Certainty.PREVENTED: "Prevented, so not "}
CSV_HEADER = ",".join(_COLUMNS).encode() + b"\r\n"
_Description = tuple[str, str, str, Certainty | None]  # its type, what its time means, its message and its certainty


def timeline_lines(events: Sequence[Event]) -> Iterator[tuple[bytes, bytes]]:
    """Each event's line of `timeline.jsonl`, and that of `timeline.csv`. A column spells each distinct value once."""
    for start in range(0, len(events), _ROWS_AT_ONCE):
        members: list[Iterator[bytes]] = []
        cells: list[Iterator[bytes]] = []
        for name, (values, shown) in zip(_COLUMNS, _columns(events[start : start + _ROWS_AT_ONCE]), strict=True):
            label = f'{"," if members else "{"}"{name}":'.encode()
            as_member = {value: label + orjson.dumps(text) if text else b"" for value, text in shown.items()}
            as_cell = {value: _cell(text) for value, text in shown.items()}
            members.append(map(as_member.__getitem__, values))
            cells.append(map(as_cell.__getitem__, values))
        lines = map(b"".join, zip(*members, repeat(b"}\n")))
        yield from zip(lines, [b",".join(row) + b"\r\n" for row in zip(*cells, strict=True)], strict=True)


def timeline_frame(events: Sequence[Event]) -> "DataFrame":
    import pandas as pd

    columns = ([shown[value] or None for value in values] for values, shown in _columns(events))
    frame = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=False)), columns=_COLUMNS, dtype="string")
    return frame.assign(datetime=pd.Series([event.time for event in events], dtype="datetime64[us, UTC]"))


def _cell(text: str) -> bytes:
    """As `csv` writes a text with no line break, which takes it longer than all else that is done to a row."""
    text = spreadsheet_cell(text)
    return ('"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text).encode()


def _columns(events: Sequence[Event]) -> Iterator[tuple[tuple[str | None, ...], dict[str | None, str]]]:
    """Each column's values, and how each of them is shown."""
    for values in zip(*_records(events), strict=True):
        yield values, {value: _shown(value) if value else "" for value in set(values)}


def _shown(text: str) -> str:
    return text if len(text) <= _LONGEST and text.isprintable() else visible(shorten(text, _LONGEST))


def _records(events: Sequence[Event]) -> Iterator[tuple[str | None, ...]]:
    """In the order of `_COLUMNS`. The effects of one command share their time and their citations."""
    last_time, last_evidence, moment, citations = None, None, "", ""
    for time, dated, row, session, command, exposure in events:
        detail = exposure or row
        if time != last_time:
            last_time, moment = time, time.astimezone(UTC).isoformat(timespec="microseconds")
        if detail.evidence != last_evidence:
            last_evidence, citations = detail.evidence, " ".join(map(full_citation, detail.evidence[:_CITATIONS]))
        kind, clock, message, certainty = _describe(row, exposure)
        yield (
            moment,
            clock if dated else _UNDATED,
            message,
            kind,
            getattr(command or row, "actor", None),
            getattr(row, "outcome", None),
            certainty,
            getattr(row, "path", None),
            getattr(detail, "destination", None) or getattr(row, "to", None),
            session,
            command.id if command else None,
            row.id,
            citations,
        )


def _describe(row: Row, exposure: Exposure | None) -> _Description:
    match row:
        case FileRow():
            return _effect("agent:file", "File event", _file_phrase(row), row.certainty)
        case CommandRow():
            message = f"{row.actor.capitalize()} {row.kind} call ({row.outcome}): {row.text}"
            return "agent:command", "Command requested", message, None
        case MessageRow():
            return "agent:message", "Message logged", f"{row.actor.capitalize()} said: {row.text}", None
        case SessionRow():
            return "agent:session", "Session started", f"Session started in {row.cwd or 'an unknown folder'}", None
        case GitRow():
            return "agent:git", "Reflog entry written", f"Git {row.ref} in {row.repository}: {row.message}", None
        case ExternalRow():
            phrase = f"reached {row.destination or 'an unknown destination'} ({row.kind})"
            phrase += f": {row.detail}" if row.detail else ""
            return _effect("agent:external", "External effect", phrase, row.certainty)
        case CredentialRow():
            assert exposure is not None
            phrase = f"exposed {row.name or row.title} ({exposure.place}): {exposure.how}"
            return _effect("agent:credential", "Credential exposure", phrase, exposure.certainty)


def _effect(kind: str, clock: str, phrase: str, certainty: Certainty) -> _Description:
    message = _DOUBT.get(certainty, "") + phrase
    return kind, clock, message[0].upper() + message[1:], certainty


def _file_phrase(row: FileRow) -> str:
    phrase = f"{row.action} {f'{row.pattern} in ' if row.pattern else ''}{row.path}"
    if row.to:
        phrase += f" to {row.to}"
    return phrase if row.command else f"{phrase} (no command explains it)"
