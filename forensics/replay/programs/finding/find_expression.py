"""The command line of `find`, GNU's and BSD's, as a tree."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

RUNNERS = ("exec", "execdir", "ok", "okdir")
PRINTERS = ("print", "print0", "printf", "ls")
WRITERS = ("fprint", "fprint0", "fprintf", "fls")
ACTIONS = (*RUNNERS, *PRINTERS, *WRITERS, "delete", "prune", "quit")
_WITHOUT_VALUE = """print print0 ls delete prune quit true false empty readable writable executable nouser nogroup
    depth d xdev mount follow noleaf daystart warn nowarn ignore_readdir_race noignore_readdir_race acl xattr sparse"""
_WITH_VALUE = """name iname path ipath wholename iwholename regex iregex lname ilname type xtype size maxdepth mindepth
    mtime mmin atime amin ctime cmin Btime Bmin newer mnewer anewer cnewer Bnewer used perm user group uid gid inum
    links samefile fstype flags context xattrname regextype printf fprint fprint0 fls files0-from"""
_ARITY = dict.fromkeys(_WITHOUT_VALUE.split(), 0) | dict.fromkeys(_WITH_VALUE.split(), 1) | {"fprintf": 2}
_DEEPEST = 50


class MalformedError(Exception):
    """`find` would refuse it, or a hole hides its structure."""


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    name: str  # a primary without its dash, or `and`, `or`, `not`, `,`
    values: tuple[str, ...] = ()
    parts: tuple["Term", ...] = ()
    batched: bool = False  # `-exec ... {} +`

    def terms(self) -> Iterator["Term"]:
        yield self
        for part in self.parts:
            yield from part.terms()


@dataclass(frozen=True)
class Command:
    flags: str  # the letters before the starting points
    starts: tuple[str, ...]
    expression: Term

    def named(self, *names: str) -> list[Term]:
        return [term for term in self._terms if term.name in names]

    @cached_property
    def _terms(self) -> list[Term]:
        return list(self.expression.terms())


def split_starts(args: Sequence[str]) -> tuple[str, list[str], deque[str]]:
    words, flags, starts = deque(args), "", []
    while words and words[0].startswith("-") and (not words[0][1:].strip("HLPEXdsx-") or words[0].startswith("-O")):
        flags += words.popleft()[1:]
    while words and (words[0] == "-f" or not (words[0].startswith("-") or words[0] in ("!", "("))):
        if (word := words.popleft()) != "-f":
            starts.append(word)
    return flags, starts or ["."], words


def parse(args: Sequence[str]) -> Command:
    flags, starts, words = split_starts(args)
    expression = _joined(words, 0, 0) if words else Term("true")
    if words:
        raise MalformedError
    if not any(term.name in ACTIONS and term.name not in ("prune", "quit") for term in expression.terms()):
        expression = Term("and", parts=(expression, Term("print")))
    return Command(flags, tuple(starts), expression)


def _joined(words: deque[str], level: int, depth: int) -> Term:
    """Levels bind ever more tightly: the comma, `-o`, and then `-a`."""
    name, joints = ((",", (",",)), ("or", ("-o", "-or")), ("and", ("-a", "-and")))[level]
    parts = []
    while True:
        parts.append(_single(words, depth) if name == "and" else _joined(words, level + 1, depth))
        if words and words[0] in joints:
            words.popleft()
        elif name != "and" or not words or words[0] in (")", ",", "-o", "-or"):
            return parts[0] if len(parts) == 1 else Term(name, parts=tuple(parts))


def _single(words: deque[str], depth: int) -> Term:
    if not words or depth > _DEEPEST:
        raise MalformedError
    word = words.popleft()
    if word in ("!", "-not"):
        return Term("not", parts=(_single(words, depth + 1),))
    if word == "(":
        inner = _joined(words, 0, depth + 1)
        if not words or words.popleft() != ")":
            raise MalformedError
        return inner
    name = word[1:] if word.startswith("-") else ""
    if name in RUNNERS:
        return _runner(name, words)
    if name == "depth" and words and words[0].lstrip("+-").isdecimal():
        return Term("level", (words.popleft(),))  # BSD's `-depth n`
    count = 1 if name.startswith("newer") else _ARITY.get(name)
    if count is None or len(words) < count:
        raise MalformedError
    return Term(name, tuple(words.popleft() for _ in range(count)))


def _runner(name: str, words: deque[str]) -> Term:
    argv: list[str] = []
    while words:
        word = words.popleft()
        if argv and (word == ";" or (word == "+" and argv[-1] == "{}")):
            return Term(name, tuple(argv), batched=word == "+")
        argv.append(word)
    raise MalformedError
