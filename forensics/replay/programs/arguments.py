"""What the words of a command line stand for: files to read, numbers, and paths from another folder."""

import re
from collections.abc import Iterable

from forensics.replay.process import Process
from forensics.world.values import describe, unknown
from parsers import paths


def read_each(process: Process, words: Iterable[str]) -> list[tuple[str, str]]:
    """Each input that could be read, with its content. With no word, that is standard input."""
    return [(word, content) for word in list(words) or ["-"] if (content := process.files.read(word)) is not None]


def read_all(process: Process, words: Iterable[str]) -> str:
    return "".join(content for _, content in read_each(process, words))


def read_names(process: Process, word: str) -> list[str]:
    """A file that lists names, each on a line or before a NUL."""
    return [line for line in (process.files.read(word) or "").replace("\0", "\n").splitlines() if line]


def number(word: str | None) -> int | None:
    return int(word) if word and re.fullmatch(r"[-+]?[0-9]{1,15}", word) else None


def amount(word: str | None, default: int = 0) -> int:
    """A count or a depth, which has no sign."""
    return int(word[:9]) if word and word.isdecimal() else default


def from_folder(folder: str, word: str) -> str:
    """A path as a program takes it that works in `folder`."""
    return word if word.startswith("/") or paths.is_windows(word) or folder in ("", ".") else paths.join(folder, word)


def working_folder(process: Process, word: str) -> str:
    return process.files.path(word) or unknown(describe(word))
