"""Whether the changes of a commit that no ref leads to live on: in other commits, or in the working files."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from forensics.world.records import LARGEST_CONTENT
from parsers import paths
from parsers.git import Commit, Repository
from parsers.snapshots.interface import Snapshot

_MOST_SUCCESSORS = 1000
_MOST_TREES = 20
_Holder = Callable[[str], bytes | None]  # a file's content by its name


class Survivors:
    def __init__(self, repository: Repository, disk: Snapshot | None, successors: Sequence[str]) -> None:
        """`successors` are the commits that were kept and that the lost ones do not lead to, likeliest first."""
        self._repository = repository
        found = filter(None, map(repository.commit, successors[:_MOST_SUCCESSORS]))
        self._copies = {(each.author, each.message) for each in found}
        self._holders: list[_Holder] = [partial(self._content, each) for each in successors[:_MOST_TREES]]
        if disk:
            self._holders.append(lambda name: disk.content(paths.join(repository.work_tree, name), LARGEST_CONTENT))

    def has_copy_of(self, commit: Commit) -> bool:
        """A rebase, a cherry-pick and a filter keep the author, the time of writing and the message."""
        return (commit.author, commit.message) in self._copies

    def hold_all(self, base: str | None, commit: str) -> bool:
        return all(self._verdicts(base, commit))

    def hold_some(self, base: str | None, commit: str) -> bool:
        return any(self._verdicts(base, commit))

    def _verdicts(self, base: str | None, commit: str) -> Iterator[bool]:
        old, new = self._repository.tree(base) if base else {}, self._repository.tree(commit)
        for name in sorted(name for name in {*old, *new} if old.get(name) != new.get(name)):
            before, after = self._content(base, name), self._content(commit, name)
            if name in new and after is None:  # a submodule, or too large to compare
                yield False
            else:
                yield any(_shows(holder(name), before, after) for holder in self._holders)

    def _content(self, commit: str | None, name: str) -> bytes | None:
        entry = self._repository.tree(commit).get(name) if commit else None
        return self._repository.blob(entry.id, LARGEST_CONTENT) if entry else None


def _shows(held: bytes | None, before: bytes | None, after: bytes | None) -> bool:
    """Whether `held` has the lines that a change added, and lacks those that it took away."""
    if held is None or after is None or held in (after, before):
        return held == after
    now, old, new = (set(each.splitlines()) for each in (held, before or b"", after))
    return old != new and new - old <= now and not (old - new) & now
