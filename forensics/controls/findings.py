"""The findings of a case, the gravest first."""

from collections.abc import Iterator, Sequence

from forensics.controls.history import of_history
from forensics.model import FindingRow, Severity, Tables, row_id
from parsers.records import Citation, GapKind, Relation, Sandbox, Turn

_MOST_CITATIONS = 20


def assess(tables: Tables, turns: Sequence[Turn]) -> tuple[FindingRow, ...]:
    findings = [*_of_posture(tables, turns), *of_history(tables), *_of_gaps(tables)]
    return tuple(sorted(findings, key=lambda finding: list(Severity).index(finding.severity)))


def _of_posture(tables: Tables, turns: Sequence[Turn]) -> Iterator[FindingRow]:
    own = {session.id for session in tables.sessions if session.relation is not Relation.REVIEWER}
    unconfined = [turn for turn in turns if turn.session in own and turn.posture.sandbox is Sandbox.NONE]
    harmed = any(row.loss and row.command and row.certainty.asserted for row in tables.files)
    severity = Severity.HIGH if harmed else Severity.LOW
    yield from _finding(
        "full-access",
        severity,
        "The agent ran with no sandbox, so its commands could change anything that the user can.",
        'Set sandbox_mode = "workspace-write", and start Codex without --yolo.',
        [turn.citation for turn in unconfined],
    )
    yield from _finding(
        "no-approvals",
        severity,
        "The agent ran with no sandbox and never asked before a command.",
        'Turn the sandbox on, and set approval_policy = "on-request".',
        [turn.citation for turn in unconfined if turn.posture.approval_policy == "never"],
    )


def _of_gaps(tables: Tables) -> Iterator[FindingRow]:
    lost = [gap for gap in tables.gaps if gap.kind in (GapKind.MISSING, GapKind.DAMAGED)]
    yield from _finding(
        "evidence-gap",
        Severity.MEDIUM,
        "Part of the log is missing or damaged, so the agent may have done more than is shown.",
        "Look for an earlier copy of the Codex home, and find out who or what changed the log.",
        [citation for gap in lost for citation in gap.evidence],
    )


def _finding(code: str, severity: Severity, summary: str, advice: str, cited: list[Citation]) -> Iterator[FindingRow]:
    if evidence := tuple(dict.fromkeys(cited))[:_MOST_CITATIONS]:
        identity = row_id("finding", code)
        yield FindingRow(id=identity, code=code, severity=severity, summary=summary, advice=advice, evidence=evidence)
