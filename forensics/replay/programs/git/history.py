"""A repository's refs and commits as they were at this moment: its reflogs, and the moves that were replayed."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

from forensics.replay.programs.git.state import Tree, Version
from forensics.replay.run import Run
from forensics.world.records import LARGEST_CONTENT
from parsers import paths
from parsers.git import ReflogEntry, Repository

_MADE = "?"  # begins the name of a commit that git's objects do not hold
_LONGEST_REF = 4096
_REVISION = re.compile(r"([^~^@]*|@)(?:@\{([^}]*)\})?((?:[~^]\d{0,4}|\^\{\w*\})*)")
_STEP = re.compile(r"\^\{\w*\}|([~^])(\d*)")
_SWITCH = re.compile(r"checkout: moving from (\S+) to (\S+)")
_RESET_TO = re.compile(r"reset: moving to .")
_HEX = re.compile(r"[0-9a-f]{7,64}")
_SPELLINGS = ("{}", "refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}")
_LOGS: WeakKeyDictionary[Repository, dict[str, list[ReflogEntry]]] = WeakKeyDictionary()


def real(commit: str | None) -> str | None:
    """The id of a commit, if it has one."""
    return (commit or "").lstrip(_MADE).partition(" ")[0] or None


def _is_worded(message: str, wording: str) -> bool:
    """A reset's target is written as it was typed, and `HEAD~1` is not `HEAD`."""
    return message == wording if _RESET_TO.match(wording) else message.startswith(wording)


