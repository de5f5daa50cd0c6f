"""What a worker does with one part: analyse it, take it back from the cache, or search it for others' credentials."""

import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import orjson

from forensics.analysis import REPLAYING, run_stages
from forensics.credentials.identity import Secret
from forensics.credentials.versions import blob_text, disk_text
from forensics.evidence import Evidence, no_progress
from forensics.evidence.opening import read_evidence
from forensics.evidence.reading import READING, read_history
from forensics.evidence.site import Site
from forensics.evidence.workers import Advance
from forensics.evidence.workspaces import workspaces
from forensics.model import CredentialAction, FindingRow
from forensics.output.stored.blocks import read_blocks
from forensics.output.stored.codec import decode, encode
from forensics.output.stored.excerpts import excerpt_rows
from forensics.output.stored.hashed_files import file_hash
from forensics.output.stored.masking import Masker, masked
from forensics.output.stored.part_folder import write_part
from forensics.parts.credentials import Known, known, values_at
from forensics.parts.footprints import Footprint, footprint
from forensics.parts.handovers import WatchedWorld
from forensics.parts.planning import Piece, site_of, size_of
from parsers.codex.proposal import Proposal
from parsers.git import Repositories
from parsers.git.watched import WatchedRepository
from parsers.light import light_by_name
from parsers.plain_files import plain_hash
from parsers.records import GapKind, History, SourceFile
from parsers.secrets.encodings import decodings
from parsers.secrets.known import KnownValues
from parsers.snapshots.watched import Question, WatchedSnapshot

_ASKED = "asked.json"
_SETTLING_SECONDS = 60
_STAGES = {READING: (0.0, 0.2), REPLAYING: (0.2, 0.5)}  # where in a part's time each begins, and its share


@light_by_name
class Summary:
    """All that is needed of a part besides its rows. It is masked, and is kept beside them."""

    pieces: tuple[str, ...]
    sources: tuple[SourceFile, ...]
    repositories: tuple[str, ...]
    findings: tuple[FindingRow, ...]
    proposal: Proposal
    harmed: bool
    footprint: Footprint
    credentials: tuple[Known, ...]
    at_stake: tuple[str, ...]  # the ids of the credential rows that ask for something
    hashes: dict[str, str]  # of the files in its folder
    cleared_of: str = ""  # stands for the credentials of all parts, once none of the others' is found here


@light_by_name
class Part:
    pieces: tuple[Piece, ...]
    folder: Path  # private
    summary: Summary
    values: tuple[str, ...]  # of the summary's credentials
    lasting: bool  # it can be used again for as long as its logs and what it saw of the disk stay the same

    @property
    def secrets(self) -> list[Secret]:
        told = zip(self.summary.credentials, self.values, strict=True)
        return [Secret(id=each.id, value=value, names=each.names, everyday=each.everyday) for each, value in told]


@light_by_name
class _Asked:
    """What the analysis asked of the disk, and of the folders of the Codex homes."""

    workspaces: tuple[str, ...]
    horizon: float | None
    questions: tuple[tuple[Question, ...], ...]
    stamps: tuple[str, ...]
    blobs: tuple[tuple[str, tuple[str, ...]], ...] = ()  # by work tree, the ids of those that it read


def analyse_part(size_class: int, whole: Site, pieces: Sequence[Piece], advance: Advance) -> Part:
    def on_progress(stage: str, done: int, total: int) -> None:
        start, share = _STAGES[stage]
        advance(start + share * done / (total or 1))

    folder = Path(tempfile.mkdtemp(prefix="part-", dir=whole.scratch))
    with _opened(whole, pieces) as site, ExitStack() as stack:
        evidence = stack.enter_context(read_evidence(site, on_progress, WatchedSnapshot))
        found = run_stages(evidence, on_progress, stack, to_recover=False, world_type=WatchedWorld)
        history, tables, masker = evidence.history, found.tables, Masker(found.secrets)
        excerpts = excerpt_rows(history, tables, masker, size_of(pieces) / size_class)
        write_part(folder, replace(tables, excerpts=excerpts), masker)
        summary = Summary(
            pieces=(),
            sources=history.sources,
            repositories=tuple(each.work_tree for each in evidence.repositories.opened),
            findings=tables.findings,
            proposal=found.proposal,
            harmed=bool(tables.safeguards),
            footprint=footprint(evidence, found),
            credentials=tuple(known(site, evidence.after, found.secrets, tables.credentials)),
            at_stake=tuple(row.id for row in tables.credentials if row.action is not CredentialAction.NONE),
            hashes={},
        )
        (folder / _ASKED).write_bytes(encode(_asked(evidence, masker)))
    hashes = {file.name: file_hash(file) for file in sorted(folder.iterdir())} if whole.request.cache else {}
    return Part(
        pieces=tuple(pieces),
        folder=folder,
        summary=replace(masked(summary, masker), pieces=tuple(each.name for each in pieces), hashes=hashes),
        values=tuple(secret.value for secret in found.secrets),
        lasting=all(each.whereabouts for each in summary.credentials) and _is_settled(site, history),
    )


