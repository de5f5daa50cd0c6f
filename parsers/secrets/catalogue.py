"""Reads `catalogue.toml`, whose first lines describe the notation of a format."""

import re
import string
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from parsers.light import light

_ALNUM = string.digits + string.ascii_letters
ALPHABETS = {
    "digit": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "letter": string.ascii_letters,
    "lower": string.digits + string.ascii_lowercase,
    "upper": string.digits + string.ascii_uppercase,
    "alnum": _ALNUM,
    "word": _ALNUM + "_",
    "url": _ALNUM + "_-",
    "dotted": _ALNUM + "_.-",
    "tilde": _ALNUM + "_.~-",
    "base64": _ALNUM + "+/",
    "padded": _ALNUM + "+/=",
    "any64": _ALNUM + "+/=_-",
    "quoted": _ALNUM + "%+/=",
}
_UUID = "{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}"
_PART = re.compile(r"\{(\w+):(\d+)(-?)(\d*)\}|\(([^)]*)\)|([^{(]+)")
_TRIGGER_REACH = 12  # longer triggers fire less often, and cost the engines more states


@light
class Fixed:
    """Text that is one of a few spellings."""

    choices: tuple[str, ...]

    @property
    def pattern(self) -> str:
        return f"(?:{'|'.join(map(re.escape, self.choices))})"

    @property
    def nearest(self) -> str:
        return self.pattern


@light
class Run:
    """Random characters."""

    alphabet: str
    shortest: int
    longest: int | None

    @property
    def pattern(self) -> str:
        return f"{_class_of(self.alphabet)}{{{self.shortest},{self.longest or ''}}}"

    @property
    def nearest(self) -> str:
        """What is certain to stand at the start of the run."""
        return f"{_class_of(self.alphabet)}{{{min(self.shortest, _TRIGGER_REACH)}}}"


@dataclass(frozen=True, kw_only=True)
class Shape:
    """One format of one kind of credential."""

    kind: str
    parts: tuple[Fixed | Run, ...]
    names: tuple[str, ...]  # if any, the format says too little, and one of these must be in the holder's name
    checksum: bool

    @cached_property
    def pattern(self) -> str:
        return "".join(part.pattern for part in self.parts)

    @property
    def trigger(self) -> str:
        """A short pattern that occurs in every token: the longest fixed text, up to the run that follows it.

        One that began with a run would be under way in every word, which multiplies the engines' states.
        """
        fixed = {at: min(map(len, part.choices)) for at, part in enumerate(self.parts) if isinstance(part, Fixed)}
        start = end = max(fixed, key=fixed.__getitem__)
        while end in fixed:
            end += 1
        return "".join(part.nearest for part in self.parts[start : end + 1])

    def prefix_of(self, value: str) -> str:
        """The start of `value` that every token of this format shares."""
        prefix = ""
        for part in self.parts:
            if isinstance(part, Run):
                break
            prefix += max((each for each in part.choices if value.startswith(each, len(prefix))), key=len, default="")
        return prefix


@cache
def _class_of(alphabet: str) -> str:
    """With ranges, which are much quicker to compile."""
    members = re.escape(alphabet)
    for run in (string.digits, string.ascii_lowercase, string.ascii_uppercase):
        members = members.replace(run, f"{run[0]}-{run[-1]}")
    return f"[{members}]"


def _part(alphabet: str, shortest: str, dash: str, longest: str, choices: str, text: str) -> Fixed | Run:
    if not alphabet:
        return Fixed(tuple(choices.split("|")) if choices else (text,))
    limit = longest if dash else shortest
    return Run(ALPHABETS[alphabet], int(shortest), int(limit) if limit else None)


@cache
def catalogue() -> tuple[Shape, ...]:
    """Every shape. Where two fit the same characters, the earlier one wins."""
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return tuple(
        Shape(
            kind=kind,
            parts=tuple(_part(*groups) for groups in _PART.findall(notation.replace("{uuid}", _UUID))),
            names=tuple(entry.get("names", ())),
            checksum=entry.get("checksum", False),
        )
        for kind, entry in entries.items()
        for notation in entry["formats"]
    )
