"""The drives that hold no files: `Env:`, `Variable:`, the registry and the rest."""

from forensics.replay import environment
from forensics.replay.powershell.invocation import Invocation
from forensics.replay.powershell.values import Object, Table, Value, to_text
from forensics.replay.powershell.wildcards import has_wildcard, is_like
from forensics.replay.status import UNDECIDED
from forensics.world.values import is_known, unknown

_OF_THE_SESSION = ("variable", "function", "alias")


def get_items(call: Invocation, drive: str, name: str) -> list[Value]:
    if drive != "env":
        return [unknown(f"what is in {drive}:")]
    if name and is_known(name) and not has_wildcard(name):
        value = call.shell.getenv(name)
        if value is None:
            call.error(f"Cannot find path 'Env:{name}' because it does not exist.")
        return [] if value is None else [_entry(name, value)]
    env, pattern = call.shell.env, name if name and is_known(name) else "*"
    found: list[Value] = [
        _entry(key, value) for key, value in env.items() if value and key[0] != "=" and is_like(key, pattern)
    ]
    if inherited := environment.listing({key: value for key, value in env.items() if key[0] == "="}).strip():
        value = inherited if pattern == "*" else unknown("some of the environment", inherited)
        found.append(_entry(unknown("a variable's name"), value, doubtful=True))
    return found


def _entry(name: str, value: str, *, doubtful: bool = False) -> Object:
    properties = Table({"Name": name, "Value": value, "Key": name, "PSPath": f"Env:{name}"})
    shown = unknown("a table of variables", f"{name}={value}", intact=True)
    return Object("Collections.DictionaryEntry", properties, shown=shown, complete=True, doubtful=doubtful)


def get_value(call: Invocation, drive: str, name: str) -> list[Value]:
    return [each.get("Value") if isinstance(each, Object) else each for each in get_items(call, drive, name)]


def set_value(call: Invocation, drive: str, name: str, value: Value) -> None:
    """None removes it."""
    if call.what_if:
        return
    if drive == "env" and is_known(name):
        for each in [key for key in call.shell.env if is_like(key, name)] if has_wildcard(name) else [name]:
            call.shell.setenv(each, to_text(value))
    elif drive == "variable":
        (call.shell.scope_of(name) or call.shell.scopes[-1]).variables[name] = value
    elif drive not in _OF_THE_SESSION:
        call.run.unresolved(f"a change in {drive.upper()}: by {call.name}")


def has(call: Invocation, drive: str, name: str) -> bool:
    if drive == "variable" and call.shell.scope_of(name):
        return True
    if drive != "env" or has_wildcard(name) or not is_known(name):
        return call.run.decide(UNDECIDED)
    name = name.upper() if call.shell.windows else name
    return bool(call.shell.env[name]) if name in call.shell.env else environment.is_inherited(call.run, name)
