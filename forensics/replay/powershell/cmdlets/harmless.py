"""Cmdlets that change no file's content, beyond those whose verb says so."""

from collections.abc import Mapping

from forensics.replay.powershell.cmdlets import drives
from forensics.replay.powershell.cmdlets.dotnet_files import temporary_file
from forensics.replay.powershell.cmdlets.items import item
from forensics.replay.powershell.cmdlets.targets import FILTERS, givens, other_drive, spelled
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.status import LIKELY_SUCCESS, Status
from forensics.world.values import unknown


def _report(call: Invocation) -> Status:
    call.emit(unknown(f"the output of {call.name}"))
    return LIKELY_SUCCESS


def _nothing(_: Invocation) -> Status:
    return LIKELY_SUCCESS


def _change_property(call: Invocation) -> None:
    """Of a file, that is a time or an attribute."""
    for given in givens(call):
        if drive := other_drive(given.word):
            drives.set_value(call, *drive, call.value("Value"))


def _new_temporary_file(call: Invocation) -> None:
    call.emit(item(call, spelled(call, temporary_file(call)), container=False))


_PROPERTY = Cmdlet(_change_property, "Path Name Value", f"{FILTERS} Type PropertyType InputObject", "Force PassThru")
CMDLETS: Mapping[str, Cmdlet] = {
    "Clear-DnsClientCache": Cmdlet(_nothing),
    "Clear-History": Cmdlet(_nothing, "Id Count", "CommandLine", "Newest"),
    "Find-Module": Cmdlet(_report, "Name", "Repository RequiredVersion MinimumVersion Filter Tag", "AllVersions"),
    "New-TemporaryFile": Cmdlet(_new_temporary_file),
    "Out-GridView": Cmdlet(_nothing, "", "InputObject Title", "Wait"),
    "Remove-Module": Cmdlet(_nothing, "Name", "", "Force"),
    "Set-Acl": Cmdlet(_nothing, "Path AclObject", FILTERS, "PassThru"),
    "Set-PSDebug": Cmdlet(_nothing, "", "Trace", "Strict Off"),
    "Stop-Transcript": Cmdlet(_report),
    **{f"{verb}-ItemProperty": _PROPERTY for verb in ("Set", "New", "Clear", "Remove")},
}
