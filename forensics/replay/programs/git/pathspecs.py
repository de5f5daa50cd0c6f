"""The paths that a git command was given: https://git-scm.com/docs/gitglossary#def_pathspec"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from forensics.replay.process import Process
from forensics.world.values import HOLE, holes, is_known
from parsers import paths
from parsers.git.ignore import wildmatch
from parsers.languages.shell.escapes import unescape
from parsers.light import light

_MAGIC = re.compile(r":(?:\(([^)]*)\)|([/!^]*):?)(.*)", re.S)
_WILDCARD = re.compile(r"[*?\[]")


@light
class _Item:
    pattern: str  # from the top of the working tree
    magic: frozenset[str] = frozenset()

    def matches(self, name: str) -> bool:
        pattern = self.pattern
        if "icase" in self.magic:
            pattern, name = pattern.lower(), name.lower()
        if not pattern or name == pattern or name.startswith(pattern + "/"):
            return True
        return self.is_wild and wildmatch(pattern, name, pathname="glob" in self.magic)

    @property
    def is_wild(self) -> bool:
        return "literal" not in self.magic and bool(_WILDCARD.search(self.pattern))

    @property
    def root(self) -> str:
        """All that it matches is this, or lies beneath it."""
        if "icase" in self.magic:
            return ""
        return _WILDCARD.split(self.pattern)[0].rpartition("/")[0] if self.is_wild else self.pattern


class Pathspec:
    def __init__(self, process: Process, top: str, words: Sequence[str], *, default: str = "") -> None:
        """With no words, it matches all that is beneath `default`."""
        self.given = bool(words)
        self._wanted: list[_Item] = []
        self._unwanted: list[_Item] = []
        self._vague: list[_Item] = []  # what the words with holes may stand for
        positive = False
        for word in words:
            magic, text = _split_magic(word)
            positive = positive or "exclude" not in magic
            if not is_known(text):
                folder = holes(text)[0].folder or process.files.path(HOLE.split(text)[0].rpartition("/")[0] or ".")
                inside = folder and paths.is_within(folder, top)
                self._vague += [_Item(paths.relative(folder, top) if folder and inside else "")] * (
                    "exclude" not in magic
                )
                continue
            path = (
                paths.canonical(text, top)
                if "top" in magic
                else process.files.path(text.rstrip("/") or ".", follow=False)
            )
            if path and paths.is_within(path, top):
                (self._unwanted if "exclude" in magic else self._wanted).append(_Item(paths.relative(path, top), magic))
        if not positive:
            self._wanted.append(_Item(default))
        self.literals = [each.pattern for each in self._wanted if not each.is_wild and each.pattern and positive]
        self._plain = {each.pattern for each in self._wanted if not each.is_wild and "icase" not in each.magic}
        self._fancy = [each for each in self._wanted if each.is_wild or "icase" in each.magic]
        self._first_names = {pattern.partition("/")[0] for pattern in self._plain}
        self._roots = {each.root for each in (*self._wanted, *self._vague)}

    @property
    def is_vague(self) -> bool:
        return bool(self._vague)

    @property
    def has_wildcards(self) -> bool:
        return bool(self._fancy)

    @property
    def is_everything(self) -> bool:
        return "" in self._plain and not self._unwanted

    @property
    def roots(self) -> list[str]:
        """The outermost paths that hold all that it may match."""
        return sorted(root for root in self._roots if self._roots.isdisjoint(above(root)))

    def matches(self, name: str) -> bool:
        """It is asked of every tracked file, so the common answers come first."""
        wanted = "" in self._plain
        if not wanted and name.partition("/")[0] in self._first_names:
            wanted = name in self._plain or not self._plain.isdisjoint(above(name))
        if not wanted and self._fancy:
            wanted = any(each.matches(name) for each in self._fancy)
        return wanted and not (self._unwanted and any(each.matches(name) for each in self._unwanted))

    def may_match(self, name: str) -> bool:
        return self.matches(name) or bool(self._vague and any(each.matches(name) for each in self._vague))

    def may_enter(self, folder: str) -> bool:
        return folder in self._roots or folder in self._above_roots or not self._roots.isdisjoint(above(folder))

    @cached_property
    def _above_roots(self) -> set[str]:
        return folders_of(self._roots) - {""}


def above(name: str) -> list[str]:
    """The folders that hold a path, innermost first. The last is the top, which is empty."""
    folders = []
    while name:
        folders.append(name := name.rpartition("/")[0])
    return folders


def folders_of(names: Iterable[str]) -> set[str]:
    """All that are `above` any of them."""
    found: set[str] = set()
    for name in names:
        while name and (name := name.rpartition("/")[0]) not in found:
            found.add(name)
    return found


def unquoted(name: str) -> str:
    """A path as git prints it."""
    return unescape(name[1:-1], "ansi-c") if len(name) > 1 and name[0] == name[-1] == '"' else name


def _split_magic(word: str) -> tuple[frozenset[str], str]:
    if not (match := _MAGIC.fullmatch(word)):
        return frozenset(), word
    short = ("top" if sign == "/" else "exclude" for sign in match[2] or "")
    return frozenset([*(match[1] or "").split(","), *short]), match[3]
