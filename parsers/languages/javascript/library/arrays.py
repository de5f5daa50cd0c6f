"""The methods of arrays, maps and sets."""

from collections.abc import Hashable, Iterator
from functools import cmp_to_key, partial

from parsers.languages.javascript import operators
from parsers.languages.javascript.library.strings import Method, known_text
from parsers.languages.javascript.machine import Machine
from parsers.languages.javascript.signals import error
from parsers.languages.javascript.values import (
    OTHER_KEYS,
    UNDEFINED,
    Collection,
    Perhaps,
    Unknown,
    Value,
    check_size,
    is_nullish,
    is_primitive,
    join,
    to_integer,
    to_number,
    to_units,
    truth,
    type_of,
)


def is_exact(items: list[Value]) -> bool:
    """Whether the length of an array, and the position of each element, are known."""
    return Perhaps not in map(type, items)


def _results(run: Machine, items: list[Value], callback: Value) -> Iterator[tuple[Value, Value]]:
    """Each element, with what the callback returns for it."""
    exact = True
    for index, item in enumerate(list(items)):
        exact = exact and not isinstance(item, Perhaps)
        position = index if exact else Unknown(kind="number")
        if isinstance(item, Perhaps):
            yield item, run.perhaps(partial(run.call, callback, item.value, position, items))
        else:
            yield item, run.call(callback, item, position, items)


def map_items(run: Machine, items: list[Value], callback: Value = UNDEFINED, *_: Value) -> list[Value]:
    return [Perhaps(result) if isinstance(item, Perhaps) else result for item, result in _results(run, items, callback)]


def _for_each(run: Machine, items: list[Value], *arguments: Value) -> Value:
    map_items(run, items, *arguments)
    return UNDEFINED


def _filter(run: Machine, items: list[Value], callback: Value = UNDEFINED, *_: Value) -> list[Value]:
    kept = ((item, truth(result)) for item, result in _results(run, items, callback))
    return [item if keep or isinstance(item, Perhaps) else Perhaps(item) for item, keep in kept if keep is not False]


def _searcher(answer: Method, wanted: bool = True, backwards: bool = False) -> Method:
    """A method that stops at the first element for which the callback's truth is `wanted`."""

    def search(run: Machine, items: list[Value], callback: Value = UNDEFINED, *_: Value) -> Value:
        order = range(len(items))[:: -1 if backwards else 1]
        for done, (index, item) in enumerate([(index, items[index]) for index in order]):
            result = Unknown() if isinstance(item, Perhaps) else run.call(callback, item, index, items)
            if truth(result) is None:
                rest = [items[at] for at in order[done + (not isinstance(item, Perhaps)) :] if at < len(items)]
                return run.unknown(items, result, run.perhaps(partial(map_items, run, rest, callback)))
            if truth(result) is wanted:
                return answer(index, item)
        return answer(-1, UNDEFINED)

    return search


def _finder(answer: Method, backwards: bool = False) -> Method:
    search = _searcher(answer, backwards=backwards)

    def find(run: Machine, items: list[Value], target: Value = UNDEFINED, start: Value = UNDEFINED, *_: Value) -> Value:
        if start is not UNDEFINED:
            return run.unknown(items, target)
        return search(run, items, lambda run, item, *_: operators.binary(run, "===", item, target))

    return find


def _reduce(run: Machine, items: list[Value], callback: Value = UNDEFINED, *initial: Value) -> Value:
    if not items and not initial:
        raise error("TypeError")
    total = initial[0] if initial else run.unknown(items) if isinstance(items[0], Perhaps) else items[0]
    for index, item in list(enumerate(items))[0 if initial or isinstance(items[0], Perhaps) else 1 :]:
        if isinstance(item, Perhaps):
            total = run.unknown(total, run.perhaps(partial(run.call, callback, total, item.value, Unknown(), items)))
        else:
            total = run.call(callback, total, item, index, items)
    return total


