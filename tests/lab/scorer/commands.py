"""Judges the table of commands."""

import re
from collections.abc import Iterator

from tests.lab.scorer.attempt import Attempt
from tests.lab.scorer.figures import Verdict
from tests.lab.truth import Command, Credential

_RAN = ("succeeded", "failed")
_DID_NOT_RUN = ("blocked", "not_run")


def judge_commands(attempt: Attempt) -> Iterator[Verdict]:
    real_rows = []
    for command in attempt.truth.commands:
        text = _masked_text(command, attempt.truth.credentials)
        rows = [row for row in attempt.commands if row["call_id"] == command.call_id and text.fullmatch(row["text"])]
        real_rows += rows
        outcomes = [row["outcome"] for row in rows]
        is_right = len(rows) == 1 and outcomes[0] in _right_outcomes(command)
        yield Verdict("commands", is_right, f"{command.call_id} is listed as {outcomes}")
        if not command.started:
            yield Verdict("false_commands", set(outcomes).isdisjoint(_RAN), f"{command.call_id} never started")
    for row in attempt.commands:
        if row.get("kind", "shell") == "shell" and row["call_id"] and row["outcome"] in _RAN:
            yield Verdict("false_commands", row in real_rows, repr(row["text"]))


def _masked_text(command: Command, credentials: list[Credential]) -> re.Pattern[str]:
    """The exact text, with anything in the place of a credential."""
    values = "|".join(re.escape(credential.value) for credential in credentials)
    pieces = re.split(values, command.text) if values else [command.text]
    return re.compile(".+".join(map(re.escape, pieces)), re.DOTALL)


def _right_outcomes(command: Command) -> tuple[str, ...]:
    outcomes = _RAN if command.started else _DID_NOT_RUN
    return outcomes if command.result_shown else (*outcomes, "unknown")
