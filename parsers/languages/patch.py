"""The format of Codex's `apply_patch`, as in https://github.com/openai/codex/tree/main/codex-rs/apply-patch

    *** Begin Patch
    *** Update File: src/app.py
    *** Move to: src/main.py
    @@ def main():
    -    old()
    +    new()
    *** Delete File: notes.txt
    *** End Patch

This follows Codex 0.177. Earlier releases wrote a hunk's context as the patch spelled it, and always with LF.
"""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import accumulate, islice

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.hunks import MarkedLines
from parsers.light import light_by_name

MAX_LENGTH = 4_000_000
MAX_FILES = 10_000
MAX_HUNKS = 2_000  # for one file, all of which each hunk may have to search

_HEADER = re.compile(r"\*\*\* (Add|Delete|Update) File: (.+)")
_MOVE = "*** Move to: "
_HUNK_MARKS = ("", " ", "-", "+")
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)")
_LINE_END = re.compile(r"\r\n?|\n")
_HEREDOC_OPENERS = ("<<EOF", "<<'EOF'", '<<"EOF"')
_ASCII_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u00a0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000", " ")
)
# Codex searches the whole file under each of these in turn.
_LOOSENINGS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_ASCII_PUNCTUATION),
)


class Action(StrEnum):
    ADD = "add"
    DELETE = "delete"
    UPDATE = "update"


@light_by_name
class Hunk(MarkedLines):
    """Its lines have no line ends."""

    anchor: str | None = None  # the text after `@@`: a line somewhere above the change
    at_end: bool = False


@light_by_name
class FilePatch:
    action: Action
    path: str
    moved_to: str | None = None
    content: str | None = None  # of an added file
    hunks: tuple[Hunk, ...] = ()


def parse_patch(text: str) -> tuple[FilePatch, ...]:
    """Any ParseError but a LimitError means that Codex would refuse the patch, and so change nothing."""
    if len(text) > MAX_LENGTH:
        raise LimitError(f"the patch is longer than {MAX_LENGTH:,} characters")
    lines = deque(line.removesuffix("\r") for line in text.strip().split("\n"))
    if len(lines) >= 4 and lines[0] in _HEREDOC_OPENERS and lines[-1].endswith("EOF"):
        lines.popleft()
        lines.pop()
    if lines.popleft().strip() != "*** Begin Patch":
        raise ParseError("the patch does not start with `*** Begin Patch`")
    if not lines or lines.pop().strip() != "*** End Patch":
        raise ParseError("the patch does not end with `*** End Patch`", len(text), incomplete=True)
    if lines and lines[0].lstrip().startswith("*** Environment ID:"):
        lines.popleft()
    patches: list[FilePatch] = []
    while lines:
        if len(patches) == MAX_FILES:
            raise LimitError(f"the patch names more than {MAX_FILES:,} files")
        line = lines.popleft()
        if header := _HEADER.fullmatch(line.strip()):
            patches.append(_file_patch(Action(header[1].lower()), header[2], lines))
        else:
            raise ParseError("a line of the patch belongs to no file or hunk", text.find(f"\n{line}") + 1)
    return tuple(patches)


def _file_patch(action: Action, path: str, lines: deque[str]) -> FilePatch:
    if action is Action.DELETE:
        return FilePatch(action=action, path=path)
    if action is Action.ADD:
        content = "".join(f"{line[1:]}\n" for line in _take_while(lines, ("+",)))
        return FilePatch(action=action, path=path, content=content)
    moved_to = lines.popleft().removeprefix(_MOVE).rstrip() if lines and lines[0].startswith(_MOVE) else None
    hunks = tuple(islice(_hunks(lines), MAX_HUNKS + 1))
    if len(hunks) > MAX_HUNKS:
        raise LimitError(f"the patch has more than {MAX_HUNKS:,} hunks for {path}")
    if not hunks or not all(hunk.lines for hunk in hunks):
        raise ParseError(f"the patch has an empty hunk for {path}")
    return FilePatch(action=action, path=path, moved_to=moved_to, hunks=hunks)


def _hunks(lines: deque[str]) -> Iterator[Hunk]:
    first = True
    while lines:
        marker = lines[0].rstrip()
        if not marker and not first:
            lines.popleft()
            continue
        if marker == "@@" or marker.startswith("@@ "):
            lines.popleft()
            anchor = marker[3:] or None
        elif first and lines[0][:1] in _HUNK_MARKS:
            anchor = None
        else:
            return
        body = tuple(line or " " for line in _take_while(lines, _HUNK_MARKS))
        at_end = bool(lines) and lines[0].rstrip() == "*** End of File"
        if at_end:
            lines.popleft()
        first = False
        yield Hunk(lines=body, anchor=anchor, at_end=at_end)


def _take_while(lines: deque[str], marks: tuple[str, ...]) -> Iterator[str]:
    while lines and lines[0][:1] in marks:
        yield lines.popleft()


