"""Paths of the affected machine, which need not be the kind of machine that examines them.

A *canonical* path is absolute and has forward slashes: `/home/a/x`, `C:/Users/a/x`, `//host/share/x`.
A *native* path is spelled as that machine spells it, and is what records and tables hold.
"""

import re
from collections.abc import Iterator

JUNCTION = "\\??\\"  # how the target of a junction begins, as Windows stores it

_DRIVE = re.compile(r"[A-Za-z]:(?:[\\/]|$)")
_VERBATIM = re.compile(r"(?:\\\\[?.]\\|\\\?\?\\|//[?.]/(?=[a-z]:|UNC/))(UNC[\\/])?", re.I)
_ON_A_DRIVE = re.compile(r"[A-Za-z]:(?![\\/])")
_WSL_DRIVE = re.compile(r"/mnt/([a-z])(?:/|$)")
# A bare `/c` is far more often a switch than Git Bash's name for a drive.
_OTHER_DRIVE_NAME = re.compile(r"/(?:mnt|cygdrive)/([a-z])(?:/|$)|/([A-Za-z])/")
_OWN_SHARE = re.compile(r"//(?:localhost|127\.0\.0\.1)/([a-z])\$(?:/|$)", re.I)
_NULL_DEVICE = re.compile(r"(?:\\\\\.\\|(?!\\\\\?).*[\\/])?nul:?", re.I)
_ROOT = re.compile(r"[A-Z]:/|//[^/]+/[^/]+/?|/")


def is_windows(path: str) -> bool:
    """Whether an absolute path, native or canonical, lies on a drive or a share."""
    return bool(_DRIVE.match(path)) if path[1:2] == ":" else path[:2] in ("\\\\", "//")


def ignores_case(path: str) -> bool:
    """Whether a canonical path lies on a Windows drive or share, as Windows or WSL names it."""
    return bool(_WSL_DRIVE.match(path)) if path[:5] == "/mnt/" else is_windows(path)


def is_null_device(word: str) -> bool:
    """On Windows, every folder has a `NUL`."""
    return bool(_NULL_DEVICE.fullmatch(word))


def from_wsl(path: str) -> str:
    """`/mnt/c/x` as `C:/x`. Any other path stays as it is."""
    return f"{drive[1].upper()}:/{path[drive.end() :]}" if (drive := _WSL_DRIVE.match(path)) else path


def to_wsl(path: str) -> str:
    return f"/mnt/{path[0].lower()}/{path[3:]}".rstrip("/") if _DRIVE.match(path) else path


def canonical(path: str, cwd: str = "/") -> str:
    """`path` made absolute against the canonical `cwd`. `..` is removed by name, and stops at the root."""
    if _is_tidy(path := absolute(path, cwd)) and "/." not in path:
        return path
    root, names = split(path)
    kept: list[str] = []
    for name in names:
        if name == "..":
            del kept[-1:]
        elif name != ".":
            kept.append(name)
    return root + "/".join(kept)


def absolute(path: str, cwd: str = "/") -> str:
    """Like `canonical`, but `.` and `..` stay, for a caller that follows links."""
    if cwd[:1] == "/" and cwd[:2] != "//" and "\\" not in path and ":" not in path and path[:2] != "//":
        return path if path[:1] == "/" else join(cwd, path)  # nothing of Windows in it
    if verbatim := _VERBATIM.match(path):
        path = ("\\\\" if verbatim[1] else "") + path[verbatim.end() :]
    if not (_DRIVE.match(path) or path.startswith("\\\\") or is_windows(cwd)):
        return "/" + path.lstrip("/") if path.startswith("/") else join(cwd, path)
    if drive := _OTHER_DRIVE_NAME.match(path) or _OWN_SHARE.match(path.replace("\\", "/")):
        path = f"{drive[drive.lastindex or 1]}:/{path[drive.end() :]}"
    path = path.replace("\\", "/")
    if _ON_A_DRIVE.match(path):  # each drive has a working folder, which is its root until a `cd`
        path = (path[2:] or ".") if path[:2].upper() == cwd[:2] else f"{path[:2]}/{path[2:]}"
    if not verbatim:
        path = _trimmed(path)
    if _DRIVE.match(path):
        return f"{path[0].upper()}:/{path[3:]}"
    if path.startswith("//"):
        return path
    return split(cwd)[0] + path.lstrip("/") if path.startswith("/") else join(cwd, path)


def _trimmed(path: str) -> str:
    """Windows drops one dot from the end of a folder's name, and all dots and spaces from the end of a path."""
    *folders, last = path.split("/")
    folders = [name[:-1] if name.endswith(".") and name[-2:-1] not in ("", ".") else name for name in folders]
    return "/".join([*folders, last if last in (".", "..") else last.rstrip(". ")])


def native(path: str) -> str:
    return path.replace("/", "\\") if is_windows(path) else path


def split(path: str) -> tuple[str, list[str]]:
    """The root, with its closing slash, and the names beneath it."""
    if _is_tidy(path):
        return "/", path[1:].split("/")
    root = match[0] if (match := _ROOT.match(path)) else ""
    return root.rstrip("/") + "/", [name for name in path[len(root) :].split("/") if name]


def _is_tidy(path: str) -> bool:
    """A POSIX path in which one slash stands before each name. Most are, and they need no regular expression."""
    return path[:1] == "/" and path[-1] != "/" and "//" not in path


def join(folder: str, name: str) -> str:
    return folder + name if folder[-1:] == "/" else f"{folder}/{name}"


def parent(path: str) -> str:
    """A root is its own parent."""
    if _is_tidy(path):
        return path.rpartition("/")[0] or "/"
    root, names = split(path)
    return root + "/".join(names[:-1])


def upwards(path: str) -> Iterator[str]:
    """The path, and each folder above it."""
    yield path
    while (above := parent(path)) != path:
        yield (path := above)


def basename(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies beneath it."""
    if ignores_case(folder):
        path, folder = path.lower(), folder.lower()
    return path == folder or path.startswith(join(folder, ""))


def relative(path: str, folder: str) -> str:
    """The part of `path` beneath `folder`, which must hold it. Empty for the folder itself."""
    return path[len(folder) :].lstrip("/")
