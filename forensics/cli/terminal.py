"""Printing for people. A pipe gets plain text; only a terminal gets wrapping, emphasis and a progress bar."""

import os
import re
import shutil
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from forensics.evidence import OnProgress

_PATIENCE = 1.0  # seconds of work before a bar is worth drawing
_HEADING = r"(?m)^[A-Z][A-Z ,']+$"  # text from evidence never starts a line
_URGENT = r"(?m)^(ROTATE NOW|LOST)$"
_COMMAND = re.compile(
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


def _wrapped(line: str, width: int) -> str:
    if _COMMAND.match(line):  # it is there to be copied, and half of a command is another command
        return line
    indent = re.split(r"\S", line, maxsplit=1)[0]
    return textwrap.fill(
        line, width, subsequent_indent=indent and indent + "  ", break_long_words=False, break_on_hyphens=False
    )


@contextmanager
def progress_bar() -> "Iterator[OnProgress | None]":
    """Appears once the work has proved long, and leaves nothing behind."""
    if not sys.stderr.isatty():
        yield None
        return
    due = time.monotonic() + _PATIENCE
    draw: OnProgress | None = None
    with ExitStack() as stack:

        def on_progress(stage: str, done: int, total: int) -> None:
            nonlocal draw
            if time.monotonic() >= due:
                draw = draw or stack.enter_context(_drawn_bar())
                draw(stage, done, total)

        yield on_progress


@contextmanager
def _drawn_bar() -> "Iterator[OnProgress]":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total or 1)
