"""A case as a whole: its inputs, its gaps and its tables."""

from datetime import datetime

from forensics.model.activity import CommandRow, ExternalRow, MessageRow, SessionRow
from forensics.model.controls import CanaryRow, FindingRow, SafeguardRow, TurnRow
from forensics.model.credentials import CredentialRow
from forensics.model.excerpts import ExcerptRow
from forensics.model.files import FileRow
from forensics.model.git import GitRow, LostCommitRow
from parsers.light import light_by_name
from parsers.records import Citation, GapKind, SourceFile

FORMAT = 1
OLDER_HISTORY = "older history"  # the locator of a gap that hides nothing of what the agent did


@light_by_name
class GapRow:
    id: str
    kind: GapKind
    message: str
    session: str | None
    evidence: tuple[Citation, ...]


@light_by_name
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


@light_by_name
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
    excerpts: tuple[ExcerptRow, ...] = ()
