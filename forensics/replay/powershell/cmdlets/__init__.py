"""The cmdlets and .NET types that reach files, the location and the network."""

from collections.abc import Mapping

from forensics.replay.powershell.invocation import Cmdlet, StaticMember

CMDLETS: Mapping[str, Cmdlet] = {}  # by name, as PowerShell spells it: "Remove-Item"

# By type and member, in lower case and without `System.`: ("io.file", "delete"). A constructor is `new`.
STATIC_MEMBERS: Mapping[tuple[str, str], StaticMember] = {}
