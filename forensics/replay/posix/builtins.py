"""The commands that change the shell itself. Those that only print or test are programs like any other."""

from collections.abc import Callable, Mapping
from functools import partial

from forensics.replay.effects import Opaque
from forensics.replay.posix import folders, variables
from forensics.replay.posix.shell import Shell
from forensics.replay.posix.state import Exit, LeaveLoop, Return
from forensics.replay.process import launch
from forensics.replay.shell_options import set_options
from forensics.replay.status import FAILED_CODE, FAILURE, LIKELY_SUCCESS, SUCCESS, UNDECIDED, Status, exit_status
from forensics.replay.streams import Stream
from forensics.world.values import is_known, known_part
from parsers import paths
from parsers.secrets.files import is_credential_file

Builtin = Callable[[Shell, list[str]], Status]

_ZSH_OPTIONS = {"nomatch": "failglob", "globdots": "dotglob", "errreturn": "errexit"}
# They put a tool on the path. Replaying their thousands of lines would tell nothing.
_TOOL_SET_UP = ("activate", "nvm.sh", "conda.sh", "asdf.sh", "sdkman-init.sh", ".cargo/env")


def _status(shell: Shell, args: list[str]) -> Status:
    if not args:
        return shell.state.last
    if args[0] == FAILED_CODE:
        return FAILURE
    return exit_status(int(args[0])) if args[0].removeprefix("-").isdecimal() and len(args[0]) < 20 else UNDECIDED


def _exit(shell: Shell, args: list[str]) -> Status:
    raise Exit(_status(shell, args))


def _return(shell: Shell, args: list[str]) -> Status:
    raise Return(_status(shell, args))


def _leave_loop(shell: Shell, args: list[str], *, resume: bool) -> Status:
    if shell.state.loops:
        levels = int(args[0][:4]) if args and args[0].isdecimal() else 1
        raise LeaveLoop(min(max(levels, 1), shell.state.loops), resume=resume)
    return SUCCESS


def _set(shell: Shell, args: list[str]) -> Status:
    if not args:
        return variables.print_variables(shell, [])
    rest = set_options(shell.state.options, [word for word in args if word != "-f" or not shell.state.zsh])
    if rest or "--" in args:
        shell.state.arguments = rest
    return SUCCESS


def _shopt(shell: Shell, args: list[str]) -> Status:
    names = [word for word in args if not word.startswith("-")]
    if "-s" in args:
        shell.state.options.update(names)
    elif "-u" in args:
        shell.state.options.difference_update(names)
    return SUCCESS


def _setopt(shell: Shell, args: list[str], *, on: bool) -> Status:
    for word in args:
        name, wanted = word.lower().replace("_", ""), on
        if name in ("nonomatch", "noglobdots", "nonullglob", "noextendedglob"):
            name, wanted = name[2:], not on
        (shell.state.options.add if wanted else shell.state.options.discard)(_ZSH_OPTIONS.get(name, name))
    return SUCCESS


def _shift(shell: Shell, args: list[str]) -> Status:
    count = int(args[0][:9]) if args and args[0].isdecimal() else 1
    if count > len(shell.state.arguments):
        return FAILURE
    del shell.state.arguments[:count]
    shell.state.changes += 1
    return SUCCESS


def _trap(shell: Shell, args: list[str]) -> Status:
    action, *signals = [word for word in args if word != "--"] or [""]
    if {"EXIT", "0"} & {signal.upper() for signal in signals}:
        shell.state.exit_trap = None if action == "-" else action
    return SUCCESS


def _eval(shell: Shell, args: list[str]) -> Status:
    text = " ".join(args)
    shell.run.note_downloads(text)
    if not is_known(text) and not known_part(text).strip():
        variables.note_sourced(shell, text)
    with shell.run.within():
        return shell.evaluate(shell, text)


def _source(shell: Shell, args: list[str]) -> Status:
    if not args:
        return FAILURE
    state, process = shell.state, shell.process("", args[1:])
    if args[0].endswith(_TOOL_SET_UP) and not process.files.node(args[0]).written_by:
        return FAILURE if process.files.read(args[0]) is None else LIKELY_SUCCESS
    script, path = process.files.script(args[0]), process.files.path(args[0])
    if not process.status().ok:
        return process.status()
    if script is None:
        variables.note_sourced(shell, process.files.content(path) if path else args[0])
        if not (path and is_credential_file(path)):
            process.emit(Opaque(program=paths.basename(args[0]), scope=(state.cwd,) * is_known(state.cwd)))
        return LIKELY_SUCCESS
    outer = state.file, state.arguments
    state.file, state.arguments = args[0], args[1:] or state.arguments
    try:
        with script.running(), shell.run.within(args[0]):
            return shell.evaluate(shell, script.text)
    except Return as leaving:
        return leaving.status
    finally:
        state.file, state.arguments = outer[0], outer[1] if args[1:] else state.arguments


def _let(shell: Shell, args: list[str]) -> Status:
    return truth([shell.calculate(word) for word in args][-1]) if args else FAILURE


def truth(number: str) -> Status:
    return Status(number != "0", code=1) if is_known(number) else UNDECIDED


def _printf(shell: Shell, args: list[str]) -> Status:
    if args[:1] != ["-v"] or len(args) < 2:
        return launch(shell.run, shell.context(), ["printf", *args])
    output, outer = Stream(), shell.streams
    shell.streams = {**outer, "1": output}
    status = _printf(shell, args[2:])
    shell.streams = outer
    shell.assign(args[1], output.text)
    return status


def _echo(shell: Shell, args: list[str]) -> Status:
    escapes = shell.state.zsh or "xpg_echo" in shell.state.options
    return launch(shell.run, shell.context(), ["echo", *["-e"] * escapes, *args])


def _nothing(shell: Shell, args: list[str]) -> Status:
    return SUCCESS


BUILTINS: Mapping[str, Builtin] = {
    "cd": folders.change_folder,
    "pushd": folders.push_folder,
    "popd": folders.pop_folder,
    "unset": variables.unset,
    "read": variables.read,
    "mapfile": variables.mapfile,
    "readarray": variables.mapfile,
    "getopts": variables.getopts,
    "exit": _exit,
    "logout": _exit,
    "return": _return,
    "break": partial(_leave_loop, resume=False),
    "continue": partial(_leave_loop, resume=True),
    "set": _set,
    "shopt": _shopt,
    "setopt": partial(_setopt, on=True),
    "unsetopt": partial(_setopt, on=False),
    "shift": _shift,
    "trap": _trap,
    "eval": _eval,
    "source": _source,
    ".": _source,
    "let": _let,
    "printf": _printf,
    "echo": _echo,
    "wait": lambda shell, args: UNDECIDED if args else SUCCESS,
    **dict.fromkeys([":", "alias", "unalias", "hash", "rehash", "umask", "ulimit", "disown", "emulate"], _nothing),
    **dict.fromkeys(["autoload", "zmodload", "complete", "compdef", "bind", "bindkey", "deactivate"], _nothing),
}
