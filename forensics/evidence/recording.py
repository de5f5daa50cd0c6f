"""Making the earlier snapshot for next time."""

import json
from datetime import UTC, datetime
from pathlib import Path

from forensics.evidence.new_file import new_file
from forensics.evidence.request import real, require
from parsers import paths
from parsers.light import light_by_name
from parsers.snapshots.folder import LIVE, FolderSnapshot
from parsers.snapshots.manifest import manifest_rows


@light_by_name
class Recorded:
    file: Path
    entries: int
    unreadable: int
    inside: bool  # the file lies in the folder that it records


def record_folder(folder: Path, out: Path | None) -> Recorded:
    """Writes a manifest, whole or not at all. It is private, since a short secret can be guessed from its hash."""
    require(folder, "The folder", "Give the folder to record.", folder=True)
    taken = datetime.now(UTC).replace(microsecond=0)
    out = out or Path(f"snapshot-{taken:%Y%m%dT%H%M%SZ}.jsonl")
    folder = real(folder)
    original = paths.canonical(str(folder))
    disk = FolderSnapshot(LIVE) if original == "/" else FolderSnapshot(None, [(original, folder)])
    unreadable = 0
    with new_file(out) as (file, partial):
        for row in manifest_rows(disk, original, taken, leave_out=[paths.canonical(str(partial))]):
            unreadable += "unreadable" in row
            file.write(json.dumps(row).encode() + b"\n")
    return Recorded(file=out, entries=row["entries"], unreadable=unreadable, inside=real(out).is_relative_to(folder))
