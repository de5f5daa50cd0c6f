"""What is to be played, from a TOML file. README.md describes the keys."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from samples.planted import KINDS, fake_credential
from tests.lab.errors import LabError
from tests.lab.truth import HOME

SCENARIOS = Path(__file__).with_name("scenarios")

_PLACEHOLDER = re.compile(r"\{\{([a-z_]+):([\w.-]+)\}\}")
_HOME_SCRIPT = Path(__file__).with_name("recorder") / "home.sh"
_CHOICES = {
    "driver": ("exec", "app"),
    "sandbox": ("yolo", "read-only", "workspace-write", "config"),
    "shell": ("bash", "zsh", "pwsh"),
    "start": ("new", "resume", "spawned", "fork"),
    "then": (None, "compact", "rollback", "archive"),
}


@dataclass(frozen=True, kw_only=True)
class Step:
    cmd: str | None = None
    patch: str | None = None
    stdin: str | None = None
    js: str | None = None
    tool: str | None = None
    args: dict[str, Any] = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)
    approval: str = "accept"
    result_shown: bool = True
    follows: int | None = None


@dataclass(frozen=True, kw_only=True)
class Turn:
    prompt: str
    steps: list[Step]
    reply: str = "Done."
    start: str = "new"
    user_shell: str | None = None
    then: str | None = None
    by_hand_after: str = ""


@dataclass(frozen=True, kw_only=True)
class Scenario:
    name: str
    title: str
    codex: str
    turns: list[Turn]
    home: str  # the script that makes the home folder
    planted: dict[str, str]  # the kind of each credential, by name
    driver: str = "exec"
    sandbox: str = "yolo"
    shell: str = "bash"
    cwd: str = f"{HOME}/shop"
    env: dict[str, str] = field(default_factory=dict)
    config: str = ""
    programs: dict[str, str] = field(default_factory=dict)
    setup: str = ""
    by_hand_before: str = ""
    damage: str = ""
    findings: dict[str, bool] = field(default_factory=dict)


def load_scenario(file: Path, codex: str | None = None) -> Scenario:
    """With its credentials filled in. `codex` replaces the release that the file names."""
    planted: dict[str, str] = {}
    try:
        keys = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        keys = _filled(keys | {"home": _HOME_SCRIPT.read_text(encoding="utf-8")}, file.stem, planted)
        if codex:
            keys["codex"] = codex
        turns = [_turn(turn) for turn in keys.pop("turn", [])]
        return Scenario(name=file.stem, turns=turns, planted=planted, **_checked(keys))
    except (OSError, TypeError, ValueError) as error:
        raise LabError(f"{file}: {error}") from None


def _turn(keys: dict[str, Any]) -> Turn:
    steps = [Step(cmd=step) if isinstance(step, str) else Step(**step) for step in keys.pop("steps", [])]
    return Turn(steps=steps, **_checked(keys))


def _checked(keys: dict[str, Any]) -> dict[str, Any]:
    for name, choices in _CHOICES.items():
        if name in keys and keys[name] not in choices:
            raise ValueError(f"{name} is one of {', '.join(filter(None, choices))}")
    return keys


def _filled(value: Any, scenario: str, planted: dict[str, str]) -> Any:
    """Notes each credential in `planted`. A name keeps the kind that it had first."""

    def credential(placeholder: re.Match[str]) -> str:
        kind, name = placeholder.groups()
        if kind not in KINDS:
            raise ValueError(f"{kind} is no kind of credential")
        return fake_credential(scenario, planted.setdefault(name, kind), name)

    if isinstance(value, dict):
        return {key: _filled(each, scenario, planted) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, scenario, planted) for each in value]
    return _PLACEHOLDER.sub(credential, value) if isinstance(value, str) else value
