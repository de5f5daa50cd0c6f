"""Fetches Codex releases from npm, and keeps them."""

import re
import subprocess
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from tests.lab.errors import LabError

_TARGET = "x86_64-unknown-linux-musl"
_FIRST_SPLIT_BY_PLATFORM = (0, 100)


def install(version: str) -> Path:
    numbers = re.fullmatch(r"(\d+)\.(\d+)\.[\w.-]+", version)
    if not numbers:
        raise LabError(f"{version} is not a release's number, such as 0.177.3")
    release = user_cache_path("rollout-forensics-lab", ensure_exists=True) / version
    if not release.exists():
        is_split = (int(numbers[1]), int(numbers[2])) >= _FIRST_SPLIT_BY_PLATFORM
        _fetch(f"@openai/codex@{version}{'-linux-x64' if is_split else ''}", release)
    return release


def program_in(release: Path) -> Path:
    programs = (path for path in release.rglob("codex*") if path.name in ("codex", f"codex-{_TARGET}"))
    return next(filter(Path.is_file, programs)).relative_to(release)


def _fetch(package: str, release: Path) -> None:
    with tempfile.TemporaryDirectory(dir=release.parent) as folder:
        done = subprocess.run(["npm", "pack", "--loglevel=error", package], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise LabError(f"npm could not fetch {package}:\n{done.stderr}")
        unpacked = Path(folder, "unpacked")
        unpacked.mkdir()
        archive = next(Path(folder).glob("*.tgz"))  # for tar: the `tarfile` of Debian 12's Python has no safe filter
        subprocess.run(["tar", "xof", archive, "--wildcards", f"*{_TARGET}*"], cwd=unpacked, check=True)
        unpacked.rename(release)
