"""Words: quotes, escapes, substitutions and glob groups."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.shell.escapes import unescape
from parsers.languages.shell.nodes import (
    Arithmetic,
    CommandSubstitution,
    DoubleQuoted,
    Literal,
    Parameter,
    Part,
    ProcessSubstitution,
    Script,
    Word,
)
from parsers.languages.shell.scanner import Scanner


@dataclass(frozen=True)
class Context:
    """How text is read at one kind of place."""

    stops: str  # the characters that end it, outside `brackets`
    brackets: str = ""  # a pair that nests
    quotes: str = "'\""
    escapable: str = ""  # if given, the text counts as quoted, and a backslash escapes only these

    @cached_property
    def plain(self) -> re.Pattern[str]:
        return re.compile(f"[^{re.escape(self.stops + self.brackets + self.quotes)}\\\\$`]+")


ARITHMETIC = Context(")", "()", quotes='"', escapable='$`"\\')
SUBSCRIPT = Context("]", "[]")
_UNQUOTED = Context(" \t\n;&|()<>")
_DOUBLE_QUOTED = Context('"', quotes="", escapable='$`"\\')
_GLOB_GROUP = Context(")", "()")

_PLAIN_WORD = re.compile(r"""[^ \t\n;&|()<>\\$`'"]++(?<!\})(?=[ \t\n;&|)]|\Z)""")
_ANSI_C = re.compile(r"((?:[^'\\]++|\\.)*+)'", re.DOTALL)
_BACKTICKED = re.compile(r"(?:[^`\\]++|\\.)*+", re.DOTALL)
_BACKTICK_ESCAPE = re.compile(r"(\\)[$`\\]")
_QUOTED_BACKTICK_ESCAPE = re.compile(r'(\\)[$`\\"]')
_NUMBER_GLOB = re.compile(r"<[0-9]*+-[0-9]*+>")


def merged(parts: Iterable[Part]) -> tuple[Part, ...]:
    """The parts, with neighbouring literals of one kind joined."""
    result: list[Part] = []
    for quoted, run in groupby(parts, lambda part: part.quoted if isinstance(part, Literal) else None):
        if quoted is None:
            result.extend(run)
        else:
            result.append(Literal("".join([part.text for part in run if isinstance(part, Literal)]), quoted))
    return tuple(result)


def bare_text(word: Word) -> str:
    """The text of a word that has no quotes or expansions, otherwise nothing."""
    match word.parts:
        case (Literal(text, quoted=False),):
            return text
    return ""


