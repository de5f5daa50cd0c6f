"""Analyses each part alone, joins those that prove to have anything in common, and makes one case of them all."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from forensics.controls.combining import combined_findings, combined_proposal
from forensics.controls.findings import of_gaps
from forensics.credentials.identity import Secret
from forensics.credentials.stores import with_stores
from forensics.evidence import OnProgress
from forensics.evidence.site import Site
from forensics.evidence.workers import Workers, worker_count
from forensics.evidence.workspaces import disk_out_of_reach, workspaces
from forensics.model import GapRow, Tables
from forensics.output.case_folder import write_case
from forensics.output.digest import Digest
from forensics.output.stored.masking import Masker, masked
from forensics.output.stored.part_folder import amend_credentials, read_part_table, write_part
from forensics.parts.cache import Cache
from forensics.parts.credentials import shared
from forensics.parts.footprints import crossings
from forensics.parts.planning import Piece, Plan, grouped, size_of
from forensics.parts.work import Part, Search, analyse_part, restore_part, size_class
from forensics.reconcile.activity import gap_rows
from parsers import codex

CHECKING = "Checking earlier work"
ANALYSING = "Analysing sessions"
JOINING = "Analysing related workspaces together"
SEARCHING = "Searching for other workspaces' credentials"


def analyse_in_parts(site: Site, plan: Plan, out: Path, on_progress: OnProgress) -> Digest:
    shared_site = replace(site, request=replace(site.request, sessions=plan.chosen))
    cache, count = Cache(shared_site), worker_count(site.request.jobs, site.size)
    with closing(Workers(shared_site, count, site.scratch)) as workers:
        kept = list(cache.candidates(plan.pieces))
        sizes = [size_of(pieces) for pieces, _, _ in kept]
        reused = list(filter(None, workers.map(restore_part, kept, sizes, partial(on_progress, CHECKING))))
        parts = _settled(workers, plan.pieces, reused, size_class(site), on_progress)
    cache.replace_with(parts, reused)
    return _write(site, plan, parts, out, count, on_progress)


def _settled(
    workers: Workers[Site], pieces: Sequence[Piece], parts: Sequence[Part], size: int, on_progress: OnProgress
) -> list[Part]:
    """The parts, in the order of their first pieces, once no two have anything in common."""
    order = {piece.name: place for place, piece in enumerate(pieces)}
    covered = {piece.name for part in parts for piece in part.pieces}
    pending, stage = [[piece] for piece in pieces if piece.name not in covered], ANALYSING
    analyse, sought = partial(analyse_part, size), dict[str, set[Secret]]()
    while True:
        new = workers.map(analyse, pending, list(map(size_of, pending)), partial(on_progress, stage))
        parts = sorted([*parts, *new], key=lambda part: order[part.pieces[0].name])
        groups = grouped(parts, _in_common(parts))
        if len(groups) == len(parts):
            parts, links = _searched(workers, parts, sought, on_progress)
            if not links:
                return parts
            groups = grouped(parts, links)
        parts, stage = [group[0] for group in groups if len(group) == 1], JOINING
        joined = ((piece for part in group for piece in part.pieces) for group in groups if len(group) > 1)
        pending = [sorted(each, key=lambda piece: order[piece.name]) for each in joined]


def _in_common(parts: Sequence[Part]) -> Iterator[tuple[int, int]]:
    yield from crossings([part.summary.footprint for part in parts])
    by_value = [dict(zip(part.values, part.summary.credentials, strict=True)) for part in parts]
    yield from shared(by_value, [part.summary.at_stake for part in parts])


def _searched(
    workers: Workers[Site], parts: list[Part], sought: dict[str, set[Secret]], on_progress: OnProgress
) -> tuple[list[Part], list[tuple[int, int]]]:
    """A password that one part learnt from a file may stand in another, which could not tell it from a word.

    `sought` has what the marks of this run stand for, so that a join which brings no new value costs no new search.
    """
    owners = {value: place for place, part in reversed(list(enumerate(parts))) for value in part.values}
    secrets, mark = _secrets(parts), _mark(parts)
    sought[mark] = {replace(each, id="") for each in secrets}
    clear = {earlier for earlier, values in sought.items() if values >= sought[mark]}
    due = [
        place
        for place, part in enumerate(parts)
        if part.summary.cleared_of not in clear and len(part.values) < len(secrets)
    ]
    searched, sizes = [parts[place] for place in due], [size_of(parts[place].pieces) for place in due]
    results = workers.map(Search(secrets), searched, sizes, partial(on_progress, SEARCHING))
    found = dict(zip(due, results, strict=True))
    links = [(place, owners[value]) for place, values in found.items() for value in values - set(parts[place].values)]
    return [replace(part, summary=replace(part.summary, cleared_of=mark)) for part in parts], links


def _secrets(parts: Sequence[Part]) -> tuple[Secret, ...]:
    secrets: dict[str, Secret] = {}
    for part in parts:
        for each in part.secrets:
            first = secrets.setdefault(each.value, each)
            secrets[each.value] = replace(first, names=tuple(sorted({*first.names, *each.names})))
    return tuple(secrets.values())


def _mark(parts: Sequence[Part]) -> str:
    """Changes when any part's credentials do. It is made from where they are, as a password's hash can be guessed."""
    places: set[str] = set()
    for summary in (part.summary for part in parts):
        somewhere = hashlib.sha256(ascii((summary.sources, summary.hashes)).encode()).hexdigest()
        places.update(ascii((each.id, each.names, each.whereabouts or somewhere)) for each in summary.credentials)
    return hashlib.sha256(" ".join(sorted(places)).encode()).hexdigest()


def _write(site: Site, plan: Plan, parts: Sequence[Part], out: Path, jobs: int, on_progress: OnProgress) -> Digest:
    summaries, masker = [part.summary for part in parts], Masker(_secrets(parts))
    _note_stores(site, parts, masker)
    gaps = _gaps_of_the_whole(site, plan, parts, masker)
    rest = Path(tempfile.mkdtemp(prefix="part-", dir=site.scratch))
    write_part(rest, Tables(gaps=gaps), masker)
    findings = combined_findings([*(each.findings for each in summaries), masked(tuple(of_gaps(gaps)), masker)])
    harmed = any(each.harmed for each in summaries)
    proposal = combined_proposal([each.proposal for each in summaries]) if harmed else None
    sources = {*chain(*(each.sources for each in summaries), *(home.sources for home in site.homes))}
    inputs = site.inputs(
        sorted(sources, key=lambda file: (file.path, file.local_path)),
        list({folder for each in summaries for folder in each.repositories}),
    )
    folders = [*(part.folder for part in parts), rest]
    return write_case(out, masked(inputs, masker), folders, findings, proposal, on_progress, jobs=jobs)


def _note_stores(site: Site, parts: Sequence[Part], masker: Masker) -> None:
    """Codex's stores change with every session, so which of them hold a value is no part of what is kept."""
    rows = {part.folder: list(read_part_table(part.folder, "credentials")) for part in parts if part.values}
    secrets = [secret for part in parts for secret in part.secrets]
    noted = iter(with_stores(site.disk(()), site.codex_homes, list(chain(*rows.values())), secrets))
    for folder, own in rows.items():
        amend_credentials(folder, list(islice(noted, len(own))), masker)


def _gaps_of_the_whole(site: Site, plan: Plan, parts: Sequence[Part], masker: Masker) -> tuple[GapRow, ...]:
    gaps = [*site.gaps, *disk_out_of_reach(site, site.disk(workspaces(plan.sessions)), plan.sessions)]
    for home in site.homes:
        logs = ((file, masker.mask(log)) for file, log in home.sandbox_logs)
        commands = (row.text for part in parts for row in read_part_table(part.folder, "commands"))
        gaps += (*home.gaps, *codex.unrecorded_commands(logs, commands))
    return tuple(gap_rows(gaps))
