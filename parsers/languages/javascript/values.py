"""JavaScript's values as Python holds them, and the conversions between them."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from typing import Any, TypeAlias

Value: TypeAlias = Any
Label: TypeAlias = tuple[Hashable, ...]

MAX_CHARACTERS = 16_000_000
MAX_ITEMS = 200_000
OTHER_KEYS = "\0other keys"  # in a dict: the `Unknown` that stands for properties whose names are not known
WHITESPACE = " \t\n\r\v\f\xa0\ufeff\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
DECIMAL = re.compile(r"[+-]?(?:Infinity|(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)")
_PREFIXED = re.compile(r"0(?:[xX][0-9a-fA-F]{1,200}|[oO][0-7]{1,200}|[bB][01]{1,200})")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class NotUnderstood(Exception):
    """Evaluation cannot go on. The message completes the sentence "The script ..."."""


class PastLimit(NotUnderstood):
    """It may well be valid, and may have run."""


class Undefined(Enum):
    UNDEFINED = "undefined"


UNDEFINED = Undefined.UNDEFINED


@dataclass(frozen=True, slots=True, eq=False)
class Unknown:
    """A value that cannot be worked out."""

    origins: frozenset[Hashable] = frozenset()  # the host's marks, which every value computed from this one inherits
    kind: str | None = None  # its `typeof`, where that is known
    label: Label | None = None  # the host's name for exactly this value, then the steps that led here from it
    pieces: tuple["str | Unknown", ...] = ()  # of a string that is known in part
    source: str | None = None  # the expression that it stands for
    json_of: Value = None  # for the result of `JSON.stringify`: the data, with its unknown parts

    def describe(self) -> str:
        """The known text, with `${expression}` for each unknown part."""
        if not self.pieces:
            return "${" + (self.source or "unknown") + "}"
        return "".join(piece if isinstance(piece, str) else piece.describe() for piece in self.pieces)


@dataclass(frozen=True, slots=True, eq=False)
class Perhaps:
    """An element of an array that may be absent, or may stand for several."""

    value: Value


@dataclass(slots=True, eq=False)
class HostObject:
    """An object of which only some members are modelled. The others are unknown, or what `missing` says."""

    members: dict[str, Value] = field(default_factory=dict)
    call: Callable[..., Value] | None = None  # used for `new` too
    missing: Callable[[str | Unknown], Value] | None = None


@dataclass(slots=True, eq=False)
class Promise:
    """A promise, settled as soon as it is made."""

    value: Value = UNDEFINED
    rejected: bool = False
    may_reject: Unknown | None = None  # the reason, where it cannot be told whether it was rejected
    parts: tuple["Promise", ...] = ()  # promises that must have settled for this one to settle
    awaited: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Pattern:
    source: str
    flags: str


@dataclass(frozen=True, slots=True, eq=False)
class Collection:
    """A `Map` or a `Set`: `[key, value]` pairs by the identity of the key."""

    is_map: bool
    entries: dict[Hashable, Value] = field(default_factory=dict)


class ErrorObject(dict[str, Value]):
    """An instance of `Error`."""


class RichArray(list[Value]):
    """An array with properties: the match of a regular expression, or the texts of a tagged template."""

    properties: dict[str, Value]


def walk(value: Value) -> Iterator[Value]:
    """A value and all that it contains. Cyclic and oversized data is refused."""
    pending, items, characters = [value], 0, 0
    while pending:
        yield (item := pending.pop())
        items += 1
        if isinstance(item, str):
            characters += len(item)
        elif isinstance(item, list):
            pending.extend(item)
        elif isinstance(item, dict):
            pending.extend(item.values())
        elif isinstance(item, Collection):
            pending.extend(item.entries.values())
        elif isinstance(item, Perhaps | Promise):
            pending.append(item.value)
        check_size(characters, items + len(pending))


def check_size(characters: float = 0, items: float = 0) -> None:
    if characters > MAX_CHARACTERS or items > MAX_ITEMS:
        raise PastLimit(f"builds a value of more than {MAX_CHARACTERS:,} characters or {MAX_ITEMS:,} items")


def is_known(value: Value) -> bool:
    return not any(isinstance(item, Unknown | Perhaps) for item in walk(value))


def origins_of(*values: Value) -> frozenset[Hashable]:
    return frozenset().union(*(item.origins for item in walk(list(values)) if isinstance(item, Unknown)))


def concatenate(parts: Iterable[str | Unknown]) -> str | Unknown:
    pieces: list[str | Unknown] = []
    text: list[str] = []
    size = 0
    for part in parts:
        for piece in (part,) if isinstance(part, str) else part.pieces or (part,):
            if isinstance(piece, str):
                size += len(piece)
                text.append(piece)
            else:
                pieces += ["".join(text), piece]
                text.clear()
        check_size(size, len(pieces))
    if not pieces:
        return "".join(text)
    pieces.append("".join(text))
    origins = frozenset().union(*(piece.origins for piece in pieces if isinstance(piece, Unknown)))
    return Unknown(origins, "string", pieces=tuple(piece for piece in pieces if piece))


def is_nullish(value: Value) -> bool:
    return value is None or value is UNDEFINED


def is_number(value: Value) -> bool:
    return type(value) in (int, float)


def is_primitive(value: Value) -> bool:
    return isinstance(value, str | int | float) or is_nullish(value)


def type_of(value: Value) -> str | None:
    if isinstance(value, Unknown):
        return value.kind
    if callable(value) or (isinstance(value, HostObject) and value.call):
        return "function"
    names = {str: "string", bool: "boolean", int: "number", float: "number", Undefined: "undefined"}
    return names.get(type(value), "object")


def truth(value: Value) -> bool | None:
    if isinstance(value, Unknown):
        return True if any(isinstance(piece, str) for piece in value.pieces) else None
    if is_primitive(value):
        return value is not UNDEFINED and bool(value) and value == value
    return True


def same(left: Value, right: Value) -> bool:
    """Strict equality of known values."""
    if is_primitive(left):
        return type_of(left) == type_of(right) and bool(left == right)
    return left is right


def number(value: float) -> int | float:
    """Whole numbers are held as `int`, so that they index and print as they do in JavaScript."""
    return int(value) if abs(value) <= 2**53 and value == int(value) else float(value)


def to_number(value: Value) -> int | float:
    if isinstance(value, int | float):
        return +value
    if value is None:
        return 0
    text = str(to_text(value)).strip(WHITESPACE)
    if _PREFIXED.fullmatch(text):
        return number(int(text, 0))
    return number(float(text)) if DECIMAL.fullmatch(text) else math.nan if text else 0


def to_integer(value: Value, default: int = 0) -> int:
    if value is UNDEFINED:
        return default
    amount = to_number(value)
    return 0 if math.isnan(amount) else int(max(-(2**53), min(2**53, amount)))


def to_text(value: Value) -> str | Unknown:
    """`String(value)`."""
    match value:
        case str() | Unknown():
            return value
        case bool():
            return "true" if value else "false"
        case int() | float():
            return _number_text(value)
        case None:
            return "null"
        case Undefined():
            return "undefined"
        case list():
            return join(value, ",")
        case ErrorObject():
            name, message = to_text(value.get("name", "Error")), to_text(value.get("message", ""))
            return concatenate([name, ": ", message]) if message else name
        case dict() if "toString" not in value:
            return "[object Object]"
        case Pattern():
            return f"/{value.source}/{value.flags}"
    return Unknown(origins_of(value), "string")


def join(items: list[Value], separator: str | Unknown) -> str | Unknown:
    parts: list[str | Unknown] = []
    for item in items:
        if isinstance(item, Perhaps):
            # Its separator may be absent too, so the unknown part covers that.
            parts += ["", Unknown(origins_of(item), "string")]
        else:
            parts += [separator if len(parts) != 2 or not isinstance(items[0], Perhaps) else ""]
            parts += ["" if is_nullish(item) else to_text(item)]
    return concatenate(parts[1:])


def _number_text(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-6 <= abs(value) < 1e21:
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    return repr(value).replace("e-0", "e-")


def to_units(text: str) -> str:
    """The text with one character for each UTF-16 unit, which is what JavaScript counts."""
    if text.isascii():
        return text
    return _ASTRAL.sub(lambda m: chr(0xD7C0 + (ord(m[0]) >> 10)) + chr(0xDC00 + (ord(m[0]) & 0x3FF)), text)


def from_units(text: str) -> str:
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def own_keys(value: dict[str, Value]) -> list[str]:
    """Property names in JavaScript's order: array indices first, ascending."""
    hidden = ("name", "message", "stack") if isinstance(value, ErrorObject) else ()
    keys = [key for key in value if key != OTHER_KEYS and key not in hidden]
    return sorted(keys, key=lambda key: int(key) if is_index(key) else math.inf)


def is_index(key: str) -> bool:
    return key.isascii() and key.isdigit() and len(key) < 11 and (key == "0" or key[0] != "0")
