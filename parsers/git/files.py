"""The plain files of git directories. What cannot be read becomes a gap."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from parsers import paths
from parsers.records import Citation, Gap, GapKind
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.traversal import resolve

MAX_FILE_BYTES = 256 * 2**20

_FOLDER_UNREAD = "This git folder cannot be read, is no folder, or is a link that leads out of the evidence."

_Record = TypeVar("_Record")


class GitFiles:
    """Links and the paths that git's files name are followed inside the evidence, and never out of it."""

    def __init__(self, disk: FolderSnapshot) -> None:
        self._disk = disk
        self.gaps: set[Gap] = set()

    def report(self, kind: GapKind, path: str, message: str) -> None:
        self.gaps.add(Gap(kind=kind, message=message, citation=Citation(paths.native(path))))

    def without_gaps(self, items: Iterable[_Record | Gap]) -> Iterator[_Record]:
        """A parser's records. Its gaps are kept here."""
        for item in items:
            if isinstance(item, Gap):
                self.gaps.add(item)
            else:
                yield item

    def find(self, path: str, kind: Kind) -> str | None:
        """Where `path` leads, if there is something of that kind."""
        real = resolve(self._disk, path)
        entry = self._disk.entry(real) if real else None
        return real if entry and entry.kind is kind else None

    def local(self, path: str, kind: Kind = Kind.FILE) -> Path | None:
        real = self.find(path, kind)
        return self._disk.local(real) if real else None

    def names(self, folder: str) -> list[str]:
        real = self._folder(folder)
        return sorted(self._children(real)) if real else []

    def walk(self, folder: str) -> Iterator[tuple[str, Kind]]:
        """All but the folders beneath `folder`, by relative path."""
        real = self._folder(folder)
        pending = [(real, "")] if real else []
        while pending:
            current, prefix = pending.pop()
            for name, entry in self._children(current).items():
                if entry.kind is Kind.FOLDER:
                    pending.append((paths.join(current, name), f"{prefix}{name}/"))
                else:
                    yield prefix + name, entry.kind

    def read(self, path: str) -> bytes | None:
        """None for a file that is absent, which is no gap."""
        real = self.find(path, Kind.FILE)
        content = self._disk.content(real, MAX_FILE_BYTES) if real else None
        if content is None and (real or self._disk.entry(path)):
            message = f"This git file cannot be opened, is no plain file, or is over {MAX_FILE_BYTES >> 20} MiB."
            self.report(GapKind.UNREADABLE, path, message)
        return content

    def pointer(self, path: str, prefix: str = "") -> str | None:
        """The path that a one-line file holds, made absolute against the file's folder."""
        text = decode_name(self.read(path) or b"").strip()
        if not text or not text.startswith(prefix):
            return None
        return paths.canonical(text.removeprefix(prefix).lstrip(), paths.parent(path))

    def _folder(self, path: str) -> str | None:
        real = self.find(path, Kind.FOLDER)
        if real is None and (entry := self._disk.entry(path)) and entry.kind is not Kind.FILE:
            self.report(GapKind.UNREADABLE, path, _FOLDER_UNREAD)
        return real

    def _children(self, folder: str) -> Mapping[str, Entry]:
        children = self._disk.children(folder)
        if not children and self._disk.is_locked(folder):
            self.report(GapKind.UNREADABLE, folder, _FOLDER_UNREAD)
        return children


def decode_name(name: bytes) -> str:
    """As the file system's names are decoded, so that the two compare equal."""
    return name.decode("utf-8", "surrogateescape")
