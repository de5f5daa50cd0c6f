"""Cmdlets that neither change what a file holds nor send it anywhere."""

from collections.abc import Mapping

from forensics.replay.powershell.cmdlets.dotnet_files import temporary_file
from forensics.replay.powershell.cmdlets.items import item
from forensics.replay.powershell.cmdlets.targets import spelled
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.status import LIKELY_SUCCESS, Status
from forensics.world.values import unknown

_REPORTING = """
    Get-Acl Get-AppxPackage Get-AuthenticodeSignature Get-CimInstance Get-ComputerInfo Get-Counter Get-Culture Get-Disk
    Get-DnsClientServerAddress Get-EventLog Get-ExecutionPolicy Get-Help Get-History Get-Host Get-HotFix
    Get-InstalledModule Get-ItemPropertyValue Get-Job Get-LocalGroup Get-LocalGroupMember Get-LocalUser Get-Module
    Get-MpComputerStatus Get-MpPreference Get-NetAdapter Get-NetFirewallRule Get-NetIPAddress Get-NetIPConfiguration
    Get-NetRoute Get-NetTCPConnection Get-NetUDPEndpoint Get-Package Get-Partition Get-PhysicalDisk Get-PnpDevice
    Get-Process Get-PSDrive Get-PSProvider Get-PSRepository Get-ScheduledTask Get-ScheduledTaskInfo Get-Service
    Get-SmbShare Get-TimeZone Get-UICulture Get-Uptime Get-Volume Get-WindowsOptionalFeature Get-WinEvent Get-WmiObject
    Resolve-DnsName Stop-Transcript Test-Connection Test-Json Test-ModuleManifest Test-NetConnection
"""
_SILENT = """
    Clear-DnsClientCache Clear-History Clear-Host Restart-Service Set-ExecutionPolicy Set-PSReadLineOption Start-Service
    Stop-Process Stop-Service Unblock-File Wait-Process
"""


def _report(call: Invocation) -> Status:
    call.emit(unknown(f"the output of {call.name}"))
    return LIKELY_SUCCESS


def _new_temporary_file(call: Invocation) -> None:
    call.emit(item(call, spelled(call, temporary_file(call)), container=False))


CMDLETS: Mapping[str, Cmdlet] = {
    **dict.fromkeys(_REPORTING.split(), Cmdlet(_report, "Arguments...", "*")),
    **dict.fromkeys(_SILENT.split(), Cmdlet(lambda _: LIKELY_SUCCESS, "Arguments...", "*")),
    "New-TemporaryFile": Cmdlet(_new_temporary_file),
}
