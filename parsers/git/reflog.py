"""Git's reflogs: one line for each move of a ref, oldest first, with SHA-1 or SHA-256 ids.

    <old id> <new id> A Name <a@host> 1767225600 +0100<TAB>reset: moving to HEAD~1

See `logs/` in https://git-scm.com/docs/gitrepository-layout. GitPython's reader gives up a whole file for one bad byte.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from parsers.light import light_by_name
from parsers.records import Citation, Gap, GapKind
from parsers.text import wide_encoding

OBJECT_ID = re.compile(r"[0-9a-f]{64}|[0-9a-f]{40}")
_LINE = re.compile(rf"({OBJECT_ID.pattern}) ({OBJECT_ID.pattern}) ([^>]*+>) (\d{{1,11}}) [+-]\d{{4}}(?:\t(.*))?")
_IDS = re.compile(r"[0-9a-f]{40}(?: [0-9a-f]{40}|[0-9a-f]{24} [0-9a-f]{64}) (?![0-9a-f]{40})")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@light_by_name
class ReflogEntry:
    ref: str  # `HEAD`, `refs/stash`...; another worktree's is `worktrees/NAME/HEAD` or `main-worktree/HEAD`
    old: str | None  # None where the ref did not exist
    new: str | None
    time: datetime  # rounded down to the second
    who: str
    message: str
    citation: Citation


def git_time(seconds: str) -> datetime:
    """From at most eleven digits, which no platform's clock range can refuse in this form."""
    return _EPOCH + timedelta(seconds=int(seconds))


def parse_reflog(content: bytes, ref: str, file: str) -> Iterator[ReflogEntry | Gap]:
    """Every readable line, and then one gap for all that are not."""
    damaged: list[int] = []
    text = content.decode(wide_encoding(content) or "utf-8", "backslashreplace")
    for number, line in enumerate(text.split("\n"), 1):
        # A crash leaves NULs where lines were, and git then appends straight after them.
        entry = line.strip("\0\r\ufeff")
        match = _LINE.fullmatch(entry) if _IDS.match(entry) else None
        # It appends straight after a torn entry too. Within a message, what looks like that may be anyone's text.
        if later := _IDS.search(entry, match.end(1) if match else 1):
            in_message = match and 0 <= match.start(5) <= later.start()
            match = match if in_message else _LINE.fullmatch(entry, later.start())
        if later or "\0" in line or (not match and entry.strip()):
            damaged.append(number)
        if match:
            old, new, who, seconds, message = match.groups(default="")
            yield ReflogEntry(
                ref=ref,
                old=old if old.strip("0") else None,
                new=new if new.strip("0") else None,
                time=git_time(seconds),
                who=who,
                message=message,
                citation=Citation(file, number),
            )
    if damaged:
        lines = "1 line" if len(damaged) == 1 else f"{len(damaged)} lines"
        message = f"The reflog of {ref} is damaged in {lines}; the rest was read."
        yield Gap(kind=GapKind.DAMAGED, message=message, citation=Citation(file, damaged[0]))
