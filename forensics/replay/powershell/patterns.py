""".NET's regular expressions and format strings. None stands for an answer that is not known."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from forensics.replay.limits import LONGEST_VALUE, OverLimitError
from forensics.replay.powershell.values import Table, Value, derived, to_text
from forensics.replay.regexes import Pattern, compile_perl, is_searchable

_SUBSTITUTION = re.compile(r"\$(?:(\d{1,2})|\{(\w+)\}|([$&]))")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,3})(?:,\s*(-?\d{1,4}))?(?::([^{}]*))?\}")
_NUMBER_FORMAT = re.compile(r"([dnfx])(\d{0,2})|0+", re.I)


def compiled(pattern: str, text: str = "", *, ignore_case: bool) -> Pattern | None:
    """None where it cannot be followed, or be run on this text."""
    pattern = re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", pattern)
    return compile_perl(pattern, ignore_case=ignore_case) if is_searchable(text) else None


def groups(found: Any) -> Table:
    """As `$Matches` holds them."""
    named = {index: name for name, index in found.re.groupindex.items()}
    texts = enumerate([found.group(0), *found.groups()])
    return Table((named.get(index, str(index)), text) for index, text in texts if text is not None)


def replace(text: str, pattern: str, new: str | Callable[[str], str], *, ignore_case: bool) -> str:
    if (expression := compiled(pattern, text, ignore_case=ignore_case)) is None:
        return derived("text after a replacement", text, new if isinstance(new, str) else "")
    size = 0

    def substitute(found: Any) -> str:
        nonlocal size
        captured = Table({"&": found.group(0), "$": "$", **groups(found)})
        for index, group in enumerate(found.groups(), 1):
            captured[str(index)] = group
        if isinstance(new, str):
            result = _SUBSTITUTION.sub(lambda ref: to_text(captured.get(ref[1] or ref[2] or ref[3], ref[0])), new)
        else:
            result = new(found.group(0))
        if (size := size + len(result)) > LONGEST_VALUE:
            raise OverLimitError(f"it builds a text of more than {LONGEST_VALUE:,} characters")
        return result

    return str(expression.sub(substitute, text))


def split(text: str, pattern: str, most: int = 0, *, ignore_case: bool) -> list[Value]:
    if (expression := compiled(pattern, text, ignore_case=ignore_case)) is None:
        return [derived("parts of a text", text)]
    return [text] if most == 1 else [part for part in expression.split(text, max(most - 1, 0)) if part is not None]


def formatted(template: str, values: Sequence[Value]) -> str:
    def fill(field: re.Match[str]) -> str:
        if field[1] is None:
            return field[0][0]
        text = format_one(values[int(field[1])] if int(field[1]) < len(values) else None, field[3] or "")
        width = int(field[2] or 0)
        return text.rjust(width) if width > 0 else text.ljust(-width)

    return _PLACEHOLDER.sub(fill, template)


def format_one(value: Value, form: str) -> str:
    if not form or isinstance(value, str):
        return to_text(value)
    known = _NUMBER_FORMAT.fullmatch(form)
    if known and isinstance(value, int | float) and abs(value) < 1e30:
        letter, digits = known[1] or "d", known[2] if known[1] else str(len(form))
        if letter in "nNfF":
            return format(value, f"{',' * (letter in 'nN')}.{digits or 2}f")
        return format(round(value), f"0{digits}{letter if letter in 'xX' else 'd'}")
    return derived("a formatted value")
