"""The regular expression engines: one pass picks the rules worth running, and RE2 runs them in linear time."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, NamedTuple

import re2

# By the time that RE2 has searched this many bytes, it has lost as much as Hyperscan takes to compile the triggers.
HYPERSCAN_PAYS_AFTER = 16_000_000
_BYTES_PER_CALL = 150  # what starting a search costs, in the same measure


def narrowed(text: str) -> bytes:
    """One byte for each character."""
    return text.replace("│", "|").encode("latin-1", "replace")


class Subject(NamedTuple):
    """A text beside a copy with one byte for each character, so that the engines' offsets hold for both."""

    text: str
    data: bytes


def span_of(match: Any, name: str) -> tuple[int, int]:
    """The span of a named group, or (-1, -1) if it took no part."""
    start, end = match.span(_group_numbers(match.re)[name.encode()])
    return start, end


@cache
def _group_numbers(pattern: Any) -> dict[bytes, int]:
    return dict(pattern.groupindex)


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.log_errors = False
    options.max_mem = 32 << 20
    return options


@cache
def compiled(pattern: str) -> Any:
    """An RE2 pattern for `Subject.data`."""
    return re2.compile(pattern.encode("latin-1"), _options())


def _note(index: int, start: int, end: int, flags: int, hits: list[int]) -> None:
    hits.append(index)


class Picker:
    """Says which triggers occur in a text. It starts on RE2, and moves to Hyperscan once that is worth compiling."""

    def __init__(self, triggers: Sequence[str], *, literal: bool = True) -> None:
        """Hyperscan is the quicker only if the triggers are `literal`: each holds some fixed text."""
        self._literal = literal
        self._triggers = [trigger.encode("latin-1") for trigger in triggers]
        self._bytes_seen = 0

    def pick(self, data: bytes) -> list[int]:
        self._bytes_seen += len(data) + _BYTES_PER_CALL
        hits: list[int] = []
        if self._bytes_seen < HYPERSCAN_PAYS_AFTER or not self._literal or self._hyperscan is None:
            hits += self._re2.Match(data) or ()
        else:
            self._hyperscan.scan(data, _note, context=hits)
        hits.sort()
        return hits

    @cached_property
    def _re2(self) -> Any:
        triggers = re2.Set.SearchSet(_options())
        for trigger in self._triggers:
            triggers.Add(trigger)
        triggers.Compile()
        return triggers

    @cached_property
    def _hyperscan(self) -> Any:
        with suppress(ImportError):  # there is no wheel for Windows on ARM
            import hyperscan

            database = hyperscan.Database()
            ids = list(range(len(self._triggers)))
            database.compile(expressions=self._triggers, ids=ids, flags=hyperscan.HS_FLAG_SINGLEMATCH)
            return database
        return None
