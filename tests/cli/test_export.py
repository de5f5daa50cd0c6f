import csv
import io
import json
import os
import shutil
import subprocess

import pytest
from jsonschema import Draft4Validator, Draft202012Validator

from parsers.records import Citation
from tests.output import rows

AWKWARD = "a|b %41 é\n\x1b[31m {0} [x](y)"


@pytest.fixture
def case(tmp_path):
    return rows.write(tmp_path / "case", **rows.everything(AWKWARD))


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_the_timeline_is_made_from_the_tables(forensics, case, tmp_path, format):
    original = (case / f"timeline.{format}").read_bytes()
    (case / f"timeline.{format}").write_text("saved over")
    assert forensics("export", case, "--format", format, "--out", "new") == (0, "", "")
    assert (tmp_path / "new").read_bytes() == original
    assert os.name == "nt" or (tmp_path / "new").stat().st_mode & 0o077 == 0


def test_a_bodyfile_calls_deleted_only_what_was(forensics, case):
    lines = [line.split("|") for line in forensics("export", case, "--format", "bodyfile").out.splitlines()]
    assert {len(line) for line in lines} == {11}
    names = {line[1].split("/")[3][0]: line[1] for line in lines}
    assert sorted(names) == list("abdefgi")  # the removal of c was prevented
    assert {key for key, name in names.items() if name.endswith(" (deleted)")} == set("adef")
    assert "; possible;" in names["b"]
    assert "; user cmd-6]" in names["d"]
    assert "no known command; time not recorded" in names["e"]


@pytest.mark.skipif(not shutil.which("mactime"), reason="needs The Sleuth Kit")
def test_mactime_reads_every_line(forensics, tmp_path):
    actions = {"read": ".a..", "modified": "m...", "removed": "..c.", "created": "...b"}
    files = [rows.file(f"/a|b %41 é\n/{action}", action, size=7) for action in actions]
    case = rows.write(tmp_path / "case", commands=[rows.command("x")], files=files)
    forensics("export", case, "--format", "bodyfile", "--out", "body")
    command = ["mactime", "-b", "body", "-d", "-y", "2000-01-01"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    found = {
        row["File Name"].partition(" [")[0]: (row["Date"], row["Size"], row["Type"])
        for row in csv.DictReader(io.StringIO(printed))
    }
    assert found == {f"/a|b %41 é\\n/{name}": ("2026-03-01T12:00:03Z", "7", mark) for name, mark in actions.items()}


def sarif(forensics, case):
    return json.loads(forensics("export", case, "--format", "sarif").out)


def test_sarif_has_findings_credentials_and_gaps(forensics, case):
    (run,) = sarif(forensics, case)["runs"]
    levels = {result["ruleId"]: result["level"] for result in run["results"]}
    assert levels == {"credential-rotate": "error", "credential-review": "warning", "full-access": "error"}
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == list(levels)
    place = {"artifactLocation": {"uri": f"file://{rows.LOG}"}, "region": {"startLine": 3}}
    assert run["results"][0]["locations"] == [{"physicalLocation": place}]
    assert run["results"][2]["message"]["text"].endswith("\\n\\x1b[31m {{0}} [x] (y)")
    assert "no all-clear" in run["invocations"][0]["toolExecutionNotifications"][-1]["message"]["text"]


@pytest.mark.parametrize(
    ("path", "uri"),
    [("/a b/#é", "file:///a%20b/%23%C3%A9"), (r"C:\a b\c", "file:///C:/a%20b/c"), (r"\\nas\a\b", "file://nas/a/b")],
)
def test_sarif_spells_a_path_as_an_address(forensics, tmp_path, path, uri):
    credential = rows.credential("KEY", exposures=(), evidence=(Citation(path),))
    (result,) = sarif(forensics, rows.write(tmp_path / "case", credentials=[credential]))["runs"][0]["results"]
    assert result["locations"] == [{"physicalLocation": {"artifactLocation": {"uri": uri}}}]


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA names no copy of the published schema")
def test_sarif_fits_its_published_schema(forensics, case, tmp_path):
    with open(os.environ["SARIF_SCHEMA"], "rb") as file:  # noqa: PTH123
        validator = Draft4Validator(json.load(file))
    for each in (case, rows.write(tmp_path / "empty")):
        validator.validate(sarif(forensics, each))


def test_cases_fit_the_schema_and_wrong_rows_do_not(forensics, case, tmp_path):
    schema = json.loads(forensics("export", "--schema").out)
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    forensics("demo", "--out", "demo")
    for folder in (case, tmp_path / "demo"):
        manifest = json.loads(rows.read(folder, "case.json"))
        whole = {"case": manifest} | {table: rows.table(folder, table) for table in manifest["totals"]}
        assert set(whole) == set(schema["properties"])
        validator.validate(whole)
    row = whole["files"][0]
    for wrong in ({}, row | {"certainty": "sure"}, row | {"path": None}, row | {"evidence": [{"line": 1}]}):
        assert not validator.is_valid({"files": [wrong]})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("case", "--format"),
        ("--format csv", "Give CASE"),
        ("case --schema", "without CASE"),
        ("case --format xml", "bodyfile"),
        ("nowhere --format csv", "not a case"),
        ("case --format csv --out case/case.json", "a new file"),
        ("case --format csv --out no/such", "cannot be written"),
    ],
)
def test_a_wrong_call_gets_one_line(forensics, case, arguments, message):
    status, out, err = forensics("export", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
