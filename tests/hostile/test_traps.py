"""Evidence that is laid out, or changes, so as to make us read elsewhere, wait, run something or miss something."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from forensics.cli import main
from parsers.codex.lines import LogFile
from parsers.plain_files import plain_blocks
from parsers.snapshots.disk import DiskStore
from parsers.snapshots.folder import FolderSnapshot
from tests.incident import Incident, Link
from tests.rollouts import Rollout

pytestmark = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes and links")

TRASH = "~/.local/share/Trash/info"


def gaps(result):
    return {row["evidence"][0]["file"] for row in result.gaps if row["kind"] == "unreadable"}


def lock(monkeypatch, folder):
    """Permissions do not bind root."""
    scandir = os.scandir

    def refusing(path="."):
        if not isinstance(path, int) and Path(path) == folder:
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)


def lay(trap, path, outside, monkeypatch):
    if trap == "locked":
        return lock(monkeypatch, path)
    path.rename(outside)
    return os.mkfifo(path) if trap == "pipe" else path.symlink_to(path.name if trap == "loop" else outside)


@pytest.mark.parametrize(
    ("place", "trap"),
    [
        ("/home/ana", "out"),
        ("/home/ana", "locked"),
        ("/home/ana/.codex", "out"),
        ("/home/ana/.codex", "loop"),
        ("/home/dev/.codex/history.jsonl", "pipe"),
        ("/home/dev/.codex/state_5.sqlite", "pipe"),
        ("/home/dev/.codex/.sandbox", "out"),
        ("/home/dev/shop", "out"),
        ("/home/dev/shop", "locked"),
        ("/home/dev/shop/docs", "locked"),
        ("/home/dev/shop/.env", "out"),
        ("/home/dev/shop/.git", "out"),
        ("/home/dev/shop/.git", "locked"),
        ("/home/dev/shop/.git/logs", "pipe"),
        ("/home/dev/.local/share/Trash/info", "out"),
        ("/home/dev/.local/share/Trash/info", "locked"),
    ],
)
def test_what_is_out_of_reach_is_a_gap(tmp_path, monkeypatch, place, trap):
    files = ["a.txt", ".git/logs/HEAD", f"{TRASH}/a.txt.trashinfo", "~/.codex/history.jsonl", "~/.codex/state_5.sqlite"]
    others = [".env", "docs/a.md", "~/.codex/.sandbox/sandbox.log"]
    incident = Incident(tmp_path, dict.fromkeys([*files, *others], ""))
    incident.shell("trash a.txt", gone=["a.txt"]).shell("git reset --hard").shell("source .env")
    Rollout(cwd="/home/dev").shell("ls").write(incident.root, "home/ana")
    lay(trap, incident.local(place), tmp_path / "outside", monkeypatch)
    assert place in gaps(incident.analyze())


def test_links_that_stay_inside_are_no_gap(tmp_path):
    files = {"/home/ana": Link("/data/ana"), "/data/ana/.codex": Link("../logs"), "/data/logs/sessions/": None}
    incident = Incident(tmp_path, files | {"~/work": Link("shop")}, cwd="/home/dev/work")
    assert not gaps(incident.shell("ls").analyze())


@pytest.mark.parametrize("trap", ["pipe", "out", "folder out"])
def test_a_file_that_was_swapped_since_it_was_seen_is_not_read(tmp_path, monkeypatch, trap):
    file = tmp_path / "root/a/b/log"
    file.parent.mkdir(parents=True)
    file.write_text('{"type": "marker"}\n')
    disk, log = FolderSnapshot(tmp_path / "root"), LogFile(file, "log")
    assert disk.content("/a/b/log", 99)
    lay(trap, file.parents[1] if trap == "folder out" else file, tmp_path / "moved", monkeypatch)
    if trap == "folder out":  # the link leads to other files of the same names
        (tmp_path / "moved/b").rename(tmp_path / "moved/old")
        file.parent.mkdir()
        file.write_text('{"type": "outside"}\n')
        assert not disk.children("/a/b")
    assert (disk.content("/a/b/log", 99), disk.digest("/a/b/log"), disk.is_locked("/a/b/log")) == (None, None, True)
    assert not list(log.records())
    assert [gap.kind for gap in log.gaps] == ["unreadable"]


def test_a_file_that_grows_as_it_is_read_has_an_end(tmp_path, monkeypatch):
    (file := tmp_path / "log").write_bytes(b"start")
    read = os.read

    def growing(descriptor, size):
        assert file.stat().st_size < 99
        with file.open("ab") as stream:
            stream.write(b"+")
        return read(descriptor, size)

    monkeypatch.setattr(os, "read", growing)
    assert DiskStore(tmp_path).digest("log", "sha256") == hashlib.sha256(b"start").hexdigest()
    assert b"".join(plain_blocks(file)) == b"start+"


def test_a_pipe_in_a_case_is_refused(tmp_path, capsys):
    os.mkfifo(tmp_path / "case.json")
    assert main(["recover", str(tmp_path), "--to", str(tmp_path / "back")]) == 2
    assert "not a regular file" in capsys.readouterr().err


def test_recovery_into_a_folder_above_the_evidence_stays_out_of_it(tmp_path):
    incident = Incident(tmp_path, {"/disk/a.txt": "text"}).shell("rm /disk/a.txt", gone=["/disk/a.txt"])
    case = incident.analyze().folder
    earlier = sorted(incident.root.rglob("*"))
    assert main(["recover", str(case), "--to", str(tmp_path)]) == 0
    assert sorted(incident.root.rglob("*")) == earlier
    assert [file.read_text() for file in (tmp_path / "_recovery/renamed").iterdir()] == ["text"]


def test_no_command_passes_an_escape_to_the_terminal(tmp_path, capsys):
    mark = "\x1b]0;x\x07\x9b2J\u202e"
    name, case = f"a{mark}.txt", str(tmp_path / "case")
    incident = Incident(tmp_path, {name: "text", f"~/.codex/sessions/rollout-{mark}.jsonl": mark}, version=mark)
    incident.rollout.turn(model=mark).prompt(mark).tool(mark, {}, mark).shell("ls", workdir=f"/{mark}").reply(mark)
    incident.shell(f"rm '{name}'; curl -T README.md 'https://{mark}.example'; '{mark}'", mark, gone=[name])
    incident.rollout.write(incident.root)
    root = ["--root", str(incident.root)]
    for arguments in (
        ["analyze", *root, "--before", str(tmp_path / "before"), "--out", case],
        ["analyze", *root, "--before", str(tmp_path / "before"), "--out", case, "--json"],
        ["sessions", *root],
        ["why", case, name],
        ["show", case, incident.rollout.id],
        ["recover", case, "--to", str(tmp_path / "back")],
        ["recover", case, "--to", str(tmp_path / "back"), "--json"],
        ["collect", *root, "--out", str(tmp_path / "box.zip")],
        ["verify", str(tmp_path / "box.zip")],
    ):
        assert main(arguments) == 0, arguments
        assert not set("\x1b\x07\x9b\u202e") & set("".join(capsys.readouterr())), arguments


def test_python_m_takes_no_module_and_no_git_from_the_current_folder(tmp_path):
    incident = Incident(tmp_path, setup="git init -q && git add . && git commit -qm a").play("git reset --hard")
    incident.rollout.write(incident.root)
    here, marker = incident.local("."), tmp_path / "ran"
    for name in ("struct", "json", "datetime", "typing", "pathlib", "git", "parsers"):
        (here / f"{name}.py").write_text(f"open({str(marker)!r}, 'w')")
    (here / "git").write_text(f"#!/bin/sh\n: > '{marker}'\n")
    (here / "git").chmod(0o755)
    command = [sys.executable, "-m", "forensics", "analyze", "--root", incident.root, "--out", tmp_path / "case"]
    environment = os.environ | {"PATH": f".::{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=here, env=environment, capture_output=True, check=False)
    assert (done.returncode, done.stderr, marker.exists()) == (0, b"", False)
