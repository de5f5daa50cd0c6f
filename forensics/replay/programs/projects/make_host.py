"""What a Makefile asks of the world while it is read, and what make's output says of a run."""

import re
from contextlib import ExitStack

from forensics.replay import environment
from forensics.replay.process import Process
from forensics.replay.programs.children import captured
from forensics.replay.programs.projects.places import load
from forensics.replay.status import UNDECIDED
from forensics.world import globs
from forensics.world.nodes import Presence
from forensics.world.values import describe, further_paths, is_known, known_part, unknown
from parsers import paths
from parsers.languages.errors import LimitError
from parsers.light import light_by_name

# Makefiles name these without defining them, for the person to set if they wish.
_OPTIONAL = re.compile(r"\w*(?:FLAGS|ARGS|OPTS|OPTIONS|LIBS)|EXTRA\w*|DESTDIR|EXE(?:EXT)?|SUDO|QUIET|VERBOSE|.|.[DF]")
_MESSAGE = re.compile(r"^[\w.-]*make(?:\.exe)?(?:\[(\d{1,3})\])?: (.{1,2000})", re.M)
_ERROR = re.compile(r"\*\*\* \[(?:[^\]:]*:(\d{1,9}): |<builtin>: )?([^\]]+)\] ")
_QUOTED = re.compile(r"[`'‘](.+?)['’]")
_STEPS_PER_CHARGE = 20
_MOST_STEPS = 100_000


class MakeHost:
    def __init__(self, process: Process, doubts: ExitStack, *, runs: bool) -> None:
        self._process, self._doubts, self._runs = process, doubts, runs
        self.sourced = process.context.env.get(environment.SOURCED) or ""  # included files of settings, not known
        self.incomplete = False  # so were files that may hold rules
        self._steps = 0

    def environment(self, name: str, *, asking: bool) -> str | None:
        process = self._process
        if name in process.context.env:
            return process.context.env[name]
        if name == "OS":
            return "Windows_NT" if paths.is_windows(process.cwd) else None
        if name == "PWD":
            return process.cwd
        optional = _OPTIONAL.fullmatch(name)
        if self.incomplete and not optional and name not in ("HOME", "PATH", "USER") and not asking:
            return unknown(f"${name}")
        if not name.isupper() or not name.isidentifier():
            return None
        if self.sourced and not optional and not asking:
            return environment.look_up(process.run, {environment.SOURCED: self.sourced}, name)
        if (asking or optional) and not environment.is_inherited(process.run, name):
            return None
        return process.getenv(name)

    def function(self, name: str, argument: str) -> str:
        process, files = self._process, self._process.files
        if name == "shell":
            return captured(process, argument, "$(shell ...)").replace("\n", " ")
        if name == "wildcard":
            return " ".join(word for pattern in argument.split() for word in self._matches(pattern))
        if name == "info":
            process.print(argument + "\n")
            return ""
        if name != "file":
            there = (word for word in argument.split() if name == "abspath" or not files.node(word).absent)
            return " ".join(files.path(word) or word for word in there)
        target, _, text = argument.partition(",")
        word = target.strip().lstrip("<> ")
        if target.lstrip().startswith("<"):
            return (files.read(word) or "").removesuffix("\n")
        files.write(word, text and text + "\n", append=target.lstrip().startswith(">>"))
        return ""

    def include(self, name: str, *, optional: bool) -> str:
        process, node = self._process, self._process.files.node(name)
        if name.endswith(".d") or (optional and node.absent):  # what a compiler wrote down of the headers
            return ""
        is_settings = "env" in paths.basename(name)
        script = None
        if not optional or node.presence >= Presence.MAYBE:
            script = load(process, name, runs=self._runs and not is_settings)
        if script and is_known(script.text):
            if not is_settings:
                self._doubts.enter_context(script.running())
            if script.exact or not is_settings:
                return script.text
        if is_settings and (path := process.files.path(name)):
            self.sourced += process.files.content(path) if process.world.text(path) is None else ""
        else:
            self.incomplete = True
            process.run.unresolved(f"the Makefile {describe(name)}", *filter(is_known, [process.cwd]))
        return ""

    def is_known(self, text: str) -> bool:
        return is_known(text)

    def unknown(self, label: str, *inputs: str) -> str:
        return unknown(label, *inputs)

    def guess(self) -> bool:
        return self._process.run.decide(UNDECIDED)

    def step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise LimitError(f"it takes more than {_MOST_STEPS:,} steps")
        self._process.run.step(self._steps % _STEPS_PER_CHARGE == 0)

    def _matches(self, pattern: str) -> list[str]:
        process = self._process
        if pattern.startswith("~/"):
            pattern = (process.getenv("HOME") or "") + pattern[1:]
        if not is_known(pattern + process.cwd):
            return [unknown(f"what {known_part(pattern, '*')} matches")]
        found = globs.expand(process.world, pattern, process.cwd)
        process.run.step(len(found.words) >> 8)
        return found.words + [further_paths(folder, rest) for folder, rest in found.unlisted]


@light_by_name
class Report:
    """What one level of make said, in one folder."""

    failed: dict[str, int | None]  # by target, with the line where make gives it
    up_to_date: frozenset[str]
    without_rule: frozenset[str]
    gave_up: bool  # it found no Makefile, or could not read it


def read_report(process: Process, level: int) -> Report:
    failed: dict[str, int | None] = {}
    fresh, missing, elsewhere = set[str](), set[str](), False
    process.run.step(len(process.output) >> 16)
    for depth, message in _MESSAGE.findall(process.output):
        if int(depth or 0) != level:
            continue
        quoted = _QUOTED.findall(message)[:1]
        if message.startswith(("Entering directory", "Leaving directory")) and quoted:
            elsewhere = message.startswith("E") and process.files.path(quoted[0]) != process.cwd
        elif elsewhere:
            continue
        elif error := _ERROR.match(message):
            failed[error[2]] = int(error[1]) if error[1] else None
        elif "is up to date" in message or message.startswith("Nothing to be done"):
            fresh.update(quoted)
        elif "No rule to make target" in message or "no makefile found" in message:
            missing.update(quoted or [""])
    unread = re.search(r"^[^\s:]+:\d+: \*\*\* (?:missing separator|recipe commences)", process.output, re.M)
    gave_up = "" in missing or (bool(unread) and not failed)
    return Report(failed=failed, up_to_date=frozenset(fresh), without_rule=frozenset(missing), gave_up=gave_up)
