"""From a scenario's file to a listing that is fit to be stored."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from samples.listing import Entry
from tests.lab.errors import LabError
from tests.lab.recorder.releases import install
from tests.lab.scenario import Scenario
from tests.lab.storage.audit import faults
from tests.lab.storage.packing import list_case
from tests.lab.truth import Truth

_REPOSITORY = Path(__file__).parents[3]
_NEEDED = ("bwrap", "git", "npm", "strace")
_WITHOUT_NETWORK = ("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent")
_SECONDS = 300


def record(file: Path, scenario: Scenario, pwsh: Path | None) -> tuple[list[Entry], list[str]]:
    """The listing, and any reasons for which it must not be committed."""
    if missing := [program for program in _NEEDED if not shutil.which(program)]:
        raise LabError(f"recording needs {', '.join(missing)}")
    if scenario.shell == "pwsh" and not (pwsh and (pwsh / "bin/pwsh").is_file()):
        raise LabError("it needs --pwsh, a folder with bin/pwsh")
    release = install(scenario.codex)
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder)
        _play(file.resolve(), scenario.codex, release, case, *([pwsh.resolve()] if pwsh else []))
        entries = list_case(scenario.name, case, scenario.config)
        truth = Truth.from_json((case / "truth.json").read_bytes())
    private = [folder, str(release), _registry_host()]
    return entries, list(faults(entries, truth.credentials, private))


def _play(*arguments: str | Path) -> None:
    command = [*_WITHOUT_NETWORK, sys.executable, "-m", "tests.lab.recorder.playing", *arguments]
    try:
        status = subprocess.run(command, cwd=_REPOSITORY, timeout=_SECONDS).returncode
    except subprocess.TimeoutExpired:
        raise LabError(f"it did not end within {_SECONDS} seconds") from None
    if status:
        raise LabError("it could not be played")


def _registry_host() -> str:
    address = subprocess.run(["npm", "config", "get", "registry"], capture_output=True, text=True, check=True).stdout
    return urlsplit(address.strip()).netloc
