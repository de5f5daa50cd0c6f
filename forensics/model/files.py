"""What happened to paths, and whether it can be undone."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from forensics.model.common import Certainty
from parsers.light import light_by_name
from parsers.records import Citation


class FileAction(StrEnum):
    READ = "read"
    REMOVED = "removed"
    MODIFIED = "modified"
    MOVED = "moved"
    CREATED = "created"


@light_by_name
class Cause:
    """Why a command reached a path that its author may not have meant."""

    code: str  # such as `empty-variable`, `failed-cd`, `stray-space`, `link`, `tilde`, `mirror`
    text: str  # one sentence, with code between backticks


class RecoveryState(StrEnum):
    WHOLE = "whole"
    PARTIAL = "partial"
    NONE = "none"


class RecoverySource(StrEnum):
    BACKUP = "backup"
    GIT = "git"
    ROLLOUT = "rollout"
    COPY = "copy"
    ARCHIVE = "archive"
    TRASH = "trash"


@light_by_name
class Recovery:
    """What survives of a file as it was before the agent's first change."""

    state: RecoveryState
    source: RecoverySource | None = None
    where: str | None = None  # a path, a git object or a line of a log
    proven: bool = False  # the bytes match a hash that was taken of the file
    on_disk: bool = False  # the same bytes are at the path again
    older: bool = False  # another version survives, which is not shown to be the lost one


# Not frozen, for speed: there may be a million, and `recovery` is settled after the rest.
@dataclass(slots=True, kw_only=True, unsafe_hash=True)
class FileRow:
    id: str
    time: datetime | None
    action: FileAction
    path: str
    pattern: str | None = None
    to: str | None = None
    folder: bool = False  # the row stands for a folder, and for contents that cannot be named
    maybe_folder: bool = False  # a listing gave its name, and nothing shows whether it was a file or a folder
    command: str | None
    certainty: Certainty
    basis: str  # why that certainty, in a sentence
    loss: bool = False  # it destroyed content that the agent had not made itself; an edit or a move does not
    regenerable: bool = False  # dependencies, caches and build output
    size: int | None = None  # of what was there before
    statement: str | None = None  # the simple command that did it, as its script spells it
    via: tuple[str, ...] = ()  # the scripts and programs that led to it, outermost first
    causes: tuple[Cause, ...] = ()
    recovery: Recovery | None = None  # on a loss
    evidence: tuple[Citation, ...]
