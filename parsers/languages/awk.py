"""Programs of awk, short of functions and `getline`: https://pubs.opengroup.org/onlinepubs/9799919799/utilities/awk.html"""

import re
from collections.abc import Iterator

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.shell.escapes import unescape
from parsers.light import light

_TOKEN = re.compile(
    r"""(?:[ \t\r]|\\\n|\#[^\n]*)*+(?:(?P<number>[0-9]+\.?[0-9]*(?:e[-+]?[0-9]+)?|\.[0-9]+)|(?P<name>[A-Za-z_]\w*\(?)
    |(?P<string>"(?:[^"\\\n]|\\.)*+")|(?P<sign>&&|\|\||\+\+|--|>>|!~|[-+*/%^<>=!]=|[-+*/%^<>=!~?:,;(){}\[\]$|\n]|\Z))""",
    re.X,
)
_REGEX = re.compile(r"((?:\[\^?\]?(?:\[:\w+:\]|[^\]\n]){0,500}+\]|[^/\\\n]|\\.)*+)/")
_ASSIGNMENT, _CHOICE, _COMPARISON, _JOINING, _SIGNED, _FIELD = 1, 2, 7, 8, 11, 14
_BINDING = {
    **dict.fromkeys(("=", "+=", "-=", "*=", "/=", "%=", "^="), _ASSIGNMENT),
    **{"?": _CHOICE, "||": 3, "&&": 4, "in": 5, "~": 6, "!~": 6},
    **dict.fromkeys(("<", "<=", "==", "!=", ">=", ">"), _COMPARISON),
    **{"+": 9, "-": 9, "*": 10, "/": 10, "%": 10, "^": 12, "++": 13, "--": 13},
}
_KEYWORDS = frozenset(
    ("if", "else", "for", "while", "in", "print", "printf", "next", "exit", "break", "continue", "delete")
)
_UNSUPPORTED = frozenset(("function", "func", "getline", "do", "nextfile"))
_ENDS = (";", "\n", "}", "")
_DEEPEST = 40
_LONGEST = 20_000


@light
class Node:
    kind: str  # an operator, a keyword, or `number`, `string`, `regex`, `name`, `index`, `call`, `join`, `block`
    parts: tuple["Node", ...] = ()
    text: str = ""

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()


@light
class Rule:
    patterns: tuple[Node, ...]  # none, one, or the two of a range
    action: Node


NOTHING = Node("block")
TRUE = Node("number", text="1")


