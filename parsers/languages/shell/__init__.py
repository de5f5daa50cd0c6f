"""A parser for bash and zsh. The tree that it returns is in `nodes`."""

from parsers.languages.errors import ParseError
from parsers.languages.shell.grammar import Parser
from parsers.languages.shell.nodes import Script

__all__ = ["parse", "parse_prefix"]


def parse(source: str, *, zsh: bool = False) -> Script:
    script, error = parse_prefix(source, zsh=zsh)
    if error:
        raise error
    return script


def parse_prefix(source: str, *, zsh: bool = False) -> tuple[Script, ParseError | None]:
    """The commands on the complete lines before the first error, which a shell runs all the same, and that error."""
    return Parser(source, zsh=zsh).script()
