"""What `--json` prints: always one object, so that it can gain keys. Rows are spelled as in the case's tables."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from forensics.model import CredentialAction
from forensics.output.digest import Digest
from forensics.output.digest.conditions import conditions_met
from forensics.output.queries.path_history import PathHistory, history_of, unclear_mentions
from forensics.output.stored.codec import encode
from forensics.output.stored.texts import map_text

if TYPE_CHECKING:
    from forensics.output.queries.lookup import Shown
    from forensics.output.queries.session_list import ListedSession
    from forensics.output.stored.verifying import Verified
    from forensics.recovery.writing import Written


def as_json(document: object) -> str:
    """In ASCII, so that it survives any console's encoding and holds nothing that a terminal would obey."""
    valid = map_text(document, lambda text: text.encode(errors="backslashreplace").decode())
    return json.dumps(orjson.loads(encode(valid)), indent=2) + "\n"


def analysis(case: Digest, out: Path) -> dict[str, object]:
    return {
        "case": str(out.absolute()),
        "conditions": list(conditions_met(case)),
        "coverage": case.coverage,
        "credentials": [row for row in case.tables.credentials if row.action is not CredentialAction.NONE],
        "files": [row for row in case.tables.files if row.loss],
        "lost_commits": case.tables.lost_commits,
        "external": [row for row in case.tables.external if row.changes],
        "findings": case.tables.findings,
        "gaps": case.gaps,
    }


def histories(case: Digest, asked: str, found: list[str]) -> dict[str, object]:
    return {
        "paths": [_history(case, history_of(path, case)) for path in found],
        "unclear_commands": unclear_mentions(asked, case),
        "coverage": case.coverage,
    }


def _history(case: Digest, history: PathHistory) -> dict[str, object]:
    commands = {episode.command.id: episode.command for episode in history.episodes if episode.command}
    return {
        "path": history.path,
        "files": [row for episode in history.episodes for row in episode.rows],
        "commands": list(commands.values()),
        "credentials": [credential.row for credential in case.credentials_in(history.path)],
    }


def session_listing(case: Digest, listed: "list[ListedSession]") -> dict[str, object]:
    return {"sessions": listed, "coverage": case.coverage}


def row_in_context(shown: "Shown") -> dict[str, object]:
    context = {name: getattr(shown, name) for name in ("excerpts", "command", "prompt", "before", "after", "related")}
    return {"table": shown.entry.table, "row": shown.entry.row, **context}


def verification(found: "Verified") -> dict[str, object]:
    return {"kind": found.kind, "intact": not found.problems, "sha256": found.sha256, "problems": found.problems}


def recovery(case: Digest, written: "Written", *, dry_run: bool) -> dict[str, object]:
    return {
        "manifest": None if dry_run else str(written.manifest.absolute()),
        "items": written.items,
        "unnamed_losses": [row for row in case.tables.files if row.loss and (row.folder or row.pattern)],
        "lost_commits": case.tables.lost_commits,
        "left_out": written.left_out,
    }
