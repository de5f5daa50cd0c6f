"""Redirects and heredocs."""

import re

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.shell.nodes import CommandSubstitution, Literal, Part, Redirect, Script, Word
from parsers.languages.shell.parameters import ParameterParser
from parsers.languages.shell.scanner import NAME
from parsers.languages.shell.words import Context, merged

_REDIRECT = re.compile(rf"(?:([0-9]++|\{{{NAME}\}})(?!&))?(<<<|<<-?|<[>&]|>[>|&]|&>>?|[<>](?!\())")
_ZSH_REDIRECT = re.compile(
    rf"([0-9]|\{{{NAME}\}})?(<<<|<<-?|<[>&]|(?:>>&|>&|&>>?|>>(?!\())[|!]?|>[|!]|>(?!\()|<(?!\(|[0-9]*+-[0-9]*+>))"
)
_ZSH_SPELLINGS = {
    ">!": ">|",
    **dict.fromkeys((">>!", ">>|"), ">>"),
    **dict.fromkeys((">&!", ">&|", "&>!", "&>|"), "&>"),
    **dict.fromkeys((">>&", ">>&!", ">>&|", "&>>!", "&>>|"), "&>>"),
}
_QUOTING = re.compile(r"""\\(.)|\$?'([^']*)'|\$?"((?:[^"\\]|\\.)*+)["]""", re.DOTALL)
_LEADING_TABS = re.compile(r"(?<=\n)(\t+)")
_CLOSING_PARENTHESIS = re.compile(r"[ \t]*\)")
_HEREDOC = Context("", quotes="", escapable="$`\\")


class RedirectParser(ParameterParser):
    def __init__(self, source: str, *, zsh: bool) -> None:
        super().__init__(source, zsh=zsh)
        self.heredocs: list[tuple[Redirect, str]] = []  # those that await their text, with the delimiter as written
        self.in_substitution = False
        self.heredoc_left_open = False

    def redirect(self) -> Redirect | None:
        start = self.position
        if not (found := self.match(_ZSH_REDIRECT if self.zsh else _REDIRECT)):
            return None
        operator = _ZSH_SPELLINGS.get(found[2], found[2])
        self.skip_blanks()
        target_start = self.position
        if not (target := self.word()):
            raise ParseError(f"`{found[2]}` has no target", self.original(start))
        redirect = Redirect(operator=operator, target=target, descriptor=found[1], span=self.span(start))
        if operator in ("<<", "<<-"):
            self.heredocs.append((redirect, self.source[target_start : self.position].replace("\\\n", "")))
        return redirect

    def newline(self) -> bool:
        """Pass a line end, and the heredocs that follow it."""
        if not self.take("\n"):
            return False
        self.read_heredocs()
        return True

    def skip_lines(self) -> None:
        self.skip_blanks()
        while self.newline():
            self.skip_blanks()

    def read_heredocs(self) -> None:
        waiting, self.heredocs = self.heredocs, []
        for redirect, written in waiting:
            delimiter, quotings = _QUOTING.subn(lambda quoting: quoting[quoting.lastindex or 0], written)
            strip_tabs = redirect.operator == "<<-"
            start = self.position
            end = self._pass_heredoc(delimiter, strip_tabs=strip_tabs, joins_lines=not quotings)
            text = self.excerpt(start, end, _LEADING_TABS if strip_tabs else None)
            parts = (Literal(text.source, quoted=True),) if quotings else text._expanding_heredoc()
            # The text comes after the rest of the line, when the redirect already has its place in the tree.
            object.__setattr__(redirect, "body", Word(parts, (self.original(start), self.original(end))))

    def _pass_heredoc(self, delimiter: str, *, strip_tabs: bool, joins_lines: bool) -> int:
        """Move past the delimiter's line, and return where that line starts."""
        source = self.source
        continued = False
        if not joins_lines and (first := source.find(delimiter, self.position)) >= 0:
            self.position = max(self.position, source.rfind("\n", 0, first) + 1)  # no earlier line can end it
        while (start := self.position) < len(source):
            end = source.find("\n", start)
            end = len(source) if end < 0 else end
            self.position = min(end + 1, len(source))
            line = source[start:end].lstrip("\t") if strip_tabs else source[start:end]
            if line.startswith(delimiter) and not continued:
                if line == delimiter:
                    return start
                if self.in_substitution and not self.zsh and _CLOSING_PARENTHESIS.match(line, len(delimiter)):
                    self.position = end - len(line) + len(delimiter)
                    return start
            continued = joins_lines and (len(line) - len(line.rstrip("\\"))) % 2 == 1
        self.heredoc_left_open = True
        return len(source)

    def _expanding_heredoc(self) -> tuple[Part, ...]:
        parts: list[Part] = []
        start = 0
        try:
            for part in self.parts(_HEREDOC):
                parts.append(part)
                start = self.position
        except LimitError:
            raise
        except ParseError:
            self.position = len(self.source)
            span = self.span(start)
            parts.append(CommandSubstitution(Script((), span), span, invalid=True))
        return merged(parts)
