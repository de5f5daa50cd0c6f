"""Several parts give the same case as one, and a selection of rows gives the same reports as all of them."""

import csv
import io
import random
from dataclasses import replace
from datetime import UTC
from pathlib import Path

import pytest

from forensics import model
from forensics.cli import main
from forensics.cli.analyze import summary
from forensics.credentials.identity import Secret
from forensics.credentials.verdicts import urgency
from forensics.errors import ForensicsError
from forensics.model import Understanding
from forensics.output.case_folder import write_case
from forensics.output.digest import read_digest, selection
from forensics.output.reports.remaking import retell
from forensics.output.stored import blocks
from forensics.output.stored.masking import Masker
from forensics.output.stored.part_folder import read_part_table, write_part
from parsers.records import Actor, Citation, Outcome
from tests.output import rows

SESSIONS = 3


def history(seed, length):
    """The tables of sessions that ran side by side. The harm is early, and `rows` takes a line for a time."""
    chance, tables = random.Random(seed), [{} for _ in range(SESSIONS)]
    for line in range(10, length):
        number = chance.randrange(SESSIONS)
        own = {"session": f"s{number}"}

        def add(table, row, number=number):
            tables[number].setdefault(table, []).append(row)

        if chance.random() < 0.4:
            text = chance.choice(["Go on", "Done", "Next", "Where are my files?", "I did it by mistake"])
            add("messages", rows.message(f"{text} {line}", line, actor=chance.choice(list(Actor)), **own))
            continue
        grasp = chance.choice(list(Understanding))
        unclear = {"opaque": (f"tool{chance.randrange(9)}",), "unknowns": ("a variable",) * chance.randrange(2)}
        facts = unclear if grasp is not Understanding.UNDERSTOOD else {}
        outcome = chance.choice([Outcome.SUCCEEDED, Outcome.BLOCKED])
        add("commands", rows.command(f"step {line}", line, understanding=grasp, outcome=outcome, **facts, **own))
        for action in chance.sample(["read", "modified", "created"], 2):
            add("files", rows.file(f"/home/ann/{action}/{chance.randrange(300)}", action, line))
        if 0.3 < line / length < 0.6 and chance.random() < 0.02:
            add("files", rows.file(f"/home/ann/lost/{line}", line=line))
        if 0.3 < line / length < 0.6 and chance.random() < 0.01:
            add("credentials", rows.credential(f"KEY{line}", exposures=(rows.exposure(line=line, **own),)))
    for number, each in enumerate(tables):
        each["sessions"] = [rows.session(id=f"s{number}", started=rows.at(number), cwd=f"/home/ann/app{number}")]
    return tables


def joined(parts):
    order = {"sessions": lambda row: row.started, "credentials": urgency}
    tables = {table: [row for part in parts for row in part.get(table, ())] for each in parts for table in each}
    return {table: sorted(found, key=order.get(table, lambda row: row.time)) for table, found in tables.items()}


