"""The unary and binary operators that always evaluate their operands."""

import math
import operator
from collections.abc import Callable

from parsers.languages.javascript.machine import Machine
from parsers.languages.javascript.values import (
    OTHER_KEYS,
    UNDEFINED,
    ErrorObject,
    HostObject,
    Unknown,
    Value,
    concatenate,
    is_nullish,
    is_primitive,
    number,
    same,
    to_number,
    to_text,
    to_units,
    truth,
    type_of,
)

NOT = "!"  # the step in a label that negates a condition


def _int32(value: float) -> int:
    return (int(value) + 2**31) % 2**32 - 2**31 if math.isfinite(value) else 0


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.inf


_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: math.fmod(left, right) if right and math.isfinite(left) else math.nan,
    "**": math.pow,
    "&": lambda left, right: _int32(left) & _int32(right),
    "|": lambda left, right: _int32(left) | _int32(right),
    "^": lambda left, right: _int32(left) ^ _int32(right),
    "<<": lambda left, right: _int32(_int32(left) << (_int32(right) & 31)),
    ">>": lambda left, right: _int32(left) >> (_int32(right) & 31),
    ">>>": lambda left, right: (_int32(left) % 2**32) >> (_int32(right) & 31),
}


def unary(run: Machine, name: str, value: Value) -> Value:
    if name == "void":
        return UNDEFINED
    if name == "typeof":
        return type_of(value) or run.derive(value, "typeof", "string")
    if name == "!":
        known = truth(value)
        return run.derive(value, NOT, "boolean") if known is None else not known
    return binary(run, "^", value, -1) if name == "~" else binary(run, "*", value, -1 if name == "-" else 1)


def nullish(run: Machine, value: Value) -> Value:
    if isinstance(value, Unknown):
        return False if value.kind else run.derive(value, ("==", None), "boolean")
    return is_nullish(value)


def binary(run: Machine, name: str, left: Value, right: Value) -> Value:
    if name in ("!==", "!="):
        return unary(run, "!", _equal(run, "=" + name[1:], left, right))
    if name in ("===", "=="):
        return _equal(run, name, left, right)
    if name == "in":
        return has_property(run, right, left)
    if name == "instanceof":
        return _instance_of(run, left, right)
    left, right = (value if is_primitive(value) else run.text(value) for value in (left, right))
    if name == "+" and "string" in (type_of(left), type_of(right)):
        return run.charge(concatenate([to_text(left), to_text(right)]))
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return run.unknown(left, right, kind="boolean" if name in _ORDER else None if name == "+" else "number")
    run.known(left, right)
    if name in _ORDER:
        if isinstance(left, str) and isinstance(right, str):
            return _ORDER[name](to_units(left), to_units(right))
        return _ORDER[name](to_number(left), to_number(right))
    try:
        return number(_ARITHMETIC[name](to_number(left), to_number(right)))
    except (ValueError, OverflowError):
        return Unknown(kind="number")


def _equal(run: Machine, name: str, left: Value, right: Value) -> Value:
    if isinstance(right, Unknown):
        left, right = right, left
    if name == "==" and is_nullish(right):
        return nullish(run, left)
    if isinstance(left, Unknown):
        if name == "===" and left.kind and type_of(right) not in (None, left.kind):
            return False
        if is_primitive(right):
            return run.derive(left, (name, type_of(right), right), "boolean")
        return run.unknown(left, right, kind="boolean")
    if name == "===" or type_of(left) == type_of(right) or is_nullish(left):
        return same(run.charge(left), right)
    if is_primitive(left) and is_primitive(right):
        return to_number(left) == to_number(right)
    return _equal(run, name, *(value if is_primitive(value) else run.text(value) for value in (left, right)))


def has_property(run: Machine, target: Value, key: Value) -> Value:
    name = run.text(key)
    if isinstance(target, dict) and isinstance(name, str) and OTHER_KEYS not in target:
        value = target.get(name)
        if isinstance(value, Unknown) and not value.kind:
            return binary(run, "!==", value, UNDEFINED)  # an unknown property may be an absent one
        return name in target
    return run.unknown(target, key, kind="boolean")


def _instance_of(run: Machine, value: Value, constructor: Value) -> Value:
    name = constructor.members.get("name") if isinstance(constructor, HostObject) else None
    if is_primitive(value):
        return False
    if isinstance(value, Unknown) or not isinstance(name, str):
        return run.unknown(value, kind="boolean")
    if name.endswith("Error"):
        return isinstance(value, ErrorObject) and name in ("Error", value.get("name"))
    return isinstance(value, list) if name == "Array" else run.unknown(value, kind="boolean")
