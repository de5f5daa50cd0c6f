"""Reflog entries, and the commits that were lost."""

from datetime import datetime
from enum import StrEnum

from forensics.model.common import Certainty
from parsers.light import light_by_name
from parsers.records import Citation


class Attribution(StrEnum):
    COMMAND = "command"
    UNDECIDED = "undecided"  # a program that is not replayed ran at that moment
    OTHER = "other"  # no command in the log did it


@light_by_name
class GitRow:
    """One reflog entry."""

    id: str
    time: datetime | None
    repository: str
    ref: str
    old: str | None
    new: str | None
    message: str
    command: str | None
    attribution: Attribution = Attribution.UNDECIDED
    evidence: tuple[Citation, ...]


class CommitKind(StrEnum):
    COMMIT = "commit"
    STASH = "stash"


@light_by_name
class LostCommitRow:
    """A commit or a stash that became unreachable, and whose changes do not live on."""

    id: str
    time: datetime | None  # when it was orphaned
    repository: str
    kind: CommitKind
    commit: str | None  # abbreviated where only the log names it; None stands for any number that cannot be named
    subject: str | None
    ref: str | None  # that let go of it; None where the repository itself was removed
    command: str | None
    attribution: Attribution
    certainty: Certainty
    how: str  # a phrase, such as "a forced push"
    present: bool | None = None  # the repository still holds the object; None where that was not checked
    restore: str | None = None  # the command that brings it back under a new name, quoted for the affected machine
    evidence: tuple[Citation, ...]
