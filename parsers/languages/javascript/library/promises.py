"""`Promise` and its methods."""

from functools import partial

from parsers.languages.javascript.library.arrays import map_items
from parsers.languages.javascript.library.strings import Method
from parsers.languages.javascript.machine import Machine
from parsers.languages.javascript.signals import Throw
from parsers.languages.javascript.values import UNDEFINED, HostObject, Perhaps, Promise, Unknown, Value, is_primitive


def _resolve(run: Machine, value: Value = UNDEFINED, *_: Value) -> Promise:
    return value if isinstance(value, Promise) else Promise(value)


def _then(run: Machine, promise: Promise, on_value: Value = None, on_error: Value = None, *_: Value) -> Promise:
    def fulfil() -> Value:
        return promise.value if is_primitive(on_value) else run.wait(run.call(on_value, promise.value))

    def reject(reason: Value) -> Value:
        if is_primitive(on_error):
            raise Throw(reason)
        return run.wait(run.call(on_error, reason))

    def settle() -> Value:
        if promise.rejected:
            if not is_primitive(on_value):
                run.unreached(partial(run.call, on_value, Unknown()), after_throw=True)
            return reject(promise.value)
        if not is_primitive(on_error):
            if promise.may_reject:
                return run.either(fulfil, partial(reject, promise.may_reject))
            run.unreached(partial(run.call, on_error, Unknown()))
        elif promise.may_reject:
            run.may_throw(promise.may_reject)
        return fulfil()

    return run.task(settle, after=promise)


def _finally(run: Machine, promise: Promise, callback: Value = None, *_: Value) -> Promise:
    def settle() -> Value:
        if not is_primitive(callback):
            run.wait(run.call(callback))
        return Promise(promise.value, promise.rejected, promise.may_reject)

    return run.task(settle, after=promise)


def _gather(run: Machine, source: Value) -> tuple[list[Value], tuple[Promise, ...]]:
    items = map_items(run, run.elements(source), _resolve)
    return items, tuple(item.value if isinstance(item, Perhaps) else item for item in items)


def _all(run: Machine, source: Value = UNDEFINED, *_: Value) -> Promise:
    items, parts = _gather(run, source)
    for item in items:
        if isinstance(item, Promise) and item.rejected:
            return Promise(item.value, rejected=True, parts=(item,))
    doubtful = any(part.may_reject or part.rejected for part in parts)
    values = map_items(run, items, lambda run, promise, *_: promise.value)
    return Promise(values, may_reject=Unknown() if doubtful else None, parts=parts)


def _outcome(run: Machine, promise: Promise, *_: Value) -> Value:
    if promise.rejected:
        return {"status": "rejected", "reason": promise.value}
    if promise.may_reject:
        return {"status": Unknown(kind="string"), "value": promise.value, "reason": promise.may_reject}
    return {"status": "fulfilled", "value": promise.value}


def _all_settled(run: Machine, source: Value = UNDEFINED, *_: Value) -> Promise:
    items, parts = _gather(run, source)
    return Promise(map_items(run, items, _outcome), parts=parts)


def _race(run: Machine, source: Value = UNDEFINED, *_: Value) -> Promise:
    parts = _gather(run, source)[1]
    return parts[0] if len(parts) == 1 else Promise(run.unknown(*parts), may_reject=Unknown())


def _construct(run: Machine, executor: Value = UNDEFINED, *_: Value) -> Promise:
    outcomes: list[Value] = []

    def settle(rejected: bool, run: Machine, value: Value = UNDEFINED, *_: Value) -> Value:
        if not outcomes or isinstance(outcomes[0], Perhaps):
            run.change(outcomes)
            outcomes.append(Promise(value, rejected=True) if rejected else _resolve(run, value))
        return UNDEFINED

    try:
        run.call(executor, partial(settle, False), partial(settle, True))
    except Throw as thrown:
        settle(True, run, thrown.value)
    if outcomes and isinstance(outcomes[0], Promise):
        return outcomes[0]
    return Promise(run.unknown(outcomes), may_reject=Unknown())


PROMISE_METHODS: dict[str, Method] = {
    "catch": lambda run, promise, on_error=None, *_: _then(run, promise, None, on_error),
    "finally": _finally,
    "then": _then,
}

PROMISE = HostObject(
    {
        "all": _all,
        "allSettled": _all_settled,
        "any": _race,
        "race": _race,
        "reject": lambda run, reason=UNDEFINED, *_: Promise(reason, rejected=True),
        "resolve": _resolve,
    },
    call=_construct,
)
