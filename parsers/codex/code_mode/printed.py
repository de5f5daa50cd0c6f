"""Holding a value with unknown parts against the text that was printed for it."""

import json
from collections.abc import Iterator
from typing import TypeAlias

from parsers.languages.javascript import UNDEFINED, Label, Perhaps, Unknown, Value

Facts: TypeAlias = dict[Label, Value]

AS_TEXT = "as text"  # the last step of a label, where only the printed form of a value is known
NUMBER_FIELDS = (("exit_code",), ("session_id",), ("wall_time_seconds",), ("original_token_count",))
_NUMBER = r"-?\d{1,18}(?:\.\d+)?(?:e-?\d+)?|undefined"


class Mismatch(Exception):
    """The run being tried is not the one that was recorded."""


def explain(expected: str | Unknown, text: str) -> Facts | None:
    """What the unknown parts must have been for this text to be printed, or None if it could not have been."""
    try:
        return dict(_match(expected, text))
    except Mismatch:
        return None


def _match(expected: str | Unknown, text: str) -> Iterator[tuple[Label, Value]]:
    if isinstance(expected, str):
        if expected != text:
            raise Mismatch
    elif expected.pieces:
        for part, found in _split(expected.pieces, text):
            yield from _match(part, found)
    elif expected.json_of is not None:
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            if isinstance(expected.json_of, Unknown):  # it may have been undefined
                return
            raise Mismatch from None
        yield from _unify(expected.json_of, data)
    elif expected.label and _is_number(expected):
        if text != "undefined" and not text.removeprefix("-")[:1].isdigit():
            raise Mismatch
        if text == "undefined" or (len(text) < 20 and text.removeprefix("-").isdecimal()):
            yield expected.label, UNDEFINED if text == "undefined" else int(text)
    elif expected.label:
        yield expected.label if expected.kind == "string" else (*expected.label, AS_TEXT), text


def _is_number(value: Unknown) -> bool:
    return value.label is not None and value.label[1:] in NUMBER_FIELDS


def _split(pieces: tuple[str | Unknown, ...], text: str) -> list[tuple[Unknown, str]]:
    """The text of each unknown piece, leaving out those that could have begun or ended in more than one place."""
    import re2

    def spans(any_text: str) -> list[tuple[int, int]]:
        parts = (re2.escape(p) if isinstance(p, str) else f"({_shape(p, any_text)})" for p in pieces)
        found = re2.compile("(?s)" + "".join(parts), options).fullmatch(text)
        if found is None:
            raise Mismatch
        return [found.span(index + 1) for index in range(len(unknown))]

    unknown = [piece for piece in pieces if isinstance(piece, Unknown)]
    options = re2.Options()
    options.log_errors = False
    try:
        shortest, longest = spans(".*?"), spans(".*")
    except (re2.error, UnicodeError):
        return []
    return [(part, text[slice(*a)]) for part, a, b in zip(unknown, shortest, longest, strict=True) if a == b]


def _shape(piece: Unknown, any_text: str) -> str:
    if isinstance(piece.json_of, dict):
        return rf"\{{{any_text}\}}"
    return _NUMBER if _is_number(piece) else any_text


def _unify(expected: Value, data: Value) -> Iterator[tuple[Label, Value]]:
    if isinstance(expected, Unknown):
        if isinstance(data, str):
            yield from _match(expected, data)
        elif expected.kind == "string":
            raise Mismatch
        elif expected.label and isinstance(data, list | dict):
            yield (*expected.label, AS_TEXT), json.dumps(data, ensure_ascii=False)
        elif expected.label and data is not None:
            yield expected.label, data
    elif isinstance(expected, dict) and isinstance(data, dict):
        for key, value in expected.items():
            yield from _unify(value, data.get(key, UNDEFINED))
    elif isinstance(expected, list) and isinstance(data, list):
        if not any(isinstance(item, Perhaps) for item in expected):
            if len(expected) != len(data):
                raise Mismatch
            for pair in zip(expected, data, strict=True):
                yield from _unify(*pair)
    elif expected != data:
        raise Mismatch
