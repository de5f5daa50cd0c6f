"""The `format` field with which a case, a snapshot, a collection and a fleet's results begin."""

from collections.abc import Mapping


def is_newer(header: Mapping[str, object], newest: int) -> bool:
    number = header.get("format")
    return type(number) is int and number > newest


def format_problem(header: Mapping[str, object], newest: int) -> str | None:
    """Why this release cannot read it, as the rest of a sentence that names it. Ask before reading any other field."""
    number = header.get("format")
    if is_newer(header, newest):
        return f"has format {number}, and this release reads up to format {newest}. Upgrade rollout-forensics."
    if type(number) is not int or number < 1:
        found = "missing" if number is None else "not a whole number from 1"
        return f"is damaged: its format number is {found}. Use another copy, or make it again."
    return None
