"""What the product made of one case, and the evidence that it was given."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.lab.scorer.places import under, with_forward_slashes
from tests.lab.storage.compression import zstd
from tests.lab.truth import Truth

ASSERTED = ("confirmed", "inferred")


@dataclass(frozen=True, kw_only=True)
class Attempt:
    truth: Truth
    disk: Path
    backup: Path | None
    out: Path
    recovered: Path | None  # None if `recover` was not run
    printed: bytes
    statuses: tuple[int, ...]
    disk_is_unchanged: bool

    def table(self, name: str) -> list[dict]:
        file = self.out / f"{name}.jsonl"
        lines = file.read_bytes().splitlines() if file.exists() else []
        return [json.loads(with_forward_slashes(line)) for line in lines]

    @cached_property
    def commands(self) -> list[dict]:
        """A command that only SQLite holds has no call id there, so it is known by its text."""
        call_ids = {command.text: command.call_id for command in self.truth.commands}
        rows = self.table("commands")
        for row in rows:
            if ".sqlite" in str(row["evidence"]) and ".jsonl" not in str(row["evidence"]):
                row["call_id"] = call_ids.get(row["text"], row["call_id"])
        return rows

    def is_in_evidence(self, path: str) -> bool:
        return any(os.path.lexists(under(root, path)) for root in (self.disk, self.backup) if root)

    def cited_lines(self, row: dict) -> list[bytes]:
        """The log lines that a row cites, and an empty one for each citation that leads nowhere."""
        found = []
        for citation in row.get("evidence", []):
            if citation["file"].endswith((".jsonl", ".jsonl.zst")):
                lines, number = _lines(under(self.disk, citation["file"])), citation.get("line") or 0
                found.append(lines[number - 1] if 0 < number <= len(lines) else b"")
            elif not self.is_in_evidence(citation["file"]):
                found.append(b"")
        return found


def _lines(log: Path) -> list[bytes]:
    if not log.is_file():
        return []
    lines = []
    opener = zstd.open if log.suffix == ".zst" else open
    with opener(log, "rb") as file, suppress(EOFError, zstd.ZstdError):  # a torn file has its first lines
        for line in file:
            lines.append(line.removesuffix(b"\n"))
    return lines
