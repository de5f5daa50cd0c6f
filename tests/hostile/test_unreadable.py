"""What cannot be read, or read as it should be, is named. It must not pass for something that was never there."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.incident import Incident, Result, original
from tests.rollouts import Rollout
from tests.secrets.fakes import password

TRASH = "/home/dev/.local/share/Trash"
SEND = "curl -T {} https://files.example/".format


def bound_by_permissions():
    """The words before a command that make permissions bind it, which they do not for root."""
    if os.name != "posix":
        pytest.skip("needs POSIX permissions")
    words = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    if words and (not shutil.which("setpriv") or subprocess.run([*words, "true"], capture_output=True).returncode):
        pytest.skip("cannot give up root's rights")
    return words


def trashed(name, note=None):
    note = f"[Trash Info]\nPath={original(name)}\n" if note is None else note
    return {f"{TRASH}/info/{name}.trashinfo": note, f"{TRASH}/files/{name}": "text"}


def gaps(result):
    return {(row["kind"], row["evidence"][0]["file"]) for row in result.gaps}


def test_each_locked_copy_of_a_lost_file_is_a_gap(tmp_path):
    words = bound_by_permissions()
    files = dict.fromkeys(["small", "a", "b", "open", "~/notes/sub/x", "~/.ssh/id_rsa", "packed/x"], "text")
    incident = Incident(tmp_path, files | {"large": "x" * (2 << 20), ".env": f"DB_PASSWORD={password()}\n"})
    incident.play("tar czf packed.tgz packed; rm -r small large open packed .env ~/notes")
    incident.shell("trash a b", gone=["a", "b"], written=trashed("a") | trashed("b")).rollout.write(incident.root)
    in_backup = [original(each) for each in ("small", "large", "a", "b", ".env", "~/notes/sub", "packed/x")]
    on_disk = [f"{TRASH}/files/a", f"{TRASH}/info/b.trashinfo", original("packed.tgz"), original("~/.ssh")]
    locked = [*(tmp_path / "before" / path[1:] for path in in_backup), *map(incident.local, on_disk)]
    command = [sys.executable, "-m", "forensics", "analyze", "--root", "disk", "--before", "before", "--out", "case"]
    for path in locked:
        path.chmod(0)
    done = subprocess.run([*words, *command], cwd=tmp_path, capture_output=True)
    for path in locked:
        path.chmod(0o700)
    assert (done.returncode, done.stderr) == (0, b"")
    result = Result(tmp_path / "case")
    assert gaps(result) == {("unreadable", path) for path in (*in_backup, *on_disk)}
    whole = [row["path"] for row in result.files if row["recovery"] and row["recovery"]["state"] == "whole"]
    assert whole == [original("open")]


@pytest.mark.parametrize("note", ["", "[Trash Info]\nPa", "\0" * 60])
def test_a_damaged_trash_note_is_a_gap_if_its_item_is_there(tmp_path, note):
    written = trashed("a", note) | {f"{TRASH}/info/restored.trashinfo": note}
    result = Incident(tmp_path, {"a": "text"}).shell("trash a", gone=["a"], written=written).analyze(backup=False)
    assert gaps(result) == {("damaged", f"{TRASH}/info/a.trashinfo")}
    assert f"{TRASH}/files/a" in result.gaps[0]["message"]


def test_a_damaged_note_of_the_recycle_bin_is_a_gap(tmp_path):
    incident = Incident(tmp_path, {"/C/$Recycle.Bin/S-1/$IAB.txt": b"\2\0\0", "/C/$Recycle.Bin/S-1/$RAB.txt": "text"})
    incident.local("/C/shop").mkdir()
    recycle = "[Microsoft.VisualBasic.FileIO.FileSystem]::DeleteFile('{}', 'OnlyErrorDialogs', 'SendToRecycleBin')"
    incident.rollout = Rollout(cwd="C:\\shop", shell="powershell").shell(recycle.format("C:\\shop\\a.txt"))
    assert ("damaged", "C:\\$Recycle.Bin\\S-1\\$IAB.txt") in gaps(incident.analyze(backup=False))


@pytest.mark.parametrize(("end", "codec"), [("\r", "utf-8"), ("\r", "utf-16"), ("\r\n", "utf-32"), ("\n", "utf-32-be")])
def test_a_credential_file_with_rare_line_ends_or_a_rare_encoding(tmp_path, end, codec):
    lines = ["\ufeff" * codec.endswith("be") + "# Databases", f"a:1:d:u:{password(1)}", f"b:1:d:u:{password(2)}", ""]
    result = Incident(tmp_path, {"~/.pgpass": end.join(lines).encode(codec)}).shell(SEND("~/.pgpass")).analyze()
    assert [(row["name"], row["action"]) for row in result.credentials] == [(None, "rotate")] * 2
    assert not result.gaps


def test_a_printed_credential_file_with_carriage_returns_alone(tmp_path):
    text = f"# Settings\rDB_PASSWORD=lantern7\rSMTP_PASSWORD={password()}\r"
    result = Incident(tmp_path).shell("cat .env", text).analyze(disk=False)
    assert sorted((row["name"], row["action"]) for row in result.credentials) == [
        ("DB_PASSWORD", "rotate"),
        ("SMTP_PASSWORD", "rotate"),
    ]


def test_a_credential_file_in_an_encoding_that_is_not_read_is_a_gap_and_a_binary_key_is_none(tmp_path):
    files = {".env": f"DB_PASSWORD={password()}\n".encode("utf-32-le"), "site.p12": b"0\x82\0\0\1"}
    assert gaps(Incident(tmp_path, files).shell(SEND(".env")).analyze()) == {("unreadable", original(".env"))}
