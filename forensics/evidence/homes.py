"""Finding the Codex homes on a disk."""

from collections import deque
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from string import ascii_uppercase

from parsers import codex, paths
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Kind
from parsers.snapshots.traversal import resolve, walk

SESSION_FOLDERS = frozenset({"sessions", "archived_sessions"})
ROLLOUT_ENDINGS = (".jsonl", ".json", ".zst")
_SAMPLED_NAMES = 1000
_SEARCHED_FOLDERS = 20_000
_SEARCHED_DEPTH = 8
_USER_FOLDERS = ("home/*", "Users/*", "root", "var/root", "var/home/*", "mnt/?/Users/*")
_NOT_USERS = frozenset({"lost+found", "All Users", "Default User"})
_HOME_NAME = ".codex*"  # people keep a second account in `.codex-work`, and copies in `.codex.bak`
_NOT_SEARCHED = frozenset({".git", "node_modules", "proc", "sys", "usr", "Windows", "System", "Program Files"})


def find_homes(disk: FolderSnapshot, mapped: Sequence[str]) -> list[str]:
    """Canonical paths, with links resolved. The disk is searched only if none is in a usual place."""
    homes = (home for folder in (*_user_folders(disk), *mapped) for home in _matches(disk, folder, _HOME_NAME))
    usual = [*mapped, *filter(None, (resolve(disk, home) for home in homes))]
    return [folder for folder in usual if _is_home(disk, folder)] or list(_search(disk, [*mapped, *_roots(disk)]))


def homes_out_of_reach(disk: FolderSnapshot, mapped: Sequence[str]) -> Iterator[str]:
    """Where a home would usually be, but a link leads nowhere in the copy, or a user's folder is locked."""
    for user in (*_user_folders(disk), *mapped):
        if paths.basename(user) in _NOT_USERS:
            continue
        if _leads_nowhere(disk, user):
            yield user
        elif (target := resolve(disk, user)) and _is_folder(disk, target) and disk.is_locked(target):
            yield target
        elif target and _leads_nowhere(disk, home := paths.join(target, ".codex")):
            yield home


def _is_folder(disk: FolderSnapshot, path: str) -> bool:
    entry = disk.entry(path)
    return entry is not None and entry.kind is Kind.FOLDER


def _leads_nowhere(disk: FolderSnapshot, path: str) -> bool:
    entry = disk.entry(path)
    return bool(entry and entry.kind is Kind.LINK and not ((target := resolve(disk, path)) and disk.entry(target)))


def is_codex_home(local: Path) -> bool:
    """Other programs keep a `sessions` folder or a `history.jsonl` too, so a name or a rollout must bear it out."""
    if not codex.is_home(local):
        return False
    copy = FolderSnapshot(None, [("/", local)])
    stored = (path for name in SESSION_FOLDERS for path, _ in islice(walk(copy, f"/{name}"), _SAMPLED_NAMES))
    return "codex" in local.name.lower() or any(has_rollout_name(paths.basename(path)) for path in stored)


def has_rollout_name(name: str) -> bool:
    return name.lower().startswith("rollout-") and name.lower().endswith(ROLLOUT_ENDINGS)


def _roots(disk: FolderSnapshot) -> list[str]:
    return [root for root in ("/", *(f"{letter}:/" for letter in ascii_uppercase)) if disk.entry(root)]


def _user_folders(disk: FolderSnapshot) -> list[str]:
    return [folder for root in _roots(disk) for pattern in _USER_FOLDERS for folder in _matches(disk, root, pattern)]


def _matches(disk: FolderSnapshot, folder: str, pattern: str) -> list[str]:
    """Links are resolved in all but the last name."""
    found = [folder]
    for part in pattern.split("/"):
        found = [
            paths.join(parent, name)
            for parent in filter(None, (resolve(disk, each) for each in found))
            for name in sorted(disk.children(parent))
            if fnmatchcase(name.lower(), part.lower())
        ]
    return found


def _is_home(disk: FolderSnapshot, folder: str) -> bool:
    if not _is_folder(disk, folder) or not (local := disk.local(folder)):
        return False
    locked = not disk.children(folder) and not disk.covers(paths.join(folder, "sessions"))
    # One that cannot be read is passed on, to become a gap.
    return (locked and paths.basename(folder) == ".codex") or is_codex_home(local)


def _search(disk: FolderSnapshot, tops: Sequence[str]) -> Iterator[str]:
    queue = deque((top, 0) for top in tops)
    for _ in range(_SEARCHED_FOLDERS):
        if not queue:
            return
        folder, depth = queue.popleft()
        if _is_home(disk, folder):
            yield folder
        elif depth < _SEARCHED_DEPTH:
            queue.extend(
                (paths.join(folder, name), depth + 1)
                for name, entry in sorted(disk.children(folder).items())
                if entry.kind is Kind.FOLDER and name not in _NOT_SEARCHED
            )
