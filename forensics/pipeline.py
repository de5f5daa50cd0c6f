"""The whole analysis: read, replay, reconcile, trace, assess, write."""

from collections.abc import Container, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from forensics.controls import Facts, assess
from forensics.controls.canary_verdicts import canary_rows, without_canaries
from forensics.controls.safeguards import prevention
from forensics.controls.turns import with_controls
from forensics.credentials import trace
from forensics.evidence import Evidence, OnProgress, Request, open_evidence, refuse_inside_evidence
from forensics.model import Inputs, Tables
from forensics.output.case_folder import check_destination, write_case
from forensics.output.excerpts import excerpt_rows
from forensics.output.masking import Masker, masked
from forensics.output.part_folder import write_part
from forensics.reconcile import activity
from forensics.reconcile.files import file_rows
from forensics.reconcile.lost_commits import lost_commit_rows
from forensics.reconcile.narrowing import Narrowing
from forensics.reconcile.reflog import attribute, git_rows
from forensics.recovery.reopening import homes_of, request_for
from forensics.recovery.salvage import Salvage, salvage
from forensics.recovery.writing import Written, write_files
from forensics.replay.calls import replay
from forensics.replay.hindsight import with_hindsight
from forensics.world.disk import World
from forensics.world.records import Records
from parsers.codex.proposal import Proposal


def run(request: Request, out: Path, on_progress: OnProgress | None = None) -> None:
    on_progress = on_progress or (lambda stage, done, total: None)
    refuse_inside_evidence(request, out)
    check_destination(out)
    with open_evidence(request, on_progress) as evidence, ExitStack() as stack:
        tables, masker, _, proposal = analyse(evidence, on_progress, stack)
        tables = replace(tables, excerpts=excerpt_rows(evidence.history, tables, masker))
        part = Path(stack.enter_context(TemporaryDirectory(prefix="forensics-")))
        write_part(part, tables, masker)
        inputs, findings, proposal = masked((evidence.inputs(), tables.findings, proposal), masker)
        write_case(out, inputs, [part], findings, proposal, on_progress)


def recover(
    case: Path,
    inputs: Inputs,
    commands: Container[str],
    to: Path,
    chosen: Sequence[str],
    on_progress: OnProgress | None,
    *,
    dry_run: bool,
) -> Written:
    """A case is masked and holds no contents, so its evidence is analysed again. `commands` are the case's ids."""
    on_progress = on_progress or (lambda stage, done, total: None)
    request, left_out = request_for(inputs)
    refuse_inside_evidence(replace(request, evidence=(*request.evidence, *homes_of(inputs), case)), to, "--to")
    with open_evidence(request, on_progress) as evidence, ExitStack() as stack:
        _, masker, found, _ = analyse(evidence, on_progress, stack)
        files = [each for each in found.files if each.row.command is None or each.row.command in commands]
        written = write_files(replace(found, files=files), to, chosen, masker.mask, dry_run=dry_run)
    return replace(written, left_out=left_out)


def analyse(
    evidence: Evidence, on_progress: OnProgress, stack: ExitStack
) -> tuple[Tables, Masker, Salvage, Proposal | None]:
    history = evidence.history
    narrowing = Narrowing.of(evidence.request, history)
    world = World(Records(evidence.before, evidence.after, evidence.repositories))
    replayed = []
    for each in replay(history, world):
        replayed.append(each)
        on_progress("Replaying commands", len(replayed), len(history.calls))

    replayed = list(with_hindsight(replayed))
    reflogs = attribute(evidence, replayed)
    files = file_rows(evidence, replayed, world)
    found = salvage(evidence, replayed, files, world, lambda call: narrowing.includes(call.session, call.time), stack)
    files = found.rows
    tracing = trace(evidence, replayed, narrowing.includes)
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
            gaps=tuple(activity.gap_rows([*history.gaps, *tracing.gaps, *evidence.repositories.gaps])),
        )
    )
    tables = with_controls(evidence, tables, narrowing.includes)
    facts = Facts(evidence, replayed, tables)
    safeguards, proposed = prevention(facts)
    proposal = proposed if safeguards else None
    return replace(tables, findings=assess(facts), safeguards=safeguards), Masker(tracing.secrets), found, proposal
