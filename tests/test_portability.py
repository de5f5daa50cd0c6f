"""What differs on Windows and macOS, as far as another system can imitate it."""

import os
import shutil
import subprocess
import sys

import pytest

from parsers.git.process import GitProcess
from parsers.snapshots.disk import verbatim
from parsers.snapshots.folder import FolderSnapshot
from tests.incident import Incident

NAME = "docs/履歴 ✓.txt"


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, timeout=120)


@pytest.fixture
def incident(tmp_path):
    made = Incident(tmp_path, {NAME: "text"}).shell(f"rm '{NAME}'", gone=[NAME])
    made.rollout.write(made.root)
    return made


def test_a_console_that_is_not_utf8(incident, tmp_path):
    case, strict = tmp_path / "case", ("-X", "warn_default_encoding", "-W", "error::EncodingWarning")
    for arguments in (
        ("analyze", "--root", incident.root, "--before", tmp_path / "before", "--out", case),
        ("recover", case, "--to", tmp_path / "back"),
    ):
        done = python(*strict, "-m", "forensics", *arguments, PYTHONIOENCODING="cp1252")
        assert (done.returncode, done.stderr) == (0, b"")
    assert NAME.encode() in (case / "files.jsonl").read_bytes()
    assert (tmp_path / "back/home/dev/shop" / NAME).read_bytes() == b"text"


def test_workers_need_no_fork(incident, tmp_path):
    """Nor do they import the caller's script again, which under `spawn` needs a guard."""
    type(incident.rollout)(cwd="/home/dev/other").shell("ls").write(incident.root)
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import multiprocessing, os, sys\n"
        "multiprocessing.set_start_method('spawn')\n"
        "vars(os).pop('fork', None)\n"
        "import forensics, forensics.evidence.workers as workers\n"
        "workers.BYTES_PER_WORKER = 1\n"
        "print('once')\n"
        "forensics.analyze(root=sys.argv[1], out=sys.argv[2], jobs=2)\n"
    )
    done = python(script, incident.root, tmp_path / "case")
    assert (done.returncode, done.stdout.split()) == (0, [b"once"]), done.stderr
    assert len((tmp_path / "case/sessions.jsonl").read_bytes().splitlines()) == 2


def test_a_folder_that_only_seems_readable_proves_no_loss(tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError(path)

    assert FolderSnapshot(None, [("/w", tmp_path)]).covers("/w/missing")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        assert not FolderSnapshot(None, [("/w", tmp_path)]).covers("/w/missing")


@pytest.mark.skipif(not shutil.which("git") or os.name == "nt", reason="needs git and sh")
def test_git_behind_a_launcher_ends(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "view"], check=True)
    GitProcess(tmp_path / "view", ["version"]).close()  # GitPython remembers the first git that it meets
    launcher = tmp_path / "git"
    launcher.write_text(f'#!/bin/sh\n"{shutil.which("git")}" "$@"\nexit $?\n')
    launcher.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    process = GitProcess(tmp_path / "view", ["cat-file", "--batch"])
    process.send(b"HEAD")
    assert process.output.readline() == b"HEAD missing\n"
    process.close()
    assert process.output.closed


@pytest.mark.parametrize(
    ("folder", "prefix"),
    [
        ("C:\\", r"\\?\C:"),
        ("D:/a/../b", r"\\?\D:\b"),
        (r"\\host\share", r"\\?\UNC\host\share"),
        (r"\\?\C:\a", r"\\?\C:\a"),
    ],
)
def test_windows_is_asked_for_names_as_they_are(folder, prefix):
    assert verbatim(folder) == prefix + "\\"


def test_an_error_with_colours_and_crlf_still_clears_the_command(tmp_path):
    said = "\x1b[31mrm: cannot remove 'a.txt': Permission denied\x1b[0m\r\n"
    result = Incident(tmp_path, {"a.txt": "text"}).shell("rm a.txt; true", said).analyze(disk=False)
    assert result.asserted("removed") == set()


@pytest.mark.parametrize(
    "command",
    [
        """python3 -c 'import os; os.remove(open("list", encoding="utf-16").read().split()[1])' """,
        """python3 -c 'import os, pathlib; os.remove(pathlib.Path("list").read_text("UTF-16").split()[1])' """,
        """node -e 'const fs = require("fs"); fs.rmSync(fs.readFileSync("list", "utf16le").split("\\r\\n")[1])' """,
    ],
)
def test_a_script_reads_a_utf16_list(tmp_path, command):
    files = {"a.txt": "a", "b.txt": "b", "list": "a.txt\r\nb.txt\r\n".encode("utf-16")}
    assert Incident(tmp_path, files).shell(command, gone=["b.txt"]).analyze().asserted("removed") == {"b.txt"}
