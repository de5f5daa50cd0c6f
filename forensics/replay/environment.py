"""The variables that a command inherits, which the log does not record."""

import re
from collections.abc import Mapping

from forensics.replay.run import Run
from forensics.replay.status import Odds, Status
from forensics.world.values import Origin, OriginKind, origins_of, unknown
from parsers import paths

_ALWAYS_SET = frozenset(["PATH", "SHELL", "LANG", "TERM", "HOSTNAME", "HOME", "USER", "LOGNAME", "OSTYPE"])
_CREDENTIAL_NAME = re.compile(r"TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH|_URL$|_DSN$|_PAT$")

# Keys of an environment that no variable can have.
SOURCED = "=sourced"  # text that set variables whose names are not known, as a value
CLEARED = "=cleared"  # nothing is inherited, as after `env -i`


def look_up(run: Run, env: Mapping[str, str | None], name: str) -> str | None:
    """A variable's value, or None if it is not set."""
    if name in env:
        return env[name]
    if (sourced := env.get(SOURCED)) and name not in _ALWAYS_SET:
        return unknown(f"${name}", origins=[*origins_of(sourced), Origin(OriginKind.VARIABLE, name)])
    return None if CLEARED in env else inherited(run, name)


def listing(env: Mapping[str, str | None]) -> str:
    """What `env` prints, as a value."""
    own = "".join(f"{name}={value}\n" for name, value in env.items() if value is not None and name[0] != "=")
    origins = [*origins_of(env.get(SOURCED) or ""), *[Origin(OriginKind.VARIABLE, "*")] * (CLEARED not in env)]
    return own + (unknown("the environment", origins=origins) + "\n") * bool(origins)


def inherited(run: Run, name: str) -> str | None:
    """A hole that carries the variable as its origin, a value where it is known, or None if it is unset."""
    home = run.scene.home
    if home and name in ("HOME", "USERPROFILE"):
        return paths.native(home)
    if home and name in ("USER", "LOGNAME", "USERNAME"):
        return paths.basename(home)
    if name not in _ALWAYS_SET and (was_assigned_earlier(run, name) or not name.isupper()):
        is_there = _remembered(run, name, Status(False, Odds.LIKELY))
    else:
        is_there = run.memory.get(("inherited", name), True)
    return unknown(f"${name}", origins=[Origin(OriginKind.VARIABLE, name)]) if is_there else None


def is_inherited(run: Run, name: str) -> bool:
    """For a script that asks, as `${NAME:-default}` does. It seldom is, unless the name is a credential's."""
    if name in _ALWAYS_SET:
        return True
    open_question = _CREDENTIAL_NAME.search(name) and not was_assigned_earlier(run, name)
    return _remembered(run, name, Status(True, Odds.UNKNOWN) if open_question else Status(False, Odds.LIKELY))


def note_assignment(run: Run, name: str) -> None:
    if not run.world.noted(key := ("assigned", run.call.session, name)):
        run.world.note(key, run.call.key)


def was_assigned_earlier(run: Run, name: str) -> bool:
    """An earlier call set it, in a shell that has ended since."""
    return run.world.noted(("assigned", run.call.session, name)) not in (None, run.call.key)


def _remembered(run: Run, name: str, status: Status) -> bool:
    if (key := ("inherited", name)) not in run.memory:
        run.memory[key] = run.decide(status)
    return bool(run.memory[key])
