"""The plain part of a justfile: settings, variables, aliases and recipes. https://just.systems/man/en/

Expressions are strings, names, backticks, `env` and `justfile_directory`, joined by `+` or `/`.
"""

import re
from collections.abc import Callable
from dataclasses import field

from parsers.light import light, light_by_name

_ASSIGNMENT = re.compile(r"(?:(export|alias|set)\s+)?([\w-]+)\s*:=\s*(.*)")
_SWITCH = re.compile(r"set\s+([\w-]+)\s*(?:#.*)?")
_STRING = r""""[^"]*"|'[^']*'|`[^`]*`"""
_HEADER = re.compile(rf"(@?)([\w-]++)((?>{_STRING}|[^:\"'`])*+):([^#]*)(?:#.*)?")
_PARAMETER = re.compile(rf"([*+]?)(\$?)([\w-]+)(?:\s*=\s*({_STRING}|[\w-]+|\([^)]{{0,999}}\)))?")
_DEPENDENCY = re.compile(r"\(([^)]{0,999})\)|([\w-]+|&&)")
_TOKEN = re.compile(rf"{_STRING}|#.*|[\w-]+\([^()]*\)|[\w-]+|\S")
INTERPOLATION = re.compile(r"\{\{\{\{|\{\{([^{}]*)\}\}")


@light_by_name
class Parameter:
    name: str
    default: str | None  # an expression
    variadic: bool
    exported: bool


@light_by_name
class Recipe:
    name: str
    quiet: bool
    attributes: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    before: tuple[tuple[str, ...], ...]  # each dependency's name, then the expressions of its arguments
    after: tuple[tuple[str, ...], ...]
    lines: list[tuple[int, str]] = field(default_factory=list)


@light
class Justfile:
    settings: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)
    aliases: dict[str, str] = field(default_factory=dict)
    recipes: list[Recipe] = field(default_factory=list)


def parse_justfile(text: str) -> Justfile:
    """Imports and modules are passed over, so their recipes are missing."""
    result, attributes, indent = Justfile(), list[str](), ""
    recipe: Recipe | None = None
    for number, line in enumerate(text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"), 1):
        if line[:1].isspace() or not line:
            if recipe and line.strip():
                indent = indent if recipe.lines else line[: len(line) - len(line.lstrip())]
                recipe.lines.append((number, line.removeprefix(indent)))
            continue
        recipe = None
        if line.startswith("["):
            attributes += re.findall(r"[\w-]+", re.sub(_STRING, "", line))
        elif switch := _SWITCH.fullmatch(line):
            result.settings[switch[1]] = "true"
        elif assignment := _ASSIGNMENT.fullmatch(line):
            kind, name, value = assignment.groups()
            {"set": result.settings, "alias": result.aliases}.get(kind, result.variables)[name] = value.strip()
            result.exported.update([name] * (kind == "export"))
        elif header := _HEADER.fullmatch(line):
            result.recipes.append(recipe := _recipe(header, tuple(attributes)))
            attributes.clear()
    return result


def _recipe(header: re.Match[str], attributes: tuple[str, ...]) -> Recipe:
    parameters = tuple(
        Parameter(name=name, default=default or None, variadic=bool(many), exported=bool(dollar))
        for many, dollar, name, default in _PARAMETER.findall(header[3])
    )
    calls = [
        call
        for each in _DEPENDENCY.findall(header[4])
        if (call := tuple(re.findall(r"&&|" + _TOKEN.pattern, "".join(each))))
    ]
    split = calls.index(("&&",)) if ("&&",) in calls else len(calls)
    before, after = tuple(calls[:split]), tuple(calls[split + 1 :])
    return Recipe(
        name=header[2], quiet=bool(header[1]), attributes=attributes, parameters=parameters, before=before, after=after
    )


def evaluate(expression: str, term: Callable[[str], str]) -> str | None:
    """None for anything but a plain expression. `term` gives the value of a name, a call or a backtick."""
    tokens = [token for token in _TOKEN.findall(expression) if not token.startswith("#")]
    if len(tokens) % 2 == 0 or not set(tokens[1::2]) <= {"+", "/"}:
        return None
    return "".join(
        token.strip("+") if index % 2 else token[1:-1] if token[0] in "\"'" else term(token)
        for index, token in enumerate(tokens)
    )
