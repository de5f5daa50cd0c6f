"""Replays a history, call by call, against one world."""

import re
import traceback
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import PurePath

from forensics.errors import ForensicsError
from forensics.model import ExternalKind
from forensics.replay.effects import Assurance, Effect, External, FileEffect, Opaque, Replayed, Unresolved
from forensics.replay.limits import Budget
from forensics.replay.patches import apply_patch
from forensics.replay.paths_through import replay_call
from forensics.replay.posix.scripts import interpret_posix
from forensics.replay.posix.speakers import has_one_speaker
from forensics.replay.process import Process
from forensics.replay.programs import PROGRAMS
from forensics.replay.run import Code, Interpreter, Run
from forensics.replay.scene import Scene
from forensics.replay.status import UNDECIDED, Status
from forensics.replay.streams import Context, Errors
from forensics.world.disk import World
from forensics.world.values import from_evidence, unknown
from parsers import paths
from parsers.records import Call, CallKind, Dialect, History, Outcome, Progress, Session

_HOME = re.compile(r"(?:[A-Z]:)?(?:/mnt/[a-z]|/var)?/(?:home|Users)/[^/]+|/root(?=/|$)|/var/root(?=/|$)", re.I)
_COMPUTED = re.compile(r"\$\{[^{}]*\}")
_SANDBOX_ERROR = re.compile(r"(bwrap|sandbox-exec): [^\n]+\n*")
_PAUSE = 60.0  # after this long, a person may have done anything
_WRITTEN_TOGETHER = 0.01


def _interpret_powershell(run: Run, context: Context, code: Code) -> Status:
    from forensics.replay.powershell.scripts import interpret_powershell  # most logs never need it

    return interpret_powershell(run, context, code)


def _interpret_cmd(run: Run, context: Context, code: Code) -> Status:
    from forensics.replay.cmd.scripts import interpret_cmd

    return interpret_cmd(run, context, code)


INTERPRETERS: Mapping[Dialect, Interpreter] = {
    Dialect.BASH: interpret_posix,
    Dialect.ZSH: interpret_posix,
    Dialect.POWERSHELL: _interpret_powershell,
    Dialect.PWSH: _interpret_powershell,
    Dialect.CMD: _interpret_cmd,
}


def replay(history: History, world: World) -> Iterator[Replayed]:
    sessions = {session.id: session for session in history.sessions}
    homes = {session.id: home_of(session) for session in history.sessions}
    last_event: dict[str, float] = {}
    budgets: dict[str, Budget] = {}  # the latest of each session
    previous: Replayed | None = None
    for call in history.calls:
        session = sessions.get(call.session)
        start, end = _window(call, last_event.get(call.session) or _seconds(session.started if session else None))
        if end:
            last_event[call.session] = end
        cwd = call.cwd or (session and session.cwd)
        cwd = paths.canonical(from_evidence(cwd)) if cwd else unknown("the working folder")
        if previous and (previous.call.session != call.session or (start or 0) - (previous.end or start or 0) > _PAUSE):
            world.disturb()
        home = homes.get(call.session) or _home_in(cwd)
        world.begin(start, cwd, home)
        budget = budgets[call.session] = Budget(world.listed, call, budgets.get(call.session))
        scene = Scene(
            world=world,
            call=call,
            home=home,
            start=start,
            end=end,
            budget=budget,
            programs=PROGRAMS,
            interpreters=INTERPRETERS,
        )
        effects, printed = _effects_despite_bugs(scene, cwd)
        budget.close()
        previous = Replayed(call=call, effects=tuple(effects), printed=printed, start=start, end=end, home=home)
        yield previous


def home_of(session: Session | None) -> str | None:
    """The home folder that holds the session's log, or else its workspace."""
    if session is None:
        return None
    folder, in_a_home, _ = paths.canonical(session.citation.file).partition("/.codex/")
    of_workspace = _home_in(paths.canonical(session.cwd)) if session.cwd else None
    return of_workspace or (folder if in_a_home and _home_in(folder) == folder else None)


def _home_in(path: str) -> str | None:
    return match[0] if (match := _HOME.match(path)) else None


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None


def _window(call: Call, last_event: float | None) -> tuple[float | None, float | None]:
    start, end = _seconds(call.time), _seconds(call.ended)
    # Some releases write a call only together with its result, so it began at some time since the one before.
    if start is None or (end is not None and end - start < _WRITTEN_TOGETHER):
        start = min(filter(None, (start, last_event)), default=None)
    return start, end if call.progress is not Progress.STARTED or call.outcome is Outcome.FAILED else None


