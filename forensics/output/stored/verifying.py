"""Holds a collection or a case against its hashes."""

import os
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.output.stored.hashed_files import file_hash
from forensics.output.stored.manifest import MANIFEST, is_sealed
from forensics.output.stored.reading import read_manifest
from parsers.light import light_by_name
from parsers.snapshots.collection import NewerCollectionError, check_seal, is_collection, open_collection
from parsers.snapshots.store import SnapshotError


@light_by_name
class Verified:
    kind: str  # `case` or `collection`
    sha256: str  # of the collection, or of `case.json`
    problems: list[str]
    notes: list[str]


def verify(path: Path) -> Verified:
    try:
        return _case(path) if path.is_dir() else _collection(path)
    except OSError as error:
        raise ForensicsError(f"{path} cannot be read ({error.strerror}). Give a collection or a case.") from None


def _collection(file: Path) -> Verified:
    file.stat()
    if not is_collection(file):
        raise ForensicsError(f"{file} is not a collection. Give a file that forensics collect wrote, or a case folder.")
    sealed, sha256 = check_seal(file)
    problems, notes = [] if sealed else ["Its bytes do not match the hash at its end."], []
    try:
        with open_collection(file) as collection:
            made = collection.manifest
            notes.append(f"It says that {made.operator} collected it on {made.host} at {made.started}.")
            notes.append(f"Failures that it records: {len(made.failures):,}")
            spoilt = (row for row in collection.listing() if row.member and not collection.is_intact(row))
            problems += [f"The copy of {row.path} does not match its hash." for row in spoilt]
    except SnapshotError as error:
        if sealed or isinstance(error, NewerCollectionError):  # which may be sealed in another way
            raise ForensicsError(str(error)) from None
        problems.append(str(error))
    return Verified(kind="collection", sha256=sha256, problems=problems, notes=notes)


def _case(folder: Path) -> Verified:
    outputs = read_manifest(folder).outputs
    present = {entry.name: entry.is_file(follow_symlinks=False) for entry in list(os.scandir(folder))}
    problems = [
        f"{name} has changed." if present.get(name) else f"{name} is missing, or is no plain file."
        for name, sha256 in outputs.items()
        if not present.get(name) or file_hash(folder / name) != sha256
    ]
    if not is_sealed((folder / MANIFEST).read_bytes()):
        problems.append(f"{MANIFEST} has changed.")
    others = sorted(present.keys() - {MANIFEST, *outputs})
    notes = [f"{name} is no part of the case, and was not checked." for name in others]
    notes.append(f"Files checked: {len(outputs) + 1:,}. {MANIFEST} holds their hashes, and its own.")
    return Verified(kind="case", sha256=file_hash(folder / MANIFEST), problems=problems, notes=notes)
