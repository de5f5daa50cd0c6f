"""`--since`, `--until` and `--session` narrow what is reported. The replay has seen everything."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from forensics.errors import ForensicsError
from forensics.evidence import Evidence
from forensics.model import Tables
from parsers.light import light


def session_named(name: str, ids: Iterable[str]) -> str:
    """A session may be named by the start or the end of its id."""
    found = [id for id in ids if name.lower() in (id[: len(name)], id[-len(name) :])]
    if len(found) != 1:
        problem = "More than one session matches" if found else "The evidence holds no session"
        raise ForensicsError(f"{problem} {name}. Run again without --session, and see sessions.jsonl for ids.")
    return found[0]


@light
class Narrowing:
    since: datetime | None
    until: datetime | None
    sessions: frozenset[str]

    @classmethod
    def of(cls, evidence: Evidence) -> "Narrowing":
        """A session brings its sub-agents with it. A part of the evidence is given whole ids, which it may lack."""
        request, history = evidence.request, evidence.history
        ids = [each.id for each in history.sessions]
        chosen = {session_named(name, ids) if evidence.site.whole else name for name in request.sessions}
        for session in history.sessions:
            if session.parent in chosen and session.relation != "fork":
                chosen.add(session.id)
        return cls(request.since, request.until, frozenset(chosen))

    def includes(self, session: str | None, time: datetime | None) -> bool:
        """What has no session or no time cannot be ruled out."""
        if session and self.sessions and session not in self.sessions:
            return False
        return time is None or (self.since or time) <= time <= (self.until or time)

    def apply(self, tables: Tables) -> Tables:
        if not (self.since or self.until or self.sessions):
            return tables
        commands = tuple(row for row in tables.commands if self.includes(row.session, row.time))
        kept = {row.id for row in commands}

        def follows(command: str | None, time: datetime | None) -> bool:
            return command in kept if command else self.includes(None, time)

        sessions = tuple(
            row
            for row in tables.sessions
            if self.includes(row.id, None)
            and not (self.since and row.ended and row.ended < self.since)
            and not (self.until and row.started and row.started > self.until)
        )
        left_out = {row.id for row in tables.sessions} - {row.id for row in sessions}
        return replace(
            tables,
            sessions=sessions,
            messages=tuple(row for row in tables.messages if self.includes(row.session, row.time)),
            commands=commands,
            files=tuple(row for row in tables.files if follows(row.command, row.time)),
            external=tuple(row for row in tables.external if row.command in kept),
            git=tuple(row for row in tables.git if follows(row.command, row.time)),
            lost_commits=tuple(row for row in tables.lost_commits if follows(row.command, row.time)),
            gaps=tuple(row for row in tables.gaps if row.session not in left_out),
        )
