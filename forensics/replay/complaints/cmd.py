"""The error messages of cmd and of Windows' own programs, which do not say who is speaking, and often not of what."""

import re

from forensics.replay.complaints.reasons import Complaint, Reason
from forensics.replay.regexes import mentions
from parsers.lazy import lazy_regex

_REASONS = {
    "The system cannot find the file specified.": Reason.MISSING,
    "The system cannot find the path specified.": Reason.MISSING,
    "The system cannot find the drive specified.": Reason.MISSING,
    "The filename, directory name, or volume label syntax is incorrect.": Reason.MISSING,
    "The directory name is invalid.": Reason.NOT_A_FOLDER,
    "The directory is not empty.": Reason.NOT_EMPTY,
    "Access is denied.": Reason.DENIED,
    "The process cannot access the file because it is being used by another process.": Reason.DENIED,
    "You do not have sufficient privilege to perform this operation.": Reason.DENIED,
    "Cannot create a file when that file already exists.": Reason.EXISTS,
    "A duplicate file name exists, or the file": Reason.EXISTS,
    "A duplicate file name exists, or the file cannot be found.": Reason.EXISTS,
}
_NAMING = [
    (lazy_regex(pattern), program, reason)
    for pattern, program, reason in [
        (r"Could Not Find (.+)", "cmd", Reason.MISSING),
        (r"A subdirectory or file (.+) already exists\.", "cmd", Reason.EXISTS),
        (r"'(.+)' is not recognized as an internal or external command,", "", Reason.NO_COMMAND),
        (r"FINDSTR: Cannot open (.+)", "findstr", Reason.MISSING),
        (r"File not found - (.+)", "xcopy", Reason.MISSING),
        (r"[\d/: ]{0,20}ERROR [23] \(0x\w{8}\) [A-Za-z ]{1,40} ((?:[A-Za-z]:|\\)\\.*)", "robocopy", Reason.MISSING),
        (r"[\d/: ]{0,20}ERROR \d+ \(0x\w{8}\) [A-Za-z ]{1,40} ((?:[A-Za-z]:|\\)\\.*)", "robocopy", Reason.DENIED),
    ]
]
_HINTS = (*_REASONS, "Could Not Find", "A subdirectory", "not recognized", "FINDSTR:", "File not found", " (0x")
_ANY_HINT = "|".join(map(re.escape, _HINTS))
_BARE_PATH = lazy_regex(r"(?:[A-Za-z]:|\\)\\[^:*?<>|]+")


def parse_cmd_complaints(output: str) -> list[Complaint]:
    found, previous = [], ""
    for line in output.splitlines() if mentions(output, _ANY_HINT) else ():
        subject, _, message = line.rpartition(" - ")
        if reason := _REASONS.get(message.rstrip()):
            if not subject and reason is Reason.DENIED and _BARE_PATH.fullmatch(previous):
                subject = previous  # `del` names the file on a line of its own
            if " ERROR " not in previous:  # robocopy explains its own error on the next line
                found.append(Complaint(program="cmd", operands=(subject,) * bool(subject), reason=reason, line=line))
        else:
            found += [
                Complaint(program=program, operands=(said[1],), reason=why, line=line)
                for pattern, program, why in _NAMING
                if (said := pattern.fullmatch(line))
            ][:1]
        previous = line.removeprefix("Deleted file - ")
    return found
