"""Expressions: operators, literals, members and script blocks."""

import re
from abc import abstractmethod

from parsers.languages.powershell import nodes
from parsers.languages.powershell.scanner import DASH, Scanner

NUMBER = re.compile(r"(?:0x[\da-f]+|(?:\d+(?:\.(?![.a-z])\d*)?|\.\d+)(?:e[-+]?\d+)?)[ld]?(?:[kmgtp]b)?(?!\w)", re.I)
COMMA = re.compile(",")

_COMPARISONS = "eq ne gt ge lt le like notlike match notmatch replace contains notcontains in notin split"
_LEVELS = [
    "-and -or -xor",
    "-band -bor -bxor",
    " ".join(f"-{case}{name}" for name in _COMPARISONS.split() for case in ("", "i", "c"))
    + " -join -is -isnot -as -shl -shr",
    "??",
    "+ -",
    "* / %",
    "-f",
    "..",
]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_BINARY = re.compile(rf"[{DASH}][a-zA-Z]+|\?\?(?!=)|\.\.|[{DASH}+*/%](?![=>])")
_UNARY = re.compile(rf"[{DASH}](?:not|bnot|join|[ic]?split)\b|\+\+|--|[{DASH}+!,]", re.I)
_STEP = re.compile(r"\+\+|--")
_ACCESS = re.compile(r"""(::|\??\.)(?:\r?\n\s*)?(?=[\w$'"(])""")
_NAME = re.compile(r"\w+")
_TYPE = re.compile(r"\[\s*([^\W\d][\w.+`]*(?:\[(?:[\w.,\s]|\[[\w.,\s\[\]]*?\])*+\])*+)\s*\]")
_ATTRIBUTE = re.compile(r"\[\s*([\w.]+)\s*\(")
_OPERAND = re.compile(rf"[$@(\[{{'\"\u2018\u201c\d!]|[{DASH}+][\d$(]|-not\b")
_QUESTION = re.compile(r"\?(?![?.])")
_EQUALS = re.compile("=")
_PARAM = re.compile(r"param\s*\(", re.I)
_NAMED_BLOCK = re.compile(r"(begin|process|end|clean)\s*\{", re.I)
_KEY = re.compile(r"[^\W\d][\w.-]*")


