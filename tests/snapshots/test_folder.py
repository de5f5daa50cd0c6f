import hashlib
import os
import random
from pathlib import Path

import pytest

from parsers import paths
from parsers.snapshots import mounted
from parsers.snapshots.folder import LIVE, FolderSnapshot
from parsers.snapshots.interface import Kind
from parsers.snapshots.traversal import resolve, walk
from tests.snapshots.trees import Link, files, plant

HOME = ["home/ana/.profile", "home/ana/site/a.py"]
PROJECT = ["home/ana/code/site/a.py"]
SYSTEM = ["etc/hosts", "usr/bin/ls", *HOME]


@pytest.mark.parametrize(
    ("names", "path", "covered"),
    [
        (HOME, "/home/ana/gone/deep/x", True),
        (HOME, "/home/ana/.profile/x", True),
        (HOME, "/home/bo/x", False),
        (HOME, "/tmp/x", False),
        (HOME, "C:/Users/ana/x", False),
        (PROJECT, "/home/ana/code/site/gone", True),
        (PROJECT, "/home/ana/code/other", False),
        (PROJECT, "/home/ana/.ssh", False),
        ([*PROJECT, "home/ana/.codex/config.toml"], "/home/ana/.ssh", False),
        ([*PROJECT, "home/ana/Music/a.mp3"], "/home/ana/code/other", True),
        (["home/ana/site/.git/HEAD"], "/home/ana/site/gone", True),
        (["home/ana/a", "home/bo/b", "notes.txt"], "/home/cy", False),
        (SYSTEM, "/data/x", True),
        (SYSTEM, "/tmp/x", False),
        (["C/Users/ana/a", "C/src/site/a"], "C:/Temp/x", False),
        (["C/Users/ana/a", "C/Users/desktop.ini"], "C:/users/ANA/gone", True),
        (["C/Users/ana/a", "C/Users/desktop.ini"], "C:/Users/bo", False),
        (["C/Users/ana/a", "D/todo.txt"], "D:/Photos/x", True),
        (["Users/ana/a", "pagefile.sys"], "C:/Temp/x", True),
        (["Users/ana/a", "pagefile.sys"], "D:/Photos/x", False),
        (["mnt/c/Users/ana/a"], "C:/Users/ana/gone", True),
        (HOME, "//server/share/x", False),
    ],
)
def test_a_copy_covers_only_what_was_really_copied(tmp_path, names, path, covered):
    assert FolderSnapshot(plant(tmp_path, files(*names))).covers(path) is covered


def test_an_emptied_folder_is_covered_but_a_bare_mount_point_is_not(tmp_path):
    disk = FolderSnapshot(plant(tmp_path, {"home/ana/site": None, "data": None}))
    assert (disk.covers("/home/ana/site/a"), disk.covers("/data/a")) == (True, False)


def test_a_workspace_left_with_one_folder_is_no_skeleton(tmp_path):
    plant(tmp_path, files("home/ana/site/src/a.py"))
    assert not FolderSnapshot(tmp_path).covers("/home/ana/site/gone")
    assert FolderSnapshot(tmp_path, workspaces=["/home/ana/site"]).covers("/home/ana/site/gone")
    assert not FolderSnapshot(tmp_path, workspaces=["/home/ana"]).covers("/home/ana/gone")


def test_a_map_covers_all_beneath_it_and_wins_over_the_root(tmp_path):
    root = plant(tmp_path / "root", files("srv/site/old", "srv/other/b"))
    copy = plant(tmp_path / "copy", files("src/a.py"))
    disk = FolderSnapshot(root, [("/srv/site", copy), ("D:\\Work\\Site", copy)])
    assert [path for path, _ in walk(disk, "/srv/site")] == ["/srv/site/src", "/srv/site/src/a.py"]
    assert sorted(disk.children("/srv")) == ["other", "site"]
    assert disk.local("D:/work/site/SRC/A.PY") == copy / "src/a.py"
    assert disk.entry("D:/Work").kind is Kind.FOLDER
    assert (disk.covers("D:/Work/Site/gone"), disk.covers("D:/Work/gone")) == (True, False)


