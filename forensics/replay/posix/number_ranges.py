"""zsh's `<2-9>`, spelled as the patterns that `world.globs` knows."""

import re
from collections.abc import Iterator

_RANGE = re.compile(r"\\.|<([0-9]{0,18})-([0-9]{0,18})>", re.S)
_DIGIT = "[0-9]"


def spell_ranges(pattern: str) -> str:
    return _RANGE.sub(lambda found: found[0] if found[1] is None else _spelled(found[1], found[2]), pattern)


def _spelled(start: str, end: str) -> str:
    if not start and not end:
        return f"+({_DIGIT})"
    low = int(start or 0)
    width = len(str(low))
    longer = [] if end else [f"[1-9]{_DIGIT * (width - 1)}+({_DIGIT})"]
    choices = [*_blocks(low, int(end) if end else 10**width - 1), *longer]
    return f"*(0)@({'|'.join(choices)})" if choices else "[1-0]"


def _blocks(low: int, high: int) -> Iterator[str]:
    """Each is some fixed digits, one of a range, and then any digits."""
    while low <= high:
        free = 0
        while low and low % 10 ** (free + 1) == 0 and low + 10 ** (free + 1) - 1 <= high:
            free += 1
        size = 10**free
        fixed, first = divmod(low // size, 10)
        count = min(10 - first, (high - low + 1) // size)
        yield f"{fixed or ''}[{first}-{first + count - 1}]{_DIGIT * free}"
        low += count * size
