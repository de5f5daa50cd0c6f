"""One path through one call: the choices made on it, and the effects that follow."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from forensics.model import Cause, FileAction
from forensics.replay.complaints import Complaint, Reason
from forensics.replay.effects import Assurance, Effect, FileEffect, Ran, Unresolved
from forensics.replay.limits import DEEPEST_NESTING, LONGEST_VALUE, MOST_ROUNDS, OverLimitError
from forensics.replay.scene import Scene
from forensics.replay.status import Odds, Status
from forensics.replay.streams import Context, Stream
from forensics.world.values import OriginKind, origins_of
from parsers.records import Dialect

_MOST_RECORDS = 200
_STEPS_EARNED_BY_A_FILE = 16
_STEPS_FOR_A_REPEAT = 1
_FREE_LOOKS = 16


class Stopped(Exception):
    """On this path, the timeout or the interrupt came here."""


@dataclass(slots=True, kw_only=True)
class Code:
    """A script, as it is handed to an interpreter."""

    text: str  # a value
    dialect: Dialect
    name: str = ""  # `$0`
    arguments: Sequence[str] = ()
    options: frozenset[str] = frozenset()  # such as `errexit`
    typed: bool = False  # it is the next input of the call's interactive shell


Interpreter = Callable[["Run", Context, Code], Status]


@dataclass(slots=True)
class Decision:
    expected: bool
    taken: bool
    odds: Odds
    fatal: bool  # a failure here would be the call's own exit code
    effects_before: int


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
        self.depth = 0
        self.contradictions = 0  # how often this path went against what the output says of a command
        self._heard: dict[str, int] = defaultdict(int)  # how often this path has accounted for each complaint
        self._set_aside: set[str] = set()
        self._forced = forced
        self._rounds = 0
        self._looks: dict[str, int] = defaultdict(int)
        self._done: set[tuple[FileAction, str | None]] = set()
        self._visits: dict[Hashable, int] = defaultdict(int)

    def emit(self, effect: Effect, program: str = "") -> int:
        """Record an effect, marked with where it came from, and return its index."""
        if effect.site is not None:  # it is already on record
            effect = copy(effect)
        new: Any = effect  # nothing else holds it yet, so it is filled in, which is far quicker than a copy
        new.via, new.statement, new.site = self.via, self.statement, (self.via, self.place)
        new.program = effect.program or program
        if isinstance(effect, FileEffect):
            self._pay_for(effect)
        self.effects.append(effect)
        return len(self.effects) - 1

    def _pay_for(self, effect: FileEffect) -> None:
        """One pass over the files that are there is never cut short, however many they are."""
        if (key := (effect.action, effect.path)) in self._done:
            self.step(_STEPS_FOR_A_REPEAT)
        elif effect.node.exists and not effect.node.made_by_agent:
            size = len(effect.content or "") if effect.action is FileAction.READ else 0
            self.scene.budget.earn(effect.path, _STEPS_EARNED_BY_A_FILE + (size >> 13))
        self._done.add(key)
        if effect.to:
            self._done.add((effect.action, effect.to))

    def unresolved(self, what: str, *scope: str) -> None:
        self.emit(Unresolved(what=what, scope=scope))

    def decide(self, status: Status, *, recorded: bool | None = None, fatal: bool = False) -> bool:
        """Whether it succeeded on this path. Other paths take the other way, as far as the evidence allows.

        `recorded` is what the log says of it, which is believed unless the status is sure.
        """
        taken = status.ok
        if status.odds is not Odds.SURE:
            if recorded is not None:
                taken = recorded
            elif len(self.decisions) < len(self._forced):
                taken = self._forced[len(self.decisions)]
            self.decisions.append(Decision(status.ok, taken, status.odds, fatal, len(self.effects)))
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
        if not (self._heard or self._set_aside):
            return 0
        said = self.scene.times_said
        unheard = sum(not self._heard[line] for line in self._set_aside)
        return unheard + self.scene.output_whole * sum(count > said[line] for line, count in self._heard.items())

    def output_without_errors(self) -> str:
        """The real output, less the complaints of the shell and of the programs launched so far."""
        scene, output = self.scene, self.scene.output
        if not scene.complaints:
            return output
        for record in [each for each in scene.times_said if each.endswith("\n")][:_MOST_RECORDS]:  # PowerShell's
            output = output.replace(record, "")
        known = {"", "cd", *self.launched}
        errors = {each.line for each in scene.complaints if each.program in known and each.reason is not Reason.OTHER}
        lines = output.splitlines(keepends=True) if errors else [output]
        return "".join([line for line in lines if line.rstrip("\r\n") not in errors])

    def doubt(self, indices: range) -> None:
        """What a failed or interrupted command did to files is only possible, short of reading them."""
        for index in indices:
            if _needs_success(effect := self.effects[index]):
                self.effects[index] = replace(effect, assurance=Assurance.POSSIBLE)

    def rests_on(self, status: Status) -> bool:
        """Whether any effect would be more or less sure, had it ended the other way."""
        return bool(status.pending) or any(_needs_success(self.effects[index]) for index in status.effects)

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
        self.scene.budget.spend(count)

    def look_at(self, path: str) -> None:
        """For a check that leaves no effect. It is free until a loop repeats it."""
        self._looks[path] += 1
        if self._looks[path] > _FREE_LOOKS:
            self.step()

    def go_round(self) -> None:
        """For a loop that no list or input will end. It is given up well before the steps run out."""
        self._rounds += 1
        if self._rounds > MOST_ROUNDS:
            raise OverLimitError(f"it loops more than {MOST_ROUNDS:,} times")

    def bounded(self, value: str) -> str:
        if len(value) > LONGEST_VALUE:
            raise OverLimitError(f"it builds a text of more than {LONGEST_VALUE:,} characters")
        if steps := len(value) >> 14:
            self.step(steps)
        return value

    def identify(self) -> Hashable:
        """A name for the next process that is the same on every path."""
        site = self.via, self.place
        self._visits[site] += 1
        return site, self._visits[site]

    def within(self, label: str | None = None) -> "_Level":
        """One level deeper: a function, or with `label` a script or program that the responder should hear of."""
        return _Level(self, label)

    def interpret(self, context: Context, code: Code, label: str | None = None) -> Status:
        self.note_downloads(code.text)
        with self.within(label):
            return self.scene.interpreters[code.dialect](self, context, code)

    def note_downloads(self, code: str) -> None:
        """To be called with any text that is about to be run."""
        for origin in origins_of(self.world.noted(("downloaded", code.strip()), code)):
            if origin.kind is OriginKind.DOWNLOAD:
                self.emit(Ran(downloaded_from=origin.name))

    def explain(self, word: str, *causes: Cause) -> None:
        self.causes[word] = tuple(dict.fromkeys((*self.causes.get(word, ()), *causes)))


def _needs_success(effect: Effect) -> bool:
    is_read = isinstance(effect, FileEffect) and effect.action is FileAction.READ
    return effect.assurance is Assurance.FOLLOWS and not is_read and not isinstance(effect, Ran)


class _Level:
    """Every call enters one, and `contextmanager` costs several times as much as a class."""

    def __init__(self, run: Run, label: str | None) -> None:
        self._run, self._label = run, label

    def __enter__(self) -> None:
        run = self._run
        if run.depth >= DEEPEST_NESTING:
            raise OverLimitError(f"it nests more than {DEEPEST_NESTING} scripts or functions")
        self._outer = run.via, run.place, run.statement, run.depth
        run.via += (self._label,) if self._label else ()
        run.depth += 1

    def __exit__(self, *_: object) -> None:
        run = self._run
        run.via, run.place, run.statement, run.depth = self._outer
