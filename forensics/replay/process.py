"""What a program model is given: one run of one program."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from forensics.model import ExternalKind
from forensics.replay.alignment import Seen
from forensics.replay.complaints import Complaint, Reason
from forensics.replay.effects import Assurance, Effect, External, Opaque
from forensics.replay.environment import look_up
from forensics.replay.extents import Extent, Shape
from forensics.replay.files import Files
from forensics.replay.run import Code, Run
from forensics.replay.status import FAILURE, UNDECIDED, Odds, Status
from forensics.replay.streams import Context, Errors, Piece, Stream
from forensics.world.values import describe, is_known, known_part, unknown
from parsers import paths
from parsers.records import Dialect

Program = Callable[["Process"], Status | None]
"""A model. Returning None leaves the status to `Process.status`."""

_SUFFIX = re.compile(r"\.(?:exe|cmd|bat|com)$|(?<=python)[\d.]+$|(?<=pip)[\d.]+$", re.I)
_MANY_WORDS = 1000
_UNCHALLENGED = Status(True, Odds.WITNESSED)
_MOST_RELAYS = 32  # stages of one pipeline that learn from its real output
_TAKE_NO_OPTIONS = ("echo", "test", "true", "false")
_SHEBANG = re.compile(r"#![ \t]*([^\r\n]+)")
_TOOL_FOLDER = re.compile(r"(?:^|/)\.?(?:s?bin|Scripts|shims|System32|cmd)/[^/]+$|\.exe$", re.I)


class Process:
    def __init__(self, run: Run, context: Context, name: str, args: Sequence[str] = ()) -> None:
        self.run, self.world, self.context = run, run.world, context
        self.name, self.args = name, list(args)
        self.files = Files(self)
        if not run.scene.complaints:
            self.complaints = []
        self.extent: Extent | None = None  # for a model to set, if all that it prints is lines of one file
        self.shape: Shape | None = None  # likewise, if all its lines look alike
        self._key: Hashable = run.identify()
        self._printed: list[str] = []
        self._relayed: tuple[tuple[Hashable, bool], ...] = ()
        self._firm = True
        self._outcome = _UNCHALLENGED
        self._pending: list[int] = []

    @property
    def cwd(self) -> str:
        return self.context.cwd

    def getenv(self, name: str) -> str | None:
        """A value, or None if the variable is not set."""
        return look_up(self.run, self.context.env, name)

    def read_stdin(self) -> str:
        if self.context.stdin:
            return self.context.stdin.read()
        return unknown("what was typed") if self.run.call.interactive else ""

    def print(self, text: str, *, firm: bool = False) -> None:
        """Say what it prints. What cannot be worked out is printed as `unknown(...)` of whatever went into it."""
        self._printed.append(text)
        self._firm = self._firm and firm

    def relay(self, *, all_lines: bool) -> None:
        """Its output is lines of its input, unchanged, so whoever printed those can learn from the real output."""
        pieces = self.context.stdin.pieces if self.context.stdin else []
        self._relayed = tuple(
            (author, every and all_lines and len(pieces) == 1)
            for piece in pieces
            for author, every in piece.authors[:_MOST_RELAYS]
        )

    @property
    def seen(self) -> Seen | None:
        """What it really printed, where that can be told. Asking may have the call replayed again with the answer."""
        run, scene = self.run, self.run.scene
        run.curious.add(self._key)
        if scene.presuming and self._key not in scene.seen:
            unfiltered = self.context.stdout is run.terminal
            scene.seen[self._key] = Seen(run.output_without_errors(), True, scene.output_whole and unfiltered)
        return scene.seen.get(self._key)

    @property
    def output(self) -> str:
        """The real output of the whole call."""
        return self.run.scene.output

    @cached_property
    def complaints(self) -> list[Complaint]:
        """The lines of the real output that begin with this program's name, whichever run of it they are from."""
        if self.context.errors is Errors.HIDDEN:
            return []
        return [complaint for complaint in self.run.scene.complaints if complaint.program == self.name]

    @property
    def witnessed(self) -> bool:
        """Had it complained, the output would show that."""
        return self.context.errors is Errors.SHOWN and self.run.scene.output_whole

    @property
    def rejected_its_options(self) -> bool:
        """It complained of an option that this run of it was given, and so did nothing."""
        if not (lines := [each.line for each in self.complaints if each.reason is Reason.USAGE]):
            return False
        given = [word for word in self.args if word.startswith("-") and word != "--"]
        letters = [letter for word in given if not word.startswith("--") for letter in word[1:]]
        spellings = [*given, *(f"-- {quote}{letter}" for letter in letters for quote in ("", "'"))]
        return any(spelling in line for line in lines for spelling in spellings)

    def prints_only(self, *inputs: str) -> Status:
        """It changes nothing, and what it prints and returns is not worked out. `inputs` are what that may show."""
        self.print(unknown(f"the output of {self.name}", *inputs))
        return UNDECIDED

    def fail(self, odds: Odds = Odds.SURE) -> None:
        if self._outcome.ok or odds > self._outcome.odds:
            self._outcome = Status(False, odds)

    def hinge(self, effect: Effect) -> None:
        """An effect that took place only if the program succeeded, which is not known yet."""
        self._pending.append(self.emit(replace(effect, assurance=Assurance.POSSIBLE)))
        self._outcome = UNDECIDED if self._outcome.ok else self._outcome

    def status(self) -> Status:
        """Success, unless one of its operations failed."""
        odds = self._outcome.odds
        return Status(self._outcome.ok, Odds.LIKELY if odds is Odds.WITNESSED and not self.witnessed else odds)

    def emit(self, effect: Effect) -> int:
        return self.run.emit(effect, self.name)

    def external(
        self,
        kind: ExternalKind,
        destination: str | None,
        payload: str = "",
        assurance: Assurance = Assurance.FOLLOWS,
        *,
        detail: str = "",
        changes: bool = False,
    ) -> None:
        place = destination and describe(destination)
        self.emit(
            External(kind=kind, destination=place, payload=payload, assurance=assurance, detail=detail, changes=changes)
        )

    def opaque(self, name: str | None = None) -> Status:
        """What it does is not known. It may have changed files in its folder, and those that it was given."""
        words = [word.rpartition("=")[2] for word in self.args if is_known(word) and 0 < len(word) < 1024]
        named = [path for word in words if word and (path := self.files.path(word)) and self.world.node(path).exists]
        scope = dict.fromkeys([self.cwd, *named] if is_known(self.cwd) else named)
        inputs = " ".join(self.args) + "\n" + (self.context.stdin.read() if self.context.stdin else "")
        self.emit(Opaque(program=name or self.name, scope=tuple(scope), inputs=inputs))
        self.print(unknown(f"the output of {self.name}", inputs))
        self.world.disturb()
        self.run.may_stop(Odds.UNKNOWN)
        return UNDECIDED

    def launch(
        self,
        argv: Sequence[str],
        *,
        cwd: str | None = None,
        env: Mapping[str, str | None] | None = None,
        stdin: Stream | None = None,
        stdout: Stream | None = None,
    ) -> Status:
        """Start another program, which shares whatever is not given. `env` is added to its own."""
        with self.run.within():
            return launch(self.run, self.child_context(cwd=cwd, env=env, stdin=stdin, stdout=stdout), argv)

    def interpret(self, code: Code, label: str | None = None, context: Context | None = None) -> Status:
        """Run a shell script. `label` names it to the responder: "scripts/reset.sh", "make clean"."""
        return self.run.interpret(context or self.child_context(), code, label)

    def child_context(
        self,
        *,
        cwd: str | None = None,
        env: Mapping[str, str | None] | None = None,
        stdin: Stream | None = None,
        stdout: Stream | None = None,
    ) -> Context:
        self.flush()
        own = self.context
        return replace(
            own,
            cwd=cwd or own.cwd,
            env={**own.env, **env} if env else own.env,
            stdin=stdin or own.stdin,
            stdout=stdout or own.stdout,
        )

    def flush(self) -> None:
        authors = ((self._key, True),) * (self._key in self.run.curious) + self._relayed
        if self._printed or authors:
            text = self.run.bounded("".join(self._printed))
            firm = self._firm and bool(self._printed)
            self.context.stdout.pieces.append(Piece(text, authors, firm, self.extent, self.shape))
            self._printed, self._relayed = [], ()

    def finish(self, status: Status | None, first_effect: int) -> Status:
        self.flush()
        status = status or self.status()
        effects = status.effects or range(first_effect, len(self.run.effects) * (status.odds is not Odds.SURE))
        return Status(status.ok, status.odds, status.code, effects, (*status.pending, *self._pending))