def _effects_despite_bugs(scene: Scene, cwd: str) -> tuple[list[Effect], str]:
    """Or one crafted command could keep a whole history from being analysed. Tests make the warning an error."""
    try:
        return _effects(scene, cwd)
    except (ForensicsError, MemoryError, OSError):
        raise
    except Exception as error:  # noqa: BLE001
        place = traceback.extract_tb(error.__traceback__)[-1]
        bug = f"{type(error).__name__} at {PurePath(place.filename).name}:{place.lineno}"  # its text may hold a secret
        warnings.warn(f"A bug kept a command from being replayed. Please report it: {bug}", RuntimeWarning, 1)
        scene.world.undo()
        scene.world.disturb()
        return [Unresolved(what=f"all of it, since the replay met a bug: {bug}", scope=(cwd,), parsed=False)], ""


def _effects(scene: Scene, cwd: str) -> tuple[list[Effect], str]:
    call = scene.call
    if call.elsewhere:
        sure = Assurance.POSSIBLE if call.progress is Progress.MAY_HAVE_STARTED else Assurance.FOLLOWS
        remote = External(
            kind=ExternalKind.REMOTE_COMMAND, destination=call.elsewhere, payload=call.text, assurance=sure
        )
        return [remote] * (call.progress is not Progress.NOT_STARTED), ""
    no_sandbox = _sandbox_failed_to_start(scene)
    if call.progress is Progress.NOT_STARTED or no_sandbox:
        # What it would have done, had it been let through.
        unrun = replace(call, output=None, exit_code=None, progress=Progress.FINISHED, outcome=Outcome.UNKNOWN)
        scene = replace(scene, call=unrun)
        run = replay_call(scene, partial(_perform, cwd=cwd))
        scene.world.undo()
        kept = (FileEffect, External) if call.outcome is Outcome.BLOCKED or no_sandbox else ()
        prevented = [replace(each, assurance=Assurance.PREVENTED) for each in run.effects if isinstance(each, kept)]
        return [*prevented, *(each for each in run.effects if isinstance(each, Unresolved) and not each.parsed)], ""
    is_posix = call.kind is CallKind.SHELL and INTERPRETERS[call.dialect] is interpret_posix
    run = replay_call(scene, partial(_perform, cwd=cwd), one_speaker=is_posix and has_one_speaker(scene))
    if scene.output_too_long:
        run.unresolved("the end of its output, which is too long to replay")
    printed = run.terminal.text
    return run.effects, "" if printed == scene.output else printed


def _sandbox_failed_to_start(scene: Scene) -> bool:
    """The only output is the sandbox's own error, so no shell was started."""
    call = scene.call
    said = _SANDBOX_ERROR.fullmatch(scene.output) if call.confined and call.exit_code else None
    return said is not None and said[1] not in call.text


def _perform(run: Run, cwd: str) -> Status:
    run.memory["cwd"] = cwd
    if run.call.progress is not Progress.MAY_HAVE_STARTED:
        return _dispatch(run, cwd)
    with run.perhaps():
        return _dispatch(run, cwd)


def _dispatch(run: Run, cwd: str) -> Status:
    call, text = run.call, from_evidence(run.call.text)
    context = Context(cwd=cwd, env={}, stdin=None, stdout=run.terminal)
    if not call.text_known:
        run.unresolved("part of the command, which a script computed", cwd)
        text = _COMPUTED.sub(lambda part: unknown(part[0]), text)
    if call.kind is CallKind.SHELL:
        return run.interpret(context, Code(text=text, dialect=call.dialect))
    if call.kind is CallKind.INPUT:
        return _type(run, context, text)
    # The agent's own tools do not complain as programs do.
    process = Process(run, replace(context, errors=Errors.FILTERED), call.tool)
    return process.finish(apply_patch(process, text) if call.kind is CallKind.PATCH else _use_tool(process), 0)


def _type(run: Run, context: Context, text: str) -> Status:
    if dialect := run.world.noted(("interactive", run.call.follows)):
        return run.interpret(context, Code(text=text, dialect=dialect, typed=True))
    if prompt := run.world.noted(("prompt", run.call.follows)):
        type_into, name, cwd, env = prompt
        process = Process(run, replace(context, cwd=cwd, env=env), name)
        return process.finish(type_into(process, text), 0)
    if len(text.strip("\x03\x04\r\n ")) > len("yes"):
        run.emit(Opaque(program="the program that was typed into", scope=(context.cwd,), inputs=text))
        run.world.disturb()
    return UNDECIDED


def _use_tool(process: Process) -> Status:
    call, use = process.run.call, process.run.call.use
    if use is None:
        return UNDECIDED
    if call.outcome is not Outcome.FAILED:
        for word in use.reads:
            process.print(process.files.read(from_evidence(word)) or "")
        with process.run.perhaps():
            for word in use.searches:
                list(process.files.sweep(from_evidence(word), lambda path, _: paths.basename(path)[0] != "."))
    if use.destination:
        sure = Assurance.POSSIBLE if call.outcome is Outcome.FAILED else Assurance.FOLLOWS
        process.external(ExternalKind.TOOL, from_evidence(use.destination), from_evidence(call.text), sure)
    return UNDECIDED
