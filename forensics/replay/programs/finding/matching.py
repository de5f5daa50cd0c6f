"""The lines of a text that a search selects, and how it prints them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from forensics.replay.path_lists import DOUBT, doubtful_path, stands_for_paths, word_in_doubt
from forensics.replay.regexes import Pattern, compile_perl, compile_posix, is_searchable
from forensics.world.values import OriginKind, holes, is_known, known_part, unknown

_LISTINGS = ("the environment", "the output of sort")  # labels of holes that have a line for each variable


class Syntax(Enum):
    BASIC = auto()
    EXTENDED = auto()
    PERL = auto()
    FIXED = auto()


class Report(Enum):
    LINES = auto()
    PARTS = auto()
    COUNTS = auto()
    FILES = auto()
    OTHER_FILES = auto()
    NOTHING = auto()


@dataclass(slots=True, kw_only=True)  # never changed, but a frozen one is slow to make
class Query:
    patterns: Sequence[str]
    syntax: Syntax
    report: Report = Report.LINES
    ignore_case: bool = False
    invert: bool = False
    whole_words: bool = False
    whole_lines: bool = False
    numbered: bool = False
    before: int = 0
    after: int = 0
    most: int | None = None
    names: bool | None = None  # whether a line begins with its file's; None: if there are several files
    name_end: str | None = None  # instead of the colon or the newline after a name
    counts_zero: bool = True
    reads_binary: bool = False
    followed: bool = True  # False where an option changes the output in a way that is not modelled


class Found(NamedTuple):
    text: str
    any: bool | None


class Matcher:
    def __init__(self, program: str, query: Query) -> None:
        self.query, self._label = query, f"the output of {program}"
        self._takes_all = not query.invert and query.most is None and {"", ".", "^", ".*"} & set(query.patterns)

    @cached_property
    def _pattern(self) -> Pattern | None:
        return _compile(self.query) if self.query.followed else None

    def search(self, word: str, content: str, *, named: bool) -> Found:
        query, end = self.query, self.query.name_end
        if self._pattern and is_known(content) and not query.invert and not self._pattern.search(_plain(content)):
            lines, verdicts = [], list[bool | None]()
        else:
            lines = content.removesuffix("\n").split("\n") if content else []
            verdicts = [self._selects(line) for line in lines] if self._pattern else [None] * len(lines)
        found = True if True in verdicts else None if None in verdicts else False
        if query.report in (Report.FILES, Report.OTHER_FILES):
            listed = found is None or found == (query.report is Report.FILES)
            return Found((word + (end or "\n")) * listed, found)
        prefix = word + (end or ":") if named else ""
        if query.report is Report.COUNTS:
            count = unknown("a count") if None in verdicts else str(min(verdicts.count(True), query.most or len(lines)))
            return Found(f"{prefix}{count}\n" * (query.counts_zero or found is not False), found)
        if query.report is Report.NOTHING or found is False:
            return Found("", found)
        if "\0" in content and not query.reads_binary and query.followed:
            return Found(unknown("that a binary file matches") + "\n", found)
        if self._pattern is None and not stands_for_paths(content):
            return Found(unknown(self._label, content) + "\n", None)
        return Found("".join(self._printed(lines, verdicts, word if named else None)), found)

    def _selects(self, line: str) -> bool | None:
        assert self._pattern is not None
        if is_known(line):
            return bool(self._pattern.search(_plain(line))) != self.query.invert
        if word := word_in_doubt(line):
            return self._selects(word) and None
        # What is known of the line may settle it, whatever its holes hold.
        if (
            known_part(line)
            and not stands_for_paths(line)
            and any(
                "\ufffd" not in match[0] and match[0]
                for match in self._pattern.finditer(_plain(known_part(line, "\ufffd")))
            )
        ):
            return not self.query.invert
        return None

    def _printed(self, lines: list[str], verdicts: list[bool | None], word: str | None) -> Iterator[str]:
        query = self.query
        chosen = [at for at, verdict in enumerate(verdicts) if verdict is not False][: query.most]
        before, after = (0, 0) if query.report is Report.PARTS else (query.before, query.after)
        selected, done = set(chosen), 0
        for centre in chosen:
            first = max(centre - before, done)
            if (before or after) and done and first > done:
                yield "--\n"
            for at in range(first, done := max(done, min(centre + after + 1, len(lines)))):
                mark = ":" if at in selected else "-"
                prefix = (word + (query.name_end or mark) if word else "") + f"{at + 1}{mark}" * query.numbered
                sure = verdicts[at if at in selected else centre] is True
                yield from (f"{prefix}{part}\n" for part in self._parts(lines[at], sure=sure))

    def _parts(self, line: str, *, sure: bool) -> list[str]:
        if self.query.report is Report.PARTS:
            if not (self._pattern and is_searchable(line)):
                return [unknown(self._label, line)]
            return [match[0] for match in self._pattern.finditer(line) if match[0]]
        if sure or self._takes_all:
            return [line]
        if stands_for_paths(line):
            return [line.removesuffix(DOUBT) + DOUBT]
        return [self._some_variables(line) or unknown(self._label, line)]

    def _some_variables(self, line: str) -> str | None:
        """Of a listing of the environment, the result says which lines it has, so that no others are suspected."""
        query, listings = self.query, holes(line)
        if query.invert or query.before or query.after or query.most or known_part(line) or not self._pattern:
            return None
        if len(listings) != 1 or listings[0].label not in _LISTINGS:
            return None
        chosen = "*" + "(?i)" * query.ignore_case + self._pattern.pattern
        origins = [
            replace(each, name=chosen)
            if (each.kind, each.name) == (OriginKind.VARIABLE, "*")
            else replace(each, intact=False)
            for each in listings[0].origins
        ]
        return unknown(self._label, origins=origins)


def in_doubt(text: str, word: str, path: str) -> str:
    """A file's name in a list, where it is not known whether the file matched."""
    return doubtful_path(word, path) + text[len(word) :] if text else ""


def _plain(text: str) -> str:
    return text if is_searchable(text) else text.encode(errors="replace").decode()


def _compile(query: Query) -> Pattern | None:
    sources = []
    for pattern in (each for given in query.patterns for each in given.split("\n")):
        if query.syntax is Syntax.FIXED:
            compiled = compile_perl("\\Q" + pattern.replace("\\E", "\\E\\\\E\\Q") + "\\E")
        elif query.syntax is Syntax.PERL:
            compiled = compile_perl(pattern)
        else:
            compiled = compile_posix(pattern, extended=query.syntax is Syntax.EXTENDED)
        if compiled is None:
            return None
        sources.append(f"(?:{compiled.pattern.removeprefix('(?s)')})")
    source = "|".join(sources) or r"[^\s\S]"
    if query.whole_lines:
        source = f"^(?:{source})$"
    elif query.whole_words:
        source = rf"\b(?:{source})\b" if query.report is Report.PARTS else rf"(?:^|\W)(?:{source})(?:\W|$)"
    return compile_perl(f"(?m){source}", ignore_case=query.ignore_case)
