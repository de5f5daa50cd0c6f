"""A part of a script, as a report cites it."""

import re

_LONGEST = 200
_LONGEST_LINE = 2_000  # every row of the statement repeats it
_PROGRAM = re.compile(r"[\w./-]{1,40} ")


def cited(source: str, span: tuple[int, int]) -> str:
    """A long one is cut only at the end of a line, since later stages look for words in it."""
    start, end = span
    if end - start <= _LONGEST:
        return source[start:end]
    line_end = source.find("\n", start, end)
    end = end if line_end < 0 else line_end
    if end - start <= _LONGEST_LINE:
        return source[start:end] + " ..."
    return (program[0] if (program := _PROGRAM.match(source, start)) else "") + "..."
