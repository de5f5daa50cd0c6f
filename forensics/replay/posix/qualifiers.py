"""zsh's glob qualifiers, as in `*(.om[1,3])`: https://zsh.sourceforge.io/Doc/Release/Expansion.html#Glob-Qualifiers"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from forensics.replay.path_lists import doubtful_path
from forensics.replay.run import Run
from forensics.world.ages import ranks_by_time
from parsers.lazy import lazy_regex
from parsers.light import light
from parsers.snapshots.interface import Kind

_QUALIFIER = lazy_regex(
    r"(?P<order>[oO][nLlmacdN])|\[(?P<first>-?\d{1,9})(?:,(?P<last>-?\d{1,9}))?\]"
    r"|(?P<measure>[mac][Mwhmsd]?|L[kKmMgGpP]?)(?P<sign>[+-]?)(?P<amount>\d{1,18})|[-^./@*=pFrwxAIERWXsStUGND]"
)
_KINDS = {".": Kind.FILE, "/": Kind.FOLDER, "@": Kind.LINK}
_SECONDS = {"M": 30 * 86_400, "w": 7 * 86_400, "d": 86_400, "": 86_400, "h": 3600, "m": 60, "s": 1}
_BYTES = {"": 1, "p": 512, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


@light
class _Test:
    spelled: re.Match[str]
    negated: bool
    follows_links: bool


@dataclass(slots=True)
class Qualifiers:
    hidden: bool = False
    may_be_empty: bool = False
    tests: list[_Test] = field(default_factory=list)
    orders: list[str] = field(default_factory=list)
    span: slice | None = None

    @property
    def only_kinds(self) -> bool:
        return self.span is None and all(test.spelled[0] in _KINDS for test in self.tests)

    def select(self, run: Run, matches: Mapping[str, str], *, complete: bool) -> list[str]:
        """The words that pass, of `matches`, which has each one's path. Those that only may are holes."""
        answers = {word: {_answer(run, test, path) for test in self.tests} for word, path in matches.items()}
        passing = {word: path for word, path in matches.items() if False not in answers[word]}
        doubted = {word for word in passing if None in answers[word]}
        words = self._ordered(run, passing)
        if words is None or (self.span and (doubted or not complete)):
            words, doubted = list(passing), set(passing) if self.span else doubted
        elif self.span:
            words = words[self.span]
        return [doubtful_path(word, passing[word]) if word in doubted else word for word in words]

    def _ordered(self, run: Run, matches: Mapping[str, str]) -> list[str] | None:
        words = list(matches)
        for order in reversed(self.orders):
            direction, key = order[0], order[1]
            if key == "n":
                words.sort(reverse=direction == "O")
                continue
            places = [matches[word] for word in words]
            sizes = [size for path in places if (size := run.world.node(path).size) is not None]
            ranks = ranks_by_time(run.world, places) if key == "m" else sizes if key == "L" else None
            if ranks is None or len(set(ranks)) < len(words):  # zsh leaves the order of equals open
                return None
            words.sort(key=dict(zip(words, ranks, strict=True)).__getitem__, reverse=(direction == "o") == (key == "m"))
        return words


def parse_qualifiers(text: str) -> Qualifiers | None:
    """None if one of them is not followed."""
    found, position, negated, follows = Qualifiers(), 0, False, False
    while position < len(text):
        if not (match := _QUALIFIER.match(text, position)):
            return None
        position = match.end()
        if match[0] == "^":
            negated = not negated
        elif match[0] == "-":
            follows = not follows
        elif match[0] == "N":
            found.may_be_empty = not negated
        elif match[0] == "D":
            found.hidden = not negated
        elif order := match["order"]:
            found.orders.append(order[0].swapcase() + order[1] if negated else order)
        elif match["first"]:
            first, last = int(match["first"]), int(match["last"] or match["first"])
            found.span = slice(first - (first > 0), None if last == -1 else last + (last < 0))
        else:
            found.tests.append(_Test(match, negated, follows))
    return found


def _answer(run: Run, test: _Test, path: str) -> bool | None:
    answer = _holds(run, test.spelled, run.world.resolve(path) if test.follows_links else path)
    return None if answer is None else answer != test.negated


def _holds(run: Run, test: re.Match[str], path: str) -> bool | None:
    node, measure = run.world.node(path), test["measure"] or " "
    if test[0] in _KINDS:
        return None if node.kind is None else node.kind is _KINDS[test[0]]
    if measure[0] == "m" and node.modified is not None and run.scene.start is not None:
        actual = int((run.scene.start - node.modified) / _SECONDS[measure[1:]])
    elif measure[0] == "L" and node.size is not None:
        actual = math.ceil(node.size / _BYTES[measure[1:].lower()])
    else:
        return None
    limit = int(test["amount"])
    return {"+": actual > limit, "-": actual < limit, "": actual == limit}[test["sign"]]
