"""`case.json`: what was examined, how much of it was understood, and what was written."""

import hashlib
import re
from typing import get_args

from forensics.model import CommandRow, FileRow, Inputs, MessageRow, SafeguardRow, Tables
from forensics.output.stored.codec import encode, field_types
from forensics.output.stored.coverage import Coverage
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
class Manifest:
    format: int
    tool: str
    version: str
    inputs: Inputs
    totals: dict[str, int]  # the number of rows in each table
    coverage: Coverage
    outputs: dict[str, str]  # the SHA-256 of every other file of the case
    seal: str = _BLANK_SEAL  # the SHA-256 of this file with zeros here. It stays the last field

    @property
    def unknown_tables(self) -> list[str]:
        """The files of those that a later release added, and that have rows."""
        return [table_file(table) for table, rows in self.totals.items() if rows and table not in ROW_TYPES]


def sealed(manifest: Manifest) -> bytes:
    return _with_seal(encode(manifest, indent=True))


def is_sealed(content: bytes) -> bool:
    return bool(_SEAL.search(content)) and _with_seal(content) == content


def _with_seal(content: bytes) -> bytes:
    digest = hashlib.sha256(_SEAL.sub(_BLANK_SEAL.encode(), content)).hexdigest()
    return _SEAL.sub(digest.encode(), content)


def table_file(table: str) -> str:
    return f"{table}.jsonl"
