"""Running the nodes of a script: lists, pipelines, conditions, loops and functions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from forensics.replay.posix import variables
from forensics.replay.posix.builtins import BUILTINS, truth
from forensics.replay.posix.conditions import evaluate_test, pattern_test
from forensics.replay.posix.expansion import Expander, plain_text
from forensics.replay.posix.redirects import open_all, redirected
from forensics.replay.posix.shell import Shell
from forensics.replay.posix.state import Exit, Leave, LeaveLoop, NotExpanded, Return, Variable
from forensics.replay.posix.viewers import is_viewer
from forensics.replay.process import launch
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, SUCCESS, UNDECIDED, Status
from forensics.replay.streams import Stream, Viewed
from forensics.replay.uncertainty import MOST_BLIND_ROUNDS, guessed_since
from forensics.world.values import holes, is_known, known_part, unknown
from parsers.languages.shell import nodes

_PREFIXES = ("builtin", "command", "noglob", "nocorrect", "exec")


def run_script(shell: Shell, script: nodes.Script) -> Status:
    status = SUCCESS
    for command in script.commands:
        status = execute(shell, command)
    return status


def run_subshell(shell: Shell, script: nodes.Script, streams: Mapping[str, Stream | None]) -> Status:
    with shell.run.within(), closing(shell.forked(streams)) as child:
        return run_to_end(child, script)


def run_to_end(shell: Shell, script: nodes.Script) -> Status:
    shell.final = script.commands[-1] if script.commands else None
    try:
        status = run_script(shell, script)
    except Leave as leaving:
        status = leaving.status
    if trap := shell.state.exit_trap:
        shell.state.exit_trap, shell.state.last = None, status
        try:
            shell.evaluate(shell, trap)
        except Leave as leaving:
            status = leaving.status
    return status


def execute(shell: Shell, command: nodes.Command) -> Status:
    shell.run.step()
    shell.run.place, shell.run.statement = command.span, shell.quote(command.span)
    try:
        status, checked = _dispatch(shell, command)
    except NotExpanded as failure:
        status, checked = failure.status, True
    shell.state.last = status
    heeded = checked and "errexit" in shell.state.options and not shell.tested
    if heeded and command is shell.final and not shell.outermost and not shell.run.rests_on(status):
        return status  # the subshell ends either way
    if heeded and not shell.succeeded(status, ends_shell=True):
        raise Exit(shell.state.last)
    return shell.state.last


def _dispatch(shell: Shell, command: nodes.Command) -> tuple[Status, bool]:
    """The status, and whether `set -e` heeds it."""
    match command:
        case nodes.Simple():
            return _simple(shell, command), True
        case nodes.Pipeline():
            return _pipeline(shell, command), not command.negated
        case nodes.Group(subshell=True):
            return run_subshell(shell, command.body, {}), True
        case nodes.Test():
            return evaluate_test(shell, command), True
        case nodes.ArithmeticCommand():
            return truth(shell.calculate(Expander(shell).text(command.expression))), True
        case nodes.Group():
            return run_script(shell, command.body), False
        case nodes.AndOr():
            return _and_or(shell, command), False
        case nodes.Background():
            run_subshell(shell, nodes.Script((command.command,), command.span), {"0": None})
        case nodes.Redirected():
            with redirected(shell, command.redirects):
                return execute(shell, command.command), False
        case nodes.If():
            chosen = next((body for test, body in command.branches if _holds(shell, test)), command.otherwise)
            return run_script(shell, chosen) if chosen else SUCCESS, False
        case nodes.Case():
            return _case(shell, command), False
        case nodes.For():
            return _loop(shell, _for_rounds(shell, command), command.body), False
        case nodes.While() | nodes.ArithmeticFor():
            return _loop(shell, _while_rounds(shell, command), command.body), False
        case nodes.Function():
            shell.state.functions[command.name] = command.body, shell.source
    return SUCCESS, False


def _holds(shell: Shell, condition: nodes.Script) -> bool:
    with shell.testing():
        return shell.succeeded(run_script(shell, condition))


def _and_or(shell: Shell, chain: nodes.AndOr) -> Status:
    with shell.testing():
        execute(shell, chain.first)
    ends_shell = chain is shell.final and all(operator == "&&" for operator, _ in chain.rest)
    for index, (operator, command) in enumerate(chain.rest, 1):
        if operator == "||" and _does_nothing(shell, command) and not shell.run.rests_on(shell.state.last):
            shell.state.last = SUCCESS  # both ways are alike, so they need not be two paths
        elif shell.succeeded(shell.state.last, ends_shell=ends_shell) == (operator == "&&"):
            if index == len(chain.rest):
                return execute(shell, command)
            with shell.testing():
                execute(shell, command)
    return shell.state.last


def _does_nothing(shell: Shell, command: nodes.Command) -> bool:
    return (text := shell.quote(command.span)) in ("true", ":") and text not in shell.state.functions


def _pipeline(shell: Shell, pipeline: nodes.Pipeline) -> Status:
    *earlier, last = pipeline.commands
    statuses, stdin = [], shell.streams.get("0")
    shown = shell.streams.get("1") is shell.run.terminal and all(map(is_viewer, pipeline.commands[1:]))
    for command in earlier:
        stdout = Viewed() if shown else Stream()
        statuses.append(run_subshell(shell, nodes.Script((command,), command.span), {"0": stdin, "1": stdout}))
        stdin = stdout
    if earlier and not shell.state.zsh and "lastpipe" not in shell.state.options:
        status = run_subshell(shell, nodes.Script((last,), last.span), {"0": stdin})
    else:
        outer = shell.streams, shell.tested
        shell.streams, shell.tested = {**shell.streams, "0": stdin}, shell.tested or pipeline.negated
        try:
            status = execute(shell, last)
        finally:
            shell.streams, shell.tested = outer
    if "pipefail" in shell.state.options and not all([shell.run.decide(each) for each in statuses]):  # noqa: C419
        status = FAILURE
    return Status(not shell.run.decide(status), code=1) if pipeline.negated else status


def _case(shell: Shell, case: nodes.Case) -> Status:
    expander, status, falling = Expander(shell), SUCCESS, False
    subject = expander.text(case.subject)
    for item in case.items:
        if falling or any(shell.run.decide(pattern_test(subject, expander.pattern(each))) for each in item.patterns):
            status, falling = run_script(shell, item.body), item.terminator == ";&"
            if item.terminator not in (";&", ";;&", ";|"):
                break
    return status


def _loop(shell: Shell, rounds: Iterator[None], body: nodes.Script) -> Status:
    status = SUCCESS
    shell.state.loops += 1
    try:
        for _ in rounds:
            shell.run.step()
            try:
                status = run_script(shell, body)
            except LeaveLoop as leaving:
                status = SUCCESS
                if leaving.levels > 1:
                    raise LeaveLoop(leaving.levels - 1, resume=leaving.resume) from None
                if not leaving.resume:
                    break
    except LeaveLoop as leaving:  # from the condition, or for an outer loop
        if shell.state.loops > 1:
            raise leaving from None
    finally:
        shell.state.loops -= 1
    return status


def _for_rounds(shell: Shell, loop: nodes.For) -> Iterator[None]:
    expander, names = Expander(shell), (loop.name, *loop.more_names)
    words = list(shell.state.arguments)
    if loop.words is not None:
        try:
            words = [each for word in loop.words for each in expander.words(word)]
        except NotExpanded:
            raise Exit from None
    if loop.select:
        words = [unknown("what was typed")]
    for start in range(0, len(words), len(names)):
        word = words[start]
        # A hole may stand for no word at all, unless it is all that a glob can have matched.
        may_be_none = not is_known(word) and not known_part(word)
        only_match = may_be_none and len(words) == 1 and holes(word)[0].folder
        if not may_be_none or shell.run.decide(LIKELY_SUCCESS if only_match else UNDECIDED):
            for name, value in zip(names, [*words[start : start + len(names)], *[""] * len(names)], strict=False):
                shell.assign(name, value, shell.run.causes.get(value, ()))
            yield


def _while_rounds(shell: Shell, loop: nodes.While | nodes.ArithmeticFor) -> Iterator[None]:
    def calculated(word: nodes.Word) -> str:
        return shell.calculate(Expander(shell).text(word).strip() or "1")

    def consumed() -> list[int]:
        return [stream.offset for stream in shell.streams.values() if stream]

    if isinstance(loop, nodes.ArithmeticFor):
        calculated(loop.start)
    blind_rounds = 0
    while blind_rounds < MOST_BLIND_ROUNDS:
        changes, offsets, decisions = shell.state.changes, consumed(), len(shell.run.decisions)
        if isinstance(loop, nodes.While):
            if _holds(shell, loop.condition) == loop.until:
                return
        elif not shell.run.decide(truth(calculated(loop.condition))):
            return
        guessed = guessed_since(shell.run, decisions)
        yield
        if isinstance(loop, nodes.ArithmeticFor):
            calculated(loop.step)
        if offsets == consumed():
            blind_rounds += guessed or changes == shell.state.changes
            shell.run.go_round()


def _simple(shell: Shell, command: nodes.Simple) -> Status:
    shell.substituted = None
    operands = _operands(shell, command.words)
    shell.run.place = command.span
    if operands == ["exec"]:
        shell.opened = shell.opened or ExitStack()
        open_all(shell, command.redirects, shell.opened)
        return SUCCESS
    if not operands:
        for assignment in command.assignments:
            variables.assign(shell, assignment)
        with redirected(shell, command.redirects):
            if not command.assignments and [each.operator for each in command.redirects] == ["<"]:
                launch(shell.run, shell.context(), ["cat"])  # `$(<file)`
            return shell.substituted or SUCCESS
    if not (command.assignments or command.redirects):
        return _invoke(shell, operands)
    state = shell.state
    outer = {assignment.name: state.variables.get(assignment.name) for assignment in command.assignments}
    try:
        with redirected(shell, command.redirects):
            for assignment in command.assignments:
                variables.assign(shell, assignment)
                state.variables[assignment.name] = replace(state.variables[assignment.name], exported=True)
            shell.run.place = command.span
            return _invoke(shell, operands)
    finally:
        _restore(shell, outer)


def _operands(shell: Shell, words: Sequence[nodes.Word | nodes.Assignment]) -> list[str | nodes.Assignment]:
    operands: list[str | nodes.Assignment] = []
    for word in words:
        try:
            if not isinstance(word, nodes.Word):
                operands.append(word)
            elif (text := plain_text(word)) is not None:
                operands.append(text)
            else:
                operands += Expander(shell).words(word, globbed="noglob" not in operands[:1])
        except NotExpanded:
            # zsh matches a program's words after it has forked; in a builtin, the error ends the script.
            if not operands or operands[0] in BUILTINS or operands[0] in shell.state.functions:
                raise Exit from None
            raise
    return operands


def _invoke(shell: Shell, operands: list[str | nodes.Assignment]) -> Status:
    argv = [each for each in operands if isinstance(each, str)]
    name = argv[0] if argv else ":"
    if name in shell.state.functions:
        return _call(shell, name, argv[1:])
    replaces_shell = name == "exec"
    while name in _PREFIXES and argv[1:] and argv[1] not in ("-v", "-V"):
        del argv[: 3 if argv[1] == "-a" else 2 if argv[1] in ("-p", "--") else 1]
        name = argv[0] if argv else ":"
    if name in variables.DECLARING:
        return variables.declare(shell, name, operands[operands.index(name) + 1 :])
    status = BUILTINS[name](shell, argv[1:]) if name in BUILTINS else launch(shell.run, shell.context(), argv)
    if replaces_shell:
        shell.state.exit_trap = None
        raise Exit(status)
    return status


def _call(shell: Shell, name: str, arguments: list[str]) -> Status:
    state = shell.state
    body, source = state.functions[name]
    outer = state.arguments, state.loops, shell.source
    state.arguments, state.loops, shell.source = arguments, 0, source
    state.shadowed.append({})
    try:
        with shell.run.within():
            return execute(shell, body)
    except Return as leaving:
        return leaving.status
    finally:
        state.arguments, state.loops, shell.source = outer
        _restore(shell, state.shadowed.pop())


def _restore(shell: Shell, outer: Mapping[str, Variable | None]) -> None:
    for name, variable in outer.items():
        if variable is None:
            shell.state.variables.pop(name, None)
        else:
            shell.state.variables[name] = variable
