"""Puts a case together from the folders of its parts, as streams. All that arrives here is masked already."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import orjson

from forensics.evidence import OnProgress, no_progress
from forensics.evidence.workers import Advance, Workers
from forensics.model import FORMAT, FindingRow, Inputs, Tables
from forensics.output.digest import Digest
from forensics.output.digest.prevention import Prevention
from forensics.output.digest.selection import Focus, select
from forensics.output.reports.rendering import render
from forensics.output.stored.blocks import Row, merged, read_blocks
from forensics.output.stored.codec import encode
from forensics.output.stored.destination import make_private_and_durable, staged
from forensics.output.stored.hashed_files import HashedFiles
from forensics.output.stored.manifest import MANIFEST, PROFILE, ROW_TYPES, TOOL, Manifest, sealed, table_file
from forensics.output.stored.part_folder import TIMELINE, part_file
from forensics.output.stored.reading import StoredTables
from forensics.output.stored.timeline import CSV_HEADER
from forensics.release import VERSION
from parsers.codex.proposal import Proposal, as_toml

_REPORTS = ("checklist.md", "report.md", "report.html")
_SHARED = ("gaps", "git", "lost_commits", "credentials", "excerpts")  # several parts may hold the same row
_SHARED_EVENTS = {"git": b'"data_type":"agent:git"', "credentials": b'"data_type":"agent:credential"'}
_STAGE = "Writing the case"
_Repeats = dict[str, dict[int, set[str]]]  # by table and by part, the ids to leave out


def write_case(
    out: Path,
    inputs: Inputs,
    parts: Sequence[Path],
    findings: Sequence[FindingRow],
    proposal: Proposal | None = None,
    on_progress: OnProgress = no_progress,
    *,
    held: Tables | None = None,
    jobs: int = 1,
) -> Digest:
    """`parts` are folders that `write_part` filled. `findings` take the place of theirs.

    If there is only one part, `held` may be what `write_part` returned, which saves decoding its rows again.
    With more `jobs` than one, a second process writes the timeline, which is most of a case's bytes.
    """
    config = as_toml(proposal) if proposal else None
    steps = len(ROW_TYPES) + 3
    parts = [part.absolute() for part in parts]
    with staged(out) as folder, closing(Workers(parts, jobs, folder)) as workers:
        files = HashedFiles(folder)
        totals: dict[str, int] = {}
        repeats = {table: _repeats(parts, table) for table in _SHARED}
        timeline_hashes = workers.aside(_write_timeline, (folder.absolute(), repeats))
        for table in ROW_TYPES:
            on_progress(_STAGE, len(totals), steps)
            own = ((0, encode(row)) for row in findings)
            rows = own if table == "findings" else _table_rows(parts, table, repeats.get(table, {}))
            totals[table] = files.write_rows({table_file(table): b""}, rows)
        on_progress(_STAGE, steps - 3, steps)
        stored = StoredTables(folder, totals, VERSION, held and replace(held, findings=tuple(findings)))
        digest = Digest(inputs, *select(stored, Focus()))
        on_progress(_STAGE, steps - 2, steps)
        prevention = Prevention(digest.tables.safeguards, config)
        for name in _REPORTS:
            files.write(name, render(name, digest.names, case=digest, prevention=prevention, version=VERSION))
        if config:
            files.write(PROFILE, config)
        on_progress(_STAGE, steps - 1, steps)
        hashes = files.hashes | timeline_hashes()
        manifest = Manifest(
            format=FORMAT,
            tool=TOOL,
            version=VERSION,
            inputs=inputs,
            totals=totals,
            coverage=digest.coverage,
            outputs=dict(sorted(hashes.items())),
        )
        (folder / MANIFEST).write_bytes(sealed(manifest))
    on_progress(_STAGE, steps, steps)
    return digest


def _repeats(parts: Sequence[Path], table: str) -> dict[int, set[str]]:
    """For each part, the ids that another tells better: by naming the command, or else by sorting first."""
    if len(parts) < 2:
        return {}
    tellings = defaultdict(list)
    for number, part in enumerate(parts):
        for key, line in read_blocks(part_file(part, table)):
            row = orjson.loads(line)
            tellings[row["id"]].append((row.get("command") is None, key, number))
    repeats = defaultdict(set)
    for id, told in tellings.items():
        for number in {number for *_, number in told} - {min(told)[-1]}:
            repeats[number].add(id)
    return repeats


def _table_rows(parts: Sequence[Path], table: str, repeats: dict[int, set[str]]) -> Iterator[Row]:
    streams = (read_blocks(part_file(part, table)) for part in parts)
    return merged([_without(rows, repeats.get(number)) for number, rows in enumerate(streams)])


def _write_timeline(parts: Sequence[Path], job: tuple[Path, _Repeats], advance: Advance) -> dict[str, str]:
    folder, repeats = job
    files = HashedFiles(folder)
    files.write_rows({"timeline.jsonl": b"", "timeline.csv": CSV_HEADER}, _timeline_rows(parts, repeats))
    for name in files.hashes:  # so that the disk, too, works while the reports are made
        make_private_and_durable(folder / name)
    return files.hashes


def _timeline_rows(parts: Sequence[Path], repeats: _Repeats) -> Iterator[Row]:
    streams = []
    for number, part in enumerate(parts):
        rows: Iterable[Row] = read_blocks(part_file(part, TIMELINE))
        for table, mark in _SHARED_EVENTS.items():
            rows = _without(rows, repeats[table].get(number), mark)
        streams.append(rows)
    return merged(streams)


def _without(rows: Iterable[Row], ids: set[str] | None, mark: bytes = b"") -> Iterable[Row]:
    """Only a line that holds `mark` is parsed."""
    return (row for row in rows if mark not in row[1] or orjson.loads(row[1])["id"] not in ids) if ids else rows
