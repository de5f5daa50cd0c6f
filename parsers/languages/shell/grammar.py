"""Scripts, lists, pipelines and functions: the top of the grammar.

It follows https://www.gnu.org/software/bash/manual/html_node/Shell-Commands.html and
https://zsh.sourceforge.io/Doc/Release/Shell-Grammar.html. Extended globs always parse, whatever `shopt` says.
"""

import re
from dataclasses import replace

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.shell.compound import CompoundParser
from parsers.languages.shell.nodes import (
    AndOr,
    Background,
    Command,
    Function,
    Group,
    Literal,
    Pipeline,
    Redirect,
    Redirected,
    Script,
    Simple,
    Span,
    Word,
)
from parsers.languages.shell.scanner import MAX_LENGTH, NAME, WORD_END

_CLOSING_KEYWORDS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "end", "}"})
_LIST_END = re.compile(r"\)|;[;&|]|\Z")
_AND_OR = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|&|\|(?!\|)")
_SEMICOLON = re.compile(r";(?![;&|])")
_AMPERSAND = re.compile("&")
_ZSH_AMPERSAND = re.compile("&[!|]?")
_TIME_OPTIONS = re.compile(rf"(?:-p[ \t]+--|-p|--){WORD_END}")
_PLAIN_START = re.compile(r"[\w./-]++(?:[ \t]++(?!\()|\Z)")  # of neither a function nor a compound command
_NO_COMMAND = re.compile(r"[;\n]|\Z")
_FUNCTION_NAME = r"""(?P<name>[^ \t\n;&|()<>'"\\$`=]++)"""
_FUNCTION = re.compile(rf"{_FUNCTION_NAME}[ \t]*+\([ \t]*+\)")
_ZSH_FUNCTION = re.compile(rf"{_FUNCTION_NAME}?[ \t]*+\(\)")
_KEYWORD_FUNCTION = re.compile(rf"function[ \t]++{_FUNCTION_NAME}(?:[ \t]*+\([ \t]*+\))?")
_ZSH_KEYWORD_FUNCTION = re.compile(rf"function[ \t]*+(?:(?!\{{){_FUNCTION_NAME})?(?:[ \t]*+\(\))?")
_COPROCESS_NAME = re.compile(rf"{NAME}[ \t]++(?=\(|(?:\{{|\[\[|if|for|while|until|case){WORD_END})")
_ANONYMOUS = "(anon)"  # zsh's own name for such a function


