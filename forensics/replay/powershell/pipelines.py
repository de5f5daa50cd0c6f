"""Pipelines and redirects. Each command runs to its end before the next one starts."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from forensics.model import FileAction
from forensics.replay.effects import FileEffect
from forensics.replay.powershell import streaming
from forensics.replay.powershell.binding import Argument
from forensics.replay.powershell.cmdlets.targets import spelled
from forensics.replay.powershell.commands import arguments_of, run_command
from forensics.replay.powershell.evaluation import evaluate
from forensics.replay.powershell.invocation import Invocation
from forensics.replay.powershell.rendering import write
from forensics.replay.powershell.shell import Output, ScriptError, Shell
from forensics.replay.powershell.values import Value, items, to_text
from forensics.replay.redirection import written_to
from forensics.replay.status import SUCCESS, Status
from forensics.replay.streams import Errors, Piece, Sink, Stream
from parsers import paths
from parsers.languages.powershell import nodes

_VIEWERS = ("select-object", "select", "sort-object", "measure-object", "select-string", "out-string")


def run_pipeline(shell: Shell, node: nodes.Node) -> None:
    elements = node.elements if isinstance(node, nodes.Pipeline) else (node,)
    statuses, piped = [], None
    shown = shell.output.printed is shell.run.terminal and all(map(_is_viewer, elements[1:]))
    with streaming.pipeline(shell.run):
        for element in elements:
            with shell.writing_to(shell.output if element is elements[-1] else Output(only_shown=shown)) as output:
                statuses.append(_run_element(shell, element, piped))
            piped = output
    failures = [each for each in statuses if not each.ok]
    weakest = min(reversed(statuses), key=lambda each: each.odds)
    pending = tuple(index for each in statuses for index in each.pending)
    shell.last = max(failures, key=lambda each: each.odds) if failures else replace(weakest, pending=pending)


def _is_viewer(node: nodes.Node) -> bool:
    """It does nothing with its input but choose or order what is shown of it."""
    if not (isinstance(node, nodes.Command) and isinstance(node.name, nodes.Text)):
        return False
    return node.name.value.lower() in _VIEWERS and not any(isinstance(it, nodes.ScriptBlock) for it in node.arguments)


def _run_element(shell: Shell, node: nodes.Node, piped: Output | None) -> Status:
    """A command's arguments are worked out before its redirects are opened, and an expression after."""
    element = node.element if isinstance(node, nodes.Redirected) else node
    if isinstance(element, nodes.Command):
        name, arguments = evaluate(shell, element.name), arguments_of(shell, element)
        perform = partial(_command, shell, element, name, arguments, piped)
    else:
        perform = partial(_expression, shell, element)
    return _redirected(shell, node, perform) if isinstance(node, nodes.Redirected) else perform()


def _redirected(shell: Shell, node: nodes.Redirected, perform: Callable[[], Status]) -> Status:
    outer, output = (shell.errors, shell.host), shell.output
    try:
        with ExitStack() as closing:
            for redirect in sorted(node.redirects, key=lambda each: each.target is None):
                if redirect.target is None:
                    if redirect.stream in "2*" and output.printed is not shell.run.terminal:
                        shell.errors = Errors.HIDDEN if isinstance(output.printed, Sink) else Errors.FILTERED
                    continue
                name = to_text(evaluate(shell, redirect.target))
                sink = _open(shell, name, closing, append=redirect.append) if name else Sink()
                output = Output(sink) if redirect.stream in "1*" else output
                shell.errors = Errors.HIDDEN if redirect.stream in "2*" else shell.errors
                shell.host = Sink() if redirect.stream in "6*" else shell.host
            with shell.writing_to(output):
                return perform()
    finally:
        shell.errors, shell.host = outer


def _open(shell: Shell, name: str, closing: ExitStack, *, append: bool) -> Stream:
    call = Invocation(shell, "Out-File")
    word, files = spelled(call, name), call.process.files
    if not files.can_write(word):
        files.write(word, "", append=append)
        raise ScriptError("The file of a redirect could not be opened.")
    is_device = paths.is_null_device(word) if shell.windows else word.startswith("/dev/")
    target = None if is_device else files.operand(word)
    sink = closing.enter_context(written_to(call.process, word, target, append=append))
    if append or (left := streaming.left_unread(call.process, word)) is None:
        return sink
    sink.pieces.append(Piece(left))
    return Sink()


def _expression(shell: Shell, node: nodes.Node) -> Status:
    write(shell, items(evaluate(shell, node)))
    return SUCCESS


def _command(shell: Shell, node: nodes.Command, name: Value, arguments: list[Argument], piped: Output | None) -> Status:
    causes, first = tuple(dict.fromkeys(shell.causes)), len(shell.run.effects)
    shell.run.place = node.span
    try:
        return run_command(shell, name, arguments, piped, dotted=node.operator == ".")
    finally:
        streaming.note_reads(shell.run, first)
        effects = shell.run.effects
        for index in range(first, len(effects) if causes else 0):
            if isinstance(effect := effects[index], FileEffect) and effect.action is not FileAction.READ:
                effects[index] = replace(effect, causes=tuple(dict.fromkeys(causes + effect.causes)))
