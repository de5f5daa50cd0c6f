"""What flows between commands, and the setting in which one runs."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from forensics.model import Cause
from forensics.replay.extents import Extent, Shape


@dataclass(slots=True)  # never changed, but a frozen class is slow to build
class Piece:
    """What one command printed."""

    text: str  # a value
    # The commands whose lines these are, each with whether they are all of its lines.
    authors: tuple[tuple[Hashable, bool], ...] = ()
    firm: bool = False  # the script spells it out, so the real output must hold it
    extent: Extent | None = None  # set where it is lines of one file, and nothing else
    shape: Shape | None = None


@dataclass(slots=True)
class Stream:
    pieces: list[Piece] = field(default_factory=list)
    offset: int = 0  # how much has been consumed, when it is an input
    _joined: tuple[int, str] = (0, "")

    @classmethod
    def of(cls, text: str) -> "Stream":
        return cls([Piece(text)])

    @property
    def text(self) -> str:
        if self._joined[0] != len(self.pieces):
            self._joined = len(self.pieces), "".join([piece.text for piece in self.pieces])
        return self._joined[1]

    def read(self) -> str:
        rest, self.offset = self.text[self.offset :], len(self.text)
        return rest

    def read_until(self, delimiter: str) -> tuple[str, bool]:
        """The text before the next delimiter, and whether there was one."""
        end = self.text.find(delimiter, self.offset)
        if end < 0:
            return self.read(), False
        line, self.offset = self.text[self.offset : end], end + len(delimiter)
        return line, True


class Sink(Stream):
    """An output that does not reach the log: a file, or nothing."""


class Viewed(Stream):
    """A pipe to programs that only choose or order lines for the log, as in `| sort | head`."""


class Errors(Enum):
    """Where a command's complaints go."""

    SHOWN = auto()
    FILTERED = auto()  # through a pipe, so some may be missing
    HIDDEN = auto()

    @classmethod
    def sent_to(cls, stderr: Stream | None, terminal: Stream) -> "Errors":
        if stderr is terminal:
            return cls.SHOWN
        return cls.HIDDEN if stderr is None or isinstance(stderr, Sink) else cls.FILTERED


@dataclass(slots=True, kw_only=True)  # never changed, like a piece
class Context:
    cwd: str  # canonical, or a hole
    env: Mapping[str, str | None]  # what was exported or unset (None); the rest is inherited
    stdin: Stream | None  # None for a terminal, or for nothing
    stdout: Stream
    errors: Errors = Errors.SHOWN
    cwd_causes: tuple[Cause, ...] = ()  # why the working folder is not the one that was meant

    def descriptors(self, terminal: Stream) -> dict[str, Stream | None]:
        """What a shell that starts here has open."""
        stderr = terminal if self.errors is Errors.SHOWN else Sink() if self.errors is Errors.HIDDEN else Stream()
        return {"0": self.stdin, "1": self.stdout, "2": stderr}
