"""Reading and writing the properties of any value."""

from functools import partial

from parsers.languages.javascript.library.arrays import ARRAY_METHODS, COLLECTION_METHODS, is_exact
from parsers.languages.javascript.library.objects import copy_properties
from parsers.languages.javascript.library.promises import PROMISE_METHODS
from parsers.languages.javascript.library.strings import (
    NUMBER_METHODS,
    PATTERN_METHODS,
    RESULT_KINDS,
    STRING_METHODS,
    Method,
)
from parsers.languages.javascript.machine import Machine
from parsers.languages.javascript.operators import has_property
from parsers.languages.javascript.signals import error
from parsers.languages.javascript.values import (
    OTHER_KEYS,
    UNDEFINED,
    WHITESPACE,
    Collection,
    ErrorObject,
    HostObject,
    Pattern,
    Perhaps,
    Promise,
    RichArray,
    Unknown,
    Value,
    check_size,
    concatenate,
    is_index,
    is_nullish,
    is_number,
    is_primitive,
    to_integer,
    to_units,
)

_OBJECT_METHODS: dict[str, Method] = {
    "hasOwnProperty": lambda run, target, key=UNDEFINED, *_: has_property(run, target, key),
    "toString": lambda run, target, *_: run.text(target),
}
_FUNCTION_METHODS: dict[str, Method] = {
    "apply": lambda run, function, this=UNDEFINED, arguments=(), *_: _call_on(
        run, function, this, *(run.unknown(x) if isinstance(x, Perhaps) else x for x in run.elements(arguments or []))
    ),
    "bind": lambda run, function, this=UNDEFINED, *first: (
        lambda run, *rest: _call_on(run, function, this, *first, *rest)
    ),
    "call": lambda run, *arguments: _call_on(run, *arguments),
}
# Members that exist but are not modelled. Any other missing member of a string or an array is undefined.
_UNMODELLED = frozenset(
    "codePointAt constructor copyWithin localeCompare next normalize reduceRight toLocaleLowerCase toLocaleString "  # noqa: SIM905
    "toLocaleUpperCase toSpliced toWellFormed trimLeft trimRight valueOf with".split()
)


def _call_on(run: Machine, function: Value, this: Value = UNDEFINED, *arguments: Value) -> Value:
    run.receiver = this
    return run.call(function, *arguments)


def get_property(run: Machine, target: Value, key: str | Unknown) -> Value:
    if is_nullish(target):
        raise error("TypeError")
    if isinstance(target, HostObject):
        if isinstance(key, str) and key in target.members:
            return target.members[key]
        if target.missing:
            return target.missing(key)
        return _bound(_FUNCTION_METHODS, target, key) if target.call and isinstance(key, str) else Unknown()
    if isinstance(key, Unknown):
        members = target.values() if isinstance(target, dict) else target if isinstance(target, list) else ()
        return run.merge(run.unknown(target, key), *filter(callable, members))
    match target:
        case dict():
            if key in target or key not in _OBJECT_METHODS:
                absent = Unknown(kind="string") if key == "stack" and isinstance(target, ErrorObject) else UNDEFINED
                return target.get(key, target.get(OTHER_KEYS, absent))
            return _bound(_OBJECT_METHODS, target, key)
        case str():
            return _string_property(run, target, key)
        case list():
            return _array_property(run, target, key)
        case Unknown():
            if target.kind == "string" and key in STRING_METHODS:
                return partial(_unknown_string_method, target, key)
            return run.derive(target, key, "number" if key == "length" and target.kind == "string" else None)
        case Promise():
            return _bound(PROMISE_METHODS, target, key) if key in PROMISE_METHODS else UNDEFINED
        case Collection():
            if key == "size":
                return _array_property(run, run.elements(target), "length")
            return _bound(COLLECTION_METHODS, target, key)
        case Pattern() if key in ("source", "flags"):
            return getattr(target, key)
        case Pattern() if key in PATTERN_METHODS:
            return partial(_exact_method, PATTERN_METHODS[key], target, key)
    if is_number(target) and key in NUMBER_METHODS:
        return partial(_exact_method, NUMBER_METHODS[key], target, key)
    return _bound(_FUNCTION_METHODS if callable(target) else _OBJECT_METHODS, target, key)


