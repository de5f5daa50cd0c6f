"""All that crosses the scheduler: a job of paths and times one way, and one word back."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path


class Status(StrEnum):
    ANALYSED = "analysed"
    UNCHANGED = "unchanged"
    UNUSABLE = "unusable"
    BUG = "bug"
    NO_ROOM = "no-room"
    TIMED_OUT = "timed-out"
    KILLED = "killed"  # the analysis, or its worker
    NO_WORKER = "no-worker"

    @property
    def has_case(self) -> bool:
        return self in (Status.ANALYSED, Status.UNCHANGED)


# How an attempt's process ends. Python ends with 1 if it cannot even import the package.
EXIT_CODES = {Status.ANALYSED: 0, Status.BUG: 1, Status.UNCHANGED: 10, Status.UNUSABLE: 11, Status.NO_ROOM: 12}


@dataclass(frozen=True, slots=True, kw_only=True)
class Terms:
    """What a case depends on, besides its evidence."""

    edition: str
    since: str | None
    until: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    entry: str  # the machine's evidence
    case: str  # where an earlier run would have left its case
    receipt: str  # and the receipt for it
    attempt: str  # a folder of this attempt's own. The attempt is wanted for as long as its lease is there
    terms: Terms
    seconds: float | None

    def to_json(self) -> str:
        return json.dumps(asdict(self))  # its escapes carry names that are not UTF-8

    @classmethod
    def from_json(cls, text: str) -> "Job":
        fields = json.loads(text)
        return cls(**fields | {"terms": Terms(**fields["terms"])})


class AttemptFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lease = path / "lease"
        self.claim = path / "claim"
        self.case = path / "case"
        self.receipt = path / "receipt.json"
        self.failure = path / "failure.txt"
