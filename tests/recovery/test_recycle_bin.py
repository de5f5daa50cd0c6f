"""The Recycle Bin as a source, and names that Windows can hold."""

import shutil
import struct

import pytest

import forensics
from forensics.cli import main
from forensics.recovery.folder import names_for, plain_name
from forensics.recovery.trash import Trash, Trashed
from parsers.snapshots.folder import FolderSnapshot
from tests.rollouts import START, Rollout

REMOVED = START.timestamp() + 4  # when the first command of a rollout ends
BIN = "$Recycle.Bin/S-1-5-21-1-2-3-1001"
DOCS = r"C:\Users\dev\shop\Résumés"


def note(path, version=2):
    header = struct.pack("<QQQ", version, 5, int(REMOVED + 11_644_473_600) * 10**7)
    name = (path + "\0").encode("utf-16-le")
    return header + (name.ljust(520, b"\0") if version == 1 else struct.pack("<I", len(name) // 2) + name)


def holding(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return Trash(FolderSnapshot(None, [("C:/", tmp_path)])).holding("C:/users/dev/shop/résumés", None)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("folder", [BIN, "$RECYCLE.BIN"])
@pytest.mark.parametrize("item", ["$RA1B2C3", "$RA1B2C3/inner/a.txt"])
def test_a_note_leads_to_its_file_or_folder(tmp_path, version, folder, item):
    found = holding(tmp_path, {f"{folder}/$IA1B2C3": note(DOCS, version), f"{folder}/{item}": b"hello"})
    assert found == [Trashed(f"C:/{folder}/$RA1B2C3", REMOVED)]


@pytest.mark.parametrize("content", [b"", note(DOCS)[:20], note(DOCS + "2")[:-4], note(DOCS, 3), note("Résumés")])
def test_a_damaged_note_names_nothing(tmp_path, content):
    assert holding(tmp_path, {f"{BIN}/$IA1B2C3": content, f"{BIN}/$RA1B2C3": b"hello"}) == []


@pytest.mark.parametrize("sandbox_log", ["kept", "deleted"])
def test_a_recycled_folder_is_recovered(tmp_path, sandbox_log):
    drive = tmp_path / "disk/C"
    Rollout(cwd=r"C:\Users\dev\shop").shell("trash Résumés").write(tmp_path / "disk", "C/Users/dev")
    others = {"Users/dev/shop/README.md": b"", "Users/dev/.codex/.sandbox/sandbox.log": b"DEBUG: ready\n"}
    holding(drive, {f"{BIN}/$IA1B2C3": note(DOCS), f"{BIN}/$RA1B2C3/inner/a.txt": b"hello", **others})
    forensics.analyze(root=tmp_path / "disk", out=tmp_path / "case", jobs=1)
    if sandbox_log == "deleted":  # Codex prunes them
        shutil.rmtree(drive / "Users/dev/.codex/.sandbox")
    assert main(["recover", str(tmp_path / "case"), "--to", str(tmp_path / "back")]) == 0
    assert (tmp_path / "back/C/Users/dev/shop/Résumés/inner/a.txt").read_bytes() == b"hello"


def test_a_restored_item_is_not_in_the_bin(tmp_path):
    assert holding(tmp_path, {f"{BIN}/$IA1B2C3": note(DOCS)}) == []


@pytest.mark.parametrize(
    "name", ["nul", "CON.txt", "com1.tar.gz", "aux .c", "a:b", "a\\..\\b", "C:", "dot.", "space ", "a?", "a\n", ".."]
)
def test_a_name_that_windows_would_misread_is_replaced(name):
    assert names_for(f"/home/{name}/x", windows=True) is None
    assert names_for("/" + plain_name(f"/home/{name}"), windows=True)


def test_drives_and_shares_become_folders():
    assert names_for("C:/Users/console.txt", windows=True) == ["C", "Users", "console.txt"]
    assert names_for("//host/share/a", windows=True) == ["host", "share", "a"]
