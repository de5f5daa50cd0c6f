"""The evidence of one request, opened for as long as the analysis needs it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.errors import ForensicsError
from forensics.evidence.request import OnProgress, Request, no_progress
from forensics.evidence.site import Site, open_site
from forensics.evidence.workspaces import backup_out_of_reach, disk_out_of_reach, workspaces
from forensics.model import Inputs
from parsers.light import light_by_name
from parsers.records import Gap, History, Session, Turn
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Snapshot
from parsers.snapshots.store import SnapshotError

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
            gaps += [*damage, *backup_out_of_reach(before, records)]
            on_progress("Reading the earlier snapshot", 1, 1)
        yield Evidence(
            site=site,
            history=replace(history, gaps=(*history.gaps, *gaps)),
            after=after,
            before=before,
            home_folders=site.home_folders(disk_type),
            repositories=repositories,
        )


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
