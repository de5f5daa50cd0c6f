"""Running statements: conditions, loops, and what becomes of an error."""

from collections.abc import Iterator

from forensics.replay.citing import cited
from forensics.replay.powershell import operators, variables
from forensics.replay.powershell.binding import Argument
from forensics.replay.powershell.blocks import as_sure_as, run_block, status_after
from forensics.replay.powershell.commands import run_command
from forensics.replay.powershell.evaluation import evaluate
from forensics.replay.powershell.pipelines import run_pipeline
from forensics.replay.powershell.rendering import write
from forensics.replay.powershell.shell import Exit, LeaveLoop, Output, Return, ScriptError, Shell
from forensics.replay.powershell.values import (
    Block,
    Object,
    Table,
    Value,
    is_vague,
    items,
    to_integer,
    to_text,
    undoubted,
)
from forensics.replay.status import FAILED_CODE, FAILURE, SUCCESS, UNDECIDED, Status
from forensics.replay.uncertainty import MOST_BLIND_ROUNDS, guessed_since
from forensics.world.values import holes, unknown
from parsers.languages.powershell import nodes

_COMMANDS = (nodes.Command, nodes.Pipeline, nodes.Redirected)
_CATCH_ALL = {"exception", "management.automation.runtimeexception"}


def execute(shell: Shell, body: nodes.Body) -> None:
    trap = next((each for each in body if isinstance(each, nodes.Trap)), None)
    for node in body:
        shell.run.step()
        shell.causes = []
        shell.run.place, shell.run.statement = node.span, cited(shell.source, node.span)
        try:
            _dispatch(shell, node)
        except ScriptError as error:
            shell.last = FAILURE
            error.fatal = error.fatal or shell.preference("ErrorActionPreference") == "stop"
            if trap:
                _trap(shell, trap, error)
            elif error.fatal or shell.trying:
                raise


def _dispatch(shell: Shell, node: nodes.Node) -> None:
    match node:
        case nodes.Command() | nodes.Pipeline() | nodes.Redirected():
            run_pipeline(shell, node)
        case nodes.Chain():
            execute(shell, (node.first,))
            for operator, following in node.rest:
                shell.last = Status(shell.run.decide(shell.last))
                if shell.last.ok == (operator == "&&"):
                    execute(shell, (following,))
        case nodes.If():
            execute(shell, next((body for test, body in node.branches if _holds(shell, test)), node.otherwise))
        case nodes.ForEach():
            _repeat(shell, node.label, _each(shell, node))
        case nodes.Loop():
            _repeat(shell, node.label, _rounds(shell, node))
        case nodes.Switch():
            _repeat(shell, node.label, _cases(shell, node))
        case nodes.Try():
            _try(shell, node)
        case nodes.Function():
            shell.scopes[-1].functions[node.name] = Block(node.block, shell.source)
        case nodes.Flow():
            _leave(shell, node)
        case nodes.Trap() | nodes.Declaration():
            pass
        case _:
            value = _value(shell, node)
            if not isinstance(node, nodes.Assignment | nodes.Increment):
                write(shell, items(value))


def _value(shell: Shell, node: nodes.Node) -> Value:
    """Also sets `$?`, which an expression leaves true."""
    before, value = shell.last, evaluate(shell, node)
    if not isinstance(node.value if isinstance(node, nodes.Assignment) else node, _COMMANDS):
        shell.last = SUCCESS if shell.last is before else status_after(shell)
    return value


def _holds(shell: Shell, condition: nodes.Node) -> bool:
    return shell.holds(_value(shell, condition))


def _repeat(shell: Shell, label: str, rounds: Iterator[tuple[nodes.Body, Value]]) -> None:
    """Each round has its statements, and the object that it is for."""
    for body, subject in rounds:
        shell.run.step()
        try:
            with as_sure_as(shell, subject):
                execute(shell, body)
        except LeaveLoop as leaving:
            if leaving.label not in ("", label):
                raise
            if not leaving.resume:
                return


