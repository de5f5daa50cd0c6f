"""What the backup, the disk afterwards and git say of a path at an earlier moment."""

import hashlib
import math
from collections.abc import Mapping, Set
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice

from forensics.world.leads import Leads, SnapshotLeads, is_lead
from forensics.world.nodes import ABSENT, UNKNOWN, Listed, Node, Presence, Source
from parsers import paths
from parsers.git import Repositories, Repository
from parsers.snapshots.interface import HASHES, Entry, Kind, Snapshot

LARGEST_CONTENT = 4_000_000
CLOCK_SLACK = 2.0  # archives and some file systems round times down by this much
_AGE_PROBES = 200
_MOST_SETTLED = 50_000
_LINK_MODE, _SUBMODULE_MODE = 0o120000, 0o160000


class _Tree:
    """What a commit tracks."""

    def __init__(self, folders: Mapping[str, Mapping[str, Node]]) -> None:
        self.folders = folders

    @cached_property
    def leads(self) -> Leads:
        leads = Leads()
        for folder, nodes in self.folders.items():
            for name, node in nodes.items():
                if is_lead(path := paths.join(folder, name), node.kind):
                    leads.add(path)
        return leads


_NO_TREE = _Tree({})


class Records:
    def __init__(self, before: Snapshot | None, after: Snapshot | None, repositories: Repositories) -> None:
        self.before, self.after, self.repositories = before, after, repositories
        self.empty = not (before or after)  # git is read from the disk afterwards
        self.now: float | None = None
        self._redated: dict[str, float | None] = {}  # by folder, the oldest time that the backup disagrees with
        self._trees: dict[tuple[str, str], _Tree] = {}
        self._last_tree: tuple[Repository | None, float | None, _Tree] = None, None, _NO_TREE
        self._oldest: dict[str, float] = {}  # by folder, among the first entries beneath it
        self._settled: dict[str, tuple[float, Node]] = {}  # by path, a moment after which it never changed
        self._leads_before = SnapshotLeads(before) if before else None
        self._leads_after = SnapshotLeads(after) if after else None

    def node(self, path: str) -> Node:
        if self.empty:
            return UNKNOWN
        if (settled := self._settled.get(path)) and self.now and settled[0] <= self.now:
            return settled[1]
        later = self.from_after(path)
        if later.presence is Presence.PRESENT and later.exact:
            if self.now and len(self._settled) < _MOST_SETTLED:  # each `git add -A` asks about the whole tree
                self._settled[path] = self.now, later
            return later
        if self.before:
            if entry := self.before.entry(path):
                node = _from_snapshot(self.before, path, entry, Presence.PRESENT, Source.BEFORE)
                if entry.kind is Kind.FILE:
                    node = node.but(load=partial(self._content_before, self.before, path, later))
                return node.but(modified=None) if self._backup_misdates(paths.parent(path)) else node
            if self.before.covers(path) and later.presence is not Presence.PRESENT:
                return ABSENT
        if later.absent or not (tracked := self._tracked(paths.parent(path)).get(paths.basename(path))):
            return later
        if later.exists and later.exact:
            return later.but(source=Source.GIT)
        return tracked.but(presence=max(tracked.presence, later.presence))

    def _content_before(self, before: Snapshot, path: str, later: Node) -> bytes | None:
        """A listing holds no contents, but its hash may show that the disk or git has the same."""
        if (content := before.content(path, LARGEST_CONTENT)) is not None:
            return content
        for other in (later, self._tracked(paths.parent(path)).get(paths.basename(path))):
            content = other.load() if other and other.load else None
            if content is not None and any(
                before.digest(path, algorithm) == hashlib.new(algorithm, content).hexdigest() for algorithm in HASHES
            ):
                return content
        return None

    def from_before(self, path: str) -> Node:
        if self.before and (entry := self.before.entry(path)):
            return _from_snapshot(self.before, path, entry, Presence.PRESENT, Source.BEFORE)
        return ABSENT if self.before and self.before.covers(path) else UNKNOWN

    def from_after(self, path: str) -> Node:
        """A folder's time of change is that of the last name added or removed, so an old one dates its listing."""
        if not self.after:
            return UNKNOWN
        entry = self.after.entry(path)
        if entry is None:
            return ABSENT if self.after.covers(path) and self._is_old(self.nearest_folder(path)) else UNKNOWN
        old = self._is_old(entry)
        if self._is_old(self.after.entry(paths.parent(path))):
            presence = Presence.PRESENT
        elif old or (entry.kind is Kind.FOLDER and self._holds_something_old(path)):
            presence = Presence.LIKELY
        else:
            presence = Presence.MAYBE
        node = _from_snapshot(self.after, path, entry, presence, Source.AFTER)
        if entry.kind is Kind.LINK and not old and self._was_linked_since(path, entry):
            node = node.but(kind=None, target=None)
        return node if old else node.but(exact=False, size=None, modified=None)

    def names(self, folder: str) -> set[str]:
        earlier = self.before.children(folder) if self.before else {}
        return {*earlier, *self._tracked(folder)}

    def names_after(self, folder: str) -> set[str]:
        return set(self.after.children(folder)) if self.after else set()

    def has_name(self, folder: str, name: str) -> bool:
        """Spelled just so."""
        return any(each and name in each.children(folder) for each in (self.after, self.before))

    def leads(self, folder: str) -> Set[str]:
        """Those of `names` and `names_after` that may lead to credentials."""
        found = set(self._tree(folder).leads.names(folder))
        return found.union(*(each.names(folder) for each in (self._leads_before, self._leads_after) if each))

    @property
    def entries_read_for_leads(self) -> int:
        return sum(each.entries_read for each in (self._leads_before, self._leads_after) if each)

    def listed(self, folder: str, *, recorded_at: str) -> Listed:
        # Asking about a name that cannot exist tells whether the snapshot has the whole folder.
        if self.before and recorded_at and self.before.covers(paths.join(recorded_at, "\x01")):
            return Listed.ALL
        if self.after and self._is_old(self.after.entry(folder)) and self.after.covers(paths.join(folder, "\x01")):
            return Listed.ALL
        return Listed.NO

    def nearest_folder(self, path: str) -> Entry | None:
        """What lies above `path` on the disk afterwards."""
        while self.after and (parent := paths.parent(path)) != path:
            if entry := self.after.entry(parent):
                return entry
            path = parent
        return None

    def _is_old(self, entry: Entry | None) -> bool:
        return bool(entry and self.now and entry.modified is not None and entry.modified < self.now - CLOCK_SLACK)

    def _was_linked_since(self, path: str, link: Entry) -> bool:
        """Many ways of copying a disk give links a new time, but then it is later than their folder's."""
        folder = self.after.entry(paths.parent(path)) if self.after else None
        if not (self.now and link.modified and folder and folder.modified):
            return False
        return self.now < link.modified <= folder.modified + CLOCK_SLACK and self._holds_something_old(
            paths.parent(path)
        )

    def _backup_misdates(self, folder: str) -> bool:
        """A file that seems unchanged has another time there, as after a plain copy, so no time beside it is sure."""
        if not (self.before and self.after):
            return False
        if folder not in self._redated:
            later = self.after.children(folder)
            self._redated[folder] = min(
                (
                    kept.modified
                    for name, entry in self.before.children(folder).items()
                    if (kept := later.get(name)) and entry.kind is Kind.FILE and entry.size == kept.size
                    if entry.modified and kept.modified and abs(entry.modified - kept.modified) > CLOCK_SLACK
                ),
                default=None,
            )
        since = self._redated[folder]
        return bool(since and self.now and since < self.now - CLOCK_SLACK)

    def _holds_something_old(self, folder: str) -> bool:
        if folder not in self._oldest:
            pending, probes, oldest = [folder], _AGE_PROBES, math.inf
            while self.after and pending and probes > 0:
                current = pending.pop()
                for name, entry in islice(self.after.children(current).items(), probes):
                    oldest, probes = oldest if entry.modified is None else min(oldest, entry.modified), probes - 1
                    if entry.kind is Kind.FOLDER:
                        pending.append(paths.join(current, name))
            self._oldest[folder] = oldest
        return bool(self.now and self._oldest[folder] < self.now - CLOCK_SLACK)

    def _tracked(self, folder: str) -> Mapping[str, Node]:
        return self._tree(folder).folders.get(folder, {})

    def _tree(self, folder: str) -> _Tree:
        if not (repository := self.repositories.containing(folder)):
            return _NO_TREE
        if self._last_tree[:2] != (repository, self.now):
            commit = repository.head_at(datetime.fromtimestamp(self.now, UTC) if self.now else None)
            self._last_tree = repository, self.now, self._tree_of(repository, commit) if commit else _NO_TREE
        return self._last_tree[2]

    def _tree_of(self, repository: Repository, commit: str) -> _Tree:
        key = repository.work_tree, commit
        if key not in self._trees:
            if len(self._trees) > 8:
                self._trees.clear()
            self._trees[key] = _Tree(_folders_of(repository, commit))
        return self._trees[key]