def _bound(methods: dict[str, Method], target: Value, key: str) -> Value:
    if key not in methods:
        return Unknown()
    return lambda run, *arguments: run.charge(methods[key](run, target, *arguments))


def _exact_method(method: Method, target: Value, name: str, run: Machine, *arguments: Value) -> Value:
    """Call a method that needs known arguments, and that raises ValueError where it has no answer."""
    needed = arguments[:1] if name in ("replace", "replaceAll") else () if name == "concat" else arguments
    if run.known(target, *needed):
        try:
            return run.charge(method(run, target, *arguments))
        except ValueError:
            pass
    return run.unknown(run.call(Unknown(), target, *arguments), kind=RESULT_KINDS.get(name))


def _string_property(run: Machine, text: str, key: str) -> Value:
    if key in STRING_METHODS:
        return partial(_exact_method, STRING_METHODS[key], text, key)
    units = text if text.isascii() else to_units(run.charge(text))
    if key == "length":
        return len(units)
    if is_index(key) and int(key) < len(units):
        return units[int(key)]
    return Unknown() if key in _UNMODELLED else UNDEFINED


def _unknown_string_method(text: Unknown, name: str, run: Machine, *arguments: Value) -> Value:
    if name == "toString":
        return text
    if name.startswith("trim") and text.pieces:
        return _trimmed(text, name)
    if all(map(is_primitive, arguments)):
        return run.derive(text, (name, *arguments), RESULT_KINDS[name])
    return run.unknown(run.call(text, *arguments), kind=RESULT_KINDS[name])


def _trimmed(text: Unknown, name: str) -> Value:
    pieces = list(text.pieces)
    for end, strip, exempt in ((0, str.lstrip, "trimEnd"), (-1, str.rstrip, "trimStart")):
        if name == exempt:
            continue
        # Where an end is unknown, so is how far the trimming reaches.
        reached = False
        while pieces and not (isinstance(piece := pieces[end], str) and strip(piece, WHITESPACE)):
            reached |= isinstance(pieces.pop(end), Unknown)
        if pieces:
            kept = str(pieces[end])
            rest: list[str | Unknown] = [Unknown(text.origins, "string")] if reached else []
            edge = [*rest, kept if reached else strip(kept, WHITESPACE)]
            pieces = [*edge, *pieces[1:]] if end == 0 else [*pieces[:-1], *edge[::-1]]
    return concatenate(pieces) if pieces else Unknown(text.origins, "string")


def _array_property(run: Machine, items: list[Value], key: str) -> Value:
    run.spend(len(items) // 200)
    if key in ARRAY_METHODS:
        return _bound(ARRAY_METHODS, items, key)
    if key == "length":
        return len(items) if is_exact(items) else run.unknown(items, kind="number")
    if is_index(key):
        if not is_exact(items[: int(key) + 1]):
            return run.unknown(items)
        return items[int(key)] if int(key) < len(items) else UNDEFINED
    if key in _UNMODELLED:
        return run.unknown(items)
    return items.properties.get(key, UNDEFINED) if isinstance(items, RichArray) else UNDEFINED


def set_property(run: Machine, target: Value, key: str | Unknown, value: Value) -> Value:
    if is_nullish(target):
        raise error("TypeError")
    if isinstance(target, dict):
        run.change(target)
        if isinstance(key, str):
            target[key] = value
        else:
            copy_properties(run, target, run.unknown(key, value))
    elif isinstance(target, list):
        run.change(target)
        run.spend(len(target) // 200)
        if isinstance(key, Unknown) or not is_exact(target) or (key == "length" and isinstance(value, Unknown)):
            target[:] = [Perhaps(run.unknown(target, value))]
        elif key == "length" or is_index(key):
            length = max(0, to_integer(value)) if key == "length" else max(len(target), int(key) + 1)
            check_size(items=length)
            target[length:] = run.charge([UNDEFINED] * (length - len(target)))
            if key != "length":
                target[int(key)] = value
    return value


def delete_property(run: Machine, target: Value, key: str | Unknown) -> None:
    if isinstance(target, dict) and isinstance(key, str):
        run.change(target)
        target.pop(key, None)
    else:
        set_property(run, target, key, UNDEFINED)
