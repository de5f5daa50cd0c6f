"""The entries of an index file that lies outside any readable repository, such as the one in a backup.

Versions 2 to 4, as https://git-scm.com/docs/index-format describes them.
"""

import hashlib
import struct

from parsers.git.files import decode_name
from parsers.git.objects import IndexEntry

_HEADER = struct.Struct(">4sII")
_STAT = struct.Struct(">8xII8xI8xI")
_EXTENDED = 0x4000
_FOLDER_MODE = 0o040000


def parse_index(content: bytes) -> dict[str, IndexEntry] | None:
    """None for a file that is damaged, or that does not list every path itself (a split or a sparse index)."""
    id_size = 32 if hashlib.sha256(content[:-32]).digest() == content[-32:] else 20
    entries, at, name = {}, _HEADER.size, b""
    try:
        signature, version, count = _HEADER.unpack_from(content)
        if signature != b"DIRC" or version not in (2, 3, 4):
            return None
        for _ in range(count):
            seconds, nanoseconds, mode, size = _STAT.unpack_from(content, at)
            flags_at = at + _STAT.size + id_size
            start = flags_at + (4 if struct.unpack_from(">H", content, flags_at)[0] & _EXTENDED else 2)
            if version == 4:
                dropped, start = _offset(content, start)
                name = name[: len(name) - dropped] + content[start : (end := content.index(0, start))]
                at = end + 1
            else:
                name = content[start : (end := content.index(0, start))]
                at += (end - at + 8) & ~7
            if mode == _FOLDER_MODE or len(name) > 4096 or {b"", b".", b".."} & set(name.split(b"/")):
                return None
            blob = content[flags_at - id_size : flags_at].hex()
            entries[decode_name(name)] = IndexEntry(mode=mode, id=blob, size=size, mtime=seconds + nanoseconds / 1e9)
    except (struct.error, ValueError, IndexError):
        return None
    return None if content.startswith(b"link", at) else entries


def _offset(content: bytes, at: int) -> tuple[int, int]:
    """A number in git's variable-width spelling, and the place after it."""
    value = content[at] & 0x7F
    while content[at] & 0x80 and value < 2**32:
        at += 1
        value = ((value + 1) << 7) | (content[at] & 0x7F)
    return value, at + 1
