"""What `config.toml` files say once they are laid over each other."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import field

from parsers.codex.fields import Json, integer, mapping, string, strings
from parsers.light import light
from parsers.records import Citation, Sandbox
from parsers.remembering import remembered
from parsers.settings import Configured, EnvironmentPolicy, Profile, Stated

_MODES = {
    "danger-full-access": Sandbox.NONE,
    "read-only": Sandbox.READ_ONLY,
    "workspace-write": Sandbox.WORKSPACE_WRITE,
}
_DENY = ("deny", "none")
_WORKSPACE = (":workspace_roots", ":project_roots")
_NAME = r"""(?:[\w-]+|"[^"\n]*"|'[^'\n]*')"""
# `tomllib` takes the square of a key's depth.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}""")
_KEY = re.compile(rf"[ \t]*(\[{{0,2}})[ \t]*({_NAME}(?:[ \t]*\.[ \t]*{_NAME}){{0,15}})[ \t]*[\]=]")
_MOST_ANCESTORS = 16

Key = tuple[str, ...]


@light
class Document:
    file: str
    values: Json
    lines: dict[Key, int] = field(default_factory=dict)

    def get(self, key: Key) -> object:
        value: object = self.values
        for name in key:
            value = mapping(value).get(name)
        return value

    def cite(self, key: Key) -> Citation:
        prefixes = (key[:length] for length in range(len(key), 0, -1))
        return Citation(self.file, next((self.lines[each] for each in prefixes if each in self.lines), 1))

    def beneath(self, *key: str) -> "Document":
        lines = {each[len(key) :]: line for each, line in self.lines.items() if each[: len(key)] == key}
        return Document(self.file, mapping(self.get(key)), lines)


@remembered(8, 1 << 20)  # every workspace has the same files above it
def read_document(text: str, file: str) -> Document | None:
    if _ENDLESS_KEY.search(text):
        return None
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    lines: dict[Key, int] = {}  # `tomllib` keeps no positions
    table: Key = ()
    for number, line in enumerate(text.split("\n"), 1):
        if match := _KEY.match(line):
            names = tuple(name.strip("\"'") for name in re.findall(_NAME, match[2]))
            table, key = (names, names) if match[1] else (table, table + names)
            for length in range(1, len(key) + 1):
                lines.setdefault(key[:length], number)
    return Document(file, values, lines)


class Stack:
    """Documents from the lowest to the highest. Tables merge; any other value replaces the one beneath it."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents

    def height(self, *key: str) -> int:
        return max((place for place, each in enumerate(self._documents) if each.get(key) is not None), default=-1)

    def stated(self, *key: str) -> Stated[object] | None:
        if (place := self.height(*key)) < 0:
            return None
        return Stated(self._documents[place].get(key), self._documents[place].cite(key))

    def table(self, *key: str) -> Json:
        return {name: value for each in self._documents for name, value in mapping(each.get(key)).items()}

    def text(self, *key: str) -> Stated[str] | None:
        found = self.stated(*key)
        return Stated(found.value, found.citation) if found and isinstance(found.value, str) else None

    def switch(self, *key: str) -> Stated[bool] | None:
        found = self.stated(*key)
        return Stated(found.value, found.citation) if found and isinstance(found.value, bool) else None


def settings_of(stack: Stack) -> Configured:
    mode, default = stack.text("sandbox_mode"), stack.text("default_permissions")
    mode_wins = stack.height("sandbox_mode") > stack.height("default_permissions")
    approval, reviewer = stack.stated("approval_policy"), stack.text("approvals_reviewer")
    profiles = tuple(filter(None, (_profile(stack, name) for name in stack.table("permissions"))))
    network = stack.switch("sandbox_workspace_write", "network_access")
    if default and not mode_wins:
        network = _inherited_network(stack, _lineage(stack, default.value))
    return Configured(
        sandbox_mode=Stated(_MODES.get(mode.value, Sandbox.UNKNOWN), mode.citation) if mode else None,
        default_profile=default,
        mode_wins=mode_wins,
        profiles=profiles,
        approval_policy=Stated(string(approval.value) or "granular", approval.citation) if approval else None,
        reviewed_by_model=Stated(reviewer.value != "user", reviewer.citation) if reviewer else None,
        network=network,
        proxy=stack.switch("experimental_network", "enabled")
        or stack.switch("features", "network_proxy")
        or stack.switch("features", "network_proxy", "enabled"),
        environment=_environment(stack),
    )


def _lineage(stack: Stack, name: str) -> list[str]:
    """A profile and those that it extends, the most distant first."""
    names = [name]
    while (parent := stack.text("permissions", names[0], "extends")) and len(names) < _MOST_ANCESTORS:
        names.insert(0, parent.value)
    return names


def _inherited_network(stack: Stack, lineage: list[str]) -> Stated[bool] | None:
    return next(filter(None, (stack.switch("permissions", name, "network", "enabled") for name in lineage[::-1])), None)


def _profile(stack: Stack, name: str) -> Profile | None:
    own = stack.stated("permissions", name)
    if own is None or not isinstance(own.value, dict) or name == "filesystem":  # that one is a requirement
        return None
    lineage = _lineage(stack, name)
    access: Json = {}
    domains: Json = {}
    domains_citation = None
    for each in lineage:
        for place, value in stack.table("permissions", each, "filesystem").items():
            prefix = "" if place in _WORKSPACE else f"{place}/"
            beneath = stack.table("permissions", each, "filesystem", place)
            access |= {prefix + path: level for path, level in beneath.items()} or {place: value}
        domains |= stack.table("permissions", each, "network", "domains")
        if found := stack.stated("permissions", each, "network", "domains"):
            domains_citation = found.citation
    network = _inherited_network(stack, lineage)
    return Profile(
        name=name,
        citation=own.citation,
        denied=tuple(path for path, level in access.items() if level in _DENY),
        glob_depth=integer(access.get("glob_scan_max_depth")),
        network=network.value if network else None,
        allowed_domains=tuple(domain for domain, level in domains.items() if level == "allow"),
        denied_domains=tuple(domain for domain, level in domains.items() if level in _DENY),
        domains_citation=domains_citation,
    )


def _environment(stack: Stack) -> Stated[EnvironmentPolicy] | None:
    if (found := stack.stated("shell_environment_policy")) is None:
        return None
    table, filters = stack.table("shell_environment_policy"), stack.table("shell_environment_policy", "filters")
    ignored = table.get("ignore_default_excludes")

    def names(key: str, action: str) -> tuple[str, ...]:
        return (*strings(table.get(key)), *(name for name, value in filters.items() if value == action))

    policy = EnvironmentPolicy(
        inherit=string(table.get("inherit")) or "all",
        filters_secret_names=not ignored if isinstance(ignored, bool) else None,
        exclude=names("exclude", "exclude"),
        include_only=names("include_only", "include"),
    )
    return Stated(policy, found.citation)
