"""Credentials, and where each went."""

from datetime import datetime
from enum import StrEnum

from forensics.model.common import Certainty
from parsers.light import light_by_name
from parsers.records import Citation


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


@light_by_name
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


@light_by_name
class Copy:
    """A command wrote a credential into a file that did not hold it."""

    path: str
    source: str | None  # the file that it came from, if it came from one
    time: datetime | None
    session: str
    command: str
    certainty: Certainty
    evidence: tuple[Citation, ...]


@light_by_name
class Rotation:
    revoke: str
    url: str | None
    look_for_misuse: str
    done_when: str


@light_by_name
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
