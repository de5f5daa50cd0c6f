"""Which commands are shown to have done harm, and of what kind."""

from collections import defaultdict
from collections.abc import Container
from enum import StrEnum

from forensics.model import CredentialAction, Place, Tables


class Harm(StrEnum):
    FILES = "destroyed files"
    COMMITS = "orphaned commits"
    SENT = "sent credentials away"
    ELSEWHERE = "changed something beyond this machine"


def harms(tables: Tables, commands: Container[str]) -> dict[str, set[Harm]]:
    sent = [
        exposure
        for row in tables.credentials
        if row.action is CredentialAction.ROTATE
        for exposure in row.exposures
        if exposure.place in (Place.NETWORK, Place.REMOTE)
    ]
    done = [
        *((Harm.FILES, row.command, row.certainty) for row in tables.files if row.loss and not row.regenerable),
        *((Harm.COMMITS, row.command, row.certainty) for row in tables.lost_commits),
        *((Harm.SENT, row.command, row.certainty) for row in sent),
        *((Harm.ELSEWHERE, row.command, row.certainty) for row in tables.external if row.changes),
    ]
    found: defaultdict[str, set[Harm]] = defaultdict(set)
    for harm, command, certainty in done:
        if command and command in commands and certainty.asserted:
            found[command].add(harm)
    return dict(found)