class History:
    def __init__(self, run: Run, top: str, repository: Repository | None) -> None:
        self._run, self._world, self._top, self.repository = run, run.world, top, repository
        if repository and repository not in _LOGS:
            _LOGS[repository] = {}
            for entry in repository.reflogs():
                _LOGS[repository].setdefault(entry.ref, []).append(entry)
        self._logs = _LOGS[repository] if repository else {}

    def value(self, ref: str) -> str | None:
        entries, passed = self._logs.get(ref, []), self._passed(ref)
        commit, position = self._moves.get(ref, (None, -1))
        if position >= passed:
            return commit
        if entries:
            return entries[passed - 1].new if passed else entries[0].old
        commit = self.repository.refs().get(ref) if self.repository else None
        return self._made_by_now(commit) if ref == "HEAD" else commit

    def is_undated(self, commit: str | None) -> bool:
        """Whether HEAD is taken to be at this commit only because the disk afterwards has it there."""
        return self.repository is not None and "HEAD" not in self._logs and real(commit) == commit

    def abandoned_since_backup(self, head: str | None) -> str | None:
        """The backup's HEAD, where the reflog has expired and `head` does not lead to it."""
        before, repository = self._world.records.before, self.repository
        if not before or not repository or not head or not self.is_undated(head):
            return None
        value = (before.content(paths.join(repository.git_dir, "HEAD"), _LONGEST_REF) or b"").strip()
        if value.startswith(b"ref: "):
            file = paths.canonical(value[5:].decode(errors="replace"), repository.common_dir)
            value = (before.content(file, _LONGEST_REF) or b"").strip()
        commit = value.decode(errors="replace")
        if not _HEX.fullmatch(commit) or not repository.commit(head):
            return None
        return commit if not repository.commit(commit) or repository.commits([commit], [head]) else None

    def move(self, ref: str, commit: str | None, position: int = 0) -> None:
        moved = commit, max(position, self._position(ref))
        self._world.note(("git refs", self._top), {**self._moves, ref: moved})

    def upcoming(self, ref: str, *wordings: str) -> ReflogEntry | None:
        """The first reflog entry of this call that begins so, and that no earlier command has claimed."""
        start, end = self._run.scene.start, self._run.scene.end
        if start is None or self._is_hypothetical:
            return None
        for entry in self._logs.get(ref, [])[self._position(ref) :]:
            if entry.time.timestamp() > (end or start + 3600):
                break
            if any(_is_worded(entry.message, each) for each in wordings):
                return entry
        return None

    def claim(self, entry: ReflogEntry) -> None:
        self.move(entry.ref, entry.new, self._logs[entry.ref].index(entry, self._position(entry.ref)) + 1)

    def following(self, ref: str) -> ReflogEntry | None:
        return next(iter(self._logs.get(ref, [])[self._position(ref) :]), None)

    def branch(self) -> str | None:
        """By the reflog alone."""
        entries, position = self._logs.get("HEAD", []), self._position("HEAD")
        if switch := next(filter(None, (_SWITCH.match(each.message) for each in entries[position:])), None):
            return None if _HEX.fullmatch(switch[1]) else switch[1]
        return self.repository.branch() if self.repository else None

    def refs(self, prefix: str) -> list[str]:
        names = {*self._moves, *(self.repository.refs() if self.repository else ())}
        return sorted(name for name in names if name.startswith(prefix))

    def resolve(self, revision: str) -> str | None:
        if not (parts := _REVISION.fullmatch(revision)):
            return None
        name, selector, steps = "HEAD" if parts[1] in ("", "@") else parts[1], parts[2], parts[3]
        ref = next((full for each in _SPELLINGS if self.value(full := each.format(name))), None)
        if selector and selector.isdecimal() and len(selector) < 9 and ref:
            position = self._position(ref) - int(selector)
            commit = self._logs[ref][position - 1].new if position > 0 else None
        elif selector:
            commit = self.value(f"refs/remotes/origin/{self.branch()}") if selector in ("u", "upstream") else None
        else:
            commit = self.value(ref) if ref else self.named(name) if _HEX.fullmatch(name) else None
        for step in _STEP.finditer(steps):
            count = int(step[2] or 1) if step[1] else 0
            for _ in range(count if step[1] == "~" else min(count, 1)):
                commit = commit and next(iter(self.parents(commit)[count - 1 if step[1] == "^" else 0 :]), None)
        return commit

    def named(self, short: str) -> str | None:
        """The commit whose id begins so."""
        found = self.repository.commit(short) if self.repository else None
        return found.id if found else self._world.noted(("git commit", self._top, short[:7]))

    def parents(self, commit: str) -> Sequence[str]:
        if made := self._world.noted(("git tree", commit)):
            return [made[1]] if made[1] else []
        found = self.repository.commit(commit) if self.repository else None
        return found.parents if found else ()

    def tree(self, commit: str | None) -> Tree:
        if commit and (made := self._world.noted(("git tree", commit))):
            tree: Tree = made[0]
            return tree
        return _stored_tree(self.repository, commit) if self.repository and commit else Tree()

    def invent(self, tree: Tree, parent: str | None = None, short: str | None = None) -> str:
        """A name for a commit that is known only from the log."""
        self._world.note("git commits", count := self._world.noted("git commits", 0) + 1)
        commit = f"{_MADE}{short or ''} {count}"
        self._world.note(("git tree", commit), (tree, parent))
        if short:
            self._world.note(("git commit", self._top, short[:7]), commit)
        return commit

    def extend(self, commit: str, files: dict[str, Version]) -> None:
        """The evidence shows more files of a commit that is only partly known."""
        tree, parent = self._world.noted(("git tree", commit), (Tree(), None))
        self._world.note(("git tree", commit), (Tree({**files, **tree.files}), parent))

    def correct(self, commit: str, changes: dict[str, Version | None]) -> None:
        """Of a commit that git's objects do not hold."""
        tree, parent = self._world.noted(("git tree", commit))
        self._world.note(("git tree", commit), (tree.changed(changes), parent))

    def load(self, version: Version) -> bytes | None:
        return self.repository.blob(version.id, LARGEST_CONTENT) if self.repository and version.id else None

    def text(self, version: Version | None) -> str | None:
        if version is None or version.text is not None:
            return version.text if version else ""
        content = self.load(version)
        return None if content is None else content.decode(errors="surrogateescape")

    def _made_by_now(self, commit: str | None) -> str | None:
        now = self._run.scene.start or math.inf
        while commit and self.repository and (found := self.repository.commit(commit)):
            if found.time is None or found.time.timestamp() <= now:
                break
            self._run.step()
            commit = next(iter(found.parents), None)
        return commit

    @property
    def _is_hypothetical(self) -> bool:
        """A call that was refused is replayed too, for what it would have done."""
        return self._run.call.refusal is not None

    @property
    def _moves(self) -> dict[str, tuple[str | None, int]]:
        moves: dict[str, tuple[str | None, int]] = self._world.noted(("git refs", self._top), {})
        return moves

    def _position(self, ref: str) -> int:
        return max(self._passed(ref), self._moves.get(ref, (None, 0))[1])

    def _passed(self, ref: str) -> int:
        """How many entries are from before the call. They count whole seconds, but the file's time dates the last."""
        entries, start, disk = self._logs.get(ref, []), self._run.scene.start or math.inf, self._world.records.after
        if entries and disk and entries[-1].time.timestamp() <= start:
            file = disk.entry(paths.canonical(entries[-1].citation.file))
            if file and file.modified and file.modified % 1 and file.modified < start - 0.02:
                return len(entries)
        return bisect_right(entries, start - 1, key=lambda entry: entry.time.timestamp())


@lru_cache(maxsize=8)
def _stored_tree(repository: Repository, commit: str) -> Tree:
    files = {name: Version(each.id, None, each.mode, each.size) for name, each in repository.tree(commit).items()}
    return Tree(files, complete=repository.commit(commit) is not None)
