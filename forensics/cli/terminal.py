"""Printing for people. A pipe gets plain text; only a terminal gets wrapping and emphasis."""

import os
import re
import shutil
import sys
import textwrap

from forensics.output.inert import visible
from parsers.lazy import lazy_regex

_HEADING = r"(?m)^[A-Z][A-Z ,']+$"  # text from evidence never starts a line
_URGENT = r"(?m)^(ROTATE NOW|LOST)$"
_COMMAND = lazy_regex(
    r" +(?:git -C|(?:To bring files back|For the history of one path|For the harm in each session): forensics) "
)


def show(text: str) -> None:
    if sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns, 40)
        text = "".join(_wrapped(line, width) + "\n" for line in text.splitlines())
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        sys.stdout.write(text)
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(text, end="")
    styled.stylize("bold", 0, text.find("\n"))
    styled.highlight_regex(_HEADING, "bold")
    styled.highlight_regex(_URGENT, "red")
    Console().print(styled, soft_wrap=True)


def warn(message: str) -> None:
    print(f"forensics: {visible(message)}", file=sys.stderr)


def _wrapped(line: str, width: int) -> str:
    if _COMMAND.match(line):  # it is there to be copied, and half of a command is another command
        return line
    indent = re.split(r"\S", line, maxsplit=1)[0]
    return textwrap.fill(
        line, width, subsequent_indent=indent and indent + "  ", break_long_words=False, break_on_hyphens=False
    )
