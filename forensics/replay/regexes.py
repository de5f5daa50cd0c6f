"""The regular expressions of grep, sed, awk, find and perl, as re2 patterns.

re2 takes only text that is valid UTF-8, so ask `is_searchable` before matching a value.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import re2

from forensics.replay.limits import OverLimitError
from forensics.world.records import LARGEST_CONTENT

Pattern = Any  # re2 names no public type

_SURROGATE = re.compile("[\ud800-\udfff]")
_BRACKET = re.compile(r"\[(\^?)(\]?(?:\[:\w+:\]|[^\]])*+)\]")
_BRACKET_PART = re.compile(r"\[:\w+:\]|\\.|.", re.S)
_INTERVAL = {True: re.compile(r"\{(\d*)(,\d*)?\}"), False: re.compile(r"\\\{(\d*)(,\d*)?\\\}")}
_GNU_ESCAPES = {"<": r"\b", ">": r"\b", "`": r"\A", "'": r"\z"} | {letter: "\\" + letter for letter in "wWsSbB"}
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "a": "\a"}
_HEX = re.compile(r"\\x([0-9A-Fa-f]{2})")
_CHOICE = re.compile(r"\||\)[?*+{]")
_UNBOUNDED = re.compile(r"[*+]|,\}")
_CLASS = re.compile(r"[.\[]|\\[wWsSdD]")
_COUNT = re.compile(r"[{,](\d{1,4})(?=,?\})")
_LONGEST_PATTERN = 20_000
_MOST_RESCANNED = 1_000_000_000
_MOST_ATTEMPTS = 400_000_000


def is_searchable(value: str) -> bool:
    """It holds no hole, and no byte that is not UTF-8."""
    return value.isascii() or not _SURROGATE.search(value)


def compile_posix(pattern: str, *, extended: bool, ignore_case: bool = False, escapes: bool = False) -> Pattern | None:
    """A basic or extended expression with GNU's additions, or None where it cannot be followed.

    With `escapes`, `\\n`, `\\t` and `\\x41` stand for characters, as in sed and awk but not in grep.
    """
    if not is_searchable(pattern) or len(pattern) > _LONGEST_PATTERN:
        return None
    translated = _translate(pattern, extended, escapes)
    return None if translated is None else _compile("(?s)" + translated, ignore_case, True)


def compile_perl(pattern: str, *, ignore_case: bool = False) -> Pattern | None:
    """An expression of Perl, PCRE or ripgrep. None if it looks around or refers back."""
    return _compile(pattern, ignore_case, False) if is_searchable(pattern) else None


def mentions(text: str, pattern: str) -> bool:
    """Whether any text holds a pattern of our own. For many alternatives, this is far quicker than `re`."""
    return _compile_for_bytes(pattern).search(text.encode(errors="replace")) is not None


@lru_cache(maxsize=32)
def _compile_for_bytes(pattern: str) -> Pattern:
    return re2.compile(pattern.encode())


@lru_cache(maxsize=512)
def _compile(pattern: str, ignore_case: bool, longest: bool) -> Pattern | None:
    options = re2.Options()
    options.case_sensitive, options.longest_match, options.log_errors = not ignore_case, longest, False
    try:
        compiled = re2.compile(pattern, options)
    except re2.error:
        return None
    if (
        width := len(_CLASS.findall(pattern)) + sum(map(int, _COUNT.findall(pattern)))
    ) > _MOST_ATTEMPTS // LARGEST_CONTENT:
        compiled = _Wide(compiled, width)
    return _Rescanning(compiled) if _CHOICE.search(pattern) and _UNBOUNDED.search(pattern) else compiled


def rescanned(pattern: Pattern, text: str, matches: int) -> int:
    """At worst, the characters that it took to find so many matches, beyond one pass."""
    return matches * len(text) if isinstance(pattern, _Rescanning) else 0


def _afford(characters: int, most: int = _MOST_RESCANNED) -> None:
    if characters > most:
        raise OverLimitError(f"a pattern may have to read more than {most:,} characters")


class _Wide:
    """A pattern such as `a[ab]{900}c`, of which as many attempts as it is wide may be under way at each character."""

    def __init__(self, compiled: Pattern, width: int) -> None:
        self._compiled, self._width = compiled, width

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._compiled, name)

        def if_affordable(*arguments: Any) -> Any:
            _afford(self._width * sum(len(each) for each in arguments if isinstance(each, str)), _MOST_ATTEMPTS)
            return member(*arguments)

        return if_affordable if callable(member) else member


class _Rescanning:
    """A pattern such as `a*b|a`. Each match takes linear time, but may have to read to the end of the text."""

    def __init__(self, compiled: Pattern) -> None:
        self._compiled, self.search = compiled, compiled.search

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiled, name)

    def finditer(self, text: str) -> Iterator[Any]:
        for count, match in enumerate(self._compiled.finditer(text)):
            _afford(count * len(text))
            yield match

    def split(self, text: str, *limit: int) -> Any:
        return self._compiled.split(self._affordable(text), *limit)

    def sub(self, replacement: Any, text: str) -> Any:
        return self._compiled.sub(replacement, self._affordable(text))

    def _affordable(self, text: str) -> str:
        for _ in self.finditer(text) if len(text) ** 2 > _MOST_RESCANNED else ():
            pass
        return text


@lru_cache(maxsize=512)
def _translate(pattern: str, extended: bool, escapes: bool) -> str | None:
    parts: list[str] = []
    groups: list[int] = []
    at = 0
    while at < len(pattern):
        at_start = not parts or parts[-1] in ("(", "|", "^")
        escaped = pattern[at] == "\\"
        character, end = pattern[at + escaped : at + escaped + 1], at + escaped + 1
        is_operator = escaped != extended if character in "(){|+?" else not escaped
        if not character or (escaped and character in "123456789"):
            return None
        if (interval := _INTERVAL[extended].match(pattern, at)) and not at_start:
            parts[-1], end = f"(?:{parts[-1]}{{{interval[1] or 0}{interval[2] or ''}}})", interval.end()
        elif is_operator and character in "*+?" and not at_start:
            parts[-1] = f"(?:{parts[-1]}{character})"
        elif is_operator and character == "(":
            groups.append(len(parts))
            parts.append("(")
        elif is_operator and character == ")" and groups:
            first = groups.pop()
            parts[first:] = ["".join(parts[first:]) + ")"]
        elif is_operator and character in "{)" and not extended:
            return None
        elif is_operator and character == "[":
            if not (bracket := _BRACKET.match(pattern, at)):
                return None
            parts.append(f"[{bracket[1]}{_members(bracket[2], escapes)}]")
            end = bracket.end()
        elif is_operator and (character in "|." or _is_anchor(character, at_start, pattern[end : end + 2], extended)):
            parts.append(character)
        elif escaped and escapes and (code := _HEX.match(pattern, at)):
            parts.append(code[0])
            end = code.end()
        elif escaped and character in _GNU_ESCAPES:
            parts.append(_GNU_ESCAPES[character])
        else:
            parts.append(_literal(_CONTROLS.get(character, character) if escaped and escapes else character))
        if parts and len(parts[-1]) > 10 * _LONGEST_PATTERN:
            return None
        at = end
    return None if groups else "".join(parts)


def _is_anchor(character: str, at_start: bool, following: str, extended: bool) -> bool:
    if character == "^":
        return extended or at_start
    return character == "$" and (extended or following in ("", r"\)", r"\|"))


def _members(body: str, escapes: bool) -> str:
    """In a POSIX bracket a backslash is itself."""
    members = []
    for part in _BRACKET_PART.findall(body):
        if part.startswith("[:") or part == "-":
            members.append(part)
        elif escapes and len(part) == 2 and part[1] in _CONTROLS:
            members.append(_literal(_CONTROLS[part[1]]))
        else:
            members += map(_literal, part)
    return "".join(members)


def _literal(character: str) -> str:
    return character if character.isalnum() else f"\\x{{{ord(character):x}}}"
