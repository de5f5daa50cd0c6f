"""The disk as it was at one moment: what the replay has learnt and changed, laid over what the records say.

Apart from `resolve`, every method takes a canonical path whose folders are not links.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

from forensics.world.leads import Leads
from forensics.world.lookups import Lookups, longest_start
from forensics.world.names_listed import NamesListed
from forensics.world.nodes import ABSENT, UNKNOWN, Listed, Listing, Node, Presence
from forensics.world.records import Records
from forensics.world.spellings import Spellings, folded
from forensics.world.values import is_known
from parsers import paths
from parsers.snapshots.interface import Kind

_MOST_LINKS = 40
_MACOS_LINKS = ("/tmp", "/var", "/etc")
_ROOT = Node(presence=Presence.PRESENT, kind=Kind.FOLDER)
_NOTHING: Mapping[str, Node] = {}


class View:
    def __init__(self, records: Records) -> None:
        self.records = records
        self.macos = False
        self.windows = False  # the call began on a drive or a share
        self.listed = NamesListed()
        self._overlay: dict[str, dict[str, Node]] = {}  # by folder, then by name
        self._notes: dict[Hashable, Any] = {"epoch": 1}
        self._epoch = 1  # as noted
        self._looked_up = Lookups()
        self._spellings = Spellings(records)
        self._leads = Leads()  # in the overlay, at any moment

    def noted(self, key: Hashable, default: Any = None) -> Any:
        return self._notes.get(key, default)

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """An absolute path without `.`, `..` or links, spelled as on disk. A trailing slash follows a last link."""
        if path in self._looked_up.real and not self.windows:
            return path
        follow = follow or path.endswith(("/", "/."))
        if paths.is_windows(path) and "/.." in path:  # Windows takes `..` by name, before it meets any link
            path = paths.canonical(path)
        current, pending = longest_start(paths.from_wsl(path) if self.windows else path, self._looked_up.real)
        links = 0
        while pending:
            name = pending.pop()
            if name in (".", ".."):
                current = paths.parent(current) if name == ".." else current
                continue
            child = paths.join(current, self._spelling(current, name))
            target = self._link_target(child) if pending or follow else None
            if target and is_known(target) and (links := links + 1) <= _MOST_LINKS:
                current, names = paths.split(paths.absolute(target, current))
                pending += names[::-1]
            else:
                current = child
                is_plain = (pending or follow) and not target and links <= _MOST_LINKS
                if is_plain and _keeps_its_spelling(self.node(child), last=not pending):
                    self._looked_up.real.add(child)
        return current

    def node(self, path: str) -> Node:
        """What is at the path itself, which may be a link."""
        known = self._looked_up.nodes
        if node := known.get(path):
            return node
        self._looked_up.make_room()
        folder, names = longest_start(path, known)
        node = known.get(folder, _ROOT)
        for name in reversed(names):
            path = paths.join(folder, name)
            if not (child := known.get(path)):
                self._looked_up.add(folder, path, child := self._child(folder, node, name))
            folder, node = path, child
        return node

    def may_know(self, folder: str, name: str) -> bool:
        """False only where `node` has nothing there. Quicker, for a name that is seldom found."""
        return not self.records.empty or name in self._overlay.get(folder, _NOTHING)

    def children(self, folder: str) -> Listing:
        return self._listing(folder, self.node(folder))

    def leads(self, folder: str) -> Listing:
        """Those of `children` that may hold credentials, or have such files beneath them. There may be a few more."""
        node = self.node(folder)
        if node.recorded_at and node.recorded_at != folder:
            return self._listing(folder, node)  # a move changes what the paths beneath it suggest
        names = {*self._leads.names(folder), *self.records.leads(folder)}
        if paths.ignores_case(folder):
            names = {self._spelling(folder, name) for name in names}
        return Listing(self._nodes(folder, node, names), Listed.NO)

    def walk(self, folder: str, enter: Callable[[str], bool] | None = None) -> Iterator[tuple[str, Listing]]:
        """The folder and each one beneath it that `enter` accepts, in order. Links are not followed."""
        pending = [(folder, self.node(folder))]
        while pending:
            current, node = pending.pop()
            listing = self._listing(current, node)
            yield current, listing
            below = [(paths.join(current, name), child) for name, child in listing.nodes.items() if child.is_folder]
            pending += [each for each in reversed(below) if enter is None or enter(each[0])]

    def text(self, path: str, *, guess: bool = False) -> str | None:
        """A file's content as a value. With `guess`, that of another moment will do."""
        node = self.node(path)
        if node.text is not None:
            return node.text
        content = node.load() if node.load and (node.exact or guess) else None
        return None if content is None else content.decode(errors="surrogateescape")

    def _current(self, node: Node) -> Node:
        return node if node.epoch == self._epoch or not node.listed else node.but(listed=Listed.NO)

    def _child(self, folder: str, parent: Node, name: str) -> Node:
        if parent.absent or parent.kind is Kind.FILE:
            return ABSENT
        path = paths.join(folder, name)
        if node := self._overlay.get(folder, _NOTHING).get(name):
            return node if node.epoch == self._epoch else self._refreshed(path, node)
        if parent.listed is Listed.ALL or (parent.listed and not name.startswith(".")):
            return ABSENT if parent.epoch == self._epoch else self.records.from_after(path).but(recorded_at="")
        if parent.recorded_at is None:
            return self.records.node(path)
        earlier = paths.join(parent.recorded_at, name) if parent.recorded_at else ""
        node = self.records.node(earlier) if earlier else UNKNOWN
        return (node if node.exists or node.absent else self.records.from_after(path)).but(recorded_at=earlier)

    def _refreshed(self, path: str, node: Node) -> Node:
        """An older view, held against the disk afterwards."""
        later = self.records.from_after(path)
        if node.absent:
            return later.but(recorded_at="")
        if later.exists and later.exact and later.kind is Kind.FILE:
            untouched = later.modified is not None and node.modified is not None and later.modified <= node.modified
            if untouched and self.noted(("packed", node.text)) is not None:
                return node  # an archive's bytes would tell less than the record of what went into it
            own = node.made_by_agent and untouched
            return later.but(presence=node.presence, source=node.source, made_by_agent=own, written_by=node.written_by)
        return node

    def _listing(self, folder: str, node: Node) -> Listing:
        if node.absent or (node.kind is Kind.FILE and node.exists):
            return Listing({}, Listed.ALL)
        recorded_at = folder if node.recorded_at is None else node.recorded_at
        overlaid = self._overlay.get(folder, _NOTHING)
        if self.records.empty:  # then nothing can bring back what was removed, which piles up in a long history
            names = {name for name, each in overlaid.items() if each.presence is not Presence.ABSENT}
        else:
            names = {*overlaid, *self.records.names_after(folder)}
        if recorded_at:
            names |= self.records.names(recorded_at)
        if paths.ignores_case(folder) and len(set(map(folded, names))) < len(names):
            names = {self._spelling(folder, name) for name in names}
        listed = max(self._current(node).listed, self.records.listed(folder, recorded_at=recorded_at))
        nodes = self._nodes(folder, node, names)
        self.listed.add(folder, nodes)
        return Listing(nodes, listed)

    def _nodes(self, folder: str, parent: Node, names: set[str]) -> dict[str, Node]:
        nodes = {name: self._child(folder, parent, name) for name in sorted(names)}
        return {name: each for name, each in nodes.items() if each.presence >= Presence.MAYBE}

    def _link_target(self, path: str) -> str | None:
        if self.macos and path in _MACOS_LINKS:
            return "/private" + path
        return self.node(path).target

    def _spelling(self, folder: str, name: str) -> str:
        if not (self.macos or paths.ignores_case(folder)):
            return name
        overlaid = self._overlay.get(folder, _NOTHING)
        return name if name in overlaid else self._spellings.of(folder, name, overlaid, may_differ=self.macos)


def _keeps_its_spelling(node: Node, *, last: bool) -> bool:
    """Where case is ignored, any other name may yet be spelled anew."""
    return (node.exists and node.epoch > 0) or (node.is_folder and not last)
