"""The entries of a fleet's folder: their names, what each is, and whether it has changed."""

import hashlib
import os
import re
import stat
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.evidence.homes import has_rollout_name, is_codex_home
from forensics.evidence.request import Request, real, require
from forensics.output.stored.destination import CLUTTER

_LONGEST_FOLDER_NAME = 100
_UNSAFE = re.compile(r"[^A-Za-z0-9_.@+-]+|\A[.@+-]|\.\Z|\A(?i:con|prn|aux|nul|com\d|lpt\d)(?=\.|\Z)")
_USER_FOLDERS = frozenset({"home", "Users", "root"})
_TAIL = 128  # a collection ends with the hash of all that comes before


@dataclass(frozen=True, slots=True, kw_only=True)
class Machine:
    name: str
    folder: str  # of its case: unique, and safe on any file system
    entry: Path


def list_machines(fleet: Path) -> list[Machine]:
    next_step = "Give a folder with one collection, disk or Codex home for each machine."
    require(fleet, "The fleet", next_step, folder=True)
    fleet = real(fleet)
    entries = sorted(entry.name for entry in fleet.iterdir() if entry.name not in CLUTTER)
    if not entries:
        raise ForensicsError(f"{fleet} is empty. {next_step}")
    if ".codex" in entries or is_codex_home(fleet):
        raise ForensicsError(f"{fleet} holds one machine's logs. {next_step} For one, use forensics analyze.")
    short = {entry: re.sub(r"(?i)(?<=.)\.zip\Z", "", entry) for entry in entries}
    uses = Counter(name.casefold() for name in short.values())
    machines = []
    for entry in entries:
        ambiguous = uses[short[entry].casefold()] > 1
        name = entry if ambiguous else short[entry]
        folder = _UNSAFE.sub("_", name)[:_LONGEST_FOLDER_NAME]
        if ambiguous or folder != name:  # no plain name has a tilde
            folder += "~" + hashlib.sha256(os.fsencode(entry)).hexdigest()[:16]
        machines.append(
            Machine(name=name.encode(errors="backslashreplace").decode(), folder=folder, entry=fleet / entry)
        )
    return machines


def request_for(entry: Path) -> Request:
    """A folder is a disk, unless it is a Codex home, a user's folder that holds one, or a folder of rollouts."""
    require(entry, "The evidence", "Put a collection, a disk or a Codex home in its place.")
    if entry.is_dir():
        names = {each.name for each in entry.iterdir()}
        users_folder = ".codex" in names and names.isdisjoint(_USER_FOLDERS)
        if not (users_folder or any(map(has_rollout_name, names)) or is_codex_home(entry)):
            return Request(root=entry, jobs=1)
    return Request(evidence=(entry,), jobs=1)


def stamp(entry: Path) -> str:
    """Changes when anything in the evidence does, without reading it all.

    A program can put a file's time of modification back, but not its time of change. Windows keeps no such time.
    """
    digest = hashlib.sha256()
    pending = [str(entry)]
    while pending:
        path = pending.pop()
        try:
            status = os.lstat(path)
            facts = status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            digest.update(ascii((path, facts)).encode())
            if stat.S_ISDIR(status.st_mode):
                with os.scandir(path) as found:
                    pending += sorted(each.path for each in found)
        except OSError as error:
            digest.update(ascii((path, error.errno)).encode())
    if entry.is_file():
        with entry.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
            digest.update(file.read())
    return digest.hexdigest()
