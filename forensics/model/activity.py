"""Who said and ran what, and what that did beyond this machine."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from forensics.model.common import Certainty
from parsers.light import light_by_name
from parsers.records import Actor, CallKind, Citation, Outcome, Refusal, Relation, Sandbox


@light_by_name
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


@light_by_name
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


@light_by_name
class Approval:
    escalation_requested: bool
    refused_by: Refusal | None
    asked: bool | None = None  # a person or a model was; None where the evidence does not say
    answer: Answer | None = None
    by: Approver | None = None
    rules: tuple[Citation, ...] = ()  # those that match it, as their files stand now


# Not frozen, for speed: `sandbox` and `approval` are settled after the rest.
@dataclass(slots=True, kw_only=True, unsafe_hash=True)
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


@light_by_name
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
