"""A snapshot put together from stores, each mounted at the folder of the affected machine that it is a copy of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from parsers import paths
from parsers.records import Gap
from parsers.snapshots import coverage
from parsers.snapshots.disk import DiskStore
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.store import Mount, Store, child_key

_CACHED_ENTRIES = 200_000
_RECENT_ANSWERS = 4096  # one path, and the folders above it, are asked about many times in a row
_IMPLIED_FOLDER = Entry(Kind.FOLDER)


@dataclass(slots=True)
class _Folder:
    """What has been learnt of one folder so far."""

    store: Store
    key: str
    entries: dict[str, Entry | None] = field(default_factory=dict)  # those looked up one by one
    listing: Mapping[str, Entry] | None = None
    names_by_lower_case: dict[str, str] | None = None
    copied: bool | None = None
    complete: bool | None = None


class MountedSnapshot:
    """Implements `Snapshot`. The folders above a mount exist, but nothing else is known of them."""

    def __init__(self, mounts: Iterable[Mount], whole: Iterable[str] = (), gaps: Iterable[Gap] = ()) -> None:
        """`whole` names the folders that are known to have been copied with all that they held, if they are there."""
        self.gaps = tuple(gaps)
        self._mounts = {_fold(mount.original): mount for mount in mounts}
        self._whole = frozenset(map(_fold, whole))
        self._leads_to_mounts: dict[str, dict[str, Entry]] = {}
        for mount in self._mounts.values():
            folder, name = _divide(mount.original)
            while name:
                self._leads_to_mounts.setdefault(_fold(folder), {})[name] = _IMPLIED_FOLDER
                folder, name = _divide(folder)
        self._on_the_way = {*self._mounts, *self._leads_to_mounts}
        self._folders: dict[str, _Folder | None] = {}
        self._covered_beneath: dict[str, bool] = {}  # all that is in a missing folder shares its answer
        self._recent: dict[str, Entry | None] = {}
        self._cached = 0

    def covers(self, path: str) -> bool:
        parent = path.rpartition("/")[0]
        if self._folders.get(parent, True) is None and _fold(parent) not in self._on_the_way:
            if parent not in self._covered_beneath:
                self._covered_beneath[parent] = self._covers(parent)
            return self._covered_beneath[parent]
        return self._covers(path)

    def _covers(self, path: str) -> bool:
        missing = ""
        while (entry := self.entry(path)) is None:
            path, missing = _divide(path)
            if not missing:
                return False
        if not missing or entry.kind is not Kind.FOLDER:
            return True
        folder = self._folder(path)
        if folder and folder.complete is None:
            folder.complete = folder.store.is_complete(folder.key)
        if folder is None or not folder.complete:
            return False
        return self._was_copied(path) or (path == "/" and coverage.root_would_hold(missing, self._list(folder)))

    def entry(self, path: str) -> Entry | None:
        if path in self._recent:
            return self._recent[path]
        parent, _, name = path.rpartition("/")
        if parent in self._folders and _fold(path) not in self._on_the_way:  # as in a walk, or a mass removal
            if (folder := self._folders[parent]) is None:
                return None
            if folder.listing and name in folder.listing:
                return folder.listing[name]
        if len(self._recent) >= _RECENT_ANSWERS:
            self._recent.clear()
        found = self._find(path)
        entry = found[2] if found else _IMPLIED_FOLDER if _fold(path) in self._leads_to_mounts else None
        self._recent[path] = entry
        return entry

    def children(self, folder: str) -> Mapping[str, Entry]:
        found = self._folder(folder)
        listing = self._list(found) if found else {}
        if not (implied := self._leads_to_mounts.get(_fold(folder))):
            return listing
        replaced = {_fold(paths.join(folder, name)) for name in implied}
        kept = {name: entry for name, entry in listing.items() if _fold(paths.join(folder, name)) not in replaced}
        return kept | {name: self.entry(paths.join(folder, name)) or entry for name, entry in implied.items()}

    def names(self, folder: str, glob: str) -> list[str]:
        return sorted(name for name in MountedSnapshot.children(self, folder) if fnmatchcase(name, glob))

    def content(self, path: str, limit: int) -> bytes | None:
        found = self._find(path)
        return found[0].content(found[1], limit) if found and found[2].kind is Kind.FILE else None

    def digest(self, path: str, algorithm: str = "sha256") -> str | None:
        found = self._find(path)
        return found[0].digest(found[1], algorithm) if found and found[2].kind is Kind.FILE else None

    def is_locked(self, path: str) -> bool:
        store, key, entry = self._find(path) or (None, "", None)
        if not isinstance(store, DiskStore) or not entry:
            return False
        if entry.kind is Kind.FILE:
            return not store.can_open(key)
        return entry.kind is Kind.FOLDER and not store.is_complete(key)

    def _find(self, path: str) -> tuple[Store, str, Entry] | None:
        folded = _fold(path)
        if mount := self._mounts.get(folded):
            return mount.store, mount.key, _IMPLIED_FOLDER
        parent, name = _divide(path)
        folder = self._folder(parent) if name else None
        found = folder and self._child(folder, name, path)
        if not folder or not found or (found[1].kind is not Kind.FOLDER and folded in self._leads_to_mounts):
            return None
        return folder.store, child_key(folder.key, found[0]), found[1]

    def _folder(self, path: str) -> _Folder | None:
        if path in self._folders:
            return self._folders[path]
        if (folder := self._descend(path)) is None:
            self._folders[path] = None
            self._count(1)
        return folder

    def _descend(self, path: str) -> _Folder | None:
        """Descends from the nearest folder that is cached or mounted, so that no link is passed through."""
        names = []
        while (folder := self._folders.get(path)) is None:
            if mount := self._mounts.get(_fold(path)):
                folder = self._folders[path] = _Folder(mount.store, mount.key)
                break
            if path in self._folders:  # known to be missing
                return None
            path, name = _divide(path)
            if not name:
                return None
            names.append(name)
        for name in reversed(names):
            found = self._child(folder, name, path)
            if not found or found[1].kind is not Kind.FOLDER:
                return None
            path = paths.join(path, name)
            folder = self._folders[path] = _Folder(folder.store, child_key(folder.key, found[0]))
            self._count(1)
        return folder

    def _child(self, folder: _Folder, name: str, near: str) -> tuple[str, Entry] | None:
        """The entry, with its name as stored. The path `near` it tells whether case matters."""
        if folder.listing:
            entry = folder.listing.get(name)
        elif name in folder.entries:
            entry = folder.entries[name]
        else:
            entry = folder.entries[name] = folder.store.lookup(folder.key, name)
            self._count(1)
        if entry or not paths.is_windows(near):
            return (name, entry) if entry else None
        listing = self._list(folder)
        if folder.names_by_lower_case is None:
            folder.names_by_lower_case = {stored.lower(): stored for stored in sorted(listing)}
        stored = folder.names_by_lower_case.get(name.lower())
        return (stored, listing[stored]) if stored else None

    def _list(self, folder: _Folder) -> Mapping[str, Entry]:
        if folder.listing is None:
            folder.listing = folder.store.listing(folder.key) or {}
            # A folder larger than the cache must not evict itself, and be listed anew for every question.
            self._count(min(len(folder.listing), _CACHED_ENTRIES // 4))
        return folder.listing

    def _count(self, entries: int) -> None:
        self._cached += entries
        if self._cached > _CACHED_ENTRIES:
            self._folders.clear()
            self._covered_beneath.clear()
            self._cached = 0

    def _was_copied(self, path: str) -> bool:
        """Whether this folder, or one above it in the same mount, is more than a skeleton."""
        undecided = []
        copied = False
        while folder := self._folder(path):
            if folder.copied is not None:
                copied = folder.copied
                break
            undecided.append((path, folder))
            copied = _fold(path) in self._whole
            if copied or _fold(path) in self._mounts:
                break
            path = _divide(path)[0]
        for path, folder in reversed(undecided):
            copied = folder.copied = copied or not coverage.is_skeleton(path, self._list(folder))
        return copied


def _fold(path: str) -> str:
    return path.lower() if path[1:2] in (":", "/") and paths.is_windows(path) else path


def _divide(path: str) -> tuple[str, str]:
    """The parent and the name. A root has no name."""
    parent, _, name = path.rpartition("/")
    if len(parent) > 2 and not parent.startswith("//"):
        return parent, name
    root, names = paths.split(path)
    return root + "/".join(names[:-1]), names[-1] if names else ""
