"""Commands that print lines of a file as they are, so that the real output tells what the file held."""

from dataclasses import dataclass, replace
from itertools import islice

from forensics.replay.alignment import Seen
from forensics.replay.extents import END, EVERY_LINE, Extent, Spans, lines_of, narrowed, number_of
from forensics.replay.process import Process
from forensics.world.values import is_known

_MARGIN = 7  # of `nl` and `cat -n`
_SIGNS_OF_A_CUT = ("truncated", "omitted")


@dataclass(frozen=True, slots=True)
class View:
    extent: Extent
    margin: bool = False  # each line has a margin, whatever number is in it
    last: int | None = None  # only so many lines from the end

    def lines(self, positions: Spans) -> "View | None":
        if self.last is not None:
            return None
        return replace(self, extent=replace(self.extent, spans=narrowed(self.extent.spans, positions)))

    def ending(self, count: int) -> "View | None":
        return replace(self, last=count) if self.last is None else None

    def with_margin(self, *, every_line: bool) -> "View | None":
        if self.margin or self.last is not None:
            return None
        spans = self.extent.spans
        numbered = every_line and len(spans) == 1 and spans[0].start == 1
        return View(replace(self.extent, numbered=numbered), margin=True)


def view_of(process: Process, word: str, content: str) -> View | None:
    """What an input is of a file: all of it, or the lines that the command before passed on."""
    if word == "-":
        stream, text, view = process.run.memory.get(("view", id(process.context.stdin)), (None, "", None))
        return view if stream is process.context.stdin and text == content else None
    path = None if word.startswith(("/dev/", "/proc/")) else process.files.path(word)
    return View(Extent(path=path)) if path else None


def present(process: Process, view: View | None, expected: str) -> None:
    """Print a view, which is all that the process prints."""
    if view is None:
        process.print(expected)
        return
    process.extent = view.extent if view.last is None else None
    seen = process.seen
    if seen and seen.alone and learn(process, view, seen, expected) and seen.exact:
        expected = seen.text
    process.print(expected)
    process.run.memory["view", id(process.context.stdout)] = process.context.stdout, expected, view


def learn(process: Process, view: View, seen: Seen, expected: str) -> bool:
    """Record the lines that the output surely shows. False if it is not what the view would print."""
    path, lines = view.extent.path, lines_of(seen.text)
    if not lines:
        is_empty = (
            seen.exact and process.witnessed and view == View(Extent(path=path)) and process.world.node(path).exists
        )
        if is_empty and process.context.stdin is None:
            process.files.shown(path, "")
        return is_empty
    if "\ufffd" in seen.text or (view.margin and not all(map(_has_margin, lines)) and seen.whole):
        return False
    numbers = _numbers(process, view, lines, seen, expected)
    if numbers is None:
        return False
    runs: list[tuple[int, list[str]]] = []
    for number, line in zip(numbers, lines, strict=True):
        if number is None:
            continue
        if not runs or runs[-1][0] + len(runs[-1][1]) != number:
            runs.append((number, []))
        runs[-1][1].append(line[_MARGIN * view.margin :])
    for first, run in runs:
        following = first + len(run)
        is_last = seen.exact and following - 1 == numbers[-1]
        at_end = is_last and (any(following in span for span in view.extent.spans) or not run[-1].endswith("\n"))
        process.files.shown(path, "".join(run), first, reaches_end=at_end)
    return True


def _numbers(process: Process, view: View, lines: list[str], seen: Seen, expected: str) -> list[int | None] | None:
    """The number in the file of each line, or None for a line that may be damaged."""
    extent = view.extent
    if not seen.whole and seen.text != expected:
        return _undamaged(lines) if extent.numbered else None
    if view.last is not None and len(lines) >= view.last:
        first = number_of(lines[0]) if extent.numbered else _first_of_known(process, view, seen.text, expected)
        if first is None or len(lines) > view.last:
            return None
        extent = replace(extent, spans=tuple(filter(None, (range(max(s.start, first), s.stop) for s in extent.spans))))
    numbers: list[int | None] = list(islice(extent.numbers(), len(lines)))
    fits = len(numbers) == len(lines) and (not extent.numbered or numbers == list(map(number_of, lines)))
    return numbers if fits else None


def _undamaged(lines: list[str]) -> list[int | None]:
    """In an output that was cut, a numbered line is whole if the next number follows it."""
    numbers = list(map(number_of, lines))
    return [
        number if number and following == number + 1 and not any(sign in line for sign in _SIGNS_OF_A_CUT) else None
        for number, following, line in zip(numbers, [*numbers[1:], END], lines, strict=True)
    ]


def _first_of_known(process: Process, view: View, text: str, expected: str) -> int | None:
    content = process.files.content(view.extent.path)
    if text != expected or view.extent.spans != EVERY_LINE or not is_known(content):
        return None
    return len(lines_of(content)) - len(lines_of(text)) + 1


def _has_margin(line: str) -> bool:
    return number_of(line) is not None or line == " " * _MARGIN + "\n"
