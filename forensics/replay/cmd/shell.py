"""One running cmd.exe."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from forensics.model import Cause
from forensics.replay.process import Process
from forensics.replay.run import Run
from forensics.replay.status import SUCCESS, Odds, Status
from forensics.replay.streams import Context, Errors, Sink, Stream

_LABEL = re.compile(r"[ \t@]*:([^\s:+&,;=]+)")
_ASSIGNMENT = re.compile(r'\bset[ \t]+(?:/[ap][ \t]*)?"?([^\s="]{1,200})=', re.I)


class Exit(Exception):
    """Ends cmd, or with `batch_only` the innermost batch file or subroutine."""

    def __init__(self, *, batch_only: bool = False) -> None:
        self.batch_only = batch_only


class Goto(Exception):
    def __init__(self, label: str) -> None:
        self.label = label


def assigned_in(text: str) -> set[str]:
    return {name.upper() for name in _ASSIGNMENT.findall(text)}


@dataclass(frozen=True)
class Source:
    text: str
    batch: bool = False
    file: str = ""  # native

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removeprefix("\ufeff").replace("\r", "").split("\n")

    @cached_property
    def labels(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines):
            if label := _LABEL.match(line):
                found.setdefault(label[1].lower(), []).append(number)
        return found

    @cached_property
    def assigned(self) -> set[str]:
        return assigned_in(self.text)


@dataclass(kw_only=True)
class Frame:
    """A command line, a batch file or a subroutine."""

    source: Source
    arguments: list[str] = field(default_factory=list)  # from `%0`, with their quotes
    all_arguments: str = ""
    next_line: int = 0
    saved: list["Settings"] = field(default_factory=list)  # by `setlocal`
    loop_values: dict[str, str] = field(default_factory=dict)


@dataclass(kw_only=True)
class Settings:
    """What `setlocal` saves."""

    cwd: str
    cwd_causes: tuple[Cause, ...]
    env: dict[str, str | None]  # by upper-case name
    delayed: bool = False
    drives: dict[str, str] = field(default_factory=dict)  # the working folder on each other drive

    def copy(self) -> "Settings":
        return replace(self, env=dict(self.env), drives=dict(self.drives))


@dataclass(kw_only=True)
class Shell:
    run: Run
    settings: Settings
    frame: Frame
    streams: dict[str, Stream | None]
    perform: Callable[["Shell", Frame], Status]
    level: Status = SUCCESS  # ERRORLEVEL
    echoes: bool = True
    folders: list[str] = field(default_factory=list)  # of `pushd`
    line_causes: dict[str, Cause] = field(default_factory=dict)  # by how a word of this line begins
    handed_over: Sequence[Cause] = ()  # what went wrong with the quotes on their way to cmd

    def context(self) -> Context:
        settings = self.settings
        return Context(
            cwd=settings.cwd,
            cwd_causes=settings.cwd_causes,
            env=settings.env,
            stdin=self.streams.get("0"),
            stdout=self.streams.get("1") or Sink(),
            errors=Errors.sent_to(self.streams.get("2"), self.run.terminal),
        )

    def process(self, name: str = "", args: Sequence[str] = ()) -> Process:
        """For one of cmd's own commands, whose complaints are all cmd's."""
        process = Process(self.run, self.context(), "cmd", args)
        process.complaints = [each for each in process.complaints if _may_be_from(name, each.line)]
        process.name = name
        return process

    def child(self, **streams: Stream | None) -> "Shell":
        """Another cmd, as for a side of a pipe."""
        given = {descriptor: streams[name] for name, descriptor in (("stdin", "0"), ("stdout", "1")) if name in streams}
        return replace(self, settings=self.settings.copy(), streams=self.streams | given, folders=[])

    def succeeded(self, status: Status) -> bool:
        ok = self.run.decide(status)
        if status is self.level:
            self.level = status.settled(ok)
        return ok

    def error_level(self) -> str:
        return self.level.settled(self.succeeded(self.level)).spelled

    def ending(self, last: Status) -> Status:
        """Which commands reset the exit code after an earlier failure is not documented."""
        settled = last is self.level or not last.ok or (self.level.ok and self.level.odds is Odds.SURE)
        return last if settled else Status(True, Odds.UNKNOWN)


def _may_be_from(name: str, line: str) -> bool:
    if line.startswith("Could Not Find "):
        return name in ("del", "erase")
    if line.startswith("A subdirectory or file "):
        return name in ("md", "mkdir")
    return " - " not in line or name in ("rd", "rmdir")