class Expressions(Scanner):
    @abstractmethod
    def statement(self) -> nodes.Node: ...

    def expression(self, *, commas: bool = True) -> nodes.Node:
        start, condition = self.at, self._binary(0, commas)
        if self.legacy or not self.after_blanks(_QUESTION):
            return condition
        with self.nested():
            self.skip(lines=True)
            then = self.expression(commas=commas)
            self.expect(":")
            self.skip(lines=True)
            otherwise = self.expression(commas=commas)
        return nodes.Ternary((start, self.at), condition, then, otherwise)

    def _binary(self, lowest: int, commas: bool) -> nodes.Node:
        start, found = self.at, [self._unary()]
        while commas and self.after_blanks(COMMA):
            found.append(self._unary())
        left = nodes.Array((start, self.at), tuple(found)) if found[1:] else found[0]
        while True:
            before, token = self.at, self.after_blanks(_BINARY)
            operator = _spelling(token[0]) if token else ""
            if _PRECEDENCE.get(operator, -1) < lowest or (self.legacy and operator == "??"):
                self.at = before
                return left
            right = self._binary(_PRECEDENCE[operator] + 1, commas)
            left = nodes.Binary((start, self.at), operator, left, right)

    def _unary(self) -> nodes.Node:
        self.skip(lines=True)
        start = self.at
        if token := self.match(_UNARY):
            with self.nested():
                operator, operand = _spelling(token[0]), self._unary()
            if operator in ("++", "--"):
                return nodes.Increment((start, self.at), operand, 1 if operator == "++" else -1, postfix=False)
            return nodes.Unary((start, self.at), operator, operand)
        if typed := self.match(_TYPE):
            self.skip()
            if not self.peek(_OPERAND):
                self.at = typed.end()
                return self.postfix(nodes.TypeName(typed.span(), _type_name(typed[1])))
            with self.nested():
                operand = self._unary()
            return nodes.Cast((start, self.at), _type_name(typed[1]), operand)
        number = self.match(NUMBER)
        operand = self.postfix(nodes.Number(number.span(), number[0]) if number else self.primary())
        if isinstance(operand, nodes.Variable | nodes.Member | nodes.Index) and (step := self.match(_STEP)):
            return nodes.Increment((start, self.at), operand, 1 if step[0] == "++" else -1, postfix=True)
        return operand

    def primary(self) -> nodes.Node:
        start = self.at
        for opener in ("(", "$(", "@("):
            if self.take(opener):
                body = self.statements(")")
                if opener == "(" and len(body) != 1:
                    raise self.error("parentheses hold one pipeline")
                return nodes.Group((start, self.at), opener, body)
        if self.take("@{"):
            return self._hashtable(start)
        if self.take("{"):
            return self.script_block(start, "}")
        if found := self.variable() or self.string():
            return found
        raise self.error("an expression is missing")

    def postfix(self, target: nodes.Node) -> nodes.Node:
        start = target.span[0]
        while True:
            if access := self.match(_ACCESS):
                word = self.match(_NAME)
                name = nodes.Text(word.span(), word[0]) if word else self.primary()
                arguments = self._arguments() if self.take("(") else (self.primary(),) if self.sees("{") else None
                target = nodes.Member((start, self.at), target, name, access[1] == "::", arguments, access[1] == "?.")
            elif self.take("["):
                with self.nested():
                    index = self.expression()
                self.expect("]")
                target = nodes.Index((start, self.at), target, index)
            else:
                return target

    def _arguments(self) -> nodes.Body:
        found: list[nodes.Node] = []
        self.skip(lines=True)
        with self.nested():
            while not self.sees(")") and (not found or self.take(",")):
                found.append(self.expression(commas=False))
                self.skip(lines=True)
        self.expect(")")
        return tuple(found)

    def _hashtable(self, start: int) -> nodes.Node:
        entries = []
        with self.nested():
            while self.more("}"):
                word = self.match(_KEY)
                key = nodes.Text(word.span(), word[0]) if word else self._unary()
                self.expect("=")
                entries.append((key, self.statement()))
        return nodes.Hashtable((start, self.at), tuple(entries))

    def more(self, closer: str) -> bool:
        """Passes separators, and the closer if that comes next. An empty closer is the end of the text."""
        self.skip(lines=True)
        while self.take(";"):
            self.skip(lines=True)
        if closer and self.at >= len(self.text):
            raise self.error(f"`{closer}` is missing")
        return not self.take(closer) if closer else self.at < len(self.text)

    def script_block(self, start: int, closer: str) -> nodes.ScriptBlock:
        before, parameters = self.at, tuple[nodes.Parameter, ...]()
        attributes = self._attributes()
        if self.after_blanks(_PARAM, lines=True):
            parameters = self.parameters()
        else:
            self.at, attributes = before, ""
        named: dict[str, nodes.Body] = {}
        while block := self.after_blanks(_NAMED_BLOCK, lines=True):
            named[block[1].lower()] = self.statements("}")
        body = named.get("end", ()) + named.get("clean", ()) + self.statements(closer)
        advanced = "cmdletbinding" in attributes or any("parameter" in each.attributes for each in parameters)
        begin, process = named.get("begin", ()), named.get("process")
        return nodes.ScriptBlock((start, self.at), body, parameters, begin, process, advanced)

    def parameters(self) -> tuple[nodes.Parameter, ...]:
        """From after the opening parenthesis."""
        found: list[nodes.Parameter] = []
        self.skip(lines=True)
        while not self.sees(")") and (not found or self.take(",")):
            attributes = self._attributes()
            typed = self.after_blanks(_TYPE, lines=True)
            attributes += self._attributes()
            self.skip(lines=True)
            if not (variable := self.variable()):
                raise self.error("a parameter's name is missing")
            with self.nested():
                default = self.expression(commas=False) if self.after_blanks(_EQUALS, lines=True) else None
            found.append(nodes.Parameter(variable.name, _type_name(typed[1]) if typed else "", default, attributes))
            self.skip(lines=True)
        self.expect(")")
        return tuple(found)

    def _attributes(self) -> str:
        start = self.at
        while self.after_blanks(_ATTRIBUTE, lines=True):
            with self.nested():
                while self.more(")"):
                    if not (self.match(_KEY) or self.take("=") or self.take(",")):
                        self.expression(commas=False)
            self.expect("]")
        return self.text[start : self.at].lower()


def _spelling(operator: str) -> str:
    return re.sub(f"[{DASH}]", "-", operator).lower()


def _type_name(spelling: str) -> str:
    return spelling.lower().removeprefix("system.")
