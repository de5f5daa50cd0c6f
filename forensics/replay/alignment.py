"""Holds what a script was expected to print against what the call really printed."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from forensics.replay.extents import divide, lines_of
from forensics.replay.streams import Piece
from forensics.world.values import HOLE, is_known

_SHORTEST_ANCHOR = 2
_OUT_OF_SHAPE = re.compile(r"\x1b|\b(?:fatal|error|warning|hint|ls): ")  # colours, and complaints of any wording


@dataclass(slots=True)
class Seen:
    """The part of the real output that holds what one command printed."""

    text: str
    alone: bool  # no line of it is another command's
    whole: bool  # none of the command's lines was cut or filtered out

    @property
    def exact(self) -> bool:
        return self.alone and self.whole


def fit(pieces: Sequence[Piece], output: str) -> tuple[int, int]:
    """How many of the texts that the script spells out are in the output, and how many are not."""
    found = missing = 0
    for piece in pieces:
        if piece.firm and (chunks := [each for part in HOLE.split(piece.text) if _is_anchor(each := part.strip())]):
            there = all(chunk in output for chunk in chunks)
            found, missing = found + there, missing + (not there)
    return found, missing


def attribute(pieces: Sequence[Piece], output: str, *, whole: bool) -> dict[Hashable, Seen]:
    """Each author's share of the output. The pieces that are known, and found, mark off the others."""
    alone = len(pieces) == 1 and not pieces[0].firm
    return {
        author: Seen(seen.text, seen.alone and (every or len(piece.authors) < 3), seen.whole and every)
        for piece, seen in ([(pieces[0], Seen(output, True, whole))] if alone else _shares(pieces, output, whole))
        for author, every in piece.authors
    }


def _shares(pieces: Sequence[Piece], output: str, whole: bool) -> list[tuple[Piece, Seen]]:
    shares: list[tuple[Piece, Seen]] = []
    waiting: list[Piece] = []
    cursor = 0

    def settle(gap: str) -> None:
        if gap and shares and not shares[-1][0].firm:
            # The piece before the gap may have gone on for longer than expected.
            piece, seen = shares[-1]
            shares[-1] = piece, Seen(seen.text if waiting else seen.text + gap, True, whole and not waiting)
        speakers = sum(bool(piece.text) for piece in waiting)
        parts = iter(_divide([piece for piece in waiting if piece.text], gap) if whole and speakers > 1 else ())
        for piece in waiting:
            part = next(parts, None) if piece.text else None
            alone = part is not None or speakers - bool(piece.text) == 0
            shares.append((piece, Seen(gap if part is None else part, alone, whole)))
        waiting.clear()

    for index, piece in enumerate(pieces):
        start = _position(piece, output, cursor, search=bool(waiting) or piece.firm)
        if start < 0:
            waiting.append(piece)
            continue
        if waiting and output.count(piece.text, cursor) > sum(each.text.count(piece.text) for each in pieces[index:]):
            whole = False  # the marker is also within what it should mark off
        settle(output[cursor:start])
        shares.append((piece, Seen(piece.text, True, whole)))
        cursor = start + len(piece.text)
    settle(output[cursor:])
    return shares


def _divide(pieces: list[Piece], text: str) -> list[str | None]:
    """Those at either end whose lines have a shape are taken off first."""
    shapes = [piece.shape for piece in pieces if piece.shape]
    first, last = list[str | None](), list[str | None]()
    if shapes and len(set(shapes)) == len(shapes) and not _OUT_OF_SHAPE.search(text):
        lines = lines_of(text)
        while pieces[1:] and (shape := pieces[0].shape) and (count := shape.leading(lines)) is not None:
            first.append("".join(lines[:count]))
            pieces, lines = pieces[1:], lines[count:]
        while pieces[1:] and (shape := pieces[-1].shape) and (count := shape.trailing(lines)) is not None:
            last.insert(0, "".join(lines[len(lines) - count :]))
            pieces, lines = pieces[:-1], lines[: len(lines) - count]
        text = "".join(lines)
    extents = [piece.extent for piece in pieces]
    rest = divide(extents, text) if any(extents) or len(pieces) == 1 else [None] * len(pieces)
    return [*first, *rest, *last]


def _position(piece: Piece, output: str, cursor: int, *, search: bool) -> int:
    if not piece.text or not is_known(piece.text):
        return -1
    if search and _is_anchor(piece.text.strip()):
        return output.find(piece.text, cursor)
    return cursor if not search and output.startswith(piece.text, cursor) else -1


def _is_anchor(text: str) -> bool:
    return len(text) >= _SHORTEST_ANCHOR
