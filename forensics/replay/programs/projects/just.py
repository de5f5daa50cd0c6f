"""just, for a justfile in its plain form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from forensics.replay import environment
from forensics.replay.env_files import from_dotenv
from forensics.replay.options import Options, parse_options
from forensics.replay.process import Process
from forensics.replay.programs.children import captured, shell_code
from forensics.replay.programs.projects.echoes import blame, find_echo
from forensics.replay.programs.projects.places import in_folder, load, nearest, say
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.replay.streams import Stream
from forensics.world.values import describe, is_known, unknown
from parsers import paths
from parsers.languages.justfile import INTERPOLATION, Justfile, Recipe, evaluate, parse_justfile

_ONLY_PRINTS = "n dry-run l list s show summary dump evaluate variables V version h help check"
_ENV_CALL = re.compile(r"""env(?:_var(?:_or_default)?)?\(\s*["'](\w+)["']\s*(?:,(.*))?\)""")
_SYSTEMS = frozenset(["linux", "macos", "unix", "windows"])
_FAILED = re.compile(r"^error: [Rr]ecipe `([\w-]+)` (?:failed|was terminated)(?: on line (\d{1,9}))?", re.M)
_REFUSED = re.compile(r"^error: (?:[Jj]ustfile does not contain recipe|[Nn]o justfile found)", re.M)


def just(process: Process) -> Status:
    options = parse_options(process.args, "f justfile d working-directory s show color shell", in_order=True)
    if options.has(*_ONLY_PRINTS.split()):
        return process.prints_only()
    if _REFUSED.search(process.output) and process.run.call.text.count("just ") < 2:
        return FAILURE
    word = options.value("f", "justfile") or nearest(process, ["justfile", "Justfile", ".justfile"])
    script, path = (load(process, word), process.files.path(word)) if word else (None, None)
    if script is None or path is None or not is_known(script.text) or options.has("set", "choose", "c", "command"):
        return process.opaque(describe(" ".join(["just", *options.operands[:1]])))
    folder = options.value("d", "working-directory", default=paths.parent(path))
    with script.running():
        model = partial(_run, justfile=parse_justfile(script.text), options=options, start=process.cwd)
        return in_folder(process, folder, model)


def _run(process: Process, justfile: Justfile, options: Options, start: str) -> Status:
    if "working-directory" in justfile.settings:
        return process.opaque("just")
    words, runner = list(options.operands), _Runner(process, justfile, start, options.has("yes"))
    while words and "=" in words[0]:
        name, _, value = words.pop(0).partition("=")
        runner.values[name] = value
    if justfile.settings.get("dotenv-load") == "true":
        runner.env |= from_dotenv(process, ".env")
    words = words or [recipe.name for recipe in justfile.recipes[:1]]
    while words:
        recipe = runner.find(name := words.pop(0))
        if recipe is None:
            return process.opaque(f"just {describe(name)}")
        count = len(words) if any(each.variadic for each in recipe.parameters) else len(recipe.parameters)
        if not runner.run(recipe, words[:count]):
            return FAILURE
        del words[:count]
    return SUCCESS


@dataclass(slots=True)
class _Runner:
    process: Process
    justfile: Justfile
    start: str  # the folder that it was called in
    confirmed: bool
    values: dict[str, str] = field(default_factory=dict)
    env: dict[str, str | None] = field(default_factory=dict)
    done: set[tuple[str, ...]] = field(default_factory=set)

    def find(self, name: str) -> Recipe | None:
        process, name = self.process, self.justfile.aliases.get(name, name)
        system = {"windows"} if paths.is_windows(process.cwd) else {"unix", "macos" if process.world.macos else "linux"}
        named = (recipe for recipe in self.justfile.recipes if recipe.name == name)
        return next((each for each in named if system & (_SYSTEMS.intersection(each.attributes) or system)), None)

    def run(self, recipe: Recipe, arguments: Sequence[str]) -> bool:
        if (key := (recipe.name, *arguments)) in self.done:
            return True
        self.done.add(key)
        if "confirm" in recipe.attributes and not self.confirmed and self.process.read_stdin()[:1] in ("", "n"):
            return False
        own: dict[str, str] = {}
        for index, each in enumerate(recipe.parameters):
            given = arguments[index : None if each.variadic else index + 1]
            own[each.name] = " ".join(given) if given else self._evaluate(each.default or "''", own)
        with self.process.run.within():
            return self._all(recipe.before, own) and self._body(recipe, own) and self._all(recipe.after, own)

    def _all(self, calls: Sequence[Sequence[str]], own: Mapping[str, str]) -> bool:
        for name, *expressions in calls:
            if (recipe := self.find(name)) is None:
                self.process.opaque(f"just {name}")
            elif not self.run(recipe, [self._evaluate(each, own) for each in expressions]):
                return False
        return True

    def _body(self, recipe: Recipe, own: Mapping[str, str]) -> bool:
        process, run, label = self.process, self.process.run, f"just {recipe.name}"
        if "working-directory" in recipe.attributes:
            return run.decide(process.opaque(label))
        exported = self.justfile.exported | {each.name for each in recipe.parameters if each.exported}
        if self.justfile.settings.get("export") == "true":
            exported |= {*self.justfile.variables, *own}
        env = self.env | {name: self._term(name, own) for name in sorted(exported)}
        cwd = self.start if "no-cd" in recipe.attributes else None
        failed = dict(_FAILED.findall(process.output)).get(recipe.name)
        lines = [(number, self._interpolate(text, own)) for number, text in recipe.lines]
        if lines and lines[0][1].startswith("#!"):
            script = Stream.of("\n".join(text for _, text in lines) + "\n")
            with run.within(label):
                status = process.launch(lines[0][1][2:].split() or ["sh"], cwd=cwd, env=env, stdin=script)
            return self._succeeded(status, failed=failed is not None)
        pending = ""
        for number, text in lines:
            pending += text.lstrip() if pending else text
            if pending.endswith("\\"):
                pending = pending[:-1]
                continue
            command, prefix, pending = pending.lstrip("@-"), pending[:2], ""
            echo = find_echo(process, command) if ("@" in prefix) == recipe.quiet else None
            if echo:
                say(process, echo.printed)
            first, code = len(run.effects), shell_code(echo.command if echo else command, "nounset")
            status = process.interpret(code, label, process.child_context(cwd=cwd, env=env))
            blame(run, first, echo.causes if echo else ())
            if not prefix.lstrip("@").startswith("-") and not self._succeeded(status, failed=failed == str(number)):
                return False
        return True

    def _succeeded(self, status: Status, *, failed: bool) -> bool:
        if not failed and not self.process.witnessed:
            return self.process.run.decide(status)
        self.process.run.settle(status, ok=not failed)
        return not failed

    def _interpolate(self, text: str, own: Mapping[str, str]) -> str:
        return INTERPOLATION.sub(lambda found: "{{" if found[1] is None else self._evaluate(found[1], own), text)

    def _evaluate(self, expression: str, own: Mapping[str, str]) -> str:
        self.process.run.step()
        value = evaluate(expression, partial(self._term, own=own))
        return unknown(expression.strip()) if value is None else self.process.run.bounded(value)

    def _term(self, token: str, own: Mapping[str, str]) -> str:
        process = self.process
        if token.startswith("`"):
            return captured(process, token[1:-1], "just")
        if call := _ENV_CALL.fullmatch(token):
            env = {**process.context.env, **self.env}
            if call[2] and call[1] not in env and not environment.is_inherited(process.run, call[1]):
                return self._evaluate(call[2], own)
            return environment.look_up(process.run, env, call[1]) or ""
        if token in self.justfile.variables and token not in own and token not in self.values:
            self.values[token] = unknown(token)  # for a variable that names itself
            self.values[token] = self._evaluate(self.justfile.variables[token], {})
        folders = {"justfile_directory()": process.cwd, "invocation_directory()": self.start}
        return {**folders, **self.values, **own}.get(token, unknown(token))
