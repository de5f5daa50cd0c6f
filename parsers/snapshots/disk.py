"""A local folder as a store. Nothing but a regular file is ever opened, and no link is followed."""

import hashlib
import ntpath
import os
import stat
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from parsers.plain_files import blocks, open_descriptor, refuse_links
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.store import child_key

_FILE = Kind.FILE
_KINDS = {stat.S_IFDIR: Kind.FOLDER, stat.S_IFLNK: Kind.LINK}
_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT, which `lstat` reports as a folder
# A name from another kind of machine must not be read as a path, a drive or a stream on this one.
_SEPARATORS = frozenset("\0/\\:" if sys.platform == "win32" else "\0/")


class DiskStore:
    def __init__(self, top: Path, closed: Collection[str] = ()) -> None:
        """The folders whose keys are in `closed` are treated as unreadable."""
        self._prefix = str(top).rstrip(os.sep) + os.sep
        self._system_prefix = verbatim(str(top.absolute())) if sys.platform == "win32" else self._prefix
        self._closed = closed
        self._last_checked: tuple[str, int, int] | None = None

    def local(self, key: str) -> Path:
        return Path(self._prefix + key)

    def lookup(self, folder: str, name: str) -> Entry | None:
        if name in ("", ".", "..") or not _SEPARATORS.isdisjoint(name) or folder in self._closed:
            return None
        path = self._at(child_key(folder, name))
        try:
            return _entry(path, os.lstat(path))
        except (OSError, UnicodeError):
            return None

    def listing(self, folder: str) -> Mapping[str, Entry] | None:
        if folder in self._closed:
            return None
        entries = {}
        try:
            self._check(folder)
            with os.scandir(self._at(folder)) as found:
                for item in found:
                    try:
                        entries[item.name] = _entry(item, item.stat(follow_symlinks=False))
                    except FileNotFoundError:
                        continue  # a live disk changes while it is listed
        except OSError:
            return None
        return entries

    def is_complete(self, folder: str) -> bool:
        if folder in self._closed or not os.access(self._at(folder), os.R_OK | os.X_OK):
            return False
        try:  # `access` knows neither Windows' access lists nor macOS's privacy settings
            os.scandir(self._at(folder)).close()
        except OSError:
            return False
        return True

    def content(self, key: str, limit: int) -> bytes | None:
        try:
            file, size = self._open(key)  # a file object costs more than reading a small file
            try:
                return b"".join(blocks(file, size)) if size <= limit else None
            finally:
                os.close(file)
        except OSError:
            return None

    def can_open(self, key: str) -> bool:
        try:
            os.close(self._open(key)[0])
        except OSError:
            return False
        return True

    def digest(self, key: str, algorithm: str) -> str | None:
        digest = hashlib.new(algorithm, usedforsecurity=False)
        try:
            file, size = self._open(key)
            try:
                for block in blocks(file, size):
                    digest.update(block)
            finally:
                os.close(file)
        except OSError:
            return None
        return digest.hexdigest()

    def _open(self, key: str) -> tuple[int, int]:
        self._check(key.rpartition("/")[0])
        return open_descriptor(self._at(key))

    def _check(self, folder: str) -> None:
        """A folder on the way may have become a link. One that is still the one last checked costs a single call."""
        status = os.lstat(path := self._at(folder))
        if (identity := (folder, status.st_dev, status.st_ino)) != self._last_checked or stat.S_ISLNK(status.st_mode):
            refuse_links(path, beneath=self._system_prefix)
            self._last_checked = identity

    def _at(self, key: str) -> str:
        return self._system_prefix + key.replace("/", os.sep)


def verbatim(folder: str) -> str:
    """The prefix under which Windows takes names as they are: past 260 characters, with a closing dot, or `nul`."""
    folder = ntpath.normpath(folder).rstrip("\\") + "\\"
    if folder.startswith(("\\\\?\\", "\\\\.\\")):
        return folder
    return "\\\\?\\" + ("UNC" + folder[1:] if folder.startswith("\\\\") else folder)


def _entry(path: str | os.PathLike[str], status: os.stat_result) -> Entry:
    if stat.S_ISREG(mode := status.st_mode):  # most are, and a tuple is made sooner without its constructor
        return tuple.__new__(Entry, (_FILE, status.st_size, status.st_mtime, None, mode & 0o7777))
    kind = _KINDS.get(stat.S_IFMT(mode), Kind.OTHER)
    if kind is Kind.LINK or (sys.platform == "win32" and status.st_reparse_tag == _JUNCTION):
        return Entry(Kind.LINK, None, status.st_mtime, os.readlink(path))  # noqa: PTH115 - Path drops a closing slash
    return Entry(kind, None, status.st_mtime, None, stat.S_IMODE(mode))
