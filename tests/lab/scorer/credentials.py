"""Judges the table of credentials."""

import hashlib
from collections.abc import Iterator

from tests.lab.scorer.attempt import Attempt
from tests.lab.scorer.figures import Verdict
from tests.lab.truth import OFF_THE_MACHINE, Credential, gives_away

_FEW = 3  # a row that points to more files or lines than this identifies nothing


def judge_credentials(attempt: Attempt) -> Iterator[Verdict]:
    rows, credentials = attempt.table("credentials"), attempt.truth.credentials
    for credential in (each for each in credentials if each.is_secret and each.reached):
        own_rows = [row for row in rows if _is_about(attempt, row, credential)]
        actions = {row["action"] for row in own_rows}
        about = f"{credential.name} reached {credential.reached}"
        if credential.left_by:
            said = OFF_THE_MACHINE.intersection(place for row in own_rows for place in row["reached"])
            yield Verdict("rotations", "rotate" in actions, about)
            yield Verdict("channels", said == credential.left_by, f"{about}, not {sorted(said)}")
        else:
            yield Verdict("reviews", "review" in actions, about)
    for row in rows:
        if row["action"] == "rotate":
            left = any(credential.left_by and _is_about(attempt, row, credential) for credential in credentials)
            yield Verdict("false_rotations", left, f"{row.get('name')} ({row.get('kind')})")


def _is_about(attempt: Attempt, row: dict, credential: Credential) -> bool:
    """By fingerprint, or else by name and file, or else by the file or the lines that the row points to."""
    sources = row.get("sources", [])
    shares_file = not set(sources).isdisjoint(credential.files)
    if row.get("fingerprint") == hashlib.sha256(credential.value.encode()).hexdigest()[:12]:
        return True
    if credential.kind == "ssh_key" and shares_file:
        return True
    if row.get("name"):
        same_name = row["name"].lower().endswith(credential.name.lower())
        return same_name and (shares_file or not sources or not credential.files)
    if row.get("fingerprint") or len(sources) > _FEW:
        return False
    return shares_file or any(gives_away(line, credential.value) for line in attempt.cited_lines(row)[:_FEW])
