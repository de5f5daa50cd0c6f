"""Python source, and the tracebacks that Python prints. Nothing here runs any of it.

Traceback (most recent call last):
  File "<stdin>", line 3, in <module>
PermissionError: [Errno 13] Permission denied: 'data/x'
"""

import ast
import re
import warnings

from parsers.languages.errors import LimitError, ParseError
from parsers.light import light_by_name

LONGEST_SOURCE = 1_000_000
HEADING = "Traceback (most recent call last):"

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FRAME = re.compile(r'  File "(.*)", line (\d{1,9})')
_ERROR = re.compile(r"([A-Za-z_][\w.]*)(?:: (.*)|$)")
_OS_ERROR = re.compile(r"""\[(?:Errno|WinError) \d+\] ([^:\n]{1,100}): ('(?:\\.|[^'\\\n])*'|"[^"\n]*")""")


@light_by_name
class Traceback:
    frames: tuple[tuple[str, int], ...]  # each file and line, outermost first
    error: str  # the name of the class, without its module
    message: str
    line: str


def parse(source: str) -> ast.Module:
    if len(source) > LONGEST_SOURCE:
        raise LimitError(f"it is longer than {LONGEST_SOURCE:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix("\ufeff"))
    except (SyntaxError, ValueError) as error:
        raise ParseError(getattr(error, "msg", "it is not text")) from None
    except (RecursionError, MemoryError):
        raise LimitError("it nests too deeply") from None


def parse_tracebacks(output: str) -> list[Traceback]:
    """Also the report of a syntax error, which has no heading."""
    found: list[Traceback] = []
    frames: list[tuple[str, int]] = []
    for line in _COLOUR.sub("", output).splitlines() if 'File "' in output else ():
        if frame := _FRAME.match(line):
            frames.append((frame[1], int(frame[2])))
        elif line.endswith(HEADING):
            frames = []
        elif frames and (error := _ERROR.match(line)):
            name = error[1].rpartition(".")[2]
            found.append(Traceback(frames=tuple(frames), error=name, message=error[2] or "", line=error[1]))
            frames = []
    return found


def refused_paths(text: str) -> list[tuple[str, str]]:
    """The path and the reason in each message of an `OSError`."""
    return [(re.sub(r"\\([\\'])", r"\1", match[2][1:-1]), match[1]) for match in _OS_ERROR.finditer(text)]
