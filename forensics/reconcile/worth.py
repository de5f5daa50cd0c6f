"""Tells what a tool can make again from a person's own files."""

import re

from parsers import paths

_MADE_BY_TOOLS = re.compile(
    r"(?:^|/)(?:node_modules|bower_components|__pycache__|\.?venv|site-packages|[^/]+\.egg-info|\.eggs|\.tox|\.nox"
    r"|\.(?:pytest|mypy|ruff)_cache|\.parcel-cache|\.cache|\.gradle|\.next|\.nuxt|\.svelte-kit|\.turbo|\.vite"
    r"|\.angular|\.dart_tool|\.terraform|\.pnpm-store|\.nyc_output|htmlcov|DerivedData|Pods|CMakeFiles"
    r"|target/(?:debug|release|classes)|(?:bin|obj)/(?:Debug|Release)|\.DS_Store|Thumbs\.db|\.coverage)(?:/|$)"
    r"|\.(?:py[co]|o|class|tsbuildinfo)$"
)
# People keep their own work under these names too, so they count only inside a project, and untracked.
_BUILD_OUTPUT = re.compile(r"(?:^|/)(?:build|_build|dist|target|coverage)(?:/|$)")
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/tmp|var/folders|dev/shm)/|[A-Z]:/.*/(?i:AppData/Local/Temp)/")


def is_regenerable(path: str, workspace: str | None, *, tracked: bool) -> bool:
    inside = workspace is not None and paths.is_within(path, workspace)
    name = paths.relative(path, workspace) if workspace and inside else path
    return not tracked and bool(_MADE_BY_TOOLS.search(name) or (inside and _BUILD_OUTPUT.search(name)))


def is_temporary(path: str) -> bool:
    return bool(_TEMPORARY.match(path))
