"""The sessions' working folders, and the gaps where the disk or the backup does not reach them."""

from collections.abc import Sequence

from forensics.evidence.site import Site
from parsers import paths
from parsers.records import Citation, Gap, GapKind, Session, Turn
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Snapshot
from parsers.snapshots.traversal import lock_on, resolve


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


def backup_out_of_reach(backup: Snapshot, records: Sequence[Session | Turn]) -> list[Gap]:
    return _out_of_reach(backup, records, "The earlier snapshot", "SNAPSHOT")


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
