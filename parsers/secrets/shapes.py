"""Finds credentials in text by what they look like and where they stand."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate

from parsers.light import light
from parsers.secrets import assignments, key_blocks, tokens, wrapping
from parsers.secrets.catalogue import catalogue
from parsers.secrets.contexts import CONTEXTS, placed
from parsers.secrets.engine import Picker, Subject, narrowed
from parsers.secrets.found import PRIVATE_KEY, Found
from parsers.secrets.placeholders import is_placeholder
from parsers.secrets.values import Setting, by_name

__all__ = ["Found", "find_secrets", "find_unwrapped", "hint", "is_placeholder", "judge"]

_COLOUR = re.compile(r"(\x1b\[[0-9;]*+[mK])")
_SHORTEST_HINTED = 20
_LEFT_UNSHOWN = 12  # characters that a hint must leave out


@light
class _Rule:
    rank: int  # where finds overlap, the lowest rank wins, and then the longest find
    trigger: str
    find: Callable[[Subject], Iterable[Found]]


@cache
def _rules() -> tuple[list[_Rule], Picker]:
    rules = [
        _Rule(0, key_blocks.TRIGGER, key_blocks.find_key_blocks),
        *(_Rule(1, shape.trigger, partial(tokens.find_tokens, shape)) for shape in catalogue() if not shape.names),
        _Rule(2, tokens.AWS_KEY_ID, tokens.find_aws_secrets),
        *(_Rule(3, context.trigger, context.find) for context in CONTEXTS),
        _Rule(4, assignments.TRIGGER, assignments.find_assignments),
    ]
    return rules, Picker([*(rule.trigger for rule in rules), wrapping.TRIGGER])


def find_secrets(text: str) -> list[Found]:
    """The credentials in `text`, in order and without overlap."""
    return _find_under_colours(text) if _has_colours(text) else _find(text)[0]


def find_unwrapped(text: str) -> list[Found]:
    """The same for what a console may have wrapped: the first line of a value is no credential of its own."""
    finds, may_be_wrapped = (_find_under_colours(text), True) if _has_colours(text) else _find(text)
    if not may_be_wrapped or (joined := wrapping.unwrapped(text)) is None:
        return finds
    by_start = {found.span[0]: found for found in finds}
    for found in find_secrets(joined.text):
        span = joined.locate(found.span)
        if found.strong or span[0] not in by_start or not by_start[span[0]].strong:
            by_start[span[0]] = replace(found, span=span)
    return sorted(by_start.values(), key=lambda found: found.span)


def _has_colours(text: str) -> bool:
    return "\x1b" in text and "\x1b[" in text  # one character is found many times faster than two


def _find_under_colours(text: str) -> list[Found]:
    """A terminal's colours part a name from its value, and grep's may fall within a token."""
    pieces = _COLOUR.split(text)  # text and colours by turns
    plain_starts = [0, *accumulate(map(len, pieces[::2]))]
    skipped = [0, *accumulate(map(len, pieces[1::2]))]

    def in_text(offset: int) -> int:
        return offset + skipped[bisect_right(plain_starts, offset) - 1]

    finds = []
    for found in _find("".join(pieces[::2]))[0]:
        start, end = in_text(found.span[0]), in_text(found.span[1] - 1) + 1
        finds.append(replace(found, value=text[start:end], span=(start, end)))
    return finds


def _find(text: str) -> tuple[list[Found], bool]:
    """The finds, and whether the text may be wrapped, which the same pass tells."""
    rules, picker = _rules()
    data = narrowed(text)
    if not (picked := picker.pick(data)):
        return [], False
    return _apply([rules[index] for index in picked if index < len(rules)], Subject(text, data)), len(rules) in picked


def _apply(rules: list[_Rule], subject: Subject) -> list[Found]:
    ranked = [(rule.rank, found) for rule in rules for found in rule.find(subject)]
    if not ranked:
        return []
    ranked.sort(key=lambda each: (each[0], -len(each[1].value)))
    taken = bytearray(len(subject.text))
    finds = []
    for _, found in ranked:
        start, end = found.span
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            finds.append(placed(subject, found))
    return tokens.with_aws_key_ids(subject, sorted(finds, key=lambda found: found.span))


def judge(name: str, value: str) -> Found | None:
    """The credential in one entry of a credential file, where a weak value under a telling name counts too."""
    value = _COLOUR.sub("", value)
    if finds := find_secrets(value):
        return replace(max(finds, key=lambda found: found.strong), name=name)
    bare = re.sub(r"^(?:Bearer|Basic|Token) +", "", value.lstrip())
    return by_name(name, bare.rstrip(), len(value) - len(bare), Setting.FILE)


def hint(kind: str, value: str) -> str | None:
    """A token's public prefix and last four characters, by which to know it in the provider's console."""
    if kind.endswith("password") or kind == PRIVATE_KEY or len(value) < _SHORTEST_HINTED:
        return None
    prefix = max((shape.prefix_of(value) for shape in catalogue() if shape.kind == kind), key=len, default="")
    return f"{prefix}…{value[-4:]}" if len(value) - len(prefix) - 4 >= _LEFT_UNSHOWN else None
