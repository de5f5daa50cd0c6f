"""Programs that start another program."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from forensics.replay import environment
from forensics.replay.effects import Assurance, External, FileEffect
from forensics.replay.env_files import variables_in
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program, launch
from forensics.replay.programs.arguments import working_folder
from forensics.replay.programs.children import shell_code
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, SUCCESS, UNDECIDED, Status, likely
from forensics.replay.streams import Context, Errors, Sink, Stream
from forensics.world.values import is_known, unknown
from parsers.light import light

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_NOT_LET_IN = re.compile(
    r"password is required|terminal is required|no tty present|no new privileges|must be owned by uid 0"
    r"|effective uid is not 0|incorrect password|no password was provided|authentication (?:fail|required)"
    r"|must be run from a terminal|not permitted|unknown user|^su: sorry",
    re.I,
)
_TIMED_OUT = (124, 137)


@light
class _Wrapper:
    """It runs the rest of its command line as it is."""

    valued: str = ""
    own_operands: int = 0

    def __call__(self, process: Process) -> Status:
        options = parse_options(process.args, self.valued, in_order=True)
        if process.rejected_its_options:
            return FAILURE
        return _start(process, options.operands[self.own_operands :])


def _start(process: Process, argv: Sequence[str], context: Context | None = None) -> Status:
    if not argv:
        return process.prints_only()
    if any(argv[0] in complaint.operands for complaint in process.complaints):
        return FAILURE  # "nohup: failed to run command 'x'"
    with process.run.within():
        return launch(process.run, context or process.child_context(), argv)


def _shell(process: Process, text: str, context: Context | None = None) -> Status:
    return process.interpret(shell_code(text), context=context)


def _assignments(words: Sequence[str]) -> tuple[dict[str, str | None], list[str]]:
    count = next((index for index, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
    return {word.partition("=")[0]: word.partition("=")[2] for word in words[:count]}, list(words[count:])


def _folder(process: Process, word: str | None) -> str | None:
    return word and working_folder(process, word)


def _as_another_user(process: Process, context: Context, start: Callable[[Context], Status]) -> Status:
    """Where it was not let in, all that the command would have done was prevented."""
    run = process.run
    if not any(_NOT_LET_IN.search(complaint.line) for complaint in process.complaints):
        if context.errors is Errors.HIDDEN and not run.decide(UNDECIDED):
            return FAILURE
        return start(context)
    first, mark = len(run.effects), run.world.mark()
    start(replace(context, stdout=Sink(), errors=Errors.FILTERED))
    run.world.undo(mark)
    tried = [each for each in run.effects[first:] if isinstance(each, FileEffect | External)]
    run.effects[first:] = [replace(each, assurance=Assurance.PREVENTED) for each in tried]
    return FAILURE


def sudo(process: Process) -> Status:
    valued = "u user g group p prompt C close-from D chdir R chroot r role t type T command-timeout U other-user host"
    options = parse_options(process.args, valued, in_order=True)
    if options.has("l", "list", "v", "validate", "V", "K"):
        return process.prints_only()
    if options.has("e", "edit", "R", "chroot"):
        return process.opaque()
    if options.has("S", "stdin") and process.context.stdin:
        process.context.stdin.read_until("\n")
    env, argv = _assignments(options.operands)
    cwd = _folder(process, options.value("D", "chdir"))
    if options.has("i", "login"):
        cwd = unknown("the other user's home")
    if not argv and options.has("i", "login", "s", "shell"):
        argv = ["bash"]
    context = process.child_context(cwd=cwd, env=env)
    return _as_another_user(process, context, lambda context: _start(process, argv, context))


def su(process: Process) -> Status:
    options = parse_options(process.args, "c command s shell g group G u user")
    home = unknown("the other user's home")
    login = "-" in options.operands or options.has("l", "login")
    context = process.child_context(cwd=home if login else None, env={"HOME": home})
    text = options.value("c", "command")
    argv = options.operands if options.has("u", "user") else ["bash"] if text is None else ["bash", "-c", text]
    return _as_another_user(process, context, lambda context: _start(process, argv, context))


def env(process: Process) -> Status:
    valued = "u unset C chdir S split-string P a argv0"
    options = parse_options(process.args, valued, in_order=True)
    if split := options.values("S", "split-string"):
        try:
            inner = parse_options([*shlex.split(" ".join(split)), *options.operands], valued, in_order=True)
        except ValueError:
            return FAILURE
        options = replace(inner, given=options.given + inner.given)
    dash = options.operands[:1] == ["-"]
    assigned, argv = _assignments(options.operands[dash:])
    context = process.child_context(cwd=_folder(process, options.value("C", "chdir")))
    kept = {environment.CLEARED: ""} if dash or options.has("i", "ignore-environment") else context.env
    variables = {**kept, **dict.fromkeys(options.values("u", "unset")), **assigned}
    if argv:
        return _start(process, argv, replace(context, env=variables))
    process.print(environment.listing(variables))
    return SUCCESS


def printenv(process: Process) -> Status:
    names = parse_options(process.args).operands
    if not names:
        process.print(environment.listing(process.context.env))
        return SUCCESS
    values = [process.getenv(name) if is_known(name) else environment.listing(process.context.env) for name in names]
    process.print("".join(f"{value}\n" for value in values if value is not None))
    if None in values:
        return likely(False)
    return SUCCESS if all(name in process.context.env for name in names) else UNDECIDED


def timeout(process: Process) -> Status:
    first = len(process.run.effects)
    status = _Wrapper("s signal k kill-after", own_operands=1)(process)
    if process.run.call.exit_code in _TIMED_OUT and not process.run.decide(UNDECIDED):
        process.run.doubt(range(first, len(process.run.effects)))
        return Status(False, code=_TIMED_OUT[0])
    return status


def watch(process: Process) -> Status:
    options = parse_options(process.args, "n interval q equexit", attached="d", in_order=True)
    output = Stream()
    context = process.child_context(stdout=output)
    if options.has("x", "exec"):
        _start(process, options.operands, context)
    else:
        _shell(process, " ".join(options.operands), context)
    process.print(unknown("the screen of watch", output.text))
    return UNDECIDED


def flock(process: Process) -> Status:
    options = parse_options(process.args, "w wait timeout E conflict-exit-code", in_order=True)
    argv = options.operands[1:]
    if not argv:
        return LIKELY_SUCCESS
    if options.has("n", "nb", "nonblock", "w", "wait", "timeout") and not process.run.decide(LIKELY_SUCCESS):
        return FAILURE
    return _shell(process, " ".join(argv[1:2])) if argv[0] in ("-c", "--command") else _start(process, argv)


def script(process: Process) -> Status:
    """util-linux takes `-c TEXT FILE`, and BSD `FILE COMMAND...`."""
    valued = "c command O log-out I log-in B log-io T log-timing E echo"
    options = parse_options(process.args, valued, in_order=True)
    if len(options.operands) > 1 and options.operands[1].startswith("-"):
        options = parse_options(process.args, valued)
    log, *argv = options.operands or [options.value("O", "log-out", default="typescript")]
    text, output = options.value("c", "command"), Stream()
    context = process.child_context(stdout=output)
    status = _start(process, argv or ["bash"], context) if text is None else _shell(process, text, context)
    recorded = unknown("what script recorded", output.text, intact=True)
    process.print(recorded)
    process.files.write(log, recorded, append=options.has("a", "append"))
    return status if text is None or options.has("e", "return") else LIKELY_SUCCESS


def dotenv(process: Process) -> Status:
    """The commands of python-dotenv, dotenv-cli, dotenvx and env-cmd."""
    valued = "e f file env-file v p q quote"
    options = parse_options(process.args, valued, in_order=True)
    if options.operands[:1] == ["run"]:
        inner = parse_options(options.operands[1:], valued, in_order=True)
        options = replace(inner, given=options.given + inner.given)
    verb = options.operands[0] if options.operands else "list"
    if verb in ("set", "unset", "encrypt", "decrypt"):
        return process.opaque()
    files = [name for value in options.values("e", "f", "file", "env-file") for name in value.split(",")]
    variables = variables_in(process, files or [".env"]) | _assignments(options.values("v"))[0]
    if verb not in ("list", "get"):
        return _start(process, options.operands, process.child_context(env=variables))
    names = options.values("p") or options.operands[1:2] * (verb == "get")
    shown = [environment.look_up(process.run, variables, name) or "" for name in names]
    return process.prints_only(*(shown or [environment.listing({**variables, environment.CLEARED: ""})]))


def direnv(process: Process) -> Status:
    match process.args:
        case ["exec", folder, *argv] if argv:
            names = [f"{folder}/.envrc"]
            if "dotenv" in process.files.content(process.files.path(names[0]) or "/"):
                names.append(f"{folder}/.env")
            return _start(process, argv, process.child_context(env=variables_in(process, names)))
        case ["export" | "dump", *_]:
            return process.prints_only(environment.listing(variables_in(process, [".envrc"])))
    return process.prints_only()


def command(process: Process) -> Status:
    options = parse_options(process.args, in_order=True)
    return process.prints_only() if options.has("v", "V") else _start(process, options.operands)


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["sudo", "doas"], sudo),
    **dict.fromkeys(["su", "runuser"], su),
    **dict.fromkeys(["env", "genv", "cross-env"], env),
    **dict.fromkeys(["timeout", "gtimeout"], timeout),
    **dict.fromkeys(["dotenv", "dotenvx", "env-cmd"], dotenv),
    **dict.fromkeys(["nohup", "setsid", "busybox", "toybox", "chronic", "unbuffer"], _Wrapper()),
    "nice": _Wrapper("n adjustment"),
    "ionice": _Wrapper("c class n classdata"),
    "taskset": _Wrapper(own_operands=1),
    "time": _Wrapper("f format o output"),
    "stdbuf": _Wrapper("i o e input output error"),
    "caffeinate": _Wrapper("t w"),
    "arch": _Wrapper(),
    "xvfb-run": _Wrapper("n server-num s server-args e error-file f auth-file w wait"),
    "printenv": printenv,
    "watch": watch,
    "flock": flock,
    "script": script,
    "direnv": direnv,
    "command": command,
}
