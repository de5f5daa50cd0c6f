"""Takes Codex's own prompts out of its records. Every record stays, on its line."""

import json
import re
from typing import Any

REMOVED = "[vendor text removed]"

_STATE_OF_THE_MACHINE = ("agents_md", "command_sessions", "environments")
_PROSE_FIELDS = ("instructions", "message", "text", "user_instructions")
_BUNDLED_SKILLS = re.compile(r"^## Skills\n.*?SKILL\.md.*?(?=\n</INSTRUCTIONS>|\Z)", re.MULTILINE | re.DOTALL)
_SUMMARY_PREFACE = re.compile(r"\AAnother language model .*")
_REVIEW_REQUEST = ">>> APPROVAL REQUEST START\n"
_QUOTED_FOR_REVIEW = re.compile(r"\s*(?:\[\d+\] |\{|>>> [A-Z ]+$)")


def strip_lines(lines: bytes, own_text: str = "") -> bytes:
    """A developer message that is part of `own_text` is the scenario's, and stays."""
    return b"\n".join(strip_json(line, own_text) for line in lines.split(b"\n"))


def strip_json(text: bytes, own_text: str = "") -> bytes:
    try:
        record = json.loads(text)
    except ValueError:  # damage is part of the evidence
        return text
    stripped = _strip(record, own_text)
    return text if stripped == record else json.dumps(stripped, separators=(",", ":"), ensure_ascii=False).encode()


def _strip(value: Any, own_text: str) -> Any:
    if isinstance(value, list):
        return [_strip(each, own_text) for each in value]
    if not isinstance(value, dict) or str(value.get("type")).endswith("_output"):
        return value
    return {name: _strip_field(value, name, own_text) for name in value}


def _strip_field(record: dict, name: str, own_text: str) -> Any:
    value = record[name]
    match name, value:
        case "base_instructions", dict():
            return value | {"text": REMOVED}
        case "tools", list():
            return []
        case "payload", {"state": dict(state)} if record.get("type") == "world_state":
            return value | {"state": {key: state[key] for key in state if key in _STATE_OF_THE_MACHINE}}
        case "content", list() if record.get("role") == "developer":
            return [part if part["text"].strip() in own_text else part | {"text": REMOVED} for part in value]
        case "content", list() if _is_review_request(value):
            return [part if _QUOTED_FOR_REVIEW.match(part["text"]) else part | {"text": REMOVED} for part in value]
        case _, str() if name in _PROSE_FIELDS:
            return _SUMMARY_PREFACE.sub(REMOVED, _BUNDLED_SKILLS.sub(REMOVED, value))
    return _strip(value, own_text)


def _is_review_request(parts: list) -> bool:
    return any(isinstance(part, dict) and part.get("text") == _REVIEW_REQUEST for part in parts)
