"""One search for many known values: whole or in part, plain or encoded, on one line or wrapped.

Text and values are first squeezed, so that wrapping, escapes and UTF-16 make no difference. Every eight bytes of each
spelling are indexed, and the text is looked up at every fourth byte, so that the time does not depend on the number of
values and no match of eleven bytes is missed. Shorter spellings have an index of four bytes.
"""

import base64
import codecs
import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, compress, count
from operator import itemgetter
from urllib.parse import quote_plus, unquote

from parsers.light import light_by_name
from parsers.secrets.encodings import Decoded, Span
from parsers.secrets.engine import Picker, narrowed

SHORTEST = 8  # a shorter value turns up by chance, so it is found only beside its name
SHORTEST_FRAGMENT = 12

_STRIDE = 4
_MOST_TRIED_IN_TURN = 8  # of the values that are matched exactly; more are picked in one pass
_IGNORED = b" \t\r\n\0\\|?"  # `?` also stands for all that Latin-1 lacks, such as the borders of a table
_KEPT = re.compile(b"[^%s]+" % re.escape(_IGNORED))
_ARMOUR = re.compile(r"-----[A-Z0-9 ]+-----|^[\w-]+: .*", re.MULTILINE)
_PUBLIC_PREFIX = re.compile(r"eyJ[\w-]+\.[\w-]+\.|(?:[A-Za-z]{1,12}\d{0,2}[-_.]|\d+[-:])*")
_LOGIN = r"""(?: -p|\bsshpass -p | (?:-u|--user) ['"]?[^\s:]{1,64}:)['"]?"""
_WORD = re.compile(r"[a-z]{4,}")


@light_by_name
class Match:
    value: str
    span: Span  # in the text
    part: tuple[float, float] = (0.0, 1.0)  # which share of the value's secret part it shows
    encoding: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class _Spelling:
    value: str
    data: bytes
    encoding: str | None
    secret_from: int  # what comes before is common to many credentials
    shortest: int  # how many bytes of the secret part make a match


_Anchor = tuple[int, list[tuple[_Spelling, int]]]  # a place in a text, and where spellings have the same bytes


class KnownValues:
    def __init__(self, values: Iterable[tuple[str, Iterable[str]]], by_name_only: Container[str] = ()) -> None:
        """Takes each value with the names that it goes by."""
        self._index: dict[int, dict[int, list[tuple[_Spelling, int]]]] = {4: defaultdict(list), 8: defaultdict(list)}
        self._exact: list[tuple[str, re.Pattern[str]]] = []
        for value, names in values:
            if len(value) < SHORTEST or value in by_name_only:
                self._exact.append((value, beside_name(value, names)))
                continue
            if "\n" not in value and len(_squeeze(value)) < len(value):
                self._exact.append((value, re.compile(f"({re.escape(value)})")))
            for spelling in _spellings(value):
                self._add(spelling)
        self._indexed = any(self._index.values())
        self._picker = Picker([_opening(value) for value, _ in self._exact])

    def find(self, text: str, decoded: Iterable[Decoded] = ()) -> Iterator[Match]:
        """The matches in `text`, then those in the decodings of it that are given."""
        if not (self._indexed or self._exact):
            return
        yield from self._search(text)
        for layer in decoded:
            for match in self._search(layer.text):
                yield replace(match, span=layer.locate(match.span), encoding=layer.encoding)

    def _add(self, spelling: _Spelling) -> None:
        data = spelling.data
        width = 8 if len(data) >= 8 + _STRIDE - 1 else 4
        last = len(data) - width
        whole_only = spelling.shortest == len(data)
        first = max(last - _STRIDE + 1, 0) if whole_only else spelling.secret_from
        # A value that repeats itself is indexed once for each phase, which keeps the search linear.
        places = {(data[at : at + width], at % _STRIDE): at for at in range(last, first - 1, -1)}
        for (gram, _), at in places.items():
            self._index[width][int.from_bytes(gram, sys.byteorder)].append((spelling, at))

    def _search(self, text: str) -> Iterator[Match]:
        exact = self._exact
        if len(exact) > _MOST_TRIED_IN_TURN:
            exact = [exact[index] for index in self._picker.pick(narrowed(text))]
        for value, pattern in exact:
            if value in text:
                yield from (Match(value=value, span=match.span(1)) for match in pattern.finditer(text))
        if self._indexed and len(text) >= SHORTEST and (anchors := self._anchors(squeezed := _squeeze(text))):
            yield from self._matches(text, squeezed, anchors)

    @staticmethod
    def _matches(text: str, squeezed: bytes, anchors: list[_Anchor]) -> Iterator[Match]:
        runs: list[Span] = []
        offsets: list[int] = []

        def original(position: int) -> int:
            if not runs:
                runs.extend(run.span() for run in _KEPT.finditer(_blank_escapes(text)))
                offsets.extend(accumulate((end - start for start, end in runs), initial=0))
            index = bisect_right(offsets, position) - 1
            return runs[index][0] + position - offsets[index]

        for spelling, shift, start, end in _extended(squeezed, anchors):
            secret = len(spelling.data) - spelling.secret_from
            yield Match(
                value=spelling.value,
                span=(original(start + shift), original(end + shift - 1) + 1),
                part=(max(start - spelling.secret_from, 0) / secret, (end - spelling.secret_from) / secret),
                encoding=spelling.encoding,
            )

    def _anchors(self, squeezed: bytes) -> list[_Anchor]:
        """Each place at which the text has indexed bytes, with the spellings that have them."""
        anchors = []
        view = memoryview(squeezed)
        for width, phase in ((8, 0), (8, _STRIDE), (4, 0)):
            index, size = self._index[width], (len(squeezed) - phase) // width * width
            if index and size > 0:
                words = view[phase : phase + size].cast("Q" if width == 8 else "I")
                if not index.keys().isdisjoint(words):
                    hits = compress(count(), map(index.__contains__, words))
                    anchors += [(phase + hit * width, index[words[hit]]) for hit in hits]
        return sorted(anchors, key=itemgetter(0)) if anchors else anchors