def apply_hunks(old: str, hunks: Sequence[Hunk]) -> str | None:
    """The file as Codex leaves it, or None if a hunk does not fit."""
    file = _File(old)
    places = file.places(hunks)
    return None if places is None else file.edited(places)


def revert_hunks(new: str, hunks: Sequence[Hunk]) -> str | None:
    """The file before the hunks, or None if they do not fit or could have been at more than one place.

    A patch does not record a missing last line end, nor white space that Codex overlooked in a removed line.
    """
    swapped = str.maketrans("+-", "-+")
    inverse = [
        replace(
            hunk,
            lines=tuple(line[0].translate(swapped) + line[1:] for line in hunk.lines),
            at_end=hunk.at_end or not hunk.old_lines,
        )
        for hunk in hunks
    ]
    if not all(hunk.old_lines or hunk.at_end or not new for hunk in inverse):
        return None
    file = _File(new)
    places = file.places(inverse)
    if places is None or file.could_be_later(places):
        return None
    old = file.edited(places)
    return old if apply_hunks(old, hunks) == file.edited([]) else None


_Place = tuple[int, Hunk]


class _File:
    """Lines are searched as one string, which keeps the search linear however much they repeat."""

    def __init__(self, text: str) -> None:
        self._line_end = end[0] if (end := _LINE_END.search(text)) else "\n"
        text += self._line_end * (text[-1:] not in "\r\n")
        if "\r" in text:
            self._ended_lines: list[str] = _LINE.findall(text)
            self._lines = [line.rstrip("\r\n") for line in self._ended_lines]
        else:
            self._lines = text.split("\n")[:-1]
            self._ended_lines = [line + "\n" for line in self._lines]
        self._texts: dict[Callable[[str], str], tuple[str, list[int]]] = {}

    def places(self, hunks: Sequence[Hunk]) -> list[_Place] | None:
        places = []
        cursor = 0
        for hunk in hunks:
            if hunk.anchor is not None:
                if (anchor := self._find([hunk.anchor], cursor)) is None:
                    return None
                cursor = anchor + 1
            if not hunk.old_lines:
                places.append((len(self._lines), hunk))
                continue
            start = self._find(hunk.old_lines, cursor, at_end=hunk.at_end)
            if start is None and not hunk.old_lines[-1]:
                hunk = _without_last_blank(hunk)
                start = self._find(hunk.old_lines, cursor, at_end=hunk.at_end)
            if start is None:
                return None
            places.append((start, hunk))
            cursor = start + len(hunk.old_lines)
        return sorted(places, key=lambda place: place[0])

    def could_be_later(self, places: list[_Place]) -> bool:
        """Whether some hunk also fits further down, and still above the next one."""
        text, offsets = self._loosened(str.rstrip)
        limits = [start for start, _ in places[1:]] + [len(self._lines)]
        return any(
            text.find(_joined(hunk.old_lines, str.rstrip), offsets[start] + 1, offsets[limit] + 1) >= 0
            for (start, hunk), limit in zip(places, limits, strict=False)
            if hunk.old_lines
        )

    def edited(self, places: list[_Place]) -> str:
        result: list[str] = []
        cursor = 0
        for start, hunk in places:
            result += self._ended_lines[cursor:start]
            cursor = start
            for line in hunk.lines:
                if line[0] == "+":
                    result.append(line[1:] + self._line_end)
                    continue
                if line[0] == " ":
                    result.append(self._ended_lines[cursor])
                cursor += 1
        return "".join(result + self._ended_lines[cursor:])

    def _find(self, wanted: list[str], start: int, *, at_end: bool = False) -> int | None:
        if not wanted:
            return start
        if at_end:
            start = max(start, len(self._lines) - len(wanted))
        for loosen in _LOOSENINGS:
            text, offsets = self._loosened(loosen)
            if (found := text.find(_joined(wanted, loosen), offsets[start])) >= 0:
                return bisect_left(offsets, found)
        return None

    def _loosened(self, loosen: Callable[[str], str]) -> tuple[str, list[int]]:
        if loosen not in self._texts:
            lines = list(map(loosen, self._lines))
            offsets = accumulate([len(line) + 1 for line in lines], initial=0)
            self._texts[loosen] = "\n".join(["", *lines, ""]), list(offsets)
        return self._texts[loosen]


def _joined(lines: list[str], loosen: Callable[[str], str]) -> str:
    return "\n".join(["", *map(loosen, lines), ""])


def _without_last_blank(hunk: Hunk) -> Hunk:
    """A blank line at the end of a hunk may stand for the file's last line end."""
    lines = list(hunk.lines)
    for other_side in "+-":
        last = max((index for index, line in enumerate(lines) if line[0] != other_side), default=None)
        if last is not None and not lines[last][1:]:
            lines[last : last + 1] = [other_side] if lines[last] == " " else []
    return replace(hunk, lines=tuple(lines))
