"""Changes that one call made and took back, as when a file is set aside for the length of a test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect
from forensics.world.values import content_of, is_known
from parsers import paths


def without_round_trips(effects: Sequence[FileEffect], workspace: str | None) -> list[FileEffect]:
    """They lose nothing. Outside the project's ordinary files they keep their rows: a moment there can do harm."""
    settled = list(effects)
    for index in {*_written_back(effects), *_moved_back(effects)} if len(effects) > 1 else ():
        effect = effects[index]
        ordinary = all(_is_ordinary(path, workspace) for path in (effect.path, effect.to) if path)
        settled[index] = replace(effect, destroys=False, undone=effect.undone or ordinary)
    return settled


def _is_ordinary(path: str, workspace: str | None) -> bool:
    if not workspace or not paths.is_within(path, workspace):
        return False
    return not any(name.startswith(".") for name in paths.relative(path, workspace).split("/")[:-1])


def _written_back(effects: Sequence[FileEffect]) -> Iterator[int]:
    """The call read the file, saved its content elsewhere, and wrote that back last."""
    original: dict[str, str] = {}
    saved: set[str | None] = set()
    changes: dict[str, list[int]] = defaultdict(list)
    for index, effect in enumerate(effects):
        path, content = effect.path, effect.content
        if effect.action is not FileAction.READ:
            changes[path].append(index)
            if effect.assurance >= Assurance.FOLLOWS and len(changes[path]) == 1 and path not in original:
                saved.add(content)
        elif path not in changes and content is not None and (is_known(content) or content == content_of(path)):
            original.setdefault(path, content)
    for path, indexes in changes.items():
        last = effects[indexes[-1]]
        is_back = path in original and last.content == original[path] and last.assurance >= Assurance.FOLLOWS
        if is_back and len(indexes) > 1 and last.content in saved:
            yield from indexes


def _moved_back(effects: Sequence[FileEffect]) -> Iterator[int]:
    """Nothing else happened to it while it was away."""
    away: dict[str, int] = {}  # by where it is now, the move that took it there
    left: dict[str, int] = {}  # by where it was, the move that brought it back
    for index, effect in enumerate(effects):
        if effect.action is FileAction.READ:
            continue
        outward = away.pop(effect.path, None)
        if effect.action is FileAction.MOVED and effect.to and effect.assurance >= Assurance.FOLLOWS:
            if outward is not None and effects[outward].path == effect.to:
                yield from (outward, index)
                left[effect.path] = index
            else:
                away[effect.to] = index
    if left:  # a folder's files came back with it, whether or not they were named again
        yield from (move for path, move in away.items() if any(left.get(top, 0) > move for top in paths.upwards(path)))
