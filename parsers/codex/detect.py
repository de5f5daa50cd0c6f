"""Telling rollouts and Codex homes from other files and folders."""

import re
from pathlib import Path

from parsers.codex.lines import LogFile

_HEAD_BYTES = 1 << 18  # more than one zstd block, and more than a header that is damaged
_START = rb"(?:\A(?:\xef\xbb\xbf)?\[?|\n)[ \t\0]*\{"
_SCALARS = rb'(?:\s*"\w+"\s*:\s*(?:"[^"\n]{0,80}"|\d+)\s*,){0,6}\s*'
_KINDS = rb'"type"\s*:\s*"(?:session_meta|response_item|event_msg|turn_context)"'
_ROLLOUT = re.compile(
    b"|".join(
        (
            _START + _SCALARS + _KINDS,
            _START + rb'\s*"payload"\s*:[^\n]*' + _KINDS + rb"\s*[,}]",  # saved again with its keys in another order
            _START + rb'\s*"record_type"\s*:\s*"state"',
            _START + rb'(?:\s*"session"\s*:\s*\{)?(?:\s*"(?:id|timestamp)"\s*:\s*"[^"\n]*"\s*,){2}\s*"instructions"',
        )
    )
)
_OPENS_LIKE_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:[{\0]|\[\s*\{)")
STORE_NAME = re.compile(r"(state|logs|thread_history)_(\d+)\.sqlite", re.IGNORECASE)
PROMPTS_NAME = re.compile(r"history\.jsonl", re.IGNORECASE)


def is_rollout(path: Path) -> bool:
    try:
        head = LogFile(path, str(path), _HEAD_BYTES).head()
    except OSError:
        return False
    if not _OPENS_LIKE_JSON.match(head):  # its start may be cut off, but a page that quotes a rollout is not one
        head = b"\n".join(head.split(b"\n", 2)[:2])
    return bool(_ROLLOUT.search(head))


def is_home(folder: Path) -> bool:
    try:
        return any(
            entry.is_dir()
            if entry.name in ("sessions", "archived_sessions")
            else PROMPTS_NAME.fullmatch(entry.name) or STORE_NAME.fullmatch(entry.name)
            for entry in folder.iterdir()
        )
    except OSError:
        return False