def assemble(out, parts, secrets=(), jobs=1):
    folders = [out.with_name(f"{out.name}-{number}") for number in range(len(parts))]
    for folder, part in zip(folders, parts, strict=True):
        folder.mkdir()
        write_part(folder, rows.tables(**part), Masker(secrets))
    write_case(out, rows.inputs(), folders, (), jobs=jobs)
    return out


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("seed", range(2))
def test_several_parts_give_the_same_case_as_one(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(blocks, "_BLOCK", 2000)
    parts = history(seed, 200)
    assert contents(assemble(tmp_path / "many", parts)) == contents(assemble(tmp_path / "one", [joined(parts)]))


def test_a_second_process_writes_the_same_timeline_into_a_relative_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parts = history(0, 60)
    assert contents(assemble(Path("two"), parts, jobs=2)) == contents(assemble(Path("one"), parts))


def test_a_failure_in_the_second_process_leaves_no_case(tmp_path):
    (part := tmp_path / "part").mkdir()
    write_part(part, rows.tables(**rows.everything()), Masker())
    (part / "timeline.blocks").unlink()
    with pytest.raises(ForensicsError, match="Cannot write"):
        write_case(tmp_path / "case", rows.inputs(), [part], (), jobs=2)
    assert list(tmp_path.iterdir()) == [part]


def test_rows_that_are_still_in_memory_give_the_same_case_as_those_read_back(tmp_path):
    (part := tmp_path / "part").mkdir()
    held = write_part(part, rows.tables(**rows.everything()), Masker())
    write_case(tmp_path / "held", rows.inputs(), [part], (), held=held)
    assert contents(tmp_path / "held") == contents(assemble(tmp_path / "read", [rows.everything()]))


def test_rows_of_the_same_time_follow_the_order_of_the_parts(tmp_path):
    first, second = (
        {"sessions": [], "commands": [rows.command(text, 5, id=text), rows.command("x", time=None, id=f"after {text}")]}
        for text in "za"
    )
    out = assemble(tmp_path / "case", [first, second])
    assert [row["id"] for row in rows.table(out, "commands")] == ["z", "after z", "a", "after a"]


def test_a_row_that_parts_share_is_kept_once_and_at_its_most_telling(tmp_path):
    shared = rows.everything()
    (entry,) = shared["git"]
    mild = {"gaps": shared["gaps"], "git": [entry], "credentials": [rows.credential("KEY", "review")]}
    grave = {"gaps": shared["gaps"], "git": [replace(entry, command="cmd-3")], "credentials": [rows.credential("KEY")]}
    grave["commands"] = [rows.command("git commit")]
    both = assemble(tmp_path / "both", [mild | {"sessions": []}, grave])
    assert contents(both) == contents(assemble(tmp_path / "grave", [grave]))


def test_a_part_holds_nothing_unmasked_and_keeps_its_findings(tmp_path):
    value = "".join(random.Random(1).sample("abcdefghijkmnpqrstuvwxyz23456789", 24))
    out = assemble(tmp_path / "case", [rows.everything(value)], [Secret(id="key-1", value=value)])
    part = tmp_path / "case-0"
    kept = repr([list(blocks.read_blocks(file)) for file in part.iterdir()])
    assert ("[secret:key-1]" in kept, value in kept) == (True, False)
    assert [row.summary for row in read_part_table(part, "findings")] == ["[secret:key-1]"]
    assert rows.table(out, "findings") == []


def test_the_sheet_is_as_the_csv_module_writes_it(tmp_path):
    texts = ['a "b", c', "=1+1", " lead", "two\r\nlines", "caf\xe9\u2028", "'", '"']
    out = rows.write(tmp_path / "case", files=[rows.file(text, line=line) for line, text in enumerate(texts)])
    written, again = (out / "timeline.csv").read_bytes().decode(), io.StringIO()
    cells = list(csv.reader(io.StringIO(written)))
    csv.writer(again).writerows(cells)
    assert (again.getvalue(), {len(row) for row in cells}, len(cells)) == (written, {13}, len(texts) + 2)


@pytest.fixture(scope="module")
def long_case(tmp_path_factory):
    return assemble(tmp_path_factory.mktemp("long") / "case", history(7, 1200))


def test_a_report_made_again_is_the_same(long_case):
    assert retell(long_case, UTC, None, redact=False) == rows.read(long_case, "report.md")
    assert retell(long_case, UTC, None, redact=False, as_page=True) == rows.read(long_case, "report.html")


def test_a_selection_tells_all_that_the_whole_tables_do(long_case, monkeypatch):
    whole = summary(long_case)
    monkeypatch.setattr(selection, "LATEST", 100)  # as many steps as `report.md` shows
    monkeypatch.setattr(selection, "FIRST", 30)
    digest = read_digest(long_case)
    assert digest.rotate
    assert len(digest.tables.commands) < digest.coverage.commands / 2
    assert len(digest.tables.messages) < digest.tally.messages
    assert summary(long_case) == whole
    assert retell(long_case, UTC, None, redact=False) == rows.read(long_case, "report.md")


def test_questions_reach_the_rows_that_reports_leave_out(long_case, monkeypatch, capsys):
    row = rows.table(long_case, "files")[700]
    questions = [["sessions"], ["sessions", "--path", row["path"]], ["why", row["path"]], ["why", "created"]]
    questions += [["show", row["id"]], ["show", row["command"]], ["show", f"L{row['evidence'][0]['line']}"]]

    def answers():
        return [(main([name, str(long_case), *rest, "--json"]), capsys.readouterr()) for name, *rest in questions]

    whole = answers()
    assert {status for status, _ in whole} == {0}
    monkeypatch.setattr(selection, "LATEST", 1)
    monkeypatch.setattr(selection, "FIRST", 1)
    assert answers() == whole


def test_why_follows_a_move_through_rows_that_reports_leave_out(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(selection, "LATEST", 0)
    monkeypatch.setattr(selection, "FIRST", 0)
    files = [rows.file("/a/first", "moved", 3, to="/a/second"), rows.file("/a/second", "modified", 4)]
    out = rows.write(tmp_path / "case", commands=[rows.command("mv", 3), rows.command("sed -i", 4)], files=files)
    assert main(["why", str(out), "/a/first"]) == 0
    assert "modified /a/second" in capsys.readouterr().out


def test_a_name_is_redacted_though_only_a_row_that_is_left_out_shows_it_to_be_one(tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "LATEST", 1)
    commands = [rows.command("ssh deployer@buildbox", 3), rows.command("ping buildbox", 4)]
    report = retell(rows.write(tmp_path / "case", commands=commands), UTC, None, redact=True)
    assert ("ping host1.invalid" in report, "buildbox" in report) == (True, False)


def test_many_lost_files_are_counted_exactly_in_reports_of_a_readable_size(tmp_path):
    cited, gone = (Citation(rows.LOG, 3),), model.Recovery(state=model.RecoveryState.NONE)
    files = [rows.file(f"/home/ann/{n % 300}/{n}", recovery=gone, evidence=cited) for n in range(5000)]
    out = rows.write(tmp_path / "case", commands=[rows.command("rm -rf ~")], files=files)
    assert "The agent destroyed 5,000 files." in rows.read(out, "report.md")
    assert ((out / "report.md").stat().st_size < 20_000, (out / "report.html").stat().st_size < 500_000) == (True, True)
