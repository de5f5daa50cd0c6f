"""Finds what was filed under the folders above a path, where a history has too many folders to try each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from parsers import paths

T = TypeVar("T")


class ByFolder(Generic[T]):
    def __init__(self, filed: Iterable[tuple[str, T]]) -> None:
        self._filed: dict[str, list[tuple[str, T]]] = defaultdict(list)
        for folder, item in filed:
            self._filed[_key(folder)].append((folder, item))

    def above(self, path: str) -> Iterator[T]:
        """Of the path itself too. Paths are canonical."""
        for each in paths.upwards(path):
            yield from (item for folder, item in self._filed.get(_key(each), ()) if paths.is_within(path, folder))


def _key(folder: str) -> str:
    return folder.lower().rstrip("/")
