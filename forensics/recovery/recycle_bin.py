"""The notes of Windows' Recycle Bin. `$I<id>` tells where `$R<id>`, a file or a whole folder, came from."""

import struct

from parsers import paths

_HEADER = struct.Struct("<QQQ")  # version, size, time of removal
_PATH_AT = {1: _HEADER.size, 2: _HEADER.size + 4}  # since Windows 10, the path's length stands before it
_TICKS_PER_SECOND = 10**7
_SECONDS_BEFORE_1970 = 11_644_473_600  # from 1601


def read_note(note: bytes) -> tuple[str, float] | None:
    """The canonical path and the time of removal. None if the note is damaged."""
    if len(note) < _HEADER.size:
        return None
    version, _, ticks = _HEADER.unpack_from(note)
    if version not in _PATH_AT:
        return None
    spelled = note[_PATH_AT[version] :].decode("utf-16-le", "replace")
    path, end, _ = spelled.partition("\0")
    if not end or not paths.is_windows(path):
        return None
    return paths.canonical(path), ticks / _TICKS_PER_SECOND - _SECONDS_BEFORE_1970
