"""`[[ ... ]]`, and the patterns of `case`."""

from forensics.replay.posix.expansion import Expander
from forensics.replay.posix.shell import Shell
from forensics.replay.predicates import binary_test, unary_test
from forensics.replay.regexes import compile_posix, is_searchable
from forensics.replay.status import UNDECIDED, Odds, Status
from forensics.world import globs
from forensics.world.values import is_known, unknown
from parsers.languages.shell.nodes import Test, Word


def evaluate_test(shell: Shell, test: Test) -> Status:
    expander, operator = Expander(shell), test.operator
    tests = [each for each in test.operands if isinstance(each, Test)]
    words = [each for each in test.operands if isinstance(each, Word)]
    if operator == "!":
        return evaluate_test(shell, tests[0]).negated()
    if operator in ("&&", "||"):
        for each in tests[:-1]:
            if (ok := shell.run.decide(evaluate_test(shell, each))) == (operator == "||"):
                return Status(ok, code=1)
        return evaluate_test(shell, tests[-1])
    left = expander.text(words[0])
    if operator == "-v":
        return UNDECIDED if shell.is_inherited(left) else Status(shell.value(left) is not None)
    if len(words) == 1:
        return unary_test(shell.process("test"), operator, left)
    if operator == "=~":
        return _search(shell, left, expander.expression(words[1]))
    if operator in ("=", "==", "!="):
        status = pattern_test(left, expander.pattern(words[1]))
        return status.negated() if operator == "!=" and status.odds is not Odds.UNKNOWN else status
    right = expander.text(words[1])
    if operator in ("-eq", "-ne", "-lt", "-le", "-gt", "-ge"):
        left, right = (shell.calculate(side) if is_known(side) else side for side in (left, right))
    return binary_test(shell.process("test"), left, operator, right)


def pattern_test(text: str, pattern: str) -> Status:
    if pattern == "*" or (is_known(text + pattern) and not globs.is_too_costly(pattern, text)):
        return Status(globs.matches(pattern, text), code=1)
    return UNDECIDED


def _search(shell: Shell, text: str, expression: str) -> Status:
    name = "match" if shell.state.zsh else "BASH_REMATCH"
    pattern = compile_posix(expression, extended=True)
    if pattern is None or not is_searchable(text):
        shell.assign_array(name, [unknown("part of a value", text)] * 10)
        return UNDECIDED
    found = pattern.search(text)
    groups = [found.group(0), *found.groups()] if found else []
    shell.assign_array(name, [group or "" for group in groups[shell.state.zsh :]])
    return Status(bool(found), code=1)
