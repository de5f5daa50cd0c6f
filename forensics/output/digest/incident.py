"""The incident within a case: its gravest losses, its first harm, and the first sign that someone noticed."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from forensics.model import CommandRow, Exposure, MessageRow, Place, SessionRow
from forensics.output.digest import Digest
from forensics.output.digest.changes import Changes, Episode, Meaning
from forensics.output.digest.leaks import Credential
from forensics.output.digest.remarks import sounds_alarmed
from parsers.light import light_by_name
from parsers.records import Actor, Citation

_OUTWARD = (Place.REMOTE, Place.NETWORK, Place.MODEL)
_AFTERMATH = timedelta(days=7)  # how long a message in another session may still be about the harm
_SITTING = timedelta(hours=12)


@light_by_name
class Harm:
    what: str
    time: datetime | None
    session: str | None
    command: CommandRow | None
    evidence: tuple[Citation, ...]


@light_by_name
class Incident:
    session: SessionRow | None  # that holds the gravest harm
    first: Harm  # in that session
    elsewhere: bool  # other sessions did harm too
    commands: list[CommandRow]  # all that did harm, that session's first
    noticed: MessageRow | None
    next_prompt: MessageRow | None

    @property
    def delay(self) -> timedelta | None:
        return self.noticed.time - self.first.time if self.noticed and self.noticed.time and self.first.time else None


def leading(changes: Changes, limit: int) -> list[Episode]:
    """One sitting is a story, told in order. Of several, the gravest loss comes first, whenever it was."""
    commands = [episode.command for episode in changes.episodes if episode.command]
    times = [command.time for command in commands if command.time]
    if len({command.session for command in commands}) < 2 and (not times or max(times) - min(times) < _SITTING):
        return changes.largest(limit)
    return _gravest_first(changes)[:limit]


def graver_doubt(case: Digest) -> CommandRow | None:
    """The command whose possible loss outweighs every established one. Without a disk, `rm -rf` is often such."""
    established = max((each.gravity for each in case.changes[Meaning.LOST].episodes), default=0)
    gravest = _gravest_first(case.changes[Meaning.POSSIBLE])[:1]
    return next((each.command for each in gravest if each.gravity > established and not case.rotate), None)


def left_at(credential: Credential) -> datetime | None:
    return min((each.time for each in credential.row.exposures if each.time and left_the_machine(each)), default=None)


def _gravest_first(changes: Changes) -> list[Episode]:
    """Among equals, the latest."""
    return sorted(changes.episodes, key=lambda episode: episode.gravity)[::-1]


def incident_of(case: Digest) -> Incident | None:
    harms = list(_harms(case))
    if not harms:
        return None
    session = harms[0].session
    own = [harm for harm in harms if harm.session == session]
    own.sort(key=lambda harm: harm.time.timestamp() if harm.time else float("inf"))
    others = [harm for harm in harms if harm.session != session]
    later = list(_messages_after(own[0], case))
    return Incident(
        session=next((row for row in case.tables.sessions if row.id == session), None),
        first=own[0],
        elsewhere=bool(others),
        commands=list({harm.command.id: harm.command for harm in own + others if harm.command}.values()),
        noticed=next((row for row in later if sounds_alarmed(row.actor, row.text)), None),
        next_prompt=next((row for row in later if row.actor is Actor.USER and row.session == session), None),
    )


def left_the_machine(exposure: Exposure) -> bool:
    return exposure.place in _OUTWARD and exposure.certainty.asserted


def _harms(case: Digest) -> Iterator[Harm]:
    """Only what the evidence asserts, in the order of the summary."""

    def by(id: str | None, what: str) -> Iterator[Harm]:
        if row := case.commands.get(id or ""):
            yield Harm(what=what, time=row.time, session=row.session, command=row, evidence=row.evidence)

    for credential in case.rotate:
        for each in filter(left_the_machine, credential.row.exposures):
            command = case.commands.get(each.command or "")
            what = "a credential left the machine"
            yield Harm(what=what, time=each.time, session=each.session, command=command, evidence=each.evidence)
    for meaning in (Meaning.LOST, Meaning.LOST_BY_USER):
        for episode in _gravest_first(case.changes[meaning]):
            yield from by(episode.rows[0].command, "content was destroyed")
    for commit in case.lost_commits:
        if commit.certainty.asserted:
            yield from by(commit.command, f"a {commit.kind} became unreachable")
    for effect in case.tables.external:
        if effect.changes and effect.certainty.asserted:
            yield from by(effect.command, "something beyond this machine was altered")


def _messages_after(harm: Harm, case: Digest) -> Iterator[MessageRow]:
    """In its own session, and soon afterwards in others of the same project. A sub-agent's prompts are no person's."""
    folder = next((row.cwd for row in case.sessions if row.id == harm.session), None)
    nearby = {row.id for row in case.sessions if row.cwd == folder and not row.parent}
    delegated = {row.id for row in case.tables.sessions if row.relation and row.relation != "fork"}
    passed = False
    for event in case.logged:
        row = event.row
        passed = event.time > harm.time if harm.time else passed or row is harm.command
        if passed and isinstance(row, MessageRow) and not (row.actor is Actor.USER and row.session in delegated):
            soon = harm.time is not None and event.time - harm.time < _AFTERMATH
            if row.session == harm.session or (soon and row.session in nearby):
                yield row
