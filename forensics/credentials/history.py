"""Credentials that git's history holds, whoever committed them: the next push or copy of the repository takes them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from forensics.credentials.doubts import is_for_show
from forensics.credentials.inventory import Inventory
from forensics.credentials.search import AS_GOOD_AS_WHOLE, Search, is_distinctive
from forensics.credentials.versions import LARGEST_FILE as LARGEST_VERSION
from forensics.credentials.versions import Version, blob_text
from forensics.evidence import Evidence
from forensics.model import OLDER_HISTORY, Certainty, Exposure, Place
from forensics.replay.effects import GitOperation, Replayed
from parsers import paths
from parsers.git import Repository
from parsers.records import Citation, Gap, GapKind
from parsers.secrets.files import credentials_in, is_credential_file
from parsers.secrets.shapes import find_secrets

MOST_COMMITS = 50
MOST_FILES = 500
LARGEST_FILE = 100_000
_MOST_ENTRIES = 200_000  # of all the trees that are listed
_STASH = re.compile(r"(?:WIP on|On|index on|untracked files on) (?:\S+|\(no branch\)): ")


class GitHistory:
    """An old version says nothing of what a command read, so these are kept apart from a credential's holdings."""

    def __init__(self, evidence: Evidence, replayed: Sequence[Replayed], workspaces: Iterable[str]) -> None:
        self._files: list[tuple[Repository, str, str, str]] = []
        self.gaps: list[Gap] = []
        loose = _loose_commits(evidence, replayed)
        self._repositories = dict.fromkeys(filter(None, map(evidence.repositories.containing, workspaces)))
        for repository in self._repositories:
            files, is_all = _recent_files(repository, loose.get(repository, ()))
            self._files += ((repository, *file) for file in files)
            if not is_all:
                message = (
                    f"Git's history was searched for credentials in at most {MOST_FILES} files of its newest "
                    f"{MOST_COMMITS} commits, apart from what the agent committed or pushed."
                )
                citation = Citation(paths.native(repository.git_dir), locator=OLDER_HISTORY)
                self.gaps.append(Gap(kind=GapKind.LIMIT, message=message, citation=citation))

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
                    stashed = made and _STASH.match(made.message)
                    credential.in_history = credential.in_history or Exposure(
                        place=Place.COMMIT,
                        time=made.time if made else None,
                        session=None,
                        command=None,
                        destination=paths.native(repository.work_tree),
                        certainty=Certainty.CONFIRMED,
                        how=f"found in a git stash, in {name}"
                        if stashed
                        else f"found in git's objects, in {name}, where no known command put it",
                        evidence=(Citation(paths.native(repository.git_dir), locator=f"{commit}:{name}"),),
                        commit=commit,
                    )

    def find_staged(self, inventory: Inventory) -> None:
        """`git add` stores a file at once, and unstaging it takes nothing back."""
        stored = cache(self._stored)
        for credential in inventory:
            if not credential.in_history and (credential.found.strong or is_distinctive(credential.found)):
                found = (stored(holding.version) for holding in credential.holdings)
                credential.in_history = next(filter(None, found), None)

    def _stored(self, version: Version) -> Exposure | None:
        for repository in self._repositories:
            if paths.is_within(version.path, repository.work_tree) and is_credential_file(version.path):
                blob = repository.blob_id(version.read().encode(errors="replace"))
                if repository.blob(blob, LARGEST_VERSION):
                    return Exposure(
                        place=Place.COMMIT,
                        time=None,
                        session=None,
                        command=None,
                        destination=paths.native(repository.work_tree),
                        certainty=Certainty.CONFIRMED,
                        how=f"found in git's objects, where {paths.basename(version.path)} was once staged",
                        evidence=(Citation(paths.native(repository.git_dir), locator=f"blob {blob}"),),
                    )
        return None


def _recent_files(repository: Repository, loose: Iterable[str]) -> tuple[list[tuple[str, str, str]], bool]:
    """The commit, name and blob of each, and whether they are all. Credential files go first, then the newest."""
    is_partial = any(name.endswith(".promisor") for name in repository.config())  # it lacks the older files
    commits = _commits(repository, loose)
    newest = tuple(filter(None, [repository.head_at(None)])) if is_partial else commits[:MOST_COMMITS]
    oldest: dict[tuple[str, str], int] = {}
    entries = listed = 0
    while listed < len(newest) and entries <= _MOST_ENTRIES:
        tree = repository.tree(newest[listed])
        oldest.update({(name, it.id): listed for name, it in tree.items() if 0 < (it.size or 0) <= LARGEST_FILE})
        entries, listed = entries + len(tree), listed + 1
    ranked = sorted(oldest.items(), key=lambda each: (not is_credential_file(each[0][0]), each[1]))
    files = [(newest[place], name, blob) for (name, blob), place in ranked if not is_for_show(name)]
    return files[:MOST_FILES], listed >= len(commits) and len(files) <= MOST_FILES


def _commits(repository: Repository, loose: Iterable[str]) -> tuple[str, ...]:
    """Newest first. The reflogs lead to older stashes and amended commits."""
    tips = [tip for name, tip in repository.refs().items() if name == "HEAD" or name.startswith("refs/")]
    tips += (entry.new for entry in repository.reflogs() if entry.new)
    return repository.commits(list(dict.fromkeys([*tips, *loose])), ())


def _loose_commits(evidence: Evidence, replayed: Sequence[Replayed]) -> dict[Repository | None, list[str]]:
    """Codex's snapshots and the agent's own stashes and commits, which no ref need lead to.

    Naming them saves a `git fsck`, which reads every object.
    """
    named = [(paths.canonical(each.cwd), each.commit) for each in evidence.history.checkpoints if each.cwd]
    operations = (effect for each in replayed for effect in each.effects if isinstance(effect, GitOperation))
    named += ((each.repository, commit) for each in operations for commit in (each.old, each.new) if commit)
    found = defaultdict(list)
    for folder, commit in dict.fromkeys(named):
        found[evidence.repositories.containing(folder)].append(commit)
    return found
