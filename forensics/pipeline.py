"""From a request to a case folder, or to the recovered files."""

from collections.abc import Container, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from forensics.analysis import run_stages
from forensics.evidence import OnProgress, Request, no_progress, open_evidence, refuse_inside_evidence
from forensics.evidence.destination import evidence_test
from forensics.evidence.opening import read_evidence
from forensics.evidence.site import Site, open_site
from forensics.evidence.workers import seldom_collecting
from forensics.model import Inputs
from forensics.output.case_folder import write_case
from forensics.output.digest import Digest
from forensics.output.stored.destination import check_destination
from forensics.output.stored.excerpts import excerpt_rows
from forensics.output.stored.masking import Masker, masked
from forensics.output.stored.part_folder import write_part
from forensics.parts.planning import plan
from forensics.recovery.reopening import homes_of, request_for
from forensics.recovery.writing import Written, write_files


def run(request: Request, out: Path, on_progress: OnProgress = no_progress) -> Digest:
    refuse_inside_evidence(request, out)
    check_destination(out)
    with seldom_collecting(), open_site(request) as site:
        if planned := plan(site):
            from forensics.parts.assembling import analyse_in_parts  # a small history is done sooner without it

            return analyse_in_parts(site, planned, out, on_progress)
        return _analyse_whole(site, out, on_progress)


def _analyse_whole(site: Site, out: Path, on_progress: OnProgress) -> Digest:
    (part := site.scratch / "part").mkdir()
    with read_evidence(site, on_progress) as evidence, ExitStack() as stack:
        found = run_stages(evidence, on_progress, stack, to_recover=False)
        tables, masker = found.tables, Masker(found.secrets)
        held = write_part(part, replace(tables, excerpts=excerpt_rows(evidence.history, tables, masker)), masker)
        proposal = found.proposal if tables.safeguards else None
        inputs, findings, proposal = masked((evidence.inputs(), tables.findings, proposal), masker)
    del evidence, found, tables  # the reports are made from the masked rows
    return write_case(out, inputs, [part], findings, proposal, on_progress, held=held)


def recover(
    case: Path,
    inputs: Inputs,
    commands: Container[str],
    to: Path,
    chosen: Sequence[str],
    on_progress: OnProgress = no_progress,
    *,
    dry_run: bool,
) -> Written:
    """A case is masked and holds no contents, so its evidence is analysed again. `commands` are the case's ids."""
    request, left_out = request_for(inputs)
    protected = replace(request, evidence=(*request.evidence, *homes_of(inputs), case))
    refuse_inside_evidence(protected, to, "--to")
    with seldom_collecting(), open_evidence(request, on_progress) as evidence, ExitStack() as stack:
        found = run_stages(evidence, on_progress, stack)
        files = [each for each in found.salvage.files if each.row.command is None or each.row.command in commands]
        mask = Masker(found.secrets).mask
        salvage = replace(found.salvage, files=files)
        written = write_files(salvage, to, chosen, mask, dry_run=dry_run, is_evidence=evidence_test(protected))
    return replace(written, left_out=left_out)
