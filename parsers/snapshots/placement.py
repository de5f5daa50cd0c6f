"""Working out which folder of the affected machine a snapshot is a copy of."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from parsers import paths
from parsers.light import light
from parsers.snapshots.interface import Kind, Snapshot
from parsers.snapshots.layout import root_mounts
from parsers.snapshots.mounted import MountedSnapshot
from parsers.snapshots.store import Mount, Store, child_key

_SAMPLED_NAMES = 300
_MAX_WRAPPERS = 32
_TOP_LEVEL_FOLDERS = frozenset({"home", "Users", "root", "Volumes", "etc", "usr", "var", "opt", "srv", "mnt", "tmp"})


@light
class Placement:
    mounts: Sequence[Mount]
    guessed: bool = False  # nothing bears it out, but there is no other folder that it could be


def place(store: Store, workspaces: Sequence[str], after: Snapshot | None, *, absolute: bool) -> Placement | None:
    """None where it is ambiguous. Absolute names are only ever moved out of a folder that holds a copy of a root."""
    tops = list(wrapped_folders(store))
    for key in tops:
        if _holds_workspace(store, key, workspaces):
            return Placement(root_mounts(store, key, workspaces))
    if absolute or _looks_like_root(store):
        return Placement(root_mounts(store, "", workspaces))
    if mount := (after and _by_contents(store, tops, workspaces, after)) or _by_name(store, tops, workspaces):
        return Placement([mount])
    if len(workspaces) == 1 and not (after and after.children(workspaces[0])):
        return Placement([Mount(workspaces[0], store)], guessed=True) if len(tops) == 1 else None
    return None


def wrapped_folders(store: Store) -> Iterator[str]:
    """The top, and then each folder that is all that the one before it holds."""
    key = ""
    for _ in range(_MAX_WRAPPERS):
        yield key
        entries = [item for item in (store.listing(key) or {}).items() if item[0] != ".DS_Store"]
        if len(entries) != 1 or entries[0][1].kind is not Kind.FOLDER:
            return
        key = child_key(key, entries[0][0])


def _holds_workspace(store: Store, key: str, workspaces: Sequence[str]) -> bool:
    """Whether, taken as a root, it has the first two folders on the way to a workspace. One could be chance."""
    as_root = MountedSnapshot(root_mounts(store, key, workspaces))
    top = store.listing(key) or {}
    has_files = any(name != ".DS_Store" and entry.kind is Kind.FILE for name, entry in top.items())
    for root, names in map(paths.split, workspaces):
        # A project at `/src/site` may well hold a `src/site` of its own, but then it has files at its top.
        telling = not has_files or root[0] in top or (len(names) > 1 and names[0] in _TOP_LEVEL_FOLDERS)
        entry = as_root.entry(root + "/".join(names[:2])) if names and telling else None
        if entry and entry.kind is not Kind.FILE:
            return True
    return False


def _looks_like_root(store: Store) -> bool:
    entries = store.listing("") or {}
    folders = {name for name, entry in entries.items() if entry.kind is Kind.FOLDER}
    if {"etc", "usr"} <= folders or {"Users", "Windows"} <= folders:
        return True
    at_top = {name for name in folders if name in _TOP_LEVEL_FOLDERS or (len(name) == 1 and name.isupper())}
    return bool(at_top) and at_top == entries.keys() - {".DS_Store"}


def _by_contents(store: Store, tops: Sequence[str], workspaces: Sequence[str], after: Snapshot) -> Mount | None:
    """The one folder, at or above a workspace, that still has clearly the most of the snapshot's names."""
    folders = sorted({folder for workspace in workspaces for folder in _with_ancestors(workspace)})
    scores: dict[Mount, float] = {}
    for key in tops:
        sample = list(islice(_names(store, key), _SAMPLED_NAMES))
        top_names = (store.listing(key) or {}).keys()
        for folder in folders:
            if not any(after.entry(paths.join(folder, name)) for name in islice(top_names, _SAMPLED_NAMES)):
                continue
            found = sum(after.entry(paths.join(folder, name)) is not None for name in sample)
            left = after.children(folder).keys()
            # After a large loss few of its names remain, but then most of what remains is in it.
            if 2 * found > len(sample) or 2 * len(left & top_names) > len(left):
                scores[Mount(folder, store, key)] = found
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None:
        return None
    rivals = (mount for mount, score in scores.items() if score >= 0.8 * scores[best])
    return best if all(_same_placement(mount, best) for mount in rivals) else None


def _by_name(store: Store, tops: Sequence[str], workspaces: Sequence[str]) -> Mount | None:
    """The one folder, at or above a workspace, that is named like the folder that the snapshot holds."""
    folders = {folder for workspace in workspaces for folder in _with_ancestors(workspace)}
    for key in tops[1:]:
        if named := [folder for folder in folders if paths.basename(folder) == paths.basename(key)]:
            return Mount(named[0], store, key) if len(named) == 1 else None
    # Several folders were saved side by side, and the way to a workspace starts at one of them.
    entries = store.listing("") or {}
    if any(name == ".git" or entry.kind is not Kind.FOLDER for name, entry in entries.items()):
        return None
    parents = {paths.parent(folder) for folder in workspaces if paths.basename(folder) in entries}
    return Mount(parents.pop(), store) if len(parents) == 1 else None


def _same_placement(one: Mount, other: Mount) -> bool:
    outer, inner = sorted((one, other), key=lambda mount: len(mount.key))
    return paths.canonical(inner.key[len(outer.key) :].strip("/") or ".", outer.original) == inner.original


def _with_ancestors(folder: str) -> Iterator[str]:
    root, names = paths.split(folder)
    return (root + "/".join(names[:depth]) for depth in range(len(names) + 1))


def _names(store: Store, top: str) -> Iterator[str]:
    """Relative paths, shallowest first. What is in `.git` is much the same in every project, and says nothing."""
    queue = deque([("", top)])
    while queue:
        relative, key = queue.popleft()
        for name, entry in sorted((store.listing(key) or {}).items()):
            yield child_key(relative, name)
            if entry.kind is Kind.FOLDER and name != ".git":
                queue.append((child_key(relative, name), child_key(key, name)))
