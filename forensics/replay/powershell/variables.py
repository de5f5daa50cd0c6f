"""Reading and assigning variables: scopes, `$env:`, and those that PowerShell keeps for itself."""

from forensics.model import Cause
from forensics.replay import environment
from forensics.replay.powershell.casts import cast
from forensics.replay.powershell.shell import Scope, ScriptError, Shell
from forensics.replay.powershell.values import Object, Table, Value, to_text
from forensics.replay.status import FAILED_CODE, Status
from forensics.world.values import describe, unknown
from parsers import paths

_READ_ONLY = {"home", "pid", "host", "pshome", "true", "false", "error", "executioncontext", "shellid", "psedition"}
_READ_ONLY_SINCE_6 = {"iswindows", "islinux", "ismacos", "iscoreclr"}
_NOT_KNOWN = {"pid", "host", "pshome", "profile", "error", "executioncontext", "psculture", "psstyle", "outputencoding"}


def read(shell: Shell, spelling: str) -> Value:
    qualifier, _, name = spelling.lower().rpartition(":")
    if qualifier == "env":
        return shell.getenv(spelling[4:])
    if qualifier == "using" and shell.caller:
        return read(shell.caller, name)
    if qualifier in ("global", "script", "local"):
        scope: Scope | None = _scope(shell, qualifier)
    else:
        scope = shell.scope_of(name)
    for holder in [scope] if scope else shell.scopes[:1]:
        shell.causes += holder.causes.get(name, ())
    return scope.variables[name] if scope and name in scope.variables else _automatic(shell, name)


def assign(shell: Shell, spelling: str, value: Value, declared: str = "") -> None:
    qualifier, _, name = spelling.lower().rpartition(":")
    if qualifier == "env":
        shell.setenv(spelling[4:], to_text(value))
    elif name in _READ_ONLY or (name in _READ_ONLY_SINCE_6 and not shell.legacy):
        kept = describe(to_text(_automatic(shell, name)))
        text = f"`${name.upper()}` is read-only, so assigning to `${spelling}` failed and it still held `{kept}`."
        shell.scopes[0].causes[name] = (Cause(code="read-only-variable", text=text),)
        raise ScriptError(f"Cannot overwrite variable {name.upper()} because it is read-only or constant.")
    elif name != "null":
        scope = _scope(shell, qualifier)
        if declared := declared or scope.types.get(name, ""):
            value, scope.types[name] = cast(declared, value), declared
        scope.variables[name], scope.causes[name] = value, tuple(dict.fromkeys(shell.causes))
        environment.note_assignment(shell.run, f"${name}")


def exit_code(shell: Shell, status: Status) -> Value:
    return 0 if shell.run.decide(status) else FAILED_CODE if status.code is None else status.code


def location(shell: Shell, text: str, *, doubtful: bool = False) -> Object:
    properties, shown = Table({"Path": text, "ProviderPath": text}), shell.newline.join(["", "Path", "----", text, ""])
    return Object("Management.Automation.PathInfo", properties, text=text, shown=shown, doubtful=doubtful)


def _scope(shell: Shell, qualifier: str) -> Scope:
    if qualifier == "script":
        return next(scope for scope in reversed(shell.scopes) if scope.is_script)
    return shell.scopes[0 if qualifier == "global" else -1]


def _automatic(shell: Shell, name: str) -> Value:
    match name:
        case "true" | "false":
            return name == "true"
        case "?":
            shell.last = Status(shell.run.decide(shell.last))
            return shell.last.ok
        case "lastexitcode" if (status := shell.last_native) is not None:
            code = exit_code(shell, status)
            shell.last_native = Status(code == 0, code=status.code)
            return code
        case "home":
            return shell.home() or unknown("$HOME")
        case "pwd":
            return location(shell, paths.native(shell.cwd))
        case "psitem":
            return shell.variable("_")
        case "psscriptroot":
            return shell.file and paths.native(paths.parent(shell.file))
        case "pscommandpath":
            return shell.file and paths.native(shell.file)
        case "myinvocation":
            path = shell.file and paths.native(shell.file)
            command = Table({"Path": path, "Definition": path, "Source": path, "Name": paths.basename(shell.file)})
            return Object("InvocationInfo", Table({"MyCommand": Object("CommandInfo", command)}))
        case "iswindows" if not shell.legacy:
            return shell.windows
        case "islinux" | "ismacos" if not shell.legacy:
            return not shell.windows and (shell.run.scene.home or "").startswith("/Users/") == (name == "ismacos")
        case "psversiontable":
            version = Object("Version", Table({"Major": 5 if shell.legacy else 7}), text=unknown("a version"))
            return Object("PSVersionHashTable", Table({"PSVersion": version}))
        case "psdefaultparametervalues":
            return shell.scopes[0].variables.setdefault(name, Table())
        case "erroractionpreference":
            return "Continue"
        case "null" | "_" | "args" | "lastexitcode":
            return None
    if name in _NOT_KNOWN or shell.sourced:
        return unknown(f"${name}")
    if shell.strict and not name.endswith("preference"):
        raise ScriptError(f"The variable '${name}' cannot be retrieved because it has not been set.")
    return None
