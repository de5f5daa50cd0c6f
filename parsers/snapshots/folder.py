"""The live disk, or a copy of it in local folders."""

import os
import string
import sys
from collections.abc import Sequence
from pathlib import Path

from parsers import paths
from parsers.snapshots import coverage
from parsers.snapshots.disk import DiskStore
from parsers.snapshots.interface import Kind
from parsers.snapshots.layout import root_mounts
from parsers.snapshots.mounted import MountedSnapshot
from parsers.snapshots.store import Mount

LIVE = Path("/")  # as a root, this machine's own disk: on Windows, every drive
_KERNEL_FOLDERS = frozenset({"dev", "proc", "sys"})  # they describe the process that looks at them, not the past


class FolderSnapshot(MountedSnapshot):
    def __init__(
        self, root: Path | None, maps: Sequence[tuple[str, Path]] = (), workspaces: Sequence[str] = ()
    ) -> None:
        """`maps` pairs original folders with local ones. A workspace that is in the copy counts as copied whole."""
        mounts = [] if root is None else _live_mounts() if root == LIVE else _copy_mounts(root, workspaces)
        mapped = [Mount(paths.canonical(original), DiskStore(local.resolve())) for original, local in maps]
        whole = [mount.original for mount in (mounts + mapped if root == LIVE else mapped)]
        whole += [folder for folder in workspaces if len(paths.split(folder)[1]) > 1 and not coverage.is_home(folder)]
        super().__init__(mounts + mapped, whole)

    def local(self, path: str) -> Path | None:
        """Where a path is, or would be, on this machine. None if it is not covered, or any part of it is a link."""
        if not self.covers(path):
            return None
        missing: list[str] = []
        while (found := self._find(path)) is None:
            if paths.parent(path) == path or self.entry(path):
                return None
            missing.append(paths.basename(path))
            path = paths.parent(path)
        store, key, entry = found
        if entry.kind is Kind.LINK or not isinstance(store, DiskStore):
            return None
        if any(name == ".." or Path(name).name != name for name in missing):
            return None
        return store.local(key).joinpath(*reversed(missing))

    def originals(self, local: Path) -> list[str]:
        """The paths that a resolved local one may stand for, likeliest first.

        There are two where the layout leaves it open: `ROOT/Users` is `/Users` or `C:/Users`.
        """
        found = []
        for order, mount in enumerate(self._mounts.values()):
            if isinstance(mount.store, DiskStore) and local.is_relative_to(top := mount.store.local(mount.key)):
                original = paths.canonical("/".join(local.relative_to(top).parts) or ".", mount.original)
                found.append((len(top.parts), order, original))
        deepest = max(found)[0] if found else 0
        return [original for depth, _, original in sorted(found, reverse=True) if depth == deepest]


def _copy_mounts(root: Path, workspaces: Sequence[str]) -> list[Mount]:
    return root_mounts(DiskStore(root.resolve()), "", workspaces)


def _live_mounts() -> list[Mount]:
    if sys.platform == "win32":
        drives = (f"{letter}:/" for letter in string.ascii_uppercase)
        return [Mount(drive, DiskStore(Path(drive))) for drive in drives if os.access(drive, os.F_OK)]
    mounts = root_mounts(DiskStore(LIVE, _KERNEL_FOLDERS))
    return [mount for mount in mounts if mount.original == "/" or mount.key.startswith("mnt/")]