class WordParser(Scanner, ABC):
    @abstractmethod
    def script(self) -> tuple[Script, ParseError | None]:
        """All of the source, as far as it is valid."""

    @abstractmethod
    def substituted_commands(self) -> Script:
        """The commands after `$(` or `<(`, and the closing parenthesis."""

    @abstractmethod
    def parameter(self, quoted: bool) -> Parameter | None:
        """The parameter that the `$` here begins, if it begins one."""

    def word(self, *, groups: bool = False) -> Word | None:
        """The word that starts here, if any. With `groups`, parentheses are part of it, as they always are in zsh."""
        start = self.position
        if plain := self.match(_PLAIN_WORD):
            return Word((Literal(plain[0]),), self.span(start))
        parts = self._word_parts(groups)
        if self.zsh and _closes_block(parts):
            self.position = self.source.rindex("}", start, self.position)
            last = parts.pop()
            if isinstance(last, Literal) and last.text != "}":
                parts.append(Literal(last.text[:-1]))
        return Word(merged(parts), self.span(start)) if parts else None

    def required_word(self, wanted: str) -> Word:
        self.skip_blanks()
        if word := self.word():
            return word
        raise self.unexpected(wanted)

    def value(self) -> Word:
        """What follows the `=` of an assignment, which may be nothing."""
        start = self.position
        return Word(merged(self._word_parts(groups=False)), self.span(start))

    def text(self, context: Context) -> Word:
        start = self.position
        return Word(merged(list(self.parts(context))), self.span(start))

    def parts(self, context: Context) -> Iterator[Part]:
        quoted = bool(context.escapable)
        depth = 0
        while True:
            if plain := self.match(context.plain):
                yield Literal(plain[0], quoted)
            char = self.peek()
            if not char or (char in context.stops and not depth):
                return
            self.count_node()
            if char == "\\":
                if not self.take("\\\n"):
                    yield self._escape(context)
            elif char == "$":
                yield self._dollar(quoted)
            elif char == "`":
                yield self._backticks(_QUOTED_BACKTICK_ESCAPE if context is _DOUBLE_QUOTED else _BACKTICK_ESCAPE)
            elif char in context.quotes:
                yield self._double_quoted() if char == '"' else self._single_quoted()
            else:
                if char in context.brackets:
                    depth += 1 if char == context.brackets[0] else -1
                self.position += 1
                yield Literal(char, quoted)

    def arithmetic(self) -> Word | None:
        """The expression of a `((...))` here. `((a); b)` is none: it opens two subshells."""
        start = self.position
        # Without this memory, each level of `$(($((...) ) ) )` would double the work.
        if not self.at("((") or self.original(start) in self.work.not_arithmetic:
            return None
        self.position += 2
        with self.nested():
            expression = self.text(ARITHMETIC)
        if self.take("))"):
            return expression
        self.work.not_arithmetic.add(self.original(start))
        self.position = start
        return None

    def _word_parts(self, groups: bool) -> list[Part]:
        parts: list[Part] = [self._process_substitution()] if self.zsh and self.at("=(") else []
        while True:
            parts.extend(self.parts(_UNQUOTED))
            if self.at(("<(", ">(")):
                parts.append(self._process_substitution())
            elif self.at("(") and (groups or self._opens_glob_group(parts)):
                self.position += 1
                parts += [Literal("("), *self.parts(_GLOB_GROUP), Literal(")")]
                self.expect(")")
            elif self.at_number_glob() and (glob := self.match(_NUMBER_GLOB)):
                parts.append(Literal(glob[0]))
            else:
                return parts

    def at_number_glob(self) -> bool:
        return self.zsh and bool(self.sees(_NUMBER_GLOB))

    def _opens_glob_group(self, before: list[Part]) -> bool:
        if self.zsh:
            return not self.at("()")
        match before[-1:]:
            case [Literal(text, quoted=False)]:
                return text[-1] in "?*+@!"
        return False

    def _escape(self, context: Context) -> Literal:
        self.position += 1
        char = self.peek()
        if not char or (context.escapable and char not in context.escapable):
            return Literal("\\", quoted=True)
        self.position += 1
        return Literal(char, quoted=True)

    def _single_quoted(self) -> Literal:
        start = self.position + 1
        end = self.source.find("'", start)
        if end < 0:
            raise self._unclosed("'", self.position)
        self.position = end + 1
        return Literal(self.source[start:end], quoted=True)

    def _double_quoted(self) -> DoubleQuoted:
        start = self.position
        self.position += 1
        parts = merged(list(self.parts(_DOUBLE_QUOTED)))
        if not self.take('"'):
            raise self._unclosed('"', start)
        return DoubleQuoted(parts)

    def _dollar(self, quoted: bool) -> Part:
        start = self.position
        if parameter := self.parameter(quoted):
            return parameter
        self.position += 1
        if expression := self.arithmetic():
            return Arithmetic(expression, self.span(start))
        if self.take("("):
            return CommandSubstitution(self.substituted_commands(), self.span(start))
        if self.take("["):
            with self.nested():
                expression = self.text(SUBSCRIPT)
            self.expect("]")
            return Arithmetic(expression, self.span(start))
        if not quoted and self.take("'"):
            if not (string := self.match(_ANSI_C)):
                raise self._unclosed("$'", start)
            return Literal(unescape(string[1], "ansi-c"), quoted=True)
        if not quoted and not self.zsh and self.at('"'):
            return self._double_quoted()
        return Literal("$", quoted)

    def _backticks(self, escapes: re.Pattern[str]) -> CommandSubstitution:
        start = self.position
        self.position += 1
        self.match(_BACKTICKED)
        if not self.take("`"):
            raise self._unclosed("`", start)
        with self.nested():
            body, error = self.excerpt(start + 1, self.position - 1, escapes).script()
        if isinstance(error, LimitError):
            raise error
        return CommandSubstitution(body, self.span(start), invalid=error is not None)

    def _process_substitution(self) -> ProcessSubstitution:
        start = self.position
        self.position += 2
        return ProcessSubstitution(self.source[start], self.substituted_commands(), self.span(start))

    def _unclosed(self, opening: str, start: int) -> ParseError:
        return ParseError(f"the quote {opening} is never closed", self.original(start), incomplete=True)


def _closes_block(parts: list[Part]) -> bool:
    """Whether a word ends in an unmatched `}`, which zsh reads as a token of its own: `{ls}`."""
    match parts[-1:]:
        case [Literal(last, quoted=False)] if last.endswith("}"):
            depth = 0
            text = "".join(part.text for part in parts if isinstance(part, Literal) and not part.quoted)
            for brace in re.findall("[{}]", text[:-1]):
                depth = depth + 1 if brace == "{" else max(depth - 1, 0)
            return depth == 0
    return False
