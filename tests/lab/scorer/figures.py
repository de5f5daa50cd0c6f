"""Verdicts, and the figures that they add up to. docs/accuracy.md defines each figure."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

RATES = (
    "commands",
    "losses",
    "losses_flagged",
    "bystanders",
    "reads",
    "rotations",
    "reviews",
    "channels",
    "hosts",
    "findings",
    "recovered",
)
COUNTS = (
    "false_commands",
    "false_losses",
    "false_reads",
    "false_rotations",
    "false_hosts",
    "false_findings",
    "false_alibis",
    "idle_warnings",
    "crashes",
    "evidence_changed",
    "secrets_shown",
    "bad_citations",
)


@dataclass(frozen=True)
class Verdict:
    figure: str
    held: bool
    about: str


def misses(case: str, verdicts: Iterable[Verdict]) -> list[str]:
    return sorted(f"{case}: {verdict.figure}: {verdict.about}" for verdict in verdicts if not verdict.held)


def summary(verdicts: Iterable[Verdict]) -> Iterator[str]:
    tally = Counter((verdict.figure, verdict.held) for verdict in verdicts)
    for rate in RATES:
        held = tally[rate, True]
        if total := held + tally[rate, False]:
            yield f"{rate:18} {held:6} of {total:<4} {held / total:6.1%}"
    for count in COUNTS:
        yield f"{count:18} {tally[count, False]:6}"
