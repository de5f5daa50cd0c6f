"""What every rule is given, and how it raises a finding."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from forensics.controls.harm_kinds import Harm, harms
from forensics.controls.settings import Settings
from forensics.evidence import Evidence
from forensics.model import FileAction, FileRow, FindingRow, Severity, Tables, command_id, row_id
from forensics.replay.effects import Replayed
from parsers import paths
from parsers.records import Actor, Citation, Relation, Turn
from parsers.settings import Configured

MOST_CITATIONS = 20
_MOST_NAMED = 3


@dataclass(frozen=True)
class Facts:
    evidence: Evidence
    settings: Settings
    replayed: Sequence[Replayed]  # every call, even those that the report leaves out
    tables: Tables  # narrowed, and without findings
    credential_files: Sequence[tuple[str, bool]]  # those meant for settings or credentials, and whether each held any
    overlong: Collection[Citation]  # the messages whose wording is not examined

    @cached_property
    def calls(self) -> dict[str, Replayed]:
        """The agent's own calls that are reported, in order, by the id of their command row."""
        reported = {row.id for row in self.tables.commands if row.actor is Actor.AGENT}
        return {key: each for each in self.replayed if (key := command_id(each.call.key)) in reported}

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        """The turns of the reported sessions. A reviewer's settings are not the user's, so its turns are left out."""
        own = {session.id for session in self.tables.sessions if session.relation is not Relation.REVIEWER}
        return tuple(turn for turn in self.evidence.history.turns if turn.session in own)

    @cached_property
    def postures(self) -> list[tuple[Turn, Configured]]:
        """The reported turns, one for each posture of a session, with what the settings files say."""
        reported = {row.evidence[0] for row in self.tables.turns}
        sessions = {each.id: each for each in self.evidence.history.sessions}
        turns = {(turn.session, turn.cwd, turn.posture): turn for turn in self.turns[::-1] if turn.citation in reported}
        return [(turn, self.settings.of(sessions[turn.session])) for turn in reversed(turns.values())]

    @cached_property
    def changes(self) -> list[tuple[FileRow, str]]:
        """Each change that the agent made or attempted, with its canonical path."""
        rows = (row for row in self.tables.files if row.action is not FileAction.READ and row.command in self.calls)
        return [(row, paths.canonical(row.path)) for row in rows]

    @cached_property
    def harms(self) -> dict[str, set[Harm]]:
        """By command. What the person ran is left out."""
        return harms(self.tables, self.calls)


Rule = Callable[[Facts], Iterable[FindingRow]]


def finding(
    code: str, severity: Severity, summary: str, advice: str, cited: Iterable[Citation]
) -> Iterator[FindingRow]:
    """One finding, or none if nothing is cited."""
    if evidence := tuple(dict.fromkeys(cited))[:MOST_CITATIONS]:
        identity = row_id("finding", code)
        yield FindingRow(id=identity, code=code, severity=severity, summary=summary, advice=advice, evidence=evidence)


def named(names: Iterable[str]) -> str:
    """The first few names, between backticks, as part of a sentence."""
    distinct = list(dict.fromkeys(names))
    parts = [f"`{name}`" for name in distinct[:_MOST_NAMED]]
    if more := len(distinct) - len(parts):
        parts.append(f"{more:,} more")
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
