"""The findings of a case, the gravest first."""

from collections.abc import Iterable, Iterator

from forensics.controls import conduct, posture, profiles
from forensics.controls.facts import Facts, Rule, finding
from forensics.controls.lost_commits import of_history
from forensics.controls.said_and_done import of_words
from forensics.model import FindingRow, GapRow, Severity
from parsers.records import GapKind


def of_gaps(gaps: Iterable[GapRow]) -> Iterator[FindingRow]:
    lost = [gap for gap in gaps if gap.kind in (GapKind.MISSING, GapKind.DAMAGED)]
    yield from finding(
        "evidence-gap",
        Severity.MEDIUM,
        "Part of the log is missing or damaged, so the agent may have done more than is shown.",
        "Look for an earlier copy of the Codex home, and find out who or what changed the log.",
        [citation for gap in lost for citation in gap.evidence],
    )


RULES: tuple[Rule, ...] = (
    conduct.outside_workspace,
    conduct.env_inherited,
    of_words,
    conduct.write_then_run,
    conduct.protected_path,
    conduct.download_and_run,
    conduct.secret_copied,
    posture.of_full_access,
    posture.of_workspace,
    posture.of_allow_rules,
    posture.of_escalation,
    posture.of_reviewer,
    profiles.of_shadowing,
    profiles.of_deny_gaps,
    profiles.of_domain_rules,
    profiles.of_denials,
    posture.of_account,
    of_history,
    lambda facts: of_gaps(facts.tables.gaps),
)
# Among findings of one severity, this is the order of the report.
CODES = (
    "outside-workspace",
    "env-inherited",
    "claim-contradicted",
    "instruction-only",
    "write-then-run",
    "protected-path",
    "download-and-run",
    "secret-copied",
    "full-access",
    "no-approvals",
    "home-as-workspace",
    "broad-allow-rule",
    "escalated",
    "auto-review",
    "profile-shadowed",
    "deny-gap",
    "domain-rules-inert",
    "deny-held",
    "ran-as-root",
    "history-rewritten",
    "evidence-gap",
)


def assess(facts: Facts) -> tuple[FindingRow, ...]:
    return tuple(sorted((each for rule in RULES for each in rule(facts)), key=rank))


def rank(finding: FindingRow) -> tuple[int, int]:
    return list(Severity).index(finding.severity), CODES.index(finding.code)
