"""Bash's integer arithmetic: https://www.gnu.org/software/bash/manual/html_node/Shell-Arithmetic.html

None is an unknown number. In text, a lone surrogate stands for something unknown.
"""

import operator
import re
import string
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto

from parsers.languages.errors import LimitError, ParseError
from parsers.lazy import lazy_regex
from parsers.light import light

MAX_TOKENS = 10_000
MAX_DEPTH = 64

_WORD_SIZE = 1 << 64
_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase + "@_"
_SURROGATE = lazy_regex("[\ud800-\udfff]")
_TOKEN = lazy_regex(
    r"\s*+([0-9][\w@#\ud800-\udfff]*+|[\w\ud800-\udfff]++|\+\+|--|\*\*|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|.|\Z)",
    re.ASCII | re.DOTALL,
)
_NAME = lazy_regex(r"[A-Za-z_]\w*", re.ASCII)
_NUMBER = lazy_regex(r"(?:(?P<base>[1-9][0-9]?)#(?=.)|(?P<hex>0[xX]))?(?P<digits>[\w@]{0,1000})", re.ASCII)
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "^=", "|="})
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %", "**")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_BINARY: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "<<": lambda left, right: left << right % 64,
    ">>": lambda left, right: left >> right % 64,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "**": lambda left, right: pow(left, right, _WORD_SIZE),
}
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": operator.pos, "!": operator.not_, "~": operator.inv}


class _Reached(Enum):
    """Whether the shell evaluates the operand at hand, given the `&&`, `||` and `?:` around it."""

    YES = auto()
    PERHAPS = auto()
    NO = auto()


@light
class _Variable:
    name: str | None  # None for an element whose index is unknown


_Operand = int | _Variable | None


def evaluate(
    expression: str, read: Callable[[str], str | None], write: Callable[[str, str], None], *, unknown: str = "\udfff"
) -> int | None:
    """`read` gives "" for an unset variable and None for an unknown one. An element is named as in `items[3]`.

    A variable whose new value is not known is set to the text `unknown`.
    """
    result = _Evaluator(read, write, unknown).evaluate(expression)
    return None if _SURROGATE.search(expression) else result


