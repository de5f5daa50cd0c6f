"""The layout of `--root`: `/home/a` is `home/a`, and `C:/Users/a` is `C/Users/a` or `Users/a`."""

import re
from collections.abc import Iterable, Mapping

from parsers import paths
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.store import Mount, Store, child_key

_DRIVE_FOLDER = re.compile(r"[A-Za-z]:?")
_SYSTEM_DRIVE_FOLDERS = frozenset({"users", "windows"})


def root_mounts(store: Store, key: str = "", workspaces: Iterable[str] = ()) -> list[Mount]:
    """Where the root and each drive lie, given that the folder `key` is laid out like a root."""
    top = store.listing(key) or {}
    drives = _drive_folders(store, key, top)
    if not drives and (letter := _bare_drive(top, workspaces)):
        drives[letter] = key
    if "mnt" in top and top["mnt"].kind is Kind.FOLDER:  # where WSL shows the drives
        mnt = child_key(key, "mnt")
        drives = _drive_folders(store, mnt, store.listing(mnt) or {}) | drives
    return [Mount("/", store, key), *(Mount(f"{letter}:/", store, folder) for letter, folder in drives.items())]


def _drive_folders(store: Store, key: str, entries: Mapping[str, Entry]) -> dict[str, str]:
    names = [name for name, entry in entries.items() if entry.kind is Kind.FOLDER and _DRIVE_FOLDER.fullmatch(name)]
    if any(name.lower() in _SYSTEM_DRIVE_FOLDERS for name in entries) and not {"C", "c", "C:", "c:"} & set(names):
        return {}  # a drive that happens to hold a folder with a name of one letter
    return {name[0].upper(): child_key(key, name) for name in sorted(names, reverse=True)}


def _bare_drive(top: Mapping[str, Entry], workspaces: Iterable[str]) -> str | None:
    """The one drive whose top this is. Were it to stand for every drive, it would vouch for those never copied."""
    names = {name.lower() for name in top}
    if names & _SYSTEM_DRIVE_FOLDERS:
        return "C"
    for root, beneath in map(paths.split, workspaces):
        if root[1:] == ":/" and beneath and beneath[0].lower() in names:
            return root[0]
    return None
