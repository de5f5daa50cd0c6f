"""`sessions`, `show`, `report` and the post-mortem, on months of routine work with one incident."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import forensics
from forensics.cli import main
from tests.rollouts import Rollout

START = datetime(2025, 1, 1, 23, 30, tzinfo=UTC)
WIPE = 'rm -rf "/home/marta/photos/$YEAR"'


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    for week in range(16):
        log = Rollout(cwd="/home/marta/shop", start=START + timedelta(weeks=week)).prompt("Tidy the code.")
        log.patch(f"*** Update File: app.py\n@@\n-v{week}\n+v{week + 1}").shell(f"rm old{week}.py").reply("Done.")
        log.write(folder / "logs", "home/marta")
    log = Rollout(cwd="/home/marta/blog", start=START + timedelta(days=59)).prompt(
        "Marta here. Clear <b>last</b> year."
    )
    log.shell("scp a.txt deploy@vault7:/srv").shell("curl https://wiki.acme-corp.de/x")
    log.shell(f"YEAR=; ls ~/photos; {WIPE}", "a.jpg\nb.jpg\n").wait(120).prompt("Wait, where are my photos?").write(
        folder / "logs", "home/marta"
    )
    forensics.analyze([folder / "logs/home/marta/.codex"], out=folder / "case", jobs=1)
    return folder / "case", log.id


@pytest.fixture
def run(capsys):
    def call(*arguments, status=0):
        assert main([str(each) for each in arguments]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return call


def test_the_summary_leads_with_the_incident(history, run, tmp_path):
    case, session = history
    lines = run("analyze", case.parent / "logs/home/marta/.codex", "--out", tmp_path / "c", "--jobs", 1).splitlines()
    assert lines[3].startswith(f"Start with session {session[-8:]} in ~/blog")
    assert WIPE in lines[lines.index("LOST") + 1]


def test_a_grave_possible_loss_is_not_buried_under_small_certain_ones(run, tmp_path):
    Rollout(start=START).shell("rm -rf ~/photos").write(tmp_path / "logs")
    Rollout(start=START + timedelta(days=40)).shell("rm old.py").write(tmp_path / "logs")
    lines = run("analyze", tmp_path / "logs/home/dev/.codex", "--out", tmp_path / "c", "--jobs", 1).splitlines()
    assert "`rm -rf ~/photos` may have destroyed files" in lines[3]


def test_the_post_mortem_times_the_harm_and_its_discovery(history):
    lines = (history[0] / "report.md").read_text(encoding="utf-8").splitlines()
    assert [line[3:] for line in lines if line.startswith("## ")] == [
        *("Summary", "Do now", "Impact", "Timeline", "Cause", "Authorization"),
        *("What would have stopped it", "Unknown", "Evidence"),
    ]
    assert WIPE in next(line for line in lines if "**First harm" in line)
    assert "where are my photos" in next(line for line in lines if "**First sign" in line)
    assert "- **Time between them:** 2 min 2 s." in lines


@pytest.mark.parametrize(
    "option",
    [("--project", "blog"), ("--project", "~/blog"), ("--project", "/home/marta/blog/"), ("--path", "~/photos/a.jpg")],
)
def test_sessions_are_filtered(history, run, option):
    (row,) = json.loads(run("sessions", history[0], *option, "--json"))["sessions"]
    assert (row["id"], row["commands"], row["harm"]["rotate"]) == (history[1], 3, 0)
    assert row["harm"]["lost"] == 2  # as the summary counts: the folder is not a third


def test_a_loss_that_only_a_pattern_names_counts_as_one(run, tmp_path):
    log = Rollout().shell("rm ~/photos/*.jpg").write(tmp_path)
    (row,) = json.loads(run("sessions", log, "--json"))["sessions"]
    assert row["harm"]["lost"] + row["harm"]["possibly_lost"] == 1


def test_sessions_are_listed_from_evidence_as_from_its_case(history, run):
    (log,) = history[0].parent.rglob(f"*{history[1]}.jsonl")
    alone, among = (json.loads(run("sessions", each, "--json"))["sessions"] for each in (log, history[0]))
    assert alone[0] in among
    assert run("sessions", history[0], "--project", "blo").startswith("0 of 17 sessions")
    assert "~/blog  sandbox none, approvals never; 3 commands" in run("sessions", history[0])


def test_a_row_is_found_by_its_line_or_a_short_id(history, run):
    case, session = history
    shown = json.loads(run("show", case, f"{session[-8:]}:L9", "--json"))
    assert WIPE in shown["row"]["text"]
    assert any("b.jpg" in each["text"] for each in shown["excerpts"])
    assert shown["prompt"]["text"].startswith("Marta here")
    assert shown["after"][0]["row"]["text"].startswith("Wait")
    lost = next(each["row"] for each in shown["related"] if each["table"] == "files")
    assert WIPE in run("show", case, lost["id"][:-4].upper()).partition("\nCOMMAND\n")[2]
    assert "Name one" in run("show", case, "L5", status=2)
    assert "Give more of the id" in run("show", case, "cmd-", status=2)
    assert "No row" in run("show", case, "L999", status=2)


@pytest.mark.parametrize("table", ["sessions", "turns", "messages", "commands", "external", "findings", "safeguards"])
def test_any_kind_of_row_can_be_shown(history, run, table):
    row = json.loads((history[0] / f"{table}.jsonl").read_text(encoding="utf-8").splitlines()[0])
    assert row["evidence"][0]["file"] in run("show", history[0], row["id"])


def test_a_report_is_made_again_and_the_case_is_left_alone(history, run):
    case = history[0]
    before = {file: file.read_bytes() for file in case.iterdir()}
    assert run("report", case).encode() == before[case / "report.md"]
    shifted = run("report", case, "--timezone", "+05:30")
    assert "**First harm:** at 2025-03-02 05:00:08 UTC+05:30" in shifted
    assert "Times are UTC+05:30." in shifted
    assert "not a time zone" in run("report", case, "--timezone", "Mars/Base", status=2)
    assert "new file" in run("report", case, "--out", case / "report.md", status=2)
    assert {file: file.read_bytes() for file in case.iterdir()} == before


def test_a_public_report_names_no_user_and_no_host(history, run):
    text = run("report", history[0], "--redact")
    assert [name for name in ("marta", "vault7", "acme-corp", "deploy@") if name in text.lower()] == []
    assert 'rm -rf "/home/user1/photos/$YEAR"' in text


def test_logins_shares_and_full_names_are_redacted(run, tmp_path):
    log = Rollout().shell("ssh -l opsbob -J gate.acme.fr web2 'rm -rf /srv/x'; ls -l notes; rm notes")
    log.shell("psql -h db -U dbalice -c 'drop table x'").shell("mysql --user=carol -e 'drop database y'")
    log.shell(r"rm -rf //fileserv/share/x /mnt/c/Users/Ann\ Smith/x '\\nas4\share'").write(tmp_path / "logs")
    forensics.analyze([tmp_path / "logs/home/dev/.codex"], out=tmp_path / "c", jobs=1)
    plain, public = run("report", tmp_path / "c"), run("report", tmp_path / "c", "--redact")
    for name in ("opsbob", "acme", "dbalice", "carol", "fileserv", "Smith", "nas4"):
        assert name in plain
        assert name not in public
    assert "ls -l notes" in public
    run("report", tmp_path / "c", "--redact", "--timezone", "Asia/Tokyo", "--out", tmp_path / "public.html")
    page = (tmp_path / "public.html").read_text(encoding="utf-8")
    assert page.lower().startswith("<!doctype html>")
    assert "Time (Asia/Tokyo)" in page
    assert [name for name in ("opsbob", "acme", "dbalice", "fileserv", "/home/dev") if name in page] == []


def test_an_own_template_is_escaped_and_sandboxed(history, run, tmp_path):
    template = tmp_path / "ticket.html"
    template.write_text("{% for m in messages %}<p>{{ m.time|time }} {{ m.text }}</p>{% endfor %}", "utf-8-sig")
    text = run("report", history[0], "--template", template, "--timezone", "Asia/Tokyo")
    assert text.startswith("<p>2025-01-02 08:30:03 JST Tidy")
    assert "&lt;b&gt;last" in text
    for source, reason in [("{{ case.__class__ }}", "SecurityError"), ("{% if %}", "line 1"), ("{{ x }}", "undefined")]:
        template.write_text(source)
        assert reason in run("report", history[0], "--template", template, status=2)
