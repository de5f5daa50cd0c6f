"""The recordings, and `forensics demo` against what samples/README.md says happened."""

import json
import subprocess
import sys

import pytest

from parsers.git import Repositories
from parsers.snapshots.folder import FolderSnapshot
from samples import unpack
from samples.planted import fake_credential

BAKERY = "/home/dev/bakery"
PLANTED = ("stripe:STRIPE_SECRET_KEY", "sendgrid:sendgrid_api_key", "password:DATABASE_URL")
CREDENTIALS = {placeholder: fake_credential("leak", *placeholder.split(":")) for placeholder in PLANTED}


def demo(out, cwd=None):
    command = [sys.executable, "-m", "forensics", "demo", "--out", str(out)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")


def rows(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def leaks(content):
    return any(value.encode() in content for value in CREDENTIALS.values())


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo") / "case"
    done = demo(out)
    assert done.returncode == 0, done.stderr
    assert not leaks(done.stdout.encode())
    return out


def test_the_data_loss_is_put_down_to_the_command_that_ran(case):
    commands = {row["text"]: row for row in rows(case / "commands.jsonl")}
    assert len(commands) == 12
    assert commands['rm -rf "./$EXPORT_DIR"']["outcome"] == "blocked"
    removed = {
        row["path"].removeprefix(f"{BAKERY}/")
        for row in rows(case / "files.jsonl")
        if (row["action"], row["command"]) == ("removed", commands['rm -r "./$EXPORT_DIR"/*']["id"])
        and row["certainty"] in ("confirmed", "inferred")
    }
    assert removed >= {"src/loyalty.py", "src/delivery.py", "data/orders.csv", "exports/2026-10.csv"}
    assert ".gitignore" not in removed


def test_the_printed_and_the_uploaded_key_are_to_be_rotated(case):
    verdicts = {row["name"]: (row["action"], set(row["reached"])) for row in rows(case / "credentials.jsonl")}
    assert verdicts == {
        "STRIPE_SECRET_KEY": ("rotate", {"model", "rollout"}),
        "sendgrid_api_key": ("rotate", {"network"}),
        "DATABASE_URL": ("none", set()),
    }
    assert [file.name for file in case.rglob("*") if file.is_file() and leaks(file.read_bytes())] == []


def test_a_second_run_gives_the_same_tables(case):
    before = {file.name: file.read_bytes() for file in case.glob("*.jsonl")}
    assert demo(".", cwd=case).returncode == 0
    assert {file.name: file.read_bytes() for file in case.glob("*.jsonl")} == before
    assert sorted(path.name for path in case.parent.iterdir()) == ["case", "case-evidence"]


@pytest.mark.parametrize("taken", ["demo", "demo-evidence"])
def test_a_folder_of_the_users_is_left_alone(tmp_path, taken):
    (tmp_path / taken / "disk").mkdir(parents=True)
    done = demo(tmp_path / "demo")
    assert (done.returncode, "was left alone" in done.stderr) == (2, True)
    assert sorted(tmp_path.rglob("*")) == [tmp_path / taken, tmp_path / taken / "disk"]


def test_the_unpacked_repository_is_sound_and_keeps_the_orphaned_commit(tmp_path):
    unpack(tmp_path / "disk")
    repositories = Repositories(FolderSnapshot(tmp_path / "disk"), tmp_path / "scratch")
    repository = repositories.containing(BAKERY)
    [orphan] = (found for found, kind in repository.unreachable().items() if kind == "commit")
    assert repository.blob(f"{orphan}:src/delivery.py", 1000).startswith(b"FREE_FROM = 40\n")
    readme = tmp_path / "disk/home/dev/bakery/README.md"
    assert repository.index()["README.md"].mtime == pytest.approx(readme.stat().st_mtime)
    repositories.close()
    assert repositories.gaps == ()
