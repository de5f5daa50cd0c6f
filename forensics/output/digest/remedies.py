"""The effects beyond the machine's files that need action, each with the service's way to audit and undo it."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from forensics.model import Certainty, CommandRow, ExternalKind, ExternalRow

_LASTING = (ExternalKind.PUBLISH, ExternalKind.MESSAGE)
_CHANGING_TOOL = re.compile(
    r"mcp__.*__(?!.*(?:get|list|search|read|fetch)[_-])(?:\w+?[_-])??(?:create|update|delete|remove|send|post|publish"
    r"|merge|push|deploy|drop|upload|write|add|close|cancel|apply|execute)(?![a-z])"
)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Remedy:
    audit: str
    undo: str
    kinds: Sequence[str] = tuple(ExternalKind)
    where: str = ""
    command: str = ""


def remedy_for(row: ExternalRow, command: CommandRow | None) -> Remedy | None:
    """None where there is nothing to undo."""
    changes = row.changes or row.kind in _LASTING or (command and _CHANGING_TOOL.match(command.tool))
    if row.certainty is Certainty.PREVENTED or not changes:
        return None
    where, text = f"{row.destination} {row.detail}", command.text if command else ""
    fitting = (each for each in _remedies() if row.kind in each.kinds and re.search(each.where, where))
    return next(each for each in fitting if re.search(each.command, text))


@cache
def _remedies() -> list[Remedy]:
    text = Path(__file__).with_name("remedies.toml").read_text(encoding="utf-8")
    return [Remedy(**entry) for entry in tomllib.loads(text)["remedy"]]
