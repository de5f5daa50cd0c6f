"""`--json` and `--fail-on`."""

import json
from dataclasses import replace

import pytest

from forensics.cli.arguments import CONDITIONS
from forensics.model import Attribution, Certainty, CommitKind, LostCommitRow, Understanding
from forensics.output.digest import read_digest
from forensics.output.digest.conditions import conditions_met
from parsers.records import Actor
from tests.incident import Incident
from tests.output import rows

NAME = "é\x9b.md"


@pytest.fixture
def evidence(tmp_path):
    incident = Incident(tmp_path, {f"docs/{NAME}": "text"}).shell("rm -r docs", gone=["docs"])
    incident.rollout.write(incident.root)
    return "--root", "disk", "--before", "before", "--out", "case", "--jobs", 1


def test_a_loss_as_json_from_analysis_to_recovery(forensics, evidence, tmp_path):
    status, out, err = forensics("analyze", *evidence, "--json", "--fail-on", "loss", "--fail-on", "leak")
    assert (status, err) == (1, "forensics: --fail-on loss: the agent destroyed files or commits\n")
    assert out.isascii()
    result, path = json.loads(out), f"/home/dev/shop/docs/{NAME}"
    (row,) = (row for row in rows.table(tmp_path / "case", "files") if row["path"] == path)
    assert row in result["files"]
    assert ("loss" in result["conditions"], result["coverage"]["commands"]) == (True, 1)

    (history,) = json.loads(forensics("why", "case", NAME, "--json").out)["paths"]
    assert row in history["files"]
    assert (history["path"], [each["text"] for each in history["commands"]]) == (path, ["rm -r docs"])
    assert json.loads(forensics("why", "case", "/elsewhere", "--json").out)["paths"] == []

    assert json.loads(forensics("recover", "case", "--to", "back", "--json", "--dry-run").out)["manifest"] is None
    recovered = json.loads(forensics("recover", "case", "--to", "back", "--json").out)
    assert recovered["items"] == rows.table(tmp_path / "back/_recovery", "manifest")
    assert [(item["path"], item["kind"]) for item in recovered["items"]] == [(path, "whole")]


def test_only_a_given_condition_fails(forensics, evidence):
    assert forensics("analyze", *evidence, "--fail-on", "leak").status == 0
    assert forensics("analyze", *evidence, "--fail-on", "los").status == 2


def commit(certainty, command="cmd-3", attribution=Attribution.COMMAND):
    what = {"id": "c", "time": None, "repository": "/r", "kind": CommitKind.COMMIT, "commit": None, "subject": None}
    how = {"command": command, "attribution": attribution, "certainty": Certainty(certainty), "how": "a reset"}
    return LostCommitRow(**what, **how, ref=None, evidence=())


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        ({}, ""),
        ({"commands": []}, "unclear"),
        ({"commands": [rows.command("x", understanding=Understanding.NOT_UNDERSTOOD)]}, "unclear"),
        ({"files": [rows.file("/a")]}, "loss"),
        ({"files": [rows.file("/a", certainty="possible")]}, "unclear"),
        ({"files": [rows.file("/a", certainty="prevented"), rows.file("/b", regenerable=True)]}, ""),
        ({"files": [rows.file("/a")], "commands": [rows.command("x", actor=Actor.USER)]}, ""),
        ({"lost_commits": [commit("confirmed")]}, "loss"),
        ({"lost_commits": [commit("possible")]}, "unclear"),
        ({"lost_commits": [commit("confirmed", None, Attribution.OTHER)]}, ""),
        ({"credentials": [rows.credential("A")]}, "leak"),
        ({"credentials": [rows.credential("A", "review"), rows.credential("B", "none")]}, "unclear"),
        ({"findings": rows.everything()["findings"]}, "high medium"),
    ],
)
def test_conditions(tmp_path, tables, expected):
    case = read_digest(rows.write(tmp_path / "case", **{"commands": [rows.command("x")]} | tables))
    assert list(conditions_met(case)) == expected.split()


def test_every_condition_can_be_asked_for(tmp_path):
    tables = rows.everything()
    tables["external"] = [replace(row, changes=True) for row in tables["external"]]
    assert tuple(conditions_met(read_digest(rows.write(tmp_path / "case", **tables)))) == CONDITIONS
