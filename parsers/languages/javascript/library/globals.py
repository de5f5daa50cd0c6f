"""The names that every script can use. They are shared between evaluations, and no script can change them."""

import copy
import math
import re
from collections.abc import Callable
from functools import partial
from urllib.parse import quote, unquote

from parsers.languages.javascript import operators
from parsers.languages.javascript.library.arrays import map_items, new_collection
from parsers.languages.javascript.library.json import JSON
from parsers.languages.javascript.library.objects import OBJECT
from parsers.languages.javascript.library.promises import PROMISE
from parsers.languages.javascript.library.properties import get_property
from parsers.languages.javascript.library.strings import Method, known_text
from parsers.languages.javascript.machine import Machine
from parsers.languages.javascript.values import (
    DECIMAL,
    UNDEFINED,
    WHITESPACE,
    ErrorObject,
    HostObject,
    Pattern,
    Unknown,
    Value,
    check_size,
    concatenate,
    from_units,
    is_number,
    is_primitive,
    number,
    to_integer,
    to_number,
    walk,
)


def _pure(function: Callable[..., Value], kind: str, arity: int | None = 1) -> Method:
    """Adapt a function of known values, which raises where it has no answer."""

    def call(run: Machine, *arguments: Value) -> Value:
        if run.known(*arguments[:arity]):
            try:
                result = function(*(arguments if arity is None else (*arguments, *[UNDEFINED] * arity)[:arity]))
                return number(result) if is_number(result) else run.charge(result)
            except (ValueError, OverflowError):
                pass
        return run.unknown(*arguments, kind=kind)

    return call


def _math(function: Callable[..., float], arity: int | None = 1) -> Method:
    def numeric(*values: Value) -> float:
        numbers = [to_number(value) for value in values]
        return math.nan if any(map(math.isnan, numbers)) else function(*numbers)

    return _pure(numeric, "number", arity)


def _parse_int(value: Value, radix: Value) -> float:
    text, base = known_text(value).strip(WHITESPACE).lower(), to_integer(radix)
    sign, text = -1 if text.startswith("-") else 1, re.sub(r"^[+-]", "", text)
    if base in (0, 16) and text.startswith("0x"):
        base, text = 16, text[2:]
    if not 2 <= (base := base or 10) <= 36:
        return math.nan
    digits = re.match(f"[{'0123456789abcdefghijklmnopqrstuvwxyz'[:base]}]{{1,400}}", text)
    return sign * int(digits[0], base) if digits else math.nan


def _parse_float(value: Value) -> float:
    found = DECIMAL.match(known_text(value).strip(WHITESPACE))
    return float(found[0]) if found else math.nan


def _string(run: Machine, value: Value = "", *_: Value) -> Value:
    text = run.text(value)
    return concatenate([text]) if isinstance(text, Unknown) and text.kind != "string" else text


def _raw(run: Machine, strings: Value = UNDEFINED, *values: Value) -> Value:
    texts = run.elements(get_property(run, strings, "raw"))
    parts = [
        part for pair in zip(texts, [*values[: len(texts) - 1], *[""] * len(texts)], strict=False) for part in pair
    ]
    return run.charge(concatenate(map(run.text, parts)))


def _array(run: Machine, *items: Value) -> Value:
    if len(items) == 1 and isinstance(items[0], Unknown):
        return run.elements(items[0])
    if len(items) == 1 and is_number(items[0]):
        check_size(items=items[0])
        return run.charge([UNDEFINED] * to_integer(items[0]))
    return list(items)


def _array_from(run: Machine, source: Value = UNDEFINED, callback: Value = UNDEFINED, *_: Value) -> Value:
    items = _array(run, source.get("length", 0)) if isinstance(source, dict) else run.elements(source)
    return items if callback is UNDEFINED else map_items(run, items, callback)


def _is_array(run: Machine, value: Value = UNDEFINED, *_: Value) -> Value:
    if isinstance(value, Unknown) and value.kind in (None, "object"):
        return run.derive(value, ("isArray",), "boolean")
    return isinstance(value, list)


