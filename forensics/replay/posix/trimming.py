"""The operators that edit a parameter's text: `${name%.txt}`, `${name/a/b}`, `${name:t}`."""

import posixpath
import shlex
from collections.abc import Callable

from forensics.world import globs
from forensics.world.values import HOLE, is_known, unknown

Spend = Callable[[int], None]
_LONGEST_TRIMMED, _LONGEST_EDITED = 20_000, 1_000  # by a wildcard, which is tried on every end or stretch of it


def trimmed(value: str, operator: str, pattern: str, spend: Spend) -> str:
    """For `#`, `##`, `%` and `%%`."""
    if not is_known(value + pattern) or globs.is_too_costly(pattern, value):
        plain = is_known(pattern) and not globs.has_magic(pattern)
        if plain and operator[0] == "%" and HOLE.split(value)[-1].endswith(text := globs.unescape(pattern)):
            return value.removesuffix(text)
        return unknown("part of a value", value)
    if not globs.has_magic(pattern):
        text = globs.unescape(pattern)
        return value.removeprefix(text) if operator[0] == "#" else value.removesuffix(text)
    if len(value) > _LONGEST_TRIMMED:
        return unknown("part of a value", value)
    spend(len(value) ** 2 >> 16)
    cuts = range(len(value) + 1)
    for cut in reversed(cuts) if operator in ("##", "%") else cuts:
        if globs.matches(pattern, value[:cut] if operator[0] == "#" else value[cut:]):
            return value[cut:] if operator[0] == "#" else value[:cut]
    return value


def replaced(value: str, operator: str, pattern: str, new: str, spend: Spend) -> str:
    """For `/`, `//`, `/#` and `/%`."""
    if not is_known(value + pattern) or globs.is_too_costly(pattern, value):
        return unknown("an edited value", value, new)
    if operator in ("/#", "/%"):
        rest = trimmed(value, operator[1] * 2, pattern, spend)
        return value if rest == value and pattern else new + rest if operator == "/#" else rest + new
    if not globs.has_magic(pattern):
        spend(len(value) * len(new) >> 20)
        return value.replace(globs.unescape(pattern), new, -1 if operator == "//" else 1) if pattern else value
    if len(value) > _LONGEST_EDITED:
        return unknown("an edited value", value, new)
    spend(len(value) ** 2 >> 7)
    result, start = "", 0
    while start < len(value):
        end = next((end for end in range(len(value), start, -1) if globs.matches(pattern, value[start:end])), None)
        result, start = (result + new, end) if end else (result + value[start], start + 1)
        if end and operator == "/":
            break
    return result + value[start:]


def recased(value: str, operator: str) -> str:
    """For `^`, `^^`, `,` and `,,`."""
    changed = value.upper() if operator[0] == "^" else value.lower()
    return changed if len(operator) == 2 else changed[:1] + value[1:]


def modified(value: str, modifier: str, absolute: Callable[[str], str]) -> str:
    """For zsh's modifiers, and the letter after bash's `@`."""
    edits: dict[str, Callable[[str], str]] = {
        "t": lambda text: posixpath.basename(text.rstrip("/")),
        "h": lambda text: posixpath.dirname(text.rstrip("/")) or ("/" if text.startswith("/") else "."),
        "r": lambda text: posixpath.splitext(text)[0],
        "e": lambda text: posixpath.splitext(text)[1][1:],
        **dict.fromkeys("aAP", absolute),
        **dict.fromkeys("lL", str.lower),
        **dict.fromkeys("uU", str.upper),
        **dict.fromkeys("qQ", shlex.quote),
    }
    edit = edits.get(modifier)
    return edit(value) if edit and is_known(value) else unknown("an edited value", value)
