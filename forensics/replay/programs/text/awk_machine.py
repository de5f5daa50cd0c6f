"""Runs an awk program over known text. What it would do beyond printing is only recorded."""

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from forensics.replay.programs.text.filtering import NotFollowedError
from forensics.replay.programs.text.sed_machine import LONGEST_SPACE, substitute
from forensics.replay.regexes import Pattern, compile_posix, is_searchable
from parsers.languages.awk import NOTHING, Node, Rule

_MOST_OPERATIONS = 200_000
_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*")
_CONVERSION = re.compile(r"%([-+ #0]*[0-9]{0,3}(?:\.[0-9]{0,3})?)(.)")
_ARITHMETIC: Mapping[str, Callable[[float, float], float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": math.fmod, "^": math.pow,
}  # fmt: skip
_COMPARISONS: Mapping[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt,
}  # fmt: skip
_RECORD = Node("$", (Node("number", text="0"),))


class Input(str):
    """Text from outside the program, which compares as a number if it looks like one."""


Value = str | float
_UNSET = Input("")


class _Jump(Exception):
    """`next`, `exit`, `break` or `continue`."""


class Machine:
    def __init__(self, rules: Sequence[Rule], variables: Mapping[str, str]) -> None:
        self.rules, self.operations, self.status = rules, 0, 0
        self.outputs: dict[tuple[str, str], list[str]] = defaultdict(list)  # by redirect and its target
        self.commands: list[str] = []  # given to `system`
        self._variables: dict[str, Value] = {"FS": " ", "OFS": " ", "ORS": "\n", "NR": 0.0, "NF": 0.0}
        self._variables |= {name: Input(value) for name, value in variables.items()}
        self._arrays: dict[str, dict[str, Value]] = defaultdict(dict)
        self._fields: list[str] = [""]
        self._open: set[int] = set()

    def run(self, inputs: Sequence[tuple[str, str]]) -> str:
        try:
            with suppress(_Jump):
                self._stage("BEGIN")
                for name, text in inputs:
                    self._read(name, text)
            with suppress(_Jump):
                self._stage("END")
        except (ArithmeticError, ValueError, IndexError, TypeError) as error:  # awk's own errors, such as 1/0
            raise NotFollowedError from error
        return "".join(self.outputs.pop(("", ""), ()))

    def _stage(self, name: str) -> None:
        for rule in self.rules:
            if stage_of(rule) == name:
                self._execute(rule.action)

    def _read(self, name: str, text: str) -> None:
        if self._variables.get("RS", "\n") != "\n" or not is_searchable(text):
            raise NotFollowedError
        rules = [(index, rule) for index, rule in enumerate(self.rules) if not stage_of(rule)]
        for count, line in enumerate(text.removesuffix("\n").split("\n") if text else (), 1):
            self._variables |= {"NR": _number(self._variables["NR"]) + 1, "FNR": float(count), "FILENAME": name}
            self._assign(_RECORD, line)
            try:
                for index, rule in rules:
                    if self._selects(index, rule.patterns):
                        self._execute(rule.action)
            except _Jump as jump:
                if jump.args[0] == "exit":
                    raise

    def _selects(self, index: int, patterns: tuple[Node, ...]) -> bool:
        if patterns and index not in self._open and not self._true(patterns[0]):
            return False
        if len(patterns) > 1:
            (self._open.discard if self._true(patterns[1]) else self._open.add)(index)
        return True

    def _execute(self, node: Node) -> None:
        match node.kind, node.parts:
            case "block", parts:
                for part in parts:
                    self._execute(part)
            case "if", (condition, then, otherwise):
                self._execute(then if self._true(condition) else otherwise)
            case "for", (start, condition, step, body):
                self._execute(start)
                while self._true(condition) and self._goes_on(body):
                    self._execute(step)
            case "each", (variable, array, body):
                for key in list(self._arrays[array.text]):
                    self._assign(variable, Input(key))
                    if not self._goes_on(body):
                        break
            case "print" | "printf", (target, *parts):
                values = [self._value(part) for part in parts or [_RECORD]]
                glue, end = (_text(self._variables[name]) for name in ("OFS", "ORS"))
                text = _formatted(values) if node.kind == "printf" else glue.join(map(_text, values)) + end
                self.outputs[node.text, "" if target is NOTHING else self._text(target)].append(self._charged(text))
            case "delete", (place,) if place.kind == "index":
                self._arrays[place.text].pop(self._key(place), None)
            case "delete", (place,):
                self._arrays[place.text].clear()
            case "next" | "exit" | "break" | "continue", parts:
                self.status = int(self._number(parts[0])) if parts else self.status
                raise _Jump(node.kind)
            case _:
                self._value(node)

    def _goes_on(self, body: Node) -> bool:
        try:
            self._execute(body)
        except _Jump as jump:
            if jump.args[0] in ("next", "exit"):
                raise
            return bool(jump.args[0] == "continue")
        return True

    def _value(self, node: Node) -> Value:
        self._charged("")
        match node.kind, node.parts:
            case "number", _:
                return float(node.text)
            case "string", _:
                return node.text
            case "regex", _:
                return float(self._matches(node, self._fields[0]))
            case "name", _:
                return self._variables.get(node.text, _UNSET)
            case "index", _ if node.text not in ("ENVIRON", "ARGV"):
                return self._arrays[node.text].setdefault(self._key(node), _UNSET)
            case "$", (position,):
                return Input(self._fields[at] if (at := int(self._number(position))) < len(self._fields) else "")
            case "group", (inner,):
                return self._value(inner)
            case "join", parts:
                return self._charged("".join(map(self._text, parts)))
            case "!", (inner,):
                return float(not self._true(inner))
            case "&&" | "||", parts:
                return float((all if node.kind == "&&" else any)(map(self._true, parts)))
            case "?", (condition, then, otherwise):
                return self._value(then if self._true(condition) else otherwise)
            case "~" | "!~", (left, right):
                return float(self._matches(right, self._text(left)) == (node.kind == "~"))
            case "in", (key, array):
                return float(self._text(key) in self._arrays[array.text])
            case "=", (place, source):
                return self._assign(place, self._value(source))
            case "after", (place,):
                self._assign(place, _ARITHMETIC[node.text](old := self._number(place), 1))
                return old
            case "call", parts:
                return self._call(node.text, parts)
            case sign, (left, right) if sign in _COMPARISONS:
                pair = self._value(left), self._value(right)
                convert: Callable[[Value], Value] = _number if all(map(_is_numeric, pair)) else _text
                return float(_COMPARISONS[sign](*map(convert, pair)))
            case sign, (left, right) if sign[0] in _ARITHMETIC:
                result = _ARITHMETIC[sign[0]](self._number(left), self._number(right))
                return self._assign(left, result) if sign.endswith("=") else result
        raise NotFollowedError

    def _call(self, name: str, parts: tuple[Node, ...]) -> Value:
        match name, parts or (_RECORD,):
            case "length", (inner,):
                is_array = inner.kind == "name" and inner.text in self._arrays
                return float(len(self._arrays[inner.text] if is_array else self._text(inner)))
            case "substr", (inner, start, *size):
                first = round(self._number(start)) - 1
                return self._text(inner)[max(first, 0) : max(first + round(self._number(size[0])), 0) if size else None]
            case "index", (inner, part):
                return float(self._text(inner).find(self._text(part)) + 1)
            case "tolower" | "toupper", (inner,):
                return (str.lower if name == "tolower" else str.upper)(self._text(inner))
            case "int", (inner,):
                return float(int(self._number(inner)))
            case "sprintf", _:
                return self._charged(_formatted([self._value(part) for part in parts]))
            case "split", (inner, array, *separator):
                fields = self._split(self._text(inner), separator[0] if separator else Node("name", text="FS"))
                self._arrays[array.text] = {str(at): Input(field) for at, field in enumerate(fields, 1)}
                return float(len(fields))
            case "match", (inner, pattern):
                found = self._pattern(pattern).search(self._text(inner))
                begin, end = found.span() if found else (-1, -2)
                self._variables |= {"RSTART": float(begin + 1), "RLENGTH": float(end - begin)}
                return float(begin + 1)
            case "sub" | "gsub", (pattern, replacement, *places):
                place, pieces = (*places, _RECORD)[0], re.split(r"(?<!\\)&", self._text(replacement))
                pieces = [piece.replace("\\&", "&") for piece in pieces]
                text, count = substitute(
                    self._pattern(pattern), self._text(place), lambda found: found.group().join(pieces), name == "gsub"
                )
                if count:
                    self._assign(place, self._charged(text))
                return float(count)
            case "system", (command,):
                self.commands.append(self._text(command))
                return 0.0
            case "fflush", _:
                return 0.0
        raise NotFollowedError

    def _assign(self, place: Node, value: Value) -> Value:
        if place.kind == "index":
            self._arrays[place.text][self._key(place)] = value
        elif place.kind == "name" and place.text != "NF":
            self._variables[place.text] = value
        elif place.kind != "$" or not 0 <= (at := int(self._number(place.parts[0]))) < 1000:
            raise NotFollowedError
        else:
            if at:
                self._fields += [""] * (at + 1 - len(self._fields))
                self._fields[at] = _text(value)
                self._fields[0] = self._charged(_text(self._variables["OFS"]).join(self._fields[1:]))
            else:
                self._fields = [_text(value), *self._split(_text(value), Node("name", text="FS"))]
            self._variables["NF"] = float(len(self._fields) - 1)
        return value

    def _split(self, text: str, separator: Node) -> list[str]:
        spelling = separator.text if separator.kind == "regex" else self._text(separator)
        if spelling == " " or not self._charged(text):
            return re.findall(r"[^ \t\n]+", text)
        if len(spelling) == 1:
            return text.split(spelling)
        cuts = [at for found in self._pattern(separator).finditer(text) if found.group() for at in found.span()]
        return [text[start:end] for start, end in zip([0, *cuts[1::2]], [*cuts[::2], len(text)], strict=True)]

    def _pattern(self, node: Node) -> Pattern:
        pattern = compile_posix(node.text if node.kind == "regex" else self._text(node), extended=True, escapes=True)
        if pattern is None:
            raise NotFollowedError
        return pattern

    def _matches(self, node: Node, text: str) -> bool:
        return bool(self._pattern(node).search(text))

    def _key(self, node: Node) -> str:
        return "\x1c".join(map(self._text, node.parts))

    def _text(self, node: Node) -> str:
        return _text(self._value(node))

    def _number(self, node: Node) -> float:
        return _number(self._value(node))

    def _true(self, node: Node) -> bool:
        value = self._value(node)
        return bool(_number(value) if _is_numeric(value) else value)

    def _charged(self, text: str) -> str:
        self.operations += 1 + (len(text) >> 6)
        if self.operations > _MOST_OPERATIONS or len(text) > LONGEST_SPACE:
            raise NotFollowedError
        return text


def stage_of(rule: Rule) -> str:
    """`BEGIN`, `END`, or nothing for a rule that is tried on each line."""
    names = [each.text for each in rule.patterns if each.kind == "name" and each.text in ("BEGIN", "END")]
    return "".join(names[:1])


def _is_numeric(value: Value) -> bool:
    return not isinstance(value, str) or value is _UNSET or (type(value) is Input and bool(_NUMBER.fullmatch(value)))


def _number(value: Value) -> float:
    return value if not isinstance(value, str) else float(match[0]) if (match := _NUMBER.match(value)) else 0.0


def _text(value: Value) -> str:
    return str(value) if isinstance(value, str) else str(int(value)) if value == int(value) else f"{value:.6g}"


def _formatted(values: list[Value]) -> str:
    pending = values[:0:-1]

    def converted(match: re.Match[str]) -> str:
        if match[2] == "%":
            return "%"
        value = pending.pop()
        plain = _text(value) if match[2] == "s" else _number(value) if match[2] in "efg" else int(_number(value))
        return match[0] % plain

    return _CONVERSION.sub(converted, _text(values[0]))
