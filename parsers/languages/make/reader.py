"""From the lines of a Makefile to its variables and rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.make import words
from parsers.languages.make.rules import Recipe, Rules, Target
from parsers.languages.make.variables import Host, Scope, Source, Variable, Variables
from parsers.light import light_by_name

DEEPEST_INCLUDE = 16
_DEFAULTS = {"AR": "ar", "CC": "cc", "CPP": "cc -E", "CXX": "g++", "RM": "rm -f"}
_CONDITIONS = ("ifdef", "ifndef", "ifeq", "ifneq")
_COMMENT = re.compile(r"(?<!\\)#.*", re.S)
_FIRST_WORD = re.compile(r"\s*([a-z-]+)(?:\s+|$|(?=\())(?!\s|[:+?!]*=|:)(.*)", re.S)
_OPERATOR = re.compile(r":{0,3}=|[+?!]=")
_QUOTED_PAIR = re.compile(r"""(?:"([^"]*)"|'([^']*)')\s*(?:"([^"]*)"|'([^']*)')""")
_SUFFIX_RULE = re.compile(r"(\.\w+)(\.\w+)")

Lines = Iterator[tuple[int, str]]


@light_by_name
class _Assignment:
    name: str
    operator: str
    text: str
    modifiers: frozenset[str] = frozenset()

    @property
    def source(self) -> Source:
        return Source.OVERRIDE if "override" in self.modifiers else Source.FILE


@dataclass(slots=True)
class _Conditional:
    active: bool
    settled: bool  # no later branch can be taken


class Makefile:
    def __init__(self, host: Host) -> None:
        self.variables = Variables(host, self.read)
        self.rules = Rules(host.step)
        self.scope = self.variables.globals
        self.scope.update({name: Variable(text, Source.DEFAULT) for name, text in _DEFAULTS.items()})
        self.scope.update({name: Variable("") for name in (".DEFAULT_GOAL", ".RECIPEPREFIX", "MAKEFILE_LIST")})
        self._host = host
        self._exported: dict[str, bool] = {}
        self._exports_all = False
        self._of_targets: list[tuple[str, _Assignment]] = []
        self._depth = 0

    def define(self, word: str) -> bool:
        """Take a word of the command line, if it is an assignment."""
        if assignment := _assignment(word):
            self.variables.assign(
                assignment.name, assignment.operator, assignment.text, Source.COMMAND_LINE, self.scope
            )
            self._exported[assignment.name] = True
        return assignment is not None

    def scope_of(self, target: str, outer: Scope) -> Scope:
        """The variables of a target, which its prerequisites inherit."""
        scope = outer.new_child()
        for pattern, each in self._of_targets:
            if words.stem(pattern, target) is not None:
                self.variables.assign(each.name, each.operator, each.text, each.source, scope)
        return scope

    def exports(self, scope: Scope) -> dict[str, str]:
        everything = self._exports_all or self.rules.declares(".EXPORT_ALL_VARIABLES")
        return {
            name: self.variables.value(name, scope)
            for name, variable in list(scope.items())
            if self._exported.get(name, everything and name.isidentifier() and variable.source is Source.FILE)
            # Exporting everything would call each macro with no arguments.
            and (name in self._exported or variable.simple or "$(1)" not in variable.text)
        }

    def read(self, text: str, name: str | None = None) -> None:
        if self._depth >= DEEPEST_INCLUDE:
            raise LimitError(f"it includes more than {DEEPEST_INCLUDE} files within each other")
        if name:
            self.scope["MAKEFILE_LIST"] = Variable(f"{self.scope['MAKEFILE_LIST'].text} {name}".lstrip())
        self._depth += 1
        try:
            self._read(_logical_lines(text))
        finally:
            self._depth -= 1

    def _read(self, lines: Lines) -> None:
        conditionals: list[_Conditional] = []
        recipe: Recipe | None = None
        for number, raw in lines:
            active = not conditionals or conditionals[-1].active
            prefix = self.scope[".RECIPEPREFIX"].text[:1] or "\t"
            if recipe is not None and raw.startswith(prefix):
                if active:
                    recipe.first_line = recipe.first_line or number
                    recipe.lines.append(raw[1:].replace("\n" + prefix, "\n"))
                continue
            line = _COMMENT.sub("", _joined(raw)).replace("\\#", "#").lstrip()
            modifiers, keyword, rest = _directive(line)
            if keyword in (*_CONDITIONS, "else", "endif"):
                self._branch(conditionals, keyword, rest)
            elif keyword == "define":
                found = _assignment(rest) or _Assignment(name=rest.strip(), operator="=", text="")
                body = "\n".join(_definition(lines))
                if active:
                    self._assign(_Assignment(name=found.name, operator=found.operator, text=body, modifiers=modifiers))
            elif active and line:
                recipe = self._statement(line, raw, number)

    def _statement(self, line: str, raw: str, number: int) -> Recipe | None:
        modifiers, keyword, rest = _directive(line)
        if assignment := _assignment(line):
            self._assign(assignment)
        elif modifiers & {"export", "unexport"}:
            names = self._expand(f"{keyword} {rest}").split()
            self._exported |= dict.fromkeys(names, "export" in modifiers)
            self._exports_all = self._exports_all if names else "export" in modifiers
        elif keyword in ("include", "-include", "sinclude"):
            for name in self._names(rest):
                self.read(self._host.include(name, optional=keyword != "include"), name)
        elif keyword == "undefine":
            self.scope[self._expand(rest).strip()] = Variable("")
        elif words.find(line, ":") >= 0 and keyword != "vpath":
            return self._rule(line, raw, number)
        elif keyword != "vpath" and (expanded := self._expand(line).strip()):
            if ":" not in expanded:
                raise ParseError(f"line {number} is no rule and no assignment")
            return self._rule(expanded.replace("$", "$$"), "", number)
        return None

    def _assign(self, assignment: _Assignment) -> None:
        name = self._expand(assignment.name).strip()
        self.variables.assign(name, assignment.operator, assignment.text, assignment.source, self.scope)
        if "export" in assignment.modifiers:
            self._exported[name] = True

    def _rule(self, line: str, raw: str, number: int) -> Recipe | None:
        colon = words.find(line, ":")
        targets, rest = self._names(line[:colon].removesuffix("&")), line[colon + 1 :]
        separate, rest = rest.startswith(":"), rest.removeprefix(":")
        semicolon, recipe = words.find(rest, ";"), Recipe()
        if (assignment := _assignment(rest)) and not 0 <= semicolon < rest.find("="):
            self._of_targets += [(target, assignment) for target in targets]
            self._exported |= {assignment.name: True} if "export" in assignment.modifiers else {}
            return None
        if semicolon >= 0:
            recipe = Recipe([raw[words.find(raw, ";") + 1 :] if raw else rest[semicolon + 1 :]], number)
            rest = rest[:semicolon]
        with self.variables.asking():
            pattern, _, rest = self._expand(rest).rpartition(":")
        needs, after = (self._matches(part) for part in rest.partition("|")[::2])
        for name in targets:
            self._host.step()
            if (suffixes := _SUFFIX_RULE.fullmatch(name)) and not needs:
                self.rules.add(Target(name="%" + suffixes[2], prerequisites=("%" + suffixes[1],), recipe=recipe))
            stem = words.stem(pattern.strip(), name) or ""
            own = tuple(each.replace("%", stem, bool(pattern)) for each in needs)
            self.rules.add(
                Target(name=name, prerequisites=own, order_only=after, recipe=recipe, stem=stem, separate=separate)
            )
            if not self.scope[".DEFAULT_GOAL"].text and "%" not in name and (name[0] != "." or "/" in name):
                self.scope[".DEFAULT_GOAL"] = Variable(name)
        return recipe

    def _branch(self, conditionals: list[_Conditional], keyword: str, rest: str) -> None:
        if keyword in _CONDITIONS:
            conditionals.append(_Conditional(False, bool(conditionals) and not conditionals[-1].active))
        elif not conditionals:
            raise ParseError(f"`{keyword}` has no condition before it")
        elif keyword == "endif":
            conditionals.pop()
            return
        else:
            _, keyword, rest = _directive(rest)
        own = conditionals[-1]
        own.active = not own.settled and (keyword not in _CONDITIONS or self._test(keyword, rest.strip()))
        own.settled |= own.active

    def _test(self, keyword: str, text: str) -> bool:
        with self.variables.asking():
            if keyword.endswith("def"):
                variable = self.variables.find(self._expand(text), self.scope)
                return bool(variable and variable.text) == (keyword == "ifdef")
            if quoted := _QUOTED_PAIR.match(text):
                left, right = quoted[1] or quoted[2] or "", quoted[3] or quoted[4] or ""
            else:
                left, right, *_ = *words.split_arguments(text[1:-1], 2), ""
            left, right = self._expand(left.rstrip()), self._expand(right.lstrip())
        same = left == right or (not self._host.is_known(left + right) and self._host.guess())
        return same == (keyword == "ifeq")

    def _expand(self, text: str) -> str:
        return self.variables.expand(text, self.scope)

    def _names(self, text: str) -> tuple[str, ...]:
        with self.variables.asking():
            return self._matches(self._expand(text))

    def _matches(self, text: str) -> tuple[str, ...]:
        found = (("*" in word and self._host.function("wildcard", word)) or word for word in text.split())
        return tuple(name.removeprefix("./") or name for name in " ".join(found).split())


