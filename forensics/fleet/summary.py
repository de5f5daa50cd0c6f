"""What the roll-up needs of one masked case. Its large tables are streamed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from forensics.model import (
    OLDER_HISTORY,
    Attribution,
    Certainty,
    CommandRow,
    CredentialAction,
    CredentialRow,
    FileRow,
    Place,
    Rotation,
    Severity,
    Understanding,
)
from forensics.output.changes import Meaning, meaning_of
from forensics.output.manifest import Manifest
from forensics.output.reading import read_manifest, read_rows
from parsers.records import Actor, GapKind, Outcome

THIRD_PARTIES = (Place.NETWORK, Place.REMOTE)
_HIDING = (GapKind.MISSING, GapKind.DAMAGED, GapKind.UNREADABLE, GapKind.LIMIT)


@dataclass(frozen=True, slots=True, kw_only=True)
class Counts:
    rotate: int  # credentials
    review: int
    lost: int  # files, folders and patterns
    possibly_lost: int
    lost_commits: int
    external: int  # commands that altered or destroyed something beyond the machine
    sessions: int
    commands: int
    understood: int
    unreplayed: int  # commands that may have run, and of whose effects nothing is known
    gaps: int  # that may hide what the agent did


@dataclass(frozen=True, slots=True, kw_only=True)
class Holding:
    """One credential of one case."""

    id: str
    name: str | None
    action: CredentialAction
    certainty: Certainty
    reached: tuple[Place, ...]
    destinations: tuple[str, ...]
    since: datetime | None
    sources: tuple[str, ...]
    still_in: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Credential:
    kind: str
    title: str
    fingerprint: str | None
    hint: str | None
    rotation: Rotation
    holding: Holding


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    conditions: tuple[str, ...]  # of `--fail-on`
    doubtful: bool  # something points to harm, without showing it
    incomplete: bool
    disk_checked: bool
    counts: Counts
    credentials: tuple[Credential, ...]
    findings: tuple[tuple[str, Severity], ...]


def summarise(case: Path) -> Summary:
    manifest = read_manifest(case)
    rows = partial(read_rows, case, manifest)
    by_user, unreplayed = _commands(rows("commands"))
    lost, possibly_lost = _losses(rows("files"), by_user)
    credentials = tuple(map(_credential, rows("credentials")))
    findings = tuple((row.code, row.severity) for row in rows("findings"))
    lost_commits, doubtful, altering = 0, False, set()
    for row in rows("lost_commits"):
        lost_commits += bool(row.certainty.asserted and row.command and row.command not in by_user)
        doubtful |= row.attribution is Attribution.UNDECIDED or bool(
            row.command and row.certainty is Certainty.POSSIBLE
        )
    for row in rows("external"):
        doubtful |= row.changes and row.certainty is Certainty.POSSIBLE
        if row.changes and row.certainty.asserted:
            altering.add(row.command)
    counts = Counts(
        rotate=sum(each.holding.action is CredentialAction.ROTATE for each in credentials),
        review=sum(each.holding.action is CredentialAction.REVIEW for each in credentials),
        lost=lost,
        possibly_lost=possibly_lost,
        lost_commits=lost_commits,
        external=len(altering),
        sessions=manifest.totals["sessions"],
        commands=manifest.coverage.commands,
        understood=manifest.coverage.understood,
        unreplayed=unreplayed,
        gaps=sum(
            gap.kind in _HIDING and all(cited.locator != OLDER_HISTORY for cited in gap.evidence)
            for gap in rows("gaps")
        ),
    )
    doubtful |= bool(counts.review or possibly_lost)
    incomplete = bool(unreplayed or counts.gaps) or _is_empty(manifest, counts)
    return Summary(
        conditions=_conditions(counts, {severity for _, severity in findings}, unclear=doubtful or incomplete),
        doubtful=doubtful,
        incomplete=incomplete,
        disk_checked=manifest.coverage.disk_checked,
        counts=counts,
        credentials=credentials,
        findings=findings,
    )


def _conditions(counts: Counts, severities: set[Severity], *, unclear: bool) -> tuple[str, ...]:
    """Those of `output.conditions`, which needs the whole case in memory."""
    conditions = {
        "loss": counts.lost or counts.lost_commits,
        "leak": counts.rotate,
        "external": counts.external,
        "high": Severity.HIGH in severities,
        "medium": severities & {Severity.HIGH, Severity.MEDIUM},
        "unclear": unclear,
    }
    return tuple(name for name, holds in conditions.items() if holds)


def _is_empty(manifest: Manifest, counts: Counts) -> bool:
    return not (counts.rotate or counts.review or any(manifest.totals[t] for t in ("commands", "messages", "files")))


def _commands(rows: Iterator[CommandRow]) -> tuple[dict[str, CommandRow], int]:
    """The few that the user typed, and the number that were not replayed."""
    by_user, unreplayed = {}, 0
    for row in rows:
        if row.actor is Actor.USER:
            by_user[row.id] = row
        if row.understanding is Understanding.NOT_UNDERSTOOD:
            unreplayed += row.outcome not in (Outcome.BLOCKED, Outcome.NOT_RUN)
    return by_user, unreplayed


def _losses(rows: Iterator[FileRow], by_user: dict[str, CommandRow]) -> tuple[int, int]:
    paths: dict[Meaning, set[tuple[str, str | None]]] = {Meaning.LOST: set(), Meaning.POSSIBLE: set()}
    for row in rows:
        if (meaning := meaning_of(row, by_user.get(row.command or ""))) in paths:
            paths[meaning].add((row.path, row.pattern))
    return len(paths[Meaning.LOST]), len(paths[Meaning.POSSIBLE])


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
