"""`JSON.parse` and `JSON.stringify`."""

import json
import math
from typing import NoReturn

from parsers.languages.javascript.machine import Machine
from parsers.languages.javascript.signals import error
from parsers.languages.javascript.values import (
    OTHER_KEYS,
    UNDEFINED,
    HostObject,
    Perhaps,
    Unknown,
    Value,
    is_nullish,
    is_number,
    is_primitive,
    origins_of,
    own_keys,
    to_integer,
    to_number,
    to_text,
    type_of,
)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def _parse(run: Machine, value: Value = UNDEFINED, reviver: Value = UNDEFINED, *_: Value) -> Value:
    text = run.text(value)
    if isinstance(text, Unknown) or not is_nullish(reviver):
        if run.sites:
            run.may_fail(run.sites[-1])
        run.may_throw(Unknown(kind="object"))
        return run.unknown(text)
    try:
        result = json.loads(run.charge(text), parse_int=to_number, parse_float=to_number, parse_constant=_refuse)
    except ValueError:
        raise error("SyntaxError") from None
    run.known(result)
    return result


def stringify(run: Machine, value: Value = UNDEFINED, replacer: Value = None, indent: Value = "", *_: Value) -> Value:
    if _is_left_out(value):
        return UNDEFINED
    if not is_nullish(replacer) or isinstance(indent, Unknown):
        return run.unknown(value, kind="string")
    known = run.known(value)
    data = _data(value)
    if not known or not run.known(data):
        return Unknown(origins_of(value), "string", json_of=data)
    step = " " * min(10, to_integer(indent)) if is_number(indent) else indent[:10] if isinstance(indent, str) else ""
    return run.charge(_write(data, step, "\n" if step else ""))


def _is_left_out(value: Value) -> bool:
    return value is UNDEFINED or (type_of(value) == "function" and not isinstance(value, Unknown))


def _data(value: Value) -> Value:
    """A copy that holds only what JSON can, and what is unknown."""
    if isinstance(value, list):
        return [None if _is_left_out(item) else _data(item) for item in value]
    if isinstance(value, dict) and "toJSON" not in value and OTHER_KEYS not in value:
        return {key: _data(value[key]) for key in own_keys(value) if not _is_left_out(value[key])}
    if isinstance(value, dict | HostObject):
        return Unknown(origins_of(value))
    if isinstance(value, Perhaps):
        return Perhaps(Unknown(origins_of(value)))
    if is_number(value) and not math.isfinite(value):
        return None
    return value if is_primitive(value) or isinstance(value, Unknown) else {}


def _write(data: Value, step: str, margin: str) -> str:
    if isinstance(data, str):
        return json.dumps(data, ensure_ascii=False)
    if not isinstance(data, list | dict):
        return str(to_text(data))
    inner, colon = margin + step, ": " if step else ":"
    if isinstance(data, list):
        (opening, closing), items = ("[", "]"), [_write(item, step, inner) for item in data]
    else:
        opening, closing = "{", "}"
        items = [_write(key, step, inner) + colon + _write(item, step, inner) for key, item in data.items()]
    return opening + (inner + f",{inner}".join(items) + margin if items else "") + closing


JSON = HostObject({"parse": _parse, "stringify": stringify})
