"""The reflog entries of the repositories that the agent worked in, from its first session on, and who wrote each."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import accumulate

from forensics.evidence import Evidence
from forensics.model import Attribution, GitRow, command_id, row_id
from forensics.replay.effects import Assurance, GitOperation, Opaque, Replayed, Unresolved
from parsers import paths
from parsers.git import ReflogEntry, Repository
from parsers.light import light
from parsers.records import Citation

_ROUNDING = timedelta(seconds=1)
_LONGEST_UNFINISHED = 3600  # seconds for which a call with no recorded end is taken to run
# How the entries begin that each subcommand writes. Any other writes its own name first.
_WORDINGS = {
    "branch": ("branch:", "Branch:"),
    "checkout": ("checkout:", "branch:"),
    "switch": ("checkout:", "branch:"),
    "cherry-pick": ("cherry-pick", "commit (cherry-pick)"),
    "merge": ("merge", "commit (merge)", "reset: moving to HEAD", "autostash"),
    "pull": ("pull", "reset: moving to HEAD", "autostash"),
    "rebase": ("rebase", "reset: moving to HEAD", "autostash"),
    "push": ("update by push",),
    "stash": ("WIP on ", "On ", "reset: moving to HEAD"),
    "worktree": ("branch:", "reset: moving to HEAD", "checkout:"),
}
_UNWORDED = ("update-ref", "symbolic-ref", "worktree", "clone", "filter-repo")  # may write an entry with no message
_NAMED_TARGET = re.compile(r"(?:reset: moving|checkout: moving from \S+) to (.+)")


@light
class Written:
    """A reflog entry, with the call that wrote it or, if that is undecided, one that may have."""

    repository: Repository
    entry: ReflogEntry
    attribution: Attribution
    call: Replayed | None = None


def operations(replayed: Replayed) -> Iterator[GitOperation]:
    return (it for it in replayed.effects if isinstance(it, GitOperation) and it.assurance > Assurance.PREVENTED)


def attribute(evidence: Evidence, replayed: Sequence[Replayed]) -> list[Written]:
    """Each repository's entries are in the order in which they were written, as far as whole seconds tell."""
    history = evidence.history
    folders = {session.cwd for session in history.sessions} | {call.cwd for call in history.calls}
    for folder in sorted(filter(None, folders)):
        evidence.repositories.containing(paths.canonical(folder))
    first = min(filter(None, (session.started for session in history.sessions)), default=None)
    entries = {
        entry.citation: (repository, entry)
        for repository in sorted(evidence.repositories.opened, key=lambda each: each.work_tree, reverse=True)
        for entry in repository.reflogs()
        if first is None or entry.time >= first - _ROUNDING
    }
    if not entries:
        return []
    authors = _Authors(evidence, replayed)
    twins = {_move(*entries[cited]): call for cited, call in authors.claims.items() if cited in entries}
    written = []
    for repository, entry in entries.values():
        call = authors.claims.get(entry.citation) or twins.get(_move(repository, entry))
        written.append(Written(repository, entry, Attribution.COMMAND, call) if call else authors.of(repository, entry))
    return sorted(written, key=lambda each: (each.entry.time, each.repository.work_tree, each.entry.ref))


def git_rows(written: Sequence[Written]) -> Iterator[GitRow]:
    for each in written:
        entry, tied = each.entry, each.attribution is Attribution.COMMAND
        yield GitRow(
            id=row_id("git", entry.citation),
            time=entry.time,
            repository=paths.native(each.repository.work_tree),
            ref=entry.ref,
            old=entry.old,
            new=entry.new,
            message=entry.message,
            command=command_id(each.call.call.key) if each.call and tied else None,
            attribution=each.attribution,
            evidence=(entry.citation, *(each.call.call.evidence[:1] if each.call else ())),
        )


def _move(repository: Repository, entry: ReflogEntry) -> object:
    """Git writes one move into the reflogs of both HEAD and its branch."""
    return repository.common_dir, entry.time, entry.old, entry.new, entry.message


class _Authors:
    def __init__(self, evidence: Evidence, replayed: Sequence[Replayed]) -> None:
        self._repositories = evidence.repositories
        self.claims: dict[Citation, Replayed] = {
            cited: each for each in replayed for operation in operations(each) for cited in operation.entries
        }
        able = [each for each in replayed if any(operations(each)) or _is_opaque(each)]
        self._undated = [each for each in able if each.start is None]
        self._calls = sorted((each for each in able if each.start is not None), key=_began)
        self._latest_end = list(accumulate(map(_ended, self._calls), max))

    def of(self, repository: Repository, entry: ReflogEntry) -> Written:
        """For an entry that the replay did not meet."""
        running = list(self._running(entry.time.timestamp()))
        for each in running:
            if any(self._works_in(it, repository) and _fits(it, entry) for it in operations(each)):
                return Written(repository, entry, Attribution.COMMAND, each)
        for each in (*running, *self._undated):
            unplaced = (it for it in operations(each) if each.start is None or not self._is_readable(it))
            if _is_opaque(each) or any(_fits(it, entry) for it in unplaced):
                return Written(repository, entry, Attribution.UNDECIDED, each)
        return Written(repository, entry, Attribution.OTHER)

    def _running(self, second: float) -> Iterator[Replayed]:
        """The latest first."""
        index = bisect_right(self._calls, second, key=_began) - 1
        while index >= 0 and self._latest_end[index] >= second:
            if _ended(self._calls[index]) >= second:
                yield self._calls[index]
            index -= 1

    def _is_readable(self, operation: GitOperation) -> bool:
        """If not, it may have been a worktree of any repository."""
        own = self._repositories.containing(operation.repository)
        return own is not None and own.work_tree == operation.repository

    def _works_in(self, operation: GitOperation, repository: Repository) -> bool:
        own = self._repositories.containing(operation.repository)
        if operation.subcommand.startswith("submodule"):
            return repository.work_tree != operation.repository
        return own is not None and own.common_dir == repository.common_dir


def _began(call: Replayed) -> float:
    return math.floor(call.start or 0)


def _ended(call: Replayed) -> float:
    return call.end or (call.start or 0) + _LONGEST_UNFINISHED


def _is_opaque(call: Replayed) -> bool:
    return any(
        isinstance(it, Opaque) or (isinstance(it, Unresolved) and (it.scope or not it.parsed))
        for it in call.effects
        if it.assurance > Assurance.PREVENTED
    )


def _fits(operation: GitOperation, entry: ReflogEntry) -> bool:
    name = operation.subcommand.partition(" ")[0]
    if name in ("update-ref", "symbolic-ref") or operation.subcommand == "stash store":
        return entry.message in (operation.message or "", 'Created via "git stash store".')
    if name == "submodule":
        return entry.message.startswith(("clone:", "checkout:", "fetch"))
    if not entry.message:
        return name in _UNWORDED
    if not entry.message.startswith(_WORDINGS.get(name, name)):
        return False
    if name in ("commit", "reset", "checkout", "switch", "push", "branch"):
        # These move a ref once, so the ids or the target must agree too.
        if name == "reset" and operation.entries:
            return False  # the replay has met its own
        if operation.new and entry.new:
            return entry.new.startswith(operation.new)
        if named := _NAMED_TARGET.fullmatch(entry.message):
            return named[1] == operation.target
        if name == "commit" and (words := (operation.message or "").partition("\n")[0].split()):
            is_plain = re.fullmatch(r"\w+:?", words[0])  # else it may stand for text that is not known
            return not is_plain or words[0] in entry.message
    return True
