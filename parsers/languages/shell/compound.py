"""Groups, branches and loops, with zsh's short forms."""

import re
from abc import abstractmethod

from parsers.languages.shell.conditions import ConditionParser
from parsers.languages.shell.nodes import (
    ArithmeticCommand,
    ArithmeticFor,
    Case,
    CaseItem,
    Command,
    For,
    Group,
    If,
    Literal,
    Script,
    While,
    Word,
)
from parsers.languages.shell.scanner import NAME, WORD_END
from parsers.languages.shell.words import ARITHMETIC, Context

_VARIABLE = re.compile(rf"(?:{NAME}|[0-9]+){WORD_END}")
_FURTHER_VARIABLE = re.compile(rf"(?!(?:in|do){WORD_END}){_VARIABLE.pattern}")
_ALWAYS = re.compile(r"always[ \t]*(?=\{)")
_SHORT_BRANCH = re.compile(rf"(?:elif|else){WORD_END}")
_CASE_TERMINATOR = re.compile(r";;&|;;|;&|;\|")
_GROUP = r"\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*+\))*+\))*+\)"
_ZSH_LEADING_GROUP = re.compile(rf"{_GROUP}(?:[^\s;()|]|{_GROUP})*+[ \t]*+[|)]")  # `(a|b)c)`, unlike `(a|b) c`
_LOOP_CLAUSE = Context(";)", "()", ARITHMETIC.quotes, ARITHMETIC.escapable)


class CompoundParser(ConditionParser):
    @abstractmethod
    def commands(self, *, optional: bool = False) -> Script:
        """A list, up to whatever closes it."""

    @abstractmethod
    def and_or(self) -> Command: ...

    def compound(self) -> Command | None:
        """The compound command that starts here, if any, without its redirects."""
        start = self.position
        if self.at("("):
            return self._parenthesised(start)
        keyword = self.keyword()
        match keyword:
            case "{":
                return self._group(start)
            case "[[":
                return self.condition()
            case "if":
                return self._if(start)
            case "for" | "foreach" | "select":
                return self._for(start, keyword)
            case "while" | "until":
                self.expect(keyword)
                return While(self.commands(), self._loop_body(), self.span(start), until=keyword == "until")
            case "repeat":
                return self._repeat(start)
            case "case":
                return self._case(start)
        return None

    def _parenthesised(self, start: int) -> Command:
        if expression := self.arithmetic():
            return ArithmeticCommand(expression, self.span(start))
        self.expect("(")
        body = self.commands()
        self.expect(")")
        return Group(body, self.span(start), subshell=True)

    def _group(self, start: int) -> Group:
        body = self._block("{", "}")
        if self.zsh and self.match_ahead(_ALWAYS):
            body = Script(body.commands + self._block("{", "}").commands, self.span(start))
        return Group(body, self.span(start))

    def _block(self, opening: str, closing: str) -> Script:
        self.expect_keyword(opening)
        body = self.commands()
        self.expect_keyword(closing)
        return body

    def _if(self, start: int) -> If:
        self.expect("if")
        branches = []
        while True:
            condition = self.commands()
            if self.zsh and self.keyword() != "then":
                branches.append((condition, self._short_body()))
                following = self.match_ahead(_SHORT_BRANCH)
                if following and following[0] == "elif":
                    continue
                self.skip_blanks()
                return If(tuple(branches), self._short_body() if following else None, self.span(start))
            self.expect_keyword("then")
            branches.append((condition, self.commands()))
            if not self.take_keyword("elif"):
                break
        otherwise = self.commands() if self.take_keyword("else") else None
        self.expect_keyword("fi")
        return If(tuple(branches), otherwise, self.span(start))

    def _for(self, start: int, keyword: str) -> Command:
        self.expect(keyword)
        self.skip_blanks()
        if keyword == "for" and self.take("(("):
            first, condition, step = self._loop_clause(";"), self._loop_clause(";"), self._loop_clause("))")
            return ArithmeticFor(first, condition, step, self._loop_body(), self.span(start))
        if not (name := self.match(_VARIABLE)):
            raise self.unexpected("a variable's name")
        more_names = []
        while self.zsh and (further := self.match_ahead(_FURTHER_VARIABLE)):
            more_names.append(further[0])
        words = self._loop_words()
        body = self._foreach_body() if keyword == "foreach" else self._loop_body()
        return For(name[0], words, body, self.span(start), select=keyword == "select", more_names=tuple(more_names))

    def _loop_clause(self, closing: str) -> Word:
        clause = self.text(_LOOP_CLAUSE)
        self.expect(closing)
        return clause

    def _loop_words(self) -> tuple[Word, ...] | None:
        self.skip_lines()
        words = []
        if self.take_keyword("in"):
            self.skip_blanks()
            while word := self.word():
                words.append(word)
                self.skip_blanks()
        elif self.zsh and self.take("("):
            self.skip_lines()
            while not self.take(")"):
                words.append(self.required_word("`)`"))
                self.skip_lines()
        else:
            return None
        return tuple(words)

    def _skip_separator(self) -> None:
        self.skip_blanks()
        self.take(";")
        self.skip_lines()

    def _loop_body(self) -> Script:
        self._skip_separator()
        if self.keyword() != "do" and (self.zsh or self.keyword() == "{"):
            return self._short_body()
        return self._block("do", "done")

    def _short_body(self) -> Script:
        if self.keyword() == "{":
            return self._block("{", "}")
        start = self.position
        with self.nested():
            return Script((self.and_or(),), self.span(start))

    def _foreach_body(self) -> Script:
        self._skip_separator()
        if self.keyword() in ("do", "{"):
            return self._loop_body()
        body = self.commands()
        self.expect_keyword("end")
        return body

    def _repeat(self, start: int) -> ArithmeticFor:
        """zsh's `repeat N` becomes a loop that counts down in a variable of its own."""
        self.expect("repeat")
        count = self.required_word("a count")
        counter = f"_repeat_{count.span[0]}"
        first = Word((Literal(f"{counter}=", quoted=True), *count.parts), count.span)
        condition, step = (Word((Literal(counter + text, quoted=True),), count.span) for text in (">0", "--"))
        return ArithmeticFor(first, condition, step, self._loop_body(), self.span(start))

    def _case(self, start: int) -> Case:
        self.expect("case")
        subject = self.required_word("a word")
        skip = self._skip_separator if self.zsh else self.skip_lines
        skip()
        closing = "}" if self.zsh and self.take("{") else "esac"
        if closing == "esac":
            self.expect_keyword("in")
        items = []
        skip()
        while not self.take_keyword(closing):
            patterns = self._patterns()
            body = self.commands(optional=True)
            terminator = self.match(_CASE_TERMINATOR)
            if not terminator and self.keyword() != closing:
                raise self.unexpected(f"`;;` or `{closing}`")
            items.append(CaseItem(patterns, body, terminator[0].replace(";|", ";;&") if terminator else ";;"))
            self.skip_lines()
        return Case(subject, tuple(items), self.span(start))

    def _patterns(self) -> tuple[Word, ...]:
        if not (self.zsh and self.sees(_ZSH_LEADING_GROUP)):
            self.take("(")
        patterns = []
        while True:
            self.skip_blanks()
            empty = self.zsh and self.at(("|", ")"))
            patterns.append(self.value() if empty else self.required_word("a pattern"))
            self.skip_blanks()
            if not self.take("|"):
                self.expect(")")
                return tuple(patterns)
