"""One path through one call: the choices made on it, and the effects that follow."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from forensics.model import Cause, FileAction
from forensics.replay.alignment import Seen
from forensics.replay.cmd_complaints import parse_cmd_complaints
from forensics.replay.complaints import Complaint, parse_complaints
from forensics.replay.effects import Assurance, Effect, FileEffect, Ran, Unresolved
from forensics.replay.status import Odds, Status
from forensics.replay.streams import Context, Stream
from forensics.world.disk import World
from forensics.world.values import OriginKind, from_evidence, origins_of
from parsers.records import Call, Dialect, Progress

if TYPE_CHECKING:
    from forensics.replay.process import Program

MOST_STEPS = 50_000
DEEPEST_NESTING = 24
LONGEST_VALUE = 16_000_000


class OverLimitError(Exception):
    """The call needs more steps, depth or memory than any real one does."""


class Stopped(Exception):
    """On this path, the timeout or the interrupt came here."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Code:
    """A script, as it is handed to an interpreter."""

    text: str  # a value
    dialect: Dialect
    name: str = ""  # `$0`
    arguments: Sequence[str] = ()
    options: frozenset[str] = frozenset()  # such as `errexit`
    typed: bool = False  # it is the next input of the call's interactive shell


Interpreter = Callable[["Run", Context, Code], Status]


@dataclass(kw_only=True)
class Scene:
    """What is the same on every path through a call."""

    world: World
    call: Call
    home: str | None
    start: float | None
    end: float | None
    programs: Mapping[str, "Program"]
    interpreters: Mapping[Dialect, Interpreter]
    seen: Mapping[Hashable, Seen] = field(default_factory=dict)
    steps: int = 0

    @cached_property
    def output(self) -> str:
        text = from_evidence(self.call.output.read()) if self.call.output else ""
        return text.replace("\r\n", "\n") if self.call.interactive or self.call.follows else text

    @cached_property
    def complaints(self) -> list[Complaint]:
        return parse_complaints(self.output) + parse_cmd_complaints(self.output)

    @cached_property
    def times_said(self) -> Counter[str]:
        return Counter(complaint.line for complaint in self.complaints)

    @property
    def output_whole(self) -> bool:
        return self.call.output is not None and self.call.output_whole

    @property
    def cut_short(self) -> bool:
        return self.call.progress is Progress.STARTED


@dataclass(frozen=True, slots=True)
class Decision:
    expected: bool
    taken: bool
    odds: Odds


