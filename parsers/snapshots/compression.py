"""Reading through whatever compresses a file, within bounds."""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable
from io import BufferedIOBase
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)
MAX_RATIO = 200  # source code shrinks about 5 times, logs about 20, and a bomb 1,000 or more
ALWAYS_UNPACKED = 512 << 20
_OPENERS: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
}


def open_compressed(path: Path) -> BufferedIOBase | None:
    """None for a file that is not compressed."""
    with path.open("rb") as file:
        head = file.read(8)
    return next((opener(path) for magic, opener in _OPENERS.items() if head.startswith(magic)), None)


def unpacking_limit(path: Path) -> int:
    return max(ALWAYS_UNPACKED, MAX_RATIO * path.stat().st_size)
