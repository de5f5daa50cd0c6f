"""A collection as the disk that it was taken from. Only what it records as complete is covered."""

import errno
import os
from collections.abc import Mapping
from pathlib import Path

from parsers.snapshots.collection import Collection, DamagedError, Listed, divide
from parsers.snapshots.disk import DiskStore
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.mounted import MountedSnapshot
from parsers.snapshots.store import Mount


class CollectedSnapshot(FolderSnapshot):
    """SQLite and git need real files, so contents are unpacked beneath `scratch`. No link is ever made there."""

    def __init__(self, collection: Collection, scratch: Path) -> None:
        self.rows = collection.listing()
        self.spoilt: list[str] = []  # the paths whose content was collected, and cannot be had
        self._store = _Store(scratch)
        mounts = []
        for row in self.rows:
            root, names = divide(row.path)
            top = "posix" if root == "/" else root[0]
            key = "/".join((top, *names))
            if not self._store.add(key, row):
                raise DamagedError(collection.file, "its listing repeats a path, or has one outside any folder")
            if not names:
                mounts.append(Mount(root, self._store, top))
            elif row.member and row.entry.kind is Kind.FILE and not self._store.unpack(key, row, collection):
                self.spoilt.append(row.path)
        MountedSnapshot.__init__(self, mounts, [mount.original for mount in mounts])

    def local(self, path: str) -> Path | None:
        """None for what is only listed."""
        found = self._find(path)
        return self._store.local(found[1]) if found else None

    def originals(self, local: Path) -> list[str]:
        return []


class _Store:
    def __init__(self, scratch: Path) -> None:
        self._top = scratch
        self._files = DiskStore(scratch)
        self._folders: dict[str, dict[str, Entry]] = {"": {}}
        self._rows: dict[str, Listed] = {}
        self._unpacked: set[str] = set()  # files, and the folders that lead to them

    def add(self, key: str, row: Listed) -> bool:
        folder, _, name = key.rpartition("/")
        if key in self._rows or folder not in self._folders:
            return False
        self._rows[key], self._folders[folder][name] = row, row.entry
        if row.entry.kind is Kind.FOLDER:
            self._folders[key] = {}
        return True

    def unpack(self, key: str, row: Listed, collection: Collection) -> bool:
        names = key.split("/")
        # Windows would read some names as a path, a drive, a stream or a device.
        if os.name == "nt" and any(
            set(name) & set("\\:") or name[-1] in ". " or Path(name).is_reserved() for name in names
        ):
            return False
        file = self._top.joinpath(*names)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("xb") as copy:
                intact = collection.is_intact(row, copy)
            if not intact:
                file.unlink()
                return False
        except (OSError, UnicodeError, RecursionError) as error:
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            return False
        self._unpacked.update("/".join(names[:depth]) for depth in range(1, len(names) + 1))
        return True

    def local(self, key: str) -> Path | None:
        return self._files.local(key) if key in self._unpacked else None

    def lookup(self, folder: str, name: str) -> Entry | None:
        return self.listing(folder).get(name)

    def listing(self, folder: str) -> Mapping[str, Entry]:
        return self._folders.get(folder, {})

    def is_complete(self, folder: str) -> bool:
        return self._rows[folder].complete

    def content(self, key: str, limit: int) -> bytes | None:
        if key in self._unpacked:
            return self._files.content(key, limit)
        return b"" if self._rows[key].entry.size == 0 else None

    def digest(self, key: str, algorithm: str) -> str | None:
        if algorithm == "sha256":
            return self._rows[key].sha256
        return self._files.digest(key, algorithm) if key in self._unpacked else None
