"""Records to JSON and back, driven by their declared types, so that a new field needs no code here."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import orjson

T = TypeVar("T")


class UnknownValueError(ValueError):
    """A text that is not in its field's list of values, which a later release may have added to."""


@cache
def field_types(record_type: type) -> dict[str, Any]:
    hints = get_type_hints(record_type)
    return {field.name: hints[field.name] for field in fields(record_type)}


def without_none(hint: Any) -> Any:
    """`X` for `X | None`; any other type as it is."""
    if get_origin(hint) is UnionType:
        (hint,) = (option for option in get_args(hint) if option is not NoneType)
    return hint


def encode(record: object, *, indent: bool = False) -> bytes:
    """One JSON document and a newline."""
    text = orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
    # A citation has either a line or a locator. No string can hold these bytes, since its quotes are escaped.
    text = text.replace(b',"line":null,"locator":', b',"locator":').replace(b',"locator":null}', b"}")
    return orjson.dumps(orjson.loads(text), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE) if indent else text


def decode(record_type: type[T], data: object) -> T:
    """The record that parsed JSON describes. Raises TypeError or ValueError on a misfit; ignores new keys."""
    record: T = _decoder(cast("Any", record_type))(data)
    return record


def row_decoder(record_type: type[T], *, keep_unknown: bool = False) -> Callable[[object], T]:
    """`decode` for the rows of one stream. What a row has in common with the one before is decoded once, and shared.

    With `keep_unknown`, a value that its enum lacks stays text. Such a record can be passed on, but not judged.
    """
    members = {name: _decoder(hint, keep_unknown) for name, hint in field_types(cast("Any", record_type)).items()}
    last: dict[str, Any] = {}
    values: dict[str, Any] = {}

    def record(data: Any) -> T:
        nonlocal last, values
        if _expect(dict, data).keys() != last.keys():
            last, values = dict.fromkeys(data, ...), {}
        for name, each in data.items():
            if each != last[name] and name in members:
                values[name] = members[name](each)
        last = data
        return record_type(**values)

    return record


@cache
def _decoder(hint: Any, keep_unknown: bool = False) -> Callable[[Any], Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        present = _decoder(without_none(hint), keep_unknown)
        return lambda data: None if data is None else present(data)
    if origin is tuple and arguments[-1] is ...:
        item, ready = _decoder(arguments[0], keep_unknown), _as_parsed(arguments[0])
        return lambda data: tuple([each if type(each) in ready else item(each) for each in _expect(list, data)])
    if origin is tuple:
        items = [_decoder(argument, keep_unknown) for argument in arguments]
        return lambda data: tuple(item(each) for item, each in zip(items, _expect(list, data), strict=True))
    if origin is dict:
        item = _decoder(arguments[1], keep_unknown)
        return lambda data: {key: item(each) for key, each in _expect(dict, data).items()}
    if hint is datetime:
        return datetime.fromisoformat
    if isinstance(hint, type) and is_dataclass(hint):
        return _record_decoder(hint, keep_unknown)
    if issubclass(hint, Enum):
        by_value = {member.value: member for member in hint}
        return lambda data: by_value.get(data) or _unknown(_expect(str, data), keep_unknown)
    if hint is float:  # other programs save 1.0 as 1
        return lambda data: float(data) if isinstance(data, int) else _expect(float, data)
    return partial(_expect, hint)


def _unknown(value: str, keep: bool) -> str:
    if not keep:
        raise UnknownValueError(value)
    return value


def _record_decoder(record_type: type, keep_unknown: bool) -> Callable[[Any], Any]:
    members = {name: _decoder(hint, keep_unknown) for name, hint in field_types(record_type).items()}
    ready = {name: _as_parsed(hint) for name, hint in field_types(record_type).items()}

    def record(data: Any) -> Any:
        values = {}
        for name, each in _expect(dict, data).items():
            if name in members:
                values[name] = each if type(each) in ready[name] else members[name](each)
        return record_type(**values)

    return record


def _as_parsed(hint: Any) -> set[type]:
    """The types of parsed JSON that fit `hint` as they are."""
    return {str, int, bool, NoneType}.intersection(get_args(hint) if get_origin(hint) is UnionType else [hint])


def _expect(kind: type, data: Any) -> Any:
    if not isinstance(data, kind):
        raise TypeError(f"expected {kind.__name__}, found {type(data).__name__}")
    return data
