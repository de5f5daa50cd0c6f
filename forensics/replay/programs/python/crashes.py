"""Holds the replay of a script against the tracebacks in the real output.

A traceback gives a line, but not which pass of a loop, nor which statement of a one-liner. So the line is replayed.
If that raises the same exception, the moment is known. If not, whatever happened since the line was first reached
is only possible, and the exception is raised on leaving the line, or the loop.
"""

import ast
import re
from functools import cached_property

from forensics.replay.process import Process
from forensics.replay.programs.python.errors import Raised, exception
from forensics.replay.status import UNDECIDED
from forensics.replay.streams import Piece
from forensics.world.values import unknown
from parsers import paths
from parsers.languages.python import Traceback, parse_tracebacks
from parsers.light import light

_LAUNCH = re.compile(r"\b(?:python[\d.]*|pypy3?|py)(?:\.exe)?[\"']?\s")
_MOST_TRACEBACKS = 20


@light
class Place:
    file: str
    first: int
    last: int

    def holds(self, frame: tuple[str, int]) -> bool:
        return self.first <= frame[1] <= self.last and _name(frame[0]) == _name(self.file)


def _name(file: str) -> str:
    return paths.basename(file.replace("\\", "/"))


class Crashes:
    def __init__(self, process: Process) -> None:
        self._process, self._run = process, process.run
        if "python tracebacks" not in self._run.memory:
            self._run.memory["python tracebacks"] = parse_tracebacks(process.output)[-_MOST_TRACEBACKS:]
        self._unclaimed: list[Traceback] = self._run.memory["python tracebacks"]
        self._declined: list[Traceback] = []
        self._open: Traceback | None = None
        self._first_effect = self._depth = 0
        self.stack: list[Place] = []  # the statement that each frame is at
        self.files: set[str] = set()  # the names of those that are replayed
        self.exact = False  # the statement at hand is the only one that the traceback can mean

    @property
    def expected(self) -> bool:
        return bool(self._unclaimed or self._open)

    @cached_property
    def ambiguous(self) -> bool:
        """Another script of the same call may have printed it."""
        return len(_LAUNCH.findall(self._run.call.text)) > 1

    def here(self) -> Traceback | None:
        """The traceback that ends at the statement at hand."""
        return self._open if self._open and self._ends_at(self._open, self.stack) else None

    def arrive(self, *, in_loop: bool, alone: bool) -> None:
        """A statement begins."""
        if self._open:
            if not in_loop and not self._ends_at(self._open, self.stack[: self._depth]):
                self.overdue()
            return
        for traceback in self._unclaimed:
            if traceback not in self._declined and self._ends_at(traceback, self.stack):
                if self.ambiguous and not self._run.decide(UNDECIDED):
                    self._declined.append(traceback)
                    continue
                self._unclaimed.remove(traceback)
                self._open, self._first_effect, self._depth = traceback, len(self._run.effects), len(self.stack)
                self.exact = alone and not in_loop
                # A path through the call that accounts for the traceback fits better than one that does not.
                self._run.terminal.pieces.append(Piece(unknown("a traceback") + traceback.line, firm=True))
                return

    def raised(self, raised: Raised) -> None:
        if (traceback := self.here()) and traceback.error == raised.name:
            self._open, raised.shown = None, True

    def leave(self) -> None:
        """A statement has ended without an exception."""
        if self.exact and self.here():
            self.overdue()

    def overdue(self) -> None:
        if traceback := self._open:
            self._open = None
            self._run.doubt(range(self._first_effect, len(self._run.effects)))
            raised = Raised(exception(traceback.error, traceback.message))
            raised.shown = True
            raise raised

    def leads_into(self, block: list[ast.stmt]) -> bool:
        """The real script was in this block of the frame at hand when it failed."""
        if not block or not self._unclaimed or self.ambiguous:
            return False
        stack = [*self.stack[:-1], Place(self.stack[-1].file, block[0].lineno, block[-1].end_lineno or 0)]
        return stack[-1].first > self.stack[-1].last and any(
            len(frames := self._own(each)) >= len(stack) and all(map(Place.holds, stack, frames))
            for each in self._unclaimed
        )

    def missed(self, file: str) -> Traceback | None:
        """A traceback of this script at a line that the replay never reached."""
        found = (each for each in self._unclaimed if _name(each.frames[0][0]) == _name(file))
        return None if self.ambiguous else next(found, None)

    def _own(self, traceback: Traceback) -> list[tuple[str, int]]:
        names = {_name(file) for file in self.files}
        return [frame for frame in traceback.frames if _name(frame[0]) in names]

    def _ends_at(self, traceback: Traceback, stack: list[Place]) -> bool:
        # Comprehensions and lambdas have frames of their own, at lines of the same statement.
        frames = self._own(traceback)
        found = bool(frames)
        for place in reversed(stack):
            if frames and not place.holds(frames[-1]):
                return False
            while frames and place.holds(frames[-1]):
                frames.pop()
        return found and not frames