def launch(run: Run, context: Context, argv: Sequence[str]) -> Status:
    """Hand an argument vector to its model, or to the script that it names."""
    run.step()
    command = argv[0]
    is_path = "/" in command or "\\" in command
    name = command if command.isalpha() else _SUFFIX.sub("", paths.basename(describe(command).replace("\\", "/")))
    name = name.lower() if paths.is_windows(context.cwd) else name
    process, first = Process(run, context, name, argv[1:]), len(run.effects)
    run.launched.add(name)
    if run.scene.complaints and _could_not_start(process, command):
        return FAILURE
    if not is_known(command):
        run.unresolved(f"the program {describe(command)}", *filter(is_known, [context.cwd]))
        process.print(unknown(f"the output of {name}", *argv))
        return process.finish(UNDECIDED, first)
    model = run.scene.programs.get(name)
    if is_path and not (model and _is_installed_tool(process, command)):
        status: Status | None = _run_file(process, command)
    elif process.args in (["--version"], ["--help"]) and name not in _TAKE_NO_OPTIONS:
        status = process.prints_only()
    else:
        status = model(process) if model else process.opaque()
    status = process.finish(status, first)
    may_have_been_cut_off(run, first)
    return status


def launch_by_line(run: Run, context: Context, argv: Sequence[str], line: str) -> Status:
    """Windows hands a program one line, which `cmd` reads for itself."""
    run.memory["command line"] = line
    try:
        return launch(run, context, argv)
    finally:
        run.memory.pop("command line", None)


