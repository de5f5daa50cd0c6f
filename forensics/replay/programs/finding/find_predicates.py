"""What an expression of `find` does for one path. A test that cannot be answered is followed both ways."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime

from forensics.replay.limits import OverLimitError
from forensics.replay.process import Process
from forensics.replay.programs.finding.find_expression import ACTIONS, RUNNERS, Command, Term
from forensics.replay.programs.finding.walking import Entry
from forensics.replay.regexes import compile_posix, is_searchable
from forensics.world import globs
from forensics.world.values import is_known
from parsers import paths
from parsers.light import light
from parsers.snapshots.interface import Kind

Course = tuple[tuple[Term, bool], ...]  # the actions that are reached, each with its result
Answer = Callable[[Term], bool | None]

_NAMES, _PATHS = ("name", "iname"), ("path", "ipath", "wholename", "iwholename")
BY_NAME = (*_NAMES, *_PATHS, "regex", "iregex", "level", "type")
_SETTINGS = """true depth d xdev mount follow noleaf daystart warn nowarn ignore_readdir_race noignore_readdir_race
    maxdepth mindepth regextype"""
_ALWAYS_TRUE = frozenset(_SETTINGS.split())
_TYPES = {Kind.FILE: "f", Kind.FOLDER: "d", Kind.LINK: "l"}
_AMOUNT = re.compile(r"([+-]?)(\d{1,18}(?:\.\d{1,9})?)([a-zA-Z]?)")
_BYTES = {"": 512, "b": 512, "c": 1, "w": 2, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}
_DAY = 86_400
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": _DAY, "w": 7 * _DAY}
_MOST_COURSES = 256


def courses(expression: Term, answer: Answer) -> list[Course]:
    return list(dict.fromkeys(course for _, course in _outcomes(expression, answer)))


def reaches(course: Course, action: Term) -> bool:
    return any(term is action for term, _ in course)


def _outcomes(term: Term, answer: Answer) -> list[tuple[bool, Course]]:
    if term.name == "not":
        return [(not result, course) for result, course in _outcomes(term.parts[0], answer)]
    if term.parts:
        goes_on = {"and": (True,), "or": (False,), ",": (True, False)}[term.name]
        found = _outcomes(term.parts[0], answer)
        for part in term.parts[1:]:
            if not (going := [course for result, course in found if result in goes_on]):
                break
            ended = [each for each in found if each[0] not in goes_on]
            further = [(result, course + more) for result, more in _outcomes(part, answer) for course in going]
            if len(found := list(dict.fromkeys(ended + further))) > _MOST_COURSES:
                raise OverLimitError("an expression of find can go too many ways")
        return found
    if term.name in ACTIONS:
        may_fail = term.name in RUNNERS and not term.batched
        return [(result, ((term, result),)) for result in (True, False)[: 1 + may_fail]]
    result = True if term.name in _ALWAYS_TRUE else term.name != "false" and answer(term)
    return [(True, ()), (False, ())] if result is None else [(result, ())]


@light
class Stranger:
    """A file or folder that no evidence names."""

    folder: Entry
    kind: Kind
    name: Term | None = None  # the one test of names that it passes
    direct: bool = False  # it lies in the folder itself, and no deeper

    def answer(self, term: Term) -> bool | None:
        value = term.values[0] if term.values else ""
        if not is_known(value):
            return None
        if term.name in _NAMES:
            return value == "*" or (self.name is not None and self.name.values == term.values)
        if term.name == "type":
            return _TYPES[self.kind] in value
        if term.name in _PATHS:
            prefix, literal = paths.join(self.folder.word, ""), re.split(r"[*?\[\\]", value)[0]
            if value.endswith("*") and globs.matches(value, prefix):
                return True
            apart = not prefix.startswith(literal) and not literal.startswith(prefix) and term.name[0] != "i"
            return False if apart or (self.direct and value.endswith("/*")) else None
        return None


class Tests:
    def __init__(self, process: Process, command: Command) -> None:
        self.process, self.world = process, process.world
        syntax = [term.values[0] for term in command.named("regextype")]
        self._extended = "E" in command.flags or any(re.search("extended|egrep|awk", each) for each in syntax)
        self._emacs = not (self._extended or syntax or self.world.macos)
        self._from_midnight = bool(command.named("daystart"))

    def by_name(self, entry: Entry, term: Term) -> bool | None:
        """Only the tests that no stale record can get wrong."""
        return self.answer(entry, term) if term.name in BY_NAME else None

    def answer(self, entry: Entry, term: Term) -> bool | None:
        name, value, node = term.name, term.values[0] if term.values else "", entry.node
        if not is_known(value):
            return None
        if name in _NAMES or name in _PATHS:
            return globs.matches(value, entry.name if name in _NAMES else entry.word, ignore_case=name[0] == "i")
        match name:
            case "regex" | "iregex":
                return self._regex(value, entry.word, ignore_case=name == "iregex")
            case "type" | "xtype":
                kind = node.kind if name == "type" else self.world.node(self.world.resolve(entry.path)).kind
                if kind is None and entry.depth and self.world.children(entry.path).nodes:
                    kind = Kind.FOLDER
                return _TYPES[kind] in value if kind in _TYPES else None
            case "lname" | "ilname":
                if node.target is None:
                    return None if node.kind in (Kind.LINK, None) else False
                return globs.matches(value, node.target, ignore_case=name == "ilname")
            case "empty":
                return self._is_empty(entry)
            case "level":
                return _compare(value, lambda _: entry.depth)
            case "size":
                size = node.size
                return _compare(value, lambda unit: None if size is None else math.ceil(size / _BYTES.get(unit, 512)))
            case "mtime" | "mmin":
                return self._has_age(node.modified, value, _DAY if name == "mtime" else 60)
            case "newer" | "mnewer" | "newermm":
                other = self.process.files.node(value).modified
                return None if other is None or node.modified is None else node.modified > other
            case "newermt":
                return _is_later(node.modified, value)
        return None

    def _regex(self, pattern: str, word: str, *, ignore_case: bool) -> bool | None:
        if self._emacs:  # basic syntax, but for `+` and `?`
            pattern = re.sub(r"\[\^?\]?[^\]]*\]|\\.|[+?]", _swap_escape, pattern)
        compiled = compile_posix(pattern, extended=self._extended, ignore_case=ignore_case)
        return bool(compiled.fullmatch(word)) if compiled and is_searchable(word) else None

    def _is_empty(self, entry: Entry) -> bool | None:
        if entry.node.is_folder:
            listing = self.world.children(entry.path)
            if any(node.exists for node in listing.nodes.values()):
                return False
            return True if listing.complete and not listing.nodes else None
        if entry.node.kind is Kind.LINK:
            return False
        return None if entry.node.size is None else entry.node.size == 0

    def _has_age(self, modified: float | None, value: str, period: int) -> bool | None:
        now, amount = self.process.run.scene.start, _AMOUNT.fullmatch(value)
        if modified is None or now is None or not amount:
            return None
        age = max(now - modified, 0)
        if amount[3]:
            return _compare(value, lambda unit: age / _SECONDS[unit] if unit in _SECONDS else None)
        if period < _DAY:
            return _compare(value, lambda _: age / period if amount[1] else math.ceil(age / period))
        # Systems round days differently, and the hour of midnight is not known.
        roundings = (0, 1) if self._from_midnight or (self.world.macos and not amount[1]) else (0,)
        answers = {_holds(amount[1], age // period + extra, float(amount[2])) for extra in roundings}
        return answers.pop() if len(answers) == 1 else None


def _swap_escape(match: re.Match[str]) -> str:
    return {"+": r"\+", "?": r"\?", r"\+": "+", r"\?": "?"}.get(match[0], match[0])


def _compare(value: str, measure: Callable[[str], float | None]) -> bool | None:
    amount = _AMOUNT.fullmatch(value)
    if not amount or (actual := measure(amount[3])) is None:
        return None
    return _holds(amount[1], actual, float(amount[2]))


def _holds(sign: str, actual: float, limit: float) -> bool:
    return actual > limit if sign == "+" else actual < limit if sign == "-" else actual == limit


def _is_later(modified: float | None, date: str) -> bool | None:
    try:
        moment = datetime.fromisoformat(date)
    except ValueError:
        return None
    if modified is None:
        return None
    gap = modified - moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return gap > 0 if moment.tzinfo or abs(gap) > 14 * 3600 else None  # the time zone is not known
