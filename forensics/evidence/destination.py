"""Keeping what the product writes out of the evidence."""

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
    copies = [*request.evidence, *(local for _, local in request.maps), request.before, request.root]
    protected = {real(copy) for copy in copies if copy and copy != LIVE}
    if request.of_this_machine or request.root == LIVE:
        protected.add(real(own_codex_home()))
        protected.update(folder for folder in (path, *path.parents) if folder.name == ".codex")
    # Compared as files, since a disk may ignore case, and one folder may be mounted twice.
    identities = {_identity(folder) for folder in protected} - {None}
    return next((folder for folder in (path, *path.parents) if _identity(folder) in identities), None)


def _identity(path: Path) -> tuple[int, int] | Path | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else path
