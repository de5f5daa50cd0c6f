"""Simple commands and their assignments."""

import re

from parsers.languages.shell.nodes import Assignment, Literal, Redirect, Simple, Word
from parsers.languages.shell.redirects import RedirectParser
from parsers.languages.shell.scanner import NAME
from parsers.languages.shell.words import SUBSCRIPT, bare_text

_INDEX = r"\[(?P<index>(?:[^][\n]|\[(?:[^][\n]|\[[^][\n]*+\])*+\])*+)\]"
_ASSIGNMENT = re.compile(rf"(?P<name>{NAME})(?:{_INDEX})?(?P<append>\+?)=")
_KEY = re.compile(rf"{_INDEX}=")
_LITERAL_WORD = re.compile(r"""[ \t]++('([^']*+)'|(?!#)([^ \t\n;&|()<>\\$`'"}]++))(?=[ \t\n;|)]|&&|\Z)""")
_COMMAND_END = re.compile(r"[\n;|)]|&&|\Z")
_DECLARATIONS = frozenset({"declare", "export", "local", "readonly", "typeset"})
_TAKE_PARENTHESES = frozenset({"alias", "eval", "let"})  # bash lets `eval a=(1 2)` through


class SimpleParser(RedirectParser):
    def simple(self) -> Simple:
        start = end = self.position
        assignments: list[Assignment] = []
        words: list[Word | Assignment] = []
        redirects: list[Redirect] = []
        program = ""
        while True:
            if redirect := self.redirect():
                redirects.append(redirect)
            elif (not words or program in _DECLARATIONS) and (assignment := self._assignment()):
                (words if words else assignments).append(assignment)
            elif word := self.word(groups=program in _TAKE_PARENTHESES and bool(self.sees(_ASSIGNMENT))):
                program = program if words else bare_text(word)
                words.append(word)
            else:
                break
            if words and program not in _DECLARATIONS:
                self._literal_words(words)
            end = self.position
            self.skip_blanks()
            if self.sees(_COMMAND_END):
                break
        self.position = end
        if end == start:
            raise self.unexpected("a command")
        return Simple(
            assignments=tuple(assignments), words=tuple(words), redirects=tuple(redirects), span=self.span(start)
        )

    def _literal_words(self, words: list[Word | Assignment]) -> None:
        """Most arguments are bare, or in one pair of single quotes, and need nothing else of the grammar."""
        while found := _LITERAL_WORD.match(self.source, self.position):
            self.position = found.end()
            literal = Literal(found[2], quoted=True) if found[3] is None else Literal(found[3])
            words.append(Word((literal,), self.span(found.start(1))))

    def _assignment(self) -> Assignment | None:
        start = self.position
        if not (found := self.match(_ASSIGNMENT)):
            return None
        index = self._index(found)
        elements = self._elements() if self.take("(") else None
        return Assignment(
            name=found["name"],
            index=index,
            append=bool(found["append"]),
            elements=elements,
            value=self.value() if elements is None else None,
            span=self.span(start),
        )

    def _elements(self) -> tuple[tuple[Word | None, Word], ...]:
        elements: list[tuple[Word | None, Word]] = []
        self.skip_lines()
        while not self.take(")"):
            if key := self.match(_KEY):
                elements.append((self._index(key), self.value()))
            else:
                elements.append((None, self.required_word("`)`")))
            self.skip_lines()
        return tuple(elements)

    def _index(self, found: re.Match[str]) -> Word | None:
        return None if found["index"] is None else self.excerpt(*found.span("index")).text(SUBSCRIPT)
