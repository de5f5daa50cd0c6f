"""The functions of make that only rearrange text."""

from collections.abc import Callable, Iterator, Mapping
from itertools import zip_longest


def stem(pattern: str, word: str) -> str | None:
    """What `%` stands for, or None if the word does not match."""
    start, percent, end = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    fits = len(word) >= len(start) + len(end) and word.startswith(start) and word.endswith(end)
    return word[len(start) : len(word) - len(end)] if fits else None


def substitute(pattern: str, replacement: str, text: str) -> str:
    def replaced(word: str) -> str:
        found = stem(pattern, word)
        return word if found is None else replacement.replace("%", found, "%" in pattern)

    return " ".join(filter(None, map(replaced, text.split())))


def outside_references(text: str) -> Iterator[tuple[int, str]]:
    """Each character that is not within brackets, with its position."""
    depth = 0
    for index, char in enumerate(text):
        if char in "({":
            depth += 1
        elif char in ")}":
            depth = max(0, depth - 1)
        elif not depth:
            yield index, char


def find(text: str, wanted: str) -> int:
    """The first of these characters outside brackets, or -1."""
    return next((index for index, char in outside_references(text) if char in wanted), -1)


def split_arguments(text: str, most: int | None = None) -> list[str]:
    commas = [index for index, char in outside_references(text) if char == ","][: most and most - 1]
    return [text[start + 1 : end] for start, end in zip([-1, *commas], [*commas, len(text)], strict=True)]


def folder_of(word: str) -> str:
    return word[: word.rfind("/") + 1] or "./"


def name_of(word: str) -> str:
    return word.rpartition("/")[2]


def _suffix(word: str) -> str:
    return word[word.rfind(".") :] if "." in name_of(word) else ""


def _each(function: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: " ".join(filter(None, map(function, text.split())))


def _filter(wanted: bool) -> Callable[[str, str], str]:
    def keep(patterns: str, text: str) -> str:
        plain = {pattern for pattern in patterns.split() if "%" not in pattern}
        loose = {pattern for pattern in patterns.split() if "%" in pattern}
        matching = {word for word in text.split() if word in plain or any(stem(p, word) is not None for p in loose)}
        return " ".join(word for word in text.split() if (word in matching) == wanted)

    return keep


def _range(first: str, last: str, text: str) -> str:
    start, end = (int(each) if each.strip().isdecimal() and len(each) < 10 else 0 for each in (first, last))
    return " ".join(text.split()[max(0, start - 1) : end])


# Each with its number of arguments.
FUNCTIONS: Mapping[str, tuple[int, Callable[..., str]]] = {
    "addprefix": (2, lambda prefix, text: " ".join(prefix + word for word in text.split())),
    "addsuffix": (2, lambda suffix, text: " ".join(word + suffix for word in text.split())),
    "basename": (1, _each(lambda word: word.removesuffix(_suffix(word)))),
    "dir": (1, _each(folder_of)),
    "filter": (2, _filter(True)),
    "filter-out": (2, _filter(False)),
    "findstring": (2, lambda part, text: part if part in text else ""),
    "firstword": (1, lambda text: "".join(text.split()[:1])),
    "join": (2, lambda left, right: " ".join(map("".join, zip_longest(left.split(), right.split(), fillvalue="")))),
    "lastword": (1, lambda text: "".join(text.split()[-1:])),
    "notdir": (1, _each(name_of)),
    "patsubst": (3, lambda pattern, replacement, text: substitute(pattern.strip(), replacement, text)),
    "sort": (1, lambda text: " ".join(sorted(set(text.split())))),
    "strip": (1, lambda text: " ".join(text.split())),
    "subst": (3, lambda old, new, text: text.replace(old, new) if old else text + new),
    "suffix": (1, _each(_suffix)),
    "word": (2, lambda number, text: _range(number, number, text)),
    "wordlist": (3, _range),
    "words": (1, lambda text: str(len(text.split()))),
}
