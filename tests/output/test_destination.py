"""A case arrives whole or not at all, and nothing else in the folder is harmed."""

import errno
import os
import stat
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from forensics.errors import ForensicsError
from forensics.output.stored.destination import check_destination, edited_files, staged
from forensics.output.stored.reading import read_manifest
from tests.output import rows


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def place(case, out):
    with staged(out) as folder:
        for file in case.iterdir():
            (folder / file.name).write_bytes(file.read_bytes())


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return rows.write(tmp_path_factory.mktemp("old") / "case", messages=[rows.message("old")])


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return rows.write(tmp_path_factory.mktemp("new") / "case", messages=[rows.message("new")])


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.mark.parametrize(
    ("name", "text"),
    [("notes.txt", "mine"), (".hidden", ""), ("report.md", "mine"), ("case.json", '{"format": 1}'), ("case.json", "{")],
)
def test_a_folder_that_is_no_case_is_left_alone(tmp_path, new, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(ForensicsError, match="was left alone"):
        place(new, tmp_path)
    assert tree(tmp_path) == {name: text.encode()}


@pytest.mark.parametrize("out", ["file", "file/case"])
def test_a_file_is_left_alone(tmp_path, new, out):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(ForensicsError, match="file is not a folder"):
        place(new, tmp_path / out)
    assert tree(tmp_path) == {"file": b"mine"}


def test_what_a_file_manager_leaves_does_not_count(tmp_path, new):
    (tmp_path / ".DS_Store").write_bytes(b"x")
    place(new, tmp_path)
    assert tree(tmp_path) == tree(new) | {".DS_Store": b"x"}


def test_a_case_is_replaced_and_a_persons_work_is_kept(tmp_path, old, new):
    place(old, tmp_path)
    (tmp_path / "notes.txt").write_bytes(b"mine")
    for ticks in (b"[x]", b"[x][x]"):
        (tmp_path / "checklist.md").write_bytes(ticks)
        place(new, tmp_path)
    kept = {"checklist.edited-1.md": b"[x]", "checklist.edited-2.md": b"[x][x]"}
    assert tree(tmp_path) == tree(new) | kept | {"notes.txt": b"mine"}
    assert edited_files(tmp_path) == list(kept)


@pytest.mark.skipif(os.name == "nt", reason="needs modes")
def test_only_the_owner_can_read_a_case(new):
    assert {stat.S_IMODE(path.stat().st_mode) for path in (new, *new.iterdir())} == {0o700, 0o600}


@pytest.mark.parametrize("existing", [False, True])
def test_a_full_disk_changes_nothing(tmp_path, old, existing):
    if existing:
        place(old, tmp_path / "case")
    before = tree(tmp_path)
    with pytest.raises(ForensicsError, match="is full"), staged(tmp_path / "case") as folder:
        (folder / "files.jsonl").write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert tree(tmp_path) == before


@pytest.mark.parametrize("start", ["absent", "empty", "case", "edited case"])
def test_an_interruption_at_any_step_leaves_the_folder_as_it_was(tmp_path, monkeypatch, old, new, start):
    out, rename = tmp_path / "case", Path.rename
    if start == "empty":
        out.mkdir()
    elif start != "absent":
        place(old, out)
    if start == "edited case":
        (out / "checklist.md").write_text("[x]")
    before = tree(tmp_path)
    for last in count():
        steps = count()

        def interrupted(source, target, steps=steps, last=last):
            if next(steps) == last:
                raise KeyboardInterrupt
            return rename(source, target)

        monkeypatch.setattr(Path, "rename", interrupted)
        try:
            place(new, out)
            break
        except KeyboardInterrupt:
            assert tree(tmp_path) == before
    assert last > 0
    assert tree(out).items() >= tree(new).items()


KILLED = """
import itertools, os, pathlib, shutil, sys
from forensics.output.stored.destination import staged
steps, rename = itertools.count(), pathlib.Path.rename
pathlib.Path.rename = lambda source, to: os._exit(9) if next(steps) == int(sys.argv[3]) else rename(source, to)
with staged(pathlib.Path(sys.argv[2])) as folder:
    shutil.copytree(sys.argv[1], folder, dirs_exist_ok=True)
"""


@pytest.mark.parametrize(("existing", "step"), [(False, 0), (True, 5), (True, 20)])
def test_a_killed_run_leaves_nothing_that_passes_for_a_case_and_the_next_one_tidies_up(
    tmp_path, old, new, existing, step
):
    out = tmp_path / "case"
    if existing:
        place(old, out)
    assert subprocess.run([sys.executable, "-c", KILLED, new, out, str(step)]).returncode == 9
    with pytest.raises(ForensicsError, match="is not a case"):
        read_manifest(out)
    check_destination(out)
    place(new, out)
    assert (list(tmp_path.iterdir()), tree(out)) == ([out], tree(new))