def may_have_been_cut_off(run: Run, first_effect: int) -> None:
    """In a call that did not finish, the end may have come during the command that has just been replayed."""
    if run.scene.cut_short and not run.decide(Status(True, Odds.LIKELY)):
        run.doubt(range(first_effect, len(run.effects)))
        run.may_stop(Odds.SURE)


def _could_not_start(process: Process, command: str) -> bool:
    reasons = (Reason.NO_COMMAND, Reason.MISSING, Reason.DENIED) if "/" in command else (Reason.NO_COMMAND,)
    return process.context.errors is not Errors.HIDDEN and any(
        not complaint.program
        and complaint.reason in reasons
        and (command in complaint.operands or _had_too_many_words(process, complaint))
        for complaint in process.run.scene.complaints
    )


def _had_too_many_words(process: Process, complaint: Complaint) -> bool:
    """Bash names the program by its full path. Another run of it, with a few words, did start."""
    is_long = len(process.args) > _MANY_WORDS or not all(map(is_known, process.args))
    return is_long and f"/{process.name}: Argument list too long" in complaint.line


def _is_installed_tool(process: Process, command: str) -> bool:
    node = process.files.node(command)
    return bool(_TOOL_FOLDER.search(command.replace("\\", "/"))) and not node.written_by


def _run_file(process: Process, command: str) -> Status:
    script = process.files.script(command)
    if script is None or "\0" in script.text[:1024]:
        return process.opaque()
    with script.running():
        if shebang := _SHEBANG.match(known_part(script.text)):
            return process.launch([*shebang[1].split(), command, *process.args])
        dialect = Dialect.CMD if command.lower().endswith((".bat", ".cmd")) else Dialect.BASH
        code = Code(text=script.text, dialect=dialect, name=command, arguments=process.args)
        return process.interpret(code, command)
