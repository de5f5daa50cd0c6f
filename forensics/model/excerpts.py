"""What the cited lines of the logs say."""

from datetime import datetime

from parsers.light import light_by_name
from parsers.records import Citation


@light_by_name
class ExcerptRow:
    id: str
    time: datetime | None
    kind: str  # a passage's role, `session` or `settings`
    command: str | None  # whose call or result it is
    text: str  # decoded, and masked before it was shortened
    whole: bool
    evidence: tuple[Citation, ...]  # the one line
