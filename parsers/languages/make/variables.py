"""Variables, and the expansion of references and function calls."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Protocol

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.make import words
from parsers.light import light

DEEPEST_EXPANSION = 60
LONGEST_TEXT = 4_000_000
_CALL = re.compile(r"([a-z-]+)[ \t]+(.*)", re.S)
_BRACKETS = {"(": re.compile(r"[()]"), "{": re.compile(r"[{}]")}
_KEEP_UNKNOWN_WORDS = ("addprefix", "addsuffix", "sort", "strip")
_ASKED_OF_HOST = ("abspath", "file", "info", "realpath", "shell", "wildcard")


class StoppedError(Exception):
    """The Makefile called `$(error ...)`."""


class Host(Protocol):
    """What surrounds a Makefile. Any text that it gives may stand for something unknown."""

    def environment(self, name: str, *, asking: bool) -> str | None:
        """An inherited variable. `asking` means that the Makefile allows for its absence."""

    def function(self, name: str, argument: str) -> str:
        """The result of `abspath`, `file`, `info`, `realpath`, `shell` or `wildcard`."""

    def include(self, name: str, *, optional: bool) -> str: ...
    def is_known(self, text: str) -> bool: ...
    def unknown(self, label: str, *inputs: str) -> str: ...
    def guess(self) -> bool:
        """The outcome of a test on unknown text."""

    def step(self) -> None: ...


class Source(IntEnum):
    """An assignment gives way to one from a higher source."""

    DEFAULT = 0
    FILE = 1
    COMMAND_LINE = 2
    OVERRIDE = 3
    AUTOMATIC = 4


@light
class Variable:
    text: str
    source: Source = Source.FILE
    simple: bool = True  # expanded already, as by `:=`


Scope = ChainMap[str, Variable]


class Variables:
    def __init__(self, host: Host, evaluate: Callable[[str], None]) -> None:
        self.host = host
        self.globals: Scope = ChainMap()
        self._evaluate = evaluate
        self._asking = False
        self._depth = 0

    @contextmanager
    def asking(self) -> Iterator[None]:
        outer, self._asking = self._asking, True
        try:
            yield
        finally:
            self._asking = outer

    def find(self, name: str, scope: Scope) -> Variable | None:
        variable = scope.get(name)
        if variable is None or variable.source is Source.DEFAULT:
            inherited = self.host.environment(name, asking=self._asking or variable is not None)
            return variable if inherited is None else Variable(inherited)
        return variable

    def value(self, name: str, scope: Scope) -> str:
        if not self.host.is_known(name):
            return self.host.unknown("a variable of make", name)
        variable = self.find(name, scope)
        return "" if variable is None else variable.text if variable.simple else self.expand(variable.text, scope)

    def assign(self, name: str, operator: str, text: str, source: Source, scope: Scope) -> None:
        if name in scope and scope[name].source > source:
            return
        with self.asking():
            old = self.find(name, scope) if operator in ("+=", "?=") else None
        if old and operator == "?=":
            return
        if old:
            inherited = name not in scope
            added = self.expand(text, scope) if old.simple and not inherited else text
            start = old.text.replace("$", "$$") if inherited else old.text
            joined = _bounded(" ".join(filter(None, (start, added))))
            scope[name] = Variable(joined, source, old.simple and not inherited)
        elif operator == "!=":
            scope[name] = Variable(self.host.function("shell", self.expand(text, scope)), source)
        elif operator.startswith(":"):
            scope[name] = Variable(self.expand(text, scope), source)
        else:
            scope[name] = Variable(text, source, simple=False)

    def expand(self, text: str, scope: Scope) -> str:
        if "$" not in text:
            return text
        if self._depth >= DEEPEST_EXPANSION:
            raise LimitError(f"its variables nest more than {DEEPEST_EXPANSION} deep")
        self._depth += 1
        try:
            parts, position, size = [], 0, 0
            while 0 <= (dollar := text.find("$", position)) < len(text) - 1:
                self.host.step()
                parts.append(text[position:dollar])
                if (opener := text[dollar + 1]) in _BRACKETS:
                    position = _end_of_reference(text, dollar + 1)
                    parts.append(self._reference(text[dollar + 2 : position - 1], scope))
                else:
                    position = dollar + 2
                    parts.append("$" if opener == "$" else self.value(opener, scope))
                _check_size(size := size + len(parts[-1]))
            return "".join(parts) + text[position:]
        finally:
            self._depth -= 1

    def holds(self, text: str, scope: Scope) -> str:
        """The expansion of a condition, which is empty where it is false."""
        with self.asking():
            value = self.expand(text.strip(), scope)
        return value if any(map(self.host.is_known, value.split())) or (value.strip() and self.host.guess()) else ""

    def _reference(self, body: str, scope: Scope) -> str:
        if (call := _CALL.fullmatch(body)) and (result := self._call(call[1], call[2], scope)) is not None:
            return result
        name = self.expand(body, scope)
        variable, _, change = name.partition(":")
        old, equals, new = change.partition("=")
        if not equals:
            return self.value(name, scope)
        percent = "%" * ("%" not in old)
        return self._rearrange("patsubst", [percent + old, percent + new, self.value(variable, scope)])

    def _call(self, name: str, text: str, scope: Scope) -> str | None:
        if name in words.FUNCTIONS:
            count = words.FUNCTIONS[name][0]
            return self._rearrange(name, [self.expand(each, scope) for each in _arguments(text, count)])
        if name in _ASKED_OF_HOST:
            return self.host.function(name, self.expand(text, scope))
        match name:
            case "if":
                condition, then, otherwise = _arguments(text, 3)
                return self.expand(then if self.holds(condition, scope) else otherwise, scope)
            case "or" | "and":
                for argument in words.split_arguments(text):
                    if bool(value := self.holds(argument, scope)) == (name == "or"):
                        break
                return value
            case "foreach":
                variable, items, body = _arguments(text, 3)
                variable, results, size = self.expand(variable, scope).strip(), [], 0
                for item in self.expand(items, scope).split():
                    results.append(self.expand(body, scope.new_child({variable: Variable(item, Source.AUTOMATIC)})))
                    _check_size(size := size + len(results[-1]))
                return " ".join(results)
            case "call":
                given = [self.expand(each, scope) for each in words.split_arguments(text)]
                numbered = {str(n): Variable(each, Source.AUTOMATIC) for n, each in enumerate(given + [""] * 9)}
                return self.value(given[0].strip(), scope.new_child(numbered))
            case "value" | "origin":
                with self.asking():
                    found = self.find(key := self.expand(text, scope), scope)
                if name == "value":
                    return found.text if found else ""
                origin = scope[key].source.name.lower().replace("_", " ") if key in scope else "environment"
                return origin if found else "undefined"
            case "eval":
                self._evaluate(self.expand(text, scope))
                return ""
            case "warning":
                return self.host.function("info", self.expand(text, scope))
            case "error":
                raise StoppedError(text)
            case "flavor" | "guile" | "intcmp" | "let":
                return self.host.unknown(f"$({name} ...)")
        return None

    def _rearrange(self, name: str, arguments: list[str]) -> str:
        *others, text = arguments
        if name not in ("filter", "filter-out", "join"):
            uses = text.count(others[0]) if name == "subst" else len(text.split())
            _check_size(len(text) + uses * len(others[-1] if others else ""))
        if name in _KEEP_UNKNOWN_WORDS or all(map(self.host.is_known, arguments)):
            return words.FUNCTIONS[name][1](*arguments)
        rest = self.host.unknown(f"the result of $({name})", *arguments)
        if name in ("patsubst", "filter", "filter-out") and all(map(self.host.is_known, others)):
            known = " ".join(filter(self.host.is_known, text.split()))
            return f"{words.FUNCTIONS[name][1](*others, known)} {rest}".lstrip()
        return rest


def _arguments(text: str, count: int) -> list[str]:
    return [*(words.split_arguments(text, count) if count > 1 else [text]), "", ""][:count]


def _end_of_reference(text: str, start: int) -> int:
    depth = 0
    for bracket in _BRACKETS[text[start]].finditer(text, start):
        depth += 1 if bracket[0] == text[start] else -1
        if not depth:
            return bracket.end()
    raise ParseError("a variable reference is not closed")


def _check_size(size: int) -> None:
    if size > LONGEST_TEXT:
        raise LimitError(f"it builds a text of more than {LONGEST_TEXT:,} characters")


def _bounded(text: str) -> str:
    _check_size(len(text))
    return text
