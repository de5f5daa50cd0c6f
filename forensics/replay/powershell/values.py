"""What PowerShell computes with, and how it turns that into text, numbers and truth.

A `str` may hold holes. One that is nothing but a hole stands for any value, or in a list for any number of them.
"""

import copy
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from forensics.world.values import HOLE, holes, is_known, known_part, unknown
from parsers.languages.powershell import nodes

if TYPE_CHECKING:
    from forensics.replay.powershell.invocation import Invocation

Value: TypeAlias = "bool | int | float | str | bytes | list[Value] | Table | Object | Block | None"
Method: TypeAlias = "Callable[[Invocation], Value]"  # its arguments are `Invocation.arguments`

_NUMBER = re.compile(r"([-+]?)(?:0x([\da-f]{1,16})|(\d{1,300}(?:\.\d*)?|\.\d+)(e[-+]?\d{1,3})?)[ld]?([kmgtp]b)?", re.I)
_DEEPEST_TEXT = 8
_DOUBTED = "Doubted"


class Table(MutableMapping[str, Value]):
    """A hashtable, or an object's properties: keys ignore case, and keep their order and spelling."""

    def __init__(self, items: Mapping[str, Value] | Iterable[tuple[str, Value]] = ()) -> None:
        self._entries: dict[str, tuple[str, Value]] = {}
        self.update(items)

    def __getitem__(self, key: str) -> Value:
        return self._entries[key.lower()][1]

    def __setitem__(self, key: str, value: Value) -> None:
        self._entries[key.lower()] = self._entries.get(key.lower(), (key,))[0], value

    def __delitem__(self, key: str) -> None:
        del self._entries[key.lower()]

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self._entries.values())

    def __len__(self) -> int:
        return len(self._entries)


@dataclass(eq=False)
class Object:
    """Subclass it and override `get` for properties that are worked out when asked for."""

    type: str  # without `System.`: "IO.FileInfo"
    properties: Table = field(default_factory=Table)
    methods: Mapping[str, Method] = field(default_factory=dict)  # by name in lower case
    text: str | None = None  # what "$object" gives
    shown: str | None = None  # what it prints as, without the last newline; by default, a hole made of its properties
    complete: bool = False  # a property that it lacks is `$null`, and not unknown
    doubtful: bool = False  # it may not be there at all, so what is done for it is only possible

    def get(self, name: str) -> Value:
        if name in self.properties or self.complete:
            return self.properties.get(name)
        return unknown(f"the {name} of {self.type}")


@dataclass(frozen=True, slots=True)
class Block:
    body: nodes.ScriptBlock
    source: str  # the text that its spans refer to


def record(properties: Mapping[str, Value] | Iterable[tuple[str, Value]]) -> Object:
    """A `[pscustomobject]`."""
    return Object("PSCustomObject", Table(properties), complete=True)


def items(value: Value) -> list[Value]:
    """What a pipeline or a loop makes of it."""
    return value if isinstance(value, list) else [] if value is None else [value]


def collapse(values: list[Value]) -> Value:
    """What an assignment makes of a pipeline's output."""
    return list(values) if len(values) > 1 else values[0] if values else None


def is_vague(value: Value) -> bool:
    """Nothing is known of it, not even its type."""
    return isinstance(value, str) and not is_known(value) and HOLE.fullmatch(value) is not None


def to_text(value: Value, depth: int = 0) -> str:
    """As `"$value"`."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float():
            return f"{value:.15g}".replace("e", "E")
        case list() | bytes():
            return "System.Object[]" if depth else " ".join(to_text(each, 1) for each in value)
        case Table():
            return "System.Collections.Hashtable"
        case Object(text=None, type="PSCustomObject"):
            pairs = () if depth else value.properties.items()
            return "@{" + "; ".join(f"{name}={to_text(each, 1)}" for name, each in pairs) + "}"
        case Object():
            return f"System.{value.type}" if value.text is None else value.text
        case Block():
            return value.source[value.body.span[0] + 1 : value.body.span[1] - 1]
    return str(value)


def contents(value: Value) -> str:
    """All the text within it, as an input to `unknown`."""
    found: list[str] = []
    visited: set[int] = set()
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if not isinstance(each, list | Table | Object):
            found.append(each.decode(errors="replace") if isinstance(each, bytes) else to_text(each))
        elif id(each) not in visited:
            visited.add(id(each))
            if isinstance(each, Object):
                waiting += [each.properties, each.text if each.shown is None else each.shown]
            else:
                waiting += reversed(each if isinstance(each, list) else [x for pair in each.items() for x in pair])
    return "\n".join(filter(None, found))


def derived(label: str, *inputs: Value, intact: bool = False) -> str:
    """A value that was not worked out, which may hold whatever `inputs` do."""
    return unknown(label, *map(contents, inputs), intact=intact)


def to_number(value: Value) -> int | float | None:
    """None where it is no number, or not known."""
    if value is None or isinstance(value, int | float):
        return int(value or 0) if value is None or isinstance(value, bool) else value
    if not isinstance(value, str) or not (match := _NUMBER.fullmatch(value.strip() or "0")):
        return None
    sign, hexadecimal, digits, exponent, unit = match.groups("")
    whole = digits.isdigit() and not exponent
    number = int(hexadecimal, 16) if hexadecimal else int(digits) if whole else float(digits + exponent)
    number *= (-1 if sign == "-" else 1) * 1024 ** (" kmgtp".index(unit[:1].lower() or " "))
    return number if abs(number) < 1e308 and math.isfinite(number) else None


def to_integer(value: Value) -> int | None:
    number = to_number(value)
    return None if number is None or not math.isfinite(number) else round(number)


def truth(value: Value) -> bool | None:
    """None where it cannot be told."""
    for _ in range(_DEEPEST_TEXT):
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
    match value:
        case str():
            return True if known_part(value) else None if value else False
        case list():
            return bool(value) and (any(not is_doubtful(each) for each in value) or None)
        case Object():
            return None if value.doubtful else True
        case Table() | Block():
            return True
    return bool(value)


def is_doubtful(value: Value) -> bool:
    """In a list, it may stand for nothing, or for many."""
    return value.doubtful if isinstance(value, Object) else is_vague(value)


def doubted(value: Value) -> Value:
    """The same, but perhaps not there at all, as after a filter that could not be worked out."""
    if isinstance(value, Object):
        value = copy.copy(value)
        value.doubtful = True
        return value
    if isinstance(value, str) and is_vague(value) and not holes(value)[0].folder:
        return unknown(holes(value)[0].label, value)
    shown = derived("what may have been selected", value)
    return Object(_DOUBTED, Table({_DOUBTED: value}), text=to_text(value), shown=shown, doubtful=True)


def undoubted(value: Value) -> Value:
    """What it is, if it is there."""
    if not isinstance(value, Object) or not value.doubtful:
        return value
    if value.type == _DOUBTED:
        return value.properties[_DOUBTED]
    value = copy.copy(value)
    value.doubtful = False
    return value


def has_doubt(value: Value) -> bool:
    return any(isinstance(each, Object) and each.doubtful for each in items(value))


def lines(text: str) -> list[Value]:
    """As PowerShell reads a file or a program's output."""
    found = text.replace("\r\n", "\n").split("\n")
    return [*found[: -1 if found[-1] == "" else None]]
