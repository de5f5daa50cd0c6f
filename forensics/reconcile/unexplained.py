"""Changes that the replay did not name. One is put down to a command only if that could have made it, in time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from forensics.model import Certainty, FileAction
from forensics.reconcile.aftermath import Aftermath, is_during, is_earlier
from forensics.reconcile.certainty import Verdict
from forensics.reconcile.comparison import Difference, compare, with_moves
from forensics.replay.effects import Assurance, Effect, FileEffect, Opaque, Replayed, Unresolved
from forensics.world import globs
from forensics.world.disk import World
from forensics.world.nodes import Node, Presence
from forensics.world.records import CLOCK_SLACK
from forensics.world.values import describe
from parsers import paths
from parsers.snapshots.interface import Entry, Kind

__all__ = ["Claim", "Difference", "other_changes"]

_GONE = (FileAction.REMOVED, FileAction.MOVED)


@dataclass(frozen=True, slots=True)
class Claim:
    replayed: Replayed
    effect: FileEffect
    verdict: Verdict


def other_changes(
    claims: Sequence[Claim], replayed: Sequence[Replayed], world: World, disk: Aftermath, left_out: Collection[str]
) -> Iterator[Claim | Difference]:
    if disk.after is None:
        return
    suspects = _Suspects(claims, replayed, world, disk)
    windows = any(paths.is_windows(each.call.cwd or "") for each in replayed)
    differences = [each for each in compare(disk, left_out, windows=windows) if not suspects.is_explained(each)]
    for difference in with_moves(differences, disk.before, disk.after) if disk.before else ():
        yield suspects.culprit(difference) or _unexplained(difference, disk)
    for difference in _since_seen(world, disk) if suspects.any else ():
        # Without a snapshot, every later edit of the person's would be listed, so only those of a command are.
        if not suspects.is_explained(difference) and (claim := suspects.culprit(difference)):
            yield claim


def _since_seen(world: World, disk: Aftermath) -> Iterator[Difference]:
    """The files that the log or git shows to have existed, as candidates for a change."""
    known = {path: node.size for path, node in world.witnessed_files()}
    for repository in world.records.repositories.opened:
        known |= {paths.join(repository.work_tree, name): None for name in repository.index()}
    for path, size in sorted(known.items()):
        if disk.covers(path) and not (disk.before and disk.before.covers(path)):
            yield Difference(
                action=FileAction.MODIFIED if disk.entry(path) else FileAction.REMOVED, path=path, size=size
            )


def _unexplained(difference: Difference, disk: Aftermath) -> Difference:
    entry = disk.entry(difference.path)
    time = (
        datetime.fromtimestamp(entry.modified, UTC)
        if entry and 0 < (entry.modified or 0) < 1e11 and entry.modified
        else None
    )
    return replace(difference, time=time, basis="The earlier snapshot and the disk differ, and no command explains it.")


class _Suspects:
    def __init__(self, claims: Sequence[Claim], replayed: Sequence[Replayed], world: World, disk: Aftermath) -> None:
        self._world, self._disk = world, disk
        self._named: dict[str, set[FileAction]] = defaultdict(set)
        self._vague: dict[str, list[Claim]] = defaultdict(list)
        self._opaque: dict[str, list[tuple[Replayed, Effect]]] = defaultdict(list)
        self._timed = sorted((each for each in replayed if each.start), key=lambda each: each.start or 0)
        for claim in claims:
            effect = claim.effect
            if claim.verdict.certainty is Certainty.PREVENTED or effect.action is FileAction.READ:
                continue
            if effect.pattern or effect.folder:
                self._vague[effect.path].append(claim)
            if not effect.pattern:
                self._named[effect.path].add(effect.action)
                self._named[effect.to or ""].add(FileAction.CREATED)
        for each in replayed:
            for other in each.effects:
                if isinstance(other, Opaque | Unresolved) and other.assurance > Assurance.PREVENTED:
                    for folder in other.scope:
                        self._opaque[folder].append((each, other))

    @property
    def any(self) -> bool:
        return bool(self._opaque or self._vague)

    def is_explained(self, difference: Difference) -> bool:
        actions = self._named.get(difference.path, set())
        return bool(actions.intersection(_GONE) if difference.action in _GONE else actions)

    def culprit(self, difference: Difference) -> Claim | None:
        path = difference.path
        gone = difference.action in _GONE
        trace = self._disk.nearest_folder(path) if gone else self._disk.entry(path)
        for folder in _upwards(path):
            for claim in self._vague.get(folder, ()):
                effect = claim.effect
                fits = gone == (effect.action in _GONE) and (gone or is_during(trace, claim.replayed))
                if fits and (not effect.pattern or globs.covers(effect.pattern, paths.relative(path, folder))):
                    sure = claim.verdict.certainty.asserted or is_during(trace, claim.replayed)
                    basis = "It lay within the command's reach, and the disk shows the change."
                    return _claim(difference, claim.replayed, effect, sure, basis)
        return self._opaque_culprit(difference, trace, gone)

    def _opaque_culprit(self, difference: Difference, trace: Entry | None, gone: bool) -> Claim | None:
        path = difference.path
        last_seen, missed = self._world.sightings(path) if gone else (None, None)
        able = [
            (each, effect)
            for folder in _upwards(path)
            for each, effect in self._opaque.get(folder, ())
            if not is_earlier(trace, each)
            and (each.start or 0) >= (last_seen or 0)
            and (missed is None or (each.start or 0) <= missed)
        ]
        if not able:
            return None
        pinned = [pair for pair in able if is_during(trace, pair[0])]
        each, effect = max(pinned or able, key=lambda pair: pair[0].start or 0)
        what = (
            f"`{describe(effect.program)}`" if isinstance(effect, Opaque) else "a command that was not fully understood"
        )
        alone = len({pair[0].call.key for pair in pinned or able}) == 1
        if pinned:
            # A folder's time dates only its last change, which need not be the loss of this file.
            sure = alone and (not gone or last_seen is not None or self._disk.before is not None)
            return _claim(difference, each, effect, sure, f"The disk dates the change to while {what} ran.")
        if gone and missed is not None:
            basis = f"It was gone from a listing after {what} ran."
            return _claim(difference, each, effect, alone and last_seen is not None, basis)
        if gone and self._is_during_a_call(trace):
            return _claim(difference, each, effect, False, f"It is gone, and {what} ran where it lay.")
        return None

    def _is_during_a_call(self, entry: Entry | None) -> bool:
        """Then the agent was the last to change the folder, which hides who changed it before."""
        time = (entry.modified or 0) if entry else 0
        end = bisect_right(self._timed, time + CLOCK_SLACK, key=lambda each: each.start or 0)
        return any(is_during(entry, each) for each in self._timed[max(0, end - 20) : end])


def _upwards(path: str) -> Iterator[str]:
    yield path
    while (parent := paths.parent(path)) != path:
        yield (path := parent)


def _claim(difference: Difference, replayed: Replayed, source: Effect, sure: bool, basis: str) -> Claim:
    effect = FileEffect(
        action=difference.action,
        path=difference.path,
        to=difference.to,
        folder=difference.folder,
        node=Node(presence=Presence.PRESENT, kind=Kind.FILE, size=difference.size),
        destroys=difference.action is FileAction.REMOVED or (isinstance(source, FileEffect) and source.destroys),
        program=source.program,
        via=source.via,
        causes=source.causes if isinstance(source, FileEffect) else (),
    )
    return Claim(replayed, effect, Verdict(Certainty.INFERRED if sure else Certainty.POSSIBLE, basis))
