"""The rows of a case. Field names are the public format; paths are native; times are UTC.

Rows hold text as the evidence has it. Credentials are masked when a case is written.
"""

from forensics.model.activity import (
    Answer,
    Approval,
    Approver,
    CommandRow,
    ExternalKind,
    ExternalRow,
    MessageRow,
    SessionRow,
    Understanding,
)
from forensics.model.case import FORMAT, OLDER_HISTORY, GapRow, Inputs, Tables
from forensics.model.common import Certainty, command_id, row_id
from forensics.model.controls import (
    CanaryKind,
    CanaryRow,
    CanaryVerdict,
    Configuration,
    FindingRow,
    Holds,
    Safeguard,
    SafeguardRow,
    SettingsFile,
    Severity,
    TurnRow,
)
from forensics.model.credentials import Copy, CredentialAction, CredentialRow, Exposure, Place, Rotation
from forensics.model.excerpts import ExcerptRow
from forensics.model.files import Cause, FileAction, FileRow, Recovery, RecoverySource, RecoveryState
from forensics.model.git import Attribution, CommitKind, GitRow, LostCommitRow

__all__ = [
    "FORMAT",
    "OLDER_HISTORY",
    "Answer",
    "Approval",
    "Approver",
    "Attribution",
    "CanaryKind",
    "CanaryRow",
    "CanaryVerdict",
    "Cause",
    "Certainty",
    "CommandRow",
    "CommitKind",
    "Configuration",
    "Copy",
    "CredentialAction",
    "CredentialRow",
    "ExcerptRow",
    "Exposure",
    "ExternalKind",
    "ExternalRow",
    "FileAction",
    "FileRow",
    "FindingRow",
    "GapRow",
    "GitRow",
    "Holds",
    "Inputs",
    "LostCommitRow",
    "MessageRow",
    "Place",
    "Recovery",
    "RecoverySource",
    "RecoveryState",
    "Rotation",
    "Safeguard",
    "SafeguardRow",
    "SessionRow",
    "SettingsFile",
    "Severity",
    "Tables",
    "TurnRow",
    "Understanding",
    "command_id",
    "row_id",
]
