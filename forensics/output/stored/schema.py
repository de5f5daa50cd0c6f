"""The JSON Schema of a case, made from the row types so that it cannot go stale."""

from dataclasses import is_dataclass
from datetime import datetime
from enum import Enum
from types import UnionType
from typing import Any, get_args, get_origin

from forensics.model import FORMAT
from forensics.output.stored.codec import field_types, without_none
from forensics.output.stored.manifest import MANIFEST, ROW_TYPES, TOOL, Manifest, table_file
from parsers.records import Citation

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def case_schema() -> dict[str, object]:
    rows = {table: {"title": f"A line of {table_file(table)}", **_schema(row)} for table, row in ROW_TYPES.items()}
    tables = {table: {"type": "array", "items": {"$ref": f"#/$defs/{table}"}} for table in ROW_TYPES}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A case of {TOOL}, format {FORMAT}",
        "type": "object",
        "properties": {"case": {"$ref": "#/$defs/case"}, **tables},
        "$defs": {"case": {"title": MANIFEST, **_schema(Manifest)}, **rows},
    }


def _schema(hint: Any) -> dict[str, object]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return {"anyOf": [_schema(without_none(hint)), {"type": "null"}]}
    if origin is tuple and arguments[-1] is ...:
        return {"type": "array", "items": _schema(arguments[0])}
    if origin is tuple:
        items = list(map(_schema, arguments))
        return {"type": "array", "prefixItems": items, "minItems": len(items), "items": False}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(arguments[1])}
    if hint is datetime:
        return {"type": "string", "format": "date-time"}
    if isinstance(hint, type) and is_dataclass(hint):
        members = {name: _schema(member) for name, member in field_types(hint).items()}
        return {"type": "object", "properties": members, "required": ["file"] if hint is Citation else list(members)}
    if issubclass(hint, Enum):
        return {"enum": [member.value for member in hint]}
    return {"type": _TYPES[hint]}
