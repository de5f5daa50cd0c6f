"""The answers that the world has given since it last changed there."""

from collections.abc import Container

from forensics.world.nodes import Node
from parsers import paths

_MOST_PATHS = 100_000


class Lookups:
    """It holds a path only together with the folders above it, so a change is followed downwards."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.real: set[str] = set()  # those that resolve to themselves
        self._below: dict[str, set[str]] = {}
        self._vacant: set[str] = set()

    def add(self, folder: str, path: str, node: Node) -> None:
        self.nodes[path] = node
        self._below.setdefault(folder, set()).add(path)
        if not node.exists:
            self._vacant.add(path)

    def forget_vacant(self) -> None:
        """The paths at which nothing was found."""
        while self._vacant:
            self.forget(self._vacant.pop())

    def forget(self, path: str) -> None:
        """The path, and all beneath it."""
        pending = [path]
        for each in pending:
            self.nodes.pop(each, None)
            self.real.discard(each)
            self._vacant.discard(each)
            pending += self._below.pop(each, ())

    def make_room(self) -> None:
        if len(self.nodes) > _MOST_PATHS:
            self.clear()

    def clear(self) -> None:
        self.nodes.clear()
        self.real.clear()
        self._below.clear()
        self._vacant.clear()


def longest_start(path: str, known: Container[str]) -> tuple[str, list[str]]:
    """The longest start of a path that is known, or else its root, and the other names, last first."""
    start, names = path, list[str]()
    while start not in known:
        start, _, name = start.rpartition("/")
        if not (start and name):
            start, names = paths.split(path)
            return start, names[::-1]
        names.append(name)
    return start, names
