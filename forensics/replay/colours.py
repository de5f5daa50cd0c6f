"""The escape codes with which a program colours its output."""

from parsers.lazy import lazy_regex

_COLOUR = lazy_regex(r"\x1b\[[0-9;]*+[mK]")


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text
