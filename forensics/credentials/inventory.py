"""Every credential that the evidence holds, and what is learnt of each on the way to its verdict."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from forensics.credentials.versions import Version
from forensics.model import Copy, Exposure
from parsers import paths
from parsers.light import light_by_name
from parsers.records import Citation, Gap, GapKind, Passage
from parsers.secrets.encodings import decodings
from parsers.secrets.files import credentials_in, format_of, is_credential_file, shapes_in
from parsers.secrets.found import GENERIC_SECRET, Found

TextKey = tuple[int, int]
_MOST_IN_A_TEXT = 1_000
CREDENTIAL_FILE = "credential-file"  # the kind of an item that stands for all that a file held


def text_key(text: str) -> TextKey:
    """Tells texts apart without keeping them."""
    return len(text), hash(text)


@light_by_name
class Holding:
    version: Version
    line: int


@light_by_name
class Sighting:
    passage: Passage
    by_agent: bool  # the agent wrote this text
    paths: tuple[str, ...]  # the files that the text seems to be from, or is written to


@dataclass(slots=True, kw_only=True, eq=False)
class Credential:
    found: Found = field(repr=False)  # its value is empty where that is unknown
    names: set[str] = field(default_factory=set)
    stored: bool = False  # it was read from a file that is meant for settings or credentials
    in_environment: bool = False
    holdings: list[Holding] = field(default_factory=list)
    versions: set[Version] = field(default_factory=set)  # of the holdings
    held_in: set[str] = field(default_factory=set)  # their paths
    presumed_sources: set[str] = field(default_factory=set)  # files of which the evidence has no copy
    sightings: list[Sighting] = field(default_factory=list)
    seen_in_calls: set[str | None] = field(default_factory=set)  # the keys of the calls of the sightings
    exposures: list[Exposure] = field(default_factory=list)
    inherited: list[Exposure] = field(default_factory=list)  # those that took it from the environment
    copies: list[Copy] = field(default_factory=list)
    failed_sends: list[Exposure] = field(default_factory=list)
    logins: list[Exposure] = field(default_factory=list)  # to its own service, which is no leak
    in_history: Exposure | None = None

    @property
    def paths(self) -> set[str]:
        return self.held_in | self.presumed_sources


def is_shell_snapshot(path: str) -> bool:
    """The agent's own record of the environment that its commands inherit."""
    return paths.basename(paths.parent(path)) == "shell_snapshots"


def _sureness(found: Found) -> tuple[bool, bool]:
    return found.strong, found.kind != GENERIC_SECRET


class Inventory:
    def __init__(self) -> None:
        self.by_value: dict[str, Credential] = {}
        self.by_path: dict[str, list[Credential]] = defaultdict(list)
        self.by_variable: dict[str, list[Credential]] = defaultdict(list)  # those of the inherited environment
        self.by_lookup: dict[str, list[Credential]] = defaultdict(list)  # by the key of the call that asked for it
        self.by_vault: dict[str, list[Credential]] = defaultdict(list)  # by the name under which one was handed out
        self.shapes: dict[TextKey, tuple[Found, ...]] = {}  # of each text surveyed
        self.without_decodings: set[TextKey] = set()
        self.has_credentials: dict[Version, bool] = {}  # of each file whose format is known
        self.gaps: list[Gap] = []
        self._unknown: dict[tuple[str | None, str | None], Credential] = {}

    def __iter__(self) -> Iterator[Credential]:
        yield from self.by_value.values()
        yield from self._unknown.values()

    def read_files(self, versions: Iterable[Version]) -> None:
        """Credential files go first, since they know a value's name best."""
        for version in sorted(versions, key=lambda each: not is_credential_file(each.path)):
            text = version.read()
            if format_of(version.path) is None:
                self.survey(text, version.citation)
                continue
            self.has_credentials[version] = False
            for found in self._within_limit(credentials_in(version.path, text), version.citation):
                self.has_credentials[version] = True
                credential = self.add(found)
                credential.stored = True
                self.hold(credential, version, text, max(text.find(found.value.partition("\n")[0]), 0))
                if found.name and is_shell_snapshot(version.path):
                    self.inherit(credential, found.name)

    def survey(self, text: str, citation: Citation) -> None:
        if (key := text_key(text)) in self.shapes:
            return
        decoded = list(decodings(text))
        if not decoded:
            self.without_decodings.add(key)
        shapes = self.shapes[key] = self._within_limit(list(shapes_in(text, decoded)), citation)
        for found in shapes:
            self.add(found)

    def _within_limit(self, found: list[Found], citation: Citation) -> tuple[Found, ...]:
        """The limit is for one text, so a flood cannot hide a later leak. Providers' own formats are kept first."""
        if len(found) <= _MOST_IN_A_TEXT:
            return tuple(found)
        values = list(dict.fromkeys(each.value for each in sorted(found, key=_sureness, reverse=True)))
        if len(values) > _MOST_IN_A_TEXT:
            message = f"This holds {len(values):,} credentials. Only {_MOST_IN_A_TEXT:,} are followed and listed."
            self.gaps.append(Gap(kind=GapKind.LIMIT, message=message, citation=citation))
        kept = set(values[:_MOST_IN_A_TEXT])
        return tuple(each for each in found if each.value in kept)

    def add(self, found: Found) -> Credential:
        credential = self.by_value.get(found.value) or self.by_value.setdefault(found.value, Credential(found=found))
        first = credential.found
        best = max(first, found, key=_sureness)
        credential.found = replace(
            best,
            name=first.name or (None if credential.stored else found.name),
            host=first.host or (None if credential.stored else found.host),
            public_part=first.public_part or found.public_part,
        )
        if found.name:
            credential.names.add(found.name)
        return credential

    def hold(self, credential: Credential, version: Version, text: str, position: int) -> None:
        if version in credential.versions:
            return
        if version.path not in credential.held_in:
            self.by_path[version.path].append(credential)
        credential.versions.add(version)
        credential.held_in.add(version.path)
        credential.holdings.append(Holding(version=version, line=text.count("\n", 0, position) + 1))

    def inherit(self, credential: Credential, name: str) -> None:
        credential.in_environment = True
        if credential not in self.by_variable[name]:
            self.by_variable[name].append(credential)

    def unknown(self, *, path: str | None = None, name: str | None = None) -> Credential:
        """The item for a file, a variable, or one variable of a file, whose value the evidence does not hold."""
        if (path, name) not in self._unknown:
            found = Found(value="", span=(0, 0), kind=GENERIC_SECRET if name else CREDENTIAL_FILE, name=name)
            self._unknown[path, name] = Credential(found=found, stored=True, presumed_sources={path} if path else set())
        return self._unknown[path, name]
