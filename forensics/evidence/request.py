"""What the user asked to have examined, and the checks that need no reading."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from forensics.errors import ForensicsError
from parsers import paths
from parsers.light import light_by_name
from parsers.snapshots.folder import LIVE

OnProgress = Callable[[str, int, int], None]  # the stage in words, how much is done, and the total


class NoHomeError(ForensicsError):
    """Its advice is for a command that can be given the logs by name."""

    def __str__(self) -> str:
        return " ".join(self.args)  # the problem, and the advice


def no_progress(stage: str, done: int, total: int) -> None:
    """For a caller that shows none."""


@light_by_name
class Request:
    evidence: tuple[Path, ...] = ()
    root: Path | None = None
    before: Path | None = None
    maps: tuple[tuple[str, Path], ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    sessions: tuple[str, ...] = ()
    jobs: int | None = None
    cache: bool = False  # keep the work on a large history in the user's cache folder, and reuse what is there

    @property
    def before_maps(self) -> tuple[tuple[str, Path], ...]:
        """The maps that lead into the earlier snapshot. They say where it belongs, and nothing of the disk."""
        before = self.before and real(self.before)
        return tuple(pair for pair in self.maps if before and real(pair[1]).is_relative_to(before))

    @property
    def disk_maps(self) -> tuple[tuple[str, Path], ...]:
        return tuple(pair for pair in self.maps if pair not in self.before_maps)

    @property
    def of_this_machine(self) -> bool:
        return not (self.evidence or self.root or self.disk_maps)


def real(path: Path) -> Path:
    """Like `Path.resolve`, which raises on a loop of links in some versions of Python."""
    return Path(os.path.realpath(path))


def own_codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def checked(request: Request) -> Request:
    """The same request with absolute local paths and canonical original ones, if it can be carried out."""
    if request.jobs is not None and request.jobs < 1:
        raise ForensicsError(f"--jobs is {request.jobs}. Give 1 or more, or leave it out.")
    if request.since and request.until and request.since > request.until:
        raise ForensicsError("--since is later than --until. Swap them, or leave one out.")
    if request.root:
        require(request.root, "--root", "Give the folder that holds the copy of the disk.", folder=True)
    if request.before:
        require(request.before, "--before", "Give a folder, a tar or zip archive, or a listing.")
        if request.root and real(request.root) == real(request.before):  # no difference would read as no loss
            raise ForensicsError("--before is the same folder as --root. Give an earlier copy, or leave it out.")
    for original, local in request.maps:
        if not original.startswith("/") and not paths.is_windows(original):
            raise ForensicsError(f"--map {original} is not absolute. Give the folder's full original path.")
        if (original, local) in request.disk_maps:
            require(local, f"--map {original}:", "Give the folder that holds its copy.", folder=True)
    return replace(
        request,
        root=request.root and (LIVE if request.root == LIVE else real(request.root)),
        before=request.before and real(request.before),
        maps=tuple((paths.canonical(original), real(local)) for original, local in request.maps),
    )


def require(path: Path, role: str, next_step: str, *, folder: bool = False) -> None:
    try:
        path.stat()
        if path.is_dir():
            os.scandir(path).close()
        elif folder or not path.is_file():
            raise ForensicsError(f"{role} {path} is not a {'folder' if folder else 'file or a folder'}. {next_step}")
    except (FileNotFoundError, NotADirectoryError):
        raise ForensicsError(f"{role} {path} does not exist. {next_step}") from None
    except OSError as error:
        raise ForensicsError(f"{role} {path} cannot be read ({error.strerror}). Check its permissions.") from None