def _flat(run: Machine, items: list[Value], depth: Value = 1, *_: Value) -> list[Value]:
    result: list[Value] = []
    for item in run.charge(items):
        run.spend()
        inner = item.value if isinstance(item, Perhaps) else item
        if to_integer(depth, 1) < 1:
            result.append(item)
        elif isinstance(inner, list):
            nested = _flat(run, inner, to_integer(depth, 1) - 1)
            result += nested if inner is item else [x if isinstance(x, Perhaps) else Perhaps(x) for x in nested]
        else:
            result.append(Perhaps(inner) if isinstance(inner, Unknown) and inner.kind in (None, "object") else item)
    return result


def _join(run: Machine, items: list[Value], separator: Value = UNDEFINED, *_: Value) -> Value:
    run.known(items)
    return join(items, "," if separator is UNDEFINED else run.text(separator))


def _push(run: Machine, items: list[Value], *added: Value) -> Value:
    run.change(items)
    items += added
    check_size(items=len(items))
    return len(items) if is_exact(items) else Unknown(kind="number")


def _splice(run: Machine, items: list[Value], start: Value = 0, count: Value = 2**32, *added: Value) -> list[Value]:
    first = slice(to_integer(start), None).indices(len(items))[0]
    span = slice(first, first + max(0, to_integer(count)))
    run.change(items)
    removed, items[span] = items[span], added
    return removed


def _unshift(run: Machine, items: list[Value], *added: Value) -> Value:
    _splice(run, items, 0, 0, *added)
    return len(items)


def _rewritten(run: Machine, items: list[Value], new: list[Value]) -> list[Value]:
    run.change(items)
    items[:] = new
    return items


def _fill(run: Machine, items: list[Value], value: Value = UNDEFINED, start: Value = 0, *end: Value) -> Value:
    span = range(len(items))[to_integer(start) : to_integer(end[0], len(items)) if end else None]
    return _rewritten(run, items, [value if index in span else item for index, item in enumerate(items)])


def _sorted(run: Machine, items: list[Value], compare: Value = UNDEFINED, *_: Value) -> list[Value]:
    def order(left: Value, right: Value) -> int:
        amount = to_number(known_text(run.call(compare, left, right)))
        return (amount > 0) - (amount < 0)

    run.known(items)
    try:
        if not is_exact(items):
            return list(items)
        if compare is UNDEFINED:
            return sorted(items, key=lambda item: (item is UNDEFINED, to_units(known_text(item))))
        return sorted(items, key=cmp_to_key(order))
    except ValueError:
        # The elements are still known, though their order is not.
        return [Perhaps(item) for item in items]


def _at(run: Machine, items: list[Value], at: Value = 0, *_: Value) -> Value:
    return items[to_integer(at)] if -len(items) <= to_integer(at) < len(items) else UNDEFINED


def _by_position(method: Method, changes: bool = False, positions: slice = slice(0, 2)) -> Method:
    """Guard a method that is only right when the positions of the elements, and those asked for, are known."""

    def guarded(run: Machine, items: list[Value], *arguments: Value) -> Value:
        if is_exact(items) and run.known(*arguments[positions]):
            return method(run, items, *arguments)
        result = run.unknown(items, *arguments)
        if changes:
            _rewritten(run, items, [Perhaps(result)])
        return result

    return guarded


