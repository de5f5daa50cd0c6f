"""Which lines of a file a command prints, and how that divides an output that several commands share."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

END = sys.maxsize
NUMBERED = re.compile(r"(?=[ \d]{6}\t) *(\d+)\t")
_LONGEST_SHAPED_LINE = 300
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_NUMBER_IF_ANY = re.compile(rf"(?!\Z)(?:{NUMBERED.pattern})?[^\n]*+\n?")

Spans = tuple[range, ...]  # of line numbers: ascending, and apart
EVERY_LINE: Spans = (range(1, END),)


@dataclass(slots=True, kw_only=True)
class Extent:
    path: str
    spans: Spans = EVERY_LINE
    numbered: bool = False  # each line begins with its number in the file

    def numbers(self) -> Iterator[int]:
        return chain.from_iterable(self.spans)

    def count(self, length: int) -> int:
        """How many lines it prints of a file that has `length`."""
        return sum(len(range(span.start, min(span.stop, length + 1))) for span in self.spans)


@dataclass(frozen=True, slots=True)
class Shape:
    """What a command's lines look like, where that tells them from a file's."""

    line: re.Pattern[str]
    heading: re.Pattern[str] | None = None  # a first line that is always there

    def leading(self, lines: Sequence[str]) -> int | None:
        """How many of the first lines are the command's. None where that cannot be told."""
        start = int(self.heading is not None)
        if self.heading and not (lines and _fits(self.heading, lines[0])):
            return None
        return next((at for at in range(start, len(lines)) if not _fits(self.line, lines[at])), len(lines))

    def trailing(self, lines: Sequence[str]) -> int | None:
        """Likewise of the last. After a file with no final newline, the first of them begins within a line."""
        start = next((at for at in range(len(lines), 0, -1) if not _fits(self.line, lines[at - 1])), 0)
        before = lines[start - 1][-_LONGEST_SHAPED_LINE:] if start else ""
        if self.heading:
            return len(lines) - start + 1 if _fits(self.heading, before) else None
        return None if any(_fits(self.line, before[at:]) for at in range(len(before))) else len(lines) - start


def _fits(pattern: re.Pattern[str], line: str) -> bool:
    return bool(pattern.fullmatch(line.rstrip("\r\n")))


def lines_of(text: str) -> list[str]:
    """With their ends. Only a line feed ends one."""
    lines = text.splitlines(keepends=True)  # far quicker, but other characters end its lines too
    return lines if len(lines) == count_lines(text) else _LINE.findall(text)


def count_lines(text: str) -> int:
    return text.count("\n") + (text[-1:] not in "\n")


def number_of(line: str) -> int | None:
    return int(match[1]) if (match := NUMBERED.match(line)) else None


def numbers_of(text: str) -> list[int | None]:
    """`number_of` each line."""
    return [int(number) if number else None for number in _NUMBER_IF_ANY.findall(text)]


def joined(spans: Sequence[range]) -> Spans:
    if len(spans) == 1:
        return (spans[0],) if spans[0] else ()
    result: list[range] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if result and span.start <= result[-1].stop:
            result[-1] = range(result[-1].start, max(result[-1].stop, span.stop))
        else:
            result.append(span)
    return tuple(result)


def narrowed(spans: Spans, positions: Spans) -> Spans:
    """The lines that stand at `positions` among `spans`."""
    parts, before = [], 0
    for span in spans:
        parts += [span[max(each.start - 1 - before, 0) : max(each.stop - 1 - before, 0)] for each in positions]
        before += len(span)
    return joined(parts)


def divide(extents: Sequence[Extent | None], text: str) -> list[str | None]:
    """The share of each command, in order, or None where there is more than one way to tell it."""
    lines, shares, unnumbered, cursor = lines_of(text), list[str | None](), list[Extent | None](), 0
    undivided: list[str | None] = [None] * len(extents)
    if not any(extent and extent.numbered for extent in extents):
        return _by_length(extents, lines)
    for extent in extents:
        if not extent or not extent.numbered:
            unnumbered.append(extent)
            continue
        start = end = next((at for at in range(cursor, len(lines)) if NUMBERED.match(lines[at])), len(lines))
        for number in extent.numbers():
            if end == len(lines) or number_of(lines[end]) != number:
                break
            end += 1
        if end == start or (start > cursor and not unnumbered):
            return undivided
        shares += [*_by_length(unnumbered, lines[cursor:start]), "".join(lines[start:end])]
        unnumbered, cursor = [], end
    rest = lines[cursor:]
    if (rest and not unnumbered) or any(map(NUMBERED.match, rest)):
        return undivided
    return shares + _by_length(unnumbered, rest)


def _by_length(extents: Sequence[Extent | None], lines: list[str]) -> list[str | None]:
    """The counts are sure if every command printed all that it could, or if all print from one file."""
    if len(extents) == 1:
        return ["".join(lines)]
    known = [extent for extent in extents if extent]
    length = END - 1
    if len({extent.path for extent in known}) == 1:
        length = bisect_left(range(END), len(lines), key=lambda size: sum(each.count(size) for each in known))
    counts = [extent.count(length) for extent in known]
    if len(known) < len(extents) or sum(counts) != len(lines):
        return [None] * len(extents)
    return ["".join(lines[start:end]) for start, end in pairwise(accumulate(counts, initial=0))]
