"""Matches patterns with groups, such as `+(a|aa)` and `!(*.md)`.

As regular expressions these could backtrack for years, so all the places that a match has reached are followed at once.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_Sequence = list["re.Pattern[str] | _Group | None"]  # None is a star


@dataclass(eq=False, slots=True)
class _Group:
    operator: str
    alternatives: list[_Sequence]


class Grouped:
    def __init__(self, pieces: list[str], flags: int) -> None:
        """A piece is `.*`, `|`, `)`, `(` followed by its operator, or an expression for one character."""
        self._top = _group("@", iter(pieces), flags)

    def fullmatch(self, text: str) -> bool:
        return len(text) in _Search(text).through(self._top, {0})


def _group(operator: str, pieces: Iterator[str], flags: int) -> _Group:
    alternatives: list[_Sequence] = [[]]
    for piece in pieces:
        if piece == ")":
            break
        if piece == "|":
            alternatives.append([])
        elif piece.startswith("("):
            alternatives[-1].append(_group(piece[1:], pieces, flags))
        else:
            alternatives[-1].append(None if piece == ".*" else re.compile(piece, flags))
    return _Group(operator, alternatives)


class _Search:
    """Each method takes the places where a part may start, and gives those where it may end."""

    def __init__(self, text: str) -> None:
        self._text, self._past_end = text, len(text) + 1
        self._known: dict[tuple[_Group, int], set[int]] = {}

    def through(self, group: _Group, starts: set[int]) -> set[int]:
        if group.operator == "!":
            return set[int]().union(*(set(range(at, self._past_end)) - self._once_from(group, at) for at in starts))
        if group.operator not in "*+":
            return self._once(group, starts) | (starts if group.operator == "?" else set())
        ends, pending = set[int](), list(starts)
        while pending:
            new = self._once_from(group, pending.pop()) - ends
            ends |= new
            pending += new
        return ends | starts if group.operator == "*" else ends

    def _once_from(self, group: _Group, start: int) -> set[int]:
        if (group, start) not in self._known:
            self._known[group, start] = self._once(group, {start})
        return self._known[group, start]

    def _once(self, group: _Group, starts: set[int]) -> set[int]:
        return set[int]().union(*(self._along(each, starts) for each in group.alternatives))

    def _along(self, sequence: _Sequence, places: set[int]) -> set[int]:
        for part in sequence:
            if not places:
                break
            if part is None:
                places = set(range(min(places), self._past_end))
            elif isinstance(part, _Group):
                places = self.through(part, places)
            else:
                places = {at + 1 for at in places if part.match(self._text, at)}
        return places
