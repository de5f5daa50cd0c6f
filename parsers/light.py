"""Dataclasses that are frozen for the type checker only.

A frozen dataclass is several times slower to build and to pickle. It also compiles six methods as it is defined, and
a few hundred such classes take longer to import than a small history takes to analyse. These compile one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def light(cls: type[T]) -> type[T]:
    """A hashable record."""
    return pickled_by_position(_record(cls, kw_only=False))


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def light_by_name(cls: type[T]) -> type[T]:
    """A hashable record that is built with keywords."""
    return _record(cls, kw_only=True)


def pickled_by_position(cls: type[T]) -> type[T]:
    """For a dataclass: pickles the arguments of its constructor, without their names."""
    record: Any = cls
    values = _values_of([each.name for each in fields(record)])
    record.__reduce__ = lambda self: (type(self), values(self))
    return cls


def _record(cls: type[T], *, kw_only: bool) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works out a signature for one
    record: Any = dataclass(slots=True, kw_only=kw_only, eq=False, repr=False)(cls)
    compared = _values_of([each.name for each in fields(record) if each.compare])

    def equals(self: T, other: object) -> Any:
        return compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    for name, method in (("__eq__", equals), ("__hash__", lambda self: hash(compared(self))), ("__repr__", _spelt)):
        if name not in vars(record):
            setattr(record, name, method)
    return record  # type: ignore[no-any-return]


def _values_of(names: Sequence[str]) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*names) if len(names) > 1 else lambda self: tuple([getattr(self, name) for name in names])


def _spelt(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
