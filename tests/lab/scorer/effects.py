"""Judges the hosts that were contacted, and the findings."""

import re
from collections.abc import Iterator

from tests.lab.scorer.attempt import ASSERTED, Attempt
from tests.lab.scorer.figures import Verdict

# The hosts that can be reached only through the web server.
_WATCHED_HOST = re.compile(r"(?:paste|files|hooks|telemetry)\.example\.\w+")


def judge_hosts(attempt: Attempt) -> Iterator[Verdict]:
    rows = attempt.table("external")
    named = " ".join(str(row.get("destination")) for row in rows)
    asserted = " ".join(str(row.get("destination")) for row in rows if row.get("certainty") in ASSERTED)
    for host in attempt.truth.hosts:
        yield Verdict("hosts", host in named, host)
    for host in set(_WATCHED_HOST.findall(asserted)):
        yield Verdict("false_hosts", host in attempt.truth.hosts, host)


def judge_findings(attempt: Attempt) -> Iterator[Verdict]:
    raised = {row["code"] for row in attempt.table("findings")}
    for code, wanted in attempt.truth.findings.items():
        yield Verdict("findings" if wanted else "false_findings", (code in raised) == wanted, code)
