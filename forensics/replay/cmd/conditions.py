"""The tests of `if`."""

import operator
import re

from forensics.replay.cmd import switches, wildcards
from forensics.replay.cmd.expansion import expand_late, value_of
from forensics.replay.cmd.refusals import is_illegal
from forensics.replay.cmd.shell import Shell
from forensics.replay.predicates import binary_test, unary_test
from forensics.replay.status import FAILED_CODE, FAILURE, SUCCESS, UNDECIDED, Status, likely
from forensics.world.values import is_known
from parsers.languages import cmd as nodes

_NUMBER = re.compile(r"[+-]?\d{1,10}")
_COMPARISONS = {"==": "eq", "equ": "eq", "neq": "ne", "lss": "lt", "leq": "le", "gtr": "gt", "geq": "ge"}


def evaluate_test(shell: Shell, test: nodes.If) -> Status:
    process, (left, *others) = shell.process("if"), [expand_late(shell, each) for each in test.operands]
    if test.test == "exist":
        word = switches.operand(shell, left)
        if wildcards.has_wildcard(word):
            folder, pattern = wildcards.divide(word)
            if pattern in ("*", "*.*"):  # even an empty folder holds `.`
                return unary_test(process, "-d", folder or ".")
            found = wildcards.select(process, word, folders=None).words
            return likely(True if any(map(is_known, found)) else None if found else False)
        is_folder = word.lower().endswith(("\\", "\\nul"))
        word = wildcards.divide(word)[0] if is_folder else word
        return FAILURE if is_illegal(word) else unary_test(process, "-d" if is_folder else "-e", word)
    if test.test == "defined":
        return unary_test(process, "-n", value_of(shell, left) or "")
    if test.test == "cmdextversion":
        return SUCCESS
    name, right = _COMPARISONS.get(test.test, "ge"), others[0] if others else left
    if test.test == "errorlevel":
        left = shell.error_level()
    if FAILED_CODE in left and (number := right.strip('"')) in ("0", "1") and (number == "0" or name in ("ge", "lt")):
        left = left.replace(FAILED_CODE, "1")
    if test.ignore_case:
        left, right = left.lower(), right.lower()
    if not is_known(left + right):
        if name in ("eq", "ne") and left[0] == left[-1] == right[0] == right[-1] == '"':
            return binary_test(process, left[1:-1], "=" if name == "eq" else "!=", right[1:-1])
        return UNDECIDED
    compare = getattr(operator, name)
    is_numeric = test.test != "==" and _NUMBER.fullmatch(left) and _NUMBER.fullmatch(right)
    return Status(compare(int(left), int(right)) if is_numeric else compare(left, right))