def _from_snapshot(snapshot: Snapshot, path: str, entry: Entry, presence: Presence, source: Source) -> Node:
    return Node(
        presence=presence,
        kind=entry.kind,
        source=source,
        size=entry.size if entry.kind is Kind.FILE else None,
        modified=entry.modified,
        target=entry.target,
        load=partial(snapshot.content, path, LARGEST_CONTENT) if entry.kind is Kind.FILE else None,
    )


def _folders_of(repository: Repository, commit: str) -> dict[str, dict[str, Node]]:
    folders: dict[str, dict[str, Node]] = {}
    folder_node = Node(presence=Presence.LIKELY, kind=Kind.FOLDER, source=Source.GIT)
    for name, entry in repository.tree(commit).items():
        path = paths.join(repository.work_tree, name)
        load = partial(repository.blob, entry.id, LARGEST_CONTENT)
        if entry.mode == _SUBMODULE_MODE:
            node = folder_node
        elif entry.mode == _LINK_MODE:
            target = (load() or b"").decode(errors="surrogateescape")
            node = Node(presence=Presence.LIKELY, kind=Kind.LINK, source=Source.GIT, target=target)
        else:
            node = Node(presence=Presence.LIKELY, kind=Kind.FILE, source=Source.GIT, load=load, exact=False)
        while path != repository.work_tree and paths.is_within(path, repository.work_tree):
            parent, _, child = path.rpartition("/")
            parent += "/" * (len(parent) < 3 and "/" not in parent)  # a root keeps its slash
            siblings = folders.setdefault(parent, {})
            if child in siblings:
                break
            siblings[child] = node
            path, node = parent, folder_node
    return folders
