"""The cmdlets for the session's variables, aliases, drives and objects."""

from collections.abc import Mapping
from contextlib import suppress

from forensics.replay.powershell import aliases, variables
from forensics.replay.powershell.cmdlets.targets import full_name, other_drive, spelled
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.statics import static
from forensics.replay.powershell.values import Object, Table, items
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, SUCCESS, UNDECIDED, Status
from forensics.world.values import unknown


def _get_command(call: Invocation) -> Status:
    """Whether a program is installed is not known."""
    status = SUCCESS
    for name in call.texts("Name") or ["*"]:
        is_alias = aliases.resolve(name, windows=call.shell.windows, legacy=call.shell.legacy) != name
        if is_alias or any(name in scope.functions for scope in call.shell.scopes) or call.run.decide(UNDECIDED):
            call.emit(Object("CommandInfo", Table(dict.fromkeys(["Name", "Source", "Path"], name)), text=name))
        else:
            status = FAILURE
    return status


def _new_object(call: Invocation) -> None:
    if "ComObject" in call:
        call.emit(Object(call.text("ComObject")))
        return
    made = static(call.shell, call.text("TypeName"), "new", list(items(call.value("ArgumentList"))))
    if isinstance(made, Object) and isinstance(properties := call.value("Property"), Table):
        made.properties.update(properties)
    call.emit(made)


def _variable(call: Invocation) -> None:
    qualifier = f"{call.text('Scope')}:" if "Scope" in call else ""
    for name in call.texts("Name"):
        if call.name == "Get-Variable":
            value = variables.read(call.shell, qualifier + name)
            call.emit(value if call.switch("ValueOnly") else Object("PSVariable", Table({"Value": value})))
            continue
        with suppress(ScriptError):
            variables.assign(call.shell, qualifier + name, call.value("Value"))


def _set_strict_mode(call: Invocation) -> None:
    call.shell.strict = not call.switch("Off")


def _set_alias(call: Invocation) -> None:
    call.shell.scopes[-1].functions[call.text("Name")] = call.text("Value")


def _new_drive(call: Invocation) -> Status:
    root = spelled(call, call.text("Root"))
    call.shell.drives[call.text("Name").lower()] = root if other_drive(root) else full_name(call, root)
    call.emit(unknown("the output of New-PSDrive"))
    return LIKELY_SUCCESS


def _remove_drive(call: Invocation) -> None:
    for name in call.texts("Name"):
        call.shell.drives.pop(name.lower(), None)


CMDLETS: Mapping[str, Cmdlet] = {
    "New-PSDrive": Cmdlet(_new_drive, "Name PSProvider Root", "Description Scope Credential", "Persist"),
    "Remove-PSDrive": Cmdlet(_remove_drive, "Name", "PSProvider Scope", "Force"),
    "Get-Command": Cmdlet(_get_command, "Name...", "CommandType Module Verb Noun TotalCount", "All Syntax"),
    "Set-StrictMode": Cmdlet(_set_strict_mode, "Version", switches="Off"),
    "New-Object": Cmdlet(_new_object, "TypeName ArgumentList|Args", "ComObject Property"),
    **dict.fromkeys(
        ["Get-Variable", "Set-Variable", "New-Variable", "Remove-Variable", "Clear-Variable"],
        Cmdlet(_variable, "Name Value", "Scope Option Description", "Force ValueOnly"),
    ),
    **dict.fromkeys(["Set-Alias", "New-Alias"], Cmdlet(_set_alias, "Name Value", "Scope Option", "Force")),
}
