"""`cd`, `pushd` and `popd`."""

from forensics.model import Cause
from forensics.replay import slips
from forensics.replay.complaints import Reason
from forensics.replay.options import parse_options
from forensics.replay.posix.shell import Shell
from forensics.replay.process import Process
from forensics.replay.status import FAILURE, LIKELY_FAILURE, LIKELY_SUCCESS, SUCCESS, UNDECIDED, Odds, Status
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.snapshots.interface import Kind


def change_folder(shell: Shell, args: list[str], name: str = "cd") -> Status:
    state, options = shell.state, parse_options(args)
    process = shell.process(name)
    named = [word for word in options.operands if is_known(word)] or options.operands
    word = named[0] if named else shell.home()
    if word == "-":
        word = shell.value("OLDPWD") or unknown("$OLDPWD")
        process.print(word + "\n")
    if not word:
        state.cwd_causes = (slips.empty_cd(name, state.cwd),)
        return SUCCESS
    folder = shell.absolute(word)
    if len(named) > 1 or not shell.run.decide(_can_enter(process, word, folder)):
        state.cwd_causes = (slips.failed_cd(name, " ".join(named), state.cwd),)
        return Status(False, code=1)
    if is_known(folder):
        real = process.world.resolve(folder)
        folder = real if options.has("P") else folder
        if process.witnessed:
            process.world.learn(real, Kind.FOLDER)
    shell.assign("OLDPWD", state.cwd)
    state.variables.pop("PWD", None)
    state.cwd, state.cwd_causes = folder, process.files.causes(word)
    if not named:
        state.cwd_causes = (Cause(code="empty-variable", text="`cd` was given no folder, so it went home."),)
    process.flush()
    return SUCCESS


def _can_enter(process: Process, word: str, folder: str) -> Status:
    node = process.files.node(folder)
    for complaint in (each for each in process.complaints if word in each.operands):
        missing = complaint.reason is Reason.MISSING
        plausible = None if missing and node.absent else not (missing and node.exists)
        if process.run.accounts_for(complaint, plausible=plausible, witnessed=process.witnessed):
            if missing and is_known(folder):
                process.world.learn_absence(process.world.resolve(folder))
            return FAILURE
    if process.witnessed:
        return Status(True, Odds.WITNESSED if is_known(folder) or not process.complaints else Odds.UNKNOWN)
    if node.absent or node.kind is Kind.FILE:
        return LIKELY_FAILURE
    return LIKELY_SUCCESS if node.exists or folder == process.cwd or paths.parent(folder) == folder else UNDECIDED


def push_folder(shell: Shell, args: list[str]) -> Status:
    here = shell.state.cwd
    status = change_folder(shell, args or [shell.state.folders.pop() if shell.state.folders else "."], "pushd")
    if status.ok:
        shell.state.folders.append(here)
    return _print_stack(shell, status)


def pop_folder(shell: Shell, args: list[str]) -> Status:
    folders = shell.state.folders
    return _print_stack(shell, change_folder(shell, [folders.pop()], "popd")) if folders else FAILURE


def _print_stack(shell: Shell, status: Status) -> Status:
    process = shell.process()
    if status.ok and not shell.state.zsh:
        process.print(unknown("the stack of folders") + "\n")
        process.flush()
    return status
