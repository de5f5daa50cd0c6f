"""Programs with subcommands, described by the TOML files beside this one. clouds.toml explains the fields."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import field
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

from forensics.model import ExternalKind
from forensics.replay.options import Options, parse_options
from parsers.light import light, light_by_name

_SWITCHES = """help version yes force quiet verbose debug all recursive json wait watch confirm dry-run dryrun preview
    interactive prod detach"""
_ANY_GROUP = "..."


@light
class Subcommand:
    does: str  # a key of `Tool.commands`
    words: list[str]  # its groups, and last its verb
    rest: list[str]

    @property
    def phrase(self) -> str:
        return " ".join(self.words)


@light_by_name
class Tool:
    names: list[str]
    place: str
    commands: Mapping[str, str]
    kind: str = ExternalKind.CLOUD
    local: bool = False
    bare: str = ""
    object: str = ""
    valued: str = ""
    switches: str = ""
    single_dash: bool = False
    place_options: str = ""
    place_variables: str = ""
    login_options: str = ""
    name_options: str = ""
    file_options: str = ""
    dry_options: str = ""
    unsent: str = ""
    token: str = ""
    state: str = ""
    runs_project_code: bool = False
    file_operands: Mapping[str, int] = field(default_factory=dict)
    saves: Mapping[str, str] = field(default_factory=dict)
    phrases: Mapping[str, str] = field(default_factory=dict)

    def parse(self, args: Sequence[str], *, in_order: bool = False) -> Options:
        """There are too many long options to list, so each takes a value unless it is known not to."""
        words = ["-" + word if self.single_dash and re.match(r"-\w\w", word) else word for word in args]
        switches = f"{_SWITCHES} {self.switches}".split()
        long = [
            word[2:]
            for word, following in pairwise(words)
            if word.startswith("--") and not word.startswith("--no-") and word[2:] not in switches
            if following == "-" or not following.startswith("-")
        ]
        return parse_options(words, " ".join([self.valued, *long]), in_order=in_order)

    def subcommand(self, operands: Sequence[str]) -> Subcommand | None:
        """The longest phrase that the words begin with, or else the first verb that follows some groups."""
        operands = operands or self.bare.split()
        fits = []
        for does, listed in self.commands.items():
            for phrase in listed.split(","):
                words = phrase.split()
                floats = words[0] == _ANY_GROUP
                words = words[floats:]
                for start in range(min(len(operands), 6) if floats else 1):
                    end = start + len(words)
                    if end <= len(operands) and all(map(fnmatchcase, operands[start:end], words)):
                        spelled = sum(map(len, words))
                        fits.append(((floats, end if floats else -end, -spelled), does, end))
        if not fits:
            return None
        _, does, end = min(fits)
        return Subcommand(does, list(operands[:end]), list(operands[end:]))


TOOLS: Mapping[str, Tool] = {
    name: Tool(**entry)
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for entry in tomllib.loads(path.read_text(encoding="utf-8")).values()
    for name in entry["names"]
}
