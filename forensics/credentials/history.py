"""Credentials that git's history holds, whoever committed them: the next push or copy of the repository takes them."""

from collections.abc import Iterable, Iterator

from forensics.credentials.doubts import is_for_show
from forensics.credentials.inventory import Inventory
from forensics.credentials.search import AS_GOOD_AS_WHOLE, Search, is_distinctive
from forensics.credentials.versions import blob_text
from forensics.model import Certainty, Exposure, Place
from parsers import paths
from parsers.git import Repositories, Repository
from parsers.records import Citation
from parsers.secrets.files import credentials_in, is_credential_file
from parsers.secrets.shapes import find_secrets

MOST_COMMITS = 50
MOST_FILES = 500
LARGEST_FILE = 100_000
_MOST_ENTRIES = 200_000  # of all the trees that are listed


class History:
    """An old version says nothing of what a command read, so these are kept apart from a credential's holdings."""

    def __init__(self, repositories: Repositories, workspaces: Iterable[str]) -> None:
        found = dict.fromkeys(filter(None, map(repositories.containing, workspaces)))
        self._files = [(repository, *file) for repository in found for file in _recent_files(repository)]

    def collect(self, inventory: Inventory) -> None:
        for repository, _, name, blob in self._files:
            text, is_store = blob_text(repository.blob, blob), is_credential_file(name)
            for found in credentials_in(name, text) if is_store else find_secrets(text):
                if found.strong or (is_store and is_distinctive(found)):
                    inventory.add(found)

    def follow(self, search: Search) -> None:
        for repository, commit, name, blob in self._files:
            for hit in search.hits(blob_text(repository.blob, blob)):
                credential = hit.credential
                stored = any(map(is_credential_file, (name, *credential.paths))) and is_distinctive(credential.found)
                if hit.share() >= AS_GOOD_AS_WHOLE and (credential.found.strong or stored):
                    made = repository.commit(commit)
                    credential.in_history = credential.in_history or Exposure(
                        place=Place.COMMIT,
                        time=made.time if made else None,
                        session=None,
                        command=None,
                        destination=paths.native(repository.work_tree),
                        certainty=Certainty.CONFIRMED,
                        how=f"found in git's objects, in {name}, where no known command put it",
                        evidence=(Citation(paths.native(repository.git_dir), locator=f"{commit}:{name}"),),
                        commit=commit,
                    )


def _recent_files(repository: Repository) -> list[tuple[str, str, str]]:
    """The commit, name and blob of each. Credential files go first, and then the newest changes."""
    return sorted(_changes(repository), key=lambda each: not is_credential_file(each[1]))[:MOST_FILES]


def _newest_commits(repository: Repository) -> tuple[str, ...]:
    if any(name.endswith(".promisor") for name in repository.config()):
        return tuple(filter(None, [repository.head_at(None)]))  # a partial clone lacks the older files
    tips = [tip for name, tip in repository.refs().items() if name == "HEAD" or name.startswith("refs/")]
    # Older stashes, amended commits, and the snapshots that some versions of Codex take of untracked files.
    tips += (id for id, kind in repository.unreachable().items() if kind == "commit")
    return repository.commits(list(dict.fromkeys(tips)), ())[:MOST_COMMITS]


def _changes(repository: Repository) -> Iterator[tuple[str, str, str]]:
    oldest: dict[tuple[str, str], str] = {}
    entries, commits = 0, _newest_commits(repository)
    for commit in commits:
        tree = repository.tree(commit)
        oldest.update(
            {(name, entry.id): commit for name, entry in tree.items() if 0 < (entry.size or 0) <= LARGEST_FILE}
        )
        if (entries := entries + len(tree)) > _MOST_ENTRIES:
            break
    for (name, blob), commit in sorted(oldest.items(), key=lambda each: commits.index(each[1])):
        if not is_for_show(name):
            yield commit, name, blob
