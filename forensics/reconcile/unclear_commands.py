"""The commands that ran something unclear in one folder, by time, so that a long history need not be gone through."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from forensics.reconcile.aftermath import is_during, is_earlier
from forensics.replay.effects import Effect, Replayed
from forensics.world.records import CLOCK_SLACK
from parsers.snapshots.interface import Entry

Suspect = tuple[Replayed, Effect]


class Chances:
    """Answers come latest first, and those of one moment in the order of the log."""

    def __init__(self, suspects: Sequence[Suspect]) -> None:
        """`suspects` are in the order of the log, one for each call."""
        self._suspects = sorted(suspects, key=lambda suspect: suspect[0].start or 0, reverse=True)[::-1]
        self._starts = [each.start or 0 for each, _ in self._suspects]
        self._latest_end = list(accumulate((each.end or 0 for each, _ in self._suspects), max))

    def during(self, trace: Entry | None) -> list[Suspect]:
        time = (trace.modified or 0) if trace else 0
        first, last = bisect_left(self._latest_end, time - CLOCK_SLACK), bisect_right(self._starts, time + CLOCK_SLACK)
        return [suspect for suspect in self._suspects[first:last][::-1] if is_during(trace, suspect[0])]

    def last_two(self, trace: Entry | None, since: float | None, until: float | None) -> list[Suspect]:
        """Of those that began within these times, and not after the trace. Two tell whether the last was alone."""
        first, last = bisect_left(self._starts, since or 0), bisect_right(self._starts, until or math.inf)
        last = bisect_left(self._suspects, True, hi=last, key=lambda suspect: is_earlier(trace, suspect[0]))
        return self._suspects[max(first, last - 2) : last][::-1]
