"""How the working files stand to the index."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

from forensics.replay.ignoring import Ignoring
from forensics.replay.programs.git.command import Git
from forensics.replay.programs.git.pathspecs import Pathspec, above, folders_of
from forensics.replay.programs.git.state import LINK_MODE, SUBMODULE_MODE, Standing, Version, blob_id
from forensics.world.nodes import Node, Presence, Source
from forensics.world.records import CLOCK_SLACK, LARGEST_CONTENT
from forensics.world.values import content_of, is_known
from parsers import paths
from parsers.snapshots.interface import Kind

_UNHASHED = Version()
_TICK = 0.02
_STALE_RATIO = 9

_DEEPEST = 100  # folders; each is held against all those above it


class Changed(Enum):
    """When the disk afterwards says that a file was last written, as against the call."""

    BEFORE = auto()
    DURING = auto()
    LATER = auto()  # or it is gone
    UNKNOWN = auto()


class Inspection:
    """A view from before the command changes anything."""

    def __init__(self, git: Git) -> None:
        self._git, self._world, self._state, self.index = git, git.world, git.state, git.index
        self.ignoring = Ignoring(git.world, home=git.run.scene.home, top=git.top)
        self.unlisted: list[str] = []  # the folders that `others` could not list in full

    def is_dirty(self, name: str) -> bool | None:
        """Whether a tracked file differs from the index. None where nothing shows it either way."""
        state, path, version = self._state, self._git.path(name), self.index.files.get(name, _UNHASHED)
        self._git.run.look_at(path)
        node = self._world.node(path)
        if version.mode == SUBMODULE_MODE:
            return False
        if node.absent:
            return True
        if node.source is not Source.AGENT:
            if name in state.dirty or state.all_dirty_at == self._git.epoch:
                return name in state.dirty
            if self._matches_last_index(name, node, version):
                return False
        text = node.target if node.kind is Kind.LINK else self._world.text(path)
        if text is not None and is_known(text) and version.id:
            return not version.is_of(text)
        if name in state.clean and self._still_holds(path, state.clean[name]):
            return False if node.source is Source.AGENT or state.all_dirty_at in (0, self._git.epoch) else None
        return True if name in state.dirty or node.source is Source.AGENT else None

    def changed(self, name: str) -> Changed:
        scene, disk, path = self._git.run.scene, self._world.records.after, self._git.path(name)
        entry = disk.entry(path) if disk else None
        if not disk or scene.start is None or not self._git.ran or (entry and entry.modified is None):
            return Changed.UNKNOWN
        if entry is None or entry.modified is None:
            return Changed.LATER if disk.covers(path) else Changed.UNKNOWN
        slack = _TICK if entry.modified % 1 else CLOCK_SLACK
        if entry.modified < scene.start - slack:
            return Changed.BEFORE
        return Changed.DURING if scene.end and entry.modified <= scene.end + slack else Changed.LATER

    def index_was_stale(self, spec: Pathspec) -> bool:
        """After a tree is copied or mounted anew, git writes even its clean files again, so their times say nothing."""
        if self._state.all_dirty_at:
            return False
        named = set(spec.literals)
        times = Counter(self.changed(name) for name in self.index.files if spec.may_match(name) and name not in named)
        return times[Changed.DURING] > 2 and times[Changed.DURING] > _STALE_RATIO * times[Changed.BEFORE]

    def ended_as(self, name: str, version: Version) -> bool:
        """Whether the disk afterwards may hold this version."""
        disk = self._world.records.after
        content = disk.content(self._git.path(name), LARGEST_CONTENT) if disk else None
        return content is None or not version.id or version.is_of(content.decode(errors="surrogateescape"))

    def version(self, name: str) -> Version:
        """The working file, as `git add` would store it."""
        node = self._world.node(path := self._git.path(name))
        text = node.target or self._git.files.content(path)
        like = self._git.repository.blob_id(b"") if self._git.repository else None
        version = Version(blob_id(text, like=like), text)
        return replace(version, mode=LINK_MODE) if node.target else version

    def standing(self, name: str, *, is_folder: bool = False) -> Standing:
        if name in self.index.files or name in self.tracked_folders:
            return Standing.TRACKED
        if self.ignoring.is_ignored(path := self._git.path(name), is_folder):
            return Standing.IGNORED
        state, node = self._state, self._world.node(path)
        rules = self._world.node(self._git.path(".gitignore"))
        told = state.others.get(name + "/" * is_folder)
        outer = next(filter(None, (state.others.get(f"{folder}/") for folder in above(name))), None)
        same_rules = rules.source is not Source.AGENT
        if same_rules and (told in (Standing.UNTRACKED, Standing.IGNORED) or outer is Standing.IGNORED):
            return told or Standing.IGNORED
        rules_known = not self.ignoring.unread and (rules.presence is not Presence.UNKNOWN or self.index.complete)
        standing = Standing.UNTRACKED if rules_known else Standing.OTHER
        if told or outer or node.made_by_agent:
            return standing
        if not self.index.complete:
            standing |= Standing.TRACKED
        listed_all = state.all_others_at == self._git.epoch and same_rules and not is_folder
        if listed_all and node.source is not Source.AGENT and node.presence is Presence.PRESENT:
            return standing & ~Standing.UNTRACKED or Standing.IGNORED
        return standing

    def others(self, spec: Pathspec, wanted: Standing) -> Iterator[tuple[str, bool]]:
        """The files that may have a wanted standing, each with whether it surely has."""

        def enter(path: str) -> bool:
            name = paths.relative(path, self._git.top)
            if paths.basename(name) == ".git" or not spec.may_enter(name) or self.is_repository(name):
                return False
            if name.count("/") >= _DEEPEST:
                self.unlisted.append(name)
                return False
            return Standing.IGNORED in wanted or self.standing(name, is_folder=True) is not Standing.IGNORED

        unwanted = () if Standing.TRACKED in wanted else self.index.files
        for path, listing in self._world.walk(self._git.top, enter):
            self._git.run.step()
            folder = paths.relative(path, self._git.top)
            if not listing.complete:
                self.unlisted.append(folder)
            for child, node in listing.nodes.items():
                name = f"{folder}/{child}" if folder else child
                if name in unwanted or node.is_folder or child == ".git" or not node.exists or not spec.may_match(name):
                    continue
                if (standing := self.standing(name)) & wanted:
                    yield name, standing in wanted and spec.matches(name)

    def may_have_missed_some(self, spec: Pathspec) -> bool:
        """Whether `others` passed through a folder that may hold untracked files which nothing names."""
        folders = [folder for folder in self.unlisted if spec.may_match(f"{folder}/*".lstrip("/"))]
        if self._state.all_others_at != self._git.epoch:
            return bool(folders)
        return any(self._state.others.get(f"{folder}/") is Standing.UNTRACKED for folder in folders)

    def is_repository(self, folder: str) -> bool:
        path = self._git.path(folder)
        return self.ignoring.top(path) == path

    @cached_property
    def tracked_folders(self) -> set[str]:
        return folders_of(self.index.files)

    def _still_holds(self, path: str, earlier: str | None) -> bool:
        text = self._world.text(path)
        return text == earlier or {text, earlier} == {None, content_of(path)}  # a copy of it may have been put back

    def _matches_last_index(self, name: str, node: Node, version: Version) -> bool:
        """Git's own shortcut. It also holds where a filter makes the file unlike its blob."""
        entry = self._git.repository.index().get(name) if self._git.repository else None
        if not entry or entry.id != version.id or not node.exact or node.modified is None:
            return False
        return entry.size == node.size and abs(entry.mtime - node.modified) < (1e-5 if node.modified % 1 else 1)
