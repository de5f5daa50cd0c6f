"""How much the present call has listed, with each folder counted once."""

from collections.abc import Mapping

from forensics.world.nodes import Node


class NamesListed:
    def __init__(self) -> None:
        self.found = self.made = 0  # the names that were there without the agent, and its own
        self._folders: set[str] = set()

    @property
    def folders(self) -> int:
        return len(self._folders)

    def add(self, folder: str, nodes: Mapping[str, Node]) -> None:
        if folder not in self._folders:
            self._folders.add(folder)
            made = sum([node.made_by_agent for node in nodes.values()])
            self.made += made
            self.found += len(nodes) - made
