"""The evidence of one request: found, and not yet read."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.errors import ForensicsError
from forensics.evidence.destination import evidence_holding
from forensics.evidence.request import Request, checked
from forensics.evidence.spool import private_folder
from forensics.model import Inputs
from parsers import paths
from parsers.light import light_by_name
from parsers.records import Gap, SourceFile
from parsers.snapshots.folder import LIVE, FolderSnapshot

if TYPE_CHECKING:
    from forensics.evidence.locating import RolloutFile
    from parsers.codex import Home


@light_by_name
class Site:
    request: Request  # with absolute paths
    scratch: Path  # private
    rollouts: tuple["RolloutFile", ...]
    homes: tuple["Home", ...]
    gaps: tuple[Gap, ...]  # of finding the logs
    collection: Path | None = None  # which then holds both the logs and the disk
    collected: FolderSnapshot | None = None  # that disk
    whole: bool = True  # False for a part of the evidence, which need hold no session

    @property
    def size(self) -> int:
        return sum(file.size for file in self.rollouts)

    @property
    def codex_homes(self) -> tuple[str, ...]:
        """Canonical original paths."""
        return tuple(paths.canonical(home.original) for home in self.homes)

    def disk(self, workspaces: Sequence[str], kind: type[FolderSnapshot] = FolderSnapshot) -> FolderSnapshot | None:
        return self.collected or _disk(self.request, workspaces, kind)

    def home_folders(self, kind: type[FolderSnapshot] = FolderSnapshot) -> FolderSnapshot:
        """The Codex homes alone, whose settings can be read even where no disk is given."""
        return kind(None, [(home.original, home.local) for home in self.homes])

    def inputs(self, files: Sequence[SourceFile], repositories: Sequence[str]) -> Inputs:
        request, root = self.request, self.collection or _root(self.request)
        return Inputs(
            files=tuple(replace(file, local_path=str(root)) if self.collection else file for file in files),
            root=None if root is None else root.as_posix() if root == LIVE else str(root),
            before=None if request.before is None else str(request.before),
            maps=tuple((paths.native(original), str(local)) for original, local in request.maps),
            repositories=tuple(sorted(map(paths.native, repositories))),
            since=request.since,
            until=request.until,
            sessions=request.sessions,
        )


@contextmanager
def open_site(request: Request) -> Iterator[Site]:
    # Imported here, since the command line needs `Request` before it knows that there is work to do.
    from forensics.evidence.locating import locate
    from forensics.evidence.unpacking import collection_in, unpack
    from parsers import codex

    request = checked(request)
    collection = collection_in(request)
    refuse_spool_inside_copy(request)
    with private_folder() as scratch:
        located, collected = unpack(collection, scratch) if collection else (locate(request, _disk(request)), None)
        yield Site(
            request=request,
            scratch=scratch,
            rollouts=located.rollouts,
            homes=tuple(codex.read_home(local, original, scratch) for local, original in located.homes),
            gaps=located.gaps,
            collection=collection,
            collected=collected,
        )


def _root(request: Request) -> Path | None:
    return LIVE if request.of_this_machine else request.root


def _disk(
    request: Request, workspaces: Sequence[str] = (), kind: type[FolderSnapshot] = FolderSnapshot
) -> FolderSnapshot | None:
    root = _root(request)
    return kind(root, request.disk_maps, workspaces) if root or request.disk_maps else None


def refuse_spool_inside_copy(request: Request) -> None:
    temporary = Path(tempfile.gettempdir())
    # A folder that is merely searched for rollouts may be the temporary folder itself.
    if holder := evidence_holding(replace(request, evidence=()), temporary):
        raise ForensicsError(f"The temporary folder lies inside the evidence at {holder}. Set TMPDIR to another one.")
