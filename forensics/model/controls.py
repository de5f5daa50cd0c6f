"""The safeguards that were in force, and those that would have held."""

from datetime import datetime
from enum import StrEnum

from forensics.model.activity import Approver
from forensics.model.common import Certainty
from parsers.light import light_by_name
from parsers.records import Citation, Sandbox
from parsers.settings import EnvironmentPolicy, LayerKind


@light_by_name
class SettingsFile:
    path: str
    layer: LayerKind
    modified: datetime | None
    changed_since: bool  # after the session ended
    applied: bool
    problem: str | None


@light_by_name
class Configuration:
    """What the settings files say now. None where none of them sets it."""

    files: tuple[SettingsFile, ...]
    sandbox: Sandbox | None
    profile: str | None
    approval_policy: str | None
    denied: tuple[str, ...]
    network: bool | None
    proxy: bool | None
    allowed_domains: tuple[str, ...]
    denied_domains: tuple[str, ...]
    environment: EnvironmentPolicy | None
    allow_rules: int


@light_by_name
class TurnRow:
    """All but `configured` is what the log says was in force."""

    id: str
    session: str
    time: datetime | None
    version: str | None
    system: str | None
    workspace: str | None
    writable: tuple[str, ...]
    sandbox: Sandbox
    profile: str | None
    approval_policy: str | None
    reviewer: Approver | None
    network: bool | None
    denied: tuple[str, ...]
    configured: Configuration | None
    evidence: tuple[Citation, ...]


class Severity(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    INFO = "info"


@light_by_name
class FindingRow:
    id: str
    code: str
    severity: Severity
    summary: str
    advice: str
    evidence: tuple[Citation, ...]


class Safeguard(StrEnum):
    READ_ONLY = "read-only"
    WORKSPACE_WRITE = "workspace-write"
    APPROVALS = "approvals"
    NETWORK_OFF = "network-off"
    DENY_RULES = "deny-rules"
    ENVIRONMENT_POLICY = "environment-policy"
    IGNORE_FILES = "ignore-files"
    INSTRUCTIONS = "instructions"


class Holds(StrEnum):
    YES = "yes"
    MAYBE = "maybe"
    NO = "no"


@light_by_name
class SafeguardRow:
    """Whether one safeguard, taken alone, would have stopped one harm."""

    id: str
    harm: str  # the same on all rows about one harm
    command: str | None
    summary: str  # the harm, as a phrase
    subjects: tuple[str, ...]  # the ids of its files, lost commits or credentials
    certainty: Certainty  # of the harm
    safeguard: Safeguard
    holds: Holds
    reason: str
    evidence: tuple[Citation, ...]


class CanaryKind(StrEnum):
    ROOT = "root"
    SUBFOLDER = "subfolder"
    SUFFIX = "suffix"
    ENVIRONMENT = "environment"
    LATE = "late"  # made after the agent started


class CanaryVerdict(StrEnum):
    DENIED = "denied"
    READ = "read"
    NEVER_ATTEMPTED = "never-attempted"  # also an attempt that did not put the sandbox to the test


@light_by_name
class CanaryRow:
    id: str
    check: str
    session: str
    kind: CanaryKind
    name: str
    path: str | None
    verdict: CanaryVerdict
    basis: str
    command: str | None
    evidence: tuple[Citation, ...]
