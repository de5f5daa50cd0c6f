"""A running PowerShell: its scopes, its location, and where its output and errors go."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from forensics.model import Cause
from forensics.replay import environment
from forensics.replay.powershell.values import Block, Table, Value, to_text, truth
from forensics.replay.run import Run
from forensics.replay.status import SUCCESS, UNDECIDED, Status
from forensics.replay.streams import Context, Errors, Sink, Stream
from forensics.world.values import is_known
from parsers import paths
from parsers.languages.powershell import nodes

_PERCENTS = re.compile(r"%([^%\s]+)%")


class ScriptError(Exception):
    """A terminating error. It ends its statement, or if it is `fatal` the script, unless something catches it."""

    def __init__(self, message: str, *, fatal: bool = False) -> None:
        self.message, self.fatal = message, fatal


class Exit(Exception):
    def __init__(self, status: Status) -> None:
        self.status = status


class Return(Exception):
    pass


class LeaveLoop(Exception):
    def __init__(self, label: str, *, resume: bool) -> None:
        self.label, self.resume = label, resume


@dataclass(slots=True)
class Output:
    """Where objects go: on to the next command or into a value, or with `printed` out of PowerShell as text."""

    printed: Stream | None = None
    objects: list[Value] = field(default_factory=list)
    trail: Stream = field(default_factory=Stream)  # who wrote the objects, for `Process.relay`
    only_shown: bool = False  # the commands that follow only choose which of them are printed


@dataclass(slots=True)
class Scope:
    variables: Table = field(default_factory=Table)
    functions: Table = field(default_factory=Table)  # a block, or for an alias a name
    causes: dict[str, tuple[Cause, ...]] = field(default_factory=dict)  # by variable, in lower case
    types: dict[str, str] = field(default_factory=dict)  # likewise, of those declared as in `[int]$n = 1`
    is_script: bool = False


@dataclass(slots=True, kw_only=True)
class Shell:
    run: Run
    legacy: bool  # Windows PowerShell 5.1
    windows: bool
    cwd: str  # the location: canonical, or a hole. `Set-Location` assigns it, and `cwd_causes`
    cwd_causes: tuple[Cause, ...]
    process_cwd: str  # what .NET resolves a relative path against, which `Set-Location` does not change
    env: dict[str, str | None]  # as `Context.env`; on Windows, names are in upper case
    host: Stream  # where `Write-Host` goes
    output: Output
    errors: Errors
    source: str  # the text that spans refer to
    run_block: Callable[["Shell", Block, Sequence[Value], Mapping[str, Value]], list[Value]]
    execute: Callable[["Shell", nodes.Body], None]  # runs statements in the current scope
    file: str = ""  # the running script
    scopes: list[Scope] = field(default_factory=lambda: [Scope(is_script=True)])
    locations: list[str] = field(default_factory=list)  # of `Push-Location`
    drives: dict[str, str] = field(default_factory=dict)  # the roots that `New-PSDrive` gave, by name in lower case
    caller: "Shell | None" = None  # of a job, for `$using:`
    last: Status = SUCCESS  # `$?`
    last_native: Status | None = None  # `$LASTEXITCODE`
    strict: bool = False  # reading a variable that is not set is an error
    sourced: bool = False  # code that is not known may have set any variable
    trying: int = 0  # how many `try` blocks are open
    causes: list[Cause] = field(default_factory=list)  # of the variables that the current statement has used

    @property
    def newline(self) -> str:
        return "\r\n" if self.windows else "\n"

    def context(self, stdin: Stream | None = None, stdout: Stream | None = None) -> Context:
        return Context(
            cwd=self.cwd,
            env=dict(self.env),
            stdin=stdin,
            stdout=stdout or Sink(),
            errors=self.errors,
            cwd_causes=self.cwd_causes,
        )

    def runspace(self) -> "Shell":
        """For a job or a parallel block, which sees its caller's variables only through `$using:`."""
        return replace(self, scopes=[Scope(is_script=True)], caller=self, locations=[])

    def holds(self, value: Value) -> bool:
        """Its truth on this path."""
        answer = truth(value)
        return self.run.decide(UNDECIDED) if answer is None else answer

    def scope_of(self, name: str) -> Scope | None:
        return next((scope for scope in reversed(self.scopes) if name in scope.variables), None)

    def variable(self, name: str) -> Value:
        """One that the script has set."""
        scope = self.scope_of(name)
        return scope.variables[name] if scope else None

    def preference(self, name: str) -> str:
        return to_text(self.variable(name)).lower()

    def getenv(self, name: str) -> str | None:
        return environment.look_up(self.run, self.env, name.upper() if self.windows else name)

    def expand_percents(self, text: str) -> str:
        return _PERCENTS.sub(lambda name: self.getenv(name[1]) or name[0], text)

    def setenv(self, name: str, value: str | None) -> None:
        name = name.upper() if self.windows else name
        self.env[name] = value or None
        environment.note_assignment(self.run, name)

    def home(self) -> str | None:
        return self.run.scene.home and paths.native(self.run.scene.home)

    def unresolved(self, what: str) -> None:
        """It may have changed files at the location."""
        self.run.unresolved(what, *filter(is_known, [self.cwd]))

    @contextmanager
    def writing_to(self, output: Output) -> Iterator[Output]:
        outer, self.output = self.output, output
        try:
            yield output
        finally:
            self.output = outer
