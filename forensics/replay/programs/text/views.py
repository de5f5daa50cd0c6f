"""Commands that print lines of a file as they are, so that the real output tells what the file held."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

from forensics.replay.alignment import Seen
from forensics.replay.extents import (
    EVERY_LINE,
    Extent,
    Spans,
    count_lines,
    joined,
    lines_of,
    narrowed,
    number_of,
    numbers_of,
)
from forensics.replay.process import Process
from forensics.world.values import is_known

_MARGIN = 7  # of `nl` and `cat -n`
_SIGNS_OF_A_CUT = ("truncated", "omitted")
_ALL_WITH_MARGINS = re.compile(rf"(?:(?:(?=[ \d]{{6}}\t) *+\d++\t[^\n]*+\n?)|{' ' * _MARGIN}\n)*+")

_Run = tuple[range, str]  # lines that follow one another in the file: their numbers, and their text as it was printed


@dataclass(slots=True)
class View:
    extent: Extent
    margin: bool = False  # each line has a margin, whatever number is in it
    last: int | None = None  # only so many lines from the end

    def lines(self, positions: Spans) -> "View | None":
        if self.last is not None:
            return None
        own = self.extent
        return View(Extent(path=own.path, spans=narrowed(own.spans, positions), numbered=own.numbered), self.margin)

    def ending(self, count: int) -> "View | None":
        return replace(self, last=count) if self.last is None else None

    def with_margin(self, *, every_line: bool) -> "View | None":
        if self.margin or self.last is not None:
            return None
        spans = self.extent.spans
        numbered = every_line and len(spans) == 1 and spans[0].start == 1
        return View(Extent(path=self.extent.path, spans=spans, numbered=numbered), margin=True)


def view_of(process: Process, word: str, content: str) -> View | None:
    """What an input is of a file: all of it, or the lines that the command before passed on."""
    if word == "-":
        stream, text, view = process.run.memory.get(("view", id(process.context.stdin)), (None, "", None))
        return view if stream is process.context.stdin and text == content else None
    path = None if word.startswith(("/dev/", "/proc/")) else process.files.path(word)
    return View(Extent(path=path)) if path else None


def present(process: Process, view: View | None, expected: str | Callable[[], str]) -> None:
    """Print a view, which is all that the process prints. Where the output shows it, `expected` is never worked out."""
    seen = process.seen if view else None
    exact = seen if view and view.last is None and seen and seen.exact else None
    if view and exact and learn(process, view, exact, exact.text):
        text = exact.text
    else:
        text = expected if isinstance(expected, str) else expected()
        if view and seen and seen.alone and not exact and learn(process, view, seen, text) and seen.exact:
            text = seen.text
    process.print(text)
    if view:
        process.extent = view.extent if view.last is None else None
        process.run.memory["view", id(process.context.stdout)] = process.context.stdout, text, view


def learn(process: Process, view: View, seen: Seen, expected: str) -> bool:
    """Record the lines that the output surely shows. False if it is not what the view would print."""
    path, spans = view.extent.path, view.extent.spans
    if not seen.text:
        is_empty = (
            seen.exact and process.witnessed and view == View(Extent(path=path)) and process.world.node(path).exists
        )
        if is_empty and process.context.stdin is None:
            process.files.shown(path, "")
        return is_empty
    if "\ufffd" in seen.text or (view.margin and seen.whole and not _ALL_WITH_MARGINS.fullmatch(seen.text)):
        return False
    if seen.whole or seen.text == expected:
        runs = _runs(process, view, seen.text, expected)
    else:
        runs = _undamaged(seen.text) if view.extent.numbered else None
    for run in runs or ():
        numbers, text = run
        is_last = seen.exact and runs is not None and run is runs[-1]
        at_end = is_last and (any(numbers.stop in span for span in spans) or not text.endswith("\n"))
        process.files.shown(path, text, numbers.start, reaches_end=at_end, margin=_MARGIN * view.margin)
    return runs is not None


def _runs(process: Process, view: View, text: str, expected: str) -> list[_Run] | None:
    """An output from which nothing was cut, if it fits the view."""
    spans, count = view.extent.spans, count_lines(text)
    if view.last is not None and count >= view.last:
        first = number_of(text) if view.extent.numbered else _first_of_known(process, view, text, expected)
        if first is None or count > view.last:
            return None
        spans = joined([range(max(span.start, first), span.stop) for span in spans])
    spans = narrowed(spans, (range(1, count + 1),))
    if sum(map(len, spans)) != count or (view.extent.numbered and numbers_of(text) != list(chain(*spans))):
        return None
    if len(spans) == 1:
        return [(spans[0], text)]
    lines = iter(lines_of(text))
    return [(span, "".join(islice(lines, len(span)))) for span in spans]


def _undamaged(text: str) -> list[_Run]:
    """In an output that was cut, a numbered line is whole if the next number follows it."""
    numbers, lines = numbers_of(text), lines_of(text)
    if any(sign in text for sign in _SIGNS_OF_A_CUT):
        suspect = {at for at, line in enumerate(lines) if any(sign in line for sign in _SIGNS_OF_A_CUT)}
    else:
        suspect = set()
    runs: list[tuple[int, list[str]]] = []
    expected = None
    for at, (number, following) in enumerate(pairwise(numbers)):
        if number and following == number + 1 and at not in suspect:
            if number != expected:
                runs.append((number, []))
            runs[-1][1].append(lines[at])
            expected = following
    return [(range(first, first + len(run)), "".join(run)) for first, run in runs]


def _first_of_known(process: Process, view: View, text: str, expected: str) -> int | None:
    content = process.files.content(view.extent.path)
    if text != expected or view.extent.spans != EVERY_LINE or not is_known(content):
        return None
    return count_lines(content) - count_lines(text) + 1
