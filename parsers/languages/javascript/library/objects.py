"""The functions of `Object`."""

from parsers.languages.javascript.library.arrays import is_exact, map_items
from parsers.languages.javascript.machine import Machine
from parsers.languages.javascript.operators import has_property
from parsers.languages.javascript.values import (
    OTHER_KEYS,
    UNDEFINED,
    HostObject,
    Perhaps,
    Unknown,
    Value,
    own_keys,
)


def entries(run: Machine, target: Value = UNDEFINED, *_: Value) -> list[Value]:
    if isinstance(target, dict):
        pairs: list[Value] = [[key, target[key]] for key in own_keys(run.charge(target))]
        return pairs + (entries(run, target[OTHER_KEYS]) if OTHER_KEYS in target else [])
    if isinstance(target, str) or (isinstance(target, list) and is_exact(target)):
        return [[str(index), item] for index, item in enumerate(run.elements(target))]
    if isinstance(target, Unknown | HostObject | list):
        return [Perhaps([run.unknown(target, kind="string"), run.unknown(target)])]
    return []


def keys(run: Machine, target: Value = UNDEFINED, *_: Value) -> list[Value]:
    return map_items(run, entries(run, target), lambda run, pair, *_: pair[0])


def copy_properties(run: Machine, target: dict[str, Value], source: Value) -> None:
    """Spread one value into an object. Properties of unknown name may replace any that is there."""
    pairs = entries(run, source)
    for pair in pairs:
        if isinstance(pair, Perhaps):
            target |= {key: run.unknown(value, pair) for key, value in target.items()}
            target[OTHER_KEYS] = run.unknown(target.get(OTHER_KEYS), pair)
    target.update(pair for pair in pairs if not isinstance(pair, Perhaps))


def _assign(run: Machine, target: Value = UNDEFINED, *sources: Value) -> Value:
    if not isinstance(target, dict):
        return run.unknown(target, *sources)
    run.change(target)
    for source in sources:
        copy_properties(run, target, source)
    return target


def _from_entries(run: Machine, source: Value = UNDEFINED, *_: Value) -> Value:
    result: dict[str, Value] = {}
    for pair in run.elements(source):
        if isinstance(pair, list) and len(pair) > 1 and is_exact(pair) and isinstance(key := run.text(pair[0]), str):
            result[key] = pair[1]
        else:
            copy_properties(run, result, run.unknown(pair))
    return result


OBJECT = HostObject(
    {
        "assign": _assign,
        "create": lambda run, prototype=None, *_: {} if prototype is None else run.unknown(prototype),
        "entries": entries,
        "freeze": lambda run, target=UNDEFINED, *_: target,
        "fromEntries": _from_entries,
        "hasOwn": lambda run, target=UNDEFINED, key=UNDEFINED, *_: has_property(run, target, key),
        "keys": keys,
        "values": lambda run, *arguments: map_items(run, entries(run, *arguments), lambda run, pair, *_: pair[1]),
    }
)