def beside_name(value: str, names: Iterable[str]) -> re.Pattern[str]:
    """Matches, as group 1, a value that follows one of its names or stands as in an address, a login or `.pgpass`."""
    labels = {re.split(r"[./:]", name)[-1] for name in names} | {"password", "passwd", "pwd"}
    named = "|".join(sorted(re.escape(label) for label in labels if label))
    literal = re.escape(value)
    after_name = rf"(?i:{named})[\s\\\"'\]]{{0,40}}[\s:=>][\s\\\"']{{0,40}}"
    return re.compile(rf"(?:{after_name}|{_LOGIN}|\S:(?={literal}(?:@|\r?$)))({literal})(?!\w)", re.MULTILINE)


def _opening(value: str) -> str:
    return "".join(rf"\x{byte:02x}" for byte in narrowed(value[:16])) or "."


def _extended(text: bytes, anchors: list[_Anchor]) -> Iterator[tuple[_Spelling, int, int, int]]:
    """Grow each anchor both ways. Yields the spelling, where it would start in the text, and the part that matches."""
    matched_to: dict[_Spelling, int] = {}
    for position, candidates in anchors:
        for spelling, at in candidates:
            data, shift = spelling.data, position - at
            if position + _STRIDE <= matched_to.get(spelling, 0):
                continue
            start = end = at
            if shift >= 0 and text.startswith(data, shift):
                start, end = 0, len(data)
            elif spelling.shortest < len(data):
                while start > 0 and start + shift > 0 and data[start - 1] == text[start + shift - 1]:
                    start -= 1
                while end < len(data) and end + shift < len(text) and data[end] == text[end + shift]:
                    end += 1
            if end - max(start, spelling.secret_from) >= spelling.shortest:
                matched_to[spelling] = end + shift
                yield spelling, shift, start, end


def _spellings(value: str) -> Iterator[_Spelling]:
    is_block = value.startswith("-----BEGIN")
    plain = _ARMOUR.sub("", value) if is_block else value
    prefix = match.end() if (match := _PUBLIC_PREFIX.match(plain)) else 0
    divisible = is_block or _is_random(plain[prefix:])
    raw = value.encode(errors="replace")
    # Each form has the number of its characters that spell one character of the value.
    forms: dict[str, tuple[str | None, float]] = {raw.hex(): ("hex", 2)}
    for skip in range(3):
        encoded = base64.b64encode(bytes(skip) + raw).decode()[(skip * 8 + 5) // 6 : (skip + len(raw)) * 8 // 6]
        forms[encoded] = forms[encoded.replace("+", "-").replace("/", "_")] = ("base64", 4 / 3)
    if not is_block:
        forms[quote_plus(raw)] = ("URL encoding", 1)
        forms[value[::-1]] = ("reversed text", 0)
        forms[codecs.encode(value, "rot13")] = ("ROT13", 1)
        forms[unquote(value)] = forms[raw.decode("latin-1")] = (None, 1)
    forms[plain] = (None, 1)
    for form, (encoding, scale) in forms.items():
        data = _squeeze(form)
        if len(data) < SHORTEST or max(form) > "\xff":
            continue
        secret_from, shortest = int(prefix * scale), int(SHORTEST_FRAGMENT * scale)
        if not scale:  # the common part comes last, so it is left out
            data, shortest = data[: len(data) - prefix if divisible else None], SHORTEST_FRAGMENT
        if not divisible or len(data) - secret_from <= shortest:
            secret_from, shortest = 0, len(data)
        yield _Spelling(value=value, data=data, encoding=encoding, secret_from=secret_from, shortest=shortest)


def _is_random(text: str) -> bool:
    """Whether a part of it would be recognisable. A part of a phrase is only a word."""
    return len(text) >= 16 and len(set(text)) >= 8 and sum(map(len, _WORD.findall(text))) < 0.7 * len(text)


def _blank_escapes(text: str) -> bytes:
    data = text.encode("latin-1", "replace")
    return data.replace(b"\\n", b"  ").replace(b"\\r", b"  ") if "\\" in text else data


def _squeeze(text: str) -> bytes:
    return _blank_escapes(text).translate(None, _IGNORED)
