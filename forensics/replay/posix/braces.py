"""Brace expansion: `a{b,c}` and `{1..3}`."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise

from parsers.languages.shell.nodes import Literal, Part

_Item = str | Part  # an unquoted character, or any other part
_SEQUENCE = re.compile(r"(?:(-?\d{1,18})\.\.(-?\d{1,18})|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.(-?\d{1,18}))?")


def expand_braces(parts: tuple[Part, ...], spend: Callable[[int], None]) -> list[tuple[Part, ...]]:
    """`spend` is told of the work before it is done, and may refuse by raising."""
    if not any(isinstance(part, Literal) and not part.quoted and "{" in part.text for part in parts):
        return [parts]
    items: list[_Item] = []
    for part in parts:
        items += part.text if isinstance(part, Literal) and not part.quoted else [part]
    done, pending = [], [items]
    while pending:
        word = pending.pop()
        spend(1 + len(word) // 64)
        if group := _first_group(word, spend):
            start, end, choices = group
            spend(len(choices) * len(word) // 256)
            pending += ([*word[:start], *choice, *word[end + 1 :]] for choice in reversed(choices))
        else:
            done.append(_parts(word))
    return done


def _first_group(items: list[_Item], spend: Callable[[int], None]) -> tuple[int, int, Sequence[list[_Item]]] | None:
    open_groups: list[list[int]] = []  # the places of each one's brace and commas
    first: tuple[list[int], re.Match[str] | None] | None = None
    for index, item in enumerate(items):
        if item == "{":
            open_groups.append([index])
        elif item == "," and open_groups:
            open_groups[-1].append(index)
        elif item == "}" and open_groups:
            marks = [*open_groups.pop(), index]
            inside = items[marks[0] + 1 : min(index, marks[0] + 64)]
            sequence = _SEQUENCE.fullmatch("".join(each if isinstance(each, str) else "?" for each in inside))
            if (len(marks) > 2 or sequence) and (first is None or marks[0] < first[0][0]):
                first = marks, sequence
    if first is None:
        return None
    marks, sequence = first
    if sequence:
        return marks[0], marks[-1], [list(text) for text in _sequence(sequence, spend)]
    return marks[0], marks[-1], [items[start + 1 : end] for start, end in pairwise(marks)]


def _sequence(match: re.Match[str], spend: Callable[[int], None]) -> list[str]:
    start, end = (ord(match[3]), ord(match[4])) if match[3] else (int(match[1]), int(match[2]))
    direction = 1 if start <= end else -1
    numbers = range(start, end + direction, (abs(int(match[5] or 1)) or 1) * direction)
    spend(len(numbers) // 16)
    if match[3]:
        return [chr(number) for number in numbers]
    padded = any(re.match(r"-?0\d", bound) for bound in (match[1], match[2]))
    return [str(number).zfill(max(len(match[1]), len(match[2])) * padded) for number in numbers]


def _parts(items: list[_Item]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for plain, group in groupby(items, lambda item: isinstance(item, str)):
        run = list(group)
        parts += [Literal("".join(map(str, run)))] if plain else [each for each in run if not isinstance(each, str)]
    return tuple(parts)
