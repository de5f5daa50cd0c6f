"""Sending objects on, and what they print as once they leave PowerShell."""

from collections.abc import Sequence

from forensics.replay.powershell.shell import Shell
from forensics.replay.powershell.values import Object, Table, Value, derived, items, to_text
from forensics.replay.streams import Piece, Stream


def render(values: Sequence[Value], newline: str) -> str:
    return "".join(_shown(each) + newline for each in unrolled(values))


def unrolled(values: Sequence[Value]) -> list[Value]:
    return [each for value in values for each in items(value) if each is not None]


def write(shell: Shell, values: Sequence[Value]) -> None:
    if shell.output.printed is None:
        shell.run.step(len(values) >> 6)
        shell.output.objects += values
    elif text := render(values, shell.newline):
        write_text(shell, shell.output.printed, text, firm=is_spelled_out(values))


def write_text(shell: Shell, stream: Stream, text: str, *, firm: bool = False) -> None:
    stream.pieces.append(Piece(shell.run.bounded(text), firm=firm))


def is_spelled_out(values: Sequence[Value]) -> bool:
    """One short line, which neither the console's width nor its code page can have changed."""
    if len(values) != 1 or not isinstance(values[0], str | bool):
        return False
    text = to_text(values[0])
    return text.isascii() and len(text) < 80 and "\n" not in text.strip()


def _shown(value: Value) -> str:
    if isinstance(value, Object) and value.shown is not None:
        return derived("what may have been selected", value.shown) if value.doubtful else value.shown
    if isinstance(value, Object | Table | bytes | list):
        return derived("a table", value, intact=not (isinstance(value, Object) and value.doubtful))
    return to_text(value)
