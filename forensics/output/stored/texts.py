"""Changes every text in a record, such as to mask it."""

from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from datetime import datetime
from enum import Enum
from itertools import chain
from operator import attrgetter
from types import NoneType
from typing import Any

from forensics.output.stored.codec import field_types


def map_text(value: Any, change: Callable[[str], str], spared: Container[tuple[type, str]] = ()) -> Any:
    """`value` with `change` applied to every string in it, however deep. Unchanged records are shared.

    `spared` names fields to leave alone, each with its type of record.
    """
    return _map_column([value], change, spared).get(id(value), value)


def _map_column(values: list[Any], change: Callable[[str], str], spared: Container[tuple[type, str]]) -> dict[int, Any]:
    """What replaces each value that changes, by its `id`. A field of all rows at once costs no call for each cell."""
    changed: dict[int, Any] = {}
    kinds: dict[Any, None] = dict.fromkeys(map(type, values))
    for kind in kinds:
        if issubclass(kind, (NoneType, Enum, int, float, datetime)):
            continue
        alike: list[Any] = values if len(kinds) == 1 else [each for each in values if type(each) is kind]
        if issubclass(kind, str):
            if texts := {text: other for text in dict.fromkeys(alike) if (other := change(text)) != text}:
                changed |= {id(text): texts[text] for text in alike if text in texts}
            continue
        alike = list(dict(zip(map(id, alike), alike, strict=True)).values())
        if issubclass(kind, (tuple, list)):
            if new := _map_column(list(chain.from_iterable(alike)), change, spared):
                touched = (each for each in alike if not new.keys().isdisjoint(map(id, each)))
                changed |= {id(each): tuple(_swapped(each, new)) for each in touched}
        elif issubclass(kind, dict):
            if new := _map_column([item for each in alike for item in (*each, *each.values())], change, spared):
                for each in alike:
                    changed[id(each)] = dict(zip(_swapped(each, new), _swapped(each.values(), new), strict=True))
        else:
            for name in field_types(kind):
                column = [] if (kind, name) in spared else list(map(attrgetter(name), alike))
                if new := _map_column(column, change, spared):
                    for record, old in zip(alike, column, strict=True):
                        if id(old) in new:
                            changed[id(record)] = replace(changed.get(id(record), record), **{name: new[id(old)]})
    return changed


def _swapped(values: Iterable[Any], new: dict[int, Any]) -> list[Any]:
    return [new.get(id(each), each) for each in values]
