"""How a name is spelled on a file system that ignores case."""

import unicodedata
from collections import defaultdict
from collections.abc import Container

from forensics.world.records import Records


class Spellings:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._recorded: dict[str, dict[str, list[str]]] = {}  # at this moment, by folder and folded name
        self._stored: dict[tuple[str, str], tuple[str, ...]] = {}  # likewise, at any moment, where folding changes them

    def begin(self) -> None:
        self._recorded.clear()

    def add(self, folder: str, name: str) -> None:
        if (key := folded(name)) != name and name not in (known := self._stored.get((folder, key), ())):
            self._stored[folder, key] = (*known, name)

    def of(self, folder: str, name: str, overlaid: Container[str], *, may_differ: bool) -> str:
        """`overlaid` are the names that the replay holds. With `may_differ`, two recorded spellings are two files."""
        if may_differ and self._records.has_name(folder, name):
            return name
        key = folded(name)
        alike = [] if self._records.empty else self._recorded_in(folder).get(key, [])
        if name in alike and (may_differ or len(alike) == 1):
            return name
        stored = [each for each in (key, *self._stored.get((folder, key), ())) if each in overlaid]
        return min(stored or alike, default=name)

    def _recorded_in(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._recorded:
            self._recorded[folder] = defaultdict(list)
            for each in self._records.names_after(folder) | self._records.names(folder):
                self._recorded[folder][folded(each)].append(each)
        return self._recorded[folder]


def folded(name: str) -> str:
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()
