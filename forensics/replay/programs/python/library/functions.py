"""The built-in functions, and the library's ways of calling a script's own."""

import ast
from functools import partial, reduce

from forensics.replay.programs.python import operators
from forensics.replay.programs.python.library import access
from forensics.replay.programs.python.library.containers import ordered
from forensics.replay.programs.python.machine import Call, Library, under
from forensics.replay.programs.python.values import (
    MOST_ITEMS,
    Items,
    Lazy,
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
    repr_of,
    text_of,
    truth,
)
from forensics.world.values import from_evidence, is_known

_NUMERIC = {"int": int, "float": float, "abs": abs, "round": round, "ord": ord, "chr": chr}
_TYPES = {"str": str, "int": int, "float": float, "bool": bool, "dict": Table, "Path": PathValue, "tuple": tuple}
_LONGEST_NUMBER = 60


def _number(call: Call) -> Value:
    if not all(is_plain(each) and len(str(each)) < _LONGEST_NUMBER for each in call.args):
        return derived()
    if call.method == "round" and abs(call.arg(1) if isinstance(call.arg(1), int) else 0) > _LONGEST_NUMBER:
        return derived()
    try:
        result = _NUMERIC[call.method](*call.args)  # type: ignore[operator]
    except (TypeError, ValueError, OverflowError) as error:
        return call.machine.error(type(error).__name__)
    return from_evidence(result) if isinstance(result, str) else result


def _length(call: Call) -> Value:
    value = call.arg(0)
    if isinstance(value, Items):
        return derived() if value.doubtful or any(map(is_further, call.machine.charged(value))) else len(value)
    if isinstance(value, Table):
        return derived() if value.doubtful or value.rest else len(value)
    return len(value) if isinstance(value, tuple) or (isinstance(value, str) and is_known(value)) else derived()


def _collect(call: Call) -> Value:
    if is_unknown(call.arg(0)):
        return call.arg(0)
    members = call.machine.members(call.arg(0, "", ()))
    if call.method == "tuple" and not members.vague:
        return tuple(members)
    if call.method == "iter":
        return members if members.vague else Lazy(iter(members[:]))
    return items_of(members[:: -1 if call.method == "reversed" else 1], members, is_set=call.method.endswith("set"))


def _next(call: Call) -> Value:
    source = call.arg(0)
    if isinstance(source, Thing) and source.kind == "file":
        return call.machine.call(Named("file.readline"), source)
    if isinstance(source, Lazy):
        return next(source.items, call.arg(1))
    if isinstance(source, Items) and not source.doubtful and not (source.shuffled and len(source) > 1):
        return source.pop(0) if source else call.arg(1)
    return call.unknown()


def _range(call: Call) -> Value:
    if not 0 < len(call.args) < 4 or not all(isinstance(each, int) for each in call.args) or call.arg(2) == 0:
        return derived()
    numbers = range(*call.args)
    return derived() if numbers[MOST_ITEMS:] else Items(numbers)


def _enumerate(call: Call) -> Value:
    members, start = call.machine.members(call.arg(0)), call.arg(1, "start", 0)
    exact = not members.vague and isinstance(start, int)
    return items_of(((start + at if exact else derived(), each) for at, each in enumerate(members)), members)


def _zip(call: Call) -> Value:
    columns = [call.machine.members(each) for each in call.args]
    if any(column.doubtful for column in columns):
        return call.unknown()
    return items_of(zip(*columns, strict=False), *columns)


def _map(call: Call) -> Value:
    """Also the method of a pool, which has one argument more."""
    machine, results = call.machine, Items()
    function, *columns = call.args[call.name.startswith("pool.") :] or [None]
    rows = machine.members(columns[0]) if len(columns) == 1 else machine.members(_zip(Call(machine, "", columns)))
    spreads = len(columns) > 1 or call.method == "starmap"
    with machine.looping(), machine.guessing(rows.doubtful):
        for row in rows[:]:
            answer = row if function is None else machine.call(function, *(machine.members(row) if spreads else [row]))
            if call.method != "filter" or truth(answer) is not False:
                results.append(row if call.method == "filter" else answer)
                results.doubtful |= call.method == "filter" and truth(answer) is None
    return items_of(results, results, rows)


def _quantify(call: Call) -> Value:
    members, decisive = call.machine.members(call.arg(0)), call.method == "any"
    answers = set(map(truth, members))
    if decisive in answers and not members.doubtful:
        return decisive
    return derived() if None in answers or decisive in answers else not decisive


def _extreme(call: Call) -> Value:
    values = call.arg(0) if len(call.args) == 1 else tuple(call.args)
    result = ordered(call.machine, values, call.named.get("key"), call.method == "max")
    return derived(result) if result.vague else next(iter(result), call.named.get("default"))


def _sum(call: Call) -> Value:
    members = call.machine.members(call.arg(0))
    if members.doubtful or not all(isinstance(each, int | float) for each in members):
        return derived(call.arg(0) if isinstance(call.arg(1), Items) else None)
    return reduce(partial(operators.binary, call.machine, ast.Add), members, call.arg(1, "start", 0))


