"""Records to JSON and back, driven by their declared types, so that a new field needs no code here."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from datetime import datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import orjson

from parsers.records import Citation

T = TypeVar("T")


@cache
def field_types(record_type: type) -> dict[str, Any]:
    hints = get_type_hints(record_type)
    return {field.name: hints[field.name] for field in fields(record_type)}


def without_none(hint: Any) -> Any:
    """`X` for `X | None`; any other type as it is."""
    if get_origin(hint) is UnionType:
        (hint,) = (option for option in get_args(hint) if option is not NoneType)
    return hint


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """`value` with `change` applied to every string in it, however deep. Unchanged records are shared."""
    if value is None or isinstance(value, (Enum, int, float, datetime)):
        return value
    if isinstance(value, str):
        return change(value)
    if isinstance(value, (tuple, list)):
        return tuple([map_text(item, change) for item in value])
    if isinstance(value, dict):
        return {change(key): map_text(item, change) for key, item in value.items()}
    changed = {}
    for name in field_types(value.__class__):
        old = getattr(value, name)
        if (new := map_text(old, change)) != old:
            changed[name] = new
    return replace(value, **changed) if changed else value


def encode(record: object, *, indent: bool = False) -> bytes:
    """One JSON document and a newline."""
    options = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_APPEND_NEWLINE | (orjson.OPT_INDENT_2 if indent else 0)
    return orjson.dumps(record, default=_members, option=options)


def _members(record: Any) -> dict[str, object]:
    members = {name: getattr(record, name) for name in field_types(record.__class__)}
    if isinstance(record, Citation):  # it has either a line or a locator
        return {name: value for name, value in members.items() if value is not None}
    return members


def decode(record_type: type[T], data: object) -> T:
    """The record that parsed JSON describes. Raises TypeError or ValueError on a misfit; ignores new keys."""
    record: T = _decoder(cast("Any", record_type))(data)
    return record


@cache
def _decoder(hint: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        present = _decoder(without_none(hint))
        return lambda data: None if data is None else present(data)
    if origin is tuple and arguments[-1] is ...:
        item = _decoder(arguments[0])
        return lambda data: tuple([item(each) for each in _expect(list, data)])
    if origin is tuple:
        items = [_decoder(argument) for argument in arguments]
        return lambda data: tuple(item(each) for item, each in zip(items, _expect(list, data), strict=True))
    if origin is dict:
        item = _decoder(arguments[1])
        return lambda data: {key: item(each) for key, each in _expect(dict, data).items()}
    if hint is datetime:
        return datetime.fromisoformat
    if isinstance(hint, type) and is_dataclass(hint):
        members = {name: _decoder(member) for name, member in field_types(hint).items()}
        return lambda data: hint(
            **{name: members[name](each) for name, each in _expect(dict, data).items() if name in members}
        )
    if issubclass(hint, Enum):
        return hint  # type: ignore[no-any-return]
    if hint is float:  # other programs save 1.0 as 1
        return lambda data: float(data) if isinstance(data, int) else _expect(float, data)
    return lambda data: _expect(hint, data)


def _expect(kind: type, data: Any) -> Any:
    if not isinstance(data, kind):
        raise TypeError(f"expected {kind.__name__}, found {type(data).__name__}")
    return data
