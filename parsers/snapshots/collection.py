"""The file that `forensics collect` writes: a zip with a manifest, a listing, numbered contents and a closing seal.

docs/custody.md specifies it. Every later release must open it, so a field keeps its meaning, and readers ignore those
that they do not know. No member's name is ever used as a path.
"""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from parsers.format_number import format_problem, is_newer
from parsers.light import light_by_name
from parsers.snapshots.compression import MAX_RATIO, unpacking_limit
from parsers.snapshots.index import MAX_ENTRIES
from parsers.snapshots.interface import Entry
from parsers.snapshots.manifest import stored_kind
from parsers.snapshots.store import SnapshotError

FORMAT = 1
MARKER = "rollout-forensics-collection"  # the first member, by which even a file that was cut short is known
MANIFEST, LISTING = "manifest.json", "listing.jsonl"
SEAL = b"rollout-forensics sha256:"  # the zip's comment: this, and the hash of every byte before the hash
SEAL_DIGITS = 64
BLOCK = 1 << 20
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
    TypeError,
    ArithmeticError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)
_FIRST_NAME_AT = 30
_LARGEST_MANIFEST = 256 << 20
_ALWAYS_PARSED = 16 << 20  # JSON takes far more time and memory than contents do
_MOST_RATIOS = {MANIFEST: 20, LISTING: MAX_RATIO}  # of each, to the whole file
_LONGEST_ROW = 1 << 20
_ROOT = re.compile(r"/|[A-Z]:/")

_Value = TypeVar("_Value")


@light_by_name
class Manifest:
    format: int
    version: str  # of the release that wrote it
    operator: str
    host: str
    started: str
    finished: str
    root: str
    with_credentials: bool
    homes: list[str]  # canonical paths, as are all others
    rollouts: list[str]
    repositories: list[str]
    failures: list[dict[str, str]]  # each a `path` and a `message`
    listing_sha256: str


@light_by_name
class Listed:
    path: str
    entry: Entry
    complete: bool  # a folder, all of whose names are listed
    sha256: str | None
    member: str | None  # that holds its content
    withheld: bool


def is_collection(file: Path) -> bool:
    """By either end, so that damage to one is reported as damage."""
    try:
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            if stream.read(_FIRST_NAME_AT + len(MARKER))[_FIRST_NAME_AT:] == MARKER.encode():
                return True
            stream.seek(-len(SEAL) - SEAL_DIGITS, 2)
            return stream.read(len(SEAL)) == SEAL
    except OSError:
        return False


def hash_before_seal(stream: IO[bytes]) -> "hashlib._Hash":
    """Leaves the stream at the seal's digits."""
    left = stream.seek(0, 2) - SEAL_DIGITS
    stream.seek(0)
    digest = hashlib.sha256()
    while left > 0 and (block := stream.read(min(left, BLOCK))):
        digest.update(block)
        left -= len(block)
    return digest


def check_seal(file: Path) -> tuple[bool, str]:
    """Whether the seal holds, and the SHA-256 of the whole file."""
    with file.open("rb") as stream:
        digest = hash_before_seal(stream)
        expected, written = digest.hexdigest().encode(), stream.read()
    digest.update(written)
    return expected == written, digest.hexdigest()


class NewerCollectionError(SnapshotError):
    """Nothing is known of it, not even whether it is whole."""


class DamagedError(SnapshotError):
    def __init__(self, file: Path, what: str) -> None:
        super().__init__(f"The collection {file} is damaged: {what}. Get another copy of it.")


@contextmanager
def open_collection(file: Path) -> Iterator["Collection"]:
    try:
        archive = zipfile.ZipFile(file)
    except DAMAGE:
        raise DamagedError(file, "it was cut short, or its index cannot be read") from None
    with archive:
        yield Collection(file, archive)


