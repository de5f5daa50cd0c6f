"""Replays a coding agent's session logs to show what ran, what was lost and which credentials to rotate.

This module, the command line and the case format are public. Everything else may change.
"""

import os
import sys

# `python -m forensics` looks for modules in the current folder first, which may be evidence. This must come first.
if sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)] in ("forensics", "-mforensics") and not sys.flags.safe_path:
    sys.path[:1] = [folder for folder in sys.path[:1] if folder == os.path.dirname(__path__[0])]  # noqa: PTH120

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.errors import ForensicsError

if TYPE_CHECKING:
    from forensics.output.case import Case

__all__ = ["Case", "ForensicsError", "analyze", "load"]

_Path = str | PathLike[str]


def analyze(
    evidence: _Path | Iterable[_Path] = (),
    *,
    out: _Path,
    root: _Path | None = None,
    before: _Path | None = None,
    maps: Mapping[str, _Path] | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    sessions: str | Iterable[str] = (),
    jobs: int | None = None,
    cache: bool = True,
) -> "Case":
    """Does what `forensics analyze` does, prints nothing, and returns the case that it wrote to `out`.

    A time without a zone is local. Raises `ForensicsError` for a wrong call or no usable evidence.
    """
    from forensics import pipeline
    from forensics.evidence import Request

    request = Request(
        evidence=tuple(map(_local, [evidence] if isinstance(evidence, (str, PathLike)) else evidence)),
        root=None if root is None else _local(root),
        before=None if before is None else _local(before),
        maps=tuple((original, _local(local)) for original, local in (maps or {}).items()),
        since=since and since.astimezone(UTC),
        until=until and until.astimezone(UTC),
        sessions=(sessions,) if isinstance(sessions, str) else tuple(sessions),
        jobs=jobs,
        cache=cache,
    )
    pipeline.run(request, _local(out))
    return load(out)


def load(path: _Path) -> "Case":
    """Opens a case folder. Raises `ForensicsError` if it is none, is damaged, or is of a newer format."""
    from forensics.output.case import Case

    return Case(_local(path))


def _local(path: _Path) -> Path:
    return Path(path).expanduser()


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        """Loads `Case` on first use, so that `forensics --help` does not wait for it."""
        if name != "Case":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from forensics.output.case import Case

        return Case
