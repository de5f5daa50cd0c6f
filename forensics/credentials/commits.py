"""What the commits that were made or pushed hold, as git itself has it."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from forensics.credentials.versions import LARGEST_FILE, Moment, Version, blob_text
from forensics.replay.effects import Assurance, Committed, Pushed, Replayed
from parsers import paths
from parsers.git import Repositories, Repository
from parsers.records import Citation, Gap, GapKind

MOST_COMMITS = 200  # of one push, the newest first


class Commits:
    def __init__(self, repositories: Repositories, replayed: Sequence[Replayed]) -> None:
        self.gaps: list[Gap] = []
        self._files: dict[tuple[str, str], tuple[Version, ...] | None] = {}
        for each in replayed:
            for effect in each.effects:
                if isinstance(effect, Committed | Pushed) and effect.assurance > Assurance.PREVENTED:
                    self._read(repositories.containing(effect.repository), effect, each)

    def files(self, repository: str, commit: str | None) -> tuple[Version, ...] | None:
        """The files that a commit added or changed. None if git does not have it, or it was not examined."""
        return self._files.get((repository, commit or ""))

    def versions(self) -> Iterator[Version]:
        return (version for files in self._files.values() for version in files or ())

    def _read(self, repository: Repository | None, effect: Committed | Pushed, replayed: Replayed) -> None:
        commits = (effect.commit,) if isinstance(effect, Committed) else effect.commits or ()
        for commit in filter(None, commits[:MOST_COMMITS]):
            if repository and (effect.repository, commit) not in self._files:
                self._files[effect.repository, commit] = _changed(repository, commit)
        if len(commits) > MOST_COMMITS:
            message = f"Only the newest {MOST_COMMITS} of {len(commits)} pushed commits were searched for credentials."
            call = replayed.call
            self.gaps.append(Gap(kind=GapKind.LIMIT, message=message, citation=call.evidence[0], session=call.session))


def _changed(repository: Repository, name: str) -> tuple[Version, ...] | None:
    commit = repository.commit(name)
    if commit is None:
        return None
    parents = [repository.tree(parent) for parent in commit.parents]
    return tuple(
        Version(
            path=paths.join(repository.work_tree, path),
            moment=Moment.DURING,
            read=partial(blob_text, repository.blob, entry.id),
            citation=Citation(paths.native(repository.git_dir), locator=f"{commit.id}:{path}"),
            since=commit.time.timestamp() if commit.time else -math.inf,
        )
        for path, entry in repository.tree(commit.id).items()
        if entry.size and entry.size <= LARGEST_FILE and all(parent.get(path) != entry for parent in parents)
    )
