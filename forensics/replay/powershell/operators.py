"""The binary operators, whose left operand decides the type."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from forensics.replay.powershell import casts, patterns
from forensics.replay.powershell.shell import ScriptError, Shell
from forensics.replay.powershell.values import (
    Block,
    Object,
    Table,
    Value,
    collapse,
    derived,
    doubted,
    has_doubt,
    is_doubtful,
    is_vague,
    items,
    to_integer,
    to_number,
    to_text,
    truth,
    undoubted,
)
from forensics.replay.powershell.wildcards import is_like
from forensics.replay.status import FAILED_CODE
from forensics.world.values import is_known, known_part, unknown

UNTOLD = unknown("a condition")
_ORDER: Mapping[str, Callable[[Any, Any], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")
}
COMPARISONS = (*_ORDER, "like", "notlike", "match", "notmatch")
MEMBERSHIPS = ("contains", "notcontains", "in", "notin")
_ARITHMETIC: Mapping[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": math.fmod,
    "-band": lambda a, b: round(a) & round(b),
    "-bor": lambda a, b: round(a) | round(b),
    "-bxor": lambda a, b: round(a) ^ round(b),
    "-shl": lambda a, b: round(a) << (round(b) & 63),
    "-shr": lambda a, b: round(a) >> (round(b) & 63),
}


def condition(answer: bool | None, *, negated: bool = False) -> Value:
    return UNTOLD if answer is None else answer != negated


def apply(shell: Shell, spelling: str, left: Value, right: Value) -> Value:
    name, ignore_case = spelling[1:], True
    if name[:1] in ("c", "i") and name[1:] in (*COMPARISONS, *MEMBERSHIPS, "replace", "split"):
        name, ignore_case = name[1:], name[0] == "i"
    shell.run.step((len(items(left)) + len(items(right))) >> 6)
    if name in COMPARISONS:
        if not isinstance(left, list):
            return condition(_compare(shell, name, undoubted(left), right, ignore_case))
        answers = [(each, _compare(None, name, undoubted(each), right, ignore_case)) for each in left]
        return [each if answer else doubted(each) for each, answer in answers if answer is not False]
    if name in MEMBERSHIPS:
        among, wanted = (right, left) if name.endswith("in") else (left, right)
        found = {_compare(None, "eq", each, wanted, ignore_case) for each in items(among)}
        return condition(True if True in found else None if None in found else False, negated=name.startswith("not"))
    match name:
        case "replace":
            return _replace(shell, left, right, ignore_case)
        case "split":
            pattern, most, *_ = [*items(right), 0, 0]
            texts, limit = map(to_text, items(left)), to_integer(most) or 0
            return [x for text in texts for x in patterns.split(text, to_text(pattern), limit, ignore_case=ignore_case)]
        case "join":
            return join(shell, to_text(right), left)
        case "f":
            return shell.run.bounded(patterns.formatted(to_text(left), items(right)))
        case "is" | "isnot":
            return condition(casts.is_instance(left, to_text(right).lower()), negated=name == "isnot")
        case "as":
            try:
                return casts.cast(to_text(right).lower(), left)
            except ScriptError:
                return None
        case "xor":
            return UNTOLD if None in (truth(left), truth(right)) else truth(left) != truth(right)
    return _range(shell, left, right) if spelling == ".." else _calculate(shell, spelling, left, right)


def join(shell: Shell, separator: str, values: Value) -> str:
    if has_doubt(values):
        return derived("what may have been selected", values)
    texts = [to_text(each) for each in items(values)]
    shell.run.step((sum(map(len, texts)) + len(texts) * len(separator)) >> 14)
    return shell.run.bounded(separator.join(texts))


def ordinal(value: Value) -> Value:
    """A date compares as its ticks."""
    return value.get("Ticks") if isinstance(value, Object) and value.type == "DateTime" else value


def _compare(shell: Shell | None, name: str, left: Value, right: Value, ignore_case: bool) -> bool | None:
    """With a shell, a match sets `$Matches`."""
    if name in _ORDER:
        return _order(name, ordinal(left), ordinal(right), ignore_case)
    text, pattern = to_text(left), to_text(right)
    if name.endswith("like"):
        known = is_known(text + pattern)
        answer = is_like(text, pattern, ignore_case=ignore_case) if known else pattern == "*" or None
    else:
        expression = patterns.compiled(pattern, text, ignore_case=ignore_case)
        found = expression and expression.search(text)
        answer = None if expression is None else bool(found)
        if shell and answer is not False:
            shell.scopes[-1].variables["Matches"] = patterns.groups(found) if found else derived("a match", text)
    return None if answer is None else answer != name.startswith("not")


def _order(name: str, left: Value, right: Value, ignore_case: bool) -> bool | None:
    test = _ORDER[name]
    if (left, right) in ((FAILED_CODE, 0), (0, FAILED_CODE)):
        return test(bool(left), bool(right))
    if is_vague(left) or is_vague(right):
        return None
    if left is None or right is None:
        return None if is_doubtful(left) or is_doubtful(right) else test(left is not None, right is not None)
    if isinstance(left, bool):
        return None if truth(right) is None else test(left, truth(right))
    if isinstance(left, int | float):
        number = to_number(right)
        return test(left, number) if number is not None else {"eq": False, "ne": True}.get(name)
    first, second = to_text(left), to_text(right)
    if not is_known(first + second):
        differ = not (first and second) and known_part(first + second)
        return test(bool(first), bool(second)) if differ else None
    return test(first.lower(), second.lower()) if ignore_case else test(first, second)


def _replace(shell: Shell, left: Value, right: Value, ignore_case: bool) -> Value:
    pattern, new, *_ = [*items(right), "", ""]

    def computed(text: str) -> str:
        found = Object("Match", Table({"Value": text}), text=text)
        return to_text(collapse(shell.run_block(shell, new, (), {"_": found}))) if isinstance(new, Block) else ""

    def one(value: Value) -> Value:
        by = computed if isinstance(new, Block) else to_text(new)
        text = shell.run.bounded(patterns.replace(to_text(value), to_text(pattern), by, ignore_case=ignore_case))
        return doubted(text) if has_doubt(value) else text

    return [one(each) for each in left] if isinstance(left, list) else one(left)


def _range(shell: Shell, left: Value, right: Value) -> Value:
    first, last = to_integer(left), to_integer(right)
    if first is None or last is None:
        return [unknown("a range of numbers")]
    shell.run.step(abs(last - first) >> 4)
    return list(range(first, last + 1) if first <= last else range(first, last - 1, -1))


def _calculate(shell: Shell, spelling: str, left: Value, right: Value) -> Value:
    if spelling == "+":
        if left is None:
            return right
        if isinstance(left, list):
            return left + (right if isinstance(right, list) else [right])
        if isinstance(left, Table) and isinstance(right, Table):
            return Table({**left, **right})
        if isinstance(left, str):
            return shell.run.bounded(left + join(shell, " ", right))
    if spelling == "*" and isinstance(left, str | list) and (times := to_integer(right)) is not None:
        shell.run.step(max(len(left), 1) * abs(times) >> 8)
        return left * times
    first, second = to_number(left), to_number(right)
    if first is None or second is None or not max(abs(first), abs(second)) < 1e100:
        return derived("a computed value", left, right)
    if spelling in "/%" and not second:
        raise ScriptError("Attempted to divide by zero.")
    result: int | float = _ARITHMETIC[spelling](first, second)
    return int(result) if isinstance(first + second, int) and result == int(result) else result
