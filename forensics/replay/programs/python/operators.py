"""Arithmetic, comparison, indexing and formatting."""

import ast
import operator
import re
from collections.abc import Callable

from forensics.replay.programs.python.machine import Machine
from forensics.replay.programs.python.values import (
    MOST_ITEMS,
    Items,
    Named,
    PathValue,
    Table,
    Thing,
    Value,
    derived,
    is_further,
    is_plain,
    is_unknown,
    items_of,
    key_of,
    repr_of,
    text_of,
)
from forensics.replay.status import FAILED_CODE
from forensics.world.values import HOLE, from_evidence, is_known

_LARGEST_NUMBER = 2**256
_ARITHMETIC: dict[type, Callable[[Value, Value], Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
_ORDER: dict[type, Callable[[Value, Value], Value]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_PERCENT = re.compile(r"%(?:\((\w+)\))?([-+ 0#]*\d*(?:\.\d+)?)([a-zA-Z%])")
_WIDE = re.compile(r"\d{5}")


def binary(machine: Machine, kind: type, left: Value, right: Value) -> Value:
    if isinstance(left, int | float) and isinstance(right, int | float):
        return _arithmetic(machine, kind, left, right)
    if kind is ast.Div and (isinstance(left, PathValue) or isinstance(right, PathValue | str)):
        is_path = PathValue in (type(left), type(right)) or is_known(right)
        return machine.call(Named("pathlib.Path"), left, right) if is_path else derived(left, right)
    if kind is ast.Mod and isinstance(left, str) and not is_unknown(left):
        return _percent(left, right)
    if kind is ast.Add and (isinstance(left, Items) or isinstance(right, Items)):
        one, other = machine.members(left), machine.members(right)
        return items_of([*one, *other], one, other)
    if kind is ast.Add and type(left) is type(right) and isinstance(left, str | tuple):
        return left + right if isinstance(left, str) else tuple(items_of(left + right))
    if kind is ast.Add and {type(left), type(right)} == {str, Named}:
        return text_of(left) + text_of(right)
    if kind is ast.Mult:
        times, what = (left, right) if isinstance(left, int) else (right, left)
        repeats = isinstance(times, int) and isinstance(what, str | tuple | Items) and not is_unknown(what)
        if repeats and max(len(what), 1) * abs(times) <= MOST_ITEMS:
            return items_of(what * times, what) if isinstance(what, Items) else what * times
    if isinstance(left, Items) and kind in (ast.Sub, ast.BitAnd, ast.BitOr):
        return combine_sets(kind, left, machine.members(right))
    if kind is ast.BitOr and isinstance(left, Table):
        merged = machine.call(Named("builtins.dict"), left)
        machine.call(Named("dict.update"), merged, right)
        return merged
    return derived(left, right)


def combine_sets(kind: type, left: Items, right: Items) -> Items:
    if kind is ast.BitOr:
        return items_of([*left, *right], left, right, is_set=True)
    others = set(map(key_of, right))
    unsure = right.doubtful or not all(is_known(text_of(each)) for each in others)
    kept = items_of((e for e in left if unsure or (key_of(e) in others) == (kind is ast.BitAnd)), left, is_set=True)
    kept.doubtful |= unsure
    return kept


def _arithmetic(machine: Machine, kind: type, left: float, right: float) -> Value:
    if kind not in _ARITHMETIC or (kind in (ast.Pow, ast.LShift) and right > 256):
        return derived()
    try:
        result = _ARITHMETIC[kind](left, right)
    except ZeroDivisionError:
        return machine.error("ZeroDivisionError")
    except (ArithmeticError, TypeError, ValueError):
        return derived()
    return result if isinstance(result, int | float) and abs(result) < _LARGEST_NUMBER else derived()


def _percent(template: str, values: Value) -> str:
    given = iter(values if isinstance(values, tuple) else [values])

    def fill(match: re.Match[str]) -> str:
        if match[3] == "%":
            return "%"
        value = values.get(match[1], derived(values)) if match[1] and isinstance(values, Table) else next(given, None)
        spec = match[2].replace("-", "<") + match[3] * (match[3] not in "srai")
        return formatted(derived(values) if value is None else value, spec, match[3])

    fits = template.count("%") * len(text_of(values)) <= 50 * MOST_ITEMS
    return _PERCENT.sub(fill, template) if fits else derived(template, values)


def formatted(value: Value, spec: str, conversion: str = "") -> str:
    value = repr_of(value) if conversion in ("r", "a") else value
    if not spec or not is_plain(value) or _WIDE.search(spec):
        return text_of(value)
    try:
        return from_evidence(format(value, spec))
    except (ValueError, TypeError, OverflowError):
        return derived(value)


def equal(left: Value, right: Value) -> bool | None:
    if is_plain(left) and is_plain(right):
        return bool(left == right)
    if any(one == FAILED_CODE and other == 0 for one, other in ((left, right), (right, left))):
        return False
    if isinstance(left, Named) and isinstance(right, Named):
        return True if left == right else None
    if None in (left, right):
        other = right if left is None else left
        return None if is_unknown(other) or (isinstance(other, Named) and "." in other.name) else False
    one, other = repr_of(left), repr_of(right)
    if not is_known(one + other) or any(getattr(each, "doubtful", False) for each in (left, right)):
        return None
    if isinstance(left, Table) or getattr(left, "is_set", False):
        return one == other or (None if sorted(one) == sorted(other) else False)
    return one == other


def contains(machine: Machine, whole: Value, part: Value) -> bool | None:
    if isinstance(whole, Thing) and machine.has_model(method := f"{whole.kind}.__contains__"):
        found = machine.call(Named(method), whole, part)
        return found if isinstance(found, bool) else None
    if isinstance(whole, str):
        machine.charged(whole)
        if not isinstance(part, str) or not is_known(part):
            return None
        return part in whole or (False if is_known(whole) else None)
    if isinstance(whole, Table) and is_plain(part) and part in whole:
        return None if whole.doubtful else True
    members = machine.charged(machine.members(whole))
    answers = {equal(each, part) for each in members if is_further(part) or not is_further(each)}
    if True in answers and not members.doubtful:
        return True
    return None if answers - {False} or any(map(is_further, members[-1:])) else False


def compare(machine: Machine, kind: type, left: Value, right: Value) -> bool | None:
    if kind in _ORDER:
        parts = [*left, *right] if isinstance(left, tuple) and isinstance(right, tuple) else [left, right]
        try:
            return bool(_ORDER[kind](left, right)) if all(map(is_plain, parts)) else None
        except TypeError:
            return None
    if kind in (ast.In, ast.NotIn):
        answer = contains(machine, right, left)
    else:
        answer = equal(machine.charged(left), machine.charged(right))
    return answer if answer is None else answer != (kind in (ast.NotIn, ast.NotEq, ast.IsNot))


def subscript(machine: Machine, whole: Value, index: Value) -> Value:
    if isinstance(whole, Thing) and machine.has_model(method := f"{whole.kind}.__getitem__"):
        return machine.call(Named(method), whole, index)
    if isinstance(whole, Named):
        return whole
    if isinstance(index, slice):
        return _slice(whole, index)
    if isinstance(whole, Table):
        return _entry(machine, whole, key_of(index))
    if isinstance(whole, Items | tuple | str) and isinstance(index, int):
        if (isinstance(whole, Items) and whole.vague) or (isinstance(whole, str) and not is_known(whole)):
            return derived(whole)
        return whole[index] if -len(whole) <= index < len(whole) else machine.error("IndexError")
    return derived(whole)


def _entry(machine: Machine, table: Table, key: Value) -> Value:
    if key in table:
        return table[key]
    if table.factory is not None:
        table[key] = machine.call(table.factory)
        return table[key]
    if not is_known(text_of(key)):
        return derived(table)
    return derived(table.rest) if table.rest else machine.error("KeyError")


def _slice(whole: Value, index: slice) -> Value:
    bounds = index.start, index.stop, index.step
    known = all(isinstance(each, int | None) for each in bounds) and index.step != 0
    if isinstance(whole, Items):
        if bounds[:2] == (None, None) and index.step in (None, -1):
            return items_of(whole[index], whole)
        part = items_of(whole[index] if known and not whole.vague else whole, whole)
        part.doubtful |= whole.vague or not known
        return part
    if known and (isinstance(whole, tuple) or (isinstance(whole, str) and is_known(whole))):
        return whole[index]
    # A few characters of an unknown text, as people print to show that a key is set, do not give it away.
    if known and isinstance(whole, str) and HOLE.search(whole) and _is_short(index):
        return derived()
    return derived(whole)


def _is_short(index: slice) -> bool:
    head = index.start in (None, 0) and index.stop is not None and 0 <= index.stop <= 8
    return bool(head or (index.stop is None and index.start is not None and -8 <= index.start < 0))
