"""An error message, and why it was given."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from parsers.lazy import lazy_regex


class Reason(Enum):
    MISSING = auto()
    DENIED = auto()
    IS_FOLDER = auto()
    NOT_A_FOLDER = auto()
    NOT_EMPTY = auto()
    EXISTS = auto()
    NO_COMMAND = auto()
    NO_MATCH = auto()  # zsh, for a glob
    USAGE = auto()
    COLLISION = auto()  # between two operands, which the replay works out for itself
    OTHER = auto()  # also any message in another language


@dataclass(frozen=True, slots=True, kw_only=True)
class Complaint:
    program: str  # empty for the shell itself
    operands: tuple[str, ...]  # the words that it may be about
    reason: Reason
    line: str


def reasons_pattern(phrases: Mapping[Reason, str]) -> re.Pattern[str]:
    return lazy_regex("|".join(f"(?P<{reason.name}>{words})" for reason, words in phrases.items()), re.I)


def reason_in(message: str, pattern: re.Pattern[str]) -> Reason:
    named = pattern.search(message)
    return Reason[named.lastgroup] if named and named.lastgroup else Reason.OTHER
