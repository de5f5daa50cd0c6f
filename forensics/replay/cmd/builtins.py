"""cmd's own commands for variables, folders and the flow of a batch file. Each takes the rest of its line."""

import re
from collections.abc import Callable, Mapping

from forensics.model import Cause
from forensics.replay import environment, slips
from forensics.replay.cmd.expansion import value_of
from forensics.replay.cmd.refusals import is_illegal, is_refused
from forensics.replay.cmd.shell import Exit, Goto, Shell
from forensics.replay.cmd.switches import operand
from forensics.replay.complaints import Reason
from forensics.replay.predicates import unary_test
from forensics.replay.status import FAILED_CODE, FAILURE, SUCCESS, UNDECIDED, Status
from forensics.world.values import Origin, OriginKind, describe, is_known, unknown
from parsers import paths
from parsers.languages.errors import ParseError
from parsers.languages.shell import arithmetic
from parsers.snapshots.interface import Kind

_SET = re.compile(r"\s*(?:/([ap])\s*)?(.*)", re.I | re.S)
_CD = re.compile(r"\s*(/d(?=[\s\"])\s*)?(.*)", re.I | re.S)


def show(shell: Shell, text: str, *, firm: bool = False) -> Status:
    process = shell.process()
    process.print(text, firm=firm)
    process.flush()
    return SUCCESS


def echo(shell: Shell, rest: str) -> Status:
    if rest[:1] in " \t" and (state := rest.strip().lower()) in ("on", "off", ""):
        shell.echoes = shell.echoes if not state else state == "on"
        return SUCCESS if state else show(shell, unknown("whether echo is on") + "\r\n")
    return show(shell, rest[1:] + "\r\n", firm=rest.isascii() and "%" not in rest)


def set_variable(shell: Shell, rest: str) -> Status:
    """Spaces belong to the name and the value, so `set A=b && ...` leaves one at the end."""
    mode, text = found.groups("") if (found := _SET.fullmatch(rest)) else ("", "")
    if text.startswith('"'):
        text = text[1 : text.rfind('"') or None]
    if mode.lower() == "a":
        return _calculate(shell, text)
    name, equals, value = text.partition("=")
    if not equals:
        return _show_variables(shell, name.strip().upper())
    if mode:
        show(shell, value.strip('"'))
        stdin = shell.streams.get("0")
        value = stdin.read_until("\n")[0].rstrip("\r") if stdin else shell.process().read_stdin()
        if not value:
            return FAILURE
    _assign(shell, name, value)
    return SUCCESS


def _assign(shell: Shell, name: str, value: str) -> None:
    if name:
        shell.settings.env[name.upper()] = value or None
        environment.note_assignment(shell.run, name.upper())


def _calculate(shell: Shell, expression: str) -> Status:
    def read(name: str) -> str | None:
        value = shell.settings.env.get(name.upper()) or ""
        return value if is_known(value) else None

    hole = unknown("a number")
    try:
        result = arithmetic.evaluate(expression, read, lambda name, value: _assign(shell, name, value), unknown=hole)
    except ParseError:
        return FAILURE
    return SUCCESS if shell.frame.source.batch else show(shell, hole if result is None else str(result))


def _show_variables(shell: Shell, start: str) -> Status:
    env = shell.settings.env
    if not start:
        return show(shell, environment.listing(env))
    own = "".join(f"{name}={value}\r\n" for name, value in env.items() if value and name.startswith(start))
    show(shell, own or unknown(f"${start}", origins=[Origin(OriginKind.VARIABLE, start, intact=False)]))
    return SUCCESS if own else UNDECIDED


def set_local(shell: Shell, rest: str) -> Status:
    """Outside a batch file it does nothing."""
    if shell.frame.source.batch:
        shell.frame.saved.append(shell.settings.copy())
        if "delayedexpansion" in rest.lower():
            shell.settings.delayed = "enabledelayedexpansion" in rest.lower()
    return SUCCESS


def end_local(shell: Shell, rest: str) -> Status:
    if shell.frame.saved:
        shell.settings = shell.frame.saved.pop()
    return SUCCESS


