"""The characters of a script: blanks, variables, strings and bare words."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.powershell import nodes

DEEPEST_NESTING = 64
SINGLE, DOUBLE = "'\u2018\u2019\u201a\u201b", '"\u201c\u201d\u201e'
DASH = r"\-\u2013-\u2015"  # this and the next go within a character class
WORD_END = r"\s;|&(){},"

_BLANK = r"[^\S\r\n]+|\ufeff|`\r?\s|<#.*?(?:#>|\Z)|#[^\r\n]*"
_BLANKS = re.compile(f"(?>{_BLANK})*+", re.S)
_BLANK_LINES = re.compile(f"(?>{_BLANK}|[\r\n]+)*+", re.S)
_VARIABLE = re.compile(r"\$(?:\{([^}]+)\}|([$?^])|(\w[\w?]*(?::(?!:)[\w?]+)?))")
_SINGLE_QUOTED = re.compile(f"[{SINGLE}]((?:[^{SINGLE}]+|[{SINGLE}]{{2}})*+)[{SINGLE}]")
_DOUBLED = re.compile(f"[{SINGLE}]([{SINGLE}])")
_HERE_START = re.compile(f"@([{SINGLE}{DOUBLE}])[^\\S\r\n]*\r?\n")
_HERE_END = {quotes: re.compile(f"\r?\n[{quotes}]@") for quotes in (SINGLE, DOUBLE)}
_PLAIN_QUOTED = re.compile(f"[^`${DOUBLE}]+")
_PLAIN_BARE = re.compile(f"[^`${DOUBLE}{SINGLE}{WORD_END}]+")
_WORD_END = re.compile(f"[{WORD_END}]|`\r?\n|\\Z")
_CODE_POINT = re.compile(r"`u\{([0-9a-fA-F]{1,6})\}")
_ESCAPES = dict(zip("0abfnrtv", "\0\a\b\f\n\r\t\v", strict=True))


class Scanner(ABC):
    def __init__(self, text: str, *, legacy: bool) -> None:
        self.text, self.legacy, self.at = text, legacy, 0
        self._depth = 0

    @abstractmethod
    def statements(self, closer: str) -> nodes.Body:
        """Up to and including `closer`."""

    def error(self, message: str) -> ParseError:
        return ParseError(message, self.at, incomplete=self.at >= len(self.text))

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= DEEPEST_NESTING:
            raise LimitError(f"it nests more than {DEEPEST_NESTING} deep", self.at)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def sees(self, *texts: str) -> bool:
        return self.text.startswith(texts, self.at)

    def take(self, text: str) -> bool:
        found = self.sees(text)
        self.at += len(text) * found
        return found

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.at)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self.peek(pattern):
            self.at = found.end()
        return found

    def skip(self, *, lines: bool = False) -> None:
        self.match(_BLANK_LINES if lines else _BLANKS)

    def after_blanks(self, pattern: re.Pattern[str], *, lines: bool = False) -> re.Match[str] | None:
        """Moves only if the pattern follows."""
        start = self.at
        self.skip(lines=lines)
        if not (found := self.match(pattern)):
            self.at = start
        return found

    def expect(self, text: str) -> None:
        self.skip(lines=True)
        if not self.take(text):
            raise self.error(f"`{text}` is missing")

    def at_word_end(self) -> bool:
        return self.peek(_WORD_END) is not None

    def variable(self) -> nodes.Variable | None:
        found = self.match(_VARIABLE)
        if not found and self.sees("${"):
            raise self.error("`${` lacks a name or its `}`")
        return nodes.Variable(found.span(), found[1] or found[2] or found[3]) if found else None

    def string(self) -> nodes.Node | None:
        start, parts = self.at, list[str | nodes.Node]()
        if here := self.match(_HERE_START):
            literal = here[1] in SINGLE
            end = self._here_end(start, SINGLE if literal else DOUBLE, self.at - 1)
            if literal:
                parts.append(self.text[self.at : end.start()])
            while not literal and self.at < end.start():
                parts.append(self._part(_PLAIN_QUOTED, end.start()))
                if self.at > end.start():  # that end lay within a `$(...)`
                    end = self._here_end(start, DOUBLE, self.at)
            self.at = end.end()
        elif not self._quoted(parts):
            return None
        return _joined((start, self.at), parts, bare=False)

    def word(self) -> nodes.Node:
        start, parts, quoted = self.at, list[str | nodes.Node](), False
        while not self.at_word_end():
            if self._quoted(parts):
                quoted = True
            else:
                parts.append(self._part(_PLAIN_BARE, len(self.text)))
        if self.at == start:
            raise self.error("a word is missing")
        return _joined((start, self.at), parts, bare=not quoted)

    def _here_end(self, start: int, quotes: str, at: int) -> re.Match[str]:
        if end := _HERE_END[quotes].search(self.text, at):
            return end
        raise ParseError("a here-string is not closed", start, incomplete=True)

    def _quoted(self, parts: list[str | nodes.Node]) -> bool:
        if single := self.match(_SINGLE_QUOTED):
            parts.append(_DOUBLED.sub(r"\1", single[1]))
            return True
        if not self.sees(*SINGLE, *DOUBLE):
            return False
        self.at = self.at + 1 if self.sees(*DOUBLE) else len(self.text)
        while self.at < len(self.text):
            if self.sees(*DOUBLE):
                self.at += 1
                if not self.sees(*DOUBLE):
                    return True
            parts.append(self._part(_PLAIN_QUOTED, len(self.text)))
        raise self.error("a string is not closed")

    def _part(self, plain: re.Pattern[str], end: int) -> str | nodes.Node:
        start = self.at
        if found := plain.match(self.text, start, end):
            self.at = found.end()
            return found[0]
        if self.take("$("):
            body = self.statements(")")
            return nodes.Group((start, self.at), "$(", body)
        if variable := self.variable():
            if self.sees(":") and not self.sees("::") and self.text[self.at - 1] != "}" and ":" not in variable.name:
                raise self.error("a variable's name ends in a colon")
            return variable
        if not self.legacy and (code := self.match(_CODE_POINT)):
            point = int(code[1], 16)
            return "\ufffd" if 0xD800 <= point < 0xE000 or point > 0x10FFFF else chr(point)
        escaped = self.sees("`") and start + 1 < end
        self.at += 1 + escaped
        character = self.text[self.at - 1]
        if escaped and character == "e" and not self.legacy:
            return "\x1b"
        return _ESCAPES.get(character, character) if escaped else character


def _joined(span: nodes.Span, parts: list[str | nodes.Node], *, bare: bool) -> nodes.Node:
    if all(isinstance(part, str) for part in parts):
        return nodes.Text(span, "".join(map(str, parts)), bare)
    return nodes.Interpolation(span, tuple(nodes.Text(span, x) if isinstance(x, str) else x for x in parts), bare)