def _logical_lines(text: str) -> Lines:
    held: list[str] = []
    for number, line in enumerate([*text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"), ""], 1):
        held.append(line)
        if (len(line) - len(line.rstrip("\\"))) % 2 == 0:
            yield number - len(held) + 1, "\n".join(held)
            held = []


def _joined(raw: str) -> str:
    *continued, last = raw.split("\\\n")
    return " ".join([*filter(None, map(str.strip, continued)), last.lstrip()])


def _definition(lines: Lines) -> Iterator[str]:
    depth = 1
    for _, line in lines:
        keyword = _directive(line)[1]
        if not (depth := depth + (keyword == "define") - (keyword == "endef")):
            return
        yield _joined(line) if "\n" in line else line


def _directive(line: str) -> tuple[frozenset[str], str, str]:
    """The modifiers that a line begins with, its next word if that may be a directive, and the rest."""
    modifiers: set[str] = set()
    while (first := _FIRST_WORD.match(line)) and first[1] in {"export", "override", "private", "unexport"} - modifiers:
        modifiers.add(first[1])
        line = first[2]
    return (frozenset(modifiers), first[1], first[2]) if first else (frozenset(modifiers), "", line)


def _assignment(line: str) -> _Assignment | None:
    modifiers, keyword, rest = _directive(line)
    line = f"{keyword} {rest}"
    at = words.find(line, ":=")
    at -= at > 0 and line[at - 1] in "+?!" and line[at] == "="
    if at < 0 or not (operator := _OPERATOR.match(line, at)):
        return None
    text = line[operator.end() :].lstrip()
    return _Assignment(name=line[:at].strip(), operator=operator[0], text=text, modifiers=modifiers)
