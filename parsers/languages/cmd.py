"""The language of cmd.exe and batch files.

cmd puts in the values of `%NAME%` before it parses a line, so the parser asks its caller for one line at a time.
Carets are gone from the texts in the tree. Quotes, `!NAME!` and the variables of loops are still there.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from parsers.languages.errors import LimitError, ParseError

_DEEPEST = 32
_OPERATORS = ("&", "||", "&&", "|")  # loosest first
_OPERATOR = re.compile(r"[ \t]*(&&|\|\||&|\|)")
_BLANK = re.compile(r"[ \t,;=]*")
_LEAD = re.compile(r"[ \t,;=@]*")
_KEYWORD = re.compile(r"(if|for|rem)(?=[ \t,;=]|$)", re.I)
_REDIRECT = re.compile(r"((?<![^\s,;=&|()\"@])\d)?(>>|>|<)(&\d)?")
_QUOTED = re.compile(r'"[^"]*"?')
_PLAIN = re.compile(r'[^"^&|<>)\d \t,;=]+|.', re.S)
_WORD = re.compile(r'(?:"[^"]*"?|[^\s,;="])+')
_ARGUMENT_PART = re.compile(r'(\\*)("+)|([ \t]+)|\\+|[^\\" \t]+')
_COMPARISONS = ("equ", "neq", "lss", "leq", "gtr", "geq")


@dataclass(frozen=True, slots=True)
class Redirect:
    descriptor: str
    operator: str
    target: str  # a file, or another descriptor as in `&1`


@dataclass(frozen=True, slots=True)
class Simple:
    text: str
    redirects: tuple[Redirect, ...] = ()


@dataclass(frozen=True, slots=True)
class Block:
    commands: tuple["Command", ...]
    redirects: tuple[Redirect, ...] = ()


@dataclass(frozen=True, slots=True)
class Chain:
    operator: str
    commands: tuple["Command", ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class If:
    test: str  # `exist`, `defined`, `errorlevel`, `cmdextversion`, `==`, or a comparison such as `geq`
    operands: tuple[str, ...]
    negated: bool
    ignore_case: bool
    then: "Command"
    otherwise: "Command | None"


@dataclass(frozen=True, slots=True, kw_only=True)
class For:
    switches: frozenset[str]  # of `/d`, `/r`, `/l` and `/f`
    setting: str  # the folder of `/r`, or the options of `/f`
    variable: str
    items: str
    body: "Command"


Command = Simple | Block | Chain | If | For


def parse_line(line: str, next_line: Callable[[], str | None]) -> Command:
    """The commands of one line, and of those that an open bracket or a last caret draws in."""
    return _Parser(line, next_line).chain()


def split_words(text: str) -> list[str]:
    """As cmd's own commands split: also at `,`, `;` and `=`. Quotes stay, and a backslash escapes nothing."""
    return _WORD.findall(text)


def split_arguments(text: str) -> list[str]:
    """As Microsoft's C runtime splits a program's command line, where a backslash does escape a quote."""
    words: list[list[str]] = []
    quoted, between = False, True
    for part in _ARGUMENT_PART.finditer(text):
        if part[3] and not quoted:
            between = True
            continue
        words += [[]] * between
        between = False
        if not part[2]:
            words[-1].append(part[0])
            continue
        slashes, escaped = divmod(len(part[1]), 2)
        words[-1].append("\\" * slashes + '"' * escaped)
        quotes = len(part[2]) - escaped
        while quotes:
            doubled = quoted and quotes > 1
            words[-1].append('"' * doubled)
            quoted, quotes = doubled or not quoted, quotes - 1 - doubled
    return ["".join(word) for word in words]


