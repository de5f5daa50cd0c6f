"""PowerShell's wildcards, as the patterns that `world.globs` knows."""

import re

from forensics.world import globs

_WILDCARD = re.compile(r"`(.)|([*?])|\[([^\]]{1,200})\]|(.)", re.S)


def has_wildcard(word: str) -> bool:
    return any(part[2] or part[3] for part in _WILDCARD.finditer(word))


def as_glob(wildcard: str) -> str:
    """Brackets hold a set, which cannot be negated, and a backtick quotes."""

    def translated(part: re.Match[str]) -> str:
        if part[3]:
            return "[" + re.sub(r"([\\!^\[])", r"\\\1", part[3]) + "]"
        return part[2] or globs.escape(part[1] or part[4])

    return _WILDCARD.sub(translated, wildcard)


def is_like(name: str, wildcard: str, *, ignore_case: bool = True) -> bool:
    return globs.matches(as_glob(wildcard), name, ignore_case=ignore_case)


def file_system_glob(pattern: str) -> str:
    """The file system's own wildcards, as in `-Filter`, have no brackets."""
    return "*" if pattern == "*.*" else re.sub(r"([\\\[\]()|])", r"\\\1", pattern)
