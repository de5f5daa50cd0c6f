"""The module `child_process`."""

from dataclasses import replace
from functools import partial

from forensics.replay.programs.arguments import working_folder
from forensics.replay.programs.children import system_code
from forensics.replay.programs.node.runtime import Runtime, failure, nothing, stream
from forensics.replay.programs.node.values import callback_in, from_script, option, text_of, to_script
from forensics.replay.programs.selections import note_listing
from forensics.replay.streams import Errors, Stream
from parsers.languages.javascript import UNDEFINED, HostObject, Machine, Perhaps, Unknown, Value, truth


def child_process(runtime: Runtime) -> HostObject:
    members = {
        "execSync": partial(_checked, runtime, shell=True),
        "execFileSync": partial(_checked, runtime, shell=False),
        "exec": partial(_calling_back, runtime, shell=True),
        "execFile": partial(_calling_back, runtime, shell=False),
        "spawnSync": partial(_spawn_and_wait, runtime),
        "spawn": partial(_spawn, runtime),
    }
    return runtime.module("child_process", members)


def _start(
    runtime: Runtime, run: Machine, given: tuple[Value, ...], *, shell: bool, relays: bool
) -> tuple[bool, Value]:
    """Whether it succeeded, and what it printed. The synchronous `exec` functions `relay` its errors."""
    command, *rest = given or [UNDEFINED]
    listed = run.elements(rest.pop(0)) if rest and isinstance(rest[0], list | Unknown) and not shell else []
    argv = [text_of(run, each.value if isinstance(each, Perhaps) else each) for each in (command, *listed)]
    options = next((each for each in rest if isinstance(each, dict)), {})
    stdio = options.get("stdio", UNDEFINED)
    inherits = stdio == "inherit" or (isinstance(stdio, list) and stdio[1:2] == ["inherit"])
    stdout, typed = Stream(), options.get("input", "")
    with runtime.acting(run) as process:
        folder = text_of(run, options["cwd"]) if truth(option(options, "cwd")) is not False else "."
        context = process.child_context(
            cwd=working_folder(process, folder),
            env=runtime.env.for_child(options.get("env")),
            stdin=None if inherits else Stream.of(from_script(typed)),
            stdout=None if inherits else stdout,
        )
        shown = inherits or (relays and stdio is UNDEFINED)
        context = replace(context, errors=runtime.process.context.errors if shown else Errors.FILTERED)
        if shell or truth(option(options, "shell")):
            status = process.interpret(system_code(process, " ".join(argv)), context=context)
        else:
            process.context = context
            status = process.launch(argv)
        if relays and process.witnessed and not runtime.may_catch(run) and "Command failed" not in process.output:
            process.run.settle(status, ok=(ok := True))
        else:
            ok = process.run.decide(status)
    note_listing(process, stdout.text)
    return ok, to_script(stdout.text)


def _checked(runtime: Runtime, run: Machine, *given: Value, shell: bool) -> Value:
    ok, output = _start(runtime, run, given, shell=shell, relays=True)
    if not ok:
        error = failure("ERR_CHILD_FAILED")
        error.value |= {"stdout": output, "stderr": Unknown(kind="string"), "status": Unknown(kind="number")}
        raise error
    return output


def _calling_back(runtime: Runtime, run: Machine, *given: Value, shell: bool) -> Value:
    ok, output = _start(runtime, run, given, shell=shell, relays=False)
    if callback := callback_in(given):
        run.call(callback, None if ok else failure("ERR_CHILD_FAILED").value, output, Unknown(kind="string"))
    return HostObject({"stdout": stream(output)})


def _spawn_and_wait(runtime: Runtime, run: Machine, *given: Value) -> Value:
    ok, output = _start(runtime, run, given, shell=False, relays=False)
    return {"status": 0 if ok else 1, "stdout": output, "stderr": Unknown(kind="string"), "signal": None}


def _spawn(runtime: Runtime, run: Machine, *given: Value) -> Value:
    ok, output = _start(runtime, run, given, shell=False, relays=False)

    def on(run: Machine, event: Value = UNDEFINED, callback: Value = None, *_: Value) -> Value:
        if event in ("close", "exit") and callable(callback):
            run.call(callback, 0 if ok else 1)
        return child

    streams = {"stdout": stream(output), "stderr": stream(Unknown(kind="string"))}
    child = HostObject({**streams, "on": on, "once": on, "unref": nothing})
    return child
