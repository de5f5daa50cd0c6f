"""Keeping what the product writes out of the evidence."""

from collections.abc import Callable
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.evidence.request import Request, own_codex_home, real
from parsers.snapshots.folder import LIVE


def refuse_inside_evidence(request: Request, destination: Path, option: str = "--out") -> None:
    """Refuses a destination in copied evidence or in a Codex home. Elsewhere on the live disk is allowed."""
    if holder := evidence_holding(request, destination):
        raise ForensicsError(f"{destination} lies inside the evidence at {holder}. Give {option} a folder outside it.")


def evidence_holding(request: Request, path: Path) -> Path | None:
    path = real(path)
    return next(filter(evidence_test(request), (path, *path.parents)), None)


def evidence_test(request: Request) -> Callable[[Path], bool]:
    """Tells whether a folder is the top of some evidence."""
    copies = [*request.evidence, *(local for _, local in request.maps), request.before, request.root]
    protected = {real(copy) for copy in copies if copy and copy != LIVE}
    if live := request.of_this_machine or request.root == LIVE:
        protected.add(real(own_codex_home()))
    # Compared as files, since a disk may ignore case, and one folder may be mounted twice.
    identities = {_identity(folder) for folder in protected}

    def is_evidence(folder: Path) -> bool:
        identity = _identity(folder)
        return identity is not None and (identity in identities or (live and folder.name == ".codex"))

    return is_evidence


def _identity(path: Path) -> tuple[int, int] | Path | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else path
