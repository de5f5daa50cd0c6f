"""Tells a folder that was really copied from a skeleton, which only leads to the part that was.

Nothing in a copy records this, so it is judged by looks. In doubt a folder is a skeleton: the analysis then relies on
the commands alone, whereas the opposite mistake would report files as lost that were merely not copied.
"""

import re
from collections.abc import Mapping

from parsers import paths
from parsers.snapshots.interface import Entry, Kind

_HOLDS_HOMES_OR_VOLUMES = re.compile(
    r"/(?:home|Users|mnt|media|Volumes|var/home|mnt/[a-z]/Users)|[A-Z]:/(?i:users)",
)
_HOME = re.compile(r"(?:/home|/Users|/var/home|/mnt/[a-z]/Users|[A-Z]:/(?i:users))/[^/]+|/root|/var/root")
_LEFT_OUT_OF_IMAGES = frozenset({"dev", "home", "media", "mnt", "private", "proc", "run", "sys", "tmp", "Users"})
_COLLECTED_APART = frozenset({".codex", ".DS_Store"})  # the logs travel with any copy, and Finder litters it


def is_home(folder: str) -> bool:
    return bool(_HOME.fullmatch(folder))


def is_skeleton(folder: str, entries: Mapping[str, Entry]) -> bool:
    """For a folder that is not known to lie within a copied one."""
    if folder == "/" or _HOLDS_HOMES_OR_VOLUMES.fullmatch(folder):
        return True
    if not entries:  # emptied, unless it is only where another volume would be mounted
        return paths.parent(folder) in (folder, "/", "/mnt", "/media", "/Volumes")
    own = [entry for name, entry in entries.items() if name not in _COLLECTED_APART]
    if ".git" in entries or any(entry.kind is not Kind.FOLDER for entry in own):
        return False
    return len(own) <= 1 or paths.parent(folder) == folder


def root_would_hold(name: str, entries: Mapping[str, Entry]) -> bool:
    """Whether a root with these entries is the image of a whole system, and would have had a folder of this name."""
    return "etc" in entries and "usr" in entries and name not in _LEFT_OUT_OF_IMAGES
