"""From the text of a script, or of what was typed at a prompt, to a running shell."""

import re
from contextlib import closing

from forensics.replay.posix.commands import execute, run_script, run_subshell, run_to_end
from forensics.replay.posix.shell import Shell
from forensics.replay.posix.state import Leave, State
from forensics.replay.run import Code, Run
from forensics.replay.status import FAILURE, UNDECIDED, Status
from forensics.replay.streams import Context
from forensics.replay.typed_lines import entered
from forensics.replay.uncertainty import note_unparsed, was_rejected
from parsers.languages.errors import ParseError
from parsers.languages.shell import nodes, parse_prefix
from parsers.records import Dialect
from parsers.remembering import remembered

_REJECTED = re.compile(r"syntax error|parse error|unexpected EOF|unmatched|bad pattern", re.I)


def interpret_posix(run: Run, context: Context, code: Code) -> Status:
    zsh = code.dialect is Dialect.ZSH
    state = State(
        zsh=zsh,
        cwd=context.cwd,
        cwd_causes=context.cwd_causes,
        env=context.env,
        name=code.name or code.dialect.value,
        file=code.name,
        arguments=list(code.arguments),
        options={*code.options, *("failglob", "globstar") * zsh},
    )
    streams = context.descriptors(run.terminal)
    shell = Shell(run=run, state=state, streams=streams, source=code.text, subshell=run_subshell, evaluate=_evaluate)
    with closing(shell):
        if code.typed:
            return _type(shell, code.text)
        script, error = run.scene.parsed(parse_script, code.text, zsh)
        shell.outermost = run.depth == 1 and not error
        # zsh reads all of a command line before it runs any of it; bash goes line by line.
        nothing_runs = "noexec" in state.options or (
            error and zsh and not code.name and was_rejected(run, error, _REJECTED)
        )
        status = UNDECIDED if nothing_runs else run_to_end(shell, script)
        return _unparsed(shell, error) if error else status


def _evaluate(shell: Shell, text: str) -> Status:
    script, error = shell.run.scene.parsed(parse_script, text, shell.state.zsh)
    outer, shell.source = shell.source, text
    try:
        status = run_script(shell, script)
    finally:
        shell.source = outer
    return _unparsed(shell, error) if error else status


def _type(shell: Shell, typed: str) -> Status:
    """The shell of an earlier call goes on, with whatever that left unfinished on its line."""
    world, call = shell.run.world, shell.run.call
    key = "shell", call.follows or call.key
    state, unfinished = world.noted(key, (shell.state, ""))
    shell.source, unfinished = entered(unfinished, typed)
    shell.state = state.copy()
    script, error = parse_script(shell.source, state.zsh)
    if script.open_ended or (error and error.incomplete):
        world.note(key, (state, shell.source + unfinished))
        return UNDECIDED
    for command in script.commands:
        try:
            execute(shell, command)
        except Leave as leaving:  # at a prompt, an error ends only its command
            shell.state.last = leaving.status
    if error:
        _unparsed(shell, error)
    world.note(key, (shell.state, unfinished))
    return UNDECIDED


@remembered(entries=256, longest=1000)
def parse_script(text: str, zsh: bool) -> tuple[nodes.Script, ParseError | None]:
    return parse_prefix(text, zsh=zsh)


def _unparsed(shell: Shell, error: ParseError) -> Status:
    if was_rejected(shell.run, error, _REJECTED):
        return FAILURE
    note_unparsed(shell.run, error, shell.state.cwd)
    return UNDECIDED
