"""A recording is one compressed listing, `NAME.jsonl.xz`. Its name is the seed of its credentials."""

import base64
import json
import lzma
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from samples.listing import ENCODERS, Entry, read_entries, write_tree
from tests.lab.errors import LabError
from tests.lab.storage import databases
from tests.lab.storage.compression import zstd

RECORDINGS = Path(__file__).parents[1] / "recordings"
SUFFIX = ".jsonl.xz"

_ENCODERS = {
    **ENCODERS,
    "zstd": zstd.compress,
    "sqlite": databases.as_database,
    "sqlite-wal": databases.as_write_ahead_log,
}


def name_of(recording: Path) -> str:
    return recording.name.removesuffix(SUFFIX)


def find(folder: Path = RECORDINGS, globs: Sequence[str] = ()) -> list[Path]:
    recordings, chosen = list(folder.glob(f"*{SUFFIX}")), set()
    for glob in globs or ["*"]:
        matching = {recording for recording in recordings if fnmatchcase(name_of(recording), glob)}
        if not matching:
            raise LabError(f"no recording in {folder} is named {glob}")
        chosen |= matching
    return sorted(chosen)


def load(recording: Path) -> list[Entry]:
    return read_entries(lzma.decompress(recording.read_bytes()), recording.parent)


def unpack(recording: Path, case: Path) -> None:
    """Writes `disk/`, `before/` and `truth.json` into `case`."""
    write_tree(name_of(recording), load(recording), case, _ENCODERS)


def save(name: str, entries: Sequence[Entry], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}{SUFFIX}").write_bytes(lzma.compress(json_lines(map(row_of, entries))))


def row_of(entry: Entry) -> dict[str, Any]:
    row = {name: value for name, value in asdict(entry).items() if value is not None}
    if content := row.pop("content"):
        try:
            row["text"] = content.decode()
        except UnicodeDecodeError:
            row["base64"] = base64.b64encode(content).decode()
    return row


def json_lines(rows: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()
