"""Replays a coding agent's session logs to show what ran, what was lost and which credentials to rotate.

Only the names in `__all__`, and `__version__`, are public. Every submodule is private.
"""

import os as _os
import sys as _sys

# `python -m forensics` looks for modules in the current folder first, which may be evidence. This must come first.
if (
    _sys.argv[:1] == ["-m"]
    and _sys.orig_argv[-len(_sys.argv)] in ("forensics", "-mforensics")
    and not _sys.flags.safe_path
):
    _sys.path[:1] = [each for each in _sys.path[:1] if each == _os.path.dirname(__path__[0])]  # noqa: PTH120

import datetime as _datetime
import pathlib as _pathlib
import typing as _typing
from collections import abc as _abc

from forensics.errors import ForensicsError
from forensics.release import VERSION as _VERSION

if _typing.TYPE_CHECKING:
    from forensics.output.case import Case

__all__ = ["Case", "ForensicsError", "analyze", "load"]
__version__ = _VERSION

_Path = str | _os.PathLike[str]


def analyze(
    evidence: _Path | _abc.Iterable[_Path] = (),
    *,
    out: _Path,
    root: _Path | None = None,
    before: _Path | None = None,
    maps: _abc.Mapping[str, _Path] | None = None,
    since: _datetime.datetime | None = None,
    until: _datetime.datetime | None = None,
    sessions: str | _abc.Iterable[str] = (),
    jobs: int | None = None,
    cache: bool = True,
) -> "Case":
    """Does what `forensics analyze` does, prints nothing, and returns the case that it wrote to `out`.

    A time without a zone is local. Raises `ForensicsError` for a wrong call or no usable evidence.
    """
    from forensics import pipeline
    from forensics.evidence import Request

    request = Request(
        evidence=tuple(map(_local, [evidence] if isinstance(evidence, (str, _os.PathLike)) else evidence)),
        root=None if root is None else _local(root),
        before=None if before is None else _local(before),
        maps=tuple((original, _local(local)) for original, local in (maps or {}).items()),
        since=since and since.astimezone(_datetime.UTC),
        until=until and until.astimezone(_datetime.UTC),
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


def _local(path: _Path) -> _pathlib.Path:
    if path == "":  # an unset variable, which would otherwise mean the current folder
        raise ForensicsError("A path is empty. Give '.' for the current folder.")
    return _pathlib.Path(_os.path.expanduser(path))  # noqa: PTH111 - `Path.expanduser` raises for an unknown user


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not _typing.TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        """Loads `Case` on first use, so that `forensics --help` does not wait for it."""
        if name != "Case":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from forensics.output.case import Case

        return Case
