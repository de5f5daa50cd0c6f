"""Tells what a tool can make again from a person's own files."""

from collections.abc import Callable

from parsers.lazy import lazy_regex

_MADE_BY_TOOLS = lazy_regex(
    r"/(?:node_modules|bower_components|__pycache__|\.?venv|site-packages|[^/]++(?<=[^/]\.egg-info)|\.eggs|\.tox|\.nox"
    r"|\.(?:pytest|mypy|ruff)_cache|\.parcel-cache|\.gradle|\.next|\.nuxt|\.svelte-kit|\.turbo|\.vite"
    r"|\.angular|\.dart_tool|\.terraform/(?:providers|modules)|\.pnpm-store|\.nyc_output|htmlcov|DerivedData|Pods|CMakeFiles"
    r"|target/(?:debug|release|classes)|(?:bin|obj)/(?:Debug|Release)|\.DS_Store|Thumbs\.db|\.coverage)(?:/|$)"
)
_COMPILED = (".pyc", ".pyo", ".o", ".class", ".tsbuildinfo")
# People keep their own work under these names too, so they count only at the top of a project.
_BUILD_OUTPUT = lazy_regex(r"/(?:\.cache|build|_build|dist|target|coverage)(?=/|$)")
MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "pom.xml", "build.gradle", "CMakeLists.txt")
_TEMPORARY = lazy_regex(r"(?:/private)?/(?:tmp|var/tmp|var/folders|dev/shm)/|[A-Z]:/.*/(?i:AppData/Local/Temp)/")


def is_regenerable(path: str, is_project: Callable[[str], bool]) -> bool:
    """By its name alone: whether git tracks it is for the caller to ask."""
    if path.endswith(_COMPILED) or _MADE_BY_TOOLS.search(path):
        return True
    return bool(_BUILD_OUTPUT.search(path)) and any(
        is_project(path[: at.start()]) for at in _BUILD_OUTPUT.finditer(path)
    )


def is_temporary(path: str) -> bool:
    return bool(_TEMPORARY.match(path))
