"""Programs that only give a status."""

from collections.abc import Mapping, Sequence

from forensics.replay.predicates import BINARY, binary_test, unary_test
from forensics.replay.process import Process, Program
from forensics.replay.status import SUCCESS, UNDECIDED, Odds, Status

_FALSE = Status(False, code=1)
_MISUSED = Status(False, code=2)


def test(process: Process) -> Status:
    if process.name == "[" and process.args[-1:] != ["]"]:
        return _MISUSED
    return _evaluate(process, process.args[:-1] if process.name == "[" else process.args)


def _evaluate(process: Process, words: Sequence[str]) -> Status:
    match words:
        case []:
            return _FALSE
        case [word]:
            return unary_test(process, "-n", word)
        case [left, name, right] if name in BINARY:
            return binary_test(process, left, name, right)
        case ["!", *rest] if len(rest) < 4:
            return _evaluate(process, rest).negated()
        case [name, word]:
            return unary_test(process, name, word) if len(name) == 2 and name[0] == "-" else _MISUSED
        case ["(", *inner, ")"] if ")" not in inner:
            return _evaluate(process, inner)
    for joint in ("-o", "-a"):
        if joint in words[1:] and "(" not in words:
            at = words.index(joint, 1)
            ok = process.run.decide(_evaluate(process, words[:at]))
            return Status(ok, code=1) if ok == (joint == "-o") else _evaluate(process, words[at + 1 :])
    return UNDECIDED if "(" in words else _MISUSED


def sleep(process: Process) -> Status:
    process.run.may_stop(Odds.UNKNOWN)
    return SUCCESS


PROGRAMS: Mapping[str, Program] = {
    "test": test,
    "[": test,
    "true": lambda process: SUCCESS,
    "false": lambda process: _FALSE,
    "sleep": sleep,
}
