"""What a cmdlet or a .NET member is given: its bound parameters, its input, and a `Process` to act through."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

from forensics.replay.powershell.shell import ScriptError, Shell
from forensics.replay.powershell.values import (
    Block,
    Object,
    Table,
    Value,
    collapse,
    is_doubtful,
    items,
    to_integer,
    to_text,
)
from forensics.replay.process import Process
from forensics.replay.status import Odds, Status
from forensics.replay.streams import Errors, Stream
from forensics.replay.uncertainty import perhaps_if

_ERROR_ACTIONS = {"0": "silentlycontinue", "1": "stop", "2": "continue", "4": "ignore"}


@dataclass(frozen=True)
class Cmdlet:
    """`Cmdlet(remove_item, "Path", "LiteralPath|PSPath|LP Filter Include Exclude", "Recurse Force")`.

    Each text lists parameters, with any aliases after bars. A last positional one that ends in `...` takes all that
    remain. The common parameters, `-WhatIf` and `-Confirm` go without saying. An unknown parameter is an error, and
    the cmdlet does not run, so list them all; with a `*` among them, it is taken for a positional argument.
    `-LiteralPath` takes the position of `-Path` with it.
    """

    model: Callable[["Invocation"], Status | None]  # None: success, unless the process failed
    positional: str = ""
    named: str = ""
    switches: str = ""


StaticMember = Callable[["Invocation"], Value]
"""A method, a constructor, or a property, which is called without arguments. It raises `ScriptError` to throw."""


class Invocation:
    def __init__(
        self,
        shell: Shell,
        name: str,
        *,
        bound: Table | None = None,
        arguments: Sequence[Value] = (),
        piped: list[Value] | None = None,
        trail: Stream | None = None,
        dotnet: bool = False,
    ) -> None:
        self.shell, self.run, self.world, self.name = shell, shell.run, shell.run.world, name
        self.bound = bound or Table()  # by each parameter's full name
        self.arguments = list(arguments)  # of a method
        self.input = piped  # all that came down the pipeline; None if it is the first command
        self.emitted: list[Value] = []
        self.printed = Stream()
        self._trail, self._dotnet = trail, dotnet

    @cached_property
    def process(self) -> Process:
        """Named as the cmdlet is. Its `seen` and `relay` work on what is emitted; do not `print` through it.

        A failed operation of its `files` is a non-terminating error. That of a .NET member starts from the folder in
        which PowerShell started, and a failure there is thrown once the member returns.
        """
        context = self.shell.context(self._trail, self.printed)
        if self._dotnet:
            context = replace(context, cwd=self.shell.process_cwd, cwd_causes=())
        caught = self.shell.trying and (self._dotnet or self.error_action == "stop")
        if caught or self.error_action in ("silentlycontinue", "ignore"):
            context = replace(context, errors=Errors.HIDDEN)
        return Process(self.run, context, self.name)

    def __contains__(self, name: str) -> bool:
        return name in self.bound

    def argument(self, index: int) -> Value:
        return self.arguments[index] if index < len(self.arguments) else None

    def value(self, name: str) -> Value:
        return self.bound.get(name)

    def text(self, name: str, default: str = "") -> str:
        return to_text(self.bound[name]) if name in self.bound else default

    def texts(self, name: str) -> list[str]:
        return [to_text(each) for each in items(self.bound.get(name))]

    def named_paths(self) -> list[str]:
        return self.texts("Path") + self.texts("LiteralPath")

    def integer(self, name: str) -> int | None:
        """None if it was not given, or is not known."""
        return to_integer(self.bound[name]) if name in self.bound else None

    def switch(self, name: str) -> bool:
        return self.bound.get(name) is True

    def values(self, name: str) -> list[Value]:
        """What came down the pipeline, or else what the parameter was given."""
        return items(self.bound.get(name)) if self.input is None else self.input

    def each_input(self) -> Iterator["Invocation"]:
        """For each piped object, or once without any: `bound` has script blocks worked out, as in `-NewName {...}`."""
        given = self.bound
        for each in [None] if self.input is None else self.input:
            self.current = each
            self.bound = Table(
                (name, self.evaluate(value, each) if isinstance(value, Block) else value)
                for name, value in given.items()
            )
            yield self
        self.bound = given

    current: Value = None  # the piped object, within `each_input`

    @property
    def what_if(self) -> bool:
        return self.switch("WhatIf") if "WhatIf" in self else self.shell.preference("WhatIfPreference") in ("true", "1")

    @property
    def error_action(self) -> str:
        given = self.text("ErrorAction").lower() or self.shell.preference("ErrorActionPreference") or "continue"
        return next((full for full in _ERROR_ACTIONS.values() if full.startswith(given)), _ERROR_ACTIONS.get(given, ""))

    def emit(self, *values: Value) -> None:
        """Each is one object; a list is not unrolled. For a test of the world, emit `run.decide(likely(...))`."""
        self.run.step(len(values) >> 6)
        self.emitted += values

    def write_host(self, text: str) -> None:
        """A line that goes past the pipeline, as `What if:` does."""
        process = Process(self.run, self.shell.context(stdout=self.shell.host), self.name)
        process.print(text + self.shell.newline)
        process.flush()

    def error(self, message: str, odds: Odds = Odds.LIKELY) -> None:
        """A non-terminating error. For a terminating one, raise `ScriptError`."""
        self.process.fail(odds)
        self.check(message)

    def check(self, message: str = "") -> None:
        """Call it between operands: under `-ErrorAction Stop`, the first failure ends the cmdlet and the script."""
        status = self.process.status()
        if not status.ok and self.error_action == "stop" and not self.run.decide(status):
            raise ScriptError(message, fatal=True)

    def evaluate(self, block: Block, current: Value = None) -> Value:
        """What a script block gives, with `$_` set."""
        return collapse(self.shell.run_block(self.shell, block, (), {"_": current}))

    def for_item(self, value: Value) -> AbstractContextManager[None]:
        """Within it, what is done for an object that may not be there is only possible."""
        return perhaps_if(self.run, isinstance(value, Object) and is_doubtful(value))
