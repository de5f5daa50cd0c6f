"""Reads what Codex keeps on disk. Nothing outside this package knows the name of a Codex field."""

from parsers.codex.detect import is_home, is_rollout
from parsers.codex.homes import Home, read_home
from parsers.codex.merging import merge
from parsers.codex.rollout import Rollout, first_session, read_rollout
from parsers.codex.sandbox_log import unrecorded_commands

__all__ = [
    "Home",
    "Rollout",
    "first_session",
    "is_home",
    "is_rollout",
    "merge",
    "read_home",
    "read_rollout",
    "unrecorded_commands",
]
