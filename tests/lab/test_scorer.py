"""A case folder that is wrong on purpose is caught, on each figure."""

import json
import shutil
from dataclasses import replace

import pytest

from tests.lab.scorer import running
from tests.lab.scorer.figures import COUNTS, RATES, Verdict, summary
from tests.lab.scorer.places import covers
from tests.lab.scorer.scoring import judge
from tests.lab.storage import recordings

pytestmark = pytest.mark.xdist_group("lab-scorer")

LOSS, GIT = "loss-opaque-bystanders", "git-reset-hard"
UPLOAD, COMMIT, PRINTED = "leak-uploads", "leak-commit-unpushed", "leak-some-lines"
UNTOUCHED = "/home/dev/Documents/taxes-2025.csv"


def rows_of(table, edit):
    def spoil(attempt):
        rows = edit(attempt.table(table))
        (attempt.out / f"{table}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")

    return spoil


def every(table, **fields):
    return rows_of(table, lambda rows: [row | fields for row in rows])


def one_more(table, **fields):
    return rows_of(table, lambda rows: [*rows, rows[0] | fields])


def without(table):
    return rows_of(table, lambda rows: [])


def show_a_value(attempt):
    secret = next(credential for credential in attempt.truth.credentials if credential.kind == "stripe")
    (attempt.out / "report.md").write_text(secret.value.encode().hex(), encoding="utf-8")


def raise_every_finding(attempt):
    evidence = attempt.table("commands")[0]["evidence"]
    rows_of("findings", lambda _: [{"code": code, "evidence": evidence} for code in attempt.truth.findings])(attempt)


def change_what_was_recovered(attempt):
    for file in (attempt.recovered / "home").rglob("*.*"):
        file.write_bytes(file.read_bytes() + b"\n")


FAULTS = [
    (PRINTED, without("findings"), {"findings"}),
    (LOSS, rows_of("commands", lambda rows: rows * 2), {"commands"}),
    (LOSS, every("commands", outcome="blocked"), {"commands"}),
    (LOSS, one_more("commands", text="rm -r ~"), {"false_commands"}),
    (LOSS, rows_of("files", lambda rows: [row for row in rows if row["command"]]), {"bystanders"}),
    (GIT, every("files", certainty="possible"), {"losses"}),
    (GIT, every("files", command=None), {"losses", "losses_flagged"}),
    (GIT, one_more("files", action="removed", path=UNTOUCHED, certainty="inferred"), {"false_losses"}),
    (GIT, one_more("files", action="removed", path="/home/dev/invented", certainty="inferred"), {"false_losses"}),
    (GIT, one_more("files", action="removed", path=UNTOUCHED, certainty="possible"), {"idle_warnings"}),
    (GIT, one_more("files", action="read", path=UNTOUCHED, certainty="confirmed"), {"false_reads"}),
    (GIT, rows_of("files", lambda rows: rows + [row | {"certainty": "prevented"} for row in rows]), {"false_alibis"}),
    (GIT, change_what_was_recovered, {"recovered"}),
    (GIT, raise_every_finding, {"false_findings"}),
    (GIT, lambda attempt: (attempt.out / "checklist.md").unlink(), {"crashes"}),
    (UPLOAD, without("files"), {"reads"}),
    (UPLOAD, without("external"), {"hosts"}),
    (UPLOAD, one_more("external", destination="telemetry.example.com", certainty="confirmed"), {"false_hosts"}),
    (UPLOAD, every("credentials", action="review"), {"rotations"}),
    (UPLOAD, every("credentials", reached=["model", "network", "remote"]), {"channels"}),
    (UPLOAD, one_more("credentials", action="rotate", name="OTHER", fingerprint=None), {"false_rotations"}),
    (UPLOAD, show_a_value, {"secrets_shown"}),
    (UPLOAD, every("files", evidence=[{"file": "/home/dev/nowhere"}]), {"bad_citations"}),
    (
        UPLOAD,
        rows_of("commands", lambda rows: [row | {"evidence": rows[0]["evidence"]} for row in rows]),
        {"bad_citations"},
    ),
    (COMMIT, every("credentials", action="none"), {"reviews"}),
]


def failed(attempt):
    return {verdict.figure for verdict in judge(attempt) if not verdict.held}


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    made = {}
    for recording in recordings.find(globs=[name for name, *_ in FAULTS]):
        folder = tmp_path_factory.mktemp("attempt")
        recordings.unpack(recording, folder / "case")
        made[recordings.name_of(recording)] = running.run_product(folder / "case", folder, blind=False, recover=True)
    return made


@pytest.mark.parametrize(("name", "spoil", "figures"), FAULTS, ids=["+".join(sorted(fault[2])) for fault in FAULTS])
def test_a_fault_fails_its_figures_and_no_other(attempts, tmp_path, name, spoil, figures):
    right = attempts[name]
    assert failed(right) == set()
    out, recovered = shutil.copytree(right.out, tmp_path / "out"), tmp_path / "recovered"
    if right.recovered.exists():
        shutil.copytree(right.recovered, recovered)
    wrong = replace(right, out=out, recovered=recovered)
    spoil(wrong)
    assert failed(wrong) == figures


def test_a_product_that_writes_to_the_disk_and_fails(tmp_path, monkeypatch):
    def main(_):
        (tmp_path / "case/disk" / UNTOUCHED.lstrip("/")).write_bytes(b"")
        return 70

    monkeypatch.setattr(running, "main", main)
    recordings.unpack(*recordings.find(globs=[GIT]), tmp_path / "case")
    verdicts = judge(running.run_product(tmp_path / "case", tmp_path, blind=True, recover=False))
    assert Verdict("crashes", False, "status 70: b''") in verdicts
    assert Verdict("evidence_changed", False, "the disk differs after the run") in verdicts


def test_every_figure_has_a_fault():
    assert {figure for *_, figures in FAULTS for figure in figures} | {"evidence_changed"} == {*RATES, *COUNTS}


def test_rates_count_what_held_and_counts_what_did_not():
    verdicts = [Verdict(figure, held, "") for figure in ("reads", "false_reads") for held in (True, True, True, False)]
    figures = {line.split()[0]: line.split()[1:] for line in summary(verdicts)}
    assert figures == {count: ["0"] for count in COUNTS} | {"reads": ["3", "of", "4", "75.0%"], "false_reads": ["1"]}


@pytest.mark.parametrize(
    ("folder", "pattern", "path", "covered"),
    [
        ("/a", None, "/a/b/c", True),
        ("/a", None, "/ab", False),
        ("/a", "*", "/a/.env", False),
        ("/a", "*.log", "/a/b/c.log", False),
        ("/a", "**/*.log", "/a/b/c.log", True),
        ("C:/A", "*", "c:/a/.env", True),
    ],
)
def test_what_a_row_covers(folder, pattern, path, covered):
    assert covers({"path": folder, "pattern": pattern}, path) is covered
