"""Values that PowerShell broke or cut to fit its tables, lists and error messages to the console."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from parsers.secrets.encodings import Decoded, Span

ELLIPSES = ("...", "…")  # of 5.1 and of 7
# An entry of a list that goes on in the next line, the rule of a table, or an error.
TRIGGER = r"(?:^|[\r\n])[^\s:][^:\r\n]* : [^\r\n]*[\r\n]+ |\n *--+(?: +-+)* *\r*\n|\+ FullyQualifiedErrorId"

_NARROWEST_CONSOLE = 59
_USUAL_MARGINS = (79, 80, 119, 120)
_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r|\Z)")
_RULE = re.compile(r" *--+(?: +-+)* *")
_HAS_RULE = re.compile(r"\n *--+(?: +-+)* *\r*\n")
_LABEL = re.compile(r"[^\s:][^:]{0,80} : ")
_NEW_SETTING = re.compile(r"[A-Z][A-Z0-9_]{2,}=[^=\s]|-----")
_ERROR_RECORD = "+ FullyQualifiedErrorId"
_ERROR_FIELD = ("At ", "+ ", " ")


def unwrapped(text: str) -> Decoded | None:
    """The text with its broken words joined, and without the marks of cut cells. None if it has neither."""
    if not (" : " in text or ("--" in text and _HAS_RULE.search(text))) or not (dropped := list(_layout(text))):
        return None
    kept = ((start, end) for (_, start), (end, _) in pairwise([(0, 0), *dropped, (len(text), 0)]) if start < end)
    pieces = [(text[start:end], start, end) for start, end in kept]
    offsets = [0, *accumulate(len(piece[0]) for piece in pieces)]
    return Decoded(text="".join(piece[0] for piece in pieces), encoding="wrapping", offsets=offsets, pieces=pieces)


def _layout(text: str) -> Iterator[Span]:
    """What the formatting added."""
    has_errors = _ERROR_RECORD in text
    table: int | None = None  # where the last column starts
    label: int | None = None  # where the value of a list's entry starts
    for this, following in pairwise(_LINE.finditer(text)):
        line, rest = this[0].rstrip(), following[0].rstrip()
        if not line:
            table = label = None
        elif line.endswith("-") and _RULE.fullmatch(line):
            table = line.rfind(" ") + 1
        elif not line.startswith(" "):
            label = entry.end() if table is None and (entry := _LABEL.match(line)) else None
        if len(line) < _NARROWEST_CONSOLE:
            continue
        end, indent = this.start() + len(line), len(rest) - len(rest.lstrip(" "))
        if table is not None and line.endswith(ELLIPSES):
            yield end - (1 if line.endswith("…") else 3), end
        elif indent and indent in (table, label) and _is_broken(line, rest, indent):
            yield end, following.start() + indent
        elif has_errors and _goes_on(this[0].rstrip("\r\n"), rest):
            yield end, following.start()


def _goes_on(line: str, rest: str) -> bool:
    """An error's line that was broken between words ends in a space."""
    return len(line) in _USUAL_MARGINS and not line.endswith(" ") and bool(rest) and not rest.startswith(_ERROR_FIELD)


def _is_broken(line: str, rest: str, column: int) -> bool:
    """At a margin that is not a usual one, only a word too long for the column shows that the line was full."""
    if len(rest) > len(line) or _NEW_SETTING.match(rest, column) or line.endswith("-----"):
        return False
    word = line.rpartition(" ")[2] + rest[column:].partition(" ")[0]
    return len(line) in _USUAL_MARGINS or len(word) > len(line) - column
