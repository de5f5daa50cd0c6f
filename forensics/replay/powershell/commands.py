"""Finding what a command's name means, and running it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from forensics.replay.powershell import aliases, native, variables
from forensics.replay.powershell.binding import Argument, BindingError, bind, declared_by
from forensics.replay.powershell.blocks import call_block
from forensics.replay.powershell.cmdlets.catalogue import CMDLETS, PARTLY_DECLARED
from forensics.replay.powershell.evaluation import evaluate
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.rendering import is_spelled_out, render, write
from forensics.replay.powershell.script_files import run_file
from forensics.replay.powershell.shell import Output, Scope, ScriptError, Shell
from forensics.replay.powershell.values import Block, Table, Value, derived, has_doubt, items, to_number, to_text, truth
from forensics.replay.powershell.wildcards import is_like
from forensics.replay.process import may_have_been_cut_off
from forensics.replay.status import SUCCESS, UNDECIDED, Status
from forensics.replay.streams import Errors
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import is_known
from parsers.languages.powershell import nodes

_CMDLETS = {name.lower(): (name, cmdlet) for name, cmdlet in CMDLETS.items()}
# Cmdlets that change no file, by the conventions of their names.
_HARMLESS = re.compile(
    r"(?:get|test|measure|compare|resolve|select|convertto|convertfrom|wait|show|read|receive|join)-\w+"
    r"|format-(?:hex|custom)|(?:start|stop|restart)-(?:sleep|process|service|job)|set-executionpolicy"
    r"|set-clipboard|clear-host|write-(?:progress|debug|verbose)|add-type|remove-job|new-(?:guid|timespan)"
    r"|import-module|export-modulemember|unblock-file"
)
_MODULE = re.compile(r"^Microsoft\.PowerShell\.\w+\\", re.I)


def arguments_of(shell: Shell, command: nodes.Command) -> list[Argument]:
    found: list[Argument] = []
    for node in command.arguments:
        if isinstance(node, nodes.Option):
            value, spelling = evaluate(shell, node.value) if node.value else None, shell.source[slice(*node.span)]
            found.append(Argument(value, node.spelling, node.value is not None, spelling=spelling))
        elif isinstance(node, nodes.Verbatim):
            found.append(Argument(node.text, verbatim=True))
        elif isinstance(node, nodes.Variable) and node.splatted:
            found += _splatted(shell, node.name)
        elif isinstance(node, nodes.Text) and node.bare:
            number = to_number(node.value)
            found.append(Argument(number if to_text(number) == node.value else node.value, spelling=node.value))
        else:
            spelling = shell.source[slice(*node.span)] if isinstance(node, nodes.Array) else ""
            found.append(Argument(evaluate(shell, node), spelling=spelling))
    return found


def _splatted(shell: Shell, name: str) -> list[Argument]:
    value = variables.read(shell, name)
    if isinstance(value, Table):
        return [Argument(each, f"-{key}", attached=True) for key, each in value.items()]
    # Only `$args` remembers which of its words were parameters.
    return [
        Argument(option=each) if name == "args" and isinstance(each, str) and each.startswith("-") else Argument(each)
        for each in items(value)
    ]


def run_command(
    shell: Shell, target: Value, arguments: Sequence[Argument], piped: Output | None, *, dotted: bool = False
) -> Status:
    given = piped.objects if piped else None
    with perhaps_if(shell.run, any(has_doubt(each.value) for each in arguments)):
        meaning = target if isinstance(target, Block) else _meaning(shell, to_text(target))
        if isinstance(meaning, Block):
            call_block(shell, meaning, arguments, given, None if dotted else Scope())
            return SUCCESS
        key = _MODULE.sub("", meaning).lower()
        if key == "mkdir" and (shell.windows or to_text(target).lower() == "md"):
            key, arguments = "new-item", [Argument("Directory", "-ItemType", attached=True), *arguments]
        if key in _CMDLETS:
            return _run_cmdlet(shell, *_CMDLETS[key], arguments, piped)
        if _HARMLESS.fullmatch(key):
            inputs = [each.value for each in arguments] + (given or [])
            if not key.startswith(("start", "stop", "restart", "set", "clear", "write", "add", "import", "export")):
                write(shell, [derived(f"the output of {meaning}", *inputs)])
            return UNDECIDED
        if not meaning:
            raise ScriptError("The name of the command is empty.")
        if key.endswith(".ps1") and is_known(key):
            return run_file(shell, meaning, arguments, given, dotted=dotted)
        return native.run_program(shell, meaning, arguments, piped)


def _meaning(shell: Shell, name: str) -> str | Block:
    """An alias comes before a function of the same name."""
    name = aliases.resolve(name, windows=shell.windows, legacy=shell.legacy)
    for _ in range(2):
        found = next((scope.functions[name] for scope in reversed(shell.scopes) if name in scope.functions), name)
        if isinstance(found, Block):
            return found
        name = aliases.resolve(to_text(found), windows=shell.windows, legacy=shell.legacy)
    return name


def _run_cmdlet(shell: Shell, name: str, cmdlet: Cmdlet, arguments: Sequence[Argument], piped: Output | None) -> Status:
    run, first = shell.run, len(shell.run.effects)
    given, trail = (piped.objects, piped.trail) if piped else (None, None)
    try:
        bound, _ = bind(declared_by(cmdlet), arguments, strict=True)
    except BindingError as error:
        would_show = shell.errors is Errors.SHOWN and run.scene.output_whole and not shell.trying
        if error.word not in run.scene.output and (would_show or name in PARTLY_DECLARED):
            shell.unresolved(f"the arguments of {name}")
            write(shell, [derived(f"the output of {name}", given)])
            return UNDECIDED
        raise
    _add_defaults(shell, name, cmdlet, bound)
    call = Invocation(shell, name, bound=bound, piped=given, trail=trail)
    run.launched.add(name)
    unsure = [key for key in ("WhatIf", "Recurse") if isinstance(bound.get(key), str)]
    bound.update({key: run.decide(UNDECIDED) for key in unsure})
    try:
        status = cmdlet.model(call)
    finally:
        _deliver(call)
    status = call.process.finish(status, first)
    if "OutVariable" in call:
        variables.assign(shell, call.text("OutVariable"), list(call.emitted))
    if len(run.effects) > first:
        may_have_been_cut_off(run, first)
    if call.error_action == "stop":
        if not run.decide(status):
            raise ScriptError(f"{name} failed.", fatal=True)
        return SUCCESS
    return replace(status, code=None)


def _add_defaults(shell: Shell, name: str, cmdlet: Cmdlet, bound: Table) -> None:
    """As in `$PSDefaultParameterValues['*:WhatIf'] = $true`."""
    defaults = shell.variable("PSDefaultParameterValues")
    if not isinstance(defaults, Table) or truth(defaults.get("Disabled")):
        return
    for key, value in defaults.items():
        pattern, _, parameter = key.partition(":")
        for each in declared_by(cmdlet):
            if parameter.lower() in each.spellings and is_like(name, pattern):
                bound.setdefault(each.name, value)


def _deliver(call: Invocation) -> None:
    output = call.shell.output
    if output.printed is None:
        output.objects += call.emitted
    elif call.emitted:
        firm = call.name in ("Write-Output", "Test-Path") and is_spelled_out(call.emitted)
        call.process.print(render(call.emitted, call.shell.newline), firm=firm)
    call.process.flush()
    (output.printed or output.trail).pieces += call.printed.pieces
