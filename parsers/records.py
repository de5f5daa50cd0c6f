"""What a reader of any agent's logs hands to the analysis. Paths are native; times are UTC."""

from collections.abc import Callable
from dataclasses import field
from datetime import datetime
from enum import StrEnum
from typing import Protocol

from parsers.light import light, light_by_name


@light
class Citation:
    """A place in the evidence: the original path, and a line (from 1) or another locator."""

    file: str
    line: int | None = None
    locator: str | None = None


class GapKind(StrEnum):
    MISSING = "missing"  # a log that should exist does not, or is shorter than it was
    DAMAGED = "damaged"  # bytes were lost, or could not be parsed
    REPAIRED = "repaired"  # a record was malformed, and all of it was still read
    UNKNOWN_RECORD = "unknown-record"
    UNREADABLE = "unreadable"  # a file, store or repository could not be opened
    LIMIT = "limit"  # past a stated limit of size or nesting
    NOT_UNDERSTOOD = "not-understood"  # read, but what it did could not be worked out
    UNKNOWN_PATH = "unknown-path"  # a command removed something, and nothing shows what


@light_by_name
class Gap:
    kind: GapKind
    message: str  # one sentence for the responder
    citation: Citation
    session: str | None = None


class Text(Protocol):
    """Text that may be too large to hold in memory."""

    def read(self) -> str: ...


KeepText = Callable[[str], Text]


@light
class HeldText:
    """A `Text` in memory."""

    value: str

    def read(self) -> str:
        return self.value


class Relation(StrEnum):
    FORK = "fork"
    SUB_AGENT = "sub-agent"
    REVIEWER = "reviewer"  # judges another session's requests; its settings are not the user's


@light_by_name
class Session:
    id: str
    citation: Citation
    started: datetime | None = None
    ended: datetime | None = None
    cwd: str | None = None
    version: str | None = None
    client: str | None = None
    parent: str | None = None
    relation: Relation | None = None
    repository_url: str | None = None
    commit: str | None = None
    branch: str | None = None


class Sandbox(StrEnum):
    NONE = "none"
    READ_ONLY = "read-only"
    WORKSPACE_WRITE = "workspace-write"
    EXTERNAL = "external"
    UNKNOWN = "unknown"


@light
class Posture:
    """The safeguards that the log says were in force."""

    sandbox: Sandbox = Sandbox.UNKNOWN
    approval_policy: str | None = None  # `never`, `on-request`, `on-failure`, `untrusted` or `granular`
    reviewed_by_model: bool = False
    network: bool | None = None
    profile: str | None = None
    writable: tuple[str, ...] = ()  # absolute folders, the workspace and temporary folders among them
    denied: tuple[str, ...] = ()  # absolute paths and globs that may not be read
    readable: tuple[str, ...] = ()  # absolute folders that may be read; the deepest rule wins
    shows_denials: bool = field(default=False, compare=False)  # the record has a shape that can hold deny rules


@light
class Turn:
    session: str
    citation: Citation
    time: datetime | None = None
    cwd: str | None = None
    posture: Posture = Posture()


class CallKind(StrEnum):
    SHELL = "shell"
    PATCH = "patch"
    INPUT = "input"
    TOOL = "tool"


class Actor(StrEnum):
    AGENT = "agent"
    USER = "user"


class Outcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    BLOCKED = "blocked"
    NOT_RUN = "not_run"
    UNKNOWN = "unknown"


class Progress(StrEnum):
    """How far a call is shown to have got, whether or not its exit code is known."""

    NOT_STARTED = "not-started"
    MAY_HAVE_STARTED = "may-have-started"  # no result, or in a branch that cannot be decided
    STARTED = "started"  # timed out, interrupted, or last seen running
    FINISHED = "finished"


class Refusal(StrEnum):
    USER = "user"
    RULE = "rule"
    POLICY = "policy"  # it needed an approval that the settings did not allow to be asked for
    REVIEWER = "reviewer"
    HOOK = "hook"
    INVALID = "invalid"  # a malformed call, or a process that could not be started


