"""The disk as the replay changes it and learns of it. All that is done during a call can be undone."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

from forensics.world.leads import is_lead
from forensics.world.names_listed import NamesListed
from forensics.world.nodes import ABSENT, Listed, Node, Presence, Source
from forensics.world.records import Records
from forensics.world.view import View
from parsers import paths
from parsers.snapshots.interface import Kind

_MACOS_ROOTS = ("/Users/", "/Volumes/", "/private/")
_UNSET = object()


class World(View):
    def __init__(self, records: Records) -> None:
        super().__init__(records)
        self._journal: list[tuple[dict[Any, Any], Hashable, Any, str]] = []  # the last is the path that changed

    def begin(self, now: float | None, cwd: str, home: str | None = None) -> None:
        """Move to the moment of the next call. What is done so far can no longer be undone."""
        self.records.now, was_macos = now, self.macos
        self.macos = cwd.startswith(_MACOS_ROOTS) or bool(home and home.startswith(_MACOS_ROOTS))
        self.windows = paths.is_windows(cwd)
        self.listed = NamesListed()
        self._journal.clear()
        self._spellings.begin()
        if not self.records.empty or self.macos != was_macos:  # only the records' answers depend on the time
            self._looked_up.clear()

    def mark(self) -> int:
        return len(self._journal)

    def undo(self, mark: int = 0) -> None:
        """Forget all that was learnt, changed or noted since `begin`, or since a `mark`."""
        while len(self._journal) > mark:
            table, key, old, path = self._journal.pop()
            if old is _UNSET:
                del table[key]
            else:
                table[key] = old
            if path:
                self._looked_up.forget(path)
        self._enter_epoch()

    def recording(self) -> Callable[[], None]:
        """A function that brings the world back to how it is now, for as long as the call lasts."""
        changes = [(table, key, table[key], path) for table, key, _, path in self._journal]

        def redo() -> None:
            self.undo()
            for change in changes:
                self._assign(*change)
            self._enter_epoch()

        return redo

    def note(self, key: Hashable, value: Any) -> None:
        """Keep an immutable value for later calls, such as what git has staged."""
        self._assign(self._notes, key, value)

    def disturb(self) -> None:
        """Something that is not replayed has had its turn, so what was seen to be absent may now exist."""
        self.note("epoch", self._epoch + 1)
        self._enter_epoch()

    def put(self, path: str, node: Node) -> None:
        """Set what is at a path. The folders above it exist."""
        if not node.absent:
            self.learn(paths.parent(path), Kind.FOLDER)
        self._store(path, node)

    def restore(self, path: str, node: Node) -> None:
        """Take back a removal that may not have happened, without claiming that the folders above it exist."""
        if self.node(parent := paths.parent(path)).absent and not node.absent:
            self.restore(parent, Node(presence=Presence.LIKELY, kind=Kind.FOLDER, source=node.source))
        self._store(path, node)

    def remove(self, path: str) -> None:
        for folder in self._overlaid_folders(path):
            self._assign(self._overlay, folder, {}, folder)
        self._store(path, ABSENT.but(recorded_at=""))

    def make_folder(self, path: str) -> None:
        node = self.node(path)
        if node.absent:
            made = Node(presence=Presence.PRESENT, kind=Kind.FOLDER, source=Source.AGENT, made_by_agent=True)
            self.put(path, made.but(listed=Listed.ALL, recorded_at=""))
        else:
            self.learn(path, Kind.FOLDER)

    def move(self, source: str, destination: str) -> None:
        node = self.node(source)
        moved = {folder: dict(self._overlay[folder]) for folder in self._overlaid_folders(source)}
        self.remove(source)
        self.remove(destination)
        for folder, nodes in moved.items():
            self._assign(self._overlay, there := destination + folder[len(source) :], nodes, there)
            for name, each in nodes.items():
                self._index(there, name, each)
        recorded_at = source if node.recorded_at is None else node.recorded_at
        node = self._current(node).but(presence=Presence.PRESENT, source=Source.AGENT, recorded_at=recorded_at)
        self.put(destination, node)

    def learn(self, path: str, kind: Kind | None = None, *, text: str | None = None, target: str | None = None) -> None:
        """The evidence shows that the path exists now."""
        self.note(("seen", path), self.records.now)
        above, each = [], paths.parent(path)
        if each == path:
            return
        while not _is_sure_folder(self.node(each)) and (parent := paths.parent(each)) != each:
            above.append(each)
            each = parent
        for each in reversed(above):
            self._learn(each, Kind.FOLDER)
        self._learn(path, kind, text, target)

    def learn_listing(self, folder: str, names: Mapping[str, Kind | None], listed: Listed) -> None:
        """The evidence shows these names in the folder, and with `listed` that there are no others."""
        self.learn(folder, Kind.FOLDER)
        if paths.ignores_case(folder):
            names = {self._spelling(folder, name): kind for name, kind in names.items()}
        for name, kind in names.items():
            self.learn(paths.join(folder, name), kind)
        if listed is Listed.NO or paths.parent(folder) == folder:
            return
        for name in self.children(folder).nodes.keys() - names.keys():
            if listed is Listed.ALL or not name.startswith("."):
                self.learn_absence(paths.join(folder, name))
        node = self._current(self.node(folder))
        self._store(folder, node.but(listed=max(listed, node.listed)))

    def learn_absence(self, path: str) -> None:
        """The evidence shows that nothing is at the path now."""
        nodes = {path: self.node(path)}
        for folder, listing in self.walk(path) if nodes[path].witnessed else ():
            nodes |= {paths.join(folder, name): node for name, node in listing.nodes.items()}
        missed = {each: node for each, node in nodes.items() if node.witnessed}
        for each, node in missed.items():
            self.note(("missed", each), (self.records.now, node))
        self.remove(path)

    def witnessed(self) -> Iterator[tuple[str, Node]]:
        """What a command's result showed, and no replayed command has changed."""
        for folder, nodes in self._overlay.items():
            for name, node in nodes.items():
                if node.source is Source.OUTPUT:
                    yield paths.join(folder, name), node
        for key, value in self._notes.items():
            if isinstance(key, tuple) and key[0] == "missed" and not value[1].made_by_agent:
                yield key[1], value[1]

    def sightings(self, path: str) -> tuple[float | None, float | None]:
        """When a command's result last showed the path, and when one first lacked it for no known reason."""
        return self.noted(("seen", path)), self.noted(("missed", path), [None])[0]

    def _learn(self, path: str, kind: Kind | None, text: str | None = None, target: str | None = None) -> None:
        node = self._current(self.node(path))
        source = node.source if node.source is Source.AGENT else Source.OUTPUT
        kind = node.kind if node.kind is Kind.LINK else kind or node.kind
        same = node.presence is Presence.PRESENT and node.kind is kind and node.source is source
        learnt = node if same else node.but(presence=Presence.PRESENT, kind=kind, source=source)
        if text is not None:
            learnt = learnt.but(text=text, exact=True, size=len(text.encode(errors="replace")))
        if target is not None:
            learnt = learnt.but(kind=Kind.LINK, target=target)
        if not (node.epoch and same and (learnt is node or learnt == node)):
            self._store(path, learnt)

    def _enter_epoch(self) -> None:
        if self._epoch != self._notes["epoch"]:
            self._epoch = self._notes["epoch"]
            # With no records to hold it against, what exists is the same in every epoch.
            self._looked_up.forget_vacant() if self.records.empty else self._looked_up.clear()

    def _overlaid_folders(self, top: str) -> list[str]:
        found = [top] if top in self._overlay else []
        for folder in found:
            found += [path for name in self._overlay[folder] if (path := paths.join(folder, name)) in self._overlay]
        return found

    def _store(self, path: str, node: Node) -> None:
        folder = paths.parent(path)
        if folder == path:
            self._looked_up.clear()
            return  # a root is always there, and must not become its own child
        if folder not in self._overlay:
            self._assign(self._overlay, folder, {})
        if (name := paths.basename(path)) not in self._overlay[folder] or node.recorded_at or node.kind is Kind.LINK:
            self._index(folder, name, node)
        self._assign(self._overlay[folder], name, node.but(epoch=self._epoch), path)

    def _index(self, folder: str, name: str, node: Node) -> None:
        self._spellings.add(folder, name)
        if is_lead(path := paths.join(folder, name), node.kind) or (node.recorded_at and node.kind is not Kind.FILE):
            self._leads.add(path)

    def _assign(self, table: dict[Any, Any], key: Hashable, value: Any, path: str = "") -> None:
        """`path` is the one whose answers this changes, with those beneath it."""
        self._journal.append((table, key, table.get(key, _UNSET), path))
        table[key] = value
        if path:
            self._looked_up.forget(path)


def _is_sure_folder(node: Node) -> bool:
    """A folder that is in the overlay, so that what is stored beneath it is found when it goes."""
    return node.presence is Presence.PRESENT and node.is_folder and node.epoch > 0
