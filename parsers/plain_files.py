"""Opening a file of the evidence. Since it was looked up, it or a folder above it may have been swapped."""

import errno
import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_NOCTTY", "O_BINARY"))
_BLOCK = 1 << 20


def open_plain(path: Path, buffering: int = -1) -> BinaryIO:
    """Raises `OSError` unless it is a regular file with no link on the way to it. A pipe cannot make it wait."""
    refuse_links(str(path.parent))
    if not stat.S_ISREG(path.lstat().st_mode):  # merely opening a device can set it going
        raise _not_regular()
    return os.fdopen(open_descriptor(str(path))[0], "rb", buffering)


def open_descriptor(path: str) -> tuple[int, int]:
    """With the file's size. The folders above it are the caller's to check."""
    descriptor = os.open(path, _FLAGS)
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise _not_regular()
    return descriptor, status.st_size


def refuse_links(folder: str, beneath: str = "") -> None:
    while len(folder) > len(beneath) and (parent := os.path.dirname(folder)) != folder:  # noqa: PTH120 - Path is slow
        if stat.S_ISLNK(os.lstat(folder).st_mode):
            raise OSError(errno.ELOOP, "a folder above it has become a link")
        folder = parent


def blocks(descriptor: int, size: int) -> Iterator[bytes]:
    """No more than `size` bytes, since a file may grow as fast as it is read."""
    while size > 0 and (block := os.read(descriptor, min(size, _BLOCK))):
        size -= len(block)
        yield block


def plain_blocks(path: Path) -> Iterator[bytes]:
    """To the length that the file had when it was opened."""
    with open_plain(path) as file:
        yield from blocks(file.fileno(), os.fstat(file.fileno()).st_size)


def plain_hash(path: Path) -> str:
    digest = hashlib.sha256()
    for block in plain_blocks(path):
        digest.update(block)
    return digest.hexdigest()


def _not_regular() -> OSError:
    return OSError(errno.EINVAL, "it is not a regular file")
