"""Writing a collection, whole or not at all."""

import getpass
import hashlib
import json
import os
import platform
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from forensics.errors import ForensicsError
from forensics.evidence.destination import refuse_inside_evidence
from forensics.evidence.new_file import explained, new_file
from forensics.evidence.opening import Evidence, open_evidence
from forensics.evidence.request import OnProgress, Request
from forensics.evidence.selection import Selection, Take
from forensics.release import VERSION
from parsers import paths
from parsers.light import light_by_name
from parsers.plain_files import open_plain
from parsers.snapshots import collection
from parsers.snapshots.folder import LIVE
from parsers.snapshots.index import MAX_ENTRIES
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.watched import WatchedSnapshot

_ABOUT = b"Evidence collected by rollout-forensics. It holds secrets. Check it with: forensics verify FILE\n"
_LARGEST_HASHED = 1 << 30

Row = dict[str, Any]


@light_by_name
class Collected:
    manifest: collection.Manifest
    sha256: str
    entries: int
    copied: int
    withheld: int


def collect(
    root: Path | None,
    out: Path,
    analyse: Callable[[Evidence], object],
    on_progress: OnProgress,
    *,
    with_credentials: bool,
) -> Collected:
    """`analyse` is run for the questions that it asks of the disk."""
    request, started = Request(root=root), _now()
    refuse_inside_evidence(request, out)
    with new_file(out) as (file, partial), open_evidence(request, on_progress, WatchedSnapshot) as evidence:
        failures = [(gap.citation.file, gap.message) for gap in evidence.site.gaps]
        try:
            analyse(evidence)
        except Exception as error:  # noqa: BLE001 - evidence must be saved even if it cannot be analysed
            message = f"The replay stopped ({type(error).__name__}), so folders and repositories may be left out."
            failures.append((evidence.codex_homes[0] if evidence.codex_homes else "/", message))
        assert isinstance(evidence.after, WatchedSnapshot)
        selection = Selection(evidence, evidence.after, with_credentials=with_credentials)
        # Explained here, or a full disk would be taken for that of the temporary folder.
        with (
            explained(out),
            zipfile.ZipFile(file, "w") as archive,
            tempfile.TemporaryFile(dir=partial.parent) as listing,
        ):
            archive.writestr(collection.MARKER, _ABOUT)
            writer = _Writer(archive, selection, failures)
            digest = hashlib.sha256()
            for row in writer.rows(leave_out=partial):
                line = json.dumps(row).encode() + b"\n"  # its escapes carry names that are not UTF-8
                digest.update(line)
                listing.write(line)
                on_progress("Collecting", 0, 1)
            size = listing.tell()
            listing.seek(0)
            with _member(archive, collection.LISTING, size) as member:
                shutil.copyfileobj(listing, member)
            manifest = collection.Manifest(
                format=collection.FORMAT,
                version=VERSION,
                operator=_operator(),
                host=platform.node(),
                started=started,
                finished=_now(),
                root=str(evidence.request.root or LIVE),
                with_credentials=with_credentials,
                homes=sorted(selection.homes),
                rollouts=sorted(selection.rollouts),
                repositories=sorted(selection.repositories),
                failures=[{"path": paths.canonical(path), "message": text} for path, text in dict.fromkeys(failures)],
                listing_sha256=digest.hexdigest(),
            )
            with _member(archive, collection.MANIFEST, 0) as member:
                member.write(json.dumps(asdict(manifest), indent=2).encode() + b"\n")
            archive.comment = collection.SEAL + b"0" * collection.SEAL_DIGITS
        with explained(out):
            sha256 = _seal(file)
    counts = writer.counts
    return Collected(
        manifest=manifest, sha256=sha256, entries=counts["path"], copied=counts["member"], withheld=counts["withheld"]
    )


