"""What an agent's settings files say. That is not what was in force: the log's `Posture` is."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Generic, TypeVar

from parsers.light import light_by_name
from parsers.records import Citation, Sandbox

T = TypeVar("T")


class LayerKind(StrEnum):
    SYSTEM = "system"
    USER = "user"
    PROFILE = "profile"
    PROJECT = "project"
    MANAGED = "managed"
    RULES = "rules"


@light_by_name
class Layer:
    """One file."""

    kind: LayerKind
    citation: Citation
    modified: datetime | None = None
    changed_since: bool = False  # after the session ended, so it may have said something else then
    applied: bool = True  # False for an untrusted project's file, and a profile that the session did not show
    problem: str | None = None  # why some or all of it could not be read, as a phrase


@dataclass(frozen=True, slots=True)
class Stated(Generic[T]):
    value: T
    citation: Citation


@light_by_name
class Profile:
    """A named set of permissions, with what it inherits."""

    name: str
    citation: Citation
    denied: tuple[str, ...] = ()  # paths and globs as written; a relative one is relative to the workspace
    glob_depth: int | None = None  # on Linux, a glob protects no file that lies deeper
    network: bool | None = None
    allowed_domains: tuple[str, ...] = ()
    denied_domains: tuple[str, ...] = ()
    domains_citation: Citation | None = None


@light_by_name
class EnvironmentPolicy:
    """Which of the agent's own variables its commands get."""

    inherit: str = "all"  # or `core` or `none`
    filters_secret_names: bool | None = None  # None leaves it to the release
    exclude: tuple[str, ...] = ()
    include_only: tuple[str, ...] = ()


class Decision(StrEnum):
    """From the most lenient to the strictest."""

    ALLOW = "allow"  # runs without a question, and outside the sandbox
    PROMPT = "prompt"
    FORBIDDEN = "forbidden"


@light_by_name
class CommandRule:
    pattern: tuple[tuple[str, ...], ...]  # for each of a command's first words, the spellings that match
    decision: Decision
    citation: Citation

    def matches(self, words: Sequence[str]) -> bool:
        return len(words) >= len(self.pattern) and all(map(tuple.__contains__, self.pattern, words))

    @property
    def text(self) -> str:
        return " ".join("|".join(choices) for choices in self.pattern)


@light_by_name
class Configured:
    """All the layers together. None means that no file that was found sets it."""

    layers: tuple[Layer, ...] = ()  # from the lowest to the highest, then the files of rules
    sandbox_mode: Stated[Sandbox] | None = None
    default_profile: Stated[str] | None = None
    mode_wins: bool = False  # `sandbox_mode` stands in a higher layer than `default_profile`
    profiles: tuple[Profile, ...] = ()
    approval_policy: Stated[str] | None = None
    reviewed_by_model: Stated[bool] | None = None
    network: Stated[bool] | None = None  # of whichever of the mode and the profile wins
    proxy: Stated[bool] | None = None  # domain rules take effect only through it
    environment: Stated[EnvironmentPolicy] | None = None
    rules: tuple[CommandRule, ...] = ()

    def profile(self, name: str | None) -> Profile | None:
        return next((profile for profile in self.profiles if profile.name == name), None)

    @property
    def allow_rules(self) -> tuple[CommandRule, ...]:
        return tuple(rule for rule in self.rules if rule.decision is Decision.ALLOW)

    @property
    def found(self) -> bool:
        """Whether the user's own file was read, so that a setting's absence means something."""
        return any(layer.kind is LayerKind.USER and not layer.problem for layer in self.layers)

    def changed_since(self, citation: Citation) -> bool:
        return any(layer.changed_since and layer.citation.file == citation.file for layer in self.layers)
