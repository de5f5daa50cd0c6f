from dataclasses import replace

from forensics.controls.combining import combined_findings, combined_proposal
from forensics.model import FindingRow, Severity
from parsers.codex.proposal import Proposal, dotenv_globs
from parsers.records import Citation

ELSEWHERE = " This finding also arose in other workspaces, which are not described here."


def found(code, severity, summary, log="a", advice="Do so.", lines=1):
    evidence = tuple(Citation(file=log, line=line + 1) for line in range(lines))
    return FindingRow(id=code, code=code, severity=severity, summary=summary, advice=advice, evidence=evidence)


def test_one_part_keeps_its_findings():
    own = (found("escalated", Severity.HIGH, "1 ran."), found("full-access", Severity.LOW, "None.", lines=20))
    assert combined_findings([own, ()]) == own


def test_the_gravest_wording_wins_and_every_part_is_cited():
    mild = found("full-access", Severity.LOW, "No sandbox.", "a")
    grave = found("full-access", Severity.HIGH, "No sandbox. They destroyed files.", "b", lines=20)
    earlier = found("outside-workspace", Severity.HIGH, "Removed.")
    assert combined_findings([[mild], [grave], [earlier]]) == (
        earlier,
        replace(grave, summary=grave.summary + ELSEWHERE, evidence=(*grave.evidence[:19], *mild.evidence)),
    )


def test_what_is_shown_beats_what_may_be():
    maybe = found("outside-workspace", Severity.HIGH, "The agent ran a command that may have removed `/a`.")
    shown = found("outside-workspace", Severity.HIGH, "The agent removed `/may have been`.", "b")
    assert combined_findings([[maybe], [shown]])[0].summary == shown.summary + ELSEWHERE


def test_equal_summaries_stand_unless_they_count():
    plain, counted = found("full-access", Severity.LOW, "No sandbox."), found("escalated", Severity.LOW, "2 ran.")
    joined = combined_findings([[plain, counted]] * 2)
    assert [each.summary for each in joined] == ["No sandbox.", "2 ran." + ELSEWHERE]


def test_no_part_loses_its_advice():
    advice = ["Deny `Mr. A/.env`. Use globs.", "Deny `Mr. B/.env`. Use globs."]
    (joined,) = combined_findings([[found("deny-gap", Severity.LOW, "Gap.", advice=each)] for each in advice])
    assert joined.advice == "Deny `Mr. A/.env`. Use globs. Deny `Mr. B/.env`."


def test_globs_spare_every_template_and_what_they_then_miss_is_named():
    held = ("/a/.env", "/a/.env.external")
    first = Proposal(globs=dotenv_globs([]), matched=held, covered=held, notes=("Mind.",))
    second = Proposal(files=("/b/key",), covered=("/b/key",), templates=(".env.example",), notes=("Mind.",))
    assert combined_proposal([first]) == first
    assert combined_proposal([first, second]) == Proposal(
        globs=(".env", ".env.[!e]*", ".env.e[!x]*"),
        files=("/a/.env.external", "/b/key"),
        covered=(*held, "/b/key"),
        matched=("/a/.env",),
        templates=(".env.example",),
        notes=("Mind.",),
    )
