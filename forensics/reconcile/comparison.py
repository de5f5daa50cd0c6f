"""The earlier snapshot against the disk afterwards."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from forensics.model import FileAction
from forensics.reconcile.aftermath import Aftermath
from parsers import paths
from parsers.snapshots.interface import Entry, Kind, Snapshot

WINDOWS_ROOTS = [f"{letter}:/" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]


class Difference(NamedTuple):
    action: FileAction
    path: str
    to: str | None = None
    folder: bool = False
    size: int | None = None


def compare(disk: Aftermath, left_out: Collection[str], *, windows: bool) -> Iterator[Difference]:
    """Only where both have a view. A repository's own files count as one, since git rewrites them all the time."""
    before, after = disk.before, disk.after
    pending = WINDOWS_ROOTS[::-1] if windows else ["/"]
    while before and after and pending:
        folder = pending.pop()
        old, new = before.children(folder), after.children(folder)
        respelled = {name.lower() for name in old.keys() - new.keys()} if windows else set()
        names = [name for name, was in old.items() if not _looks_the_same(was, new.get(name))]
        names += [name for name in new.keys() - old.keys() if name.lower() not in respelled]
        had_all, has_all = (bool(names) and _is_whole(each, folder) for each in (before, after))
        for name in sorted(names, reverse=True):
            path = paths.join(folder, name)
            was, now = old.get(name), new.get(name) or (after.entry(path) if windows else None)
            if (
                path in left_out
                or not (now or has_all or after.covers(path))
                or not (was or had_all or before.covers(path))
            ):
                continue
            if name == ".git":
                yield from [Difference(action=FileAction.REMOVED, path=path, folder=True)] * (now is None)
            elif _is_folder(was) or _is_folder(now):
                pending.append(path)
            elif was and not now:
                yield Difference(action=FileAction.REMOVED, path=path, size=was.size)
            elif now and not was and not (windows and before.entry(path)):
                yield Difference(action=FileAction.CREATED, path=path)
            elif was and now and not _looks_the_same(was, now) and disk.differs(path):
                yield Difference(action=FileAction.MODIFIED, path=path, size=was.size)


def with_moves(differences: list[Difference], before: Snapshot, after: Snapshot) -> list[Difference]:
    """A file that is gone, whose bytes turn up under a new name, was moved."""
    sizes = {each.size for each in differences if each.action is FileAction.REMOVED and not each.folder}
    arrivals: dict[str | None, list[str]] = defaultdict(list)
    new_sizes = set()
    for each in differences:
        entry = after.entry(each.path) if each.action is FileAction.CREATED else None
        if entry and entry.size and (entry.size in sizes or None in sizes):
            arrivals[after.digest(each.path)].append(each.path)
            new_sizes.add(entry.size)
    arrivals.pop(None, None)
    result, taken = [], set()
    for each in differences:
        gone = each.action is FileAction.REMOVED and arrivals and (each.size is None or each.size in new_sizes)
        if gone and (places := arrivals.get(before.digest(each.path))):
            taken.add(to := places.pop())
            each = each._replace(action=FileAction.MOVED, to=to)
        result.append(each)
    return [each for each in result if each.path not in taken]


def _is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.kind is Kind.FOLDER


def _is_whole(snapshot: Snapshot, folder: str) -> bool:
    """It covers a name that cannot exist, and so every name. At a root, that depends on the name."""
    return paths.parent(folder) != folder and snapshot.covers(paths.join(folder, "\x01"))


def _looks_the_same(was: Entry, now: Entry | None) -> bool:
    if now is None or was.modified is None or was.modified != now.modified:
        return False
    return was.size == now.size and was.kind is now.kind is Kind.FILE
