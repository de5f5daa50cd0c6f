"""The expressions of `[[ ... ]]`."""

import re
from collections.abc import Callable

from parsers.languages.shell.nodes import Test, Word
from parsers.languages.shell.scanner import WORD_END
from parsers.languages.shell.simple import SimpleParser
from parsers.languages.shell.words import Context

_UNARY = re.compile(r"-[a-hknoprstuvwxzGLNORS](?=[ \t])")
_ZSH_UNARY = re.compile(r"-[A-Za-z]++(?=[ \t]++(?!\]\]|&&|\|\||[=!]?= |=~ ))")
_BINARY = re.compile(rf"(?:==?|!=|=~|-(?:eq|ne|lt|le|gt|ge|nt|ot|ef)){WORD_END}|[<>]")
_REGULAR_EXPRESSION = Context(" \t\n;&<>)", "()")


class ConditionParser(SimpleParser):
    def condition(self) -> Test:
        start = self.position
        self.expect("[[")
        test = self._disjunction()
        self.expect_keyword("]]")
        return Test(test.operator, test.operands, self.span(start))

    def _disjunction(self) -> Test:
        with self.nested():
            return self._chain("||", lambda: self._chain("&&", self._primary))

    def _chain(self, operator: str, operand: Callable[[], Test]) -> Test:
        tests = [operand()]
        self.skip_lines()
        while self.take(operator):
            tests.append(operand())
            self.skip_lines()
        return _paired(operator, tests)

    def _primary(self) -> Test:
        self.skip_lines()
        start = self.position
        if self.take_keyword("!"):
            with self.nested():
                return Test("!", (self._primary(),), self.span(start))
        if self.take("("):
            test = self._disjunction()
            self.expect(")")
            return test
        if unary := self.match(_ZSH_UNARY if self.zsh else _UNARY):
            return Test(unary[0], (self._operand(),), self.span(start))
        left = self._operand()
        if not (binary := self.match_ahead(_BINARY)):
            return Test("-n", (left,), self.span(start))
        return Test(binary[0], (left, self._operand(regular=binary[0] == "=~")), self.span(start))

    def _operand(self, *, regular: bool = False) -> Word:
        self.skip_blanks()
        if self.keyword() != "]]":
            word = self.text(_REGULAR_EXPRESSION) if regular else self.word()
            if word and word.parts:
                return word
        raise self.unexpected("an operand")


def _paired(operator: str, tests: list[Test]) -> Test:
    """Tests joined two at a time, as a balanced tree, so that a long chain is not a deep one."""
    if len(tests) == 1:
        return tests[0]
    middle = (len(tests) + 1) // 2
    operands = _paired(operator, tests[:middle]), _paired(operator, tests[middle:])
    return Test(operator, operands, (tests[0].span[0], tests[-1].span[1]))
