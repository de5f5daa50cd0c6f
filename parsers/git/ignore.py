"""Git's glob patterns and ignore files, as https://git-scm.com/docs/gitignore defines them.

Like git, this compares bytes, so `?` does not match a letter that takes two.
"""

import re
import string
from collections.abc import Iterator
from functools import lru_cache

from parsers.light import light, light_by_name
from parsers.remembering import remembered

_STAR = "*"
_FOLDERS = "**/"
_NOTHING = "(?!)"
_NAMED_CLASS = re.compile(r"\[:([^\]]{0,99}):\]")
_STARS = re.compile(r"\*+")
_NAMED_CLASSES = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "cntrl": "".join(map(chr, [*range(32), 127])),
    "digit": string.digits,
    "graph": "".join(map(chr, range(33, 127))),
    "lower": string.ascii_lowercase,
    "print": "".join(map(chr, range(32, 127))),
    "punct": string.punctuation,
    "space": " \t\n\r",
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}


def wildmatch(pattern: str, path: str, *, pathname: bool = True) -> bool:
    """Whether all of `path` matches. Without `pathname`, as in a plain pathspec, wildcards match slashes too."""
    return _compile(pattern, pathname).fullmatch(_bytewise(path)) is not None


@light_by_name
class _Rule:
    pattern: re.Pattern[str]
    ignores: bool
    anchored: bool
    folders_only: bool


@light
class IgnoreRules:
    """The rules of one ignore file."""

    _rules: tuple[_Rule, ...]

    @staticmethod
    @remembered(entries=128, longest=20_000)
    def parse(text: str) -> "IgnoreRules":
        lines = (_trim(line.removesuffix("\r")) for line in text.removeprefix("\ufeff").split("\n"))
        return IgnoreRules(tuple(_rule(line) for line in lines if line and not line.startswith("#")))

    def verdict(self, relative_path: str, is_folder: bool) -> bool | None:
        """True if ignored, False if included again, None if no rule names this very path.

        All that lies in an ignored folder is ignored whatever the rules say of it, so ask about the folders first.
        """
        path = _bytewise(relative_path)
        name = path.rpartition("/")[2]
        for rule in reversed(self._rules):
            if (is_folder or not rule.folders_only) and rule.pattern.fullmatch(path if rule.anchored else name):
                return rule.ignores
        return None


def _trim(line: str) -> str:
    """Closing spaces are dropped, but for one that a backslash protects."""
    trimmed = line.rstrip(" ")
    backslashes = len(trimmed) - len(trimmed.rstrip("\\"))
    return line[: len(trimmed) + backslashes % 2]


def _rule(line: str) -> _Rule:
    pattern = line.removeprefix("!").removesuffix("/")
    return _Rule(
        pattern=_compile(pattern.removeprefix("/"), True),
        ignores=not line.startswith("!"),
        anchored="/" in pattern,
        folders_only=line.endswith("/"),
    )


def _bytewise(text: str) -> str:
    """One character for each byte."""
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("latin-1")


@lru_cache(maxsize=4096)
def _compile(pattern: str, pathname: bool) -> re.Pattern[str]:
    stretches: list[list[list[str]]] = [[[]]]  # between `**/`, and within those, between stars
    for token in _tokens(_bytewise(pattern), pathname):
        if token == _FOLDERS:
            stretches.append([[]])
        elif token == _STAR:
            stretches[-1].append([])
        else:
            stretches[-1][-1].append(token)
    star = "[^/]*" if pathname else ".*"
    joined = [_join(["".join(piece) for piece in stretch], star) for stretch in stretches]
    return re.compile(_join(joined, "(?:[^/]*+/)*"), re.DOTALL)


def _join(pieces: list[str], wildcard: str) -> str:
    """The earliest place for a middle piece is always the best, so an atomic group spares all backtracking."""
    if len(pieces) == 1:
        return pieces[0]
    first, *middle, last = pieces
    return first + "".join(f"(?>{wildcard}?{piece})" for piece in middle) + wildcard + last


def _tokens(pattern: str, pathname: bool) -> Iterator[str]:
    """Wildcards, and an expression for each single character."""
    no_slash = "(?!/)" if pathname else ""
    at = 0
    while at < len(pattern):
        if stars := _STARS.match(pattern, at):
            before, after = pattern[at - 1] if at else "/", pattern[stars.end() : stars.end() + 1]
            at = stars.end()
            if pathname and len(stars[0]) > 1 and before == "/" and after in ("/", ""):
                yield from (_FOLDERS,) if after else (_FOLDERS, _STAR)
                at += 1
            else:
                yield _STAR
        elif pattern[at] == "[":
            members, at = _bracket(pattern, at + 1)
            yield no_slash + members
        elif pattern[at] == "?":
            at += 1
            yield no_slash + "."
        else:
            character, at = _literal(pattern, at)
            yield re.escape(character) or _NOTHING


def _literal(pattern: str, at: int) -> tuple[str, int]:
    """A character that may be escaped, and the place after it. Empty for a backslash at the very end."""
    at += pattern[at] == "\\"
    return pattern[at : at + 1], at + 1


def _bracket(pattern: str, at: int) -> tuple[str, int]:
    """The class that opens before `at`, and the place after it. A malformed one matches nothing."""
    negated = pattern.startswith(("!", "^"), at)
    first = at = at + negated
    members: set[str] = set()
    previous = ""
    while at < len(pattern):
        if pattern[at] == "]" and at > first:
            return f"[{'^' * negated}{re.escape(''.join(sorted(members)))}]", at + 1
        if named := _NAMED_CLASS.match(pattern, at):
            if named[1] not in _NAMED_CLASSES:
                break
            members.update(_NAMED_CLASSES[named[1]])
            previous, at = "", named.end()
        elif previous and pattern[at] == "-" and pattern[at + 1 : at + 2] not in ("", "]"):
            last, at = _literal(pattern, at + 1)
            members.update(map(chr, range(ord(previous), ord(last or previous) + 1)))
            previous = ""
        else:
            previous, at = _literal(pattern, at)
            members.add(previous)
    return _NOTHING, len(pattern)
