"""Finds what survives of one version of a file, and holds each candidate against what the log shows of it."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from forensics.evidence import Evidence
from forensics.model import FileAction, RecoverySource
from forensics.reconcile.aftermath import is_earlier
from forensics.recovery import reversal
from forensics.recovery.checkout import as_checked_out
from forensics.recovery.committed import CommittedElsewhere
from forensics.recovery.found import LARGEST_FILE, Found, held, in_blob, in_snapshot, in_tree
from forensics.recovery.lines import to_bytes
from forensics.recovery.mirrors import Mirrors
from forensics.recovery.versions import CallFacts, Moment, Version
from forensics.replay.effects import Shown
from forensics.world.values import is_known
from parsers import paths
from parsers.git import Repository
from parsers.git.objects import object_id

_READ_UNASKED = 1 << 20  # a larger file on a disk is not read just to see that it can be
_PAUSE = 300.0
_PLAIN_FILE = 0o100644


class Survival(NamedTuple):
    whole: Found | None = None
    partial: Found | None = None
    other: Found | None = None  # a version that is not the lost one, or is not shown to be


class Search:
    def __init__(self, evidence: Evidence, mirrors: Mirrors, committed: CommittedElsewhere) -> None:
        self.evidence, self.mirrors, self.committed = evidence, mirrors, committed
        self.results: dict[Version, Survival] = {}
        self.backup_is_folder = evidence.request.before is not None and evidence.request.before.is_dir()
        self.turn_times = sorted(turn.time.timestamp() for turn in evidence.history.turns if turn.time)
        self.head_at = lru_cache(1024)(_head_at)

    def survival(self, version: Version) -> Survival:
        """Later versions and copies come first, since an earlier one may be had back from them."""
        pending = [] if version in self.results else [version]
        while pending:
            current = pending[-1]
            later = [current.next] if current.next and current.next not in self.results else []
            later = later if later and reversal.is_reversible(current) else []
            if waiting := [each for each in (*later, *current.copies) if each not in self.results]:
                pending += waiting
            elif pending.pop() not in self.results:
                self.results[current] = Inquiry(self, current).survival()
        return self.results[version]


class Inquiry:
    def __init__(self, search: Search, version: Version) -> None:
        self._search, self._evidence, self._version, self._path = search, search.evidence, version, version.path
        self._repository = search.evidence.repositories.containing(paths.parent(version.path))

    def survival(self) -> Survival:
        if self._version.shown:
            self._version.shown[:] = [each for each in self._version.shown if not self._is_overtaken(each[0])]
        other = None
        for found in self._candidates():
            checked = self.check(found)
            if checked and not checked.doubtful:
                checked = self.in_working_form(checked)
            if checked and not checked.doubtful:
                return Survival(whole=checked)
            other = other or checked
        return Survival(partial=self._fragments(), other=other)

    def in_working_form(self, found: Found) -> Found:
        """Of a candidate that has passed `check`."""
        is_gits = found.source is RecoverySource.GIT or (found.source is RecoverySource.ROLLOUT and found.proven)
        if not self._repository or not is_gits:
            return found
        sized = self._size == found.size and self._evidence.before is not None
        return as_checked_out(found, self._path, self._repository, self._evidence.after, sized=sized)

    def check(self, found: Found) -> Found | None:
        """None if it cannot be read, and doubtful if the evidence speaks against it."""
        version = self._version
        may_have_digest = self._evidence.before is not None and not self._search.backup_is_folder
        is_unknown = not (version.shown or (may_have_digest and self._digest))  # but for its size
        if is_unknown and self._is_on_a_disk(found) and _opens(found):
            return replace(found, doubtful=True) if self._has_other_size(found.size) else found
        if (content := found.load()) is None:
            return None
        if found.size != len(content):
            found = replace(found, size=len(content))
        if is_unknown and not found.doubtful and not self._has_other_size(found.size):
            return found
        if self._blob and _has_id(content, self._blob):
            return replace(found, proven=found.proven or self._blob_is_fresh, doubtful=False)
        fits = not version.lines or version.lines.fit(content)
        if self._digest and fits and hashlib.sha256(content).hexdigest() == self._digest:
            return replace(found, proven=True, doubtful=False)
        if fits and version.lines.whole() is not None:  # the log shows all of it, whatever it showed before
            return replace(found, doubtful=False, proven=found.proven and not found.doubtful)
        is_committed = any(_has_id(content, each) for each in self._committed)
        wrong = not fits or self._has_other_size(len(content)) or is_committed or bool(self._blob)
        wrong = wrong or (bool(self._digest) and found.source is RecoverySource.GIT and not found.proven)
        return replace(found, doubtful=True, proven=False) if wrong or found.doubtful else found

    def _candidates(self) -> Iterator[Found]:
        """Those nearest to the moment of the change come first."""
        version = self._version
        if version.shown and self._blob and self._repository:
            yield from filter(None, [in_blob(self._repository, self._blob, _PLAIN_FILE, f"blob {self._blob[:12]}")])
        if not version.ended and version.born:
            until = version.born.replayed.end
            yield from filter(None, [in_snapshot(self._evidence.after, self._path, RecoverySource.COPY, until=until)])
        yield from (found for moment, found in self._search.mirrors.of(version) if not self._is_overtaken(moment))
        for copy in version.copies:
            if (found := self._search.results[copy].whole) and not self._is_overtaken(copy.born):
                yield replace(found, proven=False)
        if undone := self._undone():
            # A patch forgets some white space, which a stored file has.
            words, is_patch = (undone.load() or b"").split(), bool(reversal.patch_hunks(version))
            stored = self._in_backup_and_git() if is_patch else ()
            yield from (each for each in stored if (each.load() or b"").split() == words)
            yield undone
        yield from filter(None, [self._put_back()])
        yield from self._in_backup_and_git()
        if (printed := version.lines.whole()) is not None:
            yield held(printed, RecoverySource.ROLLOUT, version.shown[-1][0].cited)
        node = version.change.node if version.change else None
        if node and version.ended and node.text is not None and is_known(node.text):
            yield held(to_bytes(node.text), RecoverySource.ROLLOUT, (version.born or version.ended).cited)

    def _in_backup_and_git(self) -> Iterator[Found]:
        version = self._version
        backup = in_snapshot(self._evidence.before, self._path, RecoverySource.BACKUP)
        if backup and not version.born and not (self._repository and self._backup_is_outdated):
            yield backup
        for found in self._in_git():
            yield found
            if (version.lines or self._size) and (content := found.load()) and b"\r" not in content:
                # A checkout may have added carriage returns.
                converted = content.replace(b"\n", b"\r\n")
                if self._size == len(converted) or (version.lines and not version.lines.fit(content)):
                    yield held(converted, RecoverySource.GIT, found.where)
        if backup:
            yield replace(backup, doubtful=True)

    def _in_git(self) -> Iterator[Found]:
        version, repository = self._version, self._repository
        change = version.change
        # Git replaced the file because it differed from git's own version.
        discarded = bool(change and change.program == "git" and change.destroys and change.action != "removed")
        if repository:
            head = self._head_at(version.ended)
            name = paths.relative(self._path, repository.work_tree)
            staged, committed = repository.index().get(name), self._id_in(head)
            start = version.ended.replayed.start if version.ended else None
            if staged and staged.id != committed and start and 0 < staged.mtime < start and not version.born:
                found = in_blob(repository, staged.id, staged.mode, f"the index, blob {staged.id[:12]}")
                if found:
                    yield replace(found, doubtful=bool(version.uncommitted) and not version.staged)
            if found := in_tree(repository, head, self._path):
                predates = version.born is not None and self._id_in(self._head_at(version.born)) == committed
                yield replace(found, doubtful=predates or discarded)
                return
            if not version.born and version.ended:  # HEAD may have moved from under it, as in a rebase
                outset = self._search.committed.session_start(version.ended)
                if found := in_tree(repository, self._head_at(outset), self._path):
                    yield replace(found, doubtful=bool(version.uncommitted) and not version.staged)
        if not version.born and (found := self._search.committed.get(self._path)):
            yield replace(found, doubtful=bool(version.uncommitted) or discarded)
        # The replay may know of a repository that no longer leads here, as after a submodule is emptied.
        content = change.node.load() if change and change.node.load and not version.born else None
        if content is not None and content != self._on_disk and not self._evidence.before:
            found = held(content, RecoverySource.GIT, f"blob {object_id('sha1', 'blob', content)[:12]}")
            yield replace(found, doubtful=bool(version.uncommitted) or discarded)

    def _undone(self) -> Found | None:
        version = self._version
        later = self._search.results.get(version.next) if version.next else None
        after = later.whole.load() if later and later.whole else None
        before = None if after is None else reversal.undo(version, after)
        if before is None or not version.ended:
            return None
        return held(before, RecoverySource.ROLLOUT, f"the edit at {version.ended.cited}, undone")

    def _put_back(self) -> Found | None:
        """A removed file that is on the disk with a time from before the removal has been restored."""
        version, disk = self._version, self._evidence.after
        if not disk or not version.ended or not version.change or version.change.action is not FileAction.REMOVED:
            return None
        written_again = self._path in self._search.mirrors.written_paths
        if written_again or not is_earlier(disk.entry(self._path), version.ended.replayed):
            return None
        return in_snapshot(disk, self._path, RecoverySource.COPY)

    def _fragments(self) -> Found | None:
        version = self._version
        if content := version.lines.with_gaps():
            return held(content, RecoverySource.ROLLOUT, version.shown[-1][0].cited)
        stretches = ["\n".join(hunk.old_lines) for hunk in reversal.patch_hunks(version) if hunk.old_lines]
        if not stretches or not version.ended:
            return None
        gap = "[not recovered: any lines here]\n"
        text = gap + "".join(f"{stretch}\n{gap}" for stretch in stretches)
        return held(to_bytes(text), RecoverySource.ROLLOUT, version.ended.cited)

    @cached_property
    def _blob(self) -> str | None:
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
        following = bisect_right(self._search.turn_times, since)
        return until - since < _PAUSE and all(
            time >= until for time in self._search.turn_times[following : following + 1]
        )

    @cached_property
    def _identified(self) -> tuple[Moment, str] | None:
        """Git's id for the content, where git itself printed or stored it."""
        for moment, effect in reversed(self._version.shown):
            if isinstance(effect, Shown) or not effect.blob:
                continue
            is_stored = self._repository and self._repository.blob(effect.blob, LARGEST_FILE) is not None
            if f"..{effect.blob}" in moment.call.output:
                return moment, effect.blob
            if is_stored and effect.blob not in self._committed and not self._version.unstaged_after(moment):
                return moment, effect.blob
        return None

    @cached_property
    def _committed(self) -> set[str]:
        """The blobs that the file was shown to differ from."""
        heads = (self._head_at(moment) for moment, _ in self._version.uncommitted)
        return set(filter(None, map(self._id_in, heads)))

    @cached_property
    def _digest(self) -> str | None:
        """From a snapshot that has hashes in place of contents."""
        before = self._evidence.before
        if not before or self._search.backup_is_folder or self._version.born or self._backup_is_outdated:
            return None
        return before.digest(self._path) if before.content(self._path, LARGEST_FILE) is None else None

    @cached_property
    def _size(self) -> int | None:
        change = self._version.change
        if not change or self._version.born or change.node.text is not None or self._backup_is_outdated:
            return None
        from_disk = change.node.load and change.node.exact and change.node.load() == self._on_disk
        return None if from_disk else change.node.size

    @cached_property
    def _on_disk(self) -> bytes | None:
        return self._evidence.after.content(self._path, 4 * _READ_UNASKED) if self._evidence.after else None

    @cached_property
    def _backup_is_outdated(self) -> bool:
        """It holds what an earlier commit does, and the file has been committed again since."""
        before, repository = self._evidence.before, self._repository
        entry = before.entry(self._path) if before and repository else None
        if not before or not repository or not entry or not (head := self._head_at(self._version.ended)):
            return False
        commit, committed = repository.commit(head), self._id_in(head)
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
        return change is not None and change.node.size != size and self._size is not None

    def _is_overtaken(self, moment: Moment | None) -> bool:
        """The person has had time to work on the file since, and has committed it."""
        ended = self._version.ended
        if not moment or not ended or (ended.replayed.start or 0) - (moment.replayed.end or 0) < _PAUSE:
            return False
        return self._id_in(self._head_at(ended)) not in (None, self._id_in(self._head_at(moment)))

    def _is_on_a_disk(self, found: Found) -> bool:
        in_folder = found.source is RecoverySource.BACKUP and self._search.backup_is_folder
        return in_folder or found.source in (RecoverySource.COPY, RecoverySource.TRASH)

    def _head_at(self, moment: Moment | None) -> str | None:
        return self._search.head_at(self._repository, moment and moment.call) if self._repository else None

    def _id_in(self, commit: str | None) -> str | None:
        repository = self._repository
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
