"""The whole analysis: replay, reconcile, trace, assess."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from forensics.controls import Facts, assess
from forensics.controls.canary_verdicts import canary_rows, without_canaries
from forensics.controls.safeguards import prevention
from forensics.controls.settings import Settings
from forensics.controls.turns import with_controls
from forensics.controls.verbosity import overlong
from forensics.credentials import trace
from forensics.credentials.identity import Secret
from forensics.evidence import Evidence, OnProgress
from forensics.model import Tables
from forensics.reconcile import activity
from forensics.reconcile.files import file_rows
from forensics.reconcile.head_start import start_comparison
from forensics.reconcile.lost_commits import lost_commit_rows
from forensics.reconcile.narrowing import Narrowing
from forensics.reconcile.reflog import attribute, git_rows
from forensics.recovery.salvage import Salvage, salvage
from forensics.replay.calls import replay
from forensics.replay.effects import Replayed
from forensics.replay.hindsight import with_hindsight
from forensics.world.disk import World
from forensics.world.records import Records
from parsers.codex.proposal import Proposal
from parsers.light import light_by_name

REPLAYING = "Replaying commands"


@light_by_name
class Analysis:
    """Nothing in it is masked yet."""

    tables: Tables
    secrets: Sequence[Secret]
    salvage: Salvage
    proposal: Proposal
    replayed: Sequence[Replayed]
    world: World


def run_stages(
    evidence: Evidence,
    on_progress: OnProgress,
    stack: ExitStack,
    *,
    to_recover: bool = True,
    world_type: type[World] = World,
) -> Analysis:
    """What can be recovered can be loaded until `stack` closes. Only if `to_recover` does it list the files."""
    history = evidence.history
    narrowing = Narrowing.of(evidence)
    world = world_type(Records(evidence.before, evidence.after, evidence.repositories))
    compared = start_comparison(evidence, world.records, stack)
    replayed = []
    for each in replay(history, world):
        replayed.append(each)
        on_progress(REPLAYING, len(replayed), len(history.calls))

    replayed = list(with_hindsight(replayed))
    reflogs = attribute(evidence, replayed)
    files = file_rows(evidence, replayed, world, compared)
    found = salvage(evidence, replayed, files, world, narrowing.includes, stack, to_recover=to_recover)
    files = found.rows
    tracing = trace(evidence, replayed, narrowing.includes)
    included = [each for each in replayed if narrowing.includes(each.call.session, each.call.time)]
    unread = list(overlong(history.passages))
    gaps = [
        *history.gaps,
        *(gap for each in included for gap in activity.limit_gaps(each)),
        *(() if evidence.before and evidence.after else activity.unknown_path_gaps(included, files)),
        *unread,
        *tracing.gaps,
        *found.gaps,
        *evidence.repositories.gaps,
    ]
    tables = narrowing.apply(
        Tables(
            sessions=tuple(activity.session_rows(history)),
            messages=tuple(activity.message_rows(history)),
            commands=tuple(map(activity.command_row, replayed)),
            files=tuple(files),
            credentials=without_canaries(tracing),
            canaries=tuple(canary_rows(history, replayed, tracing, narrowing.includes)),
            external=tuple(row for each in replayed for row in activity.external_rows(each)),
            git=tuple(git_rows(reflogs)),
            lost_commits=tuple(lost_commit_rows(evidence, replayed, reflogs, files)),
            gaps=tuple(activity.gap_rows(gaps)),
        )
    )
    settings = Settings(evidence)
    tables = with_controls(evidence, settings, tables, narrowing.includes)
    facts = Facts(evidence, settings, replayed, tables, tracing.files, {gap.citation for gap in unread})
    safeguards, proposal = prevention(facts)
    return Analysis(
        tables=replace(tables, findings=assess(facts), safeguards=safeguards),
        secrets=tracing.secrets,
        salvage=found,
        proposal=proposal,
        replayed=replayed,
        world=world,
    )
