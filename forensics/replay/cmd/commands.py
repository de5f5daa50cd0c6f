"""Running the nodes of a line: chains, blocks, loops, and what a name stands for."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from forensics.replay.cmd import copying, listing, loops, removing, switches, wildcards
from forensics.replay.cmd.builtins import BUILTINS, change_folder
from forensics.replay.cmd.conditions import evaluate_test
from forensics.replay.cmd.expansion import expand_late, expand_line
from forensics.replay.cmd.redirects import NotOpened, redirected
from forensics.replay.cmd.shell import Exit, Frame, Goto, Shell, Source
from forensics.replay.process import Process, launch_by_line, may_have_been_cut_off
from forensics.replay.status import FAILURE, SUCCESS, UNDECIDED, Status
from forensics.replay.streams import Sink, Stream
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import describe, holes
from parsers import paths
from parsers.languages import cmd as nodes

_ON_FILES: Mapping[str, Callable[[Process, switches.Arguments], Status | None]] = {
    **dict.fromkeys(["del", "erase"], removing.delete),
    **dict.fromkeys(["rd", "rmdir"], removing.remove_folder),
    **dict.fromkeys(["md", "mkdir"], copying.make_folder),
    **dict.fromkeys(["ren", "rename"], copying.rename),
    "copy": copying.copy,
    "move": copying.move,
    "mklink": copying.make_link,
    "type": listing.type_files,
    "dir": listing.list_folder,
}
_OWN_NAME = re.compile(r"[a-z]+(?=[\s,;=/\\:(\[+\"]|\.(?!exe|cmd|bat|com)|$)", re.I)
_PROGRAM = re.compile(r'(?:"[^"]*"?|(?:[^\s,;="/]|/(?![a-z?](?:[\s"]|$))))+', re.I)
_START = re.compile(r'\s*(?:"[^"]*"\s*)?(?:/d\s*("[^"]*"|\S+)\s*|/\w+\s*)*', re.I)


def execute(shell: Shell, command: nodes.Command) -> Status:
    shell.run.step()
    match command:
        case nodes.Chain(operator="|"):
            return _pipeline(shell, command.commands)
        case nodes.Chain():
            status = execute(shell, command.commands[0])
            for each in command.commands[1:]:
                if command.operator != "&" and (ok := shell.succeeded(status)) != (command.operator == "&&"):
                    return status.settled(ok)
                status = status if each == nodes.Simple("") else execute(shell, each)
            return status
        case nodes.If():
            chosen = (
                command.then
                if shell.run.decide(evaluate_test(shell, command)) != command.negated
                else command.otherwise
            )
            return execute(shell, chosen) if chosen else SUCCESS
        case nodes.For():
            return _loop(shell, command)
    text = expand_late(shell, command.text) if isinstance(command, nodes.Simple) else ""
    shell.run.place = shell.frame.source.file, shell.frame.next_line, command
    shell.run.statement = describe(text).strip()
    try:
        with redirected(shell, command.redirects):
            if isinstance(command, nodes.Simple):
                return _invoke(shell, text)
            return [SUCCESS, *(execute(shell, each) for each in command.commands if each != nodes.Simple(""))][-1]
    except NotOpened:
        return FAILURE


def _pipeline(shell: Shell, commands: Sequence[nodes.Command]) -> Status:
    stdin, status = shell.streams.get("0"), SUCCESS
    for index, command in enumerate(commands, 1):
        stdout = shell.streams.get("1") if index == len(commands) else Stream()
        with suppress(Exit, Goto):
            status = execute(shell.child(stdin=stdin, stdout=stdout), command)
        stdin = stdout
    shell.level = status
    return status


def _loop(shell: Shell, loop: nodes.For) -> Status:
    frame, status = shell.frame, SUCCESS
    outer = frame.loop_values
    try:
        for values in loops.rounds(shell, loop):
            names = (chr(min(ord(loop.variable) + index, 0x10FFFF)) for index in range(len(values)))
            frame.loop_values = outer | dict(zip(names, values, strict=True))
            with perhaps_if(shell.run, any(not each.folder for each in holes("".join(values[:1])))):
                status = execute(shell, loop.body)
    finally:
        frame.loop_values = outer
    return status


def _invoke(shell: Shell, text: str, *, called: bool = False) -> Status:
    name = own[0].lower() if (own := _OWN_NAME.match(text := text.lstrip())) else ""
    rest = text[len(name) :]
    if re.fullmatch(r"[A-Za-z]:\s*", text):
        return change_folder(shell, f"/d {text}")
    if name in ("call", "start"):
        return _call(shell, rest.strip()) if name == "call" else _start(shell, rest)
    if name in BUILTINS:
        return BUILTINS[name](shell, rest)
    if name in _ON_FILES:
        return _act_on_files(shell, name, rest)
    if not (program := _PROGRAM.match(text)):
        return SUCCESS
    word, rest = program[0].replace('"', ""), text[program.end() :]
    if batch := _batch_file(shell, word):
        shell.level = _run_batch(shell, batch, rest)
        if shell.frame.source.batch and not called:
            raise Exit(batch_only=True)  # without `call`, it does not come back
        return shell.level
    arguments = nodes.split_arguments(rest)
    for each in arguments:
        switches.operand(shell, each)
    shell.level = launch_by_line(shell.run, shell.context(), [word, *arguments], text)
    return shell.level


def _act_on_files(shell: Shell, name: str, rest: str) -> Status:
    run, process, given = shell.run, shell.process(name), switches.parse(shell, rest)
    first = len(run.effects)
    status = process.finish(process.prints_only() if given.has("?") else _ON_FILES[name](process, given), first)
    may_have_been_cut_off(run, first)
    if name not in ("rd", "rmdir"):
        shell.level = status
    return status


def _batch_file(shell: Shell, word: str) -> str | None:
    """cmd looks in the working folder before it looks along PATH."""
    files = shell.process().files
    is_named = word.lower().endswith((".bat", ".cmd"))
    candidates = [word] if is_named else [f"{word}.bat", f"{word}.cmd"]
    is_tool = wildcards.divide(word.lower())[1].removesuffix(".cmd").removesuffix(".bat") in shell.run.scene.programs
    found = (each for each in candidates if (node := files.node(each)).exists and (not is_tool or node.written_by))
    return next(found, None)


def _run_batch(shell: Shell, word: str, rest: str) -> Status:
    process, first = shell.process(word, nodes.split_arguments(rest)), len(shell.run.effects)
    if not (script := process.files.script(word)):
        return process.finish(process.opaque(), first)
    source = Source(script.text, batch=True, file=paths.native(process.files.path(word) or word))
    frame = Frame(source=source, arguments=[word, *nodes.split_words(rest)], all_arguments=rest.strip())
    with script.running(), shell.run.within(word):
        return shell.perform(shell, frame)


def _call(shell: Shell, text: str) -> Status:
    """It expands `%` a second time."""
    text = expand_line(shell, f"call {text}").removeprefix("call ")
    with shell.run.within():
        if not text.startswith(":"):
            return _invoke(shell, text, called=True)
        label, *arguments = nodes.split_words(text)
        if not (lines := shell.frame.source.labels.get(label[1:].lower())):
            return FAILURE
        rest = text[len(label) :].strip()
        frame = Frame(source=shell.frame.source, arguments=[label, *arguments], all_arguments=rest, next_line=lines[0])
        return shell.perform(shell, frame)


def _start(shell: Shell, rest: str) -> Status:
    """A first word in quotes is the window's title. What runs there prints nothing to the log."""
    options = _START.match(rest)
    child = shell.child(stdout=Sink())
    child.streams["2"] = Sink()
    if options and options[1]:
        change_folder(child, f"/d {options[1]}")
    command = rest[options.end() :] if options else rest
    if not re.match(r'"?https?://', command):
        with suppress(Exit, Goto), shell.run.within():
            _invoke(child, command, called=True)
    return UNDECIDED