class _Writer:
    def __init__(self, archive: zipfile.ZipFile, selection: Selection, failures: list[tuple[str, str]]) -> None:
        self.counts: Counter[str] = Counter()  # of the rows that have each field
        self._archive, self._selection, self._disk, self._failures = archive, selection, selection.disk, failures

    def rows(self, leave_out: Path) -> Iterator[Row]:
        for path, entry, opened in self._selection.walk():
            folder = self._disk.local(paths.parent(path))
            local = folder / paths.basename(path) if folder and paths.parent(path) != path else folder
            if local == leave_out:
                continue
            row: Row = {"path": path, "kind": entry.kind.value, "size": entry.size, "mode": entry.mode}
            row |= {"target": entry.target, **_times(local, entry)}
            if opened:
                row["complete"] = self._is_complete(path, local) or None
            elif entry.kind is Kind.FILE and local:
                row |= self._file(path, entry, local)
            row = {name: value for name, value in row.items() if value is not None}
            self.counts.update(row.keys())
            if self.counts["path"] > MAX_ENTRIES:
                raise ForensicsError(f"The affected folders hold over {MAX_ENTRIES:,} entries. Image the disk instead.")
            yield row

    def _is_complete(self, folder: str, local: Path | None) -> bool:
        if local and not os.access(local, os.R_OK | os.X_OK):
            self._failures.append((folder, "This folder could not be read when the evidence was collected."))
        # A copy of a whole system vouches for most names at its top, but not for these.
        names = ("\0", "tmp", "Users") if folder == "/" else ("\0",)
        return all(self._disk.covers(paths.join(folder, name)) for name in names)

    def _file(self, path: str, entry: Entry, local: Path) -> Row:
        take = self._selection.take(path)
        if take is Take.WITHHELD:
            return {"withheld": True}
        if take is Take.CONTENT:
            return self._copy(path, local)
        if take is Take.NAME or (entry.size or 0) > _LARGEST_HASHED:
            return {}
        if not (digest := self._disk.digest(path)):
            self._failures.append((path, "This file could not be read when the evidence was collected."))
        return {"sha256": digest}

    def _copy(self, path: str, local: Path) -> Row:
        try:
            source = open_plain(local)
        except OSError as error:
            self._failures.append((path, f"This file could not be collected ({error.strerror})."))
            return {}
        name, digest, size = f"content/{self.counts['path']}", hashlib.sha256(), 0
        with source:
            before = os.fstat(source.fileno())
            wanted = before.st_size  # a log may grow for ever
            with _member(self._archive, name, wanted) as member:
                while size < wanted and (block := self._read(source, min(collection.BLOCK, wanted - size), path)):
                    digest.update(block)
                    size += member.write(block)
            after = os.fstat(source.fileno())
        if (after.st_size, after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
            self._failures.append((path, "This file changed while it was collected, so its copy may be inconsistent."))
        elif size < wanted:
            return {}
        return {"size": size, "sha256": digest.hexdigest(), "member": name}

    def _read(self, source: IO[bytes], size: int, path: str) -> bytes:
        try:
            return source.read(size)
        except OSError as error:
            self._failures.append((path, f"This file could not be collected ({error.strerror})."))
            return b""


def _times(local: Path | None, entry: Entry) -> Row:
    """The time of change is that of the listing that was read, should the folder have changed again since."""
    if entry.modified is None:
        return {}
    try:
        if local and (status := local.lstat()).st_mtime == entry.modified:
            return {"modified_ns": status.st_mtime_ns, "ctime_ns": status.st_ctime_ns}
    except OSError:
        pass
    return {"modified_ns": round(entry.modified * 1e9)}


def _member(archive: zipfile.ZipFile, name: str, size: int) -> IO[bytes]:
    info = zipfile.ZipInfo(name)  # private once unpacked, and dated 1980: real times are in the listing
    info.compress_type, info.file_size = zipfile.ZIP_DEFLATED, size
    return archive.open(info, "w")


def _seal(file: IO[bytes]) -> str:
    digest = collection.hash_before_seal(file)
    digits = digest.hexdigest().encode()
    file.seek(-len(digits), os.SEEK_END)
    file.write(digits)
    digest.update(digits)
    return digest.hexdigest()


def _operator() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError, ImportError):  # an account with no name, as in a container
        user = "unknown"
    return f"{os.environ['SUDO_USER']} (as {user})" if os.environ.get("SUDO_USER") else user


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
