"""Opening an earlier snapshot of any kind, by what it holds and not by its name."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from parsers import paths
from parsers.records import Citation, Gap, GapKind
from parsers.snapshots.disk import DiskStore
from parsers.snapshots.index import Index, IndexFullError
from parsers.snapshots.interface import Kind, Snapshot
from parsers.snapshots.mounted import MountedSnapshot
from parsers.snapshots.placement import place, wrapped_folders
from parsers.snapshots.store import Mount, SnapshotError, Store, child_key


@contextmanager
def open_snapshot(
    path: Path,
    maps: Sequence[tuple[str, Path]],
    scratch: Path,
    workspaces: Sequence[str] = (),
    after: Snapshot | None = None,
) -> Iterator[MountedSnapshot]:
    """Opens a folder, an archive, a listing or a manifest.

    `maps` pairs original folders with `path`, or with a folder inside it such as `backup.tgz/project`. Without any,
    the snapshot is placed by the sessions' `workspaces` and the disk `after`.
    """
    with ExitStack() as stack:
        index = None if path.is_dir() else _read_index(path, scratch, stack)
        try:
            snapshot = _mounted(path, index, maps, workspaces, after)
        except SnapshotError:
            if not (index and any(gap.kind is GapKind.LIMIT for gap in index.gaps)):
                raise
            snapshot = MountedSnapshot([], [], index.gaps)  # too little was read to place it
        yield snapshot


def _mounted(
    path: Path,
    index: Index | None,
    maps: Sequence[tuple[str, Path]],
    workspaces: Sequence[str],
    after: Snapshot | None,
) -> MountedSnapshot:
    store: Store = index or DiskStore(path)
    gaps = list(index.gaps) if index else []
    if not store.listing(""):
        cause = f" {gaps[0].message}" if gaps else ""
        raise SnapshotError(f"{path} holds no files.{cause} Give another snapshot, or leave --before out.")
    recorded = index.whole if index else None
    if maps:
        mounts: Sequence[Mount] = [_mapped(store, path, original, local, recorded) for original, local in maps]
        whole = [mount.original for mount in mounts]
    else:
        placement = place(store, workspaces, after, absolute=bool(index and index.absolute))
        if placement is None:
            raise SnapshotError(f"It is not clear which folder {path} is a copy of. {_way_out(path, store)}")
        mounts, whole = placement.mounts, _recorded_whole(placement.mounts, recorded)
        if placement.guessed:
            gaps.append(_guess(path, mounts[0].original))
    return MountedSnapshot(mounts, whole, gaps)


def _read_index(path: Path, scratch: Path, stack: ExitStack) -> Index:
    from parsers.snapshots import archive, listing  # a folder needs neither, and they are slow to import

    try:
        index = Index(str(path), path.stat().st_size)
        if not archive.read_archive(path, index, scratch, stack):
            listing.read_listing(path, index)
    except IndexFullError as error:
        index.lose(GapKind.LIMIT, f"The snapshot {error}, and was not read to the end.")
    except OSError as error:
        raise SnapshotError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from None
    return index


def _mapped(store: Store, path: Path, original: str, local: Path, recorded: str | None) -> Mount:
    key = ""
    for name in local.relative_to(path).parts:
        entry = store.lookup(key, name)
        if entry is None or entry.kind is not Kind.FOLDER:
            raise SnapshotError(f"{path} holds no folder {child_key(key, name)}. Correct the --map for {original}.")
        key = child_key(key, name)
    return Mount(paths.canonical(original), store, key or recorded or "")


def _recorded_whole(mounts: Sequence[Mount], key: str | None) -> list[str]:
    """The original paths of the folder that a manifest was made of, unless that was itself a copy of a root."""
    if key is None:
        return []
    holders = [mount for mount in mounts if paths.is_within(f"/{key}", f"/{mount.key}")]
    return [
        paths.canonical(key[len(mount.key) :].strip("/") or ".", mount.original)
        for mount in holders
        if key != mount.key or "/" not in key
    ]


def _way_out(path: Path, store: Store) -> str:
    inside = path.joinpath(*list(wrapped_folders(store))[1:2])
    return f"Keep --before, and add --map ORIGINAL={inside}, where ORIGINAL is that folder's full original path."


def _guess(path: Path, workspace: str) -> Gap:
    message = (
        f"The earlier snapshot was taken to be a copy of {paths.native(workspace)}, the only working folder. "
        "If it is not, say what it is a copy of with --map."
    )
    return Gap(kind=GapKind.NOT_UNDERSTOOD, message=message, citation=Citation(str(path), locator="snapshot"))
