"""The evidence of one request, opened for as long as the analysis needs it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.errors import ForensicsError
from forensics.evidence.request import OnProgress, Request, no_progress
from forensics.evidence.site import Site, open_site
from forensics.model import Inputs
from parsers import paths
from parsers.light import light_by_name
from parsers.records import Citation, Gap, GapKind, History, Session, Turn
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Snapshot
from parsers.snapshots.store import SnapshotError
from parsers.snapshots.traversal import lock_on, resolve

if TYPE_CHECKING:
    from parsers.git import Repositories


@light_by_name
class Evidence:
    site: Site
    history: History  # its gaps include those of finding the logs and of reading the snapshots
    after: Snapshot | None
    before: Snapshot | None
    home_folders: Snapshot
    repositories: "Repositories"

    @property
    def request(self) -> Request:
        return self.site.request

    @property
    def codex_homes(self) -> tuple[str, ...]:
        return self.site.codex_homes

    def inputs(self) -> Inputs:
        """What was examined. Repositories are opened on demand, so ask for this last."""
        return self.site.inputs(self.history.sources, [each.work_tree for each in self.repositories.opened])


@contextmanager
def open_evidence(
    request: Request, on_progress: OnProgress = no_progress, disk_type: type[FolderSnapshot] = FolderSnapshot
) -> Iterator[Evidence]:
    with open_site(request) as site, read_evidence(site, on_progress, disk_type) as evidence:
        yield evidence


@contextmanager
def read_evidence(
    site: Site, on_progress: OnProgress = no_progress, disk_type: type[FolderSnapshot] = FolderSnapshot
) -> Iterator[Evidence]:
    """Its texts and snapshots can be read until the block ends."""
    from forensics.evidence.reading import read_history
    from parsers.git import Repositories
    from parsers.git.watched import WatchedRepositories

    request, history, gaps = site.request, read_history(site, on_progress), list(site.gaps)
    records: tuple[Session | Turn, ...] = (*history.sessions, *history.turns)
    after, before = site.disk(workspaces(records), disk_type), None
    if site.whole:
        _refuse_if_empty(history, gaps)
        gaps += disk_out_of_reach(site, after, records)
    repositories = (Repositories if site.whole else WatchedRepositories)(after, site.scratch)
    with closing(repositories), ExitStack() as stack:
        if request.before:
            on_progress("Reading the earlier snapshot", 0, 1)
            before, damage = _open_before(stack, request.before, request, site.scratch, workspaces(records), after)
            gaps += [*damage, *_out_of_reach(before, records, "The earlier snapshot", "SNAPSHOT")]
            on_progress("Reading the earlier snapshot", 1, 1)
        yield Evidence(
            site=site,
            history=replace(history, gaps=(*history.gaps, *gaps)),
            after=after,
            before=before,
            home_folders=site.home_folders(disk_type),
            repositories=repositories,
        )


def workspaces(records: Sequence[Session | Turn]) -> list[str]:
    return sorted(set(map(paths.canonical, {record.cwd for record in records if record.cwd})))


def disk_out_of_reach(site: Site, disk: FolderSnapshot | None, records: Sequence[Session | Turn]) -> list[Gap]:
    if not disk or site.collected:
        return []
    message = (
        "This working folder cannot be read, or is a link that leads out of the evidence, "
        "so changes there cannot be checked against the disk."
    )
    shut = (folder for folder in workspaces(records) if _is_shut(disk, folder))
    gaps = [Gap(kind=GapKind.UNREADABLE, message=message, citation=Citation(paths.native(each))) for each in shut]
    return gaps or _out_of_reach(disk, records, "The copy of the disk", "FOLDER")


def _is_shut(disk: FolderSnapshot, folder: str) -> bool:
    target = resolve(disk, folder)
    return target is None or (target != folder and not disk.covers(target)) or lock_on(disk, target) is not None


def _open_before(
    stack: ExitStack, path: Path, request: Request, scratch: Path, folders: Sequence[str], after: Snapshot | None
) -> tuple[Snapshot, Sequence[Gap]]:
    from parsers.snapshots.opening import open_snapshot

    try:
        snapshot = stack.enter_context(open_snapshot(path, request.before_maps, scratch, folders, after))
    except SnapshotError as error:
        raise ForensicsError(str(error)) from None
    return snapshot, snapshot.gaps


def _refuse_if_empty(history: History, gaps: Sequence[Gap]) -> None:
    """An analysis of nothing would read as an all-clear."""
    if history.sessions or history.calls or history.passages:
        return
    first = next(iter((*gaps, *history.gaps)), None)
    cause = f" {first.citation.file}: {first.message}" if first else ""
    raise ForensicsError(f"The evidence holds no Codex session.{cause} Give the Codex home that the agent ran with.")


def _out_of_reach(snapshot: Snapshot, records: Sequence[Session | Turn], name: str, local: str) -> list[Gap]:
    """A snapshot that says nothing of any workspace was probably meant to be placed elsewhere."""
    folders = workspaces(records)
    if not folders or any(snapshot.covers(resolve(snapshot, folder) or folder) for folder in folders):
        return []
    folder = paths.native(folders[0])
    message = (
        f"{name} holds none of the sessions' working folders, so changes there cannot be checked against it. "
        f"If {folder} was copied, add --map {folder}={local}."
    )
    citation = next(record.citation for record in records if record.cwd)
    return [Gap(kind=GapKind.UNREADABLE, message=message, citation=citation)]
