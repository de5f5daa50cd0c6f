"""What is known of one path at one moment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import IntEnum, StrEnum
from operator import attrgetter
from typing import Any, NamedTuple

from parsers.snapshots.interface import Kind


class Presence(IntEnum):
    ABSENT = 0
    UNKNOWN = 1
    MAYBE = 2  # on the disk afterwards, but changed since: it may be younger than this moment
    LIKELY = 3  # tracked by git, or old but in a folder that has changed since, so perhaps moved there later
    PRESENT = 4


class Source(StrEnum):
    NOTHING = "nothing"
    BEFORE = "before"
    AFTER = "after"
    GIT = "git"
    OUTPUT = "output"  # a command listed it, printed it or used it without complaint
    AGENT = "agent"  # a replayed command put it there


class Listed(IntEnum):
    """Which of a folder's names are all known."""

    NO = 0
    VISIBLE = 1
    ALL = 2


_LIKELY, _ABSENT, _FOLDER = Presence.LIKELY, Presence.ABSENT, Kind.FOLDER  # quicker to reach than an enum's members


@dataclass(slots=True, unsafe_hash=True)
class Node:
    """Never changed once made. It is not frozen only because that makes each one five times as dear."""

    presence: Presence
    kind: Kind | None = None
    source: Source = Source.NOTHING
    size: int | None = None
    modified: float | None = None
    target: str | None = None  # of a link
    text: str | None = None  # a value, so it may have holes
    load: Callable[[], bytes | None] | None = field(default=None, compare=False)
    exact: bool = True  # False where the content is that of another moment, which need not be the same
    outdated: bool = False  # the output shows that it has changed since the record that `load` reads
    made_by_agent: bool = False  # it holds nothing that was there before the agent came
    written_by: str | None = None  # the key of the call that last changed it
    listed: Listed = Listed.NO
    recorded_at: str | None = None  # where the backup and git have its children, if elsewhere; empty for nowhere
    epoch: int = 0

    def but(self, **changes: Any) -> "Node":
        """As `dataclasses.replace`, and quicker."""
        node = Node(*_FIELDS(self))
        for name, value in changes.items():
            setattr(node, name, value)
        return node

    @property
    def exists(self) -> bool:
        return self.presence >= _LIKELY

    @property
    def absent(self) -> bool:
        return self.presence is _ABSENT

    @property
    def is_folder(self) -> bool:
        return self.kind is _FOLDER

    @property
    def witnessed(self) -> bool:
        """It existed, and not only because the disk has it afterwards."""
        return self.presence is Presence.PRESENT or (self.exists and self.source is not Source.AFTER)


_FIELDS = attrgetter(*(each.name for each in fields(Node)))
ABSENT = Node(presence=Presence.ABSENT)
UNKNOWN = Node(presence=Presence.UNKNOWN)


class Listing(NamedTuple):
    nodes: Mapping[str, Node]  # by name, in order; those that exist or may
    listed: Listed

    @property
    def complete(self) -> bool:
        return self.listed is Listed.ALL
