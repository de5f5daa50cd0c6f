"""A disk that remembers what it was asked."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from parsers import paths
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Entry


class WatchedSnapshot(FolderSnapshot):
    def __init__(
        self, root: Path | None, maps: Sequence[tuple[str, Path]] = (), workspaces: Sequence[str] = ()
    ) -> None:
        super().__init__(root, maps, workspaces)
        self.workspaces = workspaces
        self.looked_in: set[str] = set()
        self.read: set[str] = set()
        self.handed_over: set[str] = set()  # to another program, such as git

    def entry(self, path: str) -> Entry | None:
        self.looked_in.add(paths.parent(path))
        return super().entry(path)

    def children(self, folder: str) -> Mapping[str, Entry]:
        self.looked_in.add(folder)
        return super().children(folder)

    def content(self, path: str, limit: int) -> bytes | None:
        self.read.add(path)
        return super().content(path, limit)

    def local(self, path: str) -> Path | None:
        self.handed_over.add(path)
        return super().local(path)
