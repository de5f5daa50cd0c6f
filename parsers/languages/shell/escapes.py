"""Backslash escapes, as bash reads them in `$'...'`, in `echo -e` or `%b`, and in the format of `printf`."""

import re
import sys
from typing import Literal

Style = Literal["ansi-c", "echo", "printf"]

_LETTERS = dict(zip("abeEfnrtv", "\a\b\x1b\x1b\f\n\r\t\v", strict=True))
_HEX = "[0-9A-Fa-f]"


def _escapes(octal: str, others: str) -> re.Pattern[str]:
    byte = rf"\\(?:{octal}|x{_HEX}{{1,2}})"
    # Unless the group is atomic, Debian 12's Python 3.11.2 keeps the start of a repeat that failed.
    return re.compile(rf"(?P<bytes>(?>{byte})++)|\\(?:u{_HEX}{{1,4}}|U{_HEX}{{1,8}}|[abeEfnrtv\\]|{others})", re.DOTALL)


_ESCAPES = {
    "ansi-c": _escapes("[0-7]{1,3}", r"""['"?]|c(?:\\\\|[ -~])"""),
    "echo": _escapes("0[0-7]{0,3}", "c.*"),
    "printf": _escapes("[0-7]{1,3}", """['"?]"""),
}


def unescape(text: str, style: Style) -> str:
    """Bytes are decoded as file names are. The text ends at `\\c` for `echo`, and at a NUL for `ansi-c`."""
    result = _ESCAPES[style].sub(lambda escape: _meaning(escape, style), text)
    return result.partition("\0")[0] if style == "ansi-c" else result


def _meaning(escape: re.Match[str], style: Style) -> str:
    if escape["bytes"]:
        codes = escape["bytes"].split("\\")[1:]
        values = (int(code[1:], 16) if code[0] == "x" else int(code, 8) % 256 for code in codes)
        return bytes(values).decode(errors="surrogateescape")
    letter, rest = escape[0][1], escape[0][2:]
    if letter in "uU":
        code = int(rest, 16)
        return chr(code) if code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else "\N{REPLACEMENT CHARACTER}"
    if letter == "c":
        return "" if style == "echo" else "\x7f" if rest == "?" else chr(ord(rest[0]) & 0x1F)
    return _LETTERS.get(letter, letter)
