"""`sys`, the environment, and the files that fill it."""

import re

from forensics.replay import environment
from forensics.replay.env_files import parse_dotenv
from forensics.replay.programs.python.errors import Raised, exception
from forensics.replay.programs.python.library import access
from forensics.replay.programs.python.machine import Call, Library, under
from forensics.replay.programs.python.values import Named, Table, Thing, Value, derived, is_unknown, text_of, truth
from forensics.replay.status import Odds
from forensics.world.values import is_known
from parsers import paths

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")


def _exit(call: Call) -> None:
    raise Raised(exception("SystemExit", call.text(0), call.arg(0)))


def _variable(call: Call, name: str, *, asks: bool) -> Value:
    """With `asks`, the script allows for its being unset."""
    machine, env = call.machine, call.machine.context.env
    if not is_known(name):
        return derived(environment.listing(env))
    value = machine.actor().getenv(name)
    if asks and is_unknown(value) and name not in env and environment.SOURCED not in env:
        return value if environment.is_inherited(machine.run, name) else None
    return value


def _get(call: Call) -> Value:
    key, default = (call.arg(at + call.name.startswith("environ."), name) for at, name in enumerate(("key", "default")))
    value = _variable(call, text_of(key), asks=default is not None)
    if call.method == "pop" or (call.method == "setdefault" and value is None):
        call.machine.setenv(text_of(key), None if call.method == "pop" else text_of(default))
    return default if value is None else value


def _item(call: Call) -> Value:
    shown = call.machine.crashes.here()
    missing = shown and shown.error == "KeyError" and shown.message == repr(call.text(1))
    value = None if missing else _variable(call, call.text(1), asks=False)
    return call.machine.error("KeyError") if value is None else value


def _copy(call: Call) -> Table:
    env = call.machine.context.env
    table = Table((name, value) for name, value in env.items() if value is not None and name[0] != "=")
    table.rest = environment.listing({name: value for name, value in env.items() if name[0] == "="}).strip()
    return table


def _view(call: Call) -> Value:
    return call.machine.call(Named(f"dict.{call.method.replace('__iter__', 'keys')}"), _copy(call))


def _update(call: Call) -> None:
    given = call.machine.call(Named("builtins.dict"), *call.args[1:2], named=call.named)
    _export(call, given, override=True)


def _export(call: Call, settings: Table, *, override: bool) -> None:
    machine = call.machine
    if settings.rest:
        machine.setenv(environment.SOURCED, (machine.context.env.get(environment.SOURCED) or "") + settings.rest)
    for name, value in machine.charged(settings).items():
        if name and is_known(text_of(name)) and (override or name not in machine.context.env):
            machine.setenv(text_of(name), text_of(value))


def _set(call: Call) -> None:
    settings = Table()
    call.machine.call(Named("dict.__setitem__"), settings, call.arg(1), call.arg(2))
    _export(call, settings, override=True)


def _dotenv(call: Call) -> Value:
    text = access.read(call.machine, call.text(0, "dotenv_path") or ".env", quiet=True)
    settings = Table(parse_dotenv(text))
    settings.rest = "" if is_known(text) else derived(text, intact=True)
    if call.method == "dotenv_values":
        return settings
    _export(call, settings, override=bool(truth(call.named.get("override"))))
    return True


def _set_key(call: Call) -> None:
    old = access.read(call.machine, call.text(0), quiet=True)
    access.write(call.machine, call.text(0), derived(old, *call.args[1:], intact=True))


def _expand_variables(call: Call) -> str:
    return _VARIABLE.sub(lambda match: _variable(call, match[1] or match[2], asks=False) or match[0], call.text(0))


def _platform(call: Call) -> str:
    cwd = call.machine.context.cwd
    if call.name == "os.name":
        return "nt" if paths.is_windows(cwd) else "posix"
    return "win32" if paths.is_windows(cwd) else "darwin" if call.machine.run.world.macos else "linux"


def _sleep(call: Call) -> None:
    call.machine.run.may_stop(Odds.UNKNOWN)


def _environ(call: Call) -> Thing:
    return Thing("environ", text=environment.listing(call.machine.context.env))


FUNCTIONS: Library = {
    **dict.fromkeys(["sys.exit", "builtins.exit", "builtins.quit", "os._exit"], _exit),
    "os.getenv": _get,
    **under("environ", "get pop setdefault", _get),
    "environ.__getitem__": _item,
    "environ.__setitem__": _set,
    "environ.__contains__": lambda call: _variable(call, call.text(1), asks=True) is not None,
    "environ.copy": _copy,
    "environ.update": _update,
    **under("environ", "keys values items __iter__", _view),
    **under("dotenv", "load_dotenv dotenv_values", _dotenv),
    **under("dotenv", "set_key unset_key", _set_key),
    "dotenv.find_dotenv": lambda call: call.text(0, "filename", ".env"),
    "os.path.expandvars": _expand_variables,
    "time.sleep": _sleep,
}
PROPERTIES: Library = {
    "os.environ": _environ,
    "sys.argv": lambda call: call.machine.argv,
    "sys.path": lambda call: call.machine.search_path,
    "sys.executable": lambda call: "python3",
    **dict.fromkeys(["sys.platform", "os.name"], _platform),
    "typing.TYPE_CHECKING": lambda call: False,
}