class Collection:
    def __init__(self, file: Path, archive: zipfile.ZipFile) -> None:
        self.file, self._archive = file, archive
        self._room = unpacking_limit(file)
        try:
            with self._open(MANIFEST) as stream:
                self.manifest = _manifest(json.loads(stream.read(_LARGEST_MANIFEST)), file)
        except DAMAGE:
            raise DamagedError(file, "its manifest cannot be read") from None

    def listing(self) -> list[Listed]:
        """All of it or an error, since a lost row would look like a lost file."""
        rows: dict[str, Listed] = {}
        digest = hashlib.sha256()
        try:
            with self._open(LISTING) as stream:
                while line := stream.readline(_LONGEST_ROW):
                    digest.update(line)
                    if (row := _listed(json.loads(line))).path in rows:
                        raise DamagedError(self.file, "its listing repeats a path")
                    rows[row.path] = row
                    if len(rows) > MAX_ENTRIES:
                        raise SnapshotError(f"{self.file} has over {MAX_ENTRIES:,} entries. Analyse the disk instead.")
        except DAMAGE:
            raise DamagedError(self.file, f"row {len(rows) + 1:,} of its listing cannot be read") from None
        if digest.hexdigest() != self.manifest.listing_sha256:
            raise DamagedError(self.file, "its listing does not match its hash")
        return list(rows.values())

    def is_intact(self, row: Listed, copy_to: IO[bytes] | None = None) -> bool:
        """Whether a file's content is there and matches its hash. An error in writing the copy is raised."""
        digest = hashlib.sha256()
        for block in self._blocks(row.member or ""):
            if block is None:
                return False
            digest.update(block)
            if copy_to:
                copy_to.write(block)
        return digest.hexdigest() == row.sha256

    def _blocks(self, member: str) -> Iterator[bytes | None]:
        try:
            with self._open(member) as stream:
                while block := stream.read(BLOCK):
                    yield block
        except DAMAGE:
            yield None

    def _open(self, member: str) -> IO[bytes]:
        info = self._archive.getinfo(member)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without a bound
            raise ValueError(member)
        self._room -= info.file_size
        ratio = _MOST_RATIOS.get(member)
        if self._room < 0 or (ratio and info.file_size > max(_ALWAYS_PARSED, ratio * self.file.stat().st_size)):
            raise SnapshotError(f"{self.file} unpacks to far more than evidence does. Analyse the disk instead.")
        return self._archive.open(info)


def divide(path: str) -> tuple[str, list[str]]:
    """The root and the names of a path that is canonical. Any other is a `ValueError`."""
    root = _ROOT.match(path)
    names = path[root.end() :].split("/") if root and path != root[0] else []
    if not root or "\0" in path or any(name in ("", ".", "..") for name in names):
        raise ValueError(path)
    return root[0], names


def _manifest(data: Any, file: Path) -> Manifest:
    if problem := format_problem(_typed(data, dict), FORMAT):
        raise (NewerCollectionError if is_newer(data, FORMAT) else SnapshotError)(f"The collection {file} {problem}")
    texts = ("version", "operator", "host", "started", "finished", "root", "listing_sha256")
    fields: dict[str, Any] = {name: _typed(data[name], str) for name in texts}
    fields |= {name: list(map(_path, _typed(data[name], list))) for name in ("homes", "rollouts", "repositories")}
    failures = [{name: _typed(each[name], str) for name in ("path", "message")} for each in data["failures"]]
    return Manifest(format=data["format"], with_credentials=bool(data["with_credentials"]), failures=failures, **fields)


def _listed(data: Any) -> Listed:
    def optional(name: str, kind: type[_Value]) -> _Value | None:
        return _typed(data[name], kind) if name in data else None

    path, modified = _path(data["path"]), optional("modified_ns", int)
    seconds = None if modified is None else modified // 10**9 + modified % 10**9 * 1e-9  # as `os.stat` rounds it
    kind = stored_kind(data["kind"])
    return Listed(
        path=path,
        entry=Entry(kind, optional("size", int), seconds, optional("target", str), optional("mode", int)),
        complete=data.get("complete") is True,
        sha256=optional("sha256", str),
        member=optional("member", str),
        withheld=data.get("withheld") is True,
    )


def _path(value: object) -> str:
    divide(path := _typed(value, str))
    return path


def _typed(value: object, kind: type[_Value]) -> _Value:
    if not isinstance(value, kind):
        raise TypeError(kind)
    return value
