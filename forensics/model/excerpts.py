"""What the cited lines of the logs say."""

from dataclasses import dataclass
from datetime import datetime

from parsers.records import Citation


@dataclass(frozen=True, slots=True, kw_only=True)
class ExcerptRow:
    id: str
    time: datetime | None
    kind: str  # a passage's role, `session` or `settings`
    command: str | None  # whose call or result it is
    text: str  # decoded, and masked before it was shortened
    whole: bool
    evidence: tuple[Citation, ...]  # the one line
