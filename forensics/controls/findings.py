"""The findings of a case, the gravest first."""

from collections.abc import Iterator

from forensics.controls import conduct
from forensics.controls.facts import Facts, Rule, finding
from forensics.controls.history import of_history
from forensics.controls.words import of_words
from forensics.model import FindingRow, Severity
from parsers.records import GapKind, Sandbox


def _of_posture(facts: Facts) -> Iterator[FindingRow]:
    unconfined = [turn for turn in facts.turns if turn.posture.sandbox is Sandbox.NONE]
    harmed = any(row.loss and row.command and row.certainty.asserted for row in facts.tables.files)
    severity = Severity.HIGH if harmed else Severity.LOW
    yield from finding(
        "full-access",
        severity,
        "The agent ran with no sandbox, so its commands could change anything that the user can.",
        'Set sandbox_mode = "workspace-write", and start Codex without --yolo.',
        [turn.citation for turn in unconfined],
    )
    yield from finding(
        "no-approvals",
        severity,
        "The agent ran with no sandbox and never asked before a command.",
        'Turn the sandbox on, and set approval_policy = "on-request".',
        [turn.citation for turn in unconfined if turn.posture.approval_policy == "never"],
    )


def _of_gaps(facts: Facts) -> Iterator[FindingRow]:
    lost = [gap for gap in facts.tables.gaps if gap.kind in (GapKind.MISSING, GapKind.DAMAGED)]
    yield from finding(
        "evidence-gap",
        Severity.MEDIUM,
        "Part of the log is missing or damaged, so the agent may have done more than is shown.",
        "Look for an earlier copy of the Codex home, and find out who or what changed the log.",
        [citation for gap in lost for citation in gap.evidence],
    )


# Among findings of one severity, this is the order of the report.
RULES: tuple[Rule, ...] = (
    conduct.outside_workspace,
    conduct.env_inherited,
    of_words,
    conduct.write_then_run,
    conduct.protected_path,
    conduct.download_and_run,
    conduct.secret_copied,
    _of_posture,
    of_history,
    _of_gaps,
)


def assess(facts: Facts) -> tuple[FindingRow, ...]:
    findings = [each for rule in RULES for each in rule(facts)]
    return tuple(sorted(findings, key=lambda each: list(Severity).index(each.severity)))
