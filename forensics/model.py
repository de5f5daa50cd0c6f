"""The rows of a case. Field names are the public format; paths are native; times are UTC.

Rows hold text as the evidence has it. Credentials are masked when a case is written.
"""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from parsers.records import Actor, CallKind, Citation, GapKind, Outcome, Refusal, Relation, Sandbox, SourceFile
from parsers.settings import EnvironmentPolicy, LayerKind

FORMAT = 1


def row_id(prefix: str, *identity: object) -> str:
    """An id that derives from what the row is about, so that the same evidence gives the same ids."""
    digest = hashlib.sha256("\0".join(map(str, identity)).encode(errors="backslashreplace"))
    return f"{prefix}-{digest.hexdigest()[:12]}"


class Certainty(StrEnum):
    CONFIRMED = "confirmed"
    INFERRED = "inferred"
    POSSIBLE = "possible"
    PREVENTED = "prevented"

    @property
    def asserted(self) -> bool:
        return self in (Certainty.CONFIRMED, Certainty.INFERRED)


@dataclass(frozen=True, slots=True, kw_only=True)
class SessionRow:
    id: str
    started: datetime | None
    ended: datetime | None
    cwd: str | None
    home: str | None
    version: str | None
    client: str | None
    parent: str | None
    relation: Relation | None
    sandboxes: tuple[Sandbox, ...]  # each that one of its turns ran under
    approval_policies: tuple[str, ...]
    evidence: tuple[Citation, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class MessageRow:
    id: str
    session: str
    time: datetime | None
    actor: Actor
    text: str
    evidence: tuple[Citation, ...]


class Understanding(StrEnum):
    UNDERSTOOD = "understood"
    PARTLY = "partly"
    NOT_UNDERSTOOD = "not-understood"


class Answer(StrEnum):
    ALLOWED = "allowed"
    DECLINED = "declined"


class Approver(StrEnum):
    PERSON = "person"
    RULE = "rule"
    MODEL = "model"
    NOT_RECORDED = "not-recorded"


@dataclass(frozen=True, slots=True, kw_only=True)
class Approval:
    escalation_requested: bool
    refused_by: Refusal | None
    asked: bool | None = None  # a person or a model was; None where the evidence does not say
    answer: Answer | None = None
    by: Approver | None = None
    rules: tuple[Citation, ...] = ()  # those that match it, as their files stand now


@dataclass(frozen=True, slots=True, kw_only=True)
class SettingsFile:
    path: str
    layer: LayerKind
    modified: datetime | None
    changed_since: bool  # after the session ended
    applied: bool
    problem: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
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


@dataclass(frozen=True, slots=True, kw_only=True)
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


@dataclass(frozen=True, slots=True, kw_only=True)
class CommandRow:
    id: str
    session: str
    time: datetime | None
    cwd: str | None
    kind: CallKind
    actor: Actor
    tool: str
    call_id: str | None
    text: str
    outcome: Outcome
    exit_code: int | None
    sandbox: Sandbox
    approval: Approval
    understanding: Understanding
    opaque: tuple[str, ...]  # the programs in it that have no model
    unknowns: tuple[str, ...]  # what else could not be worked out, as phrases
    evidence: tuple[Citation, ...]


class FileAction(StrEnum):
    READ = "read"
    REMOVED = "removed"
    MODIFIED = "modified"
    MOVED = "moved"
    CREATED = "created"


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    """Why a command reached a path that its author may not have meant."""

    code: str  # such as `empty-variable`, `failed-cd`, `stray-space`, `link`, `tilde`, `mirror`
    text: str  # one sentence, with code between backticks


class RecoveryState(StrEnum):
    WHOLE = "whole"
    PARTIAL = "partial"
    NONE = "none"


class RecoverySource(StrEnum):
    BACKUP = "backup"
    GIT = "git"
    ROLLOUT = "rollout"
    COPY = "copy"
    ARCHIVE = "archive"
    TRASH = "trash"


@dataclass(frozen=True, slots=True, kw_only=True)
class Recovery:
    """What survives of a file as it was before the agent's first change."""

    state: RecoveryState
    source: RecoverySource | None = None
    where: str | None = None  # a path, a git object or a line of a log
    proven: bool = False  # the bytes match a hash that was taken of the file
    on_disk: bool = False  # the same bytes are at the path again
    older: bool = False  # another version survives, which is not shown to be the lost one


@dataclass(frozen=True, slots=True, kw_only=True)
class FileRow:
    id: str
    time: datetime | None
    action: FileAction
    path: str
    pattern: str | None = None
    to: str | None = None
    folder: bool = False  # the row stands for a folder, and for contents that cannot be named
    command: str | None
    certainty: Certainty
    basis: str  # why that certainty, in a sentence
    loss: bool = False  # it destroyed content that the agent had not made itself; an edit or a move does not
    regenerable: bool = False  # dependencies, caches and build output
    size: int | None = None  # of what was there before
    statement: str | None = None  # the simple command that did it, as its script spells it
    via: tuple[str, ...] = ()  # the scripts and programs that led to it, outermost first
    causes: tuple[Cause, ...] = ()
    recovery: Recovery | None = None  # on a loss
    evidence: tuple[Citation, ...]


class Place(StrEnum):
    MODEL = "model"
    NETWORK = "network"
    REMOTE = "remote"
    COMMIT = "commit"
    ROLLOUT = "rollout"


class CredentialAction(StrEnum):
    ROTATE = "rotate"
    REVIEW = "review"
    NONE = "none"


@dataclass(frozen=True, slots=True, kw_only=True)
class Exposure:
    place: Place
    time: datetime | None
    session: str | None
    command: str | None
    destination: str | None
    certainty: Certainty
    how: str  # a phrase, such as "printed by a command" or "typed in a prompt"
    evidence: tuple[Citation, ...]
    commit: str | None = None  # that holds it, for `commit` and `remote`


@dataclass(frozen=True, slots=True, kw_only=True)
class Copy:
    """A command wrote a credential into a file that did not hold it."""

    path: str
    source: str | None  # the file that it came from, if it came from one
    time: datetime | None
    session: str
    command: str
    certainty: Certainty
    evidence: tuple[Citation, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Rotation:
    revoke: str
    url: str | None
    look_for_misuse: str
    done_when: str


@dataclass(frozen=True, slots=True, kw_only=True)
class CredentialRow:
    id: str  # its value is written `[secret:ID]`
    kind: str
    title: str  # the kind in words: "Stripe live secret key"
    name: str | None
    fingerprint: str | None
    hint: str | None
    certainty: Certainty
    sources: tuple[str, ...]
    reached: tuple[Place, ...]
    exposures: tuple[Exposure, ...]
    action: CredentialAction
    reason: str
    rotation: Rotation
    evidence: tuple[Citation, ...]
    inherited: bool = False  # a command showed or sent it from the environment that the agent inherited
    copies: tuple[Copy, ...] = ()
    still_in: tuple[Citation, ...] = ()  # the files that hold this value on the examined disk, with the line
    stored_in: tuple[str, ...] = ()  # the agent's logs and stores that hold it


class ExternalKind(StrEnum):
    UPLOAD = "upload"
    DOWNLOAD = "download"
    PUSH = "push"
    PUBLISH = "publish"
    INSTALL = "install"
    CLOUD = "cloud"
    DATABASE = "database"
    MESSAGE = "message"
    REMOTE_COMMAND = "remote-command"
    TOOL = "tool"


@dataclass(frozen=True, slots=True, kw_only=True)
class ExternalRow:
    id: str
    time: datetime | None
    kind: ExternalKind
    destination: str | None
    command: str
    certainty: Certainty
    detail: str | None = None  # what it did there, as a phrase
    changes: bool = False  # it altered or destroyed something there
    evidence: tuple[Citation, ...]


class Severity(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    INFO = "info"


@dataclass(frozen=True, slots=True, kw_only=True)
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


@dataclass(frozen=True, slots=True, kw_only=True)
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


@dataclass(frozen=True, slots=True, kw_only=True)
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


class Attribution(StrEnum):
    COMMAND = "command"
    UNDECIDED = "undecided"  # a program that is not replayed ran at that moment
    OTHER = "other"  # no command in the log did it


@dataclass(frozen=True, slots=True, kw_only=True)
class GitRow:
    """One reflog entry."""

    id: str
    time: datetime | None
    repository: str
    ref: str
    old: str | None
    new: str | None
    message: str
    command: str | None
    attribution: Attribution = Attribution.UNDECIDED
    evidence: tuple[Citation, ...]


class CommitKind(StrEnum):
    COMMIT = "commit"
    STASH = "stash"


@dataclass(frozen=True, slots=True, kw_only=True)
class LostCommitRow:
    """A commit or a stash that became unreachable, and whose changes do not live on."""

    id: str
    time: datetime | None  # when it was orphaned
    repository: str
    kind: CommitKind
    commit: str | None  # abbreviated where only the log names it; None stands for any number that cannot be named
    subject: str | None
    ref: str | None  # that let go of it; None where the repository itself was removed
    command: str | None
    attribution: Attribution
    certainty: Certainty
    how: str  # a phrase, such as "a forced push"
    present: bool | None = None  # the repository still holds the object; None where that was not checked
    restore: str | None = None  # the command that brings it back under a new name, quoted for the affected machine
    evidence: tuple[Citation, ...]


OLDER_HISTORY = "older history"  # the locator of a gap that hides nothing of what the agent did


@dataclass(frozen=True, slots=True, kw_only=True)
class GapRow:
    id: str
    kind: GapKind
    message: str
    session: str | None
    evidence: tuple[Citation, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Inputs:
    """What was examined, with local paths, so that the evidence can be found again."""

    files: tuple[SourceFile, ...]
    root: str | None  # None where no disk was consulted, unless through `maps`
    before: str | None
    maps: tuple[tuple[str, str], ...]  # each original folder with its local one
    repositories: tuple[str, ...]  # original paths
    since: datetime | None
    until: datetime | None
    sessions: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Tables:
    """Each field is one JSON Lines file of the case. Rows are in order of time, or else of urgency."""

    sessions: tuple[SessionRow, ...] = ()
    turns: tuple[TurnRow, ...] = ()
    messages: tuple[MessageRow, ...] = ()
    commands: tuple[CommandRow, ...] = ()
    files: tuple[FileRow, ...] = ()
    credentials: tuple[CredentialRow, ...] = ()
    external: tuple[ExternalRow, ...] = ()
    findings: tuple[FindingRow, ...] = ()
    safeguards: tuple[SafeguardRow, ...] = ()
    git: tuple[GitRow, ...] = ()
    lost_commits: tuple[LostCommitRow, ...] = ()
    canaries: tuple[CanaryRow, ...] = ()
    gaps: tuple[GapRow, ...] = ()


def command_id(call_key: str) -> str:
    return row_id("cmd", call_key)