def test_a_root_without_a_letter_is_the_drive_that_the_work_was_on(tmp_path):
    disk = FolderSnapshot(plant(tmp_path, files("work/site/a", "todo.txt")), workspaces=["D:/work/site"])
    assert disk.content("D:/TODO.txt", 100) == b"content of todo.txt"
    assert not disk.covers("C:/Users/ana")


def test_the_live_disk_covers_everything_but_the_kernel(tmp_path):
    here = paths.canonical(str(plant(tmp_path, files("only/one/a"))))
    disk = FolderSnapshot(LIVE)
    assert disk.covers(f"{here}/only/gone")
    assert disk.local(f"{here}/only/one/a") == tmp_path / "only/one/a"
    assert disk.entry("/proc/self") is None


def test_content_and_digest(tmp_path):
    disk = FolderSnapshot(plant(tmp_path, {"a": "12345"}))
    assert [disk.content("/a", 5), disk.content("/a", 4), disk.content("/", 5)] == [b"12345", None, None]
    assert disk.digest("/a", "md5") == hashlib.md5(b"12345").hexdigest()
    assert disk.entry("/A") is disk.entry("/a\0") is None


def test_nothing_leads_out_of_the_root(tmp_path):
    outside = plant(tmp_path / "outside", {"key": "private"})
    links = {"absolute": Link(str(outside)), "relative": Link("../outside"), "file": Link(str(outside / "key"))}
    disk = FolderSnapshot(plant(tmp_path / "root", links))
    for path in ("/absolute/key", "/relative/key", "/file", "/../outside/key"):
        assert (disk.content(path, 100), disk.digest(path), disk.local(path)) == (None, None, None)
        assert disk.entry(resolve(disk, path)) is None
    assert disk.children("/absolute") == {}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_never_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    disk = FolderSnapshot(tmp_path)
    assert (disk.entry("/pipe").kind, disk.content("/pipe", 9), disk.digest("/pipe")) == (Kind.OTHER, None, None)


def test_a_folder_that_cannot_be_read_is_not_covered(tmp_path, monkeypatch):
    plant(tmp_path, files("home/ana/.profile", "home/ana/locked/a"))
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith("locked"))
    assert not FolderSnapshot(tmp_path).covers("/home/ana/locked/b")


@pytest.mark.parametrize("seed", range(20))
def test_resolve_agrees_with_the_system(tmp_path, seed):
    choose = random.Random(seed)
    folders = ["a", "b", "a/c", "a/c/d"]
    words = ["a", "b", "c", "d", "..", ".", "x", "y"]
    tree = dict.fromkeys(folders)
    for folder in folders:
        tree[f"{folder}/{choose.choice('xy')}"] = Link("/".join(choose.choices(words, k=choose.randint(1, 3))))
    plant(tmp_path, tree)
    disk = FolderSnapshot(LIVE)
    for _ in range(200):
        path = f"{tmp_path}/" + "/".join(choose.choices(words, k=3))
        if Path(path).exists():
            assert resolve(disk, path) == paths.canonical(os.path.realpath(path))


def test_resolve_gives_up_on_a_loop(tmp_path):
    assert resolve(FolderSnapshot(plant(tmp_path, {"a": Link("b"), "b": Link("/a")})), "/a/x") is None


def test_answers_do_not_depend_on_the_cache(tmp_path, monkeypatch):
    names = sorted(f"home/ana/{a}/{b}" for a in "abcdef" for b in "uvwxyz")
    monkeypatch.setattr(mounted, "_CACHED_ENTRIES", 4)
    disk = FolderSnapshot(plant(tmp_path, files(*names)))
    found = [path for path, entry in walk(disk, "/") if entry.kind is Kind.FILE and disk.covers(f"{path}-gone")]
    assert found == [f"/{name}" for name in names]