class Run:
    def __init__(self, scene: Scene, forced: Sequence[bool] = ()) -> None:
        self.scene, self.world, self.call = scene, scene.world, scene.call
        self.effects: list[Effect] = []
        self.decisions: list[Decision] = []
        self.terminal = Stream()
        self.causes: dict[str, tuple[Cause, ...]] = {}  # by the word that they explain
        self.launched: set[str] = set()
        self.curious: set[Hashable] = set()  # the processes that asked for their real output
        self.memory: dict[Hashable, Any] = {}  # for whatever must be answered alike all along this path
        self.place: Hashable = None  # set by an interpreter before each command
        self.statement = ""  # likewise
        self.via: tuple[str, ...] = ()
        self.contradictions = 0  # how often this path went against what the output says of a command
        self._heard: Counter[str] = Counter()  # how often this path has accounted for each complaint
        self._set_aside: set[str] = set()
        self._forced = forced
        self._depth = 0
        self._visits: Counter[Hashable] = Counter()

    def emit(self, effect: Effect) -> int:
        """Record an effect, and return its index."""
        self.effects.append(replace(effect, via=self.via, statement=self.statement, site=(self.via, self.place)))
        return len(self.effects) - 1

    def unresolved(self, what: str, *scope: str) -> None:
        self.emit(Unresolved(what=what, scope=scope))

    def decide(self, status: Status) -> bool:
        """Whether it succeeded on this path. Other paths take the other way, as far as the evidence allows."""
        taken = status.ok
        if status.odds is not Odds.SURE:
            index = len(self.decisions)
            taken = self._forced[index] if index < len(self._forced) else status.ok
            self.decisions.append(Decision(status.ok, taken, status.odds))
        if taken:
            for index in status.pending:
                self.effects[index] = replace(self.effects[index], assurance=Assurance.FOLLOWS)
        elif status.ok:
            self.doubt(status.effects)
        return taken

    def settle(self, status: Status, *, ok: bool) -> None:
        """The output says how it ended, as make's does of each line of a recipe."""
        self.contradictions += status.odds is Odds.SURE and status.ok != ok
        if ok:
            self.decide(replace(status, ok=True, odds=Odds.SURE))
        elif status.ok:
            self.doubt(status.effects)

    def accounts_for(self, complaint: Complaint, *, plausible: bool | None, witnessed: bool) -> bool:
        """Whether a complaint is about this operation, and not another on the same operand.

        `plausible` says whether the world would have it fail, and is None where it could not have succeeded.
        """
        line = complaint.line
        if plausible is not None:
            if witnessed and self.has_heard(complaint):
                return False
            if not self.decide(Status(plausible, Odds.LIKELY)):
                self.set_aside(complaint)
                return False
        self._heard[line] += witnessed or not self._heard[line]
        return True

    def has_heard(self, complaint: Complaint) -> bool:
        """As often as it was said."""
        return self._heard[complaint.line] >= self.scene.times_said[complaint.line]

    def set_aside(self, complaint: Complaint) -> None:
        """This path fits only if a later operation accounts for it."""
        self._set_aside.add(complaint.line)

    @property
    def complaints_amiss(self) -> int:
        said = self.scene.times_said
        unheard = sum(not self._heard[line] for line in self._set_aside)
        return unheard + self.scene.output_whole * sum(count > said[line] for line, count in self._heard.items())

    def doubt(self, indices: range) -> None:
        """What a failed or interrupted command did to files is only possible, short of reading them."""
        for index in indices:
            effect = self.effects[index]
            is_read = isinstance(effect, FileEffect) and effect.action is FileAction.READ
            if effect.assurance is Assurance.FOLLOWS and not is_read and not isinstance(effect, Ran):
                self.effects[index] = replace(effect, assurance=Assurance.POSSIBLE)

    @contextmanager
    def perhaps(self) -> Iterator[None]:
        """Whatever happens within may not have happened."""
        first = len(self.effects)
        try:
            yield
        finally:
            self.effects[first:] = [
                replace(effect, assurance=Assurance.POSSIBLE) if effect.assurance is Assurance.FOLLOWS else effect
                for effect in self.effects[first:]
            ]

    def may_stop(self, odds: Odds) -> None:
        """In a call that did not finish, the end may have come here."""
        if self.scene.cut_short and not self.decide(Status(odds is not Odds.SURE, odds)):
            raise Stopped

    def step(self, count: int = 1) -> None:
        self.scene.steps += count
        if self.scene.steps > MOST_STEPS:
            raise OverLimitError(f"it takes more than {MOST_STEPS:,} steps")

    def bounded(self, value: str) -> str:
        if len(value) > LONGEST_VALUE:
            raise OverLimitError(f"it builds a text of more than {LONGEST_VALUE:,} characters")
        self.step(len(value) >> 14)
        return value

    def identify(self) -> Hashable:
        """A name for the next process that is the same on every path."""
        site = self.via, self.place
        self._visits[site] += 1
        return site, self._visits[site]

    @contextmanager
    def within(self, label: str | None = None) -> Iterator[None]:
        """One level deeper: a function, or with `label` a script or program that the responder should hear of."""
        if self._depth >= DEEPEST_NESTING:
            raise OverLimitError(f"it nests more than {DEEPEST_NESTING} scripts or functions")
        outer = self.via, self.place, self.statement
        self.via += (label,) if label else ()
        self._depth += 1
        try:
            yield
        finally:
            self.via, self.place, self.statement = outer
            self._depth -= 1

    def interpret(self, context: Context, code: Code, label: str | None = None) -> Status:
        self.note_downloads(code.text)
        with self.within(label):
            return self.scene.interpreters[code.dialect](self, context, code)

    def note_downloads(self, code: str) -> None:
        """To be called with any text that is about to be run."""
        for origin in origins_of(code):
            if origin.kind is OriginKind.DOWNLOAD:
                self.emit(Ran(downloaded_from=origin.name))

    def explain(self, word: str, *causes: Cause) -> None:
        self.causes[word] = tuple(dict.fromkeys((*self.causes.get(word, ()), *causes)))
