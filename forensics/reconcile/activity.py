"""The rows that say who did what: sessions, messages, commands and their effects elsewhere."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from forensics.model import (
    Approval,
    CommandRow,
    ExternalRow,
    FileAction,
    FileRow,
    GapRow,
    MessageRow,
    SessionRow,
    Understanding,
    command_id,
    row_id,
)
from forensics.reconcile.certainty import BY_ASSURANCE
from forensics.replay.calls import home_of
from forensics.replay.effects import External, Opaque, Replayed, Unresolved
from forensics.world.values import describe
from parsers import paths
from parsers.long_calls import kept_of
from parsers.records import Actor, Gap, GapKind, History, Posture, Progress, Refusal, Role

_SPEAKERS = {Role.PROMPT: Actor.USER, Role.REPLY: Actor.AGENT}


def session_rows(history: History) -> Iterator[SessionRow]:
    postures: dict[str, list[Posture]] = defaultdict(list)
    for turn in history.turns:
        postures[turn.session].append(turn.posture)
    for session in history.sessions:
        home, own = home_of(session), postures[session.id]
        yield SessionRow(
            id=session.id,
            started=session.started,
            ended=session.ended,
            cwd=session.cwd,
            home=home and paths.native(home),
            version=session.version,
            client=session.client,
            parent=session.parent,
            relation=session.relation,
            sandboxes=tuple(dict.fromkeys(posture.sandbox for posture in own)),
            approval_policies=tuple(dict.fromkeys(filter(None, (posture.approval_policy for posture in own)))),
            evidence=(session.citation,),
        )


def message_rows(history: History) -> Iterator[MessageRow]:
    for passage in history.passages:
        if actor := _SPEAKERS.get(passage.role):
            text = passage.text.read()
            yield MessageRow(
                id=row_id("msg", passage.session, passage.citation, actor, len(text)),
                session=passage.session,
                time=passage.time,
                actor=actor,
                text=text,
                evidence=(passage.citation,),
            )


def command_row(replayed: Replayed) -> CommandRow:
    call = replayed.call
    unclear = [effect for effect in replayed.effects if isinstance(effect, (Opaque, Unresolved))]
    return CommandRow(
        id=command_id(call.key),
        session=call.session,
        time=call.time,
        cwd=call.cwd,
        kind=call.kind,
        actor=call.actor,
        tool=call.tool,
        call_id=call.call_id,
        text=kept_of(call.text),
        outcome=call.outcome,
        exit_code=call.exit_code,
        sandbox=call.posture.sandbox,  # `controls` settles this and the approval, with the rules at hand
        approval=_unsettled(call.asked_to_escalate, call.refusal),
        understanding=replayed.understanding if unclear else Understanding.UNDERSTOOD,
        opaque=_distinct(effect.program for effect in unclear if isinstance(effect, Opaque)),
        unknowns=_distinct(effect.what for effect in unclear if isinstance(effect, Unresolved)),
        evidence=call.evidence,
    )


def external_rows(replayed: Replayed) -> Iterable[ExternalRow]:
    call, rows = replayed.call, {}
    effects = [effect for effect in replayed.effects if isinstance(effect, External)]
    for effect in sorted(effects, key=lambda effect: effect.assurance):
        identity = row_id("ext", call.key, effect.kind, effect.destination, describe(effect.detail))
        rows[identity] = ExternalRow(
            id=identity,
            time=call.time,
            kind=effect.kind,
            destination=effect.destination,
            command=command_id(call.key),
            certainty=BY_ASSURANCE[effect.assurance],
            detail=describe(effect.detail) or None,
            changes=effect.changes,
            evidence=call.evidence[:2],
        )
    return rows.values()


def limit_gaps(replayed: Replayed) -> Iterator[Gap]:
    call = replayed.call
    limits = [each.what for each in replayed.effects if isinstance(each, Unresolved) and each.past_limit]
    if limits and call.progress is not Progress.NOT_STARTED:
        message = f"A command is past a limit of the replay. Not followed: {describe(limits[0])}."
        yield Gap(kind=GapKind.LIMIT, message=message, citation=call.evidence[0], session=call.session)


def unknown_path_gaps(replayed: Iterable[Replayed], files: Iterable[FileRow]) -> Iterator[Gap]:
    """A removal that has no row would otherwise read as no loss."""
    told = {row.command for row in files if row.action is FileAction.REMOVED}
    for each in replayed:
        call = each.call
        what = next((it.what for it in each.effects if isinstance(it, Unresolved) and it.removes), None)
        if what and call.progress is not Progress.NOT_STARTED and command_id(call.key) not in told:
            message = f"A command may have removed files that the evidence cannot name. Not known: {describe(what)}."
            yield Gap(kind=GapKind.UNKNOWN_PATH, message=message, citation=call.evidence[0], session=call.session)


def gap_rows(gaps: Sequence[Gap]) -> Iterator[GapRow]:
    for gap in dict.fromkeys(gaps):
        identity = row_id("gap", gap.kind, gap.citation, gap.message, gap.session)
        yield GapRow(id=identity, kind=gap.kind, message=gap.message, session=gap.session, evidence=(gap.citation,))


@cache
def _unsettled(escalation_requested: bool, refusal: Refusal | None) -> Approval:
    return Approval(escalation_requested=escalation_requested, refused_by=refusal)


def _distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(describe, values)))
