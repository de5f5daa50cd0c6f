"""The dates of `ls -l`. Their time zone is not known, so they serve only to put files in order."""

from contextlib import suppress
from datetime import UTC, datetime

_WITH_YEAR = ("%b %d %Y", "%d %b %Y", "%b %d %H:%M:%S %Y", "%d %b %H:%M:%S %Y")
_RECENT = ("%b %d %H:%M", "%d %b %H:%M", "%m-%d %H:%M")
_DAY = 86_400


def clock_time(date: str, now: float | None) -> float | None:
    with suppress(ValueError):
        return datetime.fromisoformat(date.partition(" +")[0].partition(" -")[0]).replace(tzinfo=UTC).timestamp()
    for spelling in _WITH_YEAR:
        if (time := _parsed(date, spelling)) is not None:
            return time
    if now is None:
        return None
    # A date without a year is of the last six months.
    year = datetime.fromtimestamp(now, UTC).year
    times = (_parsed(f"{each} {date}", f"%Y {form}") for each in (year + 1, year, year - 1) for form in _RECENT)
    return next((time for time in times if time is not None and time < now + _DAY), None)


def _parsed(date: str, spelling: str) -> float | None:
    try:
        return datetime.strptime(date, spelling).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None
