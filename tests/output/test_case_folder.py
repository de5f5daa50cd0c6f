"""The files of a case: written, read back, and refused when they are damaged."""

import hashlib
import json
import re
from base64 import b64encode
from dataclasses import fields
from pathlib import Path

import pytest

import forensics
from forensics import model
from forensics.credentials.identity import Secret
from forensics.output.stored.manifest import ROW_TYPES
from forensics.output.stored.reading import read_manifest, read_tables
from tests.output import rows

TABLES = ["sessions", "messages", "commands", "files", "credentials", "external", "findings", "git", "gaps"]
TABLES += ["turns", "safeguards", "lost_commits", "canaries", "excerpts"]
FILES = {"case.json", "checklist.md", "report.md", "report.html", "timeline.csv", "timeline.jsonl"}
FILES |= {f"{table}.jsonl" for table in TABLES}


@pytest.fixture
def case(tmp_path):
    return rows.write(tmp_path / "case", **rows.everything())


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def read_back(folder):
    return read_tables(folder, read_manifest(folder))


def edit_manifest(case, **changes):
    (case / "case.json").write_text(json.dumps(json.loads(rows.read(case, "case.json")) | changes))


def test_an_empty_case_has_every_file(tmp_path):
    out = rows.write(tmp_path / "case", sessions=[])
    assert set(contents(out)) == FILES
    assert [rows.read(out, f"{table}.jsonl") for table in TABLES] == [""] * len(TABLES)


def test_the_manifest_counts_the_rows_and_hashes_the_other_files(case):
    manifest = json.loads(rows.read(case, "case.json"))
    assert manifest["format"] == 1
    assert manifest["totals"] == {table: len(rows.table(case, table)) for table in TABLES}
    others = {name: data for name, data in contents(case).items() if name != "case.json"}
    assert manifest["outputs"] == {name: hashlib.sha256(data).hexdigest() for name, data in others.items()}
    coverage = manifest["coverage"]
    assert (coverage["understood"], coverage["partly_understood"], coverage["opaque_programs"]) == (3, 1, {"x": 1})


def test_the_same_rows_give_the_same_bytes(case, tmp_path):
    assert contents(rows.write(tmp_path / "again", **rows.everything())) == contents(case)


def test_rows_come_back_as_they_were(case):
    assert read_back(case) == rows.tables(**rows.everything())


def test_a_citation_has_a_line_or_a_locator_and_times_have_an_offset(case):
    assert rows.table(case, "commands")[0]["evidence"] == [{"file": rows.LOG, "line": 3}]
    assert rows.table(case, "git")[0]["evidence"] == [{"file": "/home/ann/x", "locator": "x"}]
    assert rows.table(case, "commands")[0]["time"] == "2026-03-01T12:00:03+00:00"


def test_a_name_that_is_not_utf8_is_written_as_an_escape(tmp_path):
    out = rows.write(tmp_path / "case", files=[rows.file("/home/ann/caf\udce9")])
    assert rows.table(out, "files")[0]["path"] == "/home/ann/caf\\udce9"


@pytest.mark.parametrize("padding", [0, 70, 90, 290, 990, 1990])
def test_no_part_of_a_credential_survives_shortening(tmp_path, padding):
    value = "Zq" + hashlib.sha256(b"fake").hexdigest()[:30]
    text = f"{'.' * padding}{value} {b64encode(value.encode()).decode()}"
    out = rows.write(tmp_path / "case", secrets=[Secret(id="key-1", value=value)], **rows.everything(text))
    parts = [value[:6], value[-6:], b64encode(value.encode()).decode()[:12]]
    assert [name for name in FILES for part in parts if part in rows.read(out, name)] == []
    assert rows.table(out, "messages")[0]["text"].startswith("." * padding + "[secret:key-1] [secret:key-1]")


def test_a_case_that_other_programs_saved_again_reads_the_same(case):
    expected = read_back(case)
    coverage = json.loads(rows.read(case, "case.json"))["coverage"]
    edit_manifest(case, coverage=coverage | {"not_understood_share": 0}, later_addition=True)
    for file in case.glob("*.json*"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_back(case) == expected


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("case.json", lambda text: text[:40], r"is damaged \(case.json"),
        ("case.json", lambda text: "[]", "another program wrote its case.json"),
        ("case.json", lambda text: text.replace('"format": 1', '"format": 2'), "has format 2.*Upgrade"),
        ("case.json", None, "it has no case.json"),
        ("files.jsonl", None, r"is damaged \(files.jsonl"),
        ("files.jsonl", lambda text: text[:-20], "files.jsonl, line 8"),
        ("files.jsonl", lambda text: text.partition("\n")[2], "files.jsonl has 7 rows, not 8"),
        ("files.jsonl", lambda text: text.replace('"size":2048', '"size":"big"'), "line 1: expected int"),
    ],
)
def test_damage_is_named(case, name, change, message):
    if change:
        (case / name).write_text(change(rows.read(case, name)), encoding="utf-8")
    else:
        (case / name).unlink()
    with pytest.raises(forensics.ForensicsError, match=message):
        len(forensics.load(case).files)


def test_a_value_from_a_later_version_is_not_called_damage(case):
    edit_manifest(case, version="99.0")
    (case / "files.jsonl").write_text(rows.read(case, "files.jsonl").replace('"moved"', '"linked"'))
    with pytest.raises(forensics.ForensicsError, match=r"Version 99\.0 of rollout-forensics wrote it"):
        read_back(case)


def test_tables_load_as_typed_frames(case):
    loaded = forensics.load(str(case))
    assert isinstance(loaded, forensics.Case)
    assert list(loaded.files.query("loss and certainty == 'confirmed' and size > 0").path) == ["/home/ann/a/x"]
    assert loaded.commands.exit_code.isna().tolist() == [False, False, True, False]
    assert loaded.commands.time[0] == rows.at(3)
    assert loaded.credentials.reached[0] == ["model"]
    assert list(loaded.timeline.id) == [row["id"] for row in rows.table(case, "timeline")]
    assert loaded.coverage["understood_share"] == 0.75


def test_an_empty_table_keeps_its_columns(tmp_path):
    loaded = forensics.load(rows.write(tmp_path / "case", sessions=[]))
    for table, row_type in ROW_TYPES.items():
        assert list(getattr(loaded, table).columns) == [field.name for field in fields(row_type)]
    assert loaded.timeline.empty


def test_the_manual_names_every_field():
    manual = (Path(__file__).parents[2] / "docs/case-format.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`(\w+)`", manual))
    records = [*ROW_TYPES.values(), model.Inputs, model.Exposure, model.Copy, model.Rotation, model.Approval]
    assert [field.name for record in records for field in fields(record) if field.name not in named] == []
