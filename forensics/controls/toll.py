"""The harm that some commands did, so that a finding about a setting can be weighed by it."""

from collections.abc import Iterable

from forensics.controls.facts import Facts
from forensics.controls.harm_kinds import Harm
from forensics.model import Severity
from parsers.light import light
from parsers.records import Citation


@light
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


def toll(facts: Facts, commands: Iterable[str]) -> Toll:
    done = facts.harms
    harmful = [command for command in commands if command in done] if done else []
    return Toll(
        tuple(harm for harm in Harm if any(harm in done[command] for command in harmful)),
        tuple(facts.calls[command].call.evidence[0] for command in harmful),
    )