def _is_instance(call: Call) -> Value:
    value, kinds = call.arg(0), call.arg(1) if isinstance(call.arg(1), tuple) else (call.arg(1),)
    names = [each.name.rpartition(".")[2] if isinstance(each, Named) else "" for each in kinds]
    if is_unknown(value) or isinstance(value, Named | Thing):
        return derived()
    if any(isinstance(value, _TYPES.get(name, Items if name in ("list", "set") else ())) for name in names):
        return True
    return False if all(name in (*_TYPES, "list", "set") for name in names) else derived()


def _get_attribute(call: Call) -> Value:
    if not is_known(call.text(1)) and isinstance(call.arg(0), Named):
        call.machine.unresolved(f"a Python function chosen from {call.args[0].name}")
    return call.machine.attribute(call.arg(0), call.text(1)) if is_known(call.text(1)) else call.unknown()


def _set_attribute(call: Call) -> None:
    if isinstance(call.arg(0), Thing):
        call.args[0].fields[call.text(1)] = call.arg(2)


def _fields(call: Call) -> Value:
    return Table(call.args[0].fields) if isinstance(call.arg(0), Thing) else call.unknown()


def _chain(call: Call) -> Value:
    machine = call.machine
    parts = [machine.members(each) for each in (call.args if call.method == "chain" else machine.members(call.arg(0)))]
    return items_of((each for part in parts for each in machine.charged(part)), *parts)


def _first_few(call: Call) -> Value:
    return operators.subscript(call.machine, call.machine.members(call.arg(0)), slice(*(call.args[1:4] or [None])))


def _thread(call: Call) -> Thing:
    return Thing("thread", state=(call.named.get("target"), call.machine.members(call.named.get("args", ()))))


def _submit(call: Call) -> Thing:
    return Thing("future", state=call.machine.call(call.arg(1), *call.args[2:], named=call.named))


def _import(call: Call) -> Value:
    name = call.text(0)
    return call.machine.import_module(name if call.method == "import_module" else name.partition(".")[0])


def _at_exit(call: Call) -> Value:
    call.machine.at_exit.append(partial(call.machine.call, call.arg(0), *call.args[1:], named=call.named))
    return call.arg(0)


def _known_truth(call: Call) -> Value:
    return derived() if (answer := truth(call.arg(0))) is None else answer


FUNCTIONS: Library = {
    **under("builtins", " ".join(_NUMERIC), _number),
    **under("builtins", "str bytes bytearray", lambda call: text_of(call.arg(0, "", ""))),
    **under("builtins", "repr ascii", lambda call: repr_of(call.arg(0))),
    **under("builtins", "list tuple set frozenset iter reversed", _collect),
    **under("builtins", "any all", _quantify),
    **under("builtins", "min max", _extreme),
    **under("builtins pool", "map filter imap imap_unordered starmap", _map),
    **under("builtins", "type hasattr callable id hash", lambda call: derived()),
    "builtins.bool": _known_truth,
    "builtins.len": _length,
    "builtins.next": _next,
    "builtins.range": _range,
    "builtins.enumerate": _enumerate,
    "builtins.zip": _zip,
    "builtins.sum": _sum,
    "builtins.sorted": lambda call: ordered(call.machine, call.arg(0), call.arg(9, "key"), call.arg(9, "reverse")),
    "builtins.format": lambda call: operators.formatted(call.arg(0), call.text(1)),
    "builtins.isinstance": _is_instance,
    "builtins.getattr": _get_attribute,
    "builtins.setattr": _set_attribute,
    "builtins.vars": _fields,
    "dataclasses.asdict": _fields,
    "dataclasses.field": lambda call: call.named.get("default") or call.machine.call(call.arg(9, "default_factory")),
    "builtins.compile": lambda call: call.text(0),
    "builtins.exec": lambda call: call.machine.run_text(call.text(0)),
    **dict.fromkeys(["builtins.eval"], lambda call: call.machine.run_text(call.text(0), expression=True)),
    "runpy.run_path": lambda call: call.machine.run_text(access.read(call.machine, call.text(0))),
    **dict.fromkeys(["builtins.__import__", "importlib.import_module"], _import),
    "collections.deque": _collect,
    **dict.fromkeys(["itertools.chain", "itertools.chain.from_iterable"], _chain),
    "itertools.islice": _first_few,
    **dict.fromkeys(
        ["copy.copy", "copy.deepcopy", "asyncio.run", "tqdm.tqdm", "contextlib.closing"], lambda call: call.arg(0)
    ),
    "functools.partial": lambda call: Thing("partial", state=(call.arg(0), call.args[1:], call.named)),
    "contextlib.suppress": lambda call: Thing("suppress", state=tuple(call.args)),
    "types.SimpleNamespace": lambda call: Thing("object", dict(call.named)),
    "atexit.register": _at_exit,
    **dict.fromkeys(["threading.Thread", "multiprocessing.Process"], _thread),
    "thread.start": lambda call: call.machine.call(call.args[0].state[0], *call.args[0].state[1]),
    **under(
        "concurrent.futures multiprocessing", "ThreadPoolExecutor ProcessPoolExecutor Pool", lambda call: Thing("pool")
    ),
    "pool.submit": _submit,
    "future.result": lambda call: call.args[0].state,
    "concurrent.futures.as_completed": lambda call: call.machine.members(call.arg(0)),
}
