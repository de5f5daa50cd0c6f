import os
import sys

import pytest

from forensics.cli import main
from parsers import paths
from parsers.records import GapKind
from parsers.snapshots.folder import LIVE, FolderSnapshot
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.store import SnapshotError
from parsers.snapshots.traversal import walk
from tests.snapshots.trees import Link, files, plant

FORMAT_1 = """\
{"snapshot": "rollout-forensics", "format": 1, "covers": "/home/ana/site", "taken": "2026-01-02T03:04:05+00:00"}
{"path": "locked", "kind": "folder", "modified": 1.5, "mode": 448, "unreadable": true}
{"path": "a.py", "kind": "file", "size": 5, "modified": 2.5, "mode": 420, "sha256": "DIGEST"}
{"entries": 2}
""".replace("DIGEST", "ab" * 32)


def snapshot(*arguments):
    return main(["snapshot", *map(str, arguments)])


def state(disk, folder):
    return {path: (entry, disk.digest(path)) for path, entry in walk(disk, folder)}


def test_a_manifest_gives_back_the_folder(tmp_path, opened, capsys):
    tree = {**files("src/a.py", "src/März.md"), "src/empty": None, "src/latest": Link("a.py")}
    if sys.platform == "linux":
        tree[os.fsdecode(b"src/not utf-8 \xff\n")] = "x"
    folder = paths.canonical(str(plant(tmp_path / "site", tree)))
    assert snapshot(folder, "--out", tmp_path / "saved") == 0
    before = opened(tmp_path / "saved", [folder])
    assert state(before, folder) == state(FolderSnapshot(LIVE), folder)
    assert (before.gaps, before.covers(f"{folder}/new"), before.covers(f"{folder}-2")) == ((), True, False)
    assert f"Recorded {len(tree) + 1} entries" in capsys.readouterr().out


def test_a_manifest_of_a_copied_root_is_laid_out_like_one(tmp_path, opened):
    snapshot(plant(tmp_path / "copy", files("home/ana/site/a.py")), "--out", tmp_path / "saved")
    before = opened(tmp_path / "saved")
    assert (before.covers("/home/ana/site/new"), before.covers("/tmp/x")) == (True, False)


def test_by_default_it_is_written_here_and_does_not_list_itself(tmp_path, opened, monkeypatch, capsys):
    monkeypatch.chdir(plant(tmp_path, files("a")))
    snapshot(".")
    (saved,) = tmp_path.glob("snapshot-*.jsonl")
    assert list(opened(saved, []).children(paths.canonical(str(tmp_path)))) == ["a"]
    assert "Move it out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("folder", "out", "message"),
    [("no", "x", "does not exist"), ("a", "x", "not a folder"), (".", "a", "exists"), (".", "no/x", "be written")],
)
def test_bad_arguments_change_nothing(tmp_path, capsys, folder, out, message):
    plant(tmp_path, {"a": "kept"})
    assert snapshot(tmp_path / folder, "--out", tmp_path / out) == 2
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "kept"}


def test_format_1_stays_readable(tmp_path, opened):
    before = opened(plant(tmp_path, {"saved": FORMAT_1}) / "saved")
    assert before.entry("/home/ana/site/a.py") == Entry(Kind.FILE, 5, 2.5, None, 0o644)
    assert (before.digest("/home/ana/site/a.py"), before.gaps) == ("ab" * 32, ())
    assert not before.covers("/home/ana/site/locked/x")


def test_a_cut_manifest_is_a_gap(tmp_path, opened):
    before = opened(plant(tmp_path, {"saved": "".join(FORMAT_1.splitlines(True)[:2])}) / "saved")
    assert ([gap.kind for gap in before.gaps], before.covers("/home/ana/site/a.py")) == ([GapKind.DAMAGED], False)


def test_a_newer_format_is_refused(tmp_path, opened):
    with pytest.raises(SnapshotError, match=r"format 2.*Upgrade"):
        opened(plant(tmp_path, {"saved": FORMAT_1.replace('"format": 1', '"format": 2')}) / "saved")
