"""Every cmdlet that has a model, by its name as PowerShell spells it."""

from collections.abc import Mapping

from forensics.replay.powershell.cmdlets import (
    archives,
    content,
    copying,
    harmless,
    listing,
    location,
    objects,
    path_names,
    printing,
    removing,
    running,
    searching,
    session,
    web,
)
from forensics.replay.powershell.cmdlets.failures import heeding_errors
from forensics.replay.powershell.invocation import Cmdlet

_CHANGING = {**archives.CMDLETS, **content.CMDLETS, **copying.CMDLETS, **removing.CMDLETS}

# Their models do not list every parameter, so an unknown one does not show that the real cmdlet failed.
PARTLY_DECLARED = {**objects.CMDLETS, **printing.CMDLETS, **running.CMDLETS, **session.CMDLETS}

CMDLETS: Mapping[str, Cmdlet] = {
    **{name: heeding_errors(cmdlet) for name, cmdlet in _CHANGING.items()},
    **PARTLY_DECLARED,
    **harmless.CMDLETS,
    **listing.CMDLETS,
    **location.CMDLETS,
    **path_names.CMDLETS,
    **searching.CMDLETS,
    **web.CMDLETS,
}
