"""What a collection takes of a disk: which folders it lists, and which files it copies."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from forensics.evidence.opening import Evidence
from parsers import paths
from parsers.secrets.files import as_text, credentials_in, is_credential_file, is_key_store
from parsers.snapshots import coverage
from parsers.snapshots.collection import divide
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.traversal import resolve
from parsers.snapshots.watched import WatchedSnapshot

_LARGEST_SCRIPT = 4_000_000
_BULK_IN_A_HOME = frozenset({".tmp", "cache", "packages", "plugins", "tmp", "worktrees"})
_STORE_IN_A_HOME = re.compile(
    r"(?:auth\.json|\.credentials\.json|\.env)[^/]*|(?:shell_snapshots|secrets|\.sandbox-secrets)/.*"
)
_NAMED_AFTER_BRANCHES = re.compile(r"(?:^|/)(?:refs|logs)/")
_DECIDES_WHAT_RUNS = re.compile(
    r".*\.(?:sh|bash|zsh|ps1|psm1|bat|cmd|py|[cm]?[jt]s|rb|pl|mk|rules)"
    r"|.*/(?:(?:gnu)?makefile|\.?justfile|package\.json|pyproject\.toml|\.git|\.git(?:ignore|attributes|modules|config))"
    r"|.*/(?:git/(?:config|ignore)|\.?codex/[^/]+\.toml)",
    re.IGNORECASE | re.DOTALL,
)


class Take(Enum):
    NAME = auto()
    HASH = auto()
    CONTENT = auto()
    WITHHELD = auto()  # not even a hash, from which a short secret can be guessed


class Selection:
    """Follows from what an analysis of the disk asked for, so that the collection can answer the same questions."""

    def __init__(self, evidence: Evidence, disk: WatchedSnapshot, *, with_credentials: bool) -> None:
        self.disk, self._with_credentials = disk, with_credentials
        self._names: dict[str, dict[str, str]] = {}
        self._repository_of = evidence.repositories.containing
        for folder in disk.workspaces:
            evidence.repositories.containing(resolve(disk, folder) or folder)
        repositories = evidence.repositories.opened
        for repository in repositories:
            repository.commit("HEAD")  # which finds the objects that it borrows
        looked_in, read = list(disk.looked_in), list(disk.read)
        borrowed = [path for path in disk.handed_over if paths.basename(path) == "objects"]
        self.homes = self._stored(evidence.codex_homes)
        self.rollouts = self._stored(paths.canonical(file.original) for file in evidence.site.rollouts)
        self.repositories = self._stored(each.work_tree for each in repositories)
        self._git = self._stored(
            [*borrowed, *(path for each in repositories for path in (each.git_dir, each.common_dir))]
        )
        self._read = self._stored(read)
        # A home or a top-level folder is no project. Only the parts of it that commands reached are listed.
        folders = self._stored(disk.workspaces) | self.repositories
        self._projects = {path for path in folders if len(divide(path)[1]) > 1 and not coverage.is_home(path)}
        self._reached = self._stored(looked_in, nearest=True) | folders
        self._listed: set[str] = set()
        for path in (*self._reached, *self.homes, *self._git, *map(paths.parent, self.rollouts | self._read)):
            while path not in self._listed:
                self._listed.add(path)
                path = paths.parent(path)

    def walk(self) -> Iterator[tuple[str, Entry, bool]]:
        """Each path after its folder, and whether what it holds is listed too."""
        roots = sorted((path for path in self._listed if paths.parent(path) == path), reverse=True)
        pending = [(root, Entry(Kind.FOLDER)) for root in roots]
        while pending:
            path, entry = pending.pop()
            opened = entry.kind is Kind.FOLDER and self._opens(path)
            yield path, entry, opened
            if opened:
                children = self.disk.children(path)
                pending += [(paths.join(path, name), children[name]) for name in sorted(children, reverse=True)]

    def take(self, file: str) -> Take:
        if file in self.rollouts:
            return Take.CONTENT
        in_home, in_git = _beneath(file, self.homes), _beneath(file, self._git)
        if in_git is not None and _NAMED_AFTER_BRANCHES.search(in_git):
            return Take.CONTENT
        if is_credential_file(file) or is_key_store(file) or _STORE_IN_A_HOME.fullmatch(in_home or ""):
            if not self._with_credentials:
                return Take.WITHHELD
            if in_home or file in self._read:
                return Take.CONTENT
        if in_git or (in_home and in_home.partition("/")[0] not in _BULK_IN_A_HOME):
            return Take.CONTENT
        if file in self._read and (content := self.disk.content(file, _LARGEST_SCRIPT)):
            if credentials_in(file, as_text(content)):
                return Take.CONTENT if self._with_credentials else Take.WITHHELD
            if content.startswith(b"#!") or _DECIDES_WHAT_RUNS.fullmatch(file) or self._git_knows(file, content):
                return Take.CONTENT
        # The folders at the top of a disk and /usr/bin are passed through, and hold nothing of the user's.
        own = _beneath(file, self._projects) or any(map(coverage.is_home, _folders_above(file)))
        return Take.HASH if own or file in self._read else Take.NAME

    def _git_knows(self, file: str, content: bytes) -> bool:
        """Whether a commit's changes live on is judged by such files, and git's objects disclose them anyway."""
        if (repository := self._repository_of(paths.parent(file))) is None:
            return False
        tracked = paths.relative(file, repository.work_tree) in repository.index()
        return tracked or repository.blob(repository.blob_id(content), _LARGEST_SCRIPT) is not None

    def _opens(self, folder: str) -> bool:
        if folder in self._listed or _beneath(folder, self._git):
            return True
        if (in_home := _beneath(folder, self.homes)) and in_home.partition("/")[0] not in _BULK_IN_A_HOME:
            return True
        return bool(_beneath(folder, self._projects)) and paths.basename(folder) != ".git"

    def _stored(self, wanted: Iterable[str], *, nearest: bool = False) -> set[str]:
        """The paths that exist, or else the nearest above that do, with links resolved and in the disk's own case."""
        found = set()
        for path in wanted:
            try:
                reached, names = divide(resolve(self.disk, path) or path)
            except ValueError:  # a network share
                continue
            if not self.disk.entry(reached):
                continue
            for name in names:
                step = paths.join(reached, name)
                if not self.disk.entry(step):
                    if nearest:
                        found.add(reached)
                    break
                reached = paths.join(reached, self._spelling(reached, name))
            else:
                found.add(reached)
        return found

    def _spelling(self, folder: str, name: str) -> str:
        if folder not in self._names:
            names = sorted(self.disk.children(folder))
            self._names[folder] = {each.lower(): each for each in names} | {each: each for each in names}
        return self._names[folder].get(name) or self._names[folder].get(name.lower(), name)


def _beneath(path: str, folders: set[str]) -> str | None:
    """The rest of the path, below the nearest of these folders."""
    return next((path[len(folder) :].lstrip("/") for folder in _folders_above(path) if folder in folders), None)


def _folders_above(path: str) -> Iterator[str]:
    while path != (path := paths.parent(path)):
        yield path
