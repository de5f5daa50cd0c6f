"""Following links and walking folders, in any snapshot."""

from collections.abc import Iterator

from parsers import paths
from parsers.snapshots.interface import Entry, Kind, Snapshot

MAX_LINKS = 40  # as in Linux


def resolve(snapshot: Snapshot, path: str) -> str | None:
    """The canonical path that an absolute one leads to, whether or not anything is there.

    Links and `..` stay inside the snapshot. None for a loop, or a link whose target is not recorded.
    """
    reached, names = paths.split(paths.absolute(path))
    names.reverse()
    links = 0
    while names:
        name = names.pop()
        if name in (".", ".."):
            reached = paths.parent(reached) if name == ".." else reached
            continue
        entry = snapshot.entry(step := paths.join(reached, name))
        if entry is None or entry.kind is not Kind.LINK:
            reached = step
            continue
        links += 1
        if links > MAX_LINKS or not entry.target:
            return None
        reached, target = paths.split(paths.absolute(entry.target, reached))
        names += reversed(target)
    return reached


def walk(snapshot: Snapshot, folder: str) -> Iterator[tuple[str, Entry]]:
    """All that lies beneath a folder, sorted by name, each folder before its contents. Links are not followed."""
    stack = [_sorted_children(snapshot, folder)]
    while stack:
        for path, entry in stack[-1]:
            yield path, entry
            if entry.kind is Kind.FOLDER:
                stack.append(_sorted_children(snapshot, path))
                break
        else:
            stack.pop()


def lock_on(snapshot: Snapshot, path: str) -> str | None:
    """The path if it cannot be read, or the folder above it that hides whether it exists."""
    nearest = next((each for each in paths.upwards(path) if snapshot.entry(each)), None)
    if nearest is None or (nearest != path and snapshot.covers(path)):
        return None
    return nearest if snapshot.is_locked(nearest) else None


def locked_within(snapshot: Snapshot, top: str) -> Iterator[str]:
    if lock := lock_on(snapshot, top):
        yield lock
    else:
        yield from (path for path, _ in walk(snapshot, top) if snapshot.is_locked(path))


def _sorted_children(snapshot: Snapshot, folder: str) -> Iterator[tuple[str, Entry]]:
    children = snapshot.children(folder)
    prefix = paths.join(folder, "")
    return ((prefix + name, children[name]) for name in sorted(children))
