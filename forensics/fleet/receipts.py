"""A receipt says what a case was made from and what it comes to, so that a later run can keep the case."""

from dataclasses import dataclass
from pathlib import Path

import orjson

from forensics.errors import ForensicsError
from forensics.fleet.job import Terms
from forensics.fleet.summary import Summary
from forensics.output.stored.codec import decode
from forensics.output.stored.hashed_files import file_hash
from forensics.output.stored.manifest import MANIFEST
from forensics.output.stored.reading import read_manifest


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    terms: Terms
    evidence: str  # its stamp, taken before the analysis
    case: str  # the SHA-256 of `case.json`, which holds that of every other file
    summary: Summary


def read_receipt(file: Path) -> Receipt:
    return decode(Receipt, orjson.loads(file.read_bytes()))


def is_current(file: Path, case: Path, terms: Terms, evidence: str) -> bool:
    """People tick a checklist and fill in a report, so those need only be there."""
    try:
        receipt = read_receipt(file)
        return (receipt.terms, receipt.evidence, receipt.case) == (terms, evidence, file_hash(case / MANIFEST)) and all(
            (case / name).is_file() if name.endswith(".md") else file_hash(case / name) == digest
            for name, digest in read_manifest(case).outputs.items()
        )
    except (OSError, TypeError, ValueError, ForensicsError):
        return False
