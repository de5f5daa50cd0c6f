"""The timeline, as Timesketch and a spreadsheet will read it."""

import csv
from datetime import datetime

import pytest

from tests.output import rows


def sheet(out):
    with (out / "timeline.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_an_effect_follows_its_command_and_says_no_more_than_is_known(tmp_path):
    out = rows.write(
        tmp_path / "case",
        messages=[rows.message("Tidy up")],
        commands=[rows.command("rm a b c"), rows.command("cat .env", 4)],
        files=[
            rows.file("/a"),
            rows.file("/b", certainty="possible"),
            rows.file("/c", certainty="prevented"),
            rows.file("/d", command=None, time=rows.at(9)),
        ],
        credentials=[rows.credential("KEY", exposures=(rows.exposure(line=4),))],
    )
    assert [(row["datetime"][17:], row["message"]) for row in rows.table(out, "timeline")] == [
        ("00.000000+00:00", "Session started in /home/ann/app"),
        ("02.000000+00:00", "User said: Tidy up"),
        ("03.000000+00:00", "Agent shell call (succeeded): rm a b c"),
        ("03.000000+00:00", "Removed /a"),
        ("03.000000+00:00", "Possibly removed /b"),
        ("03.000000+00:00", "Prevented, so not removed /c"),
        ("04.000000+00:00", "Agent shell call (succeeded): cat .env"),
        ("04.000000+00:00", "Exposed KEY (model): printed by a command"),
        ("09.000000+00:00", "Removed /d (no command explains it)"),
    ]


def test_undated_rows_keep_the_order_of_the_log_and_are_marked(tmp_path):
    out = rows.write(
        tmp_path / "case",
        messages=[rows.message("first", 2, time=None), rows.message("third", 10, time=None)],
        commands=[rows.command("second", 9, time=None)],
    )
    events = rows.table(out, "timeline")[1:]
    assert [row["message"].split()[-1] for row in events] == ["first", "second", "third"]
    assert {(row["datetime"][11:19], row["timestamp_desc"]) for row in events} == {
        ("12:00:00", "Time not recorded; placed by its neighbours")
    }


@pytest.mark.parametrize("text", ["x", 'a,"b"\r\nc\u2028\x1b[2J', "\U000e0001" * 3500], ids=["plain", "odd", "long"])
def test_both_files_hold_the_same_rows_in_a_form_that_timesketch_accepts(tmp_path, text):
    out = rows.write(tmp_path / "case", **rows.everything(text))
    events = rows.table(out, "timeline")
    assert [{name: cell for name, cell in row.items() if cell} for row in sheet(out)] == events
    for event in events:
        assert event["message"] and event["timestamp_desc"] and event["evidence"]
        assert datetime.fromisoformat(event["datetime"]).tzinfo
        assert all(value.isprintable() and len(value.encode()) <= 32_766 for value in event.values())


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_a_spreadsheet_computes_nothing(tmp_path, formula):
    out = rows.write(tmp_path / "case", **rows.everything(formula))
    assert {row["destination"] for row in sheet(out) if "h/" not in row["destination"]} == {"", f"'{formula}"}


def test_an_empty_timeline_has_its_header(tmp_path):
    out = rows.write(tmp_path / "case", sessions=[])
    assert rows.read(out, "timeline.csv").startswith("datetime,timestamp_desc,message,")
    assert sheet(out) == []
