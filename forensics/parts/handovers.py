"""What one workspace can leave for another outside any file: the clipboard, an image, an inherited variable."""

from collections.abc import Hashable, Iterator
from typing import Any

from forensics.analysis import Analysis
from forensics.model import FileAction
from forensics.replay.effects import Effect, External, FileEffect, Opaque
from forensics.world.disk import World
from forensics.world.records import Records
from forensics.world.values import Origin, OriginKind, origins_of

_OF_THE_MACHINE = ("clipboard", "image")  # other notes concern one path, session or repository
_NAMED = (OriginKind.VARIABLE, OriginKind.VAULT)


class WatchedWorld(World):
    def __init__(self, records: Records) -> None:
        super().__init__(records)
        self.left: set[str] = set()
        self.wanted: set[str] = set()

    def note(self, key: Hashable, value: Any) -> None:
        if _is_of_the_machine(key):
            self.left.add(ascii(key))
        super().note(key, value)

    def noted(self, key: Hashable, default: Any = None) -> Any:
        if _is_of_the_machine(key):
            self.wanted.add(ascii(key))
        return super().noted(key, default)


def left(analysis: Analysis, world: WatchedWorld) -> set[str]:
    """A value that a log shows, and that no file explains, may be what its name stands for everywhere."""
    inherited = {row.id for row in analysis.tables.credentials if row.inherited}
    shown = (each for each in analysis.secrets if each.id in inherited or (each.logs and not each.sources))
    return world.left | {_variable(name) for each in shown if each.names for name in (*each.names, "*")}


def wanted(analysis: Analysis, world: WatchedWorld) -> set[str]:
    return world.wanted | {_variable(origin.variable) for origin in passed_on(analysis) if origin.kind in _NAMED}


def passed_on(analysis: Analysis) -> Iterator[Origin]:
    """Where the unknown parts of all that was sent, written or handed to a program came from."""
    values = (value for each in analysis.replayed for effect in each.effects for value in _values(effect))
    return (origin for value in values for origin in origins_of(value))


def _is_of_the_machine(key: Hashable) -> bool:
    return (key[0] if isinstance(key, tuple) else key) in _OF_THE_MACHINE


def _variable(name: str) -> str:
    return f"${name.upper()}"


def _values(effect: Effect) -> Iterator[str]:
    if isinstance(effect, External):
        yield from (effect.payload, effect.login)
    elif isinstance(effect, Opaque):
        yield effect.inputs
    elif isinstance(effect, FileEffect) and effect.content and effect.action is not FileAction.READ:
        yield effect.content