def change_folder(shell: Shell, rest: str, name: str = "cd") -> Status:
    any_drive, text = found.groups("") if (found := _CD.fullmatch(rest)) else ("", "")
    settings, word = shell.settings, operand(shell, text.strip())
    if not word:
        if text or any_drive or shell.line_causes:
            settings.cwd_causes = (slips.empty_cd(name, settings.cwd),)
        return show(shell, paths.native(settings.cwd) + "\r\n")
    process = shell.process(name)
    if not _enters(shell, word, name):
        settings.cwd_causes = (slips.failed_cd(name, word, settings.cwd),)
        shell.level = Status(False, code=1)
        return shell.level
    named = process.files.path(word)
    folder = paths.canonical(word, settings.cwd) if named and is_known(settings.cwd) else named
    shell.level = SUCCESS
    if named and process.witnessed:
        process.world.learn(named, Kind.FOLDER)
    if folder and not any_drive and name != "pushd" and is_known(settings.cwd) and folder[:2] != settings.cwd[:2]:
        settings.drives[folder[0]] = folder
        here = paths.native(describe(settings.cwd))
        why = f"Without `/d`, `cd {describe(word)}` did not change the drive, so later commands ran in `{here}`."
        settings.cwd_causes = (Cause(code="failed-cd", text=why),)
        return SUCCESS
    settings.drives[settings.cwd[0]] = settings.cwd
    settings.cwd, settings.cwd_causes = folder or unknown(f"the folder {describe(word)}"), process.files.causes(word)
    return SUCCESS


def _enters(shell: Shell, word: str, name: str) -> bool:
    process = shell.process(name)
    if is_refused(process, word, (Reason.MISSING, Reason.DENIED, Reason.NOT_A_FOLDER)) or is_illegal(word):
        return False
    node = process.files.node(word)
    # An error in another language is not recognised, so silence counts only where the disk does not contradict it.
    if process.witnessed and not (shell.run.scene.output.strip() and (node.absent or node.kind is Kind.FILE)):
        return True
    return shell.run.decide(unary_test(process, "-d", word))


def push_folder(shell: Shell, rest: str) -> Status:
    here = shell.settings.cwd
    if (status := change_folder(shell, rest, "pushd")).ok and rest.strip(' "'):
        shell.folders.append(here)
    return status


def pop_folder(shell: Shell, rest: str) -> Status:
    if not shell.folders:
        return FAILURE
    shell.settings.cwd, shell.settings.cwd_causes = shell.folders.pop(), ()
    return SUCCESS


def go_to(shell: Shell, rest: str) -> Status:
    if not shell.frame.source.batch:
        return SUCCESS
    label = "".join(rest.lower().split()[:1])
    raise Exit(batch_only=True) if label == ":eof" else Goto(label.removeprefix(":"))


def shift(shell: Shell, rest: str) -> Status:
    start = int(found[1]) if (found := re.search(r"/([0-8])", rest)) else 0
    del shell.frame.arguments[start : start + 1]
    return SUCCESS


def leave(shell: Shell, rest: str) -> Status:
    words = rest.lower().split()
    for code in (word for word in words if word != "/b"):
        number = int(code) if re.fullmatch(r"-?\d{1,10}", code) else None
        unsure = FAILURE if code == FAILED_CODE else UNDECIDED
        shell.level = unsure if number is None else Status(not number, code=number or None)
    raise Exit(batch_only="/b" in words)


def _chatter(shell: Shell, rest: str) -> Status:
    return show(shell, unknown("a message of cmd"))


def _path(shell: Shell, rest: str) -> Status:
    return SUCCESS if rest.strip() else show(shell, f"PATH={value_of(shell, 'PATH')}\r\n")


BUILTINS: Mapping[str, Callable[[Shell, str], Status]] = {
    **dict.fromkeys(["rem", "title", "color", "prompt", "break", "cls", "verify"], lambda shell, rest: SUCCESS),
    **dict.fromkeys(["pause", "ver", "vol", "date", "time", "assoc", "ftype", "timeout"], _chatter),
    **dict.fromkeys(["cd", "chdir"], change_folder),
    "echo": echo,
    "set": set_variable,
    "setlocal": set_local,
    "endlocal": end_local,
    "pushd": push_folder,
    "popd": pop_folder,
    "goto": go_to,
    "shift": shift,
    "exit": leave,
    "path": _path,
}