ARRAY_METHODS: dict[str, Method] = {
    "at": _by_position(_at),
    "concat": lambda run, items, *others: _flat(run, [items, *others]),
    "entries": lambda run, items, *_: map_items(run, items, lambda run, item, index, *_: [index, item]),
    "every": _searcher(lambda index, _: index < 0, wanted=False),
    "fill": _by_position(_fill, changes=True, positions=slice(1, 3)),
    "filter": _filter,
    "find": _searcher(lambda _, item: item),
    "findIndex": _searcher(lambda index, _: index),
    "findLast": _searcher(lambda _, item: item, backwards=True),
    "findLastIndex": _searcher(lambda index, _: index, backwards=True),
    "flat": _flat,
    "flatMap": lambda run, items, *arguments: _flat(run, map_items(run, items, *arguments)),
    "forEach": _for_each,
    "includes": _finder(lambda index, _: index >= 0),
    "indexOf": _finder(lambda index, _: index),
    "join": _join,
    "keys": lambda run, items, *_: map_items(run, items, lambda run, item, index, *_: index),
    "lastIndexOf": _finder(lambda index, _: index, backwards=True),
    "map": map_items,
    "pop": _by_position(lambda run, items, *_: _at(run, _splice(run, items, -1, 1)), changes=True),
    "push": _push,
    "reduce": _reduce,
    "reverse": lambda run, items, *_: _rewritten(run, items, items[::-1]),
    "shift": _by_position(lambda run, items, *_: _at(run, _splice(run, items, 0, 1)), changes=True),
    "slice": _by_position(lambda run, items, a=0, b=UNDEFINED, *_: items[to_integer(a) : to_integer(b, len(items))]),
    "some": _searcher(lambda index, _: index >= 0),
    "sort": lambda run, items, *arguments: _rewritten(run, items, _sorted(run, items, *arguments)),
    "splice": _by_position(_splice, changes=True),
    "toReversed": lambda run, items, *_: items[::-1],
    "toSorted": _sorted,
    "toString": lambda run, items, *_: run.text(items),
    "unshift": _by_position(_unshift, changes=True, positions=slice(0)),
    "values": lambda run, items, *_: list(items),
}


def _identity(key: Value) -> Hashable:
    return (type_of(key), key) if is_primitive(key) else id(key)


def _put(run: Machine, collection: Collection, key: Value = UNDEFINED, value: Value = UNDEFINED, *_: Value) -> Value:
    run.change(collection.entries)
    if isinstance(key, Unknown | Perhaps):
        collection.entries[OTHER_KEYS] = run.unknown(collection.entries.get(OTHER_KEYS), key, value)
    else:
        collection.entries[_identity(key)] = [key, value if collection.is_map else key]
    return collection


def _look_up(answer: Method) -> Method:
    def look_up(run: Machine, collection: Collection, key: Value = UNDEFINED, *_: Value) -> Value:
        entry = collection.entries.get(_identity(key), UNDEFINED)
        if isinstance(key, Unknown) or isinstance(entry, Unknown) or OTHER_KEYS in collection.entries:
            return run.unknown(collection, key)
        return answer(entry)

    return look_up


_has = _look_up(lambda entry: entry is not UNDEFINED)


def _delete(run: Machine, collection: Collection, key: Value = UNDEFINED, *_: Value) -> Value:
    present = _has(run, collection, key)
    run.change(collection.entries)
    if isinstance(key, Unknown):
        collection.entries.update(dict.fromkeys(collection.entries, run.unknown(collection)))
    collection.entries.pop(_identity(key), None)
    return present


def _clear(run: Machine, collection: Collection, *_: Value) -> Value:
    run.change(collection.entries)
    collection.entries.clear()
    return UNDEFINED


def _over_pairs(pick: Method) -> Method:
    def over_pairs(run: Machine, collection: Collection, callback: Value = UNDEFINED, *_: Value) -> Value:
        def visit(run: Machine, pair: Value, *_: Value) -> Value:
            return pick(run, *(pair if isinstance(pair, list) else (pair, pair)), callback)

        return map_items(run, run.elements(Collection(True, collection.entries)), visit)

    return over_pairs


def new_collection(is_map: bool, run: Machine, source: Value = UNDEFINED, *_: Value) -> Collection:
    collection = Collection(is_map)
    for item in [] if is_nullish(source) else run.elements(source):
        _put(run, collection, *(item if is_map and isinstance(item, list) else [item]))
    return collection


COLLECTION_METHODS: dict[str, Method] = {
    "add": _put,
    "clear": _clear,
    "delete": _delete,
    "entries": _over_pairs(lambda run, key, value, _: [key, value]),
    "forEach": _over_pairs(lambda run, key, value, callback: run.call(callback, value, key)),
    "get": _look_up(lambda entry: entry if entry is UNDEFINED else entry[1]),
    "has": _has,
    "keys": _over_pairs(lambda run, key, value, _: key),
    "set": _put,
    "values": _over_pairs(lambda run, key, value, _: value),
}
