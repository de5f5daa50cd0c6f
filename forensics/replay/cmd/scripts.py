"""From the text of a command line or a batch file to a running cmd, one line at a time."""

import re
from collections import Counter

from forensics.replay.cmd.builtins import show
from forensics.replay.cmd.commands import execute
from forensics.replay.cmd.expansion import expand_line
from forensics.replay.cmd.shell import Exit, Frame, Goto, Settings, Shell, Source
from forensics.replay.run import Code, Run
from forensics.replay.status import FAILURE, SUCCESS, UNDECIDED, Status
from forensics.replay.streams import Context
from forensics.replay.uncertainty import MOST_BLIND_ROUNDS, guessed_since, note_unparsed, was_rejected
from forensics.world.values import describe, is_known, unknown
from parsers import paths
from parsers.languages import cmd as nodes
from parsers.languages.errors import ParseError

_REJECTED = re.compile(r"was unexpected at this time\.|The syntax of the command is incorrect\.")


def interpret_cmd(run: Run, context: Context, code: Code) -> Status:
    """Code with a name is a batch file. The option `delayed` is `/v:on`."""
    run.launched.add("cmd")
    env = {name if name[0] == "=" else name.upper(): value for name, value in context.env.items() if name}
    settings = Settings(cwd=context.cwd, cwd_causes=context.cwd_causes, env=env, delayed="delayed" in code.options)
    file = paths.native(paths.canonical(code.name, context.cwd)) if code.name and is_known(context.cwd) else code.name
    arguments = [f'"{word}"' if " " in word or not word else word for word in code.arguments]
    source = Source(code.text, batch=bool(code.name), file=file)
    frame = Frame(source=source, arguments=[code.name, *arguments], all_arguments=" ".join(arguments))
    shell = Shell(
        run=run,
        settings=settings,
        frame=frame,
        streams=context.descriptors(run.terminal),
        perform=_perform,
        handed_over=run.causes.get(code.text, ()),
    )
    key = "cmd", run.call.follows or run.call.key
    if code.typed:
        shell.settings = run.world.noted(key, settings).copy()
    try:
        status = _perform(shell, frame)
    except Exit:
        status = shell.level
    if code.typed:
        run.world.note(key, shell.settings)
    return UNDECIDED if code.typed else status


def _perform(shell: Shell, frame: Frame) -> Status:
    outer, shell.frame = (shell.frame, shell.line_causes), frame
    try:
        status = _run_lines(shell, frame)
        return shell.level if frame.source.batch and status.ok else shell.ending(status)
    except Exit as leaving:
        if not leaving.batch_only or not frame.source.batch:
            raise
        return shell.level
    finally:
        shell.frame, shell.line_causes = outer
        shell.settings = frame.saved[0] if frame.saved else shell.settings


def _run_lines(shell: Shell, frame: Frame) -> Status:
    status, run = SUCCESS, shell.run
    blind_jumps: Counter[int] = Counter()
    at_last_jump: dict[int, tuple[object, int]] = {}
    while frame.next_line < len(frame.source.lines):
        try:
            command = _read(shell, frame)
            status = status if command in (nodes.Simple(""), nodes.Simple("rem")) else execute(shell, command)
        except ParseError as error:
            if was_rejected(run, error, _REJECTED):
                return FAILURE
            note_unparsed(run, error, shell.settings.cwd)
            return UNDECIDED
        except Goto as jump:
            if not (lines := frame.source.labels.get(jump.label)):
                if not is_known(jump.label):
                    run.unresolved(f"a jump to {describe(jump.label)}", *filter(is_known, [shell.settings.cwd]))
                return FAILURE if is_known(jump.label) else UNDECIDED
            line = next((each for each in lines if each >= frame.next_line), lines[0])
            state = dict(shell.settings.env), list(frame.arguments)
            earlier, decisions = at_last_jump.get(line, (None, len(run.decisions)))
            blind_jumps[line] += guessed_since(run, decisions) or earlier == state
            at_last_jump[line] = state, len(run.decisions)
            if line < frame.next_line:
                run.go_round()
            if line >= frame.next_line or blind_jumps[line] < MOST_BLIND_ROUNDS:
                frame.next_line = line
    return status


def _read(shell: Shell, frame: Frame) -> nodes.Command:
    lines, first = frame.source.lines, frame.next_line
    shell.line_causes = {}

    def next_line() -> str | None:
        if frame.next_line >= len(lines):
            return None
        frame.next_line += 1
        line = lines[frame.next_line - 1]
        shell.run.step(1 + (len(line) >> 4))
        return expand_line(shell, line, "\n".join(lines[max(first, frame.next_line - 200) : frame.next_line - 1]))

    line = next_line() or ""
    if frame.source.batch and shell.echoes and line.strip()[:1] not in ("", "@", ":"):
        show(shell, unknown("a command that cmd echoed"))
    return nodes.parse_line(line, next_line)
