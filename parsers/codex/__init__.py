"""Reads what Codex keeps on disk. Nothing outside this package knows the name of a Codex field."""

from parsers.codex.detect import is_home, is_rollout
from parsers.codex.merging import merge
from parsers.codex.rollout import Rollout, read_rollout

__all__ = ["Rollout", "is_home", "is_rollout", "merge", "read_rollout"]
