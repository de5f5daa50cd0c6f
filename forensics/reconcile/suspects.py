"""Which command could have made a change that the replay did not name, and whether the times allow it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from forensics.model import Certainty, FileAction
from forensics.reconcile.aftermath import Aftermath, is_during, is_earlier
from forensics.reconcile.certainty import Claim, Verdict
from forensics.reconcile.comparison import Difference
from forensics.reconcile.unclear_commands import Chances, Suspect
from forensics.replay.effects import Assurance, FileEffect, Opaque, Replayed, Unresolved
from forensics.world import globs
from forensics.world.disk import World
from forensics.world.nodes import Node, Presence
from forensics.world.records import CLOCK_SLACK
from forensics.world.values import describe
from parsers import paths
from parsers.snapshots.interface import Entry, Kind

_GONE = (FileAction.REMOVED, FileAction.MOVED)
_BRIEF = 60.0  # seconds; during a longer call, the person may well have worked on the same files
_OVERLAPPING_CALLS = 20
_FOLDERS_REMEMBERED = 1024
_KEPT_BY_OTHER_PROGRAMS = re.compile(r"/(?:\.[^/]+|Library|AppData|snap|var|run|proc)/")


class Suspects:
    def __init__(self, claims: Sequence[Claim], replayed: Sequence[Replayed], world: World, disk: Aftermath) -> None:
        self._world, self._disk = world, disk
        self._named: set[str] = set()
        self._named_as_gone: set[str] = set()
        self._vague: dict[str, list[Claim]] = defaultdict(list)
        self._renamed_in: set[tuple[str, str]] = set()  # each call, with a folder whose names it is known to change
        self._timed = sorted((each for each in replayed if each.start), key=lambda each: each.start or 0)
        self._busy: dict[tuple[str, str], bool] = {}
        for claim in claims:
            effect = claim.effect
            if claim.verdict.certainty is Certainty.PREVENTED or effect.action is FileAction.READ:
                continue
            if effect.pattern or effect.folder:
                self._vague[effect.path].append(claim)
            if not effect.pattern:
                (self._named_as_gone if effect.action in _GONE else self._named).add(effect.path)
                self._named.add(effect.to or "")
                self._renamed_in.add((claim.replayed.call.key, paths.parent(effect.path)))
        unclear: dict[str, dict[str, Suspect]] = defaultdict(dict)
        for each in replayed:
            for unknown in _unknowns(each):
                for folder in unknown.scope:
                    unclear[folder].setdefault(each.call.key, (each, unknown))
        self._opaque = {folder: Chances(list(by_call.values())) for folder, by_call in unclear.items()}
        # The files of one folder have the same suspects.
        self._scopes_from = lru_cache(_FOLDERS_REMEMBERED)(self._find_scopes)
        self._nearest_from = lru_cache(_FOLDERS_REMEMBERED)(self._find_nearest)

    @property
    def any(self) -> bool:
        return bool(self._opaque or self._vague)

    def is_explained(self, difference: Difference) -> bool:
        path = difference.path
        return path in self._named_as_gone or (path in self._named and difference.action not in _GONE)

    def culprit(self, difference: Difference) -> Claim | None:
        if not self.any:
            return None
        path, gone = difference.path, difference.action in _GONE
        trace = self._disk.nearest_folder(path) if gone else self._disk.entry(path)
        scopes = (path, *self._scopes_from(paths.parent(path)))
        for folder in scopes:
            for claim in self._vague.get(folder, ()):
                effect, each = claim.effect, claim.replayed
                in_time = self._could_have(each, difference, trace) if gone else is_during(trace, each)
                covered = not effect.pattern or globs.covers_path(folder, effect.pattern, path)
                if in_time and covered and path not in effect.spared and gone == (effect.action in _GONE):
                    sure = claim.verdict.certainty.asserted or is_during(trace, each)
                    basis = "It lay within the command's reach, and the disk shows the change."
                    return self._claim(difference, (each, effect), sure, basis)
        return self._opaque_culprit(difference, trace, [self._opaque[each] for each in scopes if each in self._opaque])

    def _find_scopes(self, folder: str) -> list[str]:
        return [each for each in paths.upwards(folder) if each in self._vague or each in self._opaque]

    def _find_nearest(self, folder: str) -> str:
        return next(each for each in paths.upwards(folder) if self._disk.entry(each) or paths.parent(each) == each)

    def _could_have(self, replayed: Replayed, difference: Difference, trace: Entry | None) -> bool:
        last_seen, missed = self._sightings(difference)
        start = replayed.start or 0
        return not is_earlier(trace, replayed) and (last_seen or 0) <= start <= (missed or start)

    def _sightings(self, difference: Difference) -> tuple[float | None, float | None]:
        return self._world.sightings(difference.path) if difference.action in _GONE else (None, None)

    def _opaque_culprit(self, difference: Difference, trace: Entry | None, near: Sequence[Chances]) -> Claim | None:
        path, gone = difference.path, difference.action in _GONE
        last_seen, missed = self._sightings(difference)
        during = (suspect for chances in near for suspect in chances.during(trace))
        pinned = [suspect for suspect in during if self._could_have(suspect[0], difference, trace)]
        if not pinned and not _KEPT_BY_OTHER_PROGRAMS.search(path) and difference.action is not FileAction.CREATED:
            # A scope is only where a program is likeliest to reach.
            pinned = [
                (each, unknown)
                for each in self._running_at(trace)
                for unknown in _unknowns(each)
                if _may_write(each, path) and self._could_have(each, difference, trace)
            ]
        # Only a file that is gone can have been changed at another time than its trace tells.
        able = pinned or [suspect for each in near if gone for suspect in each.last_two(trace, last_seen, missed)]
        if not able:
            return None
        each, effect = suspect = max(able, key=lambda suspect: suspect[0].start or 0)
        what = f"`{describe(effect.program)}`" if isinstance(effect, Opaque) else "an unclear command"
        alone = len({other.call.key for other, _ in able}) == 1
        if pinned:
            brief = (each.end or 0) - (each.start or 0) <= _BRIEF
            sure = alone and brief and (not gone or last_seen is not None or not self._has_other_reason(path, each))
            basis = f"{'Its folder' if gone else 'It'} last changed while {what} ran."
            return self._claim(difference, suspect, sure, basis)
        if missed is not None:
            basis = f"It was gone from a listing after {what} ran."
            return self._claim(difference, suspect, alone and last_seen is not None, basis)
        # If the agent was the last to change the folder, that hides who changed it before.
        if self._running_at(trace):
            return self._claim(difference, suspect, False, f"It is gone, and {what} ran where it lay.")
        return None

    def _running_at(self, entry: Entry | None) -> list[Replayed]:
        time = (entry.modified or 0) if entry else 0
        end = bisect_right(self._timed, time + CLOCK_SLACK, key=lambda each: each.start or 0)
        return [each for each in self._timed[max(0, end - _OVERLAPPING_CALLS) : end] if is_during(entry, each)]

    def _has_other_reason(self, path: str, replayed: Replayed) -> bool:
        """A folder's time dates only its last change, which may be a new name and not the loss of this one."""
        folder = path if self._disk.entry(path) else self._nearest_from(paths.parent(path))
        if (key := (replayed.call.key, folder)) not in self._busy:
            before, entries = self._disk.before, self._disk.after.children(folder) if self._disk.after else {}
            self._busy[key] = key in self._renamed_in or any(
                is_during(entry, replayed) and not (before and before.entry(paths.join(folder, name)))
                for name, entry in entries.items()
            )
        return self._busy[key]

    def _claim(self, difference: Difference, suspect: Suspect, sure: bool, basis: str) -> Claim:
        replayed, source = suspect
        now = self._disk.entry(difference.path)
        shrank = now is not None and now.size is not None and now.size * 2 < (difference.size or 1)
        effect = FileEffect(
            action=difference.action,
            path=difference.path,
            to=difference.to,
            folder=difference.folder,
            node=Node(presence=Presence.PRESENT, kind=Kind.FILE, size=difference.size),
            destroys=difference.action is FileAction.REMOVED or shrank or getattr(source, "destroys", False),
            program=source.program,
            via=source.via,
            statement=source.statement,
            causes=source.causes if isinstance(source, FileEffect) else (),
        )
        return Claim(replayed, effect, Verdict(Certainty.INFERRED if sure else Certainty.POSSIBLE, basis))


def _unknowns(replayed: Replayed) -> Iterator[Opaque | Unresolved]:
    for effect in replayed.effects:
        if isinstance(effect, Opaque | Unresolved) and effect.scope and effect.assurance > Assurance.PREVENTED:
            yield effect


def _may_write(replayed: Replayed, path: str) -> bool:
    call = replayed.call
    return not call.confined or any(paths.is_within(path, paths.canonical(folder)) for folder in call.posture.writable)
