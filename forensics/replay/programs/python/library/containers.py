"""The methods of lists, sets and dictionaries. What is put in on a guess makes the whole container doubtful."""

import ast

from forensics.replay.programs.python import operators
from forensics.replay.programs.python.machine import Call, Library, Machine, under
from forensics.replay.programs.python.values import (
    Items,
    PathValue,
    Table,
    Thing,
    Value,
    derived,
    either,
    is_further,
    is_plain,
    is_unknown,
    items_of,
    key_of,
    text_of,
    truth,
)
from forensics.world.values import is_known

_SET_OPERATORS = {"union": ast.BitOr, "difference": ast.Sub, "intersection": ast.BitAnd}


def _changing(call: Call) -> Items:
    items = call.args[0] if isinstance(call.args[0], Items) else Items()
    items.doubtful |= call.machine.doubtful
    return items


def _add(call: Call) -> None:
    items, machine = _changing(call), call.machine
    added = machine.members(call.arg(1)) if call.method in ("extend", "update") else Items(call.args[-1:])
    items.doubtful |= added.doubtful
    items.shuffled |= added.shuffled or any(map(is_further, added[-1:]))
    if items.is_set:
        items[:] = machine.charged(items_of([*items, *added], is_set=True))
    elif call.method in ("insert", "appendleft"):
        at = call.arg(1) if call.method == "insert" else 0
        items.insert(max(min(at, len(items)), -len(items)) if isinstance(at, int) else 0, call.args[-1])
    else:
        items += machine.charged(added[:])


def _take_out(call: Call) -> Value:
    items, machine = _changing(call), call.machine
    if call.method in ("remove", "discard"):
        answers = [operators.equal(each, call.arg(1)) for each in machine.charged(items)]
        items.doubtful |= not is_known(text_of(call.arg(1)))
        if True in answers and not machine.doubtful:
            del items[answers.index(True)]
        return None
    at = call.arg(1, "", 0 if call.method == "popleft" else -1)
    if not isinstance(at, int) or not -len(items) <= at < len(items):
        return derived(items)
    return items.pop(at)


def _set_element(call: Call) -> None:
    items, index, value = call.machine.members(call.args[0]), call.arg(1), call.arg(2)
    if isinstance(index, slice) and all(isinstance(each, int | None) for each in (index.start, index.stop)):
        new = call.machine.members(value)
        items[index.start : index.stop] = new
        items.doubtful |= new.doubtful or call.machine.doubtful
    elif isinstance(index, int) and -len(items) <= index < len(items):
        items[index] = either(items[index], value) if call.machine.doubtful else value
    else:
        items.append(derived(value))
        items.doubtful = True
    call.machine.charged(items)


def _clear(call: Call) -> None:
    if call.machine.doubtful:
        _changing(call)
    elif isinstance(call.args[0], Items | Table):
        call.args[0].clear()


def _order(value: Value) -> Value:
    if isinstance(value, PathValue):
        return tuple(value.text.split("/"))
    return (
        tuple(each.text if isinstance(each, PathValue) else each for each in value) if type(value) is tuple else value
    )


def ordered(machine: Machine, values: Value, key: Value, reverse: Value) -> Items:
    members = machine.members(values)
    keys = [_order(each if key is None else machine.call(key, each)) for each in members[:]]
    result = items_of(members, members, shuffled=True)
    if all(all(map(is_plain, each)) if type(each) is tuple else is_plain(each) for each in keys):
        try:
            places = sorted(range(len(keys)), key=keys.__getitem__, reverse=bool(truth(reverse)))
        except TypeError:
            return result
        result[:], result.shuffled = [members[at] for at in places if at < len(members)], truth(reverse) is None
    return result


def _sort(call: Call) -> None:
    if isinstance(items := call.args[0], Items):
        result = ordered(call.machine, items, call.named.get("key"), call.named.get("reverse"))
        items[:], items.shuffled = result, result.shuffled


def _search(call: Call) -> Value:
    items = call.machine.charged(call.machine.members(call.args[0]))
    answers = [operators.equal(each, call.arg(1)) for each in items]
    if items.vague or None in answers:
        return derived()
    if call.method == "count":
        return answers.count(True)
    return answers.index(True) if True in answers else call.machine.error("ValueError")


def _store(machine: Machine, table: Table, key: Value, value: Value) -> None:
    key = key_of(key)
    if not is_known(text_of(key)):
        table.rest = derived(table.rest, value)
    table.doubtful |= machine.doubtful and key not in table
    table[key] = either(table[key], value) if machine.doubtful and key in table else value


def _update(call: Call) -> Table:
    table, given, machine = call.args[0], call.arg(1), call.machine
    if isinstance(given, Thing) and machine.has_model(f"{given.kind}.copy"):
        given = machine.call(machine.attribute(given, "copy"))
    if is_unknown(given):
        table.rest = derived(table.rest, given, intact=True)
    elif given is not None:
        pairs = items_of(given.items(), given) if isinstance(given, Table) else machine.members(given)
        table.doubtful |= pairs.doubtful
        table.rest += getattr(given, "rest", "")
        for pair in machine.charged(pairs):
            fits = isinstance(pair, tuple | Items) and len(pair) == 2
            _store(machine, table, *(pair if fits else (derived(), derived(pair))))
    for name, value in call.named.items():
        _store(machine, table, name, value)
    return table  # type: ignore[no-any-return]


def _get(call: Call) -> Value:
    table, key, default = call.args[0], key_of(call.arg(1)), call.arg(2, "default")
    if key in table:
        return table.pop(key) if call.method == "pop" else table[key]
    if call.method == "setdefault":
        _store(call.machine, table, key, default)
        return default
    if not is_known(text_of(key)):
        return derived(table, default)
    return derived(table.rest, default) if table.rest else default


def _view(call: Call) -> Items:
    table = call.args[0]
    pairs = [*table.items(), *[(derived(), table.rest)] * bool(table.rest)]
    view = items_of((pair if call.method == "items" else pair[call.method == "values"] for pair in pairs), table)
    view.doubtful |= bool(table.rest)
    return view


def _new_table(call: Call) -> Table:
    table, args = Table(), list(call.args)
    if call.method == "defaultdict" and args:
        table.factory = args.pop(0)
    return _update(Call(call.machine, call.name, (table, *args), call.named))


def _combine(call: Call) -> Value:
    machine = call.machine
    return operators.combine_sets(_SET_OPERATORS[call.method], *(machine.members(call.arg(at)) for at in (0, 1)))


FUNCTIONS: Library = {
    **under("list", "append appendleft add extend update insert", _add),
    **under("list", "remove discard pop popleft", _take_out),
    **under("list", "index count", _search),
    **under("list", " ".join(_SET_OPERATORS), _combine),
    **under("list dict", "clear", _clear),
    "list.__setitem__": _set_element,
    "list.sort": _sort,
    "list.reverse": lambda call: _changing(call).reverse(),
    "list.copy": lambda call: items_of(call.args[0], call.args[0], is_set=getattr(call.args[0], "is_set", False)),
    "dict.__setitem__": lambda call: _store(call.machine, *call.args[:3]) if len(call.args) > 2 else None,
    "dict.update": _update,
    **under("dict", "get pop setdefault", _get),
    **under("dict", "keys values items", _view),
    **dict.fromkeys(["builtins.dict", "dict.copy", "collections.OrderedDict", "collections.defaultdict"], _new_table),
}
