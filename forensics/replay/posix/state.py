"""What one shell process remembers, and the ways in which control leaves a command."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from forensics.model import Cause
from forensics.replay.status import FAILURE, SUCCESS, Status
from parsers.languages.shell.nodes import Command
from parsers.light import light_by_name


class Leave(Exception):
    def __init__(self, status: Status = FAILURE) -> None:
        self.status = status


class Exit(Leave):
    """The shell ends: by `exit`, by `set -e`, or on an error that is fatal to a script."""


class Return(Leave):
    pass


class NotExpanded(Leave):
    """A word could not be expanded, so its command does not run."""


class LeaveLoop(Exception):
    def __init__(self, levels: int, *, resume: bool) -> None:
        self.levels, self.resume = levels, resume


@light_by_name
class Variable:
    value: str | None = None  # None where it is unset, or an array
    items: Mapping[str, str] | None = None  # by key; those of an indexed array count from 0, also in zsh
    associative: bool = False
    exported: bool = False
    readonly: bool = False
    integer: bool = False
    causes: tuple[Cause, ...] = ()


@dataclass(slots=True, kw_only=True)
class State:
    zsh: bool
    cwd: str
    cwd_causes: tuple[Cause, ...]
    env: Mapping[str, str | None]  # as it was handed over
    name: str
    file: str  # the script whose commands are running
    arguments: list[str]
    options: set[str]
    variables: dict[str, Variable] = field(default_factory=dict)
    functions: dict[str, tuple[Command, str]] = field(default_factory=dict)  # each body with the text that it is from
    shadowed: list[dict[str, Variable | None]] = field(default_factory=list)  # by `local`, for each running function
    folders: list[str] = field(default_factory=list)  # of `pushd`
    exit_trap: str | None = None
    last: Status = SUCCESS
    loops: int = 0
    changes: int = 0  # counts assignments that changed a value, so that an idle loop can be told

    def copy(self) -> "State":
        return replace(
            self,
            arguments=list(self.arguments),
            options=set(self.options),
            variables=dict(self.variables),
            functions=dict(self.functions),
            shadowed=[dict(scope) for scope in self.shadowed],
            folders=list(self.folders),
        )

    def environment(self) -> Mapping[str, str | None]:
        exported = {name: each.value for name, each in self.variables.items() if each.exported}
        return {**self.env, **exported} if exported else self.env


def index_after(keys: Iterable[str]) -> int:
    """The one above an array's highest, or 0. Keys that no shell could count up to are only text."""
    return max((int(key) for key in keys if key.isdecimal() and len(key) < 20), default=-1) + 1
