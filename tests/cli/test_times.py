import time
from argparse import ArgumentTypeError
from datetime import UTC, datetime

import pytest

from forensics.cli import times

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="cannot set the zone")


class Stopped(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime(2026, 3, 10, 15, tzinfo=UTC).astimezone(tz)


@pytest.fixture(autouse=True)
def two_hours_east_of_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(times, "datetime", Stopped)
        patch.setenv("TZ", "EET-2")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["90m", "1h30m", "1.5h", "1 hour 30 minutes ago", "15:30", "3:30 PM", "13:30 UTC"], "03-10T13:30"),
        (["yesterday", "2026-03-09", "2026/3/9", "20260309", "9 Mar 2026", "March 9, 2026"], "03-08T22:00"),
        (["yesterday 14:00", " Yesterday at 2pm ", "2026-03-09T12:00:00.000Z", "2026-03-09 07:00-0500"], "03-09T12:00"),
        (["today", "12am", "00:00"], "03-09T22:00"),
        (["2026-03-01T14:30+01:00", "2026-03-01T15:30"], "03-01T13:30"),
    ],
)
def test_spellings(spellings, expected):
    moment = datetime.fromisoformat(f"2026-{expected}Z")
    assert {text: times.start_time(text) for text in spellings} == dict.fromkeys(spellings, moment)


def test_the_last_day_is_included():
    assert times.end_time("2026-03-01") == datetime(2026, 3, 1, 21, 59, 59, 999999, UTC)


@pytest.mark.parametrize("text", ["", "soon", "2", "25:00", "2026-02-30", "-2h", "9" * 30 + "d", "0001-01-01"])
def test_what_is_no_time(text):
    with pytest.raises(ArgumentTypeError, match="is not a time"):
        times.start_time(text)


def test_the_order_of_day_and_month_is_not_guessed():
    with pytest.raises(ArgumentTypeError, match="YYYY-MM-DD"):
        times.start_time("03/04/2026")


def test_a_start_in_the_future_would_give_an_empty_case():
    with pytest.raises(ArgumentTypeError, match="2026-03-10 21:00 UTC, which is in the future"):
        times.start_time("23:00")
