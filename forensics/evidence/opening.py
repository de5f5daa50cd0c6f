"""The evidence of one request, opened for as long as the analysis needs it."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.errors import ForensicsError
from forensics.evidence.destination import evidence_holding
from forensics.evidence.request import OnProgress, Request, checked
from forensics.evidence.spool import Spool, private_folder
from forensics.model import Inputs
from parsers import paths
from parsers.records import Gap, GapKind, History, Session, Turn
from parsers.snapshots.folder import LIVE, FolderSnapshot
from parsers.snapshots.interface import Snapshot
from parsers.snapshots.store import SnapshotError
from parsers.snapshots.traversal import resolve

if TYPE_CHECKING:
    from parsers.git import Repositories


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    request: Request  # with absolute paths
    history: History  # its gaps include those of finding the logs and of reading the snapshots
    after: Snapshot | None
    before: Snapshot | None
    repositories: "Repositories"
    codex_homes: tuple[str, ...]  # canonical original paths
    rollouts: tuple[str, ...] = ()  # native original paths
    unlocated: tuple[Gap, ...] = ()  # the gaps of finding the logs
    collection: Path | None = None  # which then holds both the logs and the disk

    def inputs(self) -> Inputs:
        """What was examined. Repositories are opened on demand, so ask for this last."""
        request, root = self.request, self.collection or _root(self.request)
        files = self.history.sources
        return Inputs(
            files=tuple(replace(file, local_path=str(root)) for file in files) if self.collection else files,
            root=None if root is None else root.as_posix() if root == LIVE else str(root),
            before=None if request.before is None else str(request.before),
            maps=tuple((paths.native(original), str(local)) for original, local in request.maps),
            repositories=tuple(sorted(paths.native(repository.work_tree) for repository in self.repositories.opened)),
            since=request.since,
            until=request.until,
            sessions=request.sessions,
        )


@contextmanager
def open_evidence(
    request: Request, on_progress: OnProgress | None = None, disk_type: type[FolderSnapshot] = FolderSnapshot
) -> Iterator[Evidence]:
    """Finds and reads the evidence. Its texts and snapshots can be read until the block ends."""
    # Imported here, since the command line needs `Request` before it knows that there is work to do.
    from forensics.evidence.locating import locate
    from forensics.evidence.unpacking import collection_in, unpack
    from forensics.evidence.workers import read_rollouts
    from parsers import codex
    from parsers.git import Repositories

    request = checked(request)
    on_progress = on_progress or (lambda stage, done, total: None)
    collection = collection_in(request)
    with ExitStack() as stack:
        _refuse_spool_inside_copy(request)
        scratch = stack.enter_context(private_folder())
        located, collected = unpack(collection, scratch) if collection else (locate(request, _disk(request)), None)
        keep = stack.enter_context(closing(Spool(scratch))).keep
        results = read_rollouts(located.rollouts, keep, scratch, request.jobs, on_progress)
        gaps = [*located.gaps, *(result for result in results if isinstance(result, Gap))]
        rollouts = [result for result in results if not isinstance(result, Gap)]
        history = codex.merge(rollouts, located.homes, keep, scratch)
        del results, rollouts
        _refuse_if_empty(history, gaps)

        workspaces = _workspaces(history)
        after, before = collected or _disk(request, workspaces, disk_type), None
        if after and not collected:
            gaps += _out_of_reach(history, after, workspaces, "The copy of the disk", "FOLDER")
        if request.before:
            on_progress("Reading the earlier snapshot", 0, 1)
            before, damage = _open_before(stack, request.before, request, scratch, workspaces, after)
            gaps += [*damage, *_out_of_reach(history, before, workspaces, "The earlier snapshot", "SNAPSHOT")]
            on_progress("Reading the earlier snapshot", 1, 1)
        yield Evidence(
            request=request,
            history=replace(history, gaps=(*history.gaps, *gaps)),
            after=after,
            before=before,
            repositories=stack.enter_context(closing(Repositories(after, scratch))),
            codex_homes=tuple(paths.canonical(original) for _, original in located.homes),
            rollouts=tuple(file.original for file in located.rollouts),
            unlocated=located.gaps,
            collection=collection,
        )


def _root(request: Request) -> Path | None:
    return LIVE if request.of_this_machine else request.root


def _disk(
    request: Request, workspaces: Sequence[str] = (), disk_type: type[FolderSnapshot] = FolderSnapshot
) -> FolderSnapshot | None:
    root = _root(request)
    return disk_type(root, request.disk_maps, workspaces) if root or request.disk_maps else None


def _workspaces(history: History) -> list[str]:
    folders = {session.cwd for session in history.sessions} | {turn.cwd for turn in history.turns}
    return sorted({paths.canonical(folder) for folder in folders if folder})


def _open_before(
    stack: ExitStack, path: Path, request: Request, scratch: Path, workspaces: Sequence[str], after: Snapshot | None
) -> tuple[Snapshot, Sequence[Gap]]:
    from parsers.snapshots.opening import open_snapshot

    try:
        snapshot = stack.enter_context(open_snapshot(path, request.before_maps, scratch, workspaces, after))
    except SnapshotError as error:
        raise ForensicsError(str(error)) from None
    return snapshot, snapshot.gaps


def _refuse_spool_inside_copy(request: Request) -> None:
    temporary = Path(tempfile.gettempdir())
    # A folder that is merely searched for rollouts may be the temporary folder itself.
    if holder := evidence_holding(replace(request, evidence=()), temporary):
        raise ForensicsError(f"The temporary folder lies inside the evidence at {holder}. Set TMPDIR to another one.")


def _refuse_if_empty(history: History, gaps: Sequence[Gap]) -> None:
    """An analysis of nothing would read as an all-clear."""
    if history.sessions or history.calls or history.passages:
        return
    first = next(iter((*gaps, *history.gaps)), None)
    cause = f" {first.citation.file}: {first.message}" if first else ""
    raise ForensicsError(f"The evidence holds no Codex session.{cause} Give the Codex home that the agent ran with.")


def _out_of_reach(history: History, snapshot: Snapshot, workspaces: Sequence[str], name: str, local: str) -> list[Gap]:
    """A snapshot that says nothing of any workspace was probably meant to be placed elsewhere."""
    if not workspaces or any(snapshot.covers(resolve(snapshot, folder) or folder) for folder in workspaces):
        return []
    folder = paths.native(workspaces[0])
    message = (
        f"{name} holds none of the sessions' working folders, so changes there cannot be checked against it. "
        f"If {folder} was copied, add --map {folder}={local}."
    )
    records: tuple[Session | Turn, ...] = (*history.sessions, *history.turns)
    citation = next(record.citation for record in records if record.cwd)
    return [Gap(kind=GapKind.UNREADABLE, message=message, citation=citation)]
