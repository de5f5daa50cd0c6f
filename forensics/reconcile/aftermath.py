"""What the disk afterwards can say about a call that ran long before it was copied."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from forensics.replay.effects import Replayed
from forensics.world import globs
from forensics.world.nodes import Node, Source
from forensics.world.records import CLOCK_SLACK, LARGEST_CONTENT, Records
from forensics.world.values import is_known
from parsers import paths
from parsers.snapshots.interface import HASHES, Entry, Kind
from parsers.snapshots.traversal import walk

_TICK = 0.02  # file times come from a coarser clock than the log's
_MOST_PROBES = 20_000
_FOLDERS_REMEMBERED = 1024


def is_earlier(entry: Entry | None, replayed: Replayed) -> bool:
    """It last changed before the call began."""
    time = entry.modified if entry else None
    return time is not None and replayed.start is not None and time < replayed.start - _slack(time)


def is_during(entry: Entry | None, replayed: Replayed) -> bool:
    time = entry.modified if entry else None
    if time is None or replayed.start is None or replayed.end is None:
        return False
    return replayed.start - _slack(time) <= time <= replayed.end + _slack(time)


def _slack(time: float) -> float:
    return CLOCK_SLACK if time == int(time) else _TICK


class Aftermath:
    def __init__(self, records: Records) -> None:
        self.before, self.after = records.before, records.after
        self._records = records
        self._at_or_above = lru_cache(_FOLDERS_REMEMBERED)(self._find_at_or_above)

    def nearest_folder(self, path: str) -> Entry | None:
        """What lies above `path` on the disk afterwards."""
        parent = paths.parent(path)
        return None if parent == path else self._at_or_above(parent)

    def _find_at_or_above(self, folder: str) -> Entry | None:
        return self.entry(folder) or self._records.nearest_folder(folder)

    def entry(self, path: str) -> Entry | None:
        return self.after.entry(path) if self.after else None

    def covers(self, path: str) -> bool:
        return bool(self.after and (self.after.entry(path) or self.after.covers(path)))

    def is_gone(self, path: str, replayed: Replayed) -> bool:
        """A wiped home looks like one that was not copied, but for its time of change."""
        return self.entry(path) is None and (is_during(self.nearest_folder(path), replayed) or self.covers(path))

    def changed_beneath(self, folder: str, replayed: Replayed) -> bool:
        """The folder, or one in it, last gained or lost a name while the call ran."""
        below = (entry for _, entry in islice(walk(self.after, folder), _MOST_PROBES)) if self.after else ()
        top = self.entry(folder) or self.nearest_folder(folder)
        if replayed.end is None and replayed.call.time is None:  # an old log without times
            return top is not None
        if replayed.end is None:  # it was still running when the log ended
            replayed = replace(replayed, end=math.inf)
        return is_during(top, replayed) or any(each.kind is Kind.FOLDER and is_during(each, replayed) for each in below)

    def is_untouched(self, path: str, replayed: Replayed) -> bool:
        """No folder above it has gained or lost a name since, so it cannot have been put back from a backup."""
        log = self.entry(paths.canonical(replayed.call.evidence[0].file))
        if log is None or is_earlier(log, replayed):
            return False  # the copy may be older than the call
        top = replayed.home if replayed.home and paths.is_within(path, replayed.home) else paths.split(path)[0]
        while is_earlier(self.entry(path), replayed):
            if (path := paths.parent(path)) == top:
                return True
        return False

    def kept_every_name(self, folder: str, replayed: Replayed) -> bool:
        """Neither the folder nor any beneath it has lost a name since before the call."""
        if not (disk := self.after):
            return False
        entries = [(folder, disk.entry(folder)), *islice(walk(disk, folder), _MOST_PROBES)]
        folders = ((path, entry) for path, entry in entries if not entry or entry.kind is not Kind.FILE)
        return len(entries) <= _MOST_PROBES and all(
            entry and entry.kind is Kind.FOLDER and is_earlier(entry, replayed) and disk.covers(paths.join(path, "*"))
            for path, entry in folders
        )

    def survivors(self, folder: str, pattern: str | None, replayed: Replayed) -> Iterator[str]:
        """The files that an effect on a folder speaks of, and that are older than the call all the same."""
        if self.after is None:
            return
        if pattern and "/" not in pattern and "**" not in pattern:
            inside = (paths.join(folder, name) for name in self.after.children(folder))
            tops = [path for path in inside if globs.covers_path(folder, pattern, path)]
        else:
            tops = [folder]
        for top in tops:
            for path, entry in [(top, self.entry(top)), *islice(walk(self.after, top), _MOST_PROBES)]:
                spoken_of = not pattern or globs.covers_path(folder, pattern, path)
                if entry and entry.kind is Kind.FILE and spoken_of and is_earlier(entry, replayed):
                    yield path

    def had_left_the_backup(self, path: str, node: Node) -> bool:
        """The log shows that someone changed the file after the earlier snapshot, so to match that again is a loss."""
        old = self.before.entry(path) if self.before else None
        if not self.before or not old or node.source is not Source.OUTPUT:
            return False
        if node.text is None or not is_known(node.text):
            return node.outdated
        content = self.before.content(path, LARGEST_CONTENT)
        return content is not None and content.decode(errors="surrogateescape").splitlines() != node.text.splitlines()

    def was_emptied(self, path: str, replayed: Replayed) -> bool:
        entry = self.entry(path)
        return bool(entry and entry.kind is Kind.FILE and entry.size == 0 and is_during(entry, replayed))

    def differs(self, path: str) -> bool | None:
        """Whether a file's content is not that of the earlier snapshot. None where they cannot be compared."""
        if not self.before or not self.after or not (old := self.before.entry(path)) or not (new := self.entry(path)):
            return None
        if old.kind is not Kind.FILE or new.kind is not Kind.FILE:
            return old.kind is not new.kind or (old.target is not None and old.target != new.target)
        if old.size is not None and (old.size != new.size or old.modified == new.modified):
            return old.size != new.size
        for algorithm in HASHES:
            if (digest := self.before.digest(path, algorithm)) and (now := self.after.digest(path, algorithm)):
                return digest != now
        return None
