"""The small programs that scripts in a package.json are made of."""

import shlex
from collections.abc import Mapping

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.children import shell_code
from forensics.replay.programs.projects.manifests import find_manifest
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.world import globs

_PARALLEL, _SERIAL = ("-p", "--parallel"), ("-s", "--serial", "--sequential")
_OF_CONCURRENTLY = (
    "n names c prefix-colors p prefix s success m max-processes l prefix-length t timestamp-format hide "
    "name-separator restart-tries restart-after kill-signal default-input-target"
)


def run_all(process: Process) -> Status:
    """npm-run-all, run-s and run-p."""
    names, failed = find_manifest(process).names("scripts"), False
    parallel, goes_on = process.name == "run-p", bool({"-c", "--continue-on-error"} & set(process.args))
    for word, previous in zip(process.args, ["", *process.args], strict=False):
        if word == "--" or (failed and not goes_on and (not parallel or word in _PARALLEL + _SERIAL)):
            break
        parallel = word in _PARALLEL or (parallel and (word not in _SERIAL or process.name == "run-p"))
        if word.startswith("-") or previous in ("--max-parallel", "--npm-path") or not word.strip():
            continue
        pattern, *arguments = word.split()
        matching = [name for name in names if _is_task(pattern, name)] if "*" in pattern else [pattern]
        for name in matching or [pattern]:
            if parallel or goes_on or not failed:
                failed |= not process.run.decide(process.launch(["npm", "run", name, *arguments]))
    return FAILURE if failed else SUCCESS


def _is_task(pattern: str, name: str) -> bool:
    """A single star stops at a colon."""
    return globs.matches(pattern, name) and ("**" in pattern or pattern.count(":") == name.count(":"))


def concurrently(process: Process) -> Status:
    failed = False
    for word in parse_options(process.args, _OF_CONCURRENTLY).operands:
        tool, _, script = word.partition(":")
        commands = [word]
        if tool in ("npm", "pnpm", "yarn", "bun"):
            names = [name for name in find_manifest(process).names("scripts") if globs.matches(script, name)]
            commands = [f"{tool} run {each}" for each in [*map(shlex.quote, names)] or [script]]
        for command in commands:
            failed |= not process.run.decide(process.interpret(shell_code(command), "concurrently"))
    return FAILURE if failed else SUCCESS


def shx(process: Process) -> Status:
    words = parse_options(process.args, in_order=True).operands
    return process.launch(words) if words else process.prints_only()


PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(["npm-run-all", "npm-run-all2", "run-s", "run-p"], run_all),
    **dict.fromkeys(["concurrently", "conc"], concurrently),
    "shx": shx,
}
