"""Regular expressions, translated for RE2 so that none can backtrack."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from parsers.languages.javascript.machine import Machine
from parsers.languages.javascript.values import UNDEFINED, WHITESPACE, Pattern, RichArray, Value, to_units

_TOKEN = re.compile(r"\\u\{[0-9a-fA-F]+\}|\\u[0-9a-fA-F]{4}|\\.|\[\^\]|\(\?<(?![=!])|.", re.DOTALL)
_SPACES = "".join(f"\\x{{{ord(space):x}}}" for space in WHITESPACE)
_OUTSIDE_CLASS = {"\\s": f"[{_SPACES}]", "\\S": f"[^{_SPACES}]", "[^]": "(?s:.)", "(?<": "(?P<"}
_INSIDE_CLASS = {"\\s": _SPACES, "\\b": "\\x08", "[": "\\["}
_STEPS_TO_SEARCH = 5
_SCANNED_PER_STEP = 20_000


@lru_cache(maxsize=256)
def _compile(source: str, flags: str) -> Any:
    import re2

    translated, in_class = [], False
    for token in _TOKEN.findall(source):
        if token.startswith("\\u") and len(token) > 2:
            translated.append(f"\\x{{{token[2:].strip('{}')}}}")
        elif token == "." and not in_class and "s" not in flags:
            translated.append(r"[^\n\r\x{2028}\x{2029}]")
        else:
            translated.append((_INSIDE_CLASS if in_class else _OUTSIDE_CLASS).get(token, token))
        in_class = token != "]" if in_class else token == "["
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile("".join(f"(?{flag})" for flag in flags if flag in "ims") + "".join(translated), options)
    except re2.error:
        return None


def matches(run: Machine, pattern: Pattern, text: str, every: bool) -> Iterator[tuple[int, int, RichArray]]:
    """Each match with its span. Raises ValueError where RE2 would not give JavaScript's answer."""
    run.spend(len(pattern.source) // 10 + len(pattern.source) * len(text) // _SCANNED_PER_STEP)
    compiled = _compile(pattern.source, pattern.flags)
    ends_lines_differently = "m" in pattern.flags and "$" in pattern.source and "\r" in text
    if compiled is None or "y" in pattern.flags or ends_lines_differently:
        raise ValueError(pattern.source)
    plain, previous = text.isascii(), None
    for found in compiled.finditer(text):
        run.spend(_STEPS_TO_SEARCH + len(text) // _SCANNED_PER_STEP)
        if found.span() == previous:  # RE2 reports an empty match twice when it had to search for it
            continue
        previous = found.span()
        match = RichArray(UNDEFINED if group is None else group for group in (found[0], *found.groups()))
        groups: Value = {name: match[index] for name, index in compiled.groupindex.items()} or UNDEFINED
        index = found.start() if plain else len(to_units(run.charge(text[: found.start()])))
        match.properties = {"index": index, "input": text, "groups": groups}
        yield found.start(), found.end(), match
        if not every:
            return


def first_match(run: Machine, pattern: Pattern, text: str) -> RichArray | None:
    return next((match for _, _, match in matches(run, pattern, text, every=False)), None)
