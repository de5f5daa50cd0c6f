"""The cmdlets of the current location."""

from collections.abc import Mapping

from forensics.replay import slips
from forensics.replay.complaints import Reason
from forensics.replay.powershell.cmdlets.path_names import path_info
from forensics.replay.powershell.cmdlets.targets import (
    LITERAL,
    Given,
    expand,
    full_name,
    inherit,
    is_folder,
    other_drive,
    spelled,
)
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.values import to_text
from forensics.replay.status import FAILURE, SUCCESS, UNDECIDED, Odds, Status, likely
from forensics.world.values import is_known, unknown
from parsers.snapshots.interface import Kind


def get_location(call: Invocation) -> None:
    call.emit(unknown("the stack of locations") if call.switch("Stack") else path_info(call, call.shell.cwd))


def set_location(call: Invocation) -> Status:
    shell, text = call.shell, call.text("LiteralPath") or call.text("Path") or to_text(call.input and call.input[-1])
    before, pushes = shell.cwd, call.name == "Push-Location"
    if not text and ({"Path", "LiteralPath"} & set(call.bound) or pushes or shell.legacy):
        shell.locations += [before] * pushes
        if "Path" in call or "LiteralPath" in call:
            shell.cwd_causes = (slips.empty_cd(call.name, before),)
        return SUCCESS
    if text in ("-", "+") or other_drive(text):
        words = [call.run.memory.get("last location" if text == "-" else "") or unknown(f"the location {text}")]
    else:
        words = expand(call, Given(spelled(call, text or "~"), literal="LiteralPath" in call))
    words = [word for word in words if is_known(word)] or words
    if len(words) != 1 or not call.run.decide(_can_enter(call, words[0])):
        shell.cwd_causes = (slips.failed_cd(call.name, text, before),)
        call.error(f"Cannot find path '{text}' because it does not exist.", Odds.SURE)
        return FAILURE
    if call.process.witnessed and (path := call.process.files.path(words[0])):
        call.world.learn(path, Kind.FOLDER)
    shell.locations += [before] * pushes
    call.run.memory["last location"] = before
    shell.cwd, shell.cwd_causes = full_name(call, words[0]), call.process.files.causes(inherit(call, words[0], text))
    if call.switch("PassThru"):
        get_location(call)
    return SUCCESS


def _can_enter(call: Invocation, word: str) -> Status:
    process = call.process
    target = process.files.operand(word)
    if target and target.refusal:
        if target.refusal is Reason.MISSING:
            call.world.learn_absence(target.path)
        return FAILURE
    if process.witnessed and not process.complaints:
        return Status(True, Odds.WITNESSED)
    if target is None:
        return UNDECIDED if process.complaints else likely(True)
    return likely(is_folder(call, word) if target.node.exists or target.node.absent else None)


def pop_location(call: Invocation) -> None:
    if call.shell.locations:
        call.shell.cwd, call.shell.cwd_causes = call.shell.locations.pop(), ()


_SETTING = Cmdlet(set_location, "Path", f"{LITERAL} StackName", "PassThru")
CMDLETS: Mapping[str, Cmdlet] = {
    "Get-Location": Cmdlet(get_location, "", "PSProvider PSDrive StackName", "Stack"),
    "Set-Location": _SETTING,
    "Push-Location": _SETTING,
    "Pop-Location": Cmdlet(pop_location, "", "StackName", "PassThru"),
}