class _Parser:
    def __init__(self, line: str, next_line: Callable[[], str | None]) -> None:
        self._line, self._at, self._next_line = line, 0, next_line
        self._brackets = self._depth = 0

    def chain(self, level: int = 0) -> Command:
        if level == len(_OPERATORS):
            return self._nested()
        commands = [self.chain(level + 1)]
        while (found := _OPERATOR.match(self._line, self._at)) and found[1] == _OPERATORS[level]:
            self._at = found.end()
            commands.append(self.chain(level + 1))
        if len(commands) == 1:
            return commands[0]
        if Simple("") in (commands if level else commands[:1]):
            raise ParseError(f"`{_OPERATORS[level]}` lacks a command")
        return Chain(_OPERATORS[level], tuple(commands))

    def _nested(self) -> Command:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise LimitError(f"it nests more than {_DEEPEST} commands")
        command = self._command()
        self._depth -= 1
        return command

    def _command(self) -> Command:
        self._take(_LEAD)
        if self._peek() == "(":
            return self._block()
        keyword = self._take(_KEYWORD).lower()
        if keyword == "rem" or self._peek() == ":" or (self._peek() == ")" and not self._brackets):
            self._at = len(self._line)
            return Simple("rem")
        return self._if() if keyword == "if" else self._for() if keyword == "for" else self._simple()

    def _simple(self) -> Simple:
        parts, redirects = list[str](), list[Redirect]()
        while not self._at_end():
            if found := _REDIRECT.match(self._line, self._at):
                self._at = found.end()
                if not (target := found[3] or self._word()):
                    raise ParseError("a redirect lacks its file")
                redirects.append(Redirect(found[1] or ("0" if found[2] == "<" else "1"), found[2], target))
            else:
                parts.append(self._piece())
        return Simple("".join(parts).lstrip(), tuple(redirects))

    def _block(self) -> Block:
        self._at += 1
        self._brackets += 1
        commands = [self.chain()]
        while self._take(_BLANK) or self._peek() != ")":
            if self._peek() == ")":
                break
            if self._peek() or not self._advance():
                raise ParseError("a bracket is not closed", incomplete=not self._peek())
            commands.append(self.chain())
        self._at += 1
        self._brackets -= 1
        start = self._at
        self._take(_BLANK)
        if _REDIRECT.match(self._line, self._at):
            return Block(tuple(commands), self._simple().redirects)
        self._at = start
        return Block(tuple(commands))

    def _if(self) -> If:
        word = self._word()
        if ignore_case := word.lower() == "/i":
            word = self._word()
        if negated := word.lower() == "not":
            word = self._word()
        operands: tuple[str, ...]
        if (test := word.lower()) in ("exist", "defined", "errorlevel", "cmdextversion"):
            operands = (self._word(),)
        else:
            test = "==" if self._take(re.compile(r"[ \t]*==")) else self._word().lower()
            operands = word, self._word()
            if test not in ("==", *_COMPARISONS):
                raise ParseError("`if` lacks a comparison")
        then, otherwise = self.chain(), None
        if not all(operands) or then == Simple(""):
            raise ParseError("`if` lacks an operand or a command")
        if self._take(re.compile(r"[ \t]*else(?=[ \t(])", re.I)):
            otherwise = self.chain()
        return If(
            test=test, operands=operands, negated=negated, ignore_case=ignore_case, then=then, otherwise=otherwise
        )

    def _for(self) -> For:
        switches, setting = set(), ""
        while (word := self._word()) and not (len(word) == 2 and word[0] == "%"):
            if word.lower() in ("/d", "/r", "/l", "/f"):
                switches.add(word.lower())
            else:
                setting += f" {word}" if setting else word
        if not word or not self._take(re.compile(r"[ \t]*in[ \t]*\(", re.I)):
            raise ParseError("`for` lacks its variable or its set")
        items = []
        while self._peek() != ")":
            if not self._peek() and not self._advance():
                raise ParseError("the set of `for` is not closed", incomplete=True)
            items.append(" " * (not self._at) + (self._piece() if self._peek() not in ("", ")") else ""))
        if not self._take(re.compile(r"\)[ \t]*do(?=[ \t(@])", re.I)):
            raise ParseError("`for` lacks `do`")
        return For(
            switches=frozenset(switches), setting=setting, variable=word[1], items="".join(items), body=self.chain()
        )

    def _word(self) -> str:
        self._take(_BLANK)
        parts = []
        while not self._at_end() and self._peek() not in " \t,;=<>":
            parts.append(self._piece())
        return "".join(parts)

    def _piece(self) -> str:
        if self._peek() != "^":
            return self._take(_QUOTED) or self._take(_PLAIN)
        self._at += 1
        if not self._peek():
            self._advance()
        escaped = self._peek()
        self._at += len(escaped)
        return escaped

    def _advance(self) -> bool:
        if (line := self._next_line()) is not None:
            self._line, self._at = line, 0
        return line is not None

    def _at_end(self) -> bool:
        return self._peek() in ("", "&", "|") or (self._peek() == ")" and self._brackets > 0)

    def _peek(self) -> str:
        return self._line[self._at : self._at + 1]

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._line, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""
