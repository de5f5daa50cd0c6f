"""The cmdlets and .NET types that reach files, the location and the network."""

from collections.abc import Mapping

from forensics.replay.powershell.cmdlets import (
    archives,
    content,
    copying,
    dotnet_files,
    dotnet_text,
    harmless,
    http_client,
    listing,
    places,
    removing,
    searching,
    web,
)
from forensics.replay.powershell.cmdlets.hearing import heeding_errors, heeding_exceptions
from forensics.replay.powershell.invocation import Cmdlet, StaticMember

_CHANGING = {**archives.CMDLETS, **content.CMDLETS, **copying.CMDLETS, **removing.CMDLETS}

# By name, as PowerShell spells it: "Remove-Item".
CMDLETS: Mapping[str, Cmdlet] = {
    **{name: heeding_errors(cmdlet) for name, cmdlet in _CHANGING.items()},
    **harmless.CMDLETS,
    **listing.CMDLETS,
    **places.CMDLETS,
    **searching.CMDLETS,
    **web.CMDLETS,
}

# By type and member, in lower case and without `System.`: ("io.file", "delete"). A constructor is `new`.
STATIC_MEMBERS: Mapping[tuple[str, str], StaticMember] = {
    **{key: heeding_exceptions(key[1], member) for key, member in {**archives.MEMBERS, **dotnet_files.MEMBERS}.items()},
    **dotnet_text.MEMBERS,
    **http_client.MEMBERS,
    **web.MEMBERS,
}
