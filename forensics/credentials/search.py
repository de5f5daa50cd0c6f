"""Which of the known credentials a text gives away, and how much of each."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from forensics.credentials.inventory import Credential, Inventory, TextKey, text_key
from parsers.light import light_by_name
from parsers.secrets.encodings import Span, decodings
from parsers.secrets.found import PRIVATE_KEY, Found
from parsers.secrets.known import SHORTEST, KnownValues, Match, beside_name
from parsers.secrets.placeholders import is_stock_phrase, looks_random
from parsers.secrets.wrapping import ELLIPSES

AS_GOOD_AS_WHOLE = 0.75
_PUBLIC_SHARE_OF_A_KEY = 0.6  # a private key also holds its public key, and a header that all keys have
_SHARE_OF_A_CUT_VALUE = 0.5  # its length is unknown
_NAME_REACH = 200
_MOST_RIVALS = 16


@light_by_name
class Hit:
    credential: Credential
    matches: tuple[Match, ...]

    def share(self, without: Span | None = None) -> float:
        """How much of the secret the matches show together, leaving out what lies within a span. 0 if next to none."""
        total = reached = 0.0
        for start, end in sorted(part for match in self.matches for part in _parts_outside(match, without)):
            total += max(end - max(start, reached), 0)
            reached = max(reached, end)
        return total if total > (_PUBLIC_SHARE_OF_A_KEY if self.credential.found.kind == PRIVATE_KEY else 0.05) else 0


def _parts_outside(match: Match, cut: Span | None) -> list[tuple[float, float]]:
    (start, end), (low, high) = match.span, match.part
    if cut is None or cut[1] <= start or end <= cut[0]:
        return [match.part]
    scale = (high - low) / (end - start)
    parts = (low, low + (cut[0] - start) * scale), (high - (end - cut[1]) * scale, high)
    return [part for part in parts if part[0] < part[1]]


def _is_uncommon(value: str) -> bool:
    kinds = sum(bool(re.search(kind, value)) for kind in ("[a-z]", "[A-Z]", r"\d", r"[^\w .-]"))
    mixed = kinds >= 3 or (kinds == 2 and len(value) >= 10 and not re.fullmatch(r"[A-Za-z_ .-]+", value))
    return len(value) >= SHORTEST and (mixed or len(value) >= 24 or looks_random(value)) and not is_stock_phrase(value)


def is_distinctive(found: Found) -> bool:
    """Whether the value means this credential wherever it stands. A word or a number may mean anything."""
    return found.strong or _is_uncommon(found.value)


class Search:
    """Made once the inventory is complete. Each distinct text is searched once."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._known = KnownValues((value, each.names) for value, each in inventory.by_value.items())
        self._common = {each for each in inventory.by_value.values() if not is_distinctive(each.found)}
        self._hits: dict[TextKey, tuple[Hit, ...]] = {}
        self.needs_expected = bool(self._common)

    def hits(self, text: str, expected: Iterable[Credential] = ()) -> list[Hit]:
        """A value that is not distinctive counts beside its name, or as a word of its own if it is `expected` here."""
        if not self._inventory.by_value:
            return []
        if (key := text_key(text)) not in self._hits:
            self._hits[key] = self._search(text, key)
        hits = {hit.credential: hit for hit in self._hits[key]}
        for credential in filter(self._common.__contains__, expected):
            value = credential.found.value
            if credential not in hits and value in text and (word := re.search(_as_word(value), text)):
                hits[credential] = Hit(credential=credential, matches=(Match(value=value, span=word.span()),))
        return list(hits.values())

    def _search(self, text: str, key: TextKey) -> tuple[Hit, ...]:
        decoded = () if key in self._inventory.without_decodings else decodings(text)
        matches = {match for match in self._known.find(text, decoded) if self._is_meant(match, text)}
        whole = {match.value for match in matches if match.part == (0, 1)}
        shapes = self._inventory.shapes.get(key, ())
        matches.update(Match(value=found.value, span=found.span) for found in shapes if found.value not in whole)
        if not matches:
            return ()
        ordered = sorted(matches, key=lambda match: (match.span, match.value, match.part, match.encoding or ""))
        grouped = defaultdict(list)
        for index, match in enumerate(ordered):
            rivals = ordered[max(index - _MOST_RIVALS, 0) : index + _MOST_RIVALS]
            if not any(self._explains(rival, match) for rival in rivals):
                grouped[match.value].append(self._as_shown(match, text))
        hits = (Hit(credential=self._inventory.by_value[value], matches=tuple(each)) for value, each in grouped.items())
        return tuple(hit for hit in hits if hit.share())

    def _as_shown(self, match: Match, text: str) -> Match:
        """A value that is known only up to where a table cut it may be a small part of the real one."""
        credential = self._inventory.by_value[match.value]
        is_cut = text.startswith(ELLIPSES, match.span[1]) and not credential.stored and not credential.found.strong
        return replace(match, part=(0, _SHARE_OF_A_CUT_VALUE)) if is_cut and match.part == (0, 1) else match

    def _is_meant(self, match: Match, text: str) -> bool:
        credential = self._inventory.by_value[match.value]
        if credential not in self._common or match.encoding:
            return True
        start, end = match.span
        return bool(beside_name(match.value, credential.names).search(text, max(start - _NAME_REACH, 0), end + 2))

    def _explains(self, rival: Match, match: Match) -> bool:
        """Whether `match` is only another credential, seen cut, wrapped, encoded or with something stuck to it."""
        if rival.value == match.value or rival.span[1] <= match.span[0] or match.span[1] <= rival.span[0]:
            return False
        ours, theirs = self._inventory.by_value[match.value], self._inventory.by_value[rival.value]
        covers = rival.span[0] <= match.span[0] and match.span[1] <= rival.span[1]
        is_part = match.part != (0, 1)
        if self._rank(theirs) < self._rank(ours):
            return is_part and covers and rival.part == (0, 1) and theirs.stored
        if ours.stored:
            return is_part and covers and rival.part == (0, 1)
        is_cut_key = ours.found.kind == PRIVATE_KEY and _body(match.value) in _body(rival.value)
        return covers or is_cut_key or (not ours.found.strong and (theirs.stored or theirs.found.strong))

    @staticmethod
    def _rank(credential: Credential) -> tuple[bool, bool, int, str]:
        return credential.stored, credential.found.strong, len(credential.found.value), credential.found.value


def _as_word(value: str) -> str:
    return rf"(?<![^\s=:\"',]){re.escape(value)}(?![^\s@\"',;&])"


def _body(key: str) -> str:
    return "".join(key.split("\n")[1:-1])
