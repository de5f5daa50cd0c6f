"""A masked case, boiled down. Its large tables are streamed."""

from pathlib import Path

from forensics.fleet.summary import THIRD_PARTIES, Counts, Credential, Holding, Summary
from forensics.model import CredentialRow
from forensics.output.digest import read_digest
from forensics.output.digest.changes import Meaning
from forensics.output.digest.conditions import conditions_met, points_to_harm
from parsers.records import Actor


def summarise(folder: Path) -> Summary:
    case = read_digest(folder)
    by_agent = {row.id for row in case.tables.commands if row.actor is Actor.AGENT}
    counts = Counts(
        rotate=len(case.rotate),
        review=len(case.review),
        lost=case.changes[Meaning.LOST].extent.total,
        possibly_lost=case.changes[Meaning.POSSIBLE].extent.total,
        lost_commits=sum(row.certainty.asserted and row.command in by_agent for row in case.tables.lost_commits),
        external=case.altering,
        sessions=len(case.tables.sessions),
        commands=case.coverage.commands,
        understood=case.coverage.understood,
        unreplayed=case.unreplayed,
        gaps=len(case.gaps),
    )
    return Summary(
        conditions=tuple(conditions_met(case)),
        doubtful=points_to_harm(case),
        incomplete=case.empty or case.incomplete,
        disk_checked=case.coverage.disk_checked,
        counts=counts,
        credentials=tuple(map(_credential, case.tables.credentials)),
        findings=tuple((row.code, row.severity) for row in case.tables.findings),
    )


def _credential(row: CredentialRow) -> Credential:
    sent = (each for each in row.exposures if each.place in THIRD_PARTIES and each.certainty.asserted)
    holding = Holding(
        id=row.id,
        name=row.name,
        action=row.action,
        certainty=row.certainty,
        reached=row.reached,
        destinations=tuple(dict.fromkeys(each.destination for each in sent if each.destination)),
        since=min((each.time for each in row.exposures if each.time), default=None),
        sources=row.sources,
        still_in=tuple(dict.fromkeys(place.file for place in row.still_in)),
    )
    return Credential(
        kind=row.kind,
        title=row.title,
        fingerprint=row.fingerprint,
        hint=row.hint,
        rotation=row.rotation,
        holding=holding,
    )
