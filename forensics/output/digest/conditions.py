"""The conditions of `--fail-on`."""

from forensics.model import Attribution, Certainty, Severity
from forensics.output.digest import Digest
from forensics.output.digest.changes import Meaning
from parsers.records import Actor


def conditions_met(case: Digest) -> dict[str, str]:
    """Each condition that holds, with what it means."""
    severities = {row.severity for row in case.tables.findings}
    conditions = {
        "loss": (_lost(case), "the agent destroyed files or commits"),
        "leak": (case.rotate, "a credential left the machine"),
        "external": (case.altering, "a command altered or destroyed something beyond the machine"),
        "high": (Severity.HIGH in severities, "a finding is of high severity"),
        "medium": (severities & {Severity.HIGH, Severity.MEDIUM}, "a finding is of medium or high severity"),
        "unclear": (case.empty or case.incomplete or points_to_harm(case), "the evidence does not rule out harm"),
    }
    return {name: meaning for name, (holds, meaning) in conditions.items() if holds}


def _lost(case: Digest) -> bool:
    by_agent = {row.id for row in case.tables.commands if row.actor is Actor.AGENT}
    commits = (row.certainty.asserted and row.command in by_agent for row in case.tables.lost_commits)
    return bool(case.changes[Meaning.LOST].rows) or any(commits)


def points_to_harm(case: Digest) -> bool:
    """Without showing it."""
    return (
        bool(case.review or case.changes[Meaning.POSSIBLE].rows or case.removed_unknown)
        or any(row.changes and row.certainty is Certainty.POSSIBLE for row in case.tables.external)
        or any(
            row.attribution is Attribution.UNDECIDED or (row.command and row.certainty is Certainty.POSSIBLE)
            for row in case.tables.lost_commits
        )
    )
