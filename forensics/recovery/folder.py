"""The folder that recovered files go to. Nothing is written outside it, through a link, or over anything."""

import hashlib
import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.evidence.leftovers import remove_stale
from forensics.evidence.new_file import UNFINISHED, unfinished
from forensics.recovery.lines import to_bytes
from parsers import paths

APART = "_recovery"  # holds all that is not a whole file at its own path
_LONGEST_NAME = 255
_LONGEST_PATH = 900  # macOS stops at 1,024, with the folder's own path
_UNUSABLE = re.compile(r"\.{0,2}|.*\0.*", re.DOTALL)
_UNUSABLE_ON_WINDOWS = re.compile(
    r'.*[<>:"\\|?*\0-\x1f].*|.*[. ]|(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\..*)?',
    re.DOTALL | re.IGNORECASE,
)


class Outcome(StrEnum):
    WRITTEN = "written"
    THERE = "already-there"
    IN_THE_WAY = "in-the-way"


def names_for(path: str, *, windows: bool = os.name == "nt") -> list[str] | None:
    """The names beneath the folder for a canonical path, or None if this system cannot use them."""
    root, names = paths.split(path)
    names = [*filter(None, root.replace(":", "").split("/")), *names]
    unusable = _UNUSABLE_ON_WINDOWS if windows else _UNUSABLE
    if not names or names[0].casefold() == APART or len(to_bytes(path)) > _LONGEST_PATH:
        return None
    if any(name.startswith(UNFINISHED) for name in names):  # it would be tidied away
        return None
    is_bad = any(not name or unusable.fullmatch(name) or len(to_bytes(name)) > _LONGEST_NAME for name in names)
    return None if is_bad else names


def plain_name(path: str) -> str:
    """A name that any file system takes, and that no other path gets."""
    digest = hashlib.sha256(path.encode(errors="backslashreplace")).hexdigest()[:12]
    return f"{digest}-{re.sub(r'[^A-Za-z0-9._-]', '_', paths.basename(path)[-80:]).rstrip('.')}"


class Folder:
    def __init__(self, top: Path, *, dry_run: bool, is_evidence: Callable[[Path], bool] = lambda _: False) -> None:
        """The evidence may lie beneath `top`, and a log may name a path that leads into it."""
        self._top, self._dry_run, self._is_evidence = top, dry_run, is_evidence
        self._ours: set[tuple[int, int]] = set()
        self._tidied: set[Path] = set()
        try:
            if os.path.lexists(top) and not top.is_dir():
                raise ForensicsError(f"{top} is not a folder. Give --to a new folder.")
            if not dry_run:
                top.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ForensicsError(f"{top} cannot be made ({error.strerror}). Give --to another place.") from None

    def put(self, names: list[str], content: bytes, *, executable: bool = False) -> Outcome:
        """Raises `OSError` where the names cannot be used, as when one differs only in case from an earlier one."""
        file = self._top
        for name in names[:-1]:
            file /= name
            if not os.path.lexists(file):
                if not self._dry_run:
                    file.mkdir(mode=0o700)
            elif not _is_plain(file, stat.S_IFDIR) or self._is_evidence(file):
                raise NotADirectoryError(file)
        if not self._dry_run and file not in self._tidied:
            self._tidied.add(file)
            remove_stale(file, UNFINISHED)
        file /= names[-1]
        if os.path.lexists(file):
            status = file.lstat()
            if (status.st_dev, status.st_ino) in self._ours or _is_plain(file, stat.S_IFDIR):
                raise FileExistsError(file)
            is_same = _is_plain(file, stat.S_IFREG) and status.st_size == len(content) and file.read_bytes() == content
            if is_same:  # an earlier run wrote it, and this one must give the same names to the rest
                self._ours.add((status.st_dev, status.st_ino))
            return Outcome.THERE if is_same else Outcome.IN_THE_WAY
        if not self._dry_run:
            self._create(file, content, executable)
        return Outcome.WRITTEN

    def _create(self, file: Path, content: bytes, executable: bool) -> None:
        with unfinished(file) as (stream, partial):  # half a file would pass for a whole one
            stream.write(content)
            if executable:
                with suppress(OSError):  # a memory stick may have no modes
                    partial.chmod(0o700)
        status = file.lstat()
        self._ours.add((status.st_dev, status.st_ino))


def _is_plain(path: Path, kind: int) -> bool:
    """Not a link, nor one of Windows' junctions."""
    status = path.lstat()
    is_junction = getattr(status, "st_reparse_tag", 0) & 0x20000000  # the bit of tags that stand for another name
    return stat.S_IFMT(status.st_mode) == kind and not is_junction
