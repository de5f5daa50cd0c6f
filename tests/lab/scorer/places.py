"""Paths as the judges compare them. The product's own helpers are not used, so that their faults show."""

import re
from fnmatch import fnmatchcase
from pathlib import Path


def with_forward_slashes(json_text: bytes) -> bytes:
    return re.sub(rb'"[A-Za-z]:\\\\[^"]*"', lambda path: path[0].replace(b"\\\\", b"/"), json_text)


def under(root: Path, path: str) -> Path:
    """A drive is a folder at the top of a disk."""
    return root / re.sub(r"^([A-Za-z]):/", r"\1/", path).lstrip("/")


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def covers(row: dict, path: str) -> bool:
    """Whether a file row speaks of this path: it names it, or a folder above it and a pattern that fits."""
    folder, pattern = row["path"].rstrip("/"), row.get("pattern") or ""
    on_windows = folder[1:2] == ":"
    if on_windows:
        folder, pattern, path = folder.lower(), pattern.lower(), path.lower()
    if not is_within(path, folder):
        return False
    if not pattern:
        return True
    names, globs = path[len(folder) + 1 :].split("/"), pattern.split("/")
    if globs[0] == "**":
        return any(fnmatchcase(name, globs[-1]) for name in names)
    is_hidden = not on_windows and names[0].startswith(".") and not pattern.startswith(".")
    return not is_hidden and len(names) >= len(globs) and all(map(fnmatchcase, names, globs))
