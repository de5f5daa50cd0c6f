"""A position in shell source: blanks, reserved words, spans, errors and limits.

Shell has no separate lexer, since what a character means depends on the construct around it. The parser is therefore
one object, built up in layers: `Scanner`, then words, parameters, simple commands, tests, compound commands and lists.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.shell.nodes import Span

MAX_LENGTH = 4_000_000
MAX_NODES = 200_000
MAX_DEPTH = 32  # a level takes up to 15 of Python's 1,000 frames

NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
WORD_END = r"(?=[ \t\n;&|()<>]|\\\n[ \t\n]|\Z)"

_BLANKS = re.compile(r"(?:[ \t]++|\\\n)*+(?:#[^\n]*+)?")
_RESERVED = "if|then|elif|else|fi|for|select|while|until|do|done|case|in|esac|function|coproc|time|!|\\[\\[|\\]\\]"
_BASH_KEYWORD = re.compile(rf"(?:{_RESERVED}|[{{}}]){WORD_END}")
_ZSH_KEYWORD = re.compile(rf"(?:{_RESERVED}|foreach|end|repeat|nocorrect|\}}){WORD_END}|\{{")
_TOKEN = re.compile(r"[;&|<>]{1,2}|[()]|[^ \t\n;&|()<>]{1,20}")


@dataclass(slots=True)
class _Work:
    """What a parser shares with those it starts for backticks and heredocs."""

    depth: int = 0
    nodes: int = 0
    not_arithmetic: set[int] = field(default_factory=set)


class Scanner:
    def __init__(self, source: str, *, zsh: bool) -> None:
        self.source = source
        self.zsh = zsh
        self.position = 0
        self.work = _Work()
        self.original: Callable[[int], int] = int  # from an offset here to one in the outermost source

    def excerpt(self, start: int, end: int, dropped: re.Pattern[str] | None = None) -> Self:
        """A parser for a stretch of the source, less the first group of each match of `dropped`."""
        kept, cuts, shifts = [], [], [start]
        resume = start
        for match in dropped.finditer(self.source, start, end) if dropped else ():
            if match[1]:
                kept.append(self.source[resume : match.start(1)])
                cuts.append(match.start(1) - shifts[-1])
                shifts.append(shifts[-1] + len(match[1]))
                resume = match.end(1)
        inner = type(self)("".join(kept) + self.source[resume:end], zsh=self.zsh)
        inner.work = self.work
        inner.original = lambda offset: self.original(offset + shifts[bisect_left(cuts, offset)])
        return inner

    def count_node(self) -> None:
        self.work.nodes += 1
        if self.work.nodes > MAX_NODES:
            raise LimitError(
                f"more than {MAX_NODES:,} commands, words and parts of words", self.original(self.position)
            )

    def span(self, start: int) -> Span:
        """From `start` to here, for a new node."""
        self.count_node()
        return self.original(start), self.original(self.position)

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.work.depth >= MAX_DEPTH:
            raise LimitError(f"nested more than {MAX_DEPTH} deep", self.original(self.position))
        self.work.depth += 1
        try:
            yield
        finally:
            self.work.depth -= 1

    def peek(self) -> str:
        return self.source[self.position : self.position + 1]

    def at(self, text: str | tuple[str, ...]) -> bool:
        return self.source.startswith(text, self.position)

    def take(self, text: str) -> bool:
        found = self.source.startswith(text, self.position)
        if found:
            self.position += len(text)
        return found

    def sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.source, self.position)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.source, self.position):
            self.position = found.end()
        return found

    def match_ahead(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Like `match`, after any blanks. Without a match the blanks stay, so that no span ends in them."""
        blanks = _BLANKS.match(self.source, self.position)
        if found := blanks and pattern.match(self.source, blanks.end()):
            self.position = found.end()
        return found

    def skip_blanks(self) -> None:
        """Pass spaces, continued lines and a comment, but no line end."""
        if blanks := _BLANKS.match(self.source, self.position):
            self.position = blanks.end()

    def keyword(self) -> str:
        """The reserved word that stands here, if any."""
        found = (_ZSH_KEYWORD if self.zsh else _BASH_KEYWORD).match(self.source, self.position)
        return found[0] if found else ""

    def take_keyword(self, word: str) -> bool:
        return self.keyword() == word and self.take(word)

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise self.unexpected(f"`{text}`")

    def expect_keyword(self, word: str) -> None:
        if not self.take_keyword(word):
            raise self.unexpected(f"`{word}`")

    def unexpected(self, wanted: str) -> ParseError:
        ended = not self.peek()
        token = self.sees(_TOKEN)
        found = "the end of the input" if ended else f"`{token[0]}`" if token else "white space"
        return ParseError(f"expected {wanted}, found {found}", self.original(self.position), incomplete=ended)
