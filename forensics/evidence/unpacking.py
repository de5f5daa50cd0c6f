"""A collection given as evidence: its logs, its disk, and what it lacks."""

from collections.abc import Sequence
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.evidence.locating import Located, RolloutFile
from forensics.evidence.request import Request, real
from parsers import paths
from parsers.records import Citation, Gap, GapKind, SourceFile
from parsers.snapshots.collected import CollectedSnapshot
from parsers.snapshots.collection import Manifest, check_seal, is_collection, open_collection
from parsers.snapshots.interface import Kind
from parsers.snapshots.store import SnapshotError


def collection_in(request: Request) -> Path | None:
    if request.before and is_collection(request.before):
        raise ForensicsError(f"{request.before} is a collection. Give it as the evidence, and not as --before.")
    file = next(filter(is_collection, request.evidence), None)
    if file and (len(request.evidence) > 1 or request.root or request.disk_maps):
        raise ForensicsError(f"{file} is a collection, with its own logs and disk. Give it alone, or with --before.")
    return file and real(file)


def unpack(file: Path, scratch: Path) -> tuple[Located, CollectedSnapshot]:
    try:
        with open_collection(file) as collection:
            manifest, disk = collection.manifest, CollectedSnapshot(collection, real(scratch) / "collection")
        sealed, _ = check_seal(file)
    except SnapshotError as error:
        raise ForensicsError(str(error)) from None
    except OSError as error:
        raise ForensicsError(f"{file} cannot be unpacked ({error.strerror}). Set TMPDIR to a disk with room.") from None
    gaps = _gaps(file, manifest, disk, sealed=sealed)
    rollouts = []
    for path in manifest.rollouts:
        if (local := disk.local(path)) and local.is_file():
            rollouts.append(RolloutFile(local, paths.native(path), local.stat().st_size))
        else:
            gaps.append(_gap(GapKind.MISSING, path, "The collection lacks this rollout, so its session is left out."))
    homes = tuple((local, paths.native(path)) for path in manifest.homes if (local := disk.local(path)))
    return Located(rollouts=tuple(rollouts), homes=homes, gaps=tuple(gaps)), disk


def _gaps(file: Path, manifest: Manifest, disk: CollectedSnapshot, *, sealed: bool) -> list[Gap]:
    listed = [row for row in disk.rows if row.entry.kind is Kind.FILE and row.entry.size and not row.member]
    withheld = sum(row.withheld for row in listed)
    lacks = (
        f"This collection lists {len(listed):,} files without their content"
        + (f", {withheld:,} of them left out for holding credentials" if withheld else "")
        + ", and says nothing of folders that it does not list. Credentials in those files cannot be traced, "
        "nor can anything be recovered from them: for that, analyse the disk."
    )
    whole = Citation(str(file), locator="collection")
    gaps = [Gap(kind=GapKind.UNREADABLE, message=lacks, citation=whole)]
    if not sealed:
        message = "This collection has changed since it was made. Run forensics verify on it."
        gaps.insert(0, Gap(kind=GapKind.DAMAGED, message=message, citation=whole))
    spoilt = "The collection's copy of this file is damaged, or cannot be unpacked here, and was not used."
    gaps += [_gap(GapKind.DAMAGED, path, spoilt) for path in disk.spoilt]
    return gaps + [_gap(GapKind.UNREADABLE, each["path"], each["message"]) for each in manifest.failures]


def _gap(kind: GapKind, path: str, message: str) -> Gap:
    return Gap(kind=kind, message=message, citation=Citation(paths.native(path)))


def require_same_logs(file: Path, sources: Sequence[SourceFile]) -> None:
    """Refuses a collection that is not the one that a case was made from."""
    next_step = "Put it back as it was, or analyse the evidence again."
    if not is_collection(file):
        raise ForensicsError(f"The collection {file} is no longer there. {next_step}")
    try:
        with open_collection(file) as collection:
            held = {row.sha256 for row in collection.listing() if row.member}
    except SnapshotError as error:
        raise ForensicsError(str(error)) from None
    if any(source.sha256 not in held for source in sources):
        raise ForensicsError(f"{file} has changed since it was analysed. {next_step}")
