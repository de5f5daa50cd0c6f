"""Bytes that may be those of a lost file, and places that hold the files of a whole folder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from forensics.model import RecoverySource
from forensics.world.records import CLOCK_SLACK
from parsers import paths
from parsers.git import Repository
from parsers.light import light_by_name
from parsers.snapshots.interface import Kind, Snapshot
from parsers.snapshots.traversal import walk

LARGEST_FILE = 1 << 30  # a file is held in memory while it is checked and written
_FILE_TYPE, _REGULAR = 0o170000, 0o100000


@dataclass(slots=True, kw_only=True)  # not frozen, for speed
class Found:
    source: RecoverySource
    where: str  # a path, a git object, or a phrase
    load: Callable[[], bytes | None]
    size: int | None = None
    snapshot: Snapshot | None = None  # which holds it, at `place`
    place: str = ""
    executable: bool = False
    proven: bool = False
    doubtful: bool = False  # it is of that path, but perhaps of another time


def held(content: bytes, source: RecoverySource, where: str) -> Found:
    return Found(source=source, where=where, load=lambda: content, size=len(content))


def in_snapshot(
    snapshot: Snapshot | None, path: str, source: RecoverySource, where: str = "", until: float | None = None
) -> Found | None:
    """A file that has changed after `until` no longer holds what it did."""
    entry = snapshot.entry(path) if snapshot else None
    if not snapshot or not entry or entry.kind is not Kind.FILE:
        return None
    return Found(
        source=source,
        where=where or paths.native(path),
        load=partial(snapshot.content, path, LARGEST_FILE),
        size=entry.size,
        snapshot=snapshot,
        place=path,
        executable=bool((entry.mode or 0) & 0o100),
        doubtful=until is not None and (entry.modified or 0) > until + CLOCK_SLACK,
    )


def in_blob(repository: Repository, blob: str, mode: int, where: str, size: int | None = None) -> Found | None:
    if mode & _FILE_TYPE != _REGULAR:
        return None
    load = partial(repository.blob, blob, LARGEST_FILE)
    return Found(source=RecoverySource.GIT, where=where, load=load, size=size, executable=bool(mode & 0o100))


def in_tree(repository: Repository, tree: str | None, path: str, top: str | None = None) -> Found | None:
    """`top` is the work tree, if it is not the repository's own."""
    name = paths.relative(path, top or repository.work_tree)
    entry = repository.tree(tree).get(name) if tree else None
    if not tree or not entry or entry.size is None:
        return None
    return in_blob(repository, entry.id, entry.mode, f"{tree[:12]}:{name}", entry.size)


@light_by_name
class Mirror:
    """What a file or folder held at one step."""

    top: str
    step: int
    get: Callable[[str], Found | None]  # by the original path
    files: Callable[[], Iterable[str]] | None  # None where it holds only files that have rows of their own


def snapshot_mirror(
    top: str,
    step: int,
    snapshot: Callable[[], Snapshot | None],
    place: str,
    source: RecoverySource,
    *,
    where: str = "",
    until: float | None = None,
) -> Mirror:
    """`top` lies at `place` in a snapshot, which is opened only when it is needed."""

    def files() -> list[str]:
        opened = snapshot()
        entries = [(place, opened.entry(place)), *walk(opened, place)] if opened else []
        return [top + path[len(place) :] for path, entry in entries if entry and entry.kind is Kind.FILE]

    def get(path: str) -> Found | None:
        return in_snapshot(snapshot(), place + path[len(top) :], source, where, until)

    return Mirror(top=top, step=step, get=get, files=files)
