"""The values of a replayed script.

Numbers, `None` and tuples are themselves, and bytes are text. A text that is a single hole stands for an unknown
value of any type.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from forensics.replay.limits import LONGEST_VALUE, OverLimitError
from forensics.world.values import HOLE, holes, is_known, unknown
from parsers.light import light
from parsers.remembering import remembered

Value = Any
MOST_ITEMS = 200_000
_DEEPEST_VALUE = 24
_COMPUTED = "a value that the script computed"


class Items(list[Value]):
    """A list or a set."""

    doubtful = False  # any of its members may not be there
    shuffled = False  # their positions are not known
    is_set = False

    @property
    def vague(self) -> bool:
        return self.doubtful or self.shuffled


class Table(dict[Value, Value]):
    doubtful = False
    rest = ""  # a hole for the entries that are not known
    factory: Value = None  # of a defaultdict


@light
class PathValue:
    text: str


@light
class Named:
    """A module or something in one, by its dotted name. What an unknown module returns is named after the call."""

    name: str
    taint: str = ""


@dataclass(eq=False)
class Thing:
    """An object. Its modelled methods are in the library under `kind.method`."""

    kind: str
    fields: dict[str, Value] = field(default_factory=dict)
    text: str | None = None  # as it prints
    bases: tuple[Value, ...] = ()  # the class of an instance; the parents of a class
    state: Any = None  # for the model alone


@light
class Lazy:
    """An iterator that must see what the loop did with its previous item."""

    items: Iterator[Value]


@dataclass(eq=False)
class Scope:
    file: str  # as a traceback names it
    names: dict[str, Value] = field(default_factory=dict)
    outer: "Scope | None" = None
    shared: dict[str, "Scope"] = field(default_factory=dict)  # by `global` and `nonlocal`

    def chain(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Value]
    role: str = ""  # the decorator that changes how it is called


@dataclass(frozen=True, slots=True, eq=False)
class Bound:
    function: Value
    receiver: Value


_CARRY_NOTHING = (int, float, type(None), Function)


def is_unknown(value: Value) -> bool:
    return isinstance(value, str) and value[:1] >= "\ud800" and bool(HOLE.fullmatch(value))


def is_further(value: Value) -> bool:
    """It stands for the paths in a list that cannot be named."""
    text = value.text if isinstance(value, PathValue) else value
    return is_unknown(text) and holes(text)[0].folder is not None


def is_plain(value: Value) -> bool:
    """A known text, number or `None`."""
    return is_known(value) if isinstance(value, str) else value is None or isinstance(value, int | float)


def items_of(values: Iterable[Value], *like: Value, shuffled: bool = False, is_set: bool = False) -> Items:
    """A new list that is as uncertain as those that it was made from."""
    made = Items(dict.fromkeys(map(key_of, values)) if is_set else values)
    if len(made) > MOST_ITEMS:
        raise OverLimitError(f"it builds a list of more than {MOST_ITEMS:,} items")
    made.doubtful = any(getattr(each, "doubtful", False) for each in like)
    made.shuffled = shuffled or any(getattr(each, "shuffled", False) for each in like)
    made.is_set = is_set
    return made


def key_of(value: Value) -> Value:
    if isinstance(value, Items | Table):
        return text_of(value)
    return tuple(each if is_plain(each) else _key_part(each) for each in value) if isinstance(value, tuple) else value


def _key_part(value: Value) -> Value:
    return text_of(value) if isinstance(value, Items | Table | tuple) else value


def derived(*inputs: Value, intact: bool = False) -> str:
    """An unknown value that was computed from others."""
    texts = [text_of(each) for each in inputs if not isinstance(each, _CARRY_NOTHING)]
    return _from_one(texts[0], intact) if len(texts) == 1 else unknown(_COMPUTED, *texts, intact=intact)


@remembered(entries=256, longest=2000)
def _from_one(text: str, intact: bool) -> str:
    """A loop over unknown data asks for the same one at nearly every step."""
    return unknown(_COMPUTED, text, intact=intact)


def either(one: Value, other: Value) -> Value:
    """The value after two branches, of which one ran."""
    if one is other or (isinstance(one, str | int | PathValue) and one == other):
        return one
    for each in (one, other):
        if isinstance(each, Named | Thing | Function | Bound):
            return each
    if isinstance(one, Items) and isinstance(other, Items):
        both = items_of([*one, *other], is_set=one.is_set)
        both.doubtful = True
        return both
    return derived(one, other)


def truth(value: Value) -> bool | None:
    if isinstance(value, str):
        return bool(value) if is_known(value) or HOLE.sub("", value) else None
    if isinstance(value, Items):
        return None if value and (value.doubtful or all(map(is_further, value[:2]))) else bool(value)
    if isinstance(value, Table):
        return None if (value.doubtful if value else value.rest) else bool(value)
    if isinstance(value, Named):
        return None if "." in value.name else True
    return bool(value)


def text_of(value: Value) -> str:
    """As `str` gives it."""
    if isinstance(value, str):
        return value
    if isinstance(value, PathValue | Thing) and value.text is not None:
        return value.text
    return repr_of(value)


def repr_of(value: Value) -> str:
    parts, size = [], 0
    for part in _spell(value, ()):
        parts.append(part)
        size += len(part) + 40
        if size > LONGEST_VALUE:
            raise OverLimitError(f"it builds a text of more than {LONGEST_VALUE:,} characters")
    return "".join(parts)


def _spell(value: Value, within: tuple[int, ...]) -> Iterator[str]:
    if isinstance(value, str):
        yield repr(value) if is_known(value) else value if is_unknown(value) else f"'{value}'"
    elif value is None or isinstance(value, int | float):
        yield repr(value)
    elif isinstance(value, PathValue):
        yield f"PosixPath('{value.text}')"
    elif id(value) in within or len(within) > _DEEPEST_VALUE:
        yield "..."
    elif isinstance(value, list | tuple | dict):
        ends = "()" if isinstance(value, tuple) else "{}" if getattr(value, "is_set", True) else "[]"
        yield ends[0]
        for index, each in enumerate(value):
            yield ", " * bool(index)
            yield from _spell(each, (*within, id(value)))
            if isinstance(value, dict):
                yield ": "
                yield from _spell(value[each], (*within, id(value)))
        yield getattr(value, "rest", "") + "," * (ends == "()" and len(value) == 1) + ends[1]
    elif isinstance(value, Thing) and value.text is not None:
        yield value.text
    elif isinstance(value, Thing) and value.kind not in ("module", "class"):
        yield unknown("an object")
        yield from _spell(value.fields, (*within, id(value)))
    else:
        yield (value.taint or unknown(value.name)) if isinstance(value, Named) else unknown("an object")
