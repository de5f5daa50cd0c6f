"""`[type]value`, `-as` and `-is`."""

from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.values import (
    Block,
    Object,
    Table,
    Value,
    derived,
    is_vague,
    items,
    record,
    to_integer,
    to_number,
    to_text,
    truth,
)
from forensics.world.values import is_known, unknown

_INTEGERS = ("int", "int16", "int32", "int64", "long", "byte", "uint32", "uint64")
_FRACTIONS = ("double", "float", "single", "decimal")
_PLAIN = {bool: "bool boolean", int: "int int32", float: "double", str: "string", list: "array object[]"}
_PLAIN |= {Table: "hashtable collections.hashtable collections.idictionary", Block: "scriptblock", bytes: "byte[]"}


def cast(name: str, value: Value) -> Value:
    if name == "void":
        return None
    if name == "string":
        return to_text(value)
    if name in ("bool", "boolean", "switch"):
        return unknown("a condition") if truth(value) is None else truth(value)
    if name in _INTEGERS or name in _FRACTIONS:
        return _number(name, value)
    if is_vague(value):
        return value
    if name == "char":
        return chr(value) if isinstance(value, int) and 0 <= value < 0xD800 else to_text(value)
    if name == "char[]" and isinstance(value, str):
        return list(value) if is_known(value) else [value]
    if name == "byte[]" and all(isinstance(each, int) and 0 <= each < 256 for each in items(value)):
        return bytes(each for each in items(value) if isinstance(each, int))
    if name.endswith("[]") and not isinstance(value, bytes):
        return [each if isinstance(each, Object) and each.doubtful else cast(name[:-2], each) for each in items(value)]
    if name == "array" or is_list_type(name):
        return list(items(value))
    if name in ("pscustomobject", "psobject") and isinstance(value, Table):
        return record(value)
    if name in ("xml", "datetime", "version", "timespan") and isinstance(value, str):
        return derived(f"a value of type {name}", value, intact=True)
    return value


def is_list_type(name: str) -> bool:
    return name.startswith(("collections.generic.list[", "collections.arraylist"))


def is_instance(value: Value, name: str) -> bool | None:
    if isinstance(value, Object):
        return value.type.lower() == name or (False if value.type.startswith("IO.") and "system" not in name else None)
    return None if is_vague(value) else name in _PLAIN.get(type(value), "").split()


def _number(name: str, value: Value) -> Value:
    number = to_integer(value) if name in _INTEGERS else to_number(value)
    if number is not None:
        return number
    if isinstance(value, str) and len(value) > 1 and is_known(value):
        raise ScriptError(f"Cannot convert the value to {name}.")
    return unknown("a number")
