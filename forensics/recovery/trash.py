"""Removed files that wait in a trash folder. Each system's trash is one function in `_TRASHES`."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar
from urllib.parse import unquote

from forensics.recovery.recycle_bin import read_note
from parsers import paths
from parsers.light import light
from parsers.records import Citation, Gap, GapKind
from parsers.snapshots.interface import Entry, Kind, Snapshot
from parsers.text import decode

Parsed = TypeVar("Parsed")

_PATH = re.compile(r"^Path *= *([^\r\n\0]+)", re.MULTILINE | re.IGNORECASE)
_LARGEST_NOTE = 1 << 16
_UNREAD = "This part of the trash cannot be read, or is a link, so files that wait there may be missed."
_UNUSABLE = "This note of the trash {}, so the item that it describes, {}, was not matched to a lost file."


@light
class Trashed:
    place: str  # on the disk
    time: float | None = None  # None where the trash records neither the time nor the original folder


class Trash:
    def __init__(self, disk: Snapshot) -> None:
        self.disk = disk
        self.gaps: list[Gap] = []
        self.notes = lru_cache(maxsize=None)(self._notes)
        self.recycled = lru_cache(maxsize=None)(self._recycled)
        self.children = lru_cache(maxsize=4096)(self._children)
        self.names = lru_cache(maxsize=4096)(disk.names)

    def holding(self, path: str, home: str | None) -> list[Trashed]:
        """The items that may be this file or folder."""
        return [item for look in _TRASHES for item in look(self, path, home)]

    def _children(self, folder: str) -> Mapping[str, Entry]:
        children = self.disk.children(folder)
        entry = None if children else self.disk.entry(folder)
        if entry and (entry.kind in (Kind.LINK, Kind.OTHER) or not self.disk.covers(paths.join(folder, "any"))):
            self.gaps.append(Gap(kind=GapKind.UNREADABLE, message=_UNREAD, citation=Citation(paths.native(folder))))
        return children

    def _notes(self, trash: str, volume: str) -> dict[str, list[Trashed]]:
        found: dict[str, list[Trashed]] = {}
        for name, entry in sorted(self.children(f"{trash}/info").items()):
            place = f"{trash}/files/{name.removesuffix('.trashinfo')}"
            if name.endswith(".trashinfo") and (path := self._read(f"{trash}/info/{name}", place, _original_path)):
                # `DeletionDate` is in an unrecorded time zone.
                found.setdefault(paths.canonical(path, volume), []).append(Trashed(place, entry.modified))
        return found

    def _recycled(self, drive: str) -> dict[str, list[Trashed]]:
        """By the original path in lower case. Each user has a folder; on FAT and exFAT there is only the bin."""
        found: dict[str, list[Trashed]] = {}
        bins = [drive + name for name in sorted(self.children(drive)) if name.lower() == "$recycle.bin"]
        users = [f"{top}/{name}" for top in bins for name in sorted(self.children(top)) if name.startswith("S-")]
        for folder in (*bins, *users):
            for name in sorted(name for name in self.children(folder) if name.startswith("$I")):
                place = f"{folder}/$R{name[2:]}"
                note = self._read(f"{folder}/{name}", place, read_note)
                if note and self.disk.entry(place):  # restoring an item leaves its note behind
                    found.setdefault(note[0].lower(), []).append(Trashed(place, note[1]))
        return found

    def _read(self, note: str, item: str, parse: Callable[[bytes], Parsed | None]) -> Parsed | None:
        content = self.disk.content(note, _LARGEST_NOTE)
        parsed = None if content is None else parse(content)
        if parsed is None and self.disk.entry(item):
            kind, fault = (GapKind.UNREADABLE, "cannot be read") if content is None else (GapKind.DAMAGED, "is damaged")
            message = _UNUSABLE.format(fault, paths.native(item))
            self.gaps.append(Gap(kind=kind, message=message, citation=Citation(paths.native(note))))
        return parsed


def _original_path(trashinfo: bytes) -> str | None:
    line = _PATH.search(decode(trashinfo))
    return unquote(line[1], errors="surrogateescape") if line else None


def _freedesktop(trash: Trash, path: str, home: str | None) -> Iterator[Trashed]:
    """The home's trash, and that of each volume, by the freedesktop.org Trash specification."""
    if home:
        yield from trash.notes(f"{home}/.local/share/Trash", f"{home}/.local/share").get(path, ())
    folder = path
    while folder != (folder := paths.parent(folder)):
        shared = [f".Trash/{user}" for user in trash.children(paths.join(folder, ".Trash")) if user.isdecimal()]
        for name in sorted([*trash.names(folder, ".Trash-*"), *shared]):
            yield from trash.notes(paths.join(folder, name), folder).get(path, ())


def _macos(trash: Trash, path: str, home: str | None) -> Iterator[Trashed]:
    """A name that is taken gets a number or the time of day."""
    folders = [f"{home}/.Trash"] if home else []
    if volume := re.match(r"/Volumes/[^/]+", path):
        folders = [f"{volume[0]}/.Trashes/{user}" for user in trash.children(f"{volume[0]}/.Trashes")]
    name = paths.basename(path)
    stem, dot, ending = name.rpartition(".") if "." in name[1:] else (name, "", "")
    for folder in folders:
        for each, entry in sorted(trash.children(folder).items()):
            if each.startswith(stem) and entry.kind is not Kind.LINK:
                suffix = each[len(stem) :].replace(dot + ending, "") if dot else each[len(stem) :]
                if each == name or (dot + ending in each and re.fullmatch(r" \d[\d.\-]*(?:\s[AP]M)?", suffix)):
                    yield Trashed(f"{folder}/{each}")


def _windows(trash: Trash, path: str, home: str | None) -> Iterator[Trashed]:
    if paths.is_windows(path):
        yield from trash.recycled(paths.split(path)[0]).get(path.lower(), ())


_TRASHES: Sequence[Callable[[Trash, str, str | None], Iterator[Trashed]]] = (_freedesktop, _macos, _windows)
