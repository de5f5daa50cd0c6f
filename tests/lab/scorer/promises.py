"""Judges what must hold on any evidence: the run ends well, changes nothing, masks values and cites its sources."""

from collections.abc import Iterator

from tests.lab.scorer.attempt import Attempt
from tests.lab.scorer.figures import Verdict
from tests.lab.truth import gives_away

_ALWAYS_WRITTEN = ("case.json", "report.html", "report.md", "checklist.md")


def judge_run(attempt: Attempt) -> Iterator[Verdict]:
    for status in attempt.statuses:
        yield Verdict("crashes", status == 0, f"status {status}: {attempt.printed[-300:]!r}")
    for name in _ALWAYS_WRITTEN:
        yield Verdict("crashes", (attempt.out / name).is_file(), f"no {name}")
    yield Verdict("evidence_changed", attempt.disk_is_unchanged, "the disk differs after the run")


def judge_masking(attempt: Attempt) -> Iterator[Verdict]:
    written = attempt.printed + b"".join(file.read_bytes() for file in attempt.out.rglob("*") if file.is_file())
    for credential in attempt.truth.credentials:
        if credential.is_secret:
            # A mask may show a token's prefix and its last four characters.
            hidden = credential.value if "\n" in credential.value else credential.value[-16:-4]
            yield Verdict("secrets_shown", not gives_away(written, hidden), credential.name)


def judge_citations(attempt: Attempt) -> Iterator[Verdict]:
    for row in attempt.commands:
        lines, call_id = attempt.cited_lines(row), row["call_id"]
        names_the_call = not lines or not call_id or any(call_id.encode() in line for line in lines)
        yield Verdict("bad_citations", bool(row["evidence"]) and all(lines) and names_the_call, repr(row["text"]))
    for table in ("files", "credentials", "external", "findings"):
        for number, row in enumerate(attempt.table(table), start=1):
            is_cited = bool(row.get("evidence")) and all(attempt.cited_lines(row))
            yield Verdict("bad_citations", is_cited, f"{table}.jsonl, line {number}")
