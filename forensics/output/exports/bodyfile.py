"""File events as a Sleuth Kit bodyfile: `MD5|name|inode|mode|UID|GID|size|atime|mtime|ctime|crtime`."""

from collections.abc import Iterable, Iterator

from forensics.model import Certainty, FileAction, FileRow
from forensics.output.inert import visible
from forensics.output.stored.events import Event

_TIME_FIELD = {
    FileAction.READ: "a",
    FileAction.MODIFIED: "m",
    FileAction.REMOVED: "c",
    FileAction.MOVED: "c",
    FileAction.CREATED: "b",
}


def bodyfile_lines(events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        row = event.row
        if not isinstance(row, FileRow) or row.certainty is Certainty.PREVENTED:
            continue
        seconds = max(int(event.time.timestamp()), 1)  # mactime drops a line whose times are all 0
        times = (seconds if field == _TIME_FIELD[row.action] else 0 for field in "amcb")
        mode = "d/d---------" if row.folder and not row.pattern else "-/----------"
        yield "|".join(map(str, (0, _name(row, event), 0, mode, 0, 0, row.size or 0, *times))) + "\n"


def _name(row: FileRow, event: Event) -> str:
    """The format has no field for doubt or for a cause, so the name carries both."""
    what = row.action + (f" {row.pattern}" if row.pattern else "") + (f" to {row.to}" if row.to else "")
    who = f"{event.command.actor} {event.command.id}" if event.command else "no known command"
    notes = [what, row.certainty, who, *([] if event.dated else ["time not recorded"])]
    deleted = row.action is FileAction.REMOVED and row.certainty.asserted and not row.pattern
    name = f"{row.path} [{'; '.join(notes)}]" + " (deleted)" * deleted
    return visible(name).replace("%", "%25").replace("|", "%7C")  # as mactime decodes them
