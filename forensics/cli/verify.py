"""`forensics verify`: check a collection or a case against its hashes."""

import argparse
import os
from pathlib import Path

from forensics.cli.analyze import local_path
from forensics.errors import ForensicsError
from forensics.output.inert import visible

_CHANGED = 1
_EXAMPLES = """\
examples:
  forensics verify laptop.zip
  forensics verify case"""
_MEANING = """\
Matching hashes show that nothing was damaged or edited by accident. Whoever
can change the files can also write new hashes: only the SHA-256 above, held
against one that was noted elsewhere at the time, rules that out. No hash shows
who made this or when, or that the logs were true and complete beforehand."""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "verify",
        help="check a collection or a case against its hashes",
        description="Check a collection or a case against its hashes.\nThe status is 1 if it has changed.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("path", type=local_path, metavar="PATH", help="a collection, or a case folder")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    path: Path = arguments.path
    try:
        problems, facts = _case(path) if path.is_dir() else _collection(path)
    except OSError as error:
        raise ForensicsError(f"{path} cannot be read ({error.strerror}). Give a collection or a case.") from None
    print(visible(f"FAILED: {path} is not as it was written." if problems else f"OK: {path} matches its hashes."))
    for line in (*problems, *facts):
        print(f"  {visible(line)}")
    print(f"\n{_MEANING}")
    return _CHANGED if problems else 0


def _collection(file: Path) -> tuple[list[str], list[str]]:
    from parsers.snapshots.collection import check_seal, is_collection, open_collection
    from parsers.snapshots.store import SnapshotError

    file.stat()
    if not is_collection(file):
        raise ForensicsError(f"{file} is not a collection. Give a file that forensics collect wrote, or a case folder.")
    sealed, sha256 = check_seal(file)
    problems, facts = [] if sealed else ["Its bytes do not match the hash at its end."], []
    try:
        with open_collection(file) as collection:
            made = collection.manifest
            facts.append(f"It says that {made.operator} collected it on {made.host} at {made.started}.")
            facts.append(f"Failures that it records: {len(made.failures):,}")
            spoilt = (row for row in collection.listing() if row.member and not collection.is_intact(row))
            problems += [f"The copy of {row.path} does not match its hash." for row in spoilt]
    except SnapshotError as error:
        if sealed:
            raise ForensicsError(str(error)) from None
        problems.append(str(error))
    return problems, [*facts, f"SHA-256: {sha256}"]


def _case(folder: Path) -> tuple[list[str], list[str]]:
    from forensics.output.destination import file_hash
    from forensics.output.manifest import MANIFEST, is_sealed
    from forensics.output.reading import read_manifest

    outputs = read_manifest(folder).outputs
    present = {entry.name: entry.is_file(follow_symlinks=False) for entry in list(os.scandir(folder))}
    problems = [
        f"{name} has changed." if present.get(name) else f"{name} is missing, or is no plain file."
        for name, sha256 in outputs.items()
        if not present.get(name) or file_hash(folder / name) != sha256
    ]
    if not is_sealed((folder / MANIFEST).read_bytes()):
        problems.append(f"{MANIFEST} has changed.")
    facts = [
        f"{name} is no part of the case, and was not checked." for name in sorted(present.keys() - {MANIFEST, *outputs})
    ]
    facts.append(f"Files checked: {len(outputs) + 1:,}. {MANIFEST} holds their hashes, and its own.")
    return problems, [*facts, f"SHA-256 of {MANIFEST}: {file_hash(folder / MANIFEST)}"]
