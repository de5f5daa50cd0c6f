"""The state of one replayed Python process, and what the library's models may ask of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field, replace

from forensics.replay.process import Process
from forensics.replay.programs.python.crashes import Crashes
from forensics.replay.programs.python.errors import Break, Continue, Jump, Raised, catches, exception
from forensics.replay.programs.python.open_files import OpenFiles
from forensics.replay.programs.python.values import Items, Lazy, Named, Table, Thing, Value, derived, items_of, text_of
from forensics.replay.status import LIKELY_SUCCESS, Odds, Status
from forensics.replay.streams import Errors, Piece, Sink
from forensics.world.values import is_known
from parsers.languages.python import refused_paths
from parsers.light import light

_TICKS_IN_A_STEP = 16
_TICKS_FOR_DETAIL = 160_000  # after these, one unknown item stands for the rest of a loop
_MOST_FORKS = 4  # all their combinations are replayed


class Machine(ABC):
    def __init__(self, process: Process, argv: Sequence[str]) -> None:
        self.process, self.run = process, process.run
        self.context = process.context
        self.argv, self.search_path = Items(argv), Items()
        self.crashes = Crashes(process)
        self.open_files = OpenFiles()
        self.handlers: list[Value] = []  # what the enclosing `try` statements catch
        self.loops = 0
        self.guesses = 0  # how many of the enclosing branches may not have run
        self.jumps: set[type[Jump]] = set()  # those that may have been taken, and have not landed yet
        self.risks = 0  # how many operations so far may have failed unseen
        self.stdout: Value = None  # where the script has redirected it
        self.at_exit: list[Callable[[], Value]] = []
        self._opaque: set[tuple[str, ...]] = set()
        self._ticks = self._forks = 0

    @abstractmethod
    def call(self, function: Value, *args: Value, named: Mapping[str, Value] | None = None) -> Value: ...

    @abstractmethod
    def attribute(self, value: Value, name: str) -> Value: ...

    @abstractmethod
    def import_module(self, name: str) -> Value: ...

    @abstractmethod
    def run_text(self, text: str, *, expression: bool = False) -> Value:
        """Replay what the script hands to `exec` or `eval`."""

    @abstractmethod
    def has_model(self, name: str) -> bool: ...

    @property
    def doubtful(self) -> bool:
        """What is being replayed may not have run."""
        return bool(self.guesses or self.jumps)

    @property
    def weary(self) -> bool:
        return self._ticks > _TICKS_FOR_DETAIL or self.run.scene.budget.runs_short

    def tick(self, count: int = 1) -> None:
        before, self._ticks = self._ticks, self._ticks + count
        if steps := self._ticks // _TICKS_IN_A_STEP - before // _TICKS_IN_A_STEP:
            self.run.step(steps)

    def charged(self, value: Value) -> Value:
        if isinstance(value, str):
            self.run.bounded(value)
        elif isinstance(value, list | tuple | dict):
            self.tick(len(value) >> 4)
        return value

    @contextmanager
    def guessing(self, really: bool = True) -> Iterator[None]:
        self.guesses += really
        try:
            yield
        finally:
            self.guesses -= really

    @contextmanager
    def looping(self) -> Iterator[None]:
        outer = self.jumps & {Break, Continue}
        self.loops += 1
        try:
            yield
        finally:
            self.loops -= 1
            self.jumps = self.jumps - {Break, Continue} | outer

    def settle(self, status: Status) -> bool | None:
        """Fork the replay where that is affordable. None means that both ways must be taken, as guesses."""
        if status.odds is Odds.SURE:
            return status.ok
        forks = status.odds is Odds.UNKNOWN
        if self.loops or self.doubtful or (forks and self._forks >= _MOST_FORKS):
            return None if forks else status.ok
        self._forks += forks
        return self.run.decide(status)

    def handles(self, name: str) -> bool:
        return any(catches(each, exception(name)) for each in self.handlers)

    def error(self, name: str, *inputs: Value) -> str:
        """The replay expects an exception here. Where the real output shows none, it goes on with an unknown value."""
        shown = self.crashes.here()
        if self.handles(name) or (shown and shown.error == name):
            raise Raised(exception(name, derived(*inputs)))
        if not self.process.witnessed and not self.settle(LIKELY_SUCCESS.negated()):
            raise Raised(exception(name, derived(*inputs)))
        return derived(*inputs)

    def members(self, value: Value) -> Items:
        """What a loop over the value meets."""
        if isinstance(value, Thing) and self.has_model(method := f"{value.kind}.__iter__"):
            value = self.call(Named(method), value)
        if isinstance(value, Items):
            return value
        if isinstance(value, Lazy | tuple) or (isinstance(value, str) and is_known(value)):
            return items_of(value.items if isinstance(value, Lazy) else value)
        if isinstance(value, Table):
            found = items_of([*value, *[derived()] * bool(value.rest)], value)
            found.doubtful |= bool(value.rest)
            return found
        found = Items([Named(value.name + "()", value.taint) if isinstance(value, Named) else derived(value)])
        found.doubtful = True
        return found

    def actor(self, *args: str, quiet: bool = False) -> Process:
        """A process for one operation, so that its failure is not the script's. With `quiet`, an error is not seen."""
        shown = self.crashes.here()
        unclear = shown and not refused_paths(shown.message)  # which operation of the line it was that failed
        unseen = quiet or self.doubtful or self.handles("FileNotFoundError") or unclear
        errors = Errors.HIDDEN if unseen else self.context.errors
        return Process(self.run, replace(self.context, errors=errors, stdin=None), self.process.name, args)

    def print(self, text: str, *, firm: bool = False) -> None:
        self.process.print(derived(text) if self.doubtful else text, firm=firm and not self.doubtful and not self.loops)
        self.process.flush()

    def complain(self, text: str, *, firm: bool = False) -> None:
        if self.context.errors is Errors.SHOWN:
            self.run.terminal.pieces.append(Piece(derived(text) if self.doubtful else text, firm=firm))

    def opaque(self, name: str, *inputs: Value) -> None:
        """A call into code that has no model."""
        self.risks += 1
        key = name, *(text_of(each) for each in inputs if not isinstance(each, int | float | None))
        if key not in self._opaque:
            self._opaque.add(key)
            self.open_files.flush()
            self.run.step()
            Process(self.run, replace(self.context, stdin=None, stdout=Sink()), self.process.name, key[1:]).opaque(name)
            self.process.print(derived(*inputs))

    def unresolved(self, what: str) -> None:
        self.run.unresolved(what, *filter(is_known, [self.context.cwd]))

    def setenv(self, name: str, value: str | None) -> None:
        if name:
            self.context = replace(self.context, env={**self.context.env, name: value})


@light
class Call:
    """What a model is given. The receiver of a method is its first argument."""

    machine: Machine
    name: str
    args: Sequence[Value]
    named: Mapping[str, Value] = field(default_factory=dict)

    @property
    def method(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def inputs(self) -> list[Value]:
        return [*self.args, *self.named.values()]

    def arg(self, index: int, name: str = "", default: Value = None) -> Value:
        """`name` may list several spellings."""
        if index < len(self.args):
            return self.args[index]
        return next((self.named[each] for each in name.split() if each in self.named), default)

    def text(self, index: int, name: str = "", default: str = "") -> str:
        value = self.arg(index, name)
        return default if value is None else text_of(value)

    def unknown(self, *, intact: bool = False) -> str:
        return derived(*self.inputs, intact=intact)


Model = Callable[[Call], Value]
Library = Mapping[str, Model]


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def under(prefix: str, names: str, model: Model) -> dict[str, Model]:
    """One model for several names of several modules: `under("os posix", "remove unlink", remove)`."""
    return {f"{module}.{name}": model for module in prefix.split() for name in names.split()}
