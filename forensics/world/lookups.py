"""The answers that the world has given since it last changed there."""

from forensics.world.nodes import Node

_MOST_PATHS = 100_000


class Lookups:
    """It holds a path only together with the folders above it, so a change is followed downwards."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.real: set[str] = set()  # those that resolve to themselves
        self._below: dict[str, set[str]] = {}

    def add(self, folder: str, path: str, node: Node) -> None:
        self.nodes[path] = node
        self._below.setdefault(folder, set()).add(path)

    def forget(self, path: str) -> None:
        """The path, and all beneath it."""
        pending = [path]
        for each in pending:
            self.nodes.pop(each, None)
            self.real.discard(each)
            pending += self._below.pop(each, ())

    def make_room(self) -> None:
        if len(self.nodes) > _MOST_PATHS:
            self.clear()

    def clear(self) -> None:
        self.nodes.clear()
        self.real.clear()
        self._below.clear()
