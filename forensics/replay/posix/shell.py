"""A running shell: its state, its open files, and its variables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from forensics.model import Cause
from forensics.replay import environment
from forensics.replay.citing import cited
from forensics.replay.posix.state import Exit, State, Variable, index_after
from forensics.replay.process import Process
from forensics.replay.run import Run
from forensics.replay.status import Status
from forensics.replay.streams import Context, Errors, Sink, Stream
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.languages.errors import ParseError
from parsers.languages.shell import arithmetic
from parsers.languages.shell.nodes import Command, Script, Span

_CHANGING = frozenset(["RANDOM", "SRANDOM", "SECONDS", "LINENO", "BASHPID", "PPID", "EPOCHSECONDS", "UID", "EUID"])


@dataclass(slots=True, kw_only=True)
class Shell:
    run: Run
    state: State
    streams: dict[str, Stream | None]  # by descriptor
    source: str  # the text that spans refer to
    subshell: Callable[["Shell", Script, Mapping[str, Stream | None]], Status]
    evaluate: Callable[["Shell", str], Status]  # runs text in this very shell
    opened: ExitStack | None = None  # by `exec`
    final: Command | None = None  # the last of its script
    outermost: bool = False  # its exit code is the call's
    tested: bool = False  # within a condition, where `set -e` does not apply
    substituted: Status | None = None  # of the last command substitution of the current command

    def forked(self, streams: Mapping[str, Stream | None]) -> "Shell":
        """A subshell, which has `streams` in place of some of its own."""
        state = self.state.copy()
        state.exit_trap, state.loops = None, 0
        return Shell(
            run=self.run,
            state=state,
            streams={**self.streams, **streams},
            source=self.source,
            subshell=self.subshell,
            evaluate=self.evaluate,
            tested=self.tested,
            substituted=self.substituted,
        )

    def close(self) -> None:
        if self.opened:
            self.opened.close()

    def context(self) -> Context:
        state = self.state
        return Context(
            cwd=state.cwd,
            env=state.environment(),
            stdin=self.streams.get("0"),
            stdout=self.streams.get("1") or Sink(),
            errors=Errors.sent_to(self.streams.get("2"), self.run.terminal),
            cwd_causes=state.cwd_causes,
        )

    def process(self, name: str = "", args: Sequence[str] = ()) -> Process:
        """For what the shell does itself."""
        return Process(self.run, self.context(), name, args)

    def quote(self, span: Span) -> str:
        return cited(self.source, span)

    def succeeded(self, status: Status, *, ends_shell: bool = False) -> bool:
        """Settles a status for this path, and keeps it as `$?`. With `ends_shell`, a failure is the shell's own."""
        ok = self.run.decide(status, fatal=ends_shell and self.outermost and not self.state.exit_trap)
        self.state.last = status.settled(ok)
        return ok

    @contextmanager
    def testing(self) -> Iterator[None]:
        outer, self.tested = self.tested, True
        try:
            yield
        finally:
            self.tested = outer

    def variable(self, name: str) -> Variable:
        state = self.state
        if name in state.variables:
            return state.variables[name]
        if name == "PWD":
            return Variable(value=state.cwd, causes=state.cwd_causes)
        if name in _CHANGING:
            return Variable(value=unknown(f"${name}"))
        own = {
            "IFS": " \t\n",
            "OPTIND": "1",
            "BASH_SOURCE": None if state.zsh else state.file,
            "BASH_VERSION": None if state.zsh else unknown("$BASH_VERSION"),
            "ZSH_VERSION": unknown("$ZSH_VERSION") if state.zsh else None,
            "BASH_REMATCH": None,
            "REPLY": None,
            "OLDPWD": None,
        }
        if name in own:
            return Variable(value=own[name])
        value = environment.look_up(self.run, state.env, name, exact_case=True)
        return Variable(value=value, exported=self._is_exported(name))

    def value(self, name: str) -> str | None:
        variable = self.variable(name)
        return variable.value if variable.items is None else variable.items.get("0")

    def is_inherited(self, name: str) -> bool:
        """Nothing in the call has set it, so its value is that of the person's environment."""
        known = name in self.state.variables or name in self.state.env or environment.SOURCED in self.state.env
        return not known and name not in _CHANGING and not name.endswith("_VERSION")

    def declared(self, name: str) -> Variable:
        """The variable as the script left it, without asking what was inherited."""
        return self.state.variables.get(name) or Variable(exported=self._is_exported(name))

    def assign(self, name: str, value: str, causes: tuple[Cause, ...] = ()) -> None:
        old = self.declared(name)
        if old.integer:
            value = self.calculate(value)
        if old.items is not None and not self.state.zsh:
            self.store(name, replace(old, items={**old.items, "0": value}))
        else:
            self.store(name, replace(old, value=self.run.bounded(value), items=None, causes=causes))

    def assign_array(self, name: str, values: Sequence[str]) -> None:
        items = {str(index): value for index, value in enumerate(values)}
        self.store(name, replace(self.declared(name), value=None, items=items, causes=()))

    def store(self, name: str, variable: Variable) -> None:
        old = self.state.variables.get(name)
        if old and old.readonly:
            raise Exit
        if "allexport" in self.state.options:
            variable = replace(variable, exported=True)
        self.run.step(len(variable.items or ()) >> 8)
        self.state.changes += old != variable
        self.state.variables[name] = variable
        environment.note_assignment(self.run, name)

    def calculate(self, expression: str) -> str:
        hole = unknown("a number")
        try:
            result = arithmetic.evaluate(expression, self._operand, self._set_operand, unknown=hole)
        except ParseError:
            result = None
        return hole if result is None else str(result)

    def key(self, name: str, index: str) -> str:
        """Where a subscript points in `Variable.items`."""
        variable = self.declared(name)
        if variable.associative or not is_known(number := self.calculate(index)):
            return index if variable.associative else number
        if int(number) < 0:
            return str(int(number) + index_after(variable.items or ()))
        return str(int(number) - self.state.zsh)

    def home(self) -> str:
        return self.value("HOME") or self.run.scene.home or unknown("$HOME")

    def absolute(self, word: str) -> str:
        """A folder as `cd` spells it, with `..` removed by name."""
        if is_known(word) and (is_known(self.state.cwd) or word.startswith("/")):
            return paths.canonical(word, self.state.cwd if is_known(self.state.cwd) else "/")
        return unknown("the working folder") if is_known(word) else word

    def _is_exported(self, name: str) -> bool:
        return name in self.state.env or name in ("HOME", "PATH")

    def _operand(self, spelling: str) -> str | None:
        name, bracket, index = spelling.removesuffix("]").partition("[")
        value = (self.variable(name).items or {}).get(self.key(name, index)) if bracket else self.value(name)
        return value or "" if is_known(value or "") else None

    def _set_operand(self, spelling: str, value: str) -> None:
        name, bracket, index = spelling.removesuffix("]").partition("[")
        old = self.declared(name)
        items = {**(old.items or {}), self.key(name, index): value} if bracket else None
        self.store(name, replace(old, value=None if bracket else value, items=items))
