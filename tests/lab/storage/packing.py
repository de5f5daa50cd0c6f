"""Lists a case folder without credentials, and without the files and prose of Codex and git."""

import re
import sqlite3
import stat
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from samples.listing import Entry
from tests.lab.errors import LabError
from tests.lab.storage import databases
from tests.lab.storage.compression import zstd
from tests.lab.storage.concealing import Concealer
from tests.lab.storage.vendor_text import strip_lines
from tests.lab.truth import Truth

_PARTS = ("before", "disk", "truth.json")
_LEFT_OUT = re.compile(
    r"""/home/dev/(\.cache|\.npm|\.local/share/powershell)$
      | /home/dev/\.codex/(skills|plugins|cache|\.?tmp|models_cache\.json|[^/]*\.sqlite-shm)$
      | \.git/(description|hooks/[^/]*\.sample)$""",
    re.VERBOSE,
)
_LOOSE_OBJECT = re.compile(r"/objects/[0-9a-f]{2}/[0-9a-f]{38,}$")
_ROLLOUT = re.compile(r"/rollout-[^/]*\.jsonl(\.zst)?$")
_STORE = re.compile(r"/\.codex/[^/]*\.sqlite(-wal)?$")


def list_case(recording: str, case: Path, own_text: str = "") -> list[Entry]:
    """`own_text` is the scenario's settings, which may give the agent developer messages."""
    concealer = Concealer(recording, Truth.from_json((case / "truth.json").read_bytes()).credentials)
    entries = (_entry(case, path, own_text) for part in _PARTS for path in _walk(case / part))
    return [replace(entry, content=concealer.conceal(entry.content)) for entry in entries]


def _walk(path: Path) -> Iterator[Path]:
    if not _LEFT_OUT.search(path.as_posix()):
        yield path
        if path.is_dir() and not path.is_symlink():
            for child in sorted(path.iterdir()):
                yield from _walk(child)


def _entry(case: Path, path: Path, own_text: str) -> Entry:
    name, status = path.relative_to(case).as_posix(), path.lstat()
    entry = Entry(path=name, mtime_ns=status.st_mtime_ns, mode=stat.S_IMODE(status.st_mode))
    if path.is_symlink():
        return replace(entry, mode=None, link=str(path.readlink()))
    if path.is_dir():
        return replace(entry, path=f"{name}/")
    if not path.is_file():
        raise LabError(f"{name} is neither a file, a folder nor a link")
    try:
        encoder, content = _decoded(name, path, own_text)
    except (sqlite3.DatabaseError, zlib.error, zstd.ZstdError):  # damage is kept as it is, for the audit to judge
        encoder, content = None, path.read_bytes()
    return replace(entry, encoder=encoder, content=content)


def _decoded(name: str, file: Path, own_text: str) -> tuple[str | None, bytes]:
    """The content in a form in which credentials can be found, and the encoder that turns it back."""
    content = file.read_bytes()
    if not content:
        return None, content
    if _LOOSE_OBJECT.search(name):
        return "zlib", zlib.decompress(content)
    if rollout := _ROLLOUT.search(name):
        if rollout[1]:
            return "zstd", strip_lines(zstd.decompress(content), own_text)
        return None, strip_lines(content, own_text)
    if store := _STORE.search(name):
        rows, log = databases.dump(file.with_suffix(".sqlite")), file.with_suffix(".sqlite-wal")
        if store[1]:
            return "sqlite-wal", rows
        return "sqlite", databases.EMPTY if log.exists() and log.stat().st_size else rows
    if name.endswith(".git/info/exclude"):
        return None, re.sub(rb"(?m)^#.*\n", b"", content)
    return None, content
