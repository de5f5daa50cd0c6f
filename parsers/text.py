"""Text files as Windows programs save them."""

import codecs
import re

_SAMPLE = 4096
_SHORTEST_UNMARKED = 8
_WIDE_RUN = re.compile(rb"(?:\xff\xfe)?((?:[^\0]\0){4,}+)")
_WIDE_LINE_END = b"\n\0"


def wide_encoding(data: bytes) -> str | None:
    """The codec, if it is UTF-16 or UTF-32. With no byte order mark: UTF-16, mostly Latin, with no NUL."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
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
    return _decode(data).rstrip("\0").replace("\n\ufeff", "\n")  # left by a crash, and by joining files


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    """PowerShell's `>>` appends UTF-16 to any file, and other programs append UTF-8 to one of its own."""
    codec = wide_encoding(data)
    if codec == "utf-32":
        return data.decode(codec, "replace")
    if codec == "utf-16" or (codec and b"\0" in data[:2]):
        wide, line_end, appended = data.rpartition(_WIDE_LINE_END)
        if line_end and appended.endswith(b"\n") and b"\0" not in appended:
            return (wide + line_end).decode(codec, "replace") + _decode_narrow(appended)
        return data[: len(data) // 2 * 2].decode(codec, "replace")
    if b"\0" in data:
        data = _WIDE_RUN.sub(lambda run: run[1].decode("utf-16-le").encode(), data)
    return _decode_narrow(data)


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
