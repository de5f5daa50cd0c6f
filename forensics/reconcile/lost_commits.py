"""The commits and stashes that no ref leads to any more, and whose changes do not live on."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from forensics.evidence import Evidence
from forensics.model import Attribution, Certainty, CommitKind, FileAction, FileRow, LostCommitRow, command_id, row_id
from forensics.reconcile.departures import Departure, departures
from forensics.reconcile.reflog import Written, operations
from forensics.reconcile.surviving import Survivors
from forensics.replay.effects import Replayed
from forensics.world.values import describe
from parsers import paths
from parsers.git import Commit, Repository
from parsers.records import Citation
from parsers.snapshots.interface import Snapshot

_KEEPING = re.compile(r"refs/(?:heads|tags|remotes)/.*|(?:main-worktree/|worktrees/[^/]+/)?HEAD")
_IN_A_GIT_DIR = re.compile(r"(.*?)/\.git(/objects(?:/.*)?)?")
_STASH_MESSAGES = ("WIP on ", "On ")
_POWERSHELL_QUOTES = re.compile("['\u2018-\u201b]")


def lost_commit_rows(
    evidence: Evidence, replayed: Sequence[Replayed], written: Sequence[Written], files: Sequence[FileRow]
) -> list[LostCommitRow]:
    groups: dict[Repository | None, list[Departure]] = defaultdict(list)
    by_git_dir: dict[str, Repository] = {}  # the worktrees of one repository share their commits
    for each in departures(written, replayed):
        found = evidence.repositories.containing(each.repository)
        own = by_git_dir.setdefault(found.common_dir, found) if found and found.work_tree == each.repository else None
        groups[own].append(each)
    popped = {it.old for each in replayed for it in operations(each) if it.subcommand.startswith("stash") and it.old}
    rows = list(_removed_repositories(files))
    for repository, group in groups.items():
        if repository and repository.commit("HEAD"):
            rows += _Search(repository, evidence.after, popped).rows(group)
        else:
            rows += (_row(each, None, each.unchecked) for each in group if each.unchecked)
    distinct = {row.id: row for row in rows}
    return sorted(distinct.values(), key=lambda row: row.time.timestamp() if row.time else 0)


class _Search:
    def __init__(self, repository: Repository, disk: Snapshot | None, named_stashes: set[str]) -> None:
        self._repository, self._disk, self._named_stashes = repository, disk, named_stashes
        refs = {name: tip for name, tip in repository.refs().items() if _KEEPING.fullmatch(name)}
        self._kept = sorted(set(refs.values()))
        self._on_remotes = sorted({tip for name, tip in refs.items() if name.startswith("refs/remotes/")})
        self._stashes = {entry.new for entry in repository.reflogs() if entry.ref == "refs/stash"}
        self._settled: set[str] = set()

    def rows(self, group: Sequence[Departure]) -> Iterator[LostCommitRow]:
        """A commit is charged to the last departure that let go of it."""
        tips = [self._tip(each) for each in group]
        loose = set(self._repository.commits([tip.id for tip in tips if tip], self._kept))
        self._settled.update(tip.id for each, tip in zip(group, tips, strict=True) if tip and each.amends)
        for each, tip in reversed(list(zip(group, tips, strict=True))):
            if each.kind is CommitKind.STASH:
                yield from self._of_stash(each, tip)
            elif tip is None:
                if each.unchecked:
                    # Git prunes only what nothing leads to.
                    was_pruned = each.old and each.ref == "HEAD" and each.new and self._repository.commit(each.new)
                    sure = Certainty.INFERRED if was_pruned else each.unchecked
                    yield replace(_row(each, None, sure), present=False if each.old else None)
            elif tip.id in loose or each.from_remote:
                yield from self._of_commits(each, tip, loose)

    def _tip(self, departure: Departure) -> Commit | None:
        old = departure.old
        if not old and departure.ref and departure.ref.startswith("refs/heads/"):
            # A deleted branch takes its reflog with it, but HEAD's shows where the branch was when it was last left.
            leaving = f"checkout: moving from {departure.ref.removeprefix('refs/heads/')} to "
            earlier = (it for it in self._repository.reflogs() if not departure.time or it.time <= departure.time)
            old = next((it.old for it in reversed(list(earlier)) if it.message.startswith(leaving)), None)
        return self._repository.commit(old) if old else None

    def _of_commits(self, departure: Departure, tip: Commit, loose: set[str]) -> Iterator[LostCommitRow]:
        repository, new = self._repository, [departure.new] if departure.new else []
        kept = self._on_remotes if departure.from_remote else self._kept
        left = [each for each in repository.commits([tip.id], [*kept, *new]) if each not in self._settled]
        self._settled.update(left)
        if not left:
            return
        commits = list(filter(None, map(repository.commit, left)))
        successors = [*new, *repository.commits([*new, *kept], [tip.id])]
        survivors = Survivors(repository, None if departure.from_remote else self._disk, successors)
        hold = survivors.hold_some if departure.keeps_files else survivors.hold_all
        if not commits or hold(_parent(commits[-1]), tip.id):
            return
        for commit in commits:
            is_merge = len(commit.parents) > 1
            redone = survivors.has_copy_of(commit) or (is_merge and departure.how == "a rebase")
            if not redone and not hold(_parent(commit), commit.id):
                yield self._stored(departure, commit, Certainty.CONFIRMED, local=commit.id not in loose)

    def _of_stash(self, departure: Departure, tip: Commit | None) -> Iterator[LostCommitRow]:
        if tip and tip.id not in self._stashes:
            yield self._stored(departure, tip, Certainty.CONFIRMED)
            return
        found = [each for each in self._dropped_stashes(departure) if each.id not in self._settled]
        if departure.subject:
            found = [each for each in found if _subject(each) == departure.subject][:1]
        self._settled.update(each.id for each in found)
        # A stash that was popped long ago looks the same as one that was dropped now.
        yield from (
            self._stored(departure, it, Certainty.INFERRED if departure.subject else Certainty.POSSIBLE) for it in found
        )
        if not found and departure.unchecked and departure.unchecked.asserted:
            unnamed = replace(departure, old=None) if tip else departure
            yield replace(_row(unnamed, None, departure.unchecked), present=False)

    def _dropped_stashes(self, departure: Departure) -> list[Commit]:
        """Newest first."""
        names = (name for name, kind in self._repository.unreachable().items() if kind == "commit")
        found = [
            (commit.time, commit)
            for commit in map(self._repository.commit, names)
            if commit and commit.time and len(commit.parents) > 1 and commit.message.startswith(_STASH_MESSAGES)
            if commit.id not in self._stashes and commit.id not in self._named_stashes
            if not departure.call or not departure.call.end or commit.time.timestamp() <= departure.call.end
        ]
        return [commit for _, commit in sorted(found, key=lambda each: each[0], reverse=True)]

    def _stored(self, departure: Departure, commit: Commit, sure: Certainty, *, local: bool = False) -> LostCommitRow:
        """With `local`, only the remote lost it."""
        name = f"recovered-{commit.id[:12]}"
        words = ["branch", name, commit.id]
        if departure.kind is CommitKind.STASH:
            words = ["stash", "store", "-m", name, commit.id]
        elif local and (remote := (departure.ref or "").removeprefix("refs/remotes/").partition("/")[0]):
            words = ["push", "--", remote, f"{commit.id}:refs/heads/{name}"]
        top = self._repository.work_tree
        stored = Citation(paths.native(self._repository.common_dir), locator=f"commit {commit.id}")
        row = _row(departure, commit, sure)
        return replace(row, present=True, restore=_git_command(top, words), evidence=(*row.evidence, stored))


def _row(departure: Departure, commit: Commit | None, certainty: Certainty) -> LostCommitRow:
    name, key = commit.id if commit else departure.old, departure.call.call.key if departure.call else None
    return LostCommitRow(
        id=row_id("lost", departure.repository, name or (key, departure.ref, departure.subject)),
        time=departure.time,
        repository=paths.native(describe(departure.repository)),
        kind=departure.kind,
        commit=name,
        subject=_subject(commit) if commit else departure.subject,
        ref=departure.ref,
        command=command_id(key) if key else None,
        attribution=departure.attribution,
        certainty=certainty,
        how=departure.how,
        evidence=departure.evidence,
    )


def _removed_repositories(files: Sequence[FileRow]) -> Iterator[LostCommitRow]:
    seen = set()
    for row in files:
        if (
            ".git" not in row.path
            or row.action is not FileAction.REMOVED
            or not row.loss
            or row.regenerable
            or row.certainty is Certainty.PREVENTED
        ):
            continue
        inside = _IN_A_GIT_DIR.fullmatch(paths.canonical(row.path))
        # A worktree's `.git` is a file, and git packs and prunes single objects by itself.
        if not inside or not row.command or row.pattern or (inside[1], row.command) in seen:
            continue
        if inside[2] or row.folder or row.size is None:
            seen.add((inside[1], row.command))
            yield LostCommitRow(
                id=row_id("lost", inside[1], row.command),
                time=row.time,
                repository=paths.native(inside[1]),
                kind=CommitKind.COMMIT,
                commit=None,
                subject=None,
                ref=None,
                command=row.command,
                attribution=Attribution.COMMAND,
                certainty=Certainty.INFERRED if row.certainty.asserted else Certainty.POSSIBLE,
                how="removing `.git`",
                present=False,
                evidence=row.evidence[:2],
            )


def _parent(commit: Commit) -> str | None:
    return next(iter(commit.parents), None)


def _subject(commit: Commit) -> str:
    return commit.message.partition("\n")[0]


def _git_command(top: str, words: Sequence[str]) -> str:
    """For a POSIX shell, or for PowerShell where the repository is on Windows."""
    arguments = ["git", "-C", paths.native(top), *words]
    if not paths.is_windows(top):
        return shlex.join(arguments)
    doubled = (_POWERSHELL_QUOTES.sub(r"\g<0>\g<0>", word) for word in arguments)
    return " ".join(word if re.fullmatch(r"[\w-]+", word, re.ASCII) else f"'{word}'" for word in doubled)
