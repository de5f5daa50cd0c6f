"""The variables that a command inherits, which the log does not record."""

import re
from collections.abc import Mapping

from forensics.replay.run import Run
from forensics.replay.status import Odds, Status
from forensics.world.values import Origin, OriginKind, origins_of, unknown
from parsers import paths

_ALWAYS_SET = frozenset(["PATH", "SHELL", "LANG", "TERM", "HOSTNAME", "HOME", "USER", "LOGNAME", "OSTYPE"])
_CREDENTIAL_NAME = re.compile(r"TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH|_URL$|_DSN$|_PAT$")

# Where a standard installation of Windows has them. `~` is the home folder.
_WINDOWS = {
    "APPDATA": r"~\AppData\Roaming",
    "LOCALAPPDATA": r"~\AppData\Local",
    **dict.fromkeys(["TEMP", "TMP"], r"~\AppData\Local\Temp"),
    **dict.fromkeys(["SYSTEMROOT", "WINDIR"], r"C:\Windows"),
    **dict.fromkeys(["PROGRAMDATA", "ALLUSERSPROFILE"], r"C:\ProgramData"),
    **dict.fromkeys(["PROGRAMFILES", "PROGRAMW6432"], r"C:\Program Files"),
    "PROGRAMFILES(X86)": r"C:\Program Files (x86)",
    "PUBLIC": r"C:\Users\Public",
    "COMSPEC": r"C:\Windows\system32\cmd.exe",
    "SYSTEMDRIVE": "C:",
    "OS": "Windows_NT",
}
_SET_ON_WINDOWS = frozenset(
    """COMPUTERNAME HOMEDRIVE HOMEPATH NUMBER_OF_PROCESSORS PATH PATHEXT PROCESSOR_ARCHITECTURE PSMODULEPATH USERDOMAIN
    USERNAME USERPROFILE""".split()  # noqa: SIM905
).union(_WINDOWS)

# Keys of an environment that no variable can have.
SOURCED = "=sourced"  # text that set variables whose names are not known, as a value
CLEARED = "=cleared"  # nothing is inherited, as after `env -i`


def look_up(run: Run, env: Mapping[str, str | None], name: str, *, exact_case: bool = False) -> str | None:
    """A variable's value, or None if it is not set. On Windows its name ignores case, except in a POSIX shell."""
    if name in env:
        return env[name]
    if run.world.windows and not exact_case:
        name = name.upper()
        if spellings := [each for each in env if each.upper() == name]:
            return env[spellings[-1]]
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
    if run.world.windows and (usual := _usual_on_windows(name, home)):
        return usual
    if not is_always_set(run, name) and (was_assigned_earlier(run, name) or not name.isupper()):
        is_there = _remembered(run, name, Status(False, Odds.LIKELY))
    else:
        is_there = run.memory.get(("inherited", name), True)
    return unknown(f"${name}", origins=[Origin(OriginKind.VARIABLE, name)]) if is_there else None


def is_inherited(run: Run, name: str) -> bool:
    """For a script that asks, as `${NAME:-default}` does. It seldom is, unless the name is a credential's."""
    if is_always_set(run, name):
        return True
    open_question = _CREDENTIAL_NAME.search(name) and not was_assigned_earlier(run, name)
    return _remembered(run, name, Status(True, Odds.UNKNOWN) if open_question else Status(False, Odds.LIKELY))


def is_always_set(run: Run, name: str) -> bool:
    return name in _ALWAYS_SET or (run.world.windows and name.upper() in _SET_ON_WINDOWS)


def _usual_on_windows(name: str, home: str | None) -> str | None:
    value = _WINDOWS.get(name)
    if not home or not paths.is_windows(home):
        return None if value and value[0] == "~" else value
    home = paths.native(home)
    return value.replace("~", home) if value else {"HOMEDRIVE": home[:2], "HOMEPATH": home[2:]}.get(name)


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
