"""Splits a script as Codex does before it holds the parts against its rules."""

import re

from parsers.languages.errors import ParseError
from parsers.languages.shell import nodes, parse
from parsers.records import Dialect

_PLAIN_WINDOWS_COMMAND = re.compile(r"[\w \-./\\:=@]+")


def plain_commands(script: str, dialect: Dialect) -> list[list[str]] | None:
    """The words of each command. None where the script has more than literal words, `&&`, `||`, `;` and `|`."""
    if dialect not in (Dialect.BASH, Dialect.ZSH):
        parts = [part.strip() for part in script.split(";") if part.strip()]
        return [part.split() for part in parts] if all(map(_PLAIN_WINDOWS_COMMAND.fullmatch, parts)) else None
    try:
        pending = list(parse(script, zsh=dialect is Dialect.ZSH).commands)[::-1]
    except ParseError:
        return None
    commands = []
    while pending:
        match pending.pop():
            case nodes.AndOr(first=first, rest=rest):
                pending += [*(command for _, command in reversed(rest)), first]
            case nodes.Pipeline(commands=piped, negated=False):
                pending += reversed(piped)
            case nodes.Simple(assignments=(), redirects=(), words=words):
                literal = [text for word in words if (text := _literal(word)) is not None]
                if not literal or len(literal) < len(words):
                    return None
                commands.append(literal)
            case _:
                return None
    return commands


def _literal(word: nodes.Word | nodes.Assignment) -> str | None:
    if isinstance(word, nodes.Assignment):
        return None
    text = ""
    for outer in word.parts:
        for part in outer.parts if isinstance(outer, nodes.DoubleQuoted) else (outer,):
            if not isinstance(part, nodes.Literal):
                return None
            text += part.text
    return text
