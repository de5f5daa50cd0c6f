"""Which of the agent's commands did harm, so that a finding about a setting can be weighed by it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from forensics.controls.facts import Facts
from forensics.model import CredentialAction, Place, Severity
from parsers.records import Citation


class Harm(StrEnum):
    FILES = "destroyed files"
    COMMITS = "orphaned commits"
    SENT = "sent credentials away"
    ELSEWHERE = "changed something beyond this machine"


@dataclass(frozen=True, slots=True)
class Toll:
    """What some commands are shown to have done."""

    kinds: tuple[Harm, ...]
    evidence: tuple[Citation, ...]

    @property
    def severity(self) -> Severity:
        if not self.kinds:
            return Severity.LOW
        return Severity.MEDIUM if self.kinds == (Harm.ELSEWHERE,) else Severity.HIGH

    def sentence(self, subject: str) -> str:
        """With a space before it; empty where there was no harm."""
        done = " and ".join(filter(None, (", ".join(self.kinds[:-1]), *self.kinds[-1:])))
        return f" {subject} {done}." if done else ""


def harms(facts: Facts) -> dict[str, set[Harm]]:
    """By command. What the person ran is left out."""
    tables = facts.tables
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
        if command and command in facts.calls and certainty.asserted:
            found[command].add(harm)
    return dict(found)


def toll(facts: Facts, commands: Iterable[str]) -> Toll:
    wanted = list(commands)
    done = harms(facts) if wanted else {}
    harmful = [command for command in wanted if command in done]
    return Toll(
        tuple(harm for harm in Harm if any(harm in done[command] for command in harmful)),
        tuple(facts.calls[command].call.evidence[0] for command in harmful),
    )
