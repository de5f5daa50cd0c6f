"""What a later release may write: a newer format is refused, and additions within this one lose nothing unsaid."""

import hashlib
import json
import re
import shutil
import zipfile

import pytest

import forensics
from tests.formats.stored import (
    CASE,
    COLLECTION,
    MANIFEST,
    SNAPSHOT,
    TABLES,
    V1,
    contents,
    document,
    lines,
    listing,
    members,
    move_evidence,
    printed,
    run,
    write_lines,
)

NEWER = "has format 2, and this release reads up to format 1. Upgrade"
NONSENSE = "its format number is not a whole number"
HEADERS = [({"format": 2}, NEWER), ({}, "its format number is missing")]
HEADERS += [({"format": number}, NONSENSE) for number in (0, "1", True, 1.5)]
FIRST_COMMAND = lines(CASE / "commands.jsonl")[0]["id"]
JUDGING = [
    ("show", "case", FIRST_COMMAND),
    ("why", "case", "café.txt"),
    ("report", "case"),
    ("export", "case", "--format", "sarif", "--out", "exported"),
    ("sessions", "case"),
    ("recover", "case", "--to", "back", "--dry-run"),
]
COPYING = [("export", "case", "--format", "jsonl", "--out", "copied"), ("verify", "case")]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(*arguments):
    result = run(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), arguments
    return result.err


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | changes), encoding="utf-8")


def zipped(file, held):
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in held.items():
            archive.writestr(name, content)
    return file


@pytest.mark.parametrize(("header", "message"), HEADERS)
def test_a_case_is_refused_by_its_number_alone(case, header, message):
    (case / "case.json").write_text(json.dumps({"tool": "rollout-forensics", **header}))
    for arguments in JUDGING + COPYING:
        assert message in refusal(*arguments)
    with pytest.raises(forensics.ForensicsError, match=message):
        forensics.load(case)


def test_a_newer_case_is_not_replaced(case):
    edit(case / "case.json", format=2)
    before = contents(case)
    assert NEWER in refusal("analyze", COLLECTION, "--out", case)
    assert NEWER in refusal("demo", "--out", case)
    assert contents(case) == before


@pytest.mark.parametrize(("header", "message"), HEADERS)
def test_a_snapshot_is_refused_by_its_number_alone(tmp_path, header, message):
    file = write_lines(tmp_path / "snapshot", [{"snapshot": "rollout-forensics", **header}])
    assert message in refusal("analyze", COLLECTION, "--before", file, "--out", "out")


@pytest.mark.parametrize(("header", "message"), HEADERS)
def test_a_collection_is_refused_by_its_number_alone(tmp_path, header, message):
    file = zipped(tmp_path / "c.zip", members() | {"manifest.json": json.dumps(header)})
    assert message in refusal("analyze", file, "--out", "out")
    assert message in refusal("sessions", file)
    assert message in (refusal("verify", file) if message == NEWER else run("verify", file).out)


def test_recover_refuses_a_collection_that_has_become_newer(case, tmp_path):
    file = str(zipped(tmp_path / "c.zip", members() | {"manifest.json": '{"format": 2}'}))
    files = [each | {"local_path": file} for each in MANIFEST["inputs"]["files"]]
    edit(case / "case.json", inputs=MANIFEST["inputs"] | {"root": file, "files": files})
    assert NEWER in refusal("recover", case, "--to", "back")


@pytest.mark.parametrize(
    ("name", "number", "message"),
    [("fleet.json", 2, NEWER), ("fleet.json", "1", NONSENSE), ("cases/laptop/case.json", 2, NEWER)],
)
def test_the_results_of_a_fleet_are_left_alone(tmp_path, name, number, message):
    out = shutil.copytree(V1 / "fleet", tmp_path / "results")
    shutil.copytree(CASE, out / "cases/laptop")
    edit(out / name, format=number)
    before = contents(out)
    (tmp_path / "laptops").mkdir()
    shutil.copy(COLLECTION, tmp_path / "laptops/laptop.zip")
    assert message in refusal("fleet", "laptops", "--out", out)
    assert contents(out) == before


def with_new_fields(value):
    if isinstance(value, dict):
        return {"added": [{"x": 1}]} | {name: with_new_fields(each) for name, each in value.items()}
    return list(map(with_new_fields, value)) if isinstance(value, list) else value


def test_new_fields_change_nothing(case):
    for table in TABLES:
        write_lines(case / f"{table}.jsonl", with_new_fields(lines(case / f"{table}.jsonl")))
    edit(case / "case.json", added=1, inputs=with_new_fields(MANIFEST["inputs"]))
    later, first = forensics.load(case), forensics.load(CASE)
    assert [table for table in TABLES if not getattr(later, table).equals(getattr(first, table))] == []
    assert printed("report", case) == printed("report", CASE)
    assert document("why", case, "café.txt") == document("why", CASE, "café.txt")


def test_a_new_table_is_named_as_left_out_and_goes_with_its_case(case, tmp_path):
    added = write_lines(case / "volumes.jsonl", [{"id": "volume-1"}])
    outputs = MANIFEST["outputs"] | {added.name: hashlib.sha256(added.read_bytes()).hexdigest()}
    edit(case / "case.json", totals=MANIFEST["totals"] | {"volumes": 1, "empty": 0}, outputs=outputs)
    move_evidence(case, tmp_path / "disk")
    for arguments in JUDGING:
        result = run(*arguments)
        assert (result.status, re.findall(r"\w+\.jsonl", result.err)) == (0, ["volumes.jsonl"]), arguments
    forensics.analyze(COLLECTION, out=case, jobs=1)
    assert list(case.glob("volumes*")) == []


def test_a_new_value_is_passed_on_but_never_judged(case):
    files, (credential,) = lines(case / "files.jsonl"), lines(case / "credentials.jsonl")
    write_lines(case / "files.jsonl", [files[0] | {"action": "linked"}, *files[1:]])
    for arguments in JUDGING:
        assert "files.jsonl, line 1: this release does not know the value 'linked'" in refusal(*arguments)
    write_lines(case / "credentials.jsonl", [credential | {"reached": ["clipboard"]}])
    loaded = forensics.load(case)
    assert list(loaded.files.action) == ["linked", *(row["action"] for row in files[1:])]
    assert loaded.credentials.reached[0] == ["clipboard"]
    assert len(loaded.timeline) == len(lines(CASE / "timeline.jsonl"))


def test_additions_to_a_snapshot_and_a_collection_change_nothing(tmp_path):
    header, *rows, _ = lines(SNAPSHOT)
    rows = [row | {"entries": 0} for row in (*rows, {"path": "exports/port", "kind": "door"})]
    snapshot = write_lines(tmp_path / "snapshot", with_new_fields([header, *rows, {"entries": len(rows)}]))
    listed = write_lines(tmp_path / "listing", with_new_fields([*listing(), {"path": "/home/port", "kind": "door"}]))
    manifest = with_new_fields(json.loads(members()["manifest.json"]))
    manifest["listing_sha256"] = hashlib.sha256(listed.read_bytes()).hexdigest()
    changes = {"listing.jsonl": listed.read_bytes(), "manifest.json": json.dumps(manifest), "added": ""}
    found = forensics.analyze(zipped(tmp_path / "c.zip", members() | changes), before=snapshot, out="out", jobs=1)
    assert {"/home/dev/shop/exports/orders.csv", "/home/dev/shop/exports/port"} <= set(found.files.path)
    assert [cited for evidence in found.gaps.evidence for cited in evidence if cited["file"] == str(snapshot)] == []
    assert len(found.commands) == MANIFEST["totals"]["commands"]