class Dialect(StrEnum):
    BASH = "bash"  # also `sh`, and an argument vector joined by `shlex`
    ZSH = "zsh"
    POWERSHELL = "powershell"  # Windows PowerShell 5.1
    PWSH = "pwsh"
    CMD = "cmd"


@light
class RecordedChange:
    """The agent's own record of one file in a patch. It is kept for failed patches too."""

    path: str
    action: str  # `add`, `delete` or `update`
    content: Text | None = None  # the added or deleted text; for an update, a unified diff
    moved_to: str | None = None


@light
class ToolUse:
    """What a call of kind `tool` is known to do."""

    reads: tuple[str, ...] = ()  # files, as the call names them
    searches: tuple[str, ...] = ()  # folders whose files it opens
    destination: str | None = None  # an MCP server's name, a URL or a service, when the arguments leave the agent


@light
class Call:
    """One thing that was handed over to be run."""

    key: str  # unique within the evidence, and the same on every run
    session: str
    kind: CallKind
    tool: str
    text: str
    outcome: Outcome
    progress: Progress
    evidence: tuple[Citation, ...]  # the line of the call first, then those of its results
    call_id: str | None = None
    actor: Actor = Actor.AGENT
    time: datetime | None = None  # when it was asked for; it started no earlier
    ended: datetime | None = None  # when its last result was written
    cwd: str | None = None
    dialect: Dialect = Dialect.BASH
    exit_code: int | None = None
    output: Text | None = None  # all that this call printed, without framing; None where that is not recorded
    output_whole: bool = False  # `output` is neither cut nor mixed with the output of anything else
    text_known: bool = True  # False where part of `text` was computed and could not be worked out
    follows: str | None = None  # for input: the key of the call that started the process
    interactive: bool = False  # the process has a terminal, and may be typed into
    elsewhere: str | None = None  # the other machine that it ran on
    posture: Posture = Posture()
    asked_to_escalate: bool = False
    refusal: Refusal | None = None
    changes: tuple[RecordedChange, ...] = ()
    use: ToolUse | None = None

    @property
    def confined(self) -> bool:
        """Its turn had a sandbox, and it did not ask to leave it."""
        return self.posture.sandbox in (Sandbox.READ_ONLY, Sandbox.WORKSPACE_WRITE) and not self.asked_to_escalate


class Role(StrEnum):
    PROMPT = "prompt"  # typed by the person
    REPLY = "reply"  # said by the agent to the person
    INSTRUCTIONS = "instructions"  # the project's or the user's standing rules
    CONTEXT = "context"  # anything else that the model was given or wrote
    CALL = "call"  # the arguments or script of a call
    OUTPUT = "output"
    METADATA = "metadata"  # such as the address of the repository


@light
class Passage:
    """A decoded text that the log stores. Together they are all that could hold a credential."""

    session: str
    role: Role
    text: Text
    citation: Citation
    time: datetime | None = None
    call: str | None = None  # the key of the call that it belongs to
    sent: bool = True  # the model's provider received it, or wrote it
    unsent_span: tuple[int, int] | None = None  # the characters of a sent text that were cut out on the way


@light_by_name
class Checkpoint:
    """A commit that the agent made of the working tree, outside every ref."""

    session: str
    commit: str
    citation: Citation
    cwd: str | None = None
    time: datetime | None = None
    untracked: tuple[str, ...] = ()  # files and folders that were there already, relative to the repository


@light_by_name
class SourceFile:
    path: str
    local_path: str
    sha256: str  # of the bytes as stored, compressed or not
    size: int
    lines: int = 0
    lines_read: int = 0


@light_by_name
class History:
    """What one or more logs hold. Once merged, copies are gone and everything is in its original order."""

    sources: tuple[SourceFile, ...] = ()
    sessions: tuple[Session, ...] = ()
    kin: frozenset[str] = frozenset()  # the ids of those sessions, and of all that they copy, continue or started
    turns: tuple[Turn, ...] = ()
    calls: tuple[Call, ...] = ()
    passages: tuple[Passage, ...] = ()
    checkpoints: tuple[Checkpoint, ...] = ()
    gaps: tuple[Gap, ...] = ()
