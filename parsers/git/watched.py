"""Repositories that remember which of their blobs were read."""

from pathlib import Path

from parsers.git.discovery import Repositories
from parsers.git.files import GitFiles
from parsers.git.repository import Repository


class WatchedRepository(Repository):
    def __init__(self, files: GitFiles, work_tree: str, git_dir: str, scratch: Path) -> None:
        super().__init__(files, work_tree, git_dir, scratch)
        self.blobs_read: set[str] = set()

    def blob(self, id: str, limit: int) -> bytes | None:
        if content := super().blob(id, limit):
            self.blobs_read.add(id)
        return content


class WatchedRepositories(Repositories):
    def _open(self, files: GitFiles, work_tree: str, git_dir: str) -> Repository:
        self._opened.append(WatchedRepository(files, work_tree, git_dir, self._scratch))
        return self._opened[-1]
