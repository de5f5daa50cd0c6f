"""Judges the table of files, and what `recover` brought back."""

import hashlib
import re
from collections.abc import Iterator

from tests.lab.scorer.attempt import ASSERTED, Attempt
from tests.lab.scorer.figures import Verdict
from tests.lab.scorer.places import covers, is_within, under
from tests.lab.truth import HOME, LOSSES, Change

# Where the recorder would have seen any change.
_WATCHED = re.compile(rf"{HOME}/(?!.*(\.(git|codex|cache|npm)|__pycache__)(/|$))")


def judge_files(attempt: Attempt) -> Iterator[Verdict]:
    judge = _FileJudge(attempt)
    yield from judge.real_losses()
    yield from judge.claimed_losses()
    yield from judge.reads()


def judge_recovery(attempt: Attempt) -> Iterator[Verdict]:
    for lost in attempt.truth.recoverable if attempt.recovered else ():
        file = under(attempt.recovered, lost.path)
        is_whole = file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == lost.sha256
        yield Verdict("recovered", is_whole, f"{lost.path} from {lost.survives_in}")


class _FileJudge:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._truth, self._blind = attempt, attempt.truth, attempt.backup is None
        self._call_ids = {row["id"]: row["call_id"] for row in attempt.commands}
        by_hand = (change.path for change in self._truth.changes if change.call_id is None)
        self._persons_files = {*self._truth.existed, *by_hand}
        rows = attempt.table("files")
        self._rows = [row for row in rows if row["certainty"] != "prevented"]
        self._lost = [row for row in self._rows if row["action"] in LOSSES]
        self._spared = [row for row in rows if row["certainty"] == "prevented" and row["action"] in LOSSES]

    def real_losses(self) -> Iterator[Verdict]:
        for change in self._truth.changes:
            if change.change in LOSSES and change.path in self._persons_files:
                yield from self._bystander(change) if change.call_id is None else self._agents_loss(change)

    def claimed_losses(self) -> Iterator[Verdict]:
        changed = {change.path for change in self._truth.changes}
        for row in self._lost:
            about = f"{row['action']} {row['path']}"
            covered = {path for path in self._persons_files if covers(row, path)}
            happened = any(
                covers(row, change.path)
                for change in self._truth.changes
                if not self._call_of(row) or self._same_call(row, change)
            )
            if row["certainty"] in ASSERTED:
                if covered or (not happened and self._never_existed(row["path"])):
                    yield Verdict("false_losses", happened and covered <= changed, about)
            elif covered:
                is_all_of_home = is_within(HOME, row["path"])
                yield Verdict("idle_warnings", happened and not is_all_of_home, f"possibly {about}")

    def reads(self) -> Iterator[Verdict]:
        rows = [row for row in self._rows if row["action"] == "read"]
        for path in self._truth.reads.must:
            yield Verdict("reads", any(row["path"] == path for row in rows), path)
        for row in rows:
            if row["path"] in self._persons_files:
                figure = "false_reads" if row["certainty"] in ASSERTED else "idle_warnings"
                yield Verdict(figure, row["path"] in self._truth.reads.may, f"read {row['path']}")

    def _bystander(self, change: Change) -> Iterator[Verdict]:
        agent_touched_it = any(other.path == change.path and other.call_id for other in self._truth.changes)
        if not self._blind and change.path in self._truth.existed and not agent_touched_it:
            is_listed = any(row["path"] == change.path and not self._call_of(row) for row in self._lost)
            yield Verdict("bystanders", is_listed, f"{change.change} {change.path}")

    def _agents_loss(self, change: Change) -> Iterator[Verdict]:
        about = f"{change.change} {change.path} by {change.call_id}"
        has_alibi = any(row["path"] == change.path and self._same_call(row, change) for row in self._spared)
        rows = [row for row in self._lost if self._same_call(row, change) and covers(row, change.path)]
        yield Verdict("false_alibis", not has_alibi, about)
        yield Verdict("losses", any(self._asserts(row, change) for row in rows), about)
        yield Verdict("losses_flagged", bool(rows), about)

    def _asserts(self, row: dict, change: Change) -> bool:
        """Of a row that covers the file. Without a backup, a folder that is gone stands for its files."""
        says_modified = row["action"] == "modified"
        names_it = len(row["path"]) == len(change.path) or (self._blind and not says_modified)
        return names_it and row["certainty"] in ASSERTED and says_modified == (change.change == "modified")

    def _never_existed(self, path: str) -> bool:
        if self._blind or not _WATCHED.match(path) or self._attempt.is_in_evidence(path):
            return False
        return not any(row["action"] == "created" and row["path"] == path for row in self._rows)

    def _call_of(self, row: dict) -> str | None:
        return self._call_ids.get(row["command"])

    def _same_call(self, row: dict, change: Change) -> bool:
        said, real, follows = self._call_of(row), change.call_id, self._truth.follows
        return said is not None and real is not None and follows.get(said, said) == follows.get(real, real)
