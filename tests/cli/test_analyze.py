"""`forensics analyze` from end to end: good calls, bad input, and being stopped."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest

import forensics as api
from tests.rollouts import Rollout

SHOP = "/home/dev/shop"


@pytest.fixture(autouse=True)
def log(tmp_path):
    """`disk` lacks a file that `backup` has, and holds the log of its removal."""
    for name in (f"disk{SHOP}/kept.txt", f"backup{SHOP}/kept.txt", f"backup{SHOP}/notes.txt", "mine/notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(Path(name).name)
    (tmp_path / "empty").mkdir()
    (tmp_path / "other.jsonl").write_text('{"type": "user", "message": "another agent"}\n')
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (tmp_path / "nothing.jsonl").touch()
    return Rollout().prompt("Tidy up").shell("rm notes.txt").reply("Done.").write(tmp_path / "disk")


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_loss_from_the_summary_to_its_history(forensics):
    status, out, err = forensics("analyze", "--root", "disk", "--before", "backup", "--out", "my case")
    assert (status, err) == (0, "")
    assert out.startswith("The agent destroyed 1 file. No exposed credential was found.\n1 of 1 command understood.\n")
    assert "removed ~/shop/notes.txt (9 bytes), confirmed" in out
    assert ("forensics why 'my case' PATH" if os.name != "nt" else 'forensics why "my case" PATH') in out
    assert "    > rm notes.txt\n" in forensics("why", "my case", "notes.txt").out


def test_each_run_without_out_gets_a_new_folder(forensics, log, tmp_path):
    assert [forensics("analyze", log).status for _ in range(2)] == [0, 0]
    assert len(list(tmp_path.glob("forensics-case-*/case.json"))) == 2


def test_evidence_may_follow_an_option(forensics, log, tmp_path):
    second = Rollout(cwd="/home/dev/blog").shell("ls").write(tmp_path / "second")
    assert forensics("analyze", log, "--out", "case", second).status == 0
    assert json.loads(Path("case/case.json").read_text())["totals"]["sessions"] == 2


def test_python_writes_the_same_case(forensics, tmp_path, capsys):
    forensics("analyze", "--root", "disk", "--before", "backup", "--since", "2026-01-01 UTC", "--out", "one")
    case = api.analyze(root="disk", before=tmp_path / "backup", since=datetime(2026, 1, 1, tzinfo=UTC), out="two")
    assert capsys.readouterr() == ("", "")
    assert list(case.files.query("loss and command.notna()").path) == [f"{SHOP}/notes.txt"]
    assert (case.path / "case.json").read_bytes() == Path("one/case.json").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("analyze", "There are no Codex logs in"),
        ("analyze missing", "missing does not exist"),
        ("analyze empty", "empty holds no Codex rollout or store"),
        ("analyze mine", "mine holds no Codex rollout or store"),
        ("analyze other.jsonl", "other.jsonl is not a Codex rollout"),
        ("analyze picture.png", "picture.png is not a Codex rollout"),
        ("analyze nothing.jsonl", "nothing.jsonl is not a Codex rollout"),
        ("analyze disk missing", "missing does not exist"),
        ("analyze line\nbreak", r"line\nbreak does not exist"),
        ("analyze ", "the path is empty"),
        ("analyze disk --out case ", "the path is empty"),
        ("analyze --root missing", "--root missing does not exist"),
        ("analyze --root picture.png", "is not a folder"),
        ("analyze --root mine", "No Codex home was found"),
        ("analyze disk --before missing", "--before missing does not exist"),
        ("analyze disk --before picture.png", "picture.png"),
        ("analyze disk --map mine", "is not ORIGINAL=LOCAL"),
        ("analyze disk --map shop=mine", "is not absolute"),
        ("analyze disk --map /shop=missing", "missing does not exist"),
        ("analyze disk --since soon", "is not a time"),
        ("analyze disk --since 2999-01-01", "in the future"),
        ("analyze disk --since 1h --until 2h", "--since is later than --until"),
        ("analyze disk --session nonesuch", "nonesuch"),
        ("analyze disk --jobs 0", "--jobs is 0"),
        ("analyze disk --jobs many", "invalid int value"),
        ("analyze disk --befor backup", "unrecognized arguments: --befor"),
        ("analyze disk --out mine", "was left alone"),
        ("analyze disk --out .", "was left alone"),
        ("analyze disk --out picture.png", "is not a folder"),
        ("analyze disk --out " + "x" * 300, "Cannot write"),
        ("analyze --root disk --out disk/case", "lies inside the evidence"),
        ("analyze disk --before backup --out backup/case", "lies inside the evidence"),
        ("analyse disk", "invalid choice"),
        ("why missing notes.txt", "there is no such folder"),
        ("why mine notes.txt", "it has no case.json"),
        ("why mine", "required: PATH"),
        ("why mine ", "the path is empty"),
        ("snapshot missing", "missing does not exist"),
        ("snapshot ", "the path is empty"),
        ("snapshot mine --out picture.png", "picture.png"),
    ],
)
def test_bad_input_gets_one_line_with_a_next_step_and_changes_nothing(forensics, tmp_path, arguments, cause):
    before = tree(tmp_path)
    status, out, err = forensics(*arguments.split(" "))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("forensics: ")
    assert ". " in err.partition(cause)[2]
    assert tree(tmp_path) == before


@pytest.mark.parametrize("command", ["", "analyze", "why", "snapshot", "demo"])
def test_help(forensics, command):
    status, out, _ = forensics(*command.split(), "--help")
    assert (status, out.startswith(f"usage: forensics {command}")) == (0, True)


def test_no_command_is_a_wrong_call(forensics):
    status, out, err = forensics()
    assert (status, out, err.startswith("usage: forensics")) == (2, "", True)


def test_a_bug_shows_where_it_is_and_not_the_text_that_it_met(forensics, monkeypatch):
    value = "-".join(["a", "password"])
    monkeypatch.setattr("forensics.output.case_folder.render", lambda *_, **__: {}[value])
    status, out, err = forensics("analyze", "disk", "--out", "case")
    assert (status, out, Path("case").exists()) == (70, "", False)
    assert ("KeyError" in err, "case_folder.py" in err, value in err) == (True, True, False)
