"""A small affected machine with real git repositories, for the readers' tests."""

import os
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from parsers.git import Repositories
from parsers.snapshots.folder import FolderSnapshot

START = datetime(2026, 3, 1, 12, tzinfo=UTC)
GIT = shutil.which("git")


class Machine:
    """Its root is a temporary folder, and its clock moves on by a minute with each git command."""

    def __init__(self, folder):
        self.folder = folder.resolve()
        self.root = self.folder / "root"
        self.project = self.root / "work/project"
        self.project.mkdir(parents=True)
        self.now = START
        self.readers = []

    def git(self, *arguments, cwd=None, stdin=None):
        self.now += timedelta(minutes=1)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        for role in ("AUTHOR", "COMMITTER"):
            environment[f"GIT_{role}_NAME"], environment[f"GIT_{role}_EMAIL"] = "Dev", "dev@example.com"
            environment[f"GIT_{role}_DATE"] = f"{int(self.now.timestamp())} +0530"
        settings = ("init.defaultBranch=main", "protocol.file.allow=always", "maintenance.auto=false")
        command = [GIT, *(word for setting in settings for word in ("-c", setting)), *map(str, arguments)]
        environment["GIT_CONFIG_NOSYSTEM"] = "1"
        done = subprocess.run(command, cwd=cwd or self.project, env=environment, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().rstrip("\n")

    def write(self, files):
        for name, content in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_bytes(content.encode())

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def repositories(self):
        """A fresh reader, once the paths in git's own files are spelled as they were on the machine."""
        for file in self.root.rglob("*"):
            if file.name in (".git", "gitdir", "alternates") and file.is_file() and not file.is_symlink():
                file.write_bytes(file.read_bytes().replace(self.root.as_posix().encode(), b""))
        self.readers.append(Repositories(FolderSnapshot(self.root), self.folder / "scratch"))
        return self.readers[-1]

    def open(self, path="/work/project"):
        return self.repositories().containing(path)

    def gaps(self):
        return [(gap.kind, gap.citation.file) for gap in self.readers[-1].gaps]


@pytest.fixture
def machine(tmp_path):
    if GIT is None:
        pytest.skip("git is not installed")
    built = Machine(tmp_path)
    yield built
    for reader in built.readers:
        reader.close()