def parse_awk(text: str) -> tuple[Rule, ...]:
    if len(text) > _LONGEST:
        raise LimitError("the program is too long")
    parser, rules = _Parser(text), []
    while parser.skip(";", "\n"):
        patterns = () if parser.token == "{" else parser.expressions()
        rules.append(Rule(patterns, parser.statement() if parser.token == "{" else Node("print", (NOTHING,))))
    return tuple(rules)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.at, self.kind, self.token, self.depth = text, 0, "", "", 0
        self.advance()

    def advance(self) -> str:
        match, passed = _TOKEN.match(self.text, self.at), self.token
        if not match or not match.lastgroup or match[match.lastgroup].rstrip("(") in _UNSUPPORTED:
            raise ParseError("not understood", self.at)
        self.kind, self.token, self.at = match.lastgroup, match[match.lastgroup], match.end()
        if self.kind == "name" and self.token.rstrip("(") in _KEYWORDS:
            self.at -= self.token.endswith("(")
            self.kind, self.token = "sign", self.token.rstrip("(")
        return passed

    def accept(self, token: str) -> bool:
        return self.token == token and bool(self.advance())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ParseError(f"expected `{token}`", self.at)

    def skip(self, *tokens: str) -> bool:
        while self.token in tokens:
            self.advance()
        return bool(self.token)

    def descend(self, levels: int = 1) -> None:
        self.depth += levels
        if self.depth > _DEEPEST:
            raise LimitError("the program nests too deeply", self.at)

    def statement(self) -> Node:
        self.descend()
        self.skip("\n")
        node = self._statement()
        self.descend(-1)
        return node

    def _statement(self) -> Node:
        if self.accept("{"):
            parts = []
            while self.skip(";", "\n") and self.token != "}":
                parts.append(self.statement())
            self.expect("}")
            return Node("block", tuple(parts))
        if self.token in ("if", "while"):
            kind, condition, body = self.advance(), self._group(), self.statement()
            if kind == "while":
                return Node("for", (NOTHING, condition, NOTHING, body))
            self.skip(";", "\n")
            return Node("if", (condition, body, self.statement() if self.accept("else") else NOTHING))
        if self.accept("for"):
            return self._loop()
        if self.token in ("print", "printf"):
            kind, values = self.advance(), () if self.token in (*_ENDS, ">", ">>", "|") else self.expressions(True)
            values = values[0].parts if len(values) == 1 and values[0].kind == "list" else values
            redirect = self.advance() if self.token in (">", ">>", "|") else ""
            return Node(kind, (self.expression(_JOINING) if redirect else NOTHING, *values), redirect)
        if self.token in ("next", "exit", "break", "continue", "delete"):
            return Node(self.advance(), () if self.token in _ENDS else (self.expression(),))
        return NOTHING if self.token == ";" else self.expression()

    def _loop(self) -> Node:
        self.expect("(")
        start = NOTHING if self.token == ";" else self.expression()
        if start.kind == "in" and self.accept(")"):
            return Node("each", (*start.parts, self.statement()))
        self.expect(";")
        condition = TRUE if self.token == ";" else self.expression()
        self.expect(";")
        step = NOTHING if self.token == ")" else self.expression()
        self.expect(")")
        return Node("for", (start, condition, step, self.statement()))

    def expressions(self, printing: bool = False) -> tuple[Node, ...]:
        found = [self.expression(printing=printing)]
        while self.accept(",") and self.skip("\n"):
            found.append(self.expression(printing=printing))
        return tuple(found)

    def expression(self, least: int = 0, printing: bool = False) -> Node:
        """In a `print`, `>` is a redirect."""
        outer = self.depth
        self.descend()
        left = self._operand(printing)
        while not (printing and self.token == ">"):
            sign = self.token
            joins = self.kind != "sign" or sign in ("$", "(")
            binding = _JOINING if joins else _BINDING.get(sign, -1)
            assigns = binding == _ASSIGNMENT and least < _FIELD and left.kind in ("name", "index", "$")
            if binding < least and not assigns:
                break
            if joins:
                before = left.parts if left.kind == "join" else (left,)
                left = Node("join", (*before, self.expression(_JOINING + 1, printing)))
                continue
            self.descend()
            self.advance()
            if sign in ("++", "--"):
                left = Node("after", (left,), sign[0])
            elif sign == "?":
                chosen = self.expression(printing=printing)
                self.expect(":")
                left = Node("?", (left, chosen, self.expression(_CHOICE, printing)))
            else:
                self.skip("\n")
                left = Node(sign, (left, self.expression(binding + (not assigns and sign != "^"), printing)))
        self.depth = outer
        return left

    def _operand(self, printing: bool) -> Node:
        if self.token in ("/", "/=") and (match := _REGEX.match(self.text, self.at - len(self.token) + 1)):
            self.at = match.end()
            self.advance()
            return Node("regex", text=match[1])
        if self.token == "(":
            return self._group()
        kind, token = self.kind, self.advance()
        if kind in ("number", "string"):
            return Node(kind, text=unescape(token[1:-1].replace('\\"', '"'), "printf") if kind == "string" else token)
        if kind == "name" and token.endswith("("):
            arguments = () if self.token == ")" else self.expressions()
            self.expect(")")
            return Node("call", arguments, token[:-1])
        if kind == "name" and self.accept("["):
            keys = self.expressions()
            self.expect("]")
            return Node("index", keys, token)
        if kind == "name":
            return Node("call" if token == "length" else "name", text=token)
        if token == "$":
            return Node("$", (self.expression(_FIELD),))
        if token in ("++", "--"):
            return Node(token[0] + "=", (self.expression(_FIELD), TRUE))
        if token in ("!", "-", "+"):
            operand = self.expression(_SIGNED, printing)
            return Node("!", (operand,)) if token == "!" else Node(token, (Node("number", text="0"), operand))
        raise ParseError("expected a value", self.at)

    def _group(self) -> Node:
        self.expect("(")
        values = self.expressions()
        self.expect(")")
        return Node("list" if len(values) > 1 else "group", values)
