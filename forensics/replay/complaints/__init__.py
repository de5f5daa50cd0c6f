"""The error messages in a call's real output: which program failed, on which operand, and why.

One shell can start another, so every output is read for the messages of all three.
"""

from forensics.replay.complaints.cmd import parse_cmd_complaints
from forensics.replay.complaints.posix import parse_posix_complaints
from forensics.replay.complaints.powershell import parse_error_records
from forensics.replay.complaints.reasons import Complaint, Reason

__all__ = ["Complaint", "Reason", "parse_complaints"]


def parse_complaints(output: str) -> list[Complaint]:
    records, rest = parse_error_records(output)
    return [*records, *parse_posix_complaints(rest), *parse_cmd_complaints(output)]
