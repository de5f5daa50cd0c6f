"""Folders as rollouts spell them: native, relative, verbatim or as a `file:` URI."""

import re
from functools import lru_cache
from urllib.parse import unquote

from parsers import paths


@lru_cache(maxsize=1024)
def resolve(path: str, cwd: str | None) -> str | None:
    """The native absolute path; `cwd` for an empty one, and None for a relative one with no `cwd`."""
    if path.startswith("file://"):
        path = _from_uri(path)
    if not path:
        return cwd
    if cwd is None and not (path.startswith("/") or paths.is_windows(path)):
        return None
    return paths.native(paths.canonical(path, paths.canonical(cwd or "/")))


def _from_uri(uri: str) -> str:
    host, _, path = unquote(uri.removeprefix("file://")).partition("/")
    if path.startswith("\0"):  # stands in for a path that has no URI
        return ""
    if host not in ("", "localhost"):
        return f"\\\\{host}/{path}"
    return path if re.match(r"[A-Za-z]:", path) else f"/{path}"
