"""What the roll-up needs of one case."""

from dataclasses import dataclass
from datetime import datetime

from forensics.model import Certainty, CredentialAction, Place, Rotation, Severity

THIRD_PARTIES = (Place.NETWORK, Place.REMOTE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Counts:
    rotate: int  # credentials
    review: int
    lost: int  # files, and folders in which none is named
    possibly_lost: int
    lost_commits: int
    external: int  # commands that altered or destroyed something beyond the machine
    sessions: int
    commands: int
    understood: int
    unreplayed: int  # commands that may have run, and of whose effects nothing is known
    gaps: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Holding:
    """One credential of one case."""

    id: str
    name: str | None
    action: CredentialAction
    certainty: Certainty
    reached: tuple[Place, ...]
    destinations: tuple[str, ...]
    since: datetime | None
    sources: tuple[str, ...]
    still_in: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Credential:
    kind: str
    title: str
    fingerprint: str | None
    hint: str | None
    rotation: Rotation
    holding: Holding


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    conditions: tuple[str, ...]  # of `--fail-on`
    doubtful: bool  # something points to harm, without showing it
    incomplete: bool
    disk_checked: bool
    counts: Counts
    credentials: tuple[Credential, ...]
    findings: tuple[tuple[str, Severity], ...]
