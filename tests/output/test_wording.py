"""That the reports say which statement did a thing, what happened elsewhere, and no more than is known."""

import pytest

from forensics.cli import main
from forensics.cli.analyze import summary
from forensics.model import Certainty, ExternalKind, ExternalRow, Understanding
from parsers.records import Citation, Outcome
from tests.output import rows

REPORTS = ("report.md", "report.html", "checklist.md")


def external(line, destination, certainty="inferred", **changes):
    where = {"time": rows.at(line), "command": f"cmd-{line}", "evidence": (Citation(rows.LOG, line),)}
    what = {"kind": ExternalKind.CLOUD, "destination": destination, "certainty": Certainty(certainty)}
    return ExternalRow(id=f"ext-{line}", **where, **what, **changes)


def test_the_statement_is_named_unless_it_is_the_whole_command(tmp_path, capsys):
    out = rows.write(
        tmp_path / "case",
        commands=[rows.command("set -e\nrm a\nrm b\naws s3 rb s3://x"), rows.command("rm c\n", 4)],
        files=[rows.file(f"/{name}", line=3 + (name == "c"), statement=f"rm {name}") for name in "abc"],
        external=[external(3, "s3://x", detail="deleted the bucket")],
    )
    assert [line for line in summary(out).splitlines() if "Done by" in line] == ["      Done by: rm a and rm b"]
    assert "  - **Done by:** `rm a` and `rm b`" in rows.read(out, "report.md").splitlines()
    assert "removed <code>/b</code>, confirmed, by <code>rm b</code>." in rows.read(out, "report.html")
    assert main(["why", str(out), "/b"]) == 0
    assert capsys.readouterr().out.splitlines()[7:11] == [
        "    Effect:    removed /b",
        "    Done by:   rm b",
        "    Certainty: confirmed. The disk shows it.",
        "    Also did:  cloud: s3://x; deleted the bucket",
    ]


def test_what_was_destroyed_elsewhere_comes_first_and_is_in_the_headline(tmp_path):
    effects = [
        external(3, "a", detail="listed a bucket"),
        external(4, "b", "prevented", detail="deleted a bucket", changes=True),
        external(5, "c", "possible", detail="deleted a bucket", changes=True),
        external(6, "a", detail="deleted a bucket", changes=True),
    ]
    out = rows.write(tmp_path / "case", commands=[rows.command("aws", n) for n in range(3, 7)], external=effects)
    text = summary(out)
    assert text.splitlines()[0].endswith("found. 1 command altered or destroyed something beyond this machine.")
    assert text.partition("BEYOND THIS MACHINE\n")[2].splitlines()[:4] == [
        "  cloud: a; deleted a bucket (L6)",
        "  cloud: a; listed a bucket (L3)",
        "  prevented cloud: b; attempted: deleted a bucket (L4)",
        "  possible cloud: c; possibly deleted a bucket (L5)",
    ]
    assert rows.table(out, "timeline")[-1]["message"] == "Reached a (cloud): deleted a bucket"


@pytest.mark.parametrize(("outcome", "clear"), [(Outcome.SUCCEEDED, False), (Outcome.BLOCKED, True)])
def test_nothing_is_cleared_while_a_command_that_ran_was_not_replayed(tmp_path, outcome, clear):
    out = rows.write(
        tmp_path / "case",
        commands=[rows.command("?", understanding=Understanding.NOT_UNDERSTOOD, outcome=outcome)],
        credentials=[rows.credential("KEY", "none", exposures=())],
    )
    for text in (summary(out), *(rows.read(out, name) for name in REPORTS)):
        assert ("No need to rotate" in text) == clear
        assert ("This is no all-clear: 1 command could not be replayed." in text) != clear
        assert "KEY" in text


def test_a_period_owns_up_to_what_it_leaves_out_and_to_what_it_cannot(tmp_path):
    out = rows.write(
        tmp_path / "case",
        given=rows.inputs(since=rows.at(30)),
        commands=[rows.command("ls", time=None)],
        credentials=[rows.credential("KEY", "review", exposures=())],
    )
    assert summary(out).splitlines()[:2] == [
        "1 credential needs review; none is shown to have left the machine in this period. No lost file was found.",
        "1 of 1 command understood. Limited to what happened from 2026-03-01 12:00:30 UTC, "
        "and 1 command with no recorded time, which may lie outside that period.",
    ]


@pytest.mark.parametrize(
    ("id", "shown"), [("01a2b005-8353-8b37d3d629be", "d3d629be"), ("/mnt/a/cut.jsonl", "cut.jsonl")]
)
def test_a_session_goes_by_the_same_name_as_its_log(tmp_path, id, shown):
    out = rows.write(tmp_path / "case", sessions=[rows.session(id=id)], commands=[rows.command("ls")])
    assert summary(out).splitlines()[2].startswith(f"Session {shown} in ~/app")


def test_a_change_elsewhere_is_stated_even_with_no_detail(tmp_path):
    out = rows.write(tmp_path / "case", commands=[rows.command("aws")], external=[external(3, "a", changes=True)])
    assert "  cloud: a; altered or destroyed something there (L3)" in summary(out).splitlines()
