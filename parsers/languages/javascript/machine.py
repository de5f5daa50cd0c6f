"""The state of one evaluation: its budget, how surely the present point is reached, and the merging of branches."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from itertools import takewhile
from typing import Any, TypeAlias

from parsers.languages.javascript.host import Host
from parsers.languages.javascript.signals import Signal, Throw, error
from parsers.languages.javascript.syntax import Node
from parsers.languages.javascript.values import (
    UNDEFINED,
    Collection,
    HostObject,
    NotUnderstood,
    PastLimit,
    Perhaps,
    Promise,
    Unknown,
    Value,
    is_primitive,
    origins_of,
    same,
    to_text,
    truth,
    type_of,
    walk,
)

MAX_STEPS = 200_000
MAX_CALL_DEPTH = 64
_CHARACTERS_PER_STEP = 500
_ITEMS_PER_STEP = 4
_MAX_UNREACHED_DEPTH = 4

Container: TypeAlias = dict[Any, Value] | list[Value]
Journal: TypeAlias = dict[int, tuple[Container, Container]]  # containers that were changed, and what they held before
Thunk: TypeAlias = Callable[[], Value]


class Reach(Enum):
    CERTAIN = "certain"
    POSSIBLE = "possible"  # under a condition that cannot be decided
    NEVER = "never"  # seen only by a host that sets `visits_unreached`


@dataclass(frozen=True, slots=True, eq=False)
class _Escape:
    """A jump that may have been taken. Until its target is reached, all that follows is only possible."""

    signal: Signal
    journal: Journal


class Machine:
    def __init__(self, host: Host, steps: int = MAX_STEPS) -> None:
        self.host = host
        self.most_steps = self.steps_left = steps
        self.problems: list[str] = []
        self.sites: list[Node] = []  # the calls under way, outermost first
        self.tasks: list[Promise] = []  # the async functions and callbacks under way
        self.receiver: Value = UNDEFINED  # `this` for the function being called
        self.skipped = False  # some code was passed over
        self.after_throw = False  # the unreached code being visited was cut off by an exception
        self.guards = 0  # the `try` blocks around the present point
        self.escapes: list[_Escape] = []
        self._loose_tasks: list[Promise] = []
        self._journals: list[Journal] = []
        self._doubts = 0
        self._unreached = 0
        self._unreached_steps = steps

    @property
    def reach(self) -> Reach:
        if self._unreached:
            return Reach.NEVER
        return Reach.POSSIBLE if self._doubts or self.escapes else Reach.CERTAIN

    @property
    def concurrent(self) -> bool:
        """Whether an earlier task has not been awaited, so that its effects may really come after this point."""
        while self._loose_tasks and self._loose_tasks[-1].awaited:
            self._loose_tasks.pop()
        return bool(self._loose_tasks)

    def note(self, problem: str) -> None:
        """State something that was not understood, in words that complete "The script ...", and go on."""
        if not self._unreached and problem not in self.problems:
            self.problems.append(problem)

    def spend(self, steps: int = 1) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise PastLimit(f"takes more than {self.most_steps:,} steps")

    def charge(self, value: Value) -> Value:
        """Pay for making or scanning the top level of a value."""
        if isinstance(value, str):
            self.spend(len(value) // _CHARACTERS_PER_STEP)
        elif isinstance(value, list | dict):
            self.spend(len(value) // _ITEMS_PER_STEP)
        elif isinstance(value, Unknown):
            self.spend((len(value.origins) + len(value.pieces)) // _ITEMS_PER_STEP)
            self.spend(sum(len(piece) for piece in value.pieces if isinstance(piece, str)) // _CHARACTERS_PER_STEP)
        return value

    def known(self, *values: Value) -> bool:
        """Whether nothing in the values is unknown. Pays for a walk through all of them."""
        items = [self.charge(item) for item in walk(list(values))]
        return not any(isinstance(item, Unknown | Perhaps) for item in items)

    def unknown(self, *inputs: Value, kind: str | None = None) -> Unknown:
        """An unknown value computed from the inputs."""
        self.known(*inputs)
        return Unknown(origins_of(*inputs), kind)

    def derive(self, value: Unknown, step: Hashable, kind: str | None = None) -> Value:
        """The result of a repeatable operation on an unknown value."""
        if value.label is None or len(value.label) > MAX_CALL_DEPTH:
            return Unknown(value.origins, kind)
        label = (*value.label, step)
        recalled = self.host.recall(label)
        return Unknown(value.origins, kind, label) if recalled is None else recalled

    def text(self, value: Value) -> str | Unknown:
        if isinstance(value, list | dict):
            self.known(value)
        return to_text(value)

    def change(self, container: Container) -> None:
        """Announce that a list or dict is about to be changed, so that a branch can be undone."""
        for journal in (*self._journals, *(escape.journal for escape in self.escapes)):
            self.spend()
            if id(container) not in journal:
                journal[id(container)] = (container, self.charge(container.copy()))

    def may_fail(self, node: Node) -> None:
        if self.reach is Reach.CERTAIN and self.host.fails(self, node):
            raise Throw(Unknown(kind="object"))

    def may_throw(self, reason: Unknown) -> None:
        """Say that the present operation may throw. That casts doubt on what follows only inside a `try`."""
        if self.guards:
            self.escapes.append(_Escape(Throw(reason), {}))
        elif self.tasks:
            self.tasks[-1].may_reject = reason

    def test(self, value: Value) -> bool | None:
        result = truth(value)
        if result is None and self.reach is Reach.CERTAIN:
            return self.host.decide(self, value)
        return result

    def branch(self, condition: Value, then: Thunk, otherwise: Thunk) -> Value:
        taken = self.test(condition)
        if taken is None:
            return self.either(then, otherwise)
        if taken:
            self.unreached(otherwise)
            return then()
        self.unreached(then)
        return otherwise()

    def either(self, first: Thunk, second: Thunk) -> Value:
        """Follow two alternatives from the same state, and keep what they agree on."""
        mark = len(self.escapes)
        one, before = self._attempt(first)
        after = {key: (container, container.copy()) for key, (container, _) in before.items()}
        _restore(before)
        held, self.escapes[mark:] = self.escapes[mark:], []
        other, also_changed = self._attempt(second)
        self._merge_states(also_changed | after)
        self.escapes += held
        if isinstance(one, Signal):
            self.escapes.append(_Escape(one, {}))
            if isinstance(other, Signal):
                raise other
            return other
        if isinstance(other, Signal):
            self.escapes.append(_Escape(other, {}))
            return one
        return self.merge(one, other)

    def perhaps(self, action: Thunk) -> Value:
        """Do something that may not happen. Returns its value for the case that it does."""
        results: list[Value] = []
        self.either(lambda: results.append(action()), lambda: None)
        return results[0] if results else Unknown()

    def unreached(self, action: Thunk, after_throw: bool = False) -> None:
        """Show the host code that does not run, on a budget of its own, and undo what it does."""
        self.skipped = True
        if not self.host.visits_unreached or self._unreached >= _MAX_UNREACHED_DEPTH or self._unreached_steps <= 0:
            return
        saved = self.steps_left, self.escapes, self.after_throw, self._journals, self._loose_tasks
        if not self._unreached:
            self.steps_left = self._unreached_steps
        journal: Journal = {}
        self.escapes, self.after_throw, self._journals, self._loose_tasks = [], after_throw, [journal], []
        self._unreached += 1
        with suppress(Signal, NotUnderstood, RecursionError):
            action()
        self._unreached -= 1
        _restore(journal)
        steps, self.escapes, self.after_throw, self._journals, self._loose_tasks = saved
        if not self._unreached:
            self._unreached_steps, self.steps_left = self.steps_left, steps

    def land(self, mark: int, kind: type[Signal], labels: tuple[Value, ...] | None = None) -> list[Value]:
        """Reach the target of the jumps that may have been taken since `mark`. Returns their values."""
        landed = [
            escape
            for escape in self.escapes[mark:]
            if isinstance(escape.signal, kind) and (labels is None or escape.signal.value in labels)
        ]
        self.spend((len(self.escapes) - mark) // _ITEMS_PER_STEP)
        for escape in landed:
            self.escapes.remove(escape)
            self._merge_states(escape.journal)
        return [escape.signal.value for escape in landed]

    def merge(self, value: Value, *others: Value) -> Value:
        """A value that is any one of those given."""
        for other in others:
            if value is other or same(value, other):
                continue
            if isinstance(value, Perhaps) or isinstance(other, Perhaps):
                value = Perhaps(self.unknown(value, other))
            elif callable(value) or callable(other):
                value = partial(_call_either, value, other)
            else:
                value = self.unknown(value, other, kind=type_of(value) if type_of(value) == type_of(other) else None)
        return value

    def _attempt(self, action: Thunk) -> tuple[Value, Journal]:
        journal: Journal = {}
        self._journals.append(journal)
        self._doubts += 1
        try:
            return action(), journal
        except Signal as signal:
            return signal, journal
        finally:
            self._doubts -= 1
            self._journals.pop()

    def _merge_states(self, alternative: Journal) -> None:
        for container, other in alternative.values():
            if isinstance(container, dict) and isinstance(other, dict):
                for key in other | container:
                    container[key] = self.merge(container.get(key, UNDEFINED), other.get(key, UNDEFINED))
            elif isinstance(container, list) and isinstance(other, list):
                pairs = zip(container, other, strict=False)
                shared = sum(1 for _ in takewhile(lambda pair: pair[0] is pair[1] or same(*pair), pairs))
                rest = other[shared:] + container[shared:]
                container[shared:] = [item if isinstance(item, Perhaps) else Perhaps(item) for item in rest]

    def call(self, function: Value, *arguments: Value) -> Value:
        """Call a function of the script or of the host."""
        self.spend()
        if isinstance(function, HostObject):
            function = function.call
        if callable(function):
            return function(self, *arguments)
        if not isinstance(function, Unknown):
            raise error("TypeError")
        result = self.unknown(function, *arguments)
        returned = [
            self.perhaps(partial(self.call, callback, result, result, result))
            for callback in arguments
            if callable(callback)
        ]
        return self.unknown(result, *returned)

    def elements(self, value: Value) -> list[Value]:
        """What iterating over a value gives. Some elements may be `Perhaps`."""
        if isinstance(value, Unknown):
            return [Perhaps(Unknown(value.origins))]
        if isinstance(value, Collection):
            return list(self.charge(list(_members(value))))
        if is_primitive(value) and not isinstance(value, str):
            raise error("TypeError")
        if isinstance(value, str | list):
            self.spend(len(value) // _ITEMS_PER_STEP)
            return list(value)
        return [Perhaps(self.unknown(value))]

    def task(self, action: Thunk, after: Promise | None = None) -> Promise:
        """Run asynchronous code to its end at once, and return the promise of its result."""
        promise, mark, guards = Promise(parts=(after,) if after else ()), len(self.escapes), self.guards
        if self._loose_tasks and self._loose_tasks[-1] is after:
            self._loose_tasks.pop()
        self.tasks.append(promise)
        self.guards = 0
        try:
            promise.value = self.wait(action())
        except Throw as thrown:
            promise.value, promise.rejected = thrown.value, True
        finally:
            self.tasks.pop()
            self.guards = guards
        if reasons := self.land(mark, Throw):
            promise.may_reject = self.unknown(*reasons)
        self._loose_tasks.append(promise)
        return promise

    def wait(self, value: Value) -> Value:
        """`await value`."""
        if not isinstance(value, Promise):
            return value
        pending = [] if self._unreached else [value]
        while pending:
            if not (promise := pending.pop()).awaited:
                promise.awaited = True
                pending += promise.parts
        if value.rejected:
            raise Throw(value.value)
        if value.may_reject:
            self.may_throw(value.may_reject)
        return value.value


def _call_either(first: Value, second: Value, run: Machine, *arguments: Value) -> Value:
    calls = (partial(run.call, each if callable(each) else Unknown(), *arguments) for each in (first, second))
    return run.either(*calls)


def _restore(journal: Journal) -> None:
    for container, before in journal.values():
        container.clear()
        if isinstance(container, dict):
            container.update(before)
        else:
            container.extend(before)


def _members(collection: Collection) -> Iterator[Value]:
    for entry in collection.entries.values():
        if isinstance(entry, list):
            yield list(entry) if collection.is_map else entry[0]
        else:
            yield Perhaps(Unknown(origins_of(entry)))
