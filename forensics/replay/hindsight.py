"""What a later call shows of an earlier one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from forensics.model import Cause, FileAction
from forensics.replay.effects import Assurance, Effect, FileEffect, Replayed, StashDropped

_DROPPED = Cause(code="stash-dropped", text="`git stash` put it away, and that stash was later dropped unapplied.")


def with_hindsight(replayed: Sequence[Replayed]) -> Iterator[Replayed]:
    """What a stash took from the working files is a loss once that stash has been dropped."""
    lost: dict[str, set[str]] = defaultdict(set)
    for each in replayed:
        for effect in each.effects:
            if isinstance(effect, StashDropped) and effect.assurance >= Assurance.FOLLOWS:
                lost[effect.stashed_by] |= effect.paths
    for each in replayed:
        paths = lost.get(each.call.key)
        yield replace(each, effects=tuple(_as_loss(effect, paths) for effect in each.effects)) if paths else each


def _as_loss(effect: Effect, paths: set[str]) -> Effect:
    if not isinstance(effect, FileEffect) or effect.program != "git" or effect.path not in paths:
        return effect
    taken = effect.action in (FileAction.MODIFIED, FileAction.REMOVED)
    return replace(effect, destroys=True, causes=(*effect.causes, _DROPPED)) if taken else effect
