"""Copies of whole folders that were made along the way: stashes, checkpoints, archives, copies and the trash."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from itertools import accumulate, pairwise
from pathlib import Path

from forensics.evidence import Evidence
from forensics.evidence.spool import private_folder
from forensics.model import FileAction, RecoverySource
from forensics.reconcile.aftermath import is_during
from forensics.recovery.found import LARGEST_FILE, Found, Mirror, in_tree, snapshot_mirror
from forensics.recovery.trash import Trash
from forensics.recovery.versions import Lineage, Moment, Version
from forensics.replay.effects import Committed, FileEffect, GitOperation, StashDropped
from forensics.replay.programs.transfers import Member
from forensics.world.disk import World
from forensics.world.records import CLOCK_SLACK
from forensics.world.values import OriginKind, is_known, origins_of
from parsers import paths
from parsers.git import Commit, Repository
from parsers.records import Citation, Gap, GapKind
from parsers.snapshots.compression import DAMAGE, open_compressed, unpacking_limit
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Entry, Kind, Snapshot
from parsers.snapshots.opening import open_snapshot
from parsers.snapshots.store import SnapshotError

_MILLISECONDS = re.compile(r"/(\d{13})(?:/|$)")
_MOST_TRIED = 50  # a long session has a checkpoint for each turn
_INSIDE = "/archive"
_FOLDERS_REMEMBERED = 1024
_PAST_A_LIMIT = "Lost files may survive in this archive, but it is past a limit and was not read to the end."


class Mirrors:
    def __init__(self, evidence: Evidence, lineage: Lineage, world: World, stack: ExitStack) -> None:
        """Archives stay open until `stack` closes."""
        self._evidence, self._lineage, self._world, self._stack = evidence, lineage, world, stack
        self._trash = Trash(evidence.after) if evidence.after else None
        self.written_paths = {version.path for version in lineage.written.values()}
        self._places: dict[str, set[str]] = defaultdict(set)  # on the disk, by the path that each holds a copy of
        self._past_a_limit: set[str] = set()  # of the archives that were opened
        self._by_top: dict[str, list[Mirror]] = defaultdict(list)
        for mirror in (*self._checkpoints(), *self._made_by_commands()):
            self._by_top[mirror.top].append(mirror)
        self._newest_first = {top: sorted(each, key=_age) for top, each in self._by_top.items()}
        self._tops_from = lru_cache(_FOLDERS_REMEMBERED)(self._find_tops)

    def of(self, version: Version) -> Iterator[tuple[Moment, Found]]:
        """Newest first, each with the call that it dates from."""
        if not self._by_top:
            return
        starts, last, mirrors = self._lineage.starts, version.ended.step if version.ended else math.inf, []
        for top in (version.path, *self._tops_from(paths.parent(version.path))):
            made = self._newest_first.get(top, [])
            first = bisect_left(made, -last, key=_age)
            mirrors += [each for each in made[first : first + _MOST_TRIED] if version.spans(each.step)]
        for mirror in sorted(mirrors, key=_age)[:_MOST_TRIED]:
            if found := mirror.get(version.path):
                yield starts[bisect_right(starts, mirror.step, key=lambda each: each.step) - 1], found

    def files_beneath(self, folder: str, moment: Moment) -> set[str]:
        mirrors = [*self._above(folder), *(each for top in self._beneath.get(folder, ()) for each in self._by_top[top])]
        # An earlier copy may name files that the person has removed since.
        earlier = sorted((each for each in mirrors if each.step <= moment.step), key=lambda each: each.step)
        latest = {each.top: each for each in earlier if each.files}
        listings = (each.files() for each in latest.values() if each.files)
        return {path for listing in listings for path in listing if paths.is_within(path, folder)}

    def places(self, lost: set[str]) -> set[str]:
        """The trashed items, copies and archives on the disk that may hold something of these paths."""
        if not self._places:
            return set()
        above = {top for path in lost for top in paths.upwards(path)}
        tops = (top for top in self._places if top in above or not lost.isdisjoint(paths.upwards(top)))
        return {place for top in tops for place in self._places[top]}

    @cached_property
    def _beneath(self) -> dict[str, list[str]]:
        tops = defaultdict(list)
        for top in self._by_top:
            for folder in list(paths.upwards(top))[1:]:
                tops[folder].append(top)
        return tops

    def _above(self, path: str) -> list[Mirror]:
        return [mirror for top in self._tops_from(path) for mirror in self._by_top[top]]

    def _find_tops(self, path: str) -> list[str]:
        return [top for top in paths.upwards(path) if top in self._by_top]

    def _checkpoints(self) -> Iterator[Mirror]:
        """Codex keeps the working tree of a turn as a commit outside every ref, or under `refs/codex`."""
        repositories = self._evidence.repositories
        taken = [
            (repository, each.commit, each.time.timestamp())
            for each in self._evidence.history.checkpoints
            if each.cwd and each.time and (repository := repositories.containing(paths.canonical(each.cwd)))
        ]
        for repository in repositories.opened:
            for ref, tip in repository.refs().items():
                if ref.startswith("refs/codex/") and (time := self._time_of(repository, ref, tip)):
                    taken.append((repository, tip, time))
        starts = self._lineage.starts if taken else []
        latest_end = list(accumulate((each.replayed.end or 0 for each in starts), max))
        for repository, tree, time in taken:
            if (place := bisect_left(latest_end, time)) < len(starts):
                yield _tree_mirror(repository, tree, starts[place].step, "snapshot ")

    def _time_of(self, repository: Repository, ref: str, tip: str) -> float | None:
        if stamp := _MILLISECONDS.search(ref):
            return int(stamp[1]) / 1000
        if (commit := repository.commit(tip)) and commit.time:
            return commit.time.timestamp()
        entry = self._evidence.after.entry(paths.join(repository.common_dir, ref)) if self._evidence.after else None
        return entry.modified if entry else None

    def _made_by_commands(self) -> Iterator[Mirror]:
        began: dict[object, int] = {}  # the step at which each simple command had its first effect
        read: dict[str, tuple[str, int]] = {}
        for moment, effect in self._lineage.effects:
            step = began.setdefault((moment.call, effect.site), moment.step)
            if isinstance(effect, (GitOperation, Committed)):
                yield from self._in_git(effect, moment, step)
            elif not isinstance(effect, FileEffect) or effect.pattern:
                continue
            elif effect.action is FileAction.READ:
                read[effect.content or ""] = effect.path, moment.step
            elif effect.action is FileAction.REMOVED:
                yield from self._in_trash(effect, moment, step) if effect.causes else ()
            elif effect.folder and effect.content:
                yield from self._copied(effect, moment, step)
            elif effect.content and not is_known(effect.content) and moment.step in self._lineage.written:
                yield from self._packed(effect.content, self._lineage.written[moment.step], moment, read)

    def _in_git(self, effect: GitOperation | Committed, moment: Moment, step: int) -> Iterator[Mirror]:
        repository = self._evidence.repositories.containing(effect.repository)
        if repository and isinstance(effect, GitOperation):
            if effect.subcommand == "stash push" and (stash := self._stash(repository, effect, moment)):
                siblings = (each for each in moment.replayed.effects if each.site == effect.site)
                taken = {each.path for each in siblings if isinstance(each, FileEffect)}
                for tree in (stash.id, *stash.parents[2:]):  # the third parent holds the untracked files
                    yield _tree_mirror(repository, tree, step, "stash ", proven=True, only=taken)
        elif repository and isinstance(effect, Committed) and effect.commit:
            yield _tree_mirror(repository, effect.commit, step, only={path for path, _ in effect.files})

    def _stash(self, repository: Repository, push: GitOperation, moment: Moment) -> Commit | None:
        """A dropped stash has left the reflog. Git prints its id as it goes, or else it is known by its time."""
        named = [push.new, self._dropped.get(moment.replayed.call.key)]
        if stashes := _stashes(repository, filter(None, named)):
            return stashes[0]
        start, end = int(moment.replayed.start or 0), moment.replayed.end or 0
        stashes = _stashes(repository, (name for name, kind in repository.unreachable().items() if kind == "commit"))
        stashes = [each for each in stashes if each.time and start <= each.time.timestamp() <= end]
        return stashes[0] if len(stashes) == 1 else None

    @cached_property
    def _dropped(self) -> dict[str, str | None]:
        """The commit of each dropped stash, by the call that made it, if that made only one."""
        found: dict[str, str | None] = {}
        for (_, effect), (_, drop) in pairwise(self._lineage.effects):
            if isinstance(effect, StashDropped) and isinstance(drop, GitOperation) and drop.subcommand == "stash drop":
                found[effect.stashed_by] = None if effect.stashed_by in found else drop.old
        return found

    @property
    def gaps(self) -> Sequence[Gap]:
        cited = map(Citation, sorted(self._past_a_limit))
        limits = [Gap(kind=GapKind.LIMIT, message=_PAST_A_LIMIT, citation=each) for each in cited]
        return [*(self._trash.gaps if self._trash else ()), *limits]

    def _in_trash(self, effect: FileEffect, moment: Moment, step: int) -> Iterator[Mirror]:
        if not self._trash or not any(cause.code == "trash" for cause in effect.causes):
            return
        items = self._trash.holding(effect.path, moment.replayed.home)
        dated = [each for each in items if is_during(Entry(Kind.FILE, modified=each.time), moment.replayed)]
        disk = self._trash.disk
        for item in dated or items:
            self._places[effect.path].add(item.place)
            mirror = snapshot_mirror(effect.path, step, lambda: disk, item.place, RecoverySource.TRASH)
            stale = item.time is not None and item.time < (moment.replayed.start or 0) - CLOCK_SLACK
            yield _in_doubt(mirror) if stale or len(dated or items) > 1 else mirror

    def _copied(self, effect: FileEffect, moment: Moment, step: int) -> Iterator[Mirror]:
        """A copy of a folder whose files the replay could not name."""
        sources = [each.name for each in origins_of(effect.content or "") if each.kind is OriginKind.FOLDER]
        if len(sources) == 1:
            disk, end = self._evidence.after, moment.replayed.end
            self._places[sources[0]].add(effect.path)
            yield snapshot_mirror(sources[0], step, lambda: disk, effect.path, RecoverySource.COPY, until=end)

    def _packed(
        self, content: str, archive: Version, moment: Moment, read: dict[str, tuple[str, int]]
    ) -> Iterator[Mirror]:
        packed = self._world.noted(("packed", content))
        if packed is None or not (kept := self._kept(archive)):
            return
        stored_at, local = kept
        where = paths.native(stored_at)
        if isinstance(packed, str):  # one compressed file, which may be an archive
            if packed in read:
                path, step = read[packed]
                self._places[path].add(stored_at)
                found = Found(source=RecoverySource.ARCHIVE, where=where, load=partial(self._expanded, local, where))
                yield Mirror(top=path, step=step, get={path: found}.get, files=lambda: [path])
            packed = self._world.noted(("packed", packed))
        members: tuple[Member, ...] = packed if isinstance(packed, tuple) else ()
        opened = cache(partial(self._open, local, where))
        folders = {member.path for member in members if member.kind is Kind.FOLDER}
        for member in members:
            if member.path and paths.parent(member.path) not in folders:
                self._places[member.path].add(stored_at)
                place = paths.canonical(member.name or ".", _INSIDE)
                yield snapshot_mirror(member.path, moment.step, opened, place, RecoverySource.ARCHIVE, where=where)

    def _kept(self, archive: Version) -> tuple[str, Path] | None:
        """Where the disk still has it, perhaps moved or copied."""
        disk, versions = self._evidence.after, [archive]
        for version in versions:
            versions += version.copies
            if isinstance(disk, FolderSnapshot) and not version.ended and version.born:
                entry, end = disk.entry(version.path), version.born.replayed.end
                unchanged = entry and (end is None or (entry.modified or 0) <= end + CLOCK_SLACK)
                if entry and entry.kind is Kind.FILE and unchanged and (local := disk.local(version.path)):
                    return version.path, local
        return None

    def _open(self, archive: Path, where: str) -> Snapshot | None:
        scratch = self._stack.enter_context(private_folder())
        try:
            opened = self._stack.enter_context(open_snapshot(archive, [(_INSIDE, archive)], scratch))
        except SnapshotError:
            return None
        if any(gap.kind is GapKind.LIMIT for gap in opened.gaps):
            self._past_a_limit.add(where)
        return opened

    def _expanded(self, file: Path, where: str) -> bytes | None:
        try:
            limit = min(LARGEST_FILE, unpacking_limit(file))
            if where in self._past_a_limit or (stream := open_compressed(file)) is None:
                return None
            with stream:
                content = stream.read(limit + 1)
        except DAMAGE:
            return None
        if len(content) <= limit:
            return content
        self._past_a_limit.add(where)
        return None


def _age(mirror: Mirror) -> int:
    return -mirror.step


def _stashes(repository: Repository, names: Iterable[str]) -> list[Commit]:
    commits = filter(None, map(repository.commit, names))
    return [each for each in commits if each.parents[1:] and each.message.startswith(("WIP on ", "On "))]


def _tree_mirror(
    repository: Repository,
    tree: str,
    step: int,
    label: str = "",
    *,
    proven: bool = False,
    only: Collection[str] | None = None,
) -> Mirror:
    def get(path: str) -> Found | None:
        found = in_tree(repository, tree, path) if only is None or path in only else None
        return found and replace(found, where=label + found.where, proven=proven)

    def files() -> list[str]:
        return [paths.join(repository.work_tree, name) for name in repository.tree(tree)]

    return Mirror(top=repository.work_tree, step=step, get=get, files=files if only is None else None)


def _in_doubt(mirror: Mirror) -> Mirror:
    get: Callable[[str], Found | None] = mirror.get
    return replace(mirror, get=lambda path: (found := get(path)) and replace(found, doubtful=True))