def _wrapped(value: int) -> int:
    return (value + _WORD_SIZE // 2) % _WORD_SIZE - _WORD_SIZE // 2


class _Evaluator:
    def __init__(self, read: Callable[[str], str | None], write: Callable[[str, str], None], unknown: str) -> None:
        self._read, self._write, self._unknown = read, write, unknown
        self._source = self._token = ""
        self._end = self._tokens = self._depth = 0
        self._reached = _Reached.YES

    def evaluate(self, source: str) -> int | None:
        """Also used for a variable's value, which is itself an expression."""
        outer = self._source, self._token, self._end
        self._source, self._end = source, 0
        try:
            self._advance()
            value = self._sequence() if self._token else 0
            self._expect("")
        except ParseError as error:
            if isinstance(error, LimitError) or not _SURROGATE.search(source):
                raise
            value = None  # the unknown text may be just what is missing
        self._source, self._token, self._end = outer
        return value

    def _advance(self) -> str:
        self._tokens += 1
        if self._tokens > MAX_TOKENS:
            raise LimitError(f"arithmetic of more than {MAX_TOKENS:,} tokens", self._end)
        passed = self._token
        if token := _TOKEN.match(self._source, self._end):
            self._token, self._end = token[1], token.end()
        return passed

    def _take(self, token: str) -> bool:
        found = self._token == token
        if found:
            self._advance()
        return found

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise self._error(f"unexpected `{self._token[:20]}`" if self._token else f"expected `{token}`")

    def _error(self, message: str) -> ParseError:
        return ParseError(f"invalid arithmetic: {message}", self._end - len(self._token))

    @contextmanager
    def _nested(self, reached: bool | None = True) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise LimitError(f"arithmetic nested more than {MAX_DEPTH} deep", self._end)
        outer = self._reached
        if not reached and outer is not _Reached.NO:
            self._reached = _Reached.PERHAPS if reached is None else _Reached.NO
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            self._reached = outer

    def _sequence(self) -> int | None:
        value = self._assignment()
        while self._take(","):
            value = self._assignment()
        return value

    def _assignment(self) -> int | None:
        with self._nested():
            first = self._unary()
            if not (isinstance(first, _Variable) and self._token in _ASSIGNMENTS):
                return self._conditional(self._binary(self._value(first), 0))
            if symbol := self._advance()[:-1]:
                return self._store(first, self._apply(symbol, self._value(first), self._assignment()))
            return self._store(first, self._assignment())

    def _conditional(self, condition: int | None) -> int | None:
        if not self._take("?"):
            return condition
        with self._nested(None if condition is None else condition != 0):
            if_true = self._sequence()
        self._expect(":")
        with self._nested(None if condition is None else condition == 0):
            if_false = self._conditional(self._binary(self._value(self._unary()), 0))
        return None if condition is None else if_true if condition else if_false

    def _binary(self, left: int | None, lowest: int) -> int | None:
        while True:
            self._split_signs()
            level = _PRECEDENCE.get(self._token, -1)
            if level < lowest:
                return left
            symbol = self._advance()
            needed = True if symbol in _BINARY else None if left is None else bool(left) == (symbol == "&&")
            with self._nested(needed):
                right = self._binary(self._value(self._unary()), level if symbol == "**" else level + 1)
            if symbol in _BINARY:
                left = self._apply(symbol, left, right)
            elif needed is not None:
                decisive = right if needed else left
                left = None if decisive is None else int(decisive != 0)

    def _split_signs(self) -> None:
        """Away from a variable, as in `1--2`, a doubled sign is two signs."""
        if self._token in ("++", "--"):
            self._token, self._end = self._token[0], self._end - 1

    def _unary(self) -> _Operand:
        following = _TOKEN.match(self._source, self._end) if self._token in ("++", "--") else None
        if following and _NAME.match(following[1]):
            symbol = self._advance()[0]
            variable = self._variable()
            return self._store(variable, self._apply(symbol, self._value(variable), 1))
        self._split_signs()
        if self._token not in _UNARY:
            return self._primary()
        function = _UNARY[self._advance()]
        with self._nested():
            value = self._value(self._unary())
        return None if value is None else _wrapped(function(value))

    def _primary(self) -> _Operand:
        if self._take("("):
            value = self._sequence()
            self._expect(")")
            return value
        if _SURROGATE.search(self._token):
            self._advance()
            return None
        if not _NAME.match(self._token):
            return self._number()
        variable = self._variable()
        if self._token not in ("++", "--"):
            return variable
        value = self._value(variable)
        self._store(variable, self._apply(self._advance()[0], value, 1))
        return value

    def _number(self) -> int:
        if not self._token[:1].isdigit() or not (number := _NUMBER.fullmatch(self._token)):
            raise self._error("expected a number or a name")
        base = int(number["base"] or (16 if number["hex"] else 8 if self._token[0] == "0" else 10))
        value = 0
        for digit in number["digits"].lower() if base <= 36 else number["digits"]:
            if not 2 <= base <= len(_DIGITS) or digit not in _DIGITS[:base]:
                raise self._error(f"`{self._token[:20]}` is no number in base {base}")
            value = _wrapped(value * base + _DIGITS.index(digit))
        self._advance()
        return value

    def _variable(self) -> _Variable:
        name = self._advance()
        if not self._take("["):
            return _Variable(name)
        index = self._sequence()
        self._expect("]")
        return _Variable(None if index is None else f"{name}[{index}]")

    def _value(self, operand: _Operand) -> int | None:
        if not isinstance(operand, _Variable):
            return operand
        if self._reached is _Reached.NO:
            return 0
        text = None if operand.name is None else self._read(operand.name)
        if text is None or _SURROGATE.search(text):
            return None
        with self._nested():
            return self.evaluate(text)

    def _store(self, variable: _Variable, value: int | None) -> int | None:
        if variable.name is None:
            return None
        if self._reached is not _Reached.NO:
            known = value is not None and self._reached is _Reached.YES
            self._write(variable.name, str(value) if known else self._unknown)
        return value

    def _apply(self, symbol: str, left: int | None, right: int | None) -> int | None:
        if left is None or right is None:
            return None
        if (symbol in ("/", "%") and right == 0) or (symbol == "**" and right < 0):
            if self._reached is _Reached.YES:
                raise self._error("division by zero" if right == 0 else "a negative exponent")
            return None
        return _wrapped(_BINARY[symbol](left, right))
