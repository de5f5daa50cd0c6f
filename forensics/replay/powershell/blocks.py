"""Running a script block: a function, a script, or what a cmdlet was given."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress

from forensics.replay.powershell import variables
from forensics.replay.powershell.binding import COMMON, Argument, Declared, bind, declared_by
from forensics.replay.powershell.evaluation import evaluate
from forensics.replay.powershell.rendering import write
from forensics.replay.powershell.shell import Output, Return, Scope, ScriptError, Shell
from forensics.replay.powershell.values import Block, Object, Table, Value, doubted, has_doubt, undoubted
from forensics.replay.status import SUCCESS, UNDECIDED, Odds, Status
from forensics.world.values import unknown
from parsers.languages.powershell import nodes


def run_block(shell: Shell, block: Block, arguments: Sequence[Value], given: Mapping[str, Value]) -> list[Value]:
    """What it outputs. With `given`, as for `$_`, it runs in the caller's scope."""
    with shell.writing_to(Output()) as output, _holding(shell, given):
        call_block(shell, block, [Argument(each) for each in arguments], scope=None if given else Scope())
    return output.objects


def run_for(shell: Shell, block: Block, current: Value) -> None:
    """Run it in the caller's scope for one object of a pipeline."""
    with _holding(shell, {"_": undoubted(current)}), as_sure_as(shell, current):
        call_block(shell, block, ())


@contextmanager
def as_sure_as(shell: Shell, value: Value) -> Iterator[None]:
    """What is done and written for an object that may not be there is in the same doubt."""
    if not has_doubt(value):
        yield
        return
    output = Output()
    try:
        with shell.run.perhaps(), shell.writing_to(output):
            yield
    finally:
        write(shell, [doubted(each) for each in output.objects])


def status_after(shell: Shell) -> Status:
    """Whether a failure within a block or an expression reaches `$?` depends on the version and the kind of error."""
    return SUCCESS if shell.last.ok and shell.last.odds is not Odds.UNKNOWN else UNDECIDED


def call_block(
    shell: Shell,
    block: Block,
    arguments: Sequence[Argument],
    piped: list[Value] | None = None,
    scope: Scope | None = None,
) -> None:
    """Without a scope of its own, it is dot-sourced."""
    script, outer, causes = block.body, shell.source, shell.causes
    shell.run.step()
    shell.source = block.source
    shell.scopes += [scope] if scope else []
    try:
        with shell.run.within():
            if scope or arguments or script.parameters:
                _take_arguments(shell, script, arguments, piped)
            _run(shell, script.begin)
            if script.process is not None:
                takers = [each.name for each in script.parameters if "valuefrompipeline" in each.attributes]
                for each in [None] if piped is None else piped:
                    given = dict.fromkeys(["_", *takers], undoubted(each))
                    with nullcontext() if piped is None else _holding(shell, given), as_sure_as(shell, each):
                        _run(shell, script.process)
            _run(shell, script.body)
    finally:
        shell.source, shell.causes = outer, causes
        if scope:
            shell.scopes.pop()


def _run(shell: Shell, body: nodes.Body) -> None:
    with suppress(Return):
        shell.execute(shell, body)


@contextmanager
def _holding(shell: Shell, given: Mapping[str, Value]) -> Iterator[None]:
    held = shell.scopes[-1].variables
    outer = {name: held[name] for name in given if name in held}
    held.update(given)
    try:
        yield
    finally:
        for name in given:
            held.pop(name, None)
        held.update(outer)


def _take_arguments(
    shell: Shell, script: nodes.ScriptBlock, arguments: Sequence[Argument], piped: list[Value] | None
) -> None:
    declared = [_declared(each) for each in script.parameters] + [*declared_by(COMMON)] * script.advanced
    bound, rest = bind(declared, arguments, strict=script.advanced)
    own = shell.scopes[-1].variables
    own.update({"args": rest, "input": piped or [], "PSBoundParameters": Table(bound)})
    if script.advanced:
        for name in ("WhatIf", "ErrorAction"):
            if name in bound:
                own[f"{name}Preference"] = bound[name]
        proceeds = shell.preference("WhatIfPreference") != "true"
        own["PSCmdlet"] = Object("PSScriptCmdlet", methods={"shouldprocess": lambda call: proceeds})
    for each in script.parameters:
        if each.name in bound:
            value = bound[each.name]
        elif "mandatory" in each.attributes and "$false" not in each.attributes and piped is None:
            shell.unresolved(f"a call without its mandatory parameter {each.name}")
            value = unknown(f"${each.name}")
        else:
            value = evaluate(shell, each.default) if each.default else None
        try:
            variables.assign(shell, each.name, value, each.type)
        except ScriptError:
            if each.name in bound or each.default:
                raise


def _declared(parameter: nodes.Parameter) -> Declared:
    switch, remaining = parameter.type == "switch", "valuefromremaining" in parameter.attributes
    return Declared(parameter.name, (parameter.name.lower(),), switch, not switch, remaining)
