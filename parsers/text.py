"""Text files as Windows programs save them."""

import codecs

_SAMPLE = 4096
_SHORTEST_UNMARKED = 8


def wide_encoding(data: bytes) -> str | None:
    """The codec, if the bytes are UTF-16. Without a byte order mark, most characters must be Latin, and none NUL."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    sample = data[:_SAMPLE]
    if len(sample) < _SHORTEST_UNMARKED or b"\0" not in sample:
        return None
    for codec, high in (("utf-16-le", sample[1::2]), ("utf-16-be", sample[::2])):
        if 2 * high.count(0) > len(high) and "\0" not in sample.decode(codec, "replace"):
            return codec
    return None


def decode(data: bytes) -> str:
    """Windows PowerShell's `>` saves UTF-16, and its `Set-Content` the ANSI code page."""
    if codec := wide_encoding(data):
        return data.decode(codec, "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
