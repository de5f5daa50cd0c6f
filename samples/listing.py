"""A recorded tree of files as JSON Lines, with placeholders for credentials. README.md describes the fields."""

import base64
import json
import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from samples.planted import fill

Encoders = Mapping[str, Callable[[bytes], bytes]]
ENCODERS: Encoders = {"zlib": zlib.compress}


@dataclass(frozen=True, kw_only=True)
class Entry:
    path: str  # a folder's ends in a slash
    mtime_ns: int
    mode: int | None = None
    link: str | None = None
    encoder: str | None = None  # what turns `content`, once it is filled in, into the file's bytes
    content: bytes = b""


def read_entries(listing: bytes, folder: Path) -> list[Entry]:
    """`folder` holds the files that the listing names."""
    entries = []
    for row in map(json.loads, listing.splitlines()):
        if "file" in row:
            content = (folder / row.pop("file")).read_bytes()
        elif "base64" in row:
            content = base64.b64decode(row.pop("base64"))
        else:
            content = row.pop("text", "").encode()
        entries.append(Entry(**row, content=content))
    return entries


def write_tree(recording: str, entries: Sequence[Entry], root: Path, encoders: Encoders = ENCODERS) -> None:
    for entry in entries:
        path = root / entry.path
        if entry.path.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
        elif entry.link:
            path.symlink_to(entry.link)
        else:
            content = fill(recording, entry.content)
            path.write_bytes(encoders[entry.encoder](content) if entry.encoder else content)
    for entry in reversed(entries):  # afterwards, since a write changes its folder's time and needs its permission
        path = root / entry.path
        os.utime(path, ns=(entry.mtime_ns, entry.mtime_ns), follow_symlinks=not entry.link)
        if entry.mode is not None:
            path.chmod(entry.mode)