def _each(shell: Shell, loop: nodes.ForEach) -> Iterator[tuple[nodes.Body, Value]]:
    values, causes = list(items(_value(shell, loop.source))), list(shell.causes)
    for value in values:
        may_be_none = is_vague(value) and not holes(to_text(value))[0].folder
        if not may_be_none or shell.run.decide(UNDECIDED):
            shell.causes = list(causes)
            variables.assign(shell, loop.variable, undoubted(value))
            yield loop.body, value


def _rounds(shell: Shell, loop: nodes.Loop) -> Iterator[tuple[nodes.Body, Value]]:
    if loop.start:
        _value(shell, loop.start)
    if not loop.tests_first:
        yield loop.body, None
    blind_rounds = 0
    while blind_rounds < MOST_BLIND_ROUNDS:
        decisions, held = len(shell.run.decisions), dict(shell.scopes[-1].variables)
        if loop.condition and _holds(shell, loop.condition) == loop.until:
            return
        guessed = guessed_since(shell.run, decisions)
        yield loop.body, None
        if loop.step:
            _value(shell, loop.step)
        is_idle = all(held.get(name) is value for name, value in shell.scopes[-1].variables.items())
        blind_rounds += guessed or (is_idle and len(shell.run.decisions) > decisions)


def _cases(shell: Shell, switch: nodes.Switch) -> Iterator[tuple[nodes.Body, Value]]:
    letters, subjects = {option[0] for option in switch.options}, _value(shell, switch.subject)
    operator = "-" + "c" * ("c" in letters) + ("match" if "r" in letters else "like" if "w" in letters else "eq")
    if "f" in letters:
        with shell.writing_to(Output()) as content:
            run_command(shell, "Get-Content", [Argument(subjects)], None)
        subjects = content.objects
    for subject in list(subjects) if isinstance(subjects, list) else [subjects]:
        shell.scopes[-1].variables["_"], matched = undoubted(subject), False
        for node, body in switch.clauses:
            if isinstance(test := evaluate(shell, node), Block):
                answer: Value = run_block(shell, test, (), {"_": undoubted(subject)})
            else:
                answer = operators.apply(shell, operator, to_text(subject), test)
            if shell.holds(answer):
                matched = True
                yield body, subject
        if not matched:
            yield switch.default, subject


def _try(shell: Shell, node: nodes.Try) -> None:
    try:
        shell.trying += 1
        try:
            execute(shell, node.body)
        finally:
            shell.trying -= 1
    except ScriptError as error:
        for types, body in node.catches:
            if not types or _CATCH_ALL.intersection(types) or shell.run.decide(UNDECIDED):
                shell.scopes[-1].variables["_"] = _record_of(error)
                execute(shell, body)
                break
        else:
            execute(shell, node.final)
            error.fatal = error.fatal or bool(shell.trying)
            raise
    except (Exit, Return, LeaveLoop):
        execute(shell, node.final)
        raise
    execute(shell, node.final)


def _trap(shell: Shell, trap: nodes.Trap, error: ScriptError) -> None:
    shell.scopes[-1].variables["_"] = _record_of(error)
    try:
        execute(shell, trap.body)
    except LeaveLoop as leaving:
        if not leaving.resume:
            raise ScriptError(error.message, fatal=True) from None


def _record_of(error: ScriptError) -> Object:
    message = error.message if isinstance(error, _Thrown) else unknown("an error message")
    exception = Object("Exception", Table({"Message": message}))
    return Object("ErrorRecord", Table({"Exception": exception}), text=message)


class _Thrown(ScriptError):
    """By the script itself, so that its words are known."""


def _leave(shell: Shell, node: nodes.Flow) -> None:
    if node.keyword == "return":
        execute(shell, (node.value,) if node.value else ())
        raise Return
    value = evaluate(shell, node.value) if node.value else None
    if node.keyword == "throw":
        if shell.trying or shell.preference("ErrorActionPreference") != "silentlycontinue":
            raise _Thrown(to_text(value), fatal=True)
    elif node.keyword == "exit":
        code = to_integer(value)
        known = SUCCESS if not code else Status(False, code=code)
        raise Exit(FAILURE if value == FAILED_CODE else UNDECIDED if code is None else known)
    else:
        raise LeaveLoop(to_text(value).lower(), resume=node.keyword == "continue")
