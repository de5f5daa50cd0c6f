"""`case.json`: what was examined, how much of it was understood, and what was written."""

import hashlib
import re
from collections import Counter
from typing import get_args

from forensics.model import CommandRow, FileRow, Inputs, MessageRow, SafeguardRow, Tables, Understanding
from forensics.output.codec import encode, field_types
from forensics.output.tally import Tally
from parsers.light import light_by_name

MANIFEST = "case.json"
PROFILE = "proposed-config.toml"
TOOL = "rollout-forensics"
_BLANK_SEAL = "0" * 64
_SEAL = re.compile(rb'(?<="seal": ")[0-9a-f]{64}(?="\s*}\s*\Z)')
ROW_TYPES: dict[str, type] = {table: get_args(hint)[0] for table, hint in field_types(Tables).items()}
# These fields are hashes that `row_id` made, and hold nothing of the evidence.
OWN_IDS = {(MessageRow, "id"), (CommandRow, "id"), (FileRow, "id"), (FileRow, "command"), (SafeguardRow, "subjects")}


@light_by_name
class Coverage:
    commands: int
    understood: int
    partly_understood: int
    not_understood: int
    understood_share: float | None  # from 0 to 1; None where there is no command
    partly_understood_share: float | None
    not_understood_share: float | None
    opaque_programs: dict[str, int]  # with the number of commands that ran each, most frequent first
    lines: int
    lines_read: int
    disk_checked: bool
    git_checked: bool
    backup_checked: bool


@light_by_name
class Manifest:
    format: int
    tool: str
    version: str
    inputs: Inputs
    totals: dict[str, int]  # the number of rows in each table
    coverage: Coverage
    outputs: dict[str, str]  # the SHA-256 of every other file of the case
    seal: str = _BLANK_SEAL  # the SHA-256 of this file with zeros here. It stays the last field


def sealed(manifest: Manifest) -> bytes:
    return _with_seal(encode(manifest, indent=True))


def is_sealed(content: bytes) -> bool:
    return bool(_SEAL.search(content)) and _with_seal(content) == content


def _with_seal(content: bytes) -> bytes:
    digest = hashlib.sha256(_SEAL.sub(_BLANK_SEAL.encode(), content)).hexdigest()
    return _SEAL.sub(digest.encode(), content)


def table_file(table: str) -> str:
    return f"{table}.jsonl"


def measure_coverage(inputs: Inputs, tally: Tally) -> Coverage:
    total = tally.commands.total()
    counts: Counter[str] = Counter()
    for sort, number in tally.commands.items():
        counts[sort.understanding] += number

    def share(understanding: Understanding) -> float | None:
        return counts[understanding] / total if total else None

    return Coverage(
        commands=total,
        understood=counts[Understanding.UNDERSTOOD],
        partly_understood=counts[Understanding.PARTLY],
        not_understood=counts[Understanding.NOT_UNDERSTOOD],
        understood_share=share(Understanding.UNDERSTOOD),
        partly_understood_share=share(Understanding.PARTLY),
        not_understood_share=share(Understanding.NOT_UNDERSTOOD),
        opaque_programs=dict(tally.opaque.most_common()),
        lines=sum(file.lines for file in inputs.files),
        lines_read=sum(file.lines_read for file in inputs.files),
        disk_checked=inputs.root is not None or bool(inputs.maps),
        git_checked=bool(inputs.repositories),
        backup_checked=inputs.before is not None,
    )
