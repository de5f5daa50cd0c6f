"""Private keys in PEM, OpenSSH and PGP armour, however a program printed them.

Lines may be joined by a written-out `\\n` or by spaces, carry a path, a line number or a diff sign, and be cut off at
either end. So a key is taken to be a chain of long base64 runs next to a marker, whatever lies between the runs.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from parsers.secrets.engine import Subject, compiled
from parsers.secrets.found import PRIVATE_KEY, Found
from parsers.secrets.placeholders import is_dummy_token

TRIGGER = "PRIVATE KEY"

_MARKER = r"-----(BEGIN|END) (?:[A-Z0-9]+ )*PRIVATE KEY(?: BLOCK)?-----"
_RUN = re.compile(r"(?:\\[nr])?+([A-Za-z0-9+/]{40,}+=*)")
_CUT_LINE = re.compile(r"(?:\r?\n|\\n)[A-Za-z0-9+/]{1,39}+(?=…|\.\.\.|\s?\Z)")
_LONGEST_GAP = 240  # room for armour headers, a short last line, and the path before each line
_OPENSSH_PREAMBLE = 70  # the first line is the same in every key

Span = tuple[int, int]


def find_key_blocks(subject: Subject) -> Iterator[Found]:
    text = subject.text
    markers = [(match[1] == b"BEGIN", *match.span()) for match in compiled(_MARKER).finditer(subject.data)]
    edges = [(False, 0, 0), *markers, (True, len(text), len(text))]
    for (begins, start, body_start), (next_begins, body_end, end) in pairwise(edges):
        if not begins and next_begins:
            continue
        chains = _chains(text, body_start, body_end)
        head = chains[0] if chains and begins and chains[0][0][0] - body_start <= _LONGEST_GAP else None
        tail = chains[-1] if chains and not next_begins and body_end - chains[-1][-1][1] <= _LONGEST_GAP else None
        if head and head is tail:
            yield from _key(text, (start, end), head)
            continue
        if head:
            cut_line = _CUT_LINE.match(text, head[-1][1])
            yield from _key(text, (start, cut_line.end() if cut_line else head[-1][1]), head)
        if tail:
            yield from _key(text, (tail[0][0], end), tail)


def _chains(text: str, start: int, end: int) -> list[list[Span]]:
    chains: list[list[Span]] = []
    for match in _RUN.finditer(text, start, end):
        # Paths and hex digests are runs too, but lack base64's share of capitals or of small letters.
        if sum(map(str.isupper, match[1][:64])) < 8 or match[1].isupper():
            continue
        if not chains or match.start() - chains[-1][-1][1] > _LONGEST_GAP:
            chains.append([])
        chains[-1].append(match.span(1))
    return chains


def _key(text: str, span: Span, runs: list[Span]) -> Iterator[Found]:
    material = "".join(text[start:end] for start, end in runs)
    only_preamble = material.startswith("b3BlbnNzaC1rZXkt") and len(material) <= _OPENSSH_PREAMBLE
    if not only_preamble and not is_dummy_token(material[:2048]):
        yield Found(value=text[slice(*span)], span=span, kind=PRIVATE_KEY, strong=True)
