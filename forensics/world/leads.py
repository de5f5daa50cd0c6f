"""The names that lead to files which may hold credentials, so that a search of a large tree need meet no others.

A lead promises nothing: the world says whether the path is there. But no such file lies off the leads.
"""

from collections import deque
from collections.abc import Set

from parsers import paths
from parsers.secrets.files import format_of
from parsers.snapshots.interface import Kind, Snapshot

_READ_AHEAD = 200  # entries, so that a small folder which no search enters is still found to lead nowhere
_NONE: Set[str] = frozenset()


def is_lead(path: str, kind: Kind | None) -> bool:
    """A link may lead anywhere, and beside `.git` there may be files that only git knows of."""
    return kind is Kind.LINK or format_of(path) is not None or path.endswith("/.git")


class Leads:
    """Among the paths that it is told of."""

    def __init__(self) -> None:
        self._names: dict[str, set[str]] = {}

    def add(self, path: str) -> None:
        while (folder := paths.parent(path)) != path:
            known = folder in self._names
            self._names.setdefault(folder, set()).add(paths.basename(path))
            if known:
                break
            path = folder

    def names(self, folder: str) -> Set[str]:
        return self._names.get(folder, _NONE)


class SnapshotLeads:
    """A folder is read once, when a search comes near it. Until then it counts as a lead."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._names: dict[str, set[str]] = {}
        self.entries_read = 0

    def names(self, folder: str) -> Set[str]:
        if folder not in self._names:
            pending, enough = deque([folder]), self.entries_read + _READ_AHEAD
            while pending and self.entries_read < enough:
                if (each := pending.popleft()) not in self._names:
                    pending += self._read(each)
                self._prune(each)
        return self._names[folder]

    def _read(self, folder: str) -> list[str]:
        """Returns the folders in it."""
        entries = self._snapshot.children(folder)
        self.entries_read += len(entries) + 1
        folders = sorted(name for name, entry in entries.items() if entry.kind is Kind.FOLDER)
        leads = (name for name, entry in entries.items() if is_lead(paths.join(folder, name), entry.kind))
        self._names[folder] = {*folders, *leads}
        return [paths.join(folder, name) for name in folders]

    def _prune(self, folder: str) -> None:
        while not self._names[folder] and not is_lead(folder, Kind.FOLDER):
            parent = paths.parent(folder)
            if parent == folder or parent not in self._names:
                break
            self._names[parent].discard(paths.basename(folder))
            folder = parent
