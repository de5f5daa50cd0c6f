"""A file system at one moment, whatever it is stored in. Paths are canonical paths of the affected machine."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple, Protocol

HASHES = ("sha256", "sha1", "md5")  # those that a listing may record, the best first


class Kind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    OTHER = "other"  # a device, pipe or socket, which is never opened


class Entry(NamedTuple):
    """A tuple, since a disk has millions."""

    kind: Kind
    size: int | None = None
    modified: float | None = None  # seconds since the epoch
    target: str | None = None  # of a link, as written in it
    mode: int | None = None


class Snapshot(Protocol):
    """No method follows a link, in any part of a path: what lies beneath a link does not exist."""

    def covers(self, path: str) -> bool:
        """Whether a missing entry means that the path did not exist. A partial copy says nothing of the rest."""

    def entry(self, path: str) -> Entry | None: ...

    def children(self, folder: str) -> Mapping[str, Entry]:
        """By name. Empty for anything but a folder that can be read."""

    def names(self, folder: str, glob: str) -> list[str]:
        """Those of the children's names that match, in order."""

    def content(self, path: str, limit: int) -> bytes | None:
        """A file's bytes. None where they are not kept, cannot be read, or are more than `limit`."""

    def is_locked(self, path: str) -> bool:
        """Whether it is a file on the local disk that cannot be opened, or a folder there that cannot be entered."""

    def digest(self, path: str, algorithm: str = "sha256") -> str | None:
        """A file's hash in hex, computed or as recorded."""
