"""`timeline.csv` and `timeline.jsonl`, with the fields that Timesketch requires first."""

from collections.abc import Sequence
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from forensics.model import (
    Certainty,
    CommandRow,
    CredentialRow,
    ExternalRow,
    FileRow,
    GitRow,
    MessageRow,
    SessionRow,
)
from forensics.output.codec import encode
from forensics.output.events import Event
from forensics.output.inert import shorten, spreadsheet_cell, visible
from forensics.output.names import full_citation

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = [
    *("datetime", "timestamp_desc", "message", "data_type", "actor", "outcome", "certainty", "path", "destination"),
    *("session", "command", "id", "evidence"),
]
_LONGEST = 2000  # Timesketch cannot sort, and Excel cannot hold, a value of over 32,766 bytes
_CITATIONS = 5
_ROWS_AT_ONCE = 50_000
_UNDATED = "Time not recorded; placed by its neighbours"
_DOUBT = {Certainty.POSSIBLE: "Possibly ", Certainty.PREVENTED: "Prevented, so not "}


class _Description(NamedTuple):
    kind: str
    clock: str  # what the time means
    message: str
    certainty: Certainty | None = None


def write_timeline(folder: Path, events: Sequence[Event]) -> None:
    import pandas as pd

    with (
        (folder / "timeline.csv").open("w", encoding="utf-8", newline="") as sheet,
        (folder / "timeline.jsonl").open("wb") as lines,
    ):
        for start in range(0, len(events) or 1, _ROWS_AT_ONCE):
            records = [_record(event) for event in events[start : start + _ROWS_AT_ONCE]]
            lines.writelines(map(encode, records))
            frame = pd.DataFrame(records, columns=_COLUMNS, dtype=object).map(spreadsheet_cell, na_action="ignore")
            frame.to_csv(sheet, header=start == 0, index=False, lineterminator="\r\n")


def timeline_frame(events: Sequence[Event]) -> "DataFrame":
    import pandas as pd

    frame = pd.DataFrame([_record(event) for event in events], columns=_COLUMNS, dtype="string")
    return frame.assign(datetime=pd.Series([event.time for event in events], dtype="datetime64[us, UTC]"))


def _record(event: Event) -> dict[str, str]:
    row, described = event.row, _describe(event)
    detail = event.exposure or row
    values = {
        "datetime": event.time.astimezone(UTC).isoformat(timespec="microseconds"),
        "timestamp_desc": described.clock if event.dated else _UNDATED,
        "message": described.message,
        "data_type": f"agent:{described.kind}",
        "actor": getattr(event.command or row, "actor", None),
        "outcome": getattr(row, "outcome", None),
        "certainty": described.certainty,
        "path": getattr(row, "path", None),
        "destination": getattr(detail, "destination", None) or getattr(row, "to", None),
        "session": event.session,
        "command": event.command.id if event.command else None,
        "id": row.id,
        "evidence": " ".join(map(full_citation, detail.evidence[:_CITATIONS])),
    }
    return {column: visible(shorten(value, _LONGEST)) for column, value in values.items() if value}


def _describe(event: Event) -> _Description:
    match row := event.row:
        case SessionRow():
            return _Description("session", "Session started", f"Session started in {row.cwd or 'an unknown folder'}")
        case MessageRow():
            return _Description("message", "Message logged", f"{row.actor.capitalize()} said: {row.text}")
        case CommandRow():
            message = f"{row.actor.capitalize()} {row.kind} call ({row.outcome}): {row.text}"
            return _Description("command", "Command requested", message)
        case FileRow():
            return _effect("file", "File event", _file_phrase(row), row.certainty)
        case GitRow():
            return _Description("git", "Reflog entry written", f"Git {row.ref} in {row.repository}: {row.message}")
        case ExternalRow():
            phrase = f"reached {row.destination or 'an unknown destination'} ({row.kind})"
            phrase += f": {row.detail}" if row.detail else ""
            return _effect("external", "External effect", phrase, row.certainty)
        case CredentialRow():
            assert event.exposure is not None
            phrase = f"exposed {row.name or row.title} ({event.exposure.place}): {event.exposure.how}"
            return _effect("credential", "Credential exposure", phrase, event.exposure.certainty)


def _effect(kind: str, clock: str, phrase: str, certainty: Certainty) -> _Description:
    message = _DOUBT.get(certainty, "") + phrase
    return _Description(kind, clock, message[0].upper() + message[1:], certainty)


def _file_phrase(row: FileRow) -> str:
    phrase = f"{row.action} {f'{row.pattern} in ' if row.pattern else ''}{row.path}"
    if row.to:
        phrase += f" to {row.to}"
    return phrase if row.command else f"{phrase} (no command explains it)"
