"""Which of some files is newer. A listing in the log is believed before the times that the records hold."""

from collections.abc import Hashable, Sequence

from forensics.world.disk import World
from forensics.world.nodes import Source


def learn_age(world: World, path: str, scale: Hashable, rank: float) -> None:
    """An output ranks the path among others on the same scale: the higher, the newer."""
    world.note(("age", path), (scale, rank, world.records.now))


def ranks_by_time(world: World, paths: Sequence[str]) -> list[float] | None:
    """A number for each path, higher for a newer one. None where their order cannot be told."""
    if len(paths) < 2:
        return [0.0] * len(paths)
    shown = [age for path in paths if (age := _shown_age(world, path))]
    if len({scale for scale, _ in shown}) == 1 and len(set(shown)) == len(paths):
        return [rank for _, rank in shown]
    nodes = [world.node(path) for path in paths]
    times = [node.modified for node in nodes if node.modified is not None]
    # An archive rounds times to seconds, and what one call wrote has that call's time: such ties hide an order.
    rough = [node.modified for node in nodes if node.written_by or (node.modified or 0) % 1 == 0]
    return times if len(times) == len(paths) and len(set(rough)) == len(rough) else None


def _shown_age(world: World, path: str) -> tuple[Hashable, float] | None:
    noted, node = world.noted(("age", path)), world.node(path)
    if noted is None or node.source is Source.AGENT:
        return None
    scale, rank, then = noted
    return None if then and node.modified and node.modified > then else (scale, rank)
