"""Holds a candidate for a lost file against what the log, git and the backup show of that file."""

import hashlib
from bisect import bisect_right
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from forensics.evidence import Evidence
from forensics.model import RecoverySource
from forensics.recovery.checkout import as_checked_out
from forensics.recovery.found import LARGEST_FILE, Found
from forensics.recovery.versions import CallFacts, Moment, Version
from forensics.replay.effects import Shown
from parsers import paths
from parsers.git import Repository
from parsers.git.objects import object_id

_READ_UNASKED = 1 << 20  # a larger file on a disk is not read just to see that it can be
_PAUSE = 300.0


class Common:
    """What the checks of all files share."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.backup_is_folder = evidence.request.before is not None and evidence.request.before.is_dir()
        self.turn_times = sorted(turn.time.timestamp() for turn in evidence.history.turns if turn.time)
        self.head_at = lru_cache(1024)(_head_at)


class Checker:
    def __init__(self, common: Common, version: Version) -> None:
        self._common, self._evidence, self._version, self._path = common, common.evidence, version, version.path
        self.repository = common.evidence.repositories.containing(paths.parent(version.path))

    def in_working_form(self, found: Found) -> Found:
        """Of a candidate that has passed `check`."""
        is_gits = found.source is RecoverySource.GIT or (found.source is RecoverySource.ROLLOUT and found.proven)
        if not self.repository or not is_gits:
            return found
        sized = self.size == found.size and self._evidence.before is not None
        return as_checked_out(found, self._path, self.repository, self._evidence.after, sized=sized)

    def check(self, found: Found) -> Found | None:
        """None if it cannot be read, and doubtful if the evidence speaks against it."""
        version = self._version
        may_have_digest = self._evidence.before is not None and not self._common.backup_is_folder
        is_unknown = not (version.shown or (may_have_digest and self._digest))  # but for its size
        if is_unknown and self._is_on_a_disk(found) and _opens(found):
            return replace(found, doubtful=True) if self._has_other_size(found.size) else found
        if (content := found.load()) is None:
            return None
        if found.size != len(content):
            found = replace(found, size=len(content))
        if is_unknown and not found.doubtful and not self._has_other_size(found.size):
            return found
        if self.blob and _has_id(content, self.blob):
            return replace(found, proven=found.proven or self._blob_is_fresh, doubtful=False)
        fits = not version.lines or version.lines.fit(content)
        if self._digest and fits and hashlib.sha256(content).hexdigest() == self._digest:
            return replace(found, proven=True, doubtful=False)
        if fits and version.lines.whole() is not None:  # the log shows all of it, whatever it showed before
            return replace(found, doubtful=False, proven=found.proven and not found.doubtful)
        is_committed = any(_has_id(content, each) for each in self._committed)
        wrong = not fits or self._has_other_size(len(content)) or is_committed or bool(self.blob)
        wrong = wrong or (bool(self._digest) and found.source is RecoverySource.GIT and not found.proven)
        return replace(found, doubtful=True, proven=False) if wrong or found.doubtful else found

    @cached_property
    def blob(self) -> str | None:
        return self._identified[1] if self._identified else None

    @cached_property
    def _blob_is_fresh(self) -> bool:
        """An id proves nothing of a later moment, if the person has had the time or the turn to edit the file."""
        ended = self._version.ended
        if not self._identified or not ended:
            return True
        since, until = self._identified[0].replayed.end, ended.replayed.start
        if since is None or until is None:
            return self._identified[0].call is ended.call
        following = bisect_right(self._common.turn_times, since)
        return until - since < _PAUSE and all(
            time >= until for time in self._common.turn_times[following : following + 1]
        )

    @cached_property
    def _identified(self) -> tuple[Moment, str] | None:
        """Git's id for the content, where git itself printed or stored it."""
        for moment, effect in reversed(self._version.shown):
            if isinstance(effect, Shown) or not effect.blob:
                continue
            is_stored = self.repository and self.repository.blob(effect.blob, LARGEST_FILE) is not None
            if f"..{effect.blob}" in moment.call.output:
                return moment, effect.blob
            if is_stored and effect.blob not in self._committed and not self._version.unstaged_after(moment):
                return moment, effect.blob
        return None

    @cached_property
    def _committed(self) -> set[str]:
        """The blobs that the file was shown to differ from."""
        heads = (self.head_at(moment) for moment, _ in self._version.uncommitted)
        return set(filter(None, map(self.id_in, heads)))

    @cached_property
    def _digest(self) -> str | None:
        """From a snapshot that has hashes in place of contents."""
        before = self._evidence.before
        if not before or self._common.backup_is_folder or self._version.born or self.backup_is_outdated:
            return None
        return before.digest(self._path) if before.content(self._path, LARGEST_FILE) is None else None

    @cached_property
    def size(self) -> int | None:
        change = self._version.change
        if not change or self._version.born or change.node.text is not None or self.backup_is_outdated:
            return None
        from_disk = change.node.load and change.node.exact and change.node.load() == self.on_disk
        return None if from_disk else change.node.size

    @cached_property
    def on_disk(self) -> bytes | None:
        return self._evidence.after.content(self._path, 4 * _READ_UNASKED) if self._evidence.after else None

    @cached_property
    def backup_is_outdated(self) -> bool:
        """It holds what an earlier commit does, and the file has been committed again since."""
        before, repository = self._evidence.before, self.repository
        entry = before.entry(self._path) if before and repository else None
        if not before or not repository or not entry or not (head := self.head_at(self._version.ended)):
            return False
        commit, committed = repository.commit(head), self.id_in(head)
        if not committed or not commit or not commit.time or (entry.modified or 0) >= commit.time.timestamp():
            return False
        content = before.content(self._path, _READ_UNASKED)
        if content is None or (blob := repository.blob_id(content)) == committed:
            return False
        name = paths.relative(self._path, repository.work_tree)
        return any(repository.resolve(f"{each}:{name}") == blob for each in repository.commits([head], [])[:200])

    def _has_other_size(self, size: int | None) -> bool:
        """Whether the noted size can be trusted costs a read to tell, so that is asked last."""
        change = self._version.change
        return change is not None and change.node.size != size and self.size is not None

    def is_overtaken(self, moment: Moment | None) -> bool:
        """The person has had time to work on the file since, and has committed it."""
        ended = self._version.ended
        if not moment or not ended or (ended.replayed.start or 0) - (moment.replayed.end or 0) < _PAUSE:
            return False
        return self.id_in(self.head_at(ended)) not in (None, self.id_in(self.head_at(moment)))

    def _is_on_a_disk(self, found: Found) -> bool:
        in_folder = found.source is RecoverySource.BACKUP and self._common.backup_is_folder
        return in_folder or found.source in (RecoverySource.COPY, RecoverySource.TRASH)

    def head_at(self, moment: Moment | None) -> str | None:
        return self._common.head_at(self.repository, moment and moment.call) if self.repository else None

    def id_in(self, commit: str | None) -> str | None:
        repository = self.repository
        entry = repository and commit and repository.tree(commit).get(paths.relative(self._path, repository.work_tree))
        return entry.id if entry else None


def _head_at(repository: Repository, call: CallFacts | None) -> str | None:
    """The replay knows where a reset began even if the reflog has been emptied."""
    if call is None:
        return repository.head_at(None)
    for effect in call.operations:
        if effect.repository == repository.work_tree and effect.subcommand.startswith("reset") and effect.old:
            return effect.old
    start = call.replayed.start
    return repository.head_at(datetime.fromtimestamp(start, UTC) if start else None)


def _opens(found: Found) -> bool:
    """Whether it can be had, where to read it would cost too much: it is large, or one of a backup's many files."""
    is_spared = (found.size or 0) > _READ_UNASKED or found.source is RecoverySource.BACKUP
    return is_spared and found.snapshot is not None and not found.snapshot.is_locked(found.place)


def _has_id(content: bytes, start: str) -> bool:
    return any(object_id(algorithm, "blob", content).startswith(start) for algorithm in ("sha1", "sha256"))
