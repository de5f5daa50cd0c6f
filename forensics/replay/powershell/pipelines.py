"""Pipelines and redirects. Each command runs to its end before the next one starts."""

from dataclasses import replace

from forensics.model import FileAction
from forensics.replay.effects import FileEffect
from forensics.replay.powershell.commands import arguments_of, run_command
from forensics.replay.powershell.evaluation import evaluate
from forensics.replay.powershell.rendering import write
from forensics.replay.powershell.shell import Output, ScriptError, Shell
from forensics.replay.powershell.values import items, to_text
from forensics.replay.process import Process
from forensics.replay.status import SUCCESS, Status
from forensics.replay.streams import Errors, Sink
from parsers.languages.powershell import nodes

_VIEWERS = ("select-object", "select", "sort-object", "measure-object", "select-string", "out-string")


def run_pipeline(shell: Shell, node: nodes.Node) -> None:
    elements = node.elements if isinstance(node, nodes.Pipeline) else (node,)
    statuses, piped = [], None
    shown = shell.output.printed is shell.run.terminal and all(map(_is_viewer, elements[1:]))
    for element in elements:
        with shell.writing_to(shell.output if element is elements[-1] else Output(only_shown=shown)) as output:
            statuses.append(_redirected(shell, element, piped))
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


def _redirected(shell: Shell, node: nodes.Node, piped: Output | None) -> Status:
    if not isinstance(node, nodes.Redirected):
        return _element(shell, node, piped)
    outer, output, files = (shell.errors, shell.host), shell.output, []
    try:
        for redirect in sorted(node.redirects, key=lambda each: each.target is None):
            if redirect.target is None:
                if redirect.stream in "2*" and output.printed is not shell.run.terminal:
                    shell.errors = Errors.HIDDEN if isinstance(output.printed, Sink) else Errors.FILTERED
                continue
            sink = Sink()
            if word := _file_named(shell, to_text(evaluate(shell, redirect.target))):
                files.append((_opened(shell, word, redirect.append), word, redirect.append, sink))
            output = Output(sink) if redirect.stream in "1*" else output
            shell.errors = Errors.HIDDEN if redirect.stream in "2*" else shell.errors
            shell.host = Sink() if redirect.stream in "6*" else shell.host
        with shell.writing_to(output):
            return _element(shell, node.element, piped)
    finally:
        shell.errors, shell.host = outer
        for process, word, append, sink in files:
            process.files.write(word, sink.text, append=append)


def _file_named(shell: Shell, word: str) -> str:
    home = shell.home()
    word = home + word[1:] if home and word.startswith(("~/", "~\\")) else word
    return word if shell.windows else word.replace("\\", "/")


def _opened(shell: Shell, word: str, append: bool) -> Process:
    process = Process(shell.run, shell.context(), "Out-File")
    if not process.files.can_write(word):
        process.files.write(word, "", append=append)
        raise ScriptError("The file of a redirect could not be opened.")
    return process


def _element(shell: Shell, node: nodes.Node, piped: Output | None) -> Status:
    if not isinstance(node, nodes.Command):
        write(shell, items(evaluate(shell, node)))
        return SUCCESS
    name, arguments = evaluate(shell, node.name), arguments_of(shell, node)
    causes, first = tuple(dict.fromkeys(shell.causes)), len(shell.run.effects)
    shell.run.place = node.span
    try:
        return run_command(shell, name, arguments, piped, dotted=node.operator == ".")
    finally:
        effects = shell.run.effects
        for index in range(first, len(effects) if causes else 0):
            if isinstance(effect := effects[index], FileEffect) and effect.action is not FileAction.READ:
                effects[index] = replace(effect, causes=tuple(dict.fromkeys(causes + effect.causes)))
