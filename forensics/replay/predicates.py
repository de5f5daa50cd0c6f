"""The questions that `test` and its kin ask of texts, numbers and files."""

import operator
import re
from collections.abc import Callable

from forensics.replay import environment
from forensics.replay.process import Process
from forensics.replay.status import FAILED_CODE, FAILURE, UNDECIDED, Odds, Status, likely
from forensics.world.nodes import Presence
from forensics.world.values import OriginKind, holes, is_known, known_part
from parsers.snapshots.interface import Kind

_NUMBER = re.compile(r"\s*[+-]?\d{1,19}\s*")
_KINDS = {"-f": Kind.FILE, "-d": Kind.FOLDER, "-L": Kind.LINK, "-h": Kind.LINK}
_NUMERIC: dict[str, Callable[[float, float], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
BINARY = (*_NUMERIC, "=", "==", "!=", "<", ">", "-nt", "-ot", "-ef")


def unary_test(process: Process, name: str, word: str) -> Status:
    if name in ("-n", "-z"):
        status = _is_not_empty(process, word)
        return status if name == "-n" else status.negated()
    if name == "-t":
        return likely(process.run.call.interactive)
    if not word:
        return FAILURE
    node = process.files.node(word, follow=_KINDS.get(name) is not Kind.LINK)
    if node.absent:
        return likely(False)
    if node.presence < Presence.LIKELY or (name in _KINDS and node.kind is None):
        return UNDECIDED
    if name == "-s":
        return likely(node.is_folder or (None if node.size is None else node.size > 0))
    if name in _KINDS:
        return likely(node.kind is _KINDS[name])
    return likely(True if name in ("-e", "-a", "-r", "-w", "-x") else None)


def binary_test(process: Process, left: str, name: str, right: str) -> Status:
    if {left, right} == {FAILED_CODE, "0"}:
        left, right = ("1" if side == FAILED_CODE else side for side in (left, right))
    if name in ("=", "==", "!=") and "" in (left, right):
        status = _is_not_empty(process, left + right)
        return status if name == "!=" else status.negated()
    if not is_known(left + right):
        return UNDECIDED
    if name in _NUMERIC:
        numbers = _NUMBER.fullmatch(left) and _NUMBER.fullmatch(right)
        return Status(_NUMERIC[name](int(left), int(right)), code=1) if numbers else Status(False, code=2)
    if name == "-ef":
        return likely(process.files.path(left) == process.files.path(right))
    if name in ("-nt", "-ot"):
        one, other = (process.files.node(word).modified for word in (left, right))
        return likely(None if one is None or other is None else one > other if name == "-nt" else one < other)
    return Status({"!=": left != right, "<": left < right, ">": left > right}.get(name, left == right), code=1)


def _is_not_empty(process: Process, value: str) -> Status:
    if is_known(value) or known_part(value):
        return Status(bool(value), code=1)
    first, *others = holes(value)
    if not others and [origin.kind for origin in first.origins] == [OriginKind.VARIABLE] and first.label[0] == "$":
        return Status(environment.is_inherited(process.run, first.origins[0].name), code=1)
    # Asked twice of one value, the answer is the same.
    if (key := ("not empty", value)) not in process.run.memory:
        process.run.memory[key] = process.run.decide(Status(True, Odds.UNKNOWN))
    return Status(process.run.memory[key], code=1)
