"""The names in an archive or a listing, held in memory as a store."""

import hashlib
import re
from collections.abc import Callable, Mapping

from parsers.light import light
from parsers.records import Citation, Gap, GapKind
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.store import child_key

MAX_ENTRIES = 5_000_000
ALWAYS_INDEXED = 100_000
BYTES_PER_ENTRY = 8  # of the file, however it is compressed
MAX_NAME = 4096  # characters in a whole path, as in Linux
MAX_REPEATS = 50_000  # beyond two for each distinct name
_MAX_GAPS = 20
_DRIVE = re.compile(r"([A-Za-z]):(?:[\\/]|$)")
_IMPLIED_FOLDER = Entry(Kind.FOLDER)
_DIGEST_SIZES = {"md5": 16, "sha1": 20, "sha224": 28, "sha256": 32, "sha384": 48, "sha512": 64}
ALGORITHM_BY_LENGTH = {2 * size: name for name, size in _DIGEST_SIZES.items()}


class IndexFullError(Exception):
    """It ends the reading. What was read until then stands."""


@light
class Member:
    """One name, as an archive or a listing gives it."""

    name: str
    entry: Entry
    digests: Mapping[str, str] | None = None  # in hex, by algorithm
    read: Callable[[], bytes | None] | None = None
    same_as: str | None = None  # the earlier name that it is a hard link to
    unreadable: bool = False  # a folder whose contents were not recorded


class Index:
    """Filled once by a reader, and from then on a `Store`."""

    def __init__(self, file: str, size: int) -> None:
        self.file = file
        self.most_entries = min(MAX_ENTRIES, max(ALWAYS_INDEXED, size // BYTES_PER_ENTRY))
        self.gaps: list[Gap] = []
        self.absolute = False  # its names say where they were
        self.whole: str | None = None  # the key of a folder that it is known to hold all of
        self.complete = True
        self._folders: dict[str, dict[str, Entry]] = {"": {}}
        self._digests: dict[str, dict[str, bytes]] = {}
        self._readers: dict[str, Callable[[], bytes | None]] = {}
        self._unreadable: set[str] = set()
        self._top_walked = False
        self._size = 0
        self._repeats = 0

    def add(self, member: Member, line: int | None = None) -> None:
        key = key_of(member.name)
        if key is None:
            self.note(GapKind.DAMAGED, "A name that is too long, or leads out through `..`, was left out.", line)
            self.skip()
            return
        if not self._size and key:
            self.absolute = member.name.startswith("/") or bool(_DRIVE.match(member.name))
        if member.unreadable:
            self._unreadable.add(key)
        # `tar c *` and `sha256sum *.csv` pick from the top. Only a walk yields the top itself, or hidden names in it.
        self._top_walked = self._top_walked or key[:1] in ("", ".")
        if not key:
            self.skip()
            return
        folder, _, name = key.rpartition("/")
        siblings = self._folders.get(folder) or self._imply(folder)
        if name not in siblings:
            self._grow()
        else:  # a later copy replaces an earlier one
            self.skip()
            if self._readers.pop(key, None) or member.read:
                for digests in self._digests.values():
                    digests.pop(key, None)
        siblings[name] = member.entry
        if member.read:
            self._readers[key] = member.read
        for algorithm, digest in (member.digests or {}).items():
            self._digests.setdefault(algorithm, {})[key] = bytes.fromhex(digest)
        if member.same_as and (source := key_of(member.same_as)):
            self._share(source, key)

    def skip(self) -> None:
        """Counts a member that adds no name. A bomb can hold millions of them in a few kilobytes."""
        self._repeats += 1
        if self._repeats > MAX_REPEATS + 2 * self._size:
            raise IndexFullError(f"repeats the same names more than {MAX_REPEATS:,} times")

    def note(self, kind: GapKind, message: str, line: int | None = None) -> None:
        if len(self.gaps) < _MAX_GAPS:
            citation = Citation(self.file, line, None if line else "snapshot")
            self.gaps.append(Gap(kind=kind, message=message, citation=citation))

    def lose(self, kind: GapKind, cause: str, line: int | None = None) -> None:
        """Some names are lost, so the absence of one no longer means anything."""
        self.complete = False
        self.note(kind, f"{cause} A file that this snapshot lacks may still have existed.", line)

    def lookup(self, folder: str, name: str) -> Entry | None:
        return self.listing(folder).get(name)

    def listing(self, folder: str) -> Mapping[str, Entry]:
        return self._folders.get(folder, {})

    def is_complete(self, folder: str) -> bool:
        return self.complete and folder not in self._unreadable and (bool(folder) or self._top_walked)

    def content(self, key: str, limit: int) -> bytes | None:
        read, entry = self._readers.get(key), self._entry(key)
        return read() if read and entry and (entry.size or 0) <= limit else None

    def digest(self, key: str, algorithm: str) -> str | None:
        if recorded := self._digests.get(algorithm, {}).get(key):
            return recorded.hex()
        data = read() if (read := self._readers.get(key)) else None
        return None if data is None else hashlib.new(algorithm, data, usedforsecurity=False).hexdigest()

    def _entry(self, key: str) -> Entry | None:
        folder, _, name = key.rpartition("/")
        return self.lookup(folder, name)

    def _imply(self, key: str) -> dict[str, Entry]:
        """A folder that was not listed itself. One that was listed as a link stays a link, and hides its contents."""
        names = []
        while key not in self._folders:
            key, _, name = key.rpartition("/")
            names.append(name)
        for name in reversed(names):
            self._folders[key].setdefault(name, _IMPLIED_FOLDER)
            key = child_key(key, name)
            self._folders[key] = {}
            self._grow(1 + len(key) // 100)  # deep keys cost more, and one name can imply thousands
        return self._folders[key]

    def _share(self, source: str, key: str) -> None:
        if (entry := self._entry(source)) and entry.kind is Kind.FILE:
            folder, _, name = key.rpartition("/")
            self._folders[folder][name] = entry
            if source in self._readers:
                self._readers[key] = self._readers[source]
            for digests in self._digests.values():
                if source in digests:
                    digests[key] = digests[source]

    def _grow(self, entries: int = 1) -> None:
        self._size += entries
        if self._size > self.most_entries:
            raise IndexFullError(f"has more than {self.most_entries:,} entries")


def key_of(name: str) -> str | None:
    """Where a name lies when laid out like a root. None for one that cannot be placed."""
    if drive := _DRIVE.match(name):
        name = f"{drive[1].upper()}/" + name[drive.end() :].replace("\\", "/")
    names = [part for part in name.split("/") if part not in ("", ".")]
    return None if ".." in names or len(name) > MAX_NAME else "/".join(names)