class Parser(CompoundParser):
    def script(self) -> tuple[Script, ParseError | None]:
        commands: list[Command] = []
        end = 0
        error = None
        try:
            if len(self.source) > MAX_LENGTH:
                raise LimitError(f"longer than {MAX_LENGTH:,} characters")
            while self.peek():
                commands += self._line()
                end = self.position
        except ParseError as raised:
            error = raised
        except RecursionError:  # the caller's own stack was already deep
            error = LimitError("nested too deep", end)
        open_ended = self.heredoc_left_open or self.source.endswith("\\\n")
        return Script(tuple(commands), (self.original(0), self.original(end)), open_ended and not error), error

    def _line(self) -> list[Command]:
        """What a shell reads before it runs any of it."""
        commands: list[Command] = []
        separated = True
        while True:
            self.skip_blanks()
            if self.newline() or not self.peek():
                self.read_heredocs()
                return commands
            if self.zsh and self.match(_SEMICOLON):
                continue
            if not separated:
                raise self.unexpected("the end of the command")
            command, separated = self._statement()
            commands.append(command)

    def commands(self, *, optional: bool = False) -> Script:
        commands = []
        self.skip_lines()
        start = end = self.position
        separated = True
        with self.nested():
            while separated and not self.sees(_LIST_END) and self.keyword() not in _CLOSING_KEYWORDS:
                if not (self.zsh and self.match(_SEMICOLON)):
                    command, separated = self._statement()
                    commands.append(command)
                    end = self.position
                self.skip_blanks()
                separated = separated or self.at("\n")
                self.skip_lines()
        if not (commands or optional or self.zsh):
            raise self.unexpected("a command")
        return Script(tuple(commands), (self.original(start), self.original(end)))

    def substituted_commands(self) -> Script:
        # A line end in here does not start the heredocs of the line outside.
        outer_heredocs, was_in_substitution = self.heredocs, self.in_substitution
        self.heredocs, self.in_substitution = [], True
        body = self.commands(optional=True)
        self.expect(")")
        outer_heredocs += self.heredocs
        self.heredocs, self.in_substitution = outer_heredocs, was_in_substitution
        return body

    def _statement(self) -> tuple[Command, bool]:
        """A command, and whether `;` or `&` followed it."""
        start = self.position
        command = self.and_or()
        if self.position == len(self.source):
            return command, False
        if self.match_ahead(_ZSH_AMPERSAND if self.zsh else _AMPERSAND):
            return Background(command, self.span(start)), True
        return command, bool(self.match_ahead(_SEMICOLON))

    def and_or(self) -> Command:
        start = self.position
        first = self._pipeline()
        rest = []
        while operator := self.match_ahead(_AND_OR):
            self.skip_lines()
            rest.append((operator[0], self._pipeline()))
        return AndOr(first, tuple(rest), self.span(start)) if rest else first

    def _pipeline(self) -> Command:
        start = self.position
        negated = False
        while (keyword := self.keyword()) in ("!", "time"):
            self.expect(keyword)
            if keyword == "!":
                negated = not negated
            elif not self.zsh:
                self.match_ahead(_TIME_OPTIONS)
            self.skip_blanks()
        prefixed = self.position > start
        if prefixed and self.sees(_NO_COMMAND):
            return Pipeline((Simple(span=self.span(self.position)),), self.span(start), negated)
        commands = [self._command()]
        while pipe := self.match_ahead(_PIPE):
            if pipe[0] == "|&":
                commands[-1] = _joining_errors(commands[-1], self.span(pipe.start()))
            self.skip_lines()
            commands.append(self._command())
        return Pipeline(tuple(commands), self.span(start), negated) if prefixed or commands[1:] else commands[0]

    def _command(self) -> Command:
        while self.zsh and self.take_keyword("nocorrect"):
            self.skip_blanks()
        start = self.position
        keyword = self.keyword()
        if not keyword and self.sees(_PLAIN_START):
            return self.simple()
        if keyword == "coproc":
            return self._coprocess(start)
        if header := self._function_header(keyword):
            return self._function(header["name"], start)
        if compound := self._redirected_compound():
            return compound
        if keyword not in ("", "time"):
            raise self.unexpected("a command")
        return self.simple()

    def _redirected_compound(self) -> Command | None:
        start = self.position
        if not (command := self.compound()):
            return None
        redirects: list[Redirect] = []
        while True:
            end = self.position
            self.skip_blanks()
            if not (redirect := self.redirect()):
                self.position = end
                return Redirected(command, tuple(redirects), self.span(start)) if redirects else command
            redirects.append(redirect)

    def _coprocess(self, start: int) -> Background:
        self.expect("coproc")
        self.skip_blanks()
        if not self.keyword():
            self.match(_COPROCESS_NAME)
        with self.nested():
            return Background(self._command(), self.span(start))

    def _function_header(self, keyword: str) -> re.Match[str] | None:
        if keyword == "function":
            return self.match(_ZSH_KEYWORD_FUNCTION if self.zsh else _KEYWORD_FUNCTION)
        return None if keyword else self.match(_ZSH_FUNCTION if self.zsh else _FUNCTION)

    def _function(self, name: str | None, start: int) -> Command:
        self.skip_lines()
        body = self._redirected_compound()
        if not body and self.zsh:
            with self.nested():
                body = self._command()
        if not body:
            raise self.unexpected("a function's body")
        function = Function(name or _ANONYMOUS, body, self.span(start))
        return function if name else self._called_at_once(function, start)

    def _called_at_once(self, function: Function, start: int) -> Group:
        """zsh's `() { ... } arguments` becomes a definition and a call."""
        words = [Word((Literal(function.name, quoted=True),), function.span)]
        self.skip_blanks()
        while word := self.word():
            words.append(word)
            self.skip_blanks()
        span = self.span(start)
        return Group(Script((function, Simple(words=tuple(words), span=span)), span), span)


def _joining_errors(command: Command, span: Span) -> Command:
    """The command with the `2>&1` that `|&` stands for."""
    redirect = Redirect(operator=">&", descriptor="2", target=Word((Literal("1"),), span), span=span)
    if isinstance(command, Simple | Redirected):
        return replace(command, redirects=(*command.redirects, redirect))
    return Redirected(command, (redirect,), command.span)
