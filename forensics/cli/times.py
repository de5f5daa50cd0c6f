"""Times as people type them. Without a zone, a time is that of this machine."""

import re
from argparse import ArgumentTypeError
from datetime import UTC, date, datetime, time, timedelta

from parsers.lazy import lazy_regex

_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    **dict.fromkeys(("w", "week"), 7 * 86400),
    "month": 30 * 86400,
}
_AMOUNT = rf"(\d+(?:\.\d+)?) ?({'|'.join(sorted(_SECONDS, key=len, reverse=True))})s?(?![a-z]) ?"
_CLOCK = lazy_regex(
    r"(?:^|(?<=\d)t| (?:at )?)(?P<hour>\d\d?)(?=:| ?[ap]m)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)? ?(?P<half>[ap]m)?"
    r" ?(?P<offset>[+-]\d\d(?::?\d\d)?)?$"
)
_UTC = lazy_regex(r" ?(?:utc|gmt|(?<=\d)z)$")
_DAYS_AGO = {"": 0, "today": 0, "yesterday": 1}
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def start_time(text: str) -> datetime:
    start = _parse(text, time.min)
    if start > datetime.now(UTC):  # such as 23:00 typed after midnight; an empty case would read as an all-clear
        raise ArgumentTypeError(
            f"{text!r} means {start:%Y-%m-%d %H:%M} UTC, which is in the future. Add the day, as in 'yesterday 14:30'"
        )
    return start


def end_time(text: str) -> datetime:
    """A day without a time lasts to its end."""
    return _parse(text, time.max)


def _parse(text: str, default: time) -> datetime:
    words = " ".join(text.lower().split())
    if re.match(r"\d\d?[/.-]\d\d?[/.-]\d", words):
        raise ArgumentTypeError(f"{text!r} may have the day or the month first. Write it as YYYY-MM-DD")
    try:
        if words == "now" or re.fullmatch(rf"(?:{_AMOUNT})+(?:ago)?", words):
            seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_AMOUNT, words))
            return datetime.now(UTC) - timedelta(seconds=seconds)
        return _calendar_time(words, default).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise ArgumentTypeError(
            f"{text!r} is not a time. Write it like 2h, yesterday, 14:30, 2026-03-01 or 2026-03-01T14:30+01:00"
        ) from None


def _calendar_time(words: str, clock: time) -> datetime:
    if not words:
        raise ValueError(words)
    words, in_utc = _UTC.subn("", words)
    if found := _CLOCK.search(words):
        hour = int(found["hour"])
        if found["half"] and hour <= 12:
            hour = hour % 12 + (12 if found["half"] == "pm" else 0)
        clock = time.fromisoformat(f"{hour:02}{found['rest'] or ''}{found['offset'] or ''}")
        words = words[: found.start()]
    zone = clock.tzinfo or (UTC if in_utc else None)
    return datetime.combine(_day(words.replace(",", ""), datetime.now(zone).date()), clock, zone)


def _day(words: str, today: date) -> date:
    if words in _DAYS_AGO:
        return today - timedelta(days=_DAYS_AGO[words])
    for spelling in _DATES:
        try:
            return datetime.strptime(words, spelling).replace(tzinfo=UTC).date()
        except ValueError:
            continue
    raise ValueError(words)
