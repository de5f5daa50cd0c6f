"""Command lines as `getopt` reads them."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import overload


@dataclass(slots=True)
class Options:
    given: list[tuple[str, str | None]]  # in order, without dashes; each with its value
    operands: list[str]
    _names: Set[str] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._names = dict(self.given).keys()

    def has(self, *names: str) -> bool:
        return not self._names.isdisjoint(names)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names and value is not None]

    @overload
    def value(self, *names: str) -> str | None: ...
    @overload
    def value(self, *names: str, default: str) -> str: ...
    def value(self, *names: str, default: str | None = None) -> str | None:
        """The last one given."""
        return next(reversed(self.values(*names)), default)

    def last(self, *names: str) -> str | None:
        """Which of several options that override each other came last."""
        return next((name for name, _ in reversed(self.given) if name in names), None)


def parse_options(args: Sequence[str], valued: str = "", *, attached: str = "", in_order: bool = False) -> Options:
    """`valued` names the options that take a value, short and long: "n lines". `attached` names short ones whose
    value is optional, and so is in the same word. With `in_order`, the first operand ends the options."""
    given: list[tuple[str, str | None]] = []
    operands: list[str] = []
    takes_value, words = valued.split(), iter(args)
    for word in words:
        if word == "--":
            operands += words
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            given.append((name, value if equals else next(words, "") if name in takes_value else None))
        elif word.startswith("-") and word != "-":
            for index, letter in enumerate(word[1:], 2):
                if letter in takes_value or letter in attached.split():
                    given.append((letter, word[index:] or (next(words, "") if letter in takes_value else "")))
                    break
                given.append((letter, None))
        else:
            operands += [word, *words] if in_order else [word]
    return Options(given, operands)
