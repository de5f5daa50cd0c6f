"""What Node's errors say: which operation on a file failed, and where a script stopped."""

import re
from collections.abc import Iterator

from forensics.replay.complaints import Complaint, Reason
from parsers.languages.javascript import Node
from parsers.light import light

REASONS = {
    "ENOENT": Reason.MISSING,
    **dict.fromkeys(["EACCES", "EPERM", "EROFS", "EBUSY"], Reason.DENIED),
    "EISDIR": Reason.IS_FOLDER,
    "ENOTDIR": Reason.NOT_A_FOLDER,
    "ENOTEMPTY": Reason.NOT_EMPTY,
    "EEXIST": Reason.EXISTS,
}
_FILE_ERROR = re.compile(
    rf"\b({'|'.join(REASONS)})[:,] [^'\n]{{1,100}}'([^\n]{{1,4096}}?)'(?: -> '([^\n]{{1,4096}})')?(?:\]| \{{|$)", re.M
)
_TRACE = re.compile(r"(?:^ +at [^\n]*\n?)+", re.M)
_FRAME = re.compile(r"(?:at (?:async )?|\()(?:file://)?([^()\n]{1,1000}):(\d{1,9}):(\d{1,9})\)?(?: \{)?$", re.M)
_UNCAUGHT = re.compile(r"^Node\.js v\d", re.M)
_INLINE = re.compile(r"\[(?:eval|stdin)\d*\]$")
_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")


@light
class Crash:
    statement: Node  # the one that threw
    caller: int | None  # where the function around it was called
    repeats: bool  # it may have been got through before, as in a loop


def file_errors(output: str) -> list[Complaint]:
    return [
        Complaint(program="node", operands=(match[2],), reason=REASONS[match[1]], line=match[0])
        for match in _FILE_ERROR.finditer(output)
    ]


def is_uncaught(output: str) -> bool:
    return bool(_UNCAUGHT.search(output))


def find_crash(output: str, name: str, root: Node) -> Crash | None:
    """By the last trace that leads through the script. An error on a file is left to the operation on that file."""
    lines = root.source.split(b"\n")
    for trace in reversed(list(_TRACE.finditer(output))):
        frames = [(int(row), int(column)) for file, row, column in _FRAME.findall(trace[0]) if _is_named(file, name)]
        message = output[max(0, trace.start() - 5000) : trace.start()]
        if not frames or not all(0 < row <= len(lines) and column <= len(lines[row - 1]) for row, column in frames):
            continue
        if _FILE_ERROR.search(message.rstrip("\n").rpartition("\n")[2]):
            return None
        quoted = re.findall(r"^\S*\[(?:eval|stdin)\d*\]:(\d{1,9})\n(.+)\n *\^", message, re.M)[-1:]
        if any(text.encode(errors="replace") not in root.source for _, text in quoted):
            continue
        offsets = [_offset(lines, row, column) for row, column in frames]
        chains = [list(_around(root, offset)) for offset in offsets]
        statements = [each for each in chains[0] if each.type.endswith(("_statement", "_declaration"))]
        if statements:
            in_loop = any(each.type in _LOOPS for chain in chains for each in chain)
            called_back = bool(re.search(r"at (?:Array|Map|Set)\.", trace[0]))
            caller = offsets[1] if len(offsets) > 1 and "at async" not in trace[0] else None
            return Crash(statements[-1], caller, in_loop or called_back)
    return None


def _is_named(file: str, name: str) -> bool:
    if _INLINE.match(name):
        return bool(_INLINE.search(file)) and (name in file or file.endswith("[eval1]"))
    return file.replace("\\", "/").lstrip("/") == name.lstrip("/")


def _offset(lines: list[bytes], row: int, column: int) -> int:
    start = lines[row - 1].decode(errors="replace")[: column - 1]
    return sum(len(line) + 1 for line in lines[: row - 1]) + len(start.encode())


def _around(node: Node | None, offset: int) -> Iterator[Node]:
    while node:
        yield node
        node = next((child for child in node.children if child.start <= offset < child.end), None)
