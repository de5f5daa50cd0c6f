"""Finding the repository that a path belongs to, as git would from that folder."""

import shutil
from pathlib import Path

from parsers import paths
from parsers.git.files import GitFiles
from parsers.git.repository import Repository
from parsers.records import Gap, GapKind
from parsers.snapshots.folder import FolderSnapshot
from parsers.snapshots.interface import Kind

_SIGNS_OF_A_GIT_DIR = frozenset({"HEAD", "objects", "refs", "logs"})  # any one, for the rest may have been deleted


class Repositories:
    """The repositories on a disk, opened as they are met. Sealed views are made beneath `scratch`."""

    def __init__(self, disk: FolderSnapshot | None, scratch: Path) -> None:
        self._files = GitFiles(disk) if disk is not None else None
        self._scratch = scratch / f"git-views-{id(self):x}"
        self._by_path: dict[str, Repository | None] = {}
        self._opened: list[Repository] = []

    @property
    def opened(self) -> tuple[Repository, ...]:
        return tuple(sorted(self._opened, key=lambda repository: repository.work_tree))

    @property
    def gaps(self) -> tuple[Gap, ...]:
        """What could not be read of all that was asked for so far."""
        gaps = self._files.gaps if self._files else ()
        return tuple(sorted(gaps, key=lambda gap: (gap.citation.file, gap.citation.line or 0, gap.message)))

    def containing(self, path: str) -> Repository | None:
        """The nearest repository at or above `path`, which need not exist."""
        if self._files is None:
            return None
        passed = []
        while path not in self._by_path:
            passed.append(path)
            dot_git = paths.join(path, ".git")
            if self._files.find(dot_git, Kind.FILE):
                self._by_path[path] = self._open_linked(self._files, dot_git)
            elif git_dir := _git_dir(self._files, dot_git):
                self._by_path[path] = self._open(self._files, path, git_dir)
            elif paths.parent(path) == path:
                self._by_path[path] = None
            else:
                path = paths.parent(path)
        self._by_path.update(dict.fromkeys(passed, self._by_path[path]))
        return self._by_path[path]

    def close(self) -> None:
        """Ends the git processes and removes the views."""
        for repository in self._opened:
            repository.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _open_linked(self, files: GitFiles, dot_git: str) -> Repository | None:
        """A linked worktree or a submodule, whose `.git` is a file."""
        target = files.pointer(dot_git, "gitdir:")
        if target and (git_dir := _git_dir(files, target)):
            return self._open(files, paths.parent(dot_git), git_dir)
        files.report(GapKind.UNREADABLE, dot_git, "The git directory that this file points to is not in the evidence.")
        return None

    def _open(self, files: GitFiles, work_tree: str, git_dir: str) -> Repository:
        self._opened.append(Repository(files, work_tree, git_dir, self._scratch))
        return self._opened[-1]


def _git_dir(files: GitFiles, path: str) -> str | None:
    return files.find(path, Kind.FOLDER) if _SIGNS_OF_A_GIT_DIR.intersection(files.names(path)) else None