def restore_part(whole: Site, kept: tuple[Sequence[Piece], Path, Summary], advance: Advance) -> Part | None:
    """None unless its files, its logs and what it saw of the disk are all as they were."""
    pieces, kept_in, summary = kept
    folder = Path(tempfile.mkdtemp(prefix="part-", dir=whole.scratch))
    logs = {source.local_path: source.sha256 for source in summary.sources}
    with _opened(whole, pieces) as site:
        try:
            for name, digest in summary.hashes.items():  # copied, since another run may clear the cache
                if Path(name).name != name or file_hash(shutil.copyfile(kept_in / name, folder / name)) != digest:
                    return None
            if any(plain_hash(file.local) != logs.get(str(file.local)) for file in site.rollouts):
                return None
        except OSError:
            return None
        asked = _read_asked(folder)
        disk = site.disk(asked.workspaces, WatchedSnapshot)
        if _stamps(_watched(disk, site.home_folders(WatchedSnapshot)), asked) != asked.stamps:
            return None
        values = values_at(site, disk, [each.whereabouts for each in summary.credentials if each.whereabouts])
    intact = all(values) and len(values) == len(summary.credentials)
    return Part(pieces=tuple(pieces), folder=folder, summary=summary, values=values, lasting=True) if intact else None


class Search:
    """A task that tells which of the values are in a part's logs, in the files that it read, or in what it wrote."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._secrets = secrets

    def __call__(self, whole: Site, part: Part, advance: Advance) -> set[str]:
        with _opened(whole, part.pieces) as site:
            return {match.value for text in _texts(site, part) for match in self._finder.find(text, decodings(text))}

    @cached_property
    def _finder(self) -> KnownValues:
        everyday = {each.value for each in self._secrets if each.everyday}
        return KnownValues(((each.value, each.names) for each in self._secrets), by_name_only=everyday)


def size_class(site: Site) -> int:
    """The size of the history, so rounded that a new session seldom changes it."""
    return 1 << site.size.bit_length()


@contextmanager
def _opened(whole: Site, pieces: Sequence[Piece]) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(dir=whole.scratch, ignore_cleanup_errors=True) as scratch:
        yield replace(site_of(whole, pieces), scratch=Path(scratch))


def _texts(site: Site, part: Part) -> Iterator[str]:
    yield from (text.read() for text in {passage.text for passage in read_history(site, no_progress).passages})
    asked = _read_asked(part.folder)
    if disk := site.disk(asked.workspaces):
        read = {path for questions in asked.questions for method, path, _ in questions if method == "content"}
        yield from (disk_text(disk, path) for path in read)
        with closing(Repositories(disk, site.scratch)) as repositories:
            for work_tree, blobs in asked.blobs:
                if repository := repositories.containing(work_tree):
                    yield from (blob_text(repository.blob, blob) for blob in blobs)
    yield from (encode(asked).decode(), encode(part.summary).decode())
    for file in part.folder.glob("*.blocks"):
        yield from (line.decode() for _, line, *_ in read_blocks(file))


def _watched(*disks: object) -> list[WatchedSnapshot]:
    return [disk for disk in disks if isinstance(disk, WatchedSnapshot)]


def _asked(evidence: Evidence, masker: Masker) -> _Asked:
    history, disks = evidence.history, _watched(evidence.after, evidence.home_folders)
    ends = [*(session.ended for session in history.sessions), *(call.ended or call.time for call in history.calls)]
    last = max(filter(None, ends), default=None)
    asked = _Asked(
        workspaces=tuple(workspaces((*history.sessions, *history.turns))),
        horizon=last.timestamp() + _SETTLING_SECONDS if last else None,
        questions=tuple(tuple(disk.answers) for disk in disks),
        stamps=(),
    )
    watched = (each for each in evidence.repositories.opened if isinstance(each, WatchedRepository))
    blobs = tuple((masked(each.work_tree, masker), tuple(sorted(each.blobs_read))) for each in watched)
    # A path that masking changes is then asked about in vain, and the part is analysed again.
    return replace(masked(asked, masker), stamps=_stamps(disks, asked), blobs=blobs)


def _stamps(disks: Sequence[WatchedSnapshot], asked: _Asked) -> tuple[str, ...]:
    return tuple(
        disk.stamp(each, asked.horizon or math.inf) for disk, each in zip(disks, asked.questions, strict=False)
    )


def _read_asked(folder: Path) -> _Asked:
    return decode(_Asked, orjson.loads((folder / _ASKED).read_bytes()))


def _is_settled(site: Site, history: History) -> bool:
    """Whether nothing was out of reach, and nothing that a rollout lacks may have come from the stores."""
    kinds = {gap.kind for gap in history.gaps}
    has_stores = any(home.traces for home in site.homes)
    return GapKind.UNREADABLE not in kinds and not (has_stores and kinds & {GapKind.MISSING, GapKind.DAMAGED})
