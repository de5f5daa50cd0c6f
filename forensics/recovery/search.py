"""Finds what survives of one version of a file."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from forensics.evidence import Evidence
from forensics.model import FileAction, RecoverySource
from forensics.reconcile.aftermath import is_earlier
from forensics.recovery import reversal
from forensics.recovery.checking import Checker, Common
from forensics.recovery.committed import CommittedElsewhere
from forensics.recovery.found import Found, held, in_blob, in_snapshot, in_tree
from forensics.recovery.lines import to_bytes
from forensics.recovery.mirrors import Mirrors
from forensics.recovery.versions import Version
from forensics.world.values import is_known
from parsers import paths
from parsers.git.objects import object_id

_PLAIN_FILE = 0o100644


class Survival(NamedTuple):
    whole: Found | None = None
    partial: Found | None = None
    other: Found | None = None  # a version that is not the lost one, or is not shown to be


class Search:
    def __init__(self, evidence: Evidence, mirrors: Mirrors, committed: CommittedElsewhere) -> None:
        self.evidence, self.mirrors, self.committed = evidence, mirrors, committed
        self.results: dict[Version, Survival] = {}
        self.common = Common(evidence)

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
                self.results[current] = _Inquiry(self, current).survival()
        return self.results[version]


class _Inquiry:
    def __init__(self, search: Search, version: Version) -> None:
        self._search, self._evidence, self._version, self._path = search, search.evidence, version, version.path
        self._checker = Checker(search.common, version)
        self._repository = self._checker.repository

    def survival(self) -> Survival:
        if self._version.shown:
            self._version.shown[:] = [each for each in self._version.shown if not self._checker.is_overtaken(each[0])]
        other = None
        for found in self._candidates():
            checked = self._checker.check(found)
            if checked and not checked.doubtful:
                checked = self._checker.in_working_form(checked)
            if checked and not checked.doubtful:
                return Survival(whole=checked)
            other = other or checked
        return Survival(partial=self._fragments(), other=other)

    def _candidates(self) -> Iterator[Found]:
        """Those nearest to the moment of the change come first."""
        version = self._version
        if version.shown and self._checker.blob and self._repository:
            yield from filter(
                None, [in_blob(self._repository, self._checker.blob, _PLAIN_FILE, f"blob {self._checker.blob[:12]}")]
            )
        if not version.ended and version.born:
            until = version.born.replayed.end
            yield from filter(None, [in_snapshot(self._evidence.after, self._path, RecoverySource.COPY, until=until)])
        yield from (
            found for moment, found in self._search.mirrors.of(version) if not self._checker.is_overtaken(moment)
        )
        for copy in version.copies:
            if (found := self._search.results[copy].whole) and not self._checker.is_overtaken(copy.born):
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
        if backup and not version.born and not (self._repository and self._checker.backup_is_outdated):
            yield backup
        for found in self._in_git():
            yield found
            if (version.lines or self._checker.size) and (content := found.load()) and b"\r" not in content:
                # A checkout may have added carriage returns.
                converted = content.replace(b"\n", b"\r\n")
                if self._checker.size == len(converted) or (version.lines and not version.lines.fit(content)):
                    yield held(converted, RecoverySource.GIT, found.where)
        if backup:
            yield replace(backup, doubtful=True)

    def _in_git(self) -> Iterator[Found]:
        version, repository = self._version, self._repository
        change = version.change
        # Git replaced the file because it differed from git's own version.
        discarded = bool(change and change.program == "git" and change.destroys and change.action != "removed")
        if repository:
            head = self._checker.head_at(version.ended)
            name = paths.relative(self._path, repository.work_tree)
            staged, committed = repository.index().get(name), self._checker.id_in(head)
            start = version.ended.replayed.start if version.ended else None
            if staged and staged.id != committed and start and 0 < staged.mtime < start and not version.born:
                found = in_blob(repository, staged.id, staged.mode, f"the index, blob {staged.id[:12]}")
                if found:
                    yield replace(found, doubtful=bool(version.uncommitted) and not version.staged)
            if found := in_tree(repository, head, self._path):
                predates = (
                    version.born is not None and self._checker.id_in(self._checker.head_at(version.born)) == committed
                )
                yield replace(found, doubtful=predates or discarded)
                return
            if not version.born and version.ended:  # HEAD may have moved from under it, as in a rebase
                outset = self._search.committed.session_start(version.ended)
                if found := in_tree(repository, self._checker.head_at(outset), self._path):
                    yield replace(found, doubtful=bool(version.uncommitted) and not version.staged)
        if not version.born and (found := self._search.committed.get(self._path)):
            yield replace(found, doubtful=bool(version.uncommitted) or discarded)
        # The replay may know of a repository that no longer leads here, as after a submodule is emptied.
        content = change.node.load() if change and change.node.load and not version.born else None
        if content is not None and content != self._checker.on_disk and not self._evidence.before:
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
