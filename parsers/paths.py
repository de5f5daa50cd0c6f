"""Paths of the affected machine, which need not be the kind of machine that examines them.

A *canonical* path is absolute and has forward slashes: `/home/a/x`, `C:/Users/a/x`, `//host/share/x`.
A *native* path is spelled as that machine spells it, and is what records and tables hold.
"""

import re

_DRIVE = re.compile(r"[A-Za-z]:(?:[\\/]|$)")
_VERBATIM = re.compile(r"\\\\[?.]\\(UNC\\)?")
_ROOT = re.compile(r"[A-Z]:/|//[^/]+/[^/]+/?|/")


def is_windows(path: str) -> bool:
    """Whether an absolute path, native or canonical, lies on a drive or a share."""
    return bool(_DRIVE.match(path)) or path.startswith(("\\\\", "//"))


def canonical(path: str, cwd: str = "/") -> str:
    """`path` made absolute against the canonical `cwd`. `..` is removed by name, and stops at the root."""
    root, names = split(absolute(path, cwd))
    kept: list[str] = []
    for name in names:
        if name == "..":
            del kept[-1:]
        elif name != ".":
            kept.append(name)
    return root + "/".join(kept)


def absolute(path: str, cwd: str = "/") -> str:
    """Like `canonical`, but `.` and `..` stay, for a caller that follows links."""
    if verbatim := _VERBATIM.match(path):
        path = ("\\\\" if verbatim[1] else "") + path[verbatim.end() :]
    if _DRIVE.match(path):
        return f"{path[0].upper()}:/" + path[3:].replace("\\", "/")
    if path.startswith("\\\\") or is_windows(cwd):
        path = path.replace("\\", "/")
        if path.startswith("//"):
            return path
    return split(cwd)[0] + path.lstrip("/") if path.startswith("/") else join(cwd, path)


def native(path: str) -> str:
    return path.replace("/", "\\") if is_windows(path) else path


def split(path: str) -> tuple[str, list[str]]:
    """The root, with its closing slash, and the names beneath it."""
    root = match[0] if (match := _ROOT.match(path)) else ""
    return root.rstrip("/") + "/", [name for name in path[len(root) :].split("/") if name]


def join(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


def parent(path: str) -> str:
    """A root is its own parent."""
    root, names = split(path)
    return root + "/".join(names[:-1])


def basename(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies beneath it."""
    if is_windows(folder):
        path, folder = path.lower(), folder.lower()
    return path == folder or path.startswith(join(folder, ""))


def relative(path: str, folder: str) -> str:
    """The part of `path` beneath `folder`, which must hold it. Empty for the folder itself."""
    return path[len(folder) :].lstrip("/")
