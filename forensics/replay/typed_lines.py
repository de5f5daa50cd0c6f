"""What a terminal passes on of the keys that were typed."""

import re

_DISCARDED_LINE = re.compile(r"^.*[\x03\x15]", re.M)  # by Ctrl-C or Ctrl-U


def entered(unfinished: str, typed: str) -> tuple[str, str]:
    """The whole lines, and what is left on the last."""
    text = _DISCARDED_LINE.sub("", unfinished + typed.replace("\r\n", "\n").replace("\r", "\n")).replace("\x04", "")
    lines, newline, rest = text.rpartition("\n")
    return lines + newline, rest
