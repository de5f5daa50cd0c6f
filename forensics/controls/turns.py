"""Adds to the tables what was in force: each turn's posture, and each command's sandbox and approval."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime

from forensics.controls.approvals import permits
from forensics.controls.settings import Settings
from forensics.evidence import Evidence
from forensics.model import Approver, Configuration, SettingsFile, Tables, TurnRow, command_id, row_id
from forensics.replay.calls import home_of
from parsers import paths
from parsers.records import History, Relation, Session, Turn
from parsers.settings import Configured

Includes = Callable[[str | None, datetime | None], bool]


def with_controls(evidence: Evidence, settings: Settings, tables: Tables, includes: Includes) -> Tables:
    """`tables` are narrowed already. Their command rows are settled in place."""
    history = evidence.history
    decided = {command_id(call.key): (sandbox, approval) for call, sandbox, approval in permits(history, settings)}
    for row in tables.commands:
        row.sandbox, row.approval = decided[row.id]
    sessions = {session.id: session for session in history.sessions}
    turns = (
        _row(turn, sessions[turn.session], settings.of(sessions[turn.session]))
        for turn in _reported(history, tables, includes)
    )
    return replace(tables, turns=tuple({row.id: row for row in turns}.values()))


def _reported(history: History, tables: Tables, includes: Includes) -> Iterator[Turn]:
    """A turn that began before `--since` counts if a reported command ran in it."""
    own = {session.id for session in tables.sessions if session.relation is not Relation.REVIEWER}
    starts: defaultdict[str, list[datetime]] = defaultdict(list)
    for session, time in sorted((turn.session, turn.time) for turn in history.turns if turn.time):
        starts[session].append(time)
    used = {
        (row.session, starts[row.session][place - 1])
        for row in tables.commands
        if row.time and (place := bisect_right(starts[row.session], row.time))
    }
    for turn in history.turns:
        if turn.session in own and (includes(turn.session, turn.time) or (turn.session, turn.time) in used):
            yield turn


def _row(turn: Turn, session: Session, found: Configured) -> TurnRow:
    posture, workspace = turn.posture, turn.cwd or session.cwd
    reviewer = Approver.MODEL if posture.reviewed_by_model else Approver.PERSON
    return TurnRow(
        id=row_id("turn", turn.session, turn.citation),
        session=turn.session,
        time=turn.time,
        version=session.version,
        system=_system(home_of(session) or paths.canonical(workspace or "/")),
        workspace=workspace,
        writable=posture.writable,
        sandbox=posture.sandbox,
        profile=posture.profile,
        approval_policy=posture.approval_policy,
        reviewer=None if posture.approval_policy in (None, "never") else reviewer,
        network=posture.network,
        denied=posture.denied,
        configured=_configuration(found, posture.profile),
        evidence=(turn.citation,),
    )


def _system(folder: str) -> str | None:
    """The log does not name it, so it is told from the shape of the home folder."""
    if paths.is_windows(folder):
        return "windows"
    if folder.startswith(("/Users/", "/var/root", "/private/", "/Volumes/")):
        return "macos"
    return "linux" if folder.startswith(("/home/", "/root", "/mnt/", "/var/home/")) else None


def _configuration(found: Configured, in_force: str | None) -> Configuration | None:
    if not found.layers:
        return None
    default = found.default_profile.value if found.default_profile else None
    profile = found.profile(in_force) or found.profile(default)
    return Configuration(
        files=tuple(
            SettingsFile(
                path=layer.citation.file,
                layer=layer.kind,
                modified=layer.modified,
                changed_since=layer.changed_since,
                applied=layer.applied,
                problem=layer.problem,
            )
            for layer in found.layers
        ),
        sandbox=found.sandbox_mode.value if found.sandbox_mode else None,
        profile=default,
        approval_policy=found.approval_policy.value if found.approval_policy else None,
        denied=profile.denied if profile else (),
        network=found.network.value if found.network else None,
        proxy=found.proxy.value if found.proxy else None,
        allowed_domains=profile.allowed_domains if profile else (),
        denied_domains=profile.denied_domains if profile else (),
        environment=found.environment.value if found.environment else None,
        allow_rules=len(found.allow_rules),
    )
