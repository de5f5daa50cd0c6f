"""What a snapshot is kept in. A *key* is a path inside a store, with forward slashes; its top is the empty key."""

from collections.abc import Mapping
from typing import Protocol

from parsers.light import light
from parsers.snapshots.interface import Entry


class SnapshotError(Exception):
    """A snapshot that cannot be used. The message is one line that names the cause and the next step."""


class Store(Protocol):
    """Callers descend one folder at a time, so a key never leads through a link."""

    def lookup(self, folder: str, name: str) -> Entry | None: ...

    def listing(self, folder: str) -> Mapping[str, Entry] | None:
        """None for a folder that cannot be read."""

    def is_complete(self, folder: str) -> bool:
        """False where entries may be missing through damage, or for want of permission."""

    def content(self, key: str, limit: int) -> bytes | None: ...

    def digest(self, key: str, algorithm: str) -> str | None: ...


@light
class Mount:
    """The folder `original` of the affected machine lies at `key` in `store`."""

    original: str
    store: Store
    key: str = ""


def child_key(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name
