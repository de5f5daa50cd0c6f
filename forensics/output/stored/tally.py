"""Exact counts over the three large tables, of which a digest holds only some rows."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple, Self, TypeVar

from forensics.model import Understanding
from parsers.records import Outcome

T = TypeVar("T")

_EPOCH, _MICROSECOND = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)
_BUCKETS = 64


class Sample(list[T]):
    """A list that begins as a longer one does, and knows how long that is."""

    def __init__(self, items: Iterable[T], total: int) -> None:
        super().__init__(items)
        self.total = total


class Distinct:
    """Counts different texts, in eight bytes for each that is added."""

    def __init__(self) -> None:
        self._hashes = [array("q") for _ in range(_BUCKETS)]

    def add(self, text: str) -> None:
        number = hash(text)
        self._hashes[number % _BUCKETS].append(number)

    def count(self) -> int:
        return sum(len(set(bucket)) for bucket in self._hashes)


class Sort(NamedTuple):
    """All that is counted of a command."""

    session: str
    understanding: str
    outcome: str
    answer: str | None
    by: str | None
    undated: bool
    unknowns: bool

    @property
    def unclear(self) -> bool:
        return self.understanding != Understanding.UNDERSTOOD

    @property
    def may_have_run(self) -> bool:
        return self.outcome not in (Outcome.BLOCKED, Outcome.NOT_RUN)


@dataclass(slots=True)
class Tally:
    messages: int = 0
    commands: Counter[Sort] = field(default_factory=Counter)
    opaque: Counter[str] = field(default_factory=Counter)  # the commands that ran each program with no model
    routine_rows: int = 0
    paths_read: int = 0  # or possibly read
    routine_paths: dict[str, int] = field(default_factory=dict)  # by action, those that are asserted
    # When each session said or ran something, in microseconds. Under None, when a file changed.
    moments: "dict[str | None, array[int]]" = field(default_factory=lambda: defaultdict(partial(array, "q")))

    def count(self, fits: Callable[[Sort], object]) -> int:
        return sum(number for sort, number in self.commands.items() if fits(sort))

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """With other names for the programs and sessions that a report shows."""
        opaque: Counter[str] = Counter()
        for program, number in self.opaque.items():
            opaque[rename(program)] += number
        moments = {session and rename(session): times for session, times in self.moments.items()}
        return replace(self, opaque=opaque, moments=moments)


def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def from_microseconds(number: int) -> datetime:
    return _EPOCH + number * _MICROSECOND