def _regexp(source: Value, flags: Value) -> Pattern:
    original = source if isinstance(source, Pattern) else Pattern(known_text(source), "")
    return Pattern(original.source, original.flags if flags is UNDEFINED else known_text(flags))


def _error(name: str, run: Machine, message: Value = "", *_: Value) -> ErrorObject:
    return ErrorObject(name=name, message="" if message is UNDEFINED else run.text(message))


def _clone(run: Machine, value: Value = UNDEFINED, *_: Value) -> Value:
    plain = run.known(value) and all(is_primitive(item) or type(item) in (list, dict) for item in walk(value))
    return copy.deepcopy(value) if plain else run.unknown(value)


def _later(run: Machine, callback: Value = UNDEFINED, delay: Value = 0, *arguments: Value) -> Value:
    """A timer may be cleared, or outlive the script."""
    if isinstance(callback, partial):  # the `resolve` of a promise: this is a sleep
        run.call(callback, *arguments)
    else:
        run.perhaps(lambda: run.task(partial(run.call, callback, *arguments)))
    return Unknown(kind="number")


def _unpredictable(kind: str) -> Method:
    return lambda run, *_: Unknown(kind=kind)


_PARSERS = {"parseFloat": _pure(_parse_float, "number"), "parseInt": _pure(_parse_int, "number", 2)}
_ERRORS = ("Error", "RangeError", "ReferenceError", "SyntaxError", "TypeError")
_MATH = {
    "E": math.e,
    "PI": math.pi,
    "abs": _math(abs),
    "ceil": _math(math.ceil),
    "floor": _math(math.floor),
    "max": _math(lambda *values: max(values, default=-math.inf), None),
    "min": _math(lambda *values: min(values, default=math.inf), None),
    "pow": _math(math.pow, 2),
    "random": _unpredictable("number"),
    "round": _math(lambda value: math.floor(value + 0.5)),
    "sign": _math(lambda value: (value > 0) - (value < 0)),
    "sqrt": _math(math.sqrt),
    "trunc": _math(math.trunc),
}
_NUMBER = {
    "MAX_SAFE_INTEGER": 2**53 - 1,
    "isFinite": _pure(lambda value: is_number(value) and math.isfinite(value), "boolean"),
    "isInteger": _pure(lambda value: is_number(value) and float(value).is_integer(), "boolean"),
    "isNaN": _pure(lambda value: is_number(value) and math.isnan(value), "boolean"),
    **_PARSERS,
}
_STRING = {
    "fromCharCode": _pure(
        lambda *units: from_units("".join(chr(to_integer(u) % 2**16) for u in units)), "string", None
    ),
    "raw": _raw,
}

GLOBALS: dict[str, Value] = {
    **{name: HostObject({"name": name}, call=partial(_error, name)) for name in _ERRORS},
    **_PARSERS,
    "Array": HostObject({"name": "Array", "from": _array_from, "isArray": _is_array}, call=_array),
    "Boolean": lambda run, value=False, *_: operators.unary(run, "!", operators.unary(run, "!", value)),
    "Date": HostObject({"now": _unpredictable("number")}, call=_unpredictable("object")),
    "Infinity": math.inf,
    "JSON": JSON,
    "Map": partial(new_collection, True),
    "Math": HostObject(_MATH),
    "NaN": math.nan,
    "Number": HostObject(_NUMBER, call=lambda run, value=0, *_: operators.unary(run, "+", value)),
    "Object": OBJECT,
    "Promise": PROMISE,
    "RegExp": _pure(_regexp, "object", 2),
    "Set": partial(new_collection, False),
    "String": HostObject(_STRING, call=_string),
    "clearTimeout": lambda run, *_: UNDEFINED,
    "decodeURIComponent": _pure(lambda text: unquote(known_text(text), errors="strict"), "string"),
    "encodeURIComponent": _pure(lambda text: quote(known_text(text), safe="!'()*"), "string"),
    "isFinite": _pure(lambda value: math.isfinite(to_number(value)), "boolean"),
    "isNaN": _pure(lambda value: math.isnan(to_number(value)), "boolean"),
    "require": HostObject(call=lambda run, name=UNDEFINED, *_: run.host.module(run, run.text(name))),
    "setTimeout": _later,
    "structuredClone": _clone,
}
