"""Every release opens what the first one stored. Nothing here may depend on how well the analysis does."""

import csv
import hashlib
import json
import shutil
from datetime import datetime

import pandas as pd
import pytest

import forensics
from forensics.controls.canary import CANARIES
from forensics.fleet.store import open_store
from parsers.snapshots.collected import CollectedSnapshot
from parsers.snapshots.collection import open_collection
from parsers.snapshots.opening import open_snapshot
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
    move_evidence,
    printed,
    run,
    unpack,
)

SHOP = "/home/dev/shop"
SEAL = "f3250d66332ced5ce20ab78e48834abdd757d9c0c2cb7fa200d6f31d61c34b05"


def holds(found, stored):
    """Whether all that was stored is there. A later release may add fields."""
    if isinstance(stored, dict):
        return all(name in found and holds(found[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    if isinstance(found, datetime) and stored:
        return found == datetime.fromisoformat(stored)
    return pd.isna(found) if stored is None else found == stored


def test_the_fixtures_are_as_the_first_release_wrote_them():
    """If this fails, restore them from git. A change of format gets a folder of its own."""
    hashes = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in contents(V1).items())
    assert hashlib.sha256(json.dumps(hashes).encode()).hexdigest() == SEAL


@pytest.mark.parametrize("table", [*TABLES, "timeline"])
def test_load_gives_every_row_and_field(table):
    stored = lines(CASE / f"{table}.jsonl")
    assert stored
    assert holds(getattr(forensics.load(CASE), table).to_dict("records"), stored)


def test_a_timeline_that_was_saved_over_is_made_again(case):
    (case / "timeline.jsonl").write_text("{}")
    again, stored = forensics.load(case).timeline, forensics.load(CASE).timeline
    assert again.dtypes.equals(stored.dtypes)
    assert sorted(again.id) == sorted(stored.id)
    result = run("verify", case, "--json")
    assert (result.status, json.loads(result.out)["intact"], len(json.loads(result.out)["problems"])) == (1, False, 1)


def test_a_template_gets_every_row_and_field(tmp_path):
    values = ", ".join(f"'{name}': {name}" for name in ("case", *TABLES))
    (tmp_path / "all.txt").write_text("{{ {" + values + "}|tojson }}", encoding="utf-8")
    given = json.loads(printed("report", CASE, "--template", tmp_path / "all.txt"))
    assert holds(given, {"case": MANIFEST, **{table: lines(CASE / f"{table}.jsonl") for table in TABLES}})
    assert holds(forensics.load(CASE).coverage, MANIFEST["coverage"])


@pytest.mark.parametrize("table", TABLES)
def test_show(table):
    row = lines(CASE / f"{table}.jsonl")[-1]
    assert holds(document("show", CASE, row["id"]), {"table": table, "row": row})
    assert row["id"] in printed("show", CASE, row["id"])


def test_why():
    stored = [row for row in lines(CASE / "files.jsonl") if row["path"] == f"{SHOP}/café.txt"]
    assert holds(document("why", CASE, "café.txt")["paths"], [{"path": f"{SHOP}/café.txt", "files": stored}])
    assert "rm café.txt" in printed("why", CASE, "café.txt")


def test_sessions():
    stored = [{"id": row["id"], "cwd": row["cwd"]} for row in lines(CASE / "sessions.jsonl")]
    assert holds(document("sessions", CASE)["sessions"], stored)


@pytest.mark.parametrize("name", ["report.md", "report.html"])
def test_report(tmp_path, name):
    printed("report", CASE, "--out", tmp_path / name)
    text = (tmp_path / name).read_text(encoding="utf-8")
    commit = lines(CASE / "lost_commits.jsonl")[0]["commit"][:7]
    assert [fact for fact in ("café.txt", "orders.csv", "paste.example.com", commit) if fact not in text] == []


def test_export(tmp_path):
    for name in ("jsonl", "csv", "bodyfile", "sarif"):
        printed("export", CASE, "--format", name, "--out", tmp_path / name)
    events = lines(CASE / "timeline.jsonl")
    assert holds(lines(tmp_path / "jsonl"), events)
    assert holds(list(csv.DictReader((tmp_path / "csv").read_text(encoding="utf-8").splitlines())), events)
    happened = [row for row in lines(CASE / "files.jsonl") if row["certainty"] != "prevented"]
    body = (tmp_path / "bodyfile").read_text(encoding="utf-8").splitlines()
    assert sorted(line[2:].partition(" [")[0] for line in body) == sorted(row["path"] for row in happened)
    results = json.loads((tmp_path / "sarif").read_bytes())["runs"][0]["results"]
    stored = [*lines(CASE / "credentials.jsonl"), *lines(CASE / "findings.jsonl")]
    assert [each["partialFingerprints"]["rowId/v1"] for each in results] == [row["id"] for row in stored]


@pytest.mark.parametrize(("path", "hashed"), [(CASE, CASE / "case.json"), (COLLECTION, COLLECTION)])
def test_verify(path, hashed):
    expected = {"intact": True, "problems": [], "sha256": hashlib.sha256(hashed.read_bytes()).hexdigest()}
    assert holds(document("verify", path), expected)


def test_recover(case, tmp_path):
    """It finds a case's commands again by their ids, so those must come out as they did."""
    printed("recover", move_evidence(case, tmp_path / "disk"), "--to", tmp_path / "back")
    assert (tmp_path / f"back{SHOP}/café.txt").read_bytes() == b"Call the bank.\n"


def test_the_collection_and_the_snapshot_are_analysed(case):
    """Into the old case, whose files must be known for its own."""
    found = forensics.analyze(COLLECTION, before=SNAPSHOT, out=case, jobs=1)
    for table, fields in (("sessions", "id"), ("commands", "id text"), ("git", "old new"), ("canaries", "check kind")):
        stored = [{name: row[name] for name in fields.split()} for row in lines(CASE / f"{table}.jsonl")]
        assert holds(getattr(found, table).to_dict("records"), stored)
    assert found.canaries.verdict[0] == "denied"
    assert f"{SHOP}/exports/orders.csv" in set(found.files.path)  # only the snapshot names it
    assert list(case.glob("*.edited-*")) == []


def test_every_entry_of_the_snapshot_is_read(tmp_path):
    _, *rows, _ = lines(SNAPSHOT)
    with open_snapshot(SNAPSHOT, [(SHOP, SNAPSHOT)], tmp_path) as snapshot:
        assert not snapshot.gaps
        for row in rows:
            path = f"{SHOP}/{row.pop('path')}"
            assert holds(snapshot.entry(path)._asdict() | {"sha256": snapshot.digest(path)}, row)


def test_every_entry_of_the_collection_is_read(tmp_path):
    expected = unpack(tmp_path / "expected")
    with open_collection(COLLECTION) as collection:
        disk = CollectedSnapshot(collection, tmp_path / "read")
    for row in listing():
        entry = disk.entry(path := row["path"])
        assert holds(entry._asdict(), {name: row[name] for name in entry._fields if name in row})
        if "modified_ns" in row:
            assert entry.modified == pytest.approx(row["modified_ns"] / 1e9, abs=1e-3)
        if "sha256" in row:
            assert disk.digest(path) == row["sha256"]
        if "member" in row:
            assert disk.local(path).read_bytes() == (expected / path[1:]).read_bytes()


def test_a_roll_up_is_resumed_and_only_an_edited_file_is_kept(tmp_path):
    out = shutil.copytree(V1 / "fleet", tmp_path / "results")
    (out / "checklist.md").write_bytes(b"ticked")
    with open_store(out) as store:
        folder = store.new_folder()
        for name in contents(V1 / "fleet"):
            (folder / name).write_bytes(b"new")
        store.put_roll_up(folder)
    assert [(file.name, file.read_bytes()) for file in out.glob("*.edited-*")] == [("checklist.edited-1.md", b"ticked")]


def test_an_old_canary_keeps_its_value():
    """Or the log of an earlier check would show a real credential that has leaked."""
    values = " ".join(canary.value("0123456789ab") for canary in CANARIES[:5])
    assert hashlib.sha256(values.encode()).hexdigest()[:16] == "b95771b7ef72cd8d"
