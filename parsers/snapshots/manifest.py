"""The product's own snapshot, in JSON Lines. The last line shows that the file is whole.

{"snapshot": "rollout-forensics", "format": 1, "covers": "/home/a/site", "taken": "2026-01-02T03:04:05+00:00"}
{"path": "src", "kind": "folder", "modified": 1767323045.5, "mode": 493}
{"path": "src/a.py", "kind": "file", "size": 5, "modified": 1767323045.5, "mode": 420, "sha256": "9f86..."}
{"entries": 2}
"""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from parsers import paths
from parsers.format_number import format_problem
from parsers.records import GapKind
from parsers.snapshots.index import Index, Member, key_of
from parsers.snapshots.interface import Entry, Kind, Snapshot
from parsers.snapshots.lines import plausible
from parsers.snapshots.store import SnapshotError
from parsers.snapshots.traversal import walk

FORMAT = 1
_NAME = "rollout-forensics"
_HEADER = re.compile(rf'\s*\{{.*"snapshot":\s*"{_NAME}"')
_NO_SUCH_NAME = "\0"
_KINDS = {kind.value: kind for kind in Kind}

Row = dict[str, Any]


def manifest_rows(snapshot: Snapshot, folder: str, taken: datetime, leave_out: Iterable[str] = ()) -> Iterator[Row]:
    """Rows for `json.dumps`, whose escapes carry names that are not UTF-8."""
    yield {"snapshot": _NAME, "format": FORMAT, "covers": paths.native(folder), "taken": taken.isoformat()}
    left_out = frozenset(leave_out)
    count = 0
    for path, entry in walk(snapshot, folder):
        if path in left_out:
            continue
        digest = snapshot.digest(path) if entry.kind is Kind.FILE else None
        unlisted = entry.kind is Kind.FOLDER and not snapshot.covers(paths.join(path, _NO_SUCH_NAME))
        row = {
            "path": paths.relative(path, folder),
            "kind": entry.kind.value,
            "size": entry.size,
            "modified": entry.modified,
            "mode": entry.mode,
            "target": entry.target,
            "sha256": digest,
            "unreadable": unlisted or (entry.kind is Kind.FILE and digest is None) or None,
        }
        count += 1
        yield {key: value for key, value in row.items() if value is not None}
    yield {"entries": count}


def is_header(line: str) -> bool:
    return bool(_HEADER.match(line))


def read_manifest(lines: Iterator[tuple[int, str]], index: Index) -> None:
    folder = _covered_folder(next(lines)[1], index.file)
    index.add(Member(folder, Entry(Kind.FOLDER)))
    index.whole = key_of(folder)
    count, promised = 0, None
    for number, line in lines:
        try:
            row = json.loads(line)
            if "path" not in row:
                promised = row["entries"]
            else:
                index.add(plausible(_member(row, folder)), number)
                count += 1
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            index.lose(GapKind.DAMAGED, "This line of the snapshot cannot be read.", number)
    if count != promised and index.complete:
        index.lose(GapKind.DAMAGED, "The snapshot was cut short, or lines were taken out of it.")


def _covered_folder(line: str, file: str) -> str:
    try:
        header = json.loads(line)
        if problem := format_problem(header, FORMAT):
            raise SnapshotError(f"The snapshot {file} {problem}")
        return plausible(Member(paths.canonical(header["covers"]), Entry(Kind.FOLDER))).name
    except (ValueError, KeyError, TypeError, RecursionError):
        raise SnapshotError(f"The first line of {file} is damaged. Give another copy of the snapshot.") from None


def stored_kind(name: object) -> Kind:
    """One that a later release added is still something that was at the path."""
    if not isinstance(name, str):
        raise TypeError(name)
    return _KINDS.get(name, Kind.OTHER)


def _member(row: Row, folder: str) -> Member:
    entry = Entry(
        stored_kind(row["kind"]),
        int(row["size"]) if "size" in row else None,
        float(row["modified"]) if "modified" in row else None,
        str(row["target"]) if "target" in row else None,
        int(row["mode"]) if "mode" in row else None,
    )
    digests = {"sha256": row["sha256"]} if "sha256" in row else None
    return Member(paths.join(folder, row["path"]), entry, digests, unreadable=bool(row.get("unreadable")))
