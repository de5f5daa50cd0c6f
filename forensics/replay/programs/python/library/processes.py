"""Starting other programs. A `Popen` is replayed when it is first waited for, or else when the script ends."""

from dataclasses import dataclass, replace
from functools import partial

from forensics.replay.process import Process
from forensics.replay.programs.children import system_code
from forensics.replay.programs.python.errors import Raised, exception
from forensics.replay.programs.python.library.files import handle_of, in_memory, read_all, write_to
from forensics.replay.programs.python.machine import Call, Library, Machine, under
from forensics.replay.programs.python.values import (
    Items,
    Named,
    Table,
    Thing,
    Value,
    derived,
    is_unknown,
    text_of,
    truth,
)
from forensics.replay.programs.selections import note_listing
from forensics.replay.status import FAILED_CODE, Odds, Status
from forensics.replay.streams import Errors, Sink, Stream
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import describe

_PIPE, _NOWHERE, _STDOUT = (Named(f"subprocess.{name}") for name in ("PIPE", "DEVNULL", "STDOUT"))


@dataclass(slots=True)
class Child:
    call: Call
    status: Status | None = None
    output: str | None = None
    feed: Thing | None = None  # what the script writes to it
    succeeded: bool | None = None


def _start(machine: Machine, child: Child, given: Value = None) -> Status:
    if child.status is not None:
        return child.status
    call, named = child.call, child.call.named
    machine.open_files.flush()
    machine.risks += 1
    source = given if given is not None else named.get("input", child.feed or named.get("stdin"))
    stdin = (
        machine.context.stdin if source is None else Stream.of("" if source == _NOWHERE else read_all(machine, source))
    )
    out, err = (_PIPE if truth(named.get("capture_output")) else named.get(name) for name in ("stdout", "stderr"))
    stdout = machine.context.stdout if out is None else Stream() if out == _PIPE else Sink()
    errors = machine.context.errors if err is None or (err == _STDOUT and out is None) else Errors.HIDDEN
    errors = Errors.FILTERED if _PIPE in (out, err) and err not in (None, _NOWHERE) else errors
    env = named.get("env")
    added = {text_of(key): text_of(each) for key, each in env.items() if key} if isinstance(env, Table) else {}
    cwd = machine.context.cwd
    if named.get("cwd") is not None:
        cwd = machine.actor().files.path(text_of(named["cwd"])) or derived(named["cwd"])
    context = replace(machine.context, cwd=cwd, env={**machine.context.env, **added}, stdin=stdin, stdout=stdout)
    machine.process.flush()
    child.status = _launch(Process(machine.run, replace(context, errors=errors), machine.process.name), call)
    child.output = stdout.text if out == _PIPE else None
    note_listing(machine.process, child.output or "")
    if handle_of(out):
        write_to(machine, out, stdout.text)
    return child.status


def _launch(actor: Process, call: Call) -> Status:
    command, machine = call.arg(0, "args cmd command"), call.machine
    words = machine.members(command) if isinstance(command, Items | tuple) else Items([command])
    argv = [text_of(each) for each in words] or [""]
    with machine.guessing(words.doubtful), perhaps_if(actor.run, words.doubtful):
        if not truth(call.named.get("shell")) or (call.method == "getoutput" and len(argv) > 1):
            return actor.launch(argv)
        if is_unknown(argv[0]):
            actor.run.note_downloads(argv[0])
            return actor.launch(argv)
        return actor.interpret(replace(system_code(actor, argv[0]), arguments=argv[2:]), describe(machine.argv[0]))


def _code(machine: Machine, child: Child) -> Value:
    status = _start(machine, child)
    if child.succeeded is None:
        child.succeeded = machine.settle(status)
    if child.succeeded is None:
        return derived()
    return 0 if child.succeeded else (not status.ok and status.code) or FAILED_CODE


def _check(machine: Machine, child: Child) -> None:
    shown, status = machine.crashes.here(), _start(machine, child)
    if shown and shown.error in ("CalledProcessError", "TimeoutExpired") and not machine.loops:
        machine.run.doubt(status.effects)
        raise Raised(exception(shown.error, shown.message))
    if machine.process.witnessed and not shown and not machine.handles("CalledProcessError"):
        machine.run.decide(replace(status, ok=True, odds=Odds.SURE))
    elif _code(machine, child) != 0 and child.succeeded is False:
        raise Raised(exception("CalledProcessError", derived(child.call.arg(0))))


def _run(call: Call) -> Value:
    machine, method = call.machine, call.method
    in_shell = {"shell": True} if method in ("system", "popen", "getoutput", "getstatusoutput") else {}
    piped = {"stdout": _PIPE} if method in ("check_output", "popen", "getoutput", "getstatusoutput") else {}
    child = Child(replace(call, named={**call.named, **in_shell, **piped}))
    shown = machine.crashes.here()
    program = text_of(next(iter(machine.members(call.arg(0))), "")) if isinstance(call.arg(0), Items) else call.text(0)
    if shown and shown.error in ("FileNotFoundError", "PermissionError") and shown.message.endswith(f"'{program}'"):
        raise Raised(exception(shown.error, shown.message))
    if method == "Popen" and call.named.get("stdin") == _PIPE:
        child.feed = in_memory()
        machine.at_exit.append(partial(_start, machine, child))
        return Thing("child", {"stdin": child.feed}, state=child)
    _start(machine, child)
    if method.startswith("check_") or truth(call.named.get("check")):
        _check(machine, child)
    if method in ("run", "Popen"):
        return Thing("child", {"args": call.arg(0), "*": None}, state=child)
    if method == "popen":
        return in_memory(child.output or "")
    if method.startswith("get"):
        output = (child.output or "").removesuffix("\n")
        return output if method == "getoutput" else (_code(machine, child), output)
    return child.output if method == "check_output" else _code(machine, child) if shown is None else derived()


def _output(call: Call) -> Value:
    child: Child = call.args[0].state
    _start(call.machine, child)
    return in_memory(child.output or "") if child.call.method == "Popen" else child.output


def _communicate(call: Call) -> Value:
    _start(call.machine, call.args[0].state, call.arg(1, "input"))
    return call.args[0].state.output, derived()


def _start_async(call: Call) -> Value:
    in_shell = call.method.endswith("shell")
    command = call.arg(0) if in_shell else Items(call.args)
    return _run(Call(call.machine, "subprocess.Popen", [command], {**call.named, "shell": in_shell}))


def _replace_process(call: Call) -> None:
    rest = list(call.machine.members(call.arg(1))) if call.method.startswith("execv") else list(call.args[1:])
    child = Child(Call(call.machine, call.name, [Items([call.arg(0), *rest[1:]])]))
    raise Raised(exception("SystemExit", code=_code(call.machine, child)))


FUNCTIONS: Library = {
    **under("subprocess", "run call check_call check_output Popen getoutput getstatusoutput", _run),
    **under("os", "system popen", _run),
    **under("os", "execv execvp execl execlp", _replace_process),
    **under("asyncio", "create_subprocess_shell create_subprocess_exec", _start_async),
    "child.communicate": _communicate,
    **under("child", "wait poll __exit__", lambda call: _code(call.machine, call.args[0].state)),
    "child.check_returncode": lambda call: _check(call.machine, call.args[0].state),
}
PROPERTIES: Library = {
    "child.stdout": _output,
    "child.returncode": lambda call: _code(call.machine, call.args[0].state),
}
