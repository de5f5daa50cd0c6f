"""One run of a script: its files, where the output says that it stopped, and how it ended."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from forensics.replay.process import Process
from forensics.replay.programs.node.files import read_file
from forensics.replay.programs.node.host import NodeHost
from forensics.replay.programs.node.runtime import Runtime
from forensics.replay.programs.node.traces import Crash, find_crash, is_uncaught
from forensics.replay.programs.node.values import Foreign, encoded, from_script, to_script
from forensics.replay.status import FAILURE, LIKELY_FAILURE, LIKELY_SUCCESS, UNDECIDED, Status
from forensics.replay.streams import Stream
from forensics.replay.uncertainty import note_unparsed
from forensics.world.nodes import Presence
from forensics.world.values import describe, is_known, known_part
from parsers import paths
from parsers.languages import javascript as js
from parsers.languages.errors import LimitError
from parsers.languages.javascript import UNDEFINED, Exit, HostObject, Node, NotUnderstood, Throw, Unknown, Value
from parsers.languages.javascript.expressions import Scope
from parsers.languages.javascript.signals import Signal
from parsers.languages.javascript.statements import Interpreter

_STEPS_PER_CHARGE = 5
_NOT_COMPILED = re.compile(r"^SyntaxError: (?!.*JSON)|^Error \[ERR_MODULE_NOT_FOUND\]", re.M)
_NOT_FOUND = re.compile(r"Cannot find (?:module|package) '([^'\n]+)'")
_HANDLER = re.compile(rb"catch|allSettled|unhandledRejection")


@dataclass(frozen=True, slots=True)
class Launch:
    text: str
    name: str  # as a stack trace has it
    arguments: Sequence[str]
    env: Mapping[str, str | None]
    preloads: Sequence[str]
    prints: bool = False
    label: str = ""


class _Script(Interpreter):
    """The evaluator, with what Node adds to the language."""

    def __init__(self, runtime: Runtime, launch: Launch) -> None:
        self.node = NodeHost(runtime, launch.arguments, lambda run, word: self._load_file(word))
        super().__init__(self.node)
        self.runtime = runtime
        self.crash: Crash | None = None
        self.crashed = False
        self.last_value: Value = UNDEFINED
        self._folder = runtime.cwd
        self._modules: dict[str, dict[str, Value]] = {}
        self._unpaid = 0

    def spend(self, steps: int = 1) -> None:
        super().spend(steps)
        self._unpaid += steps
        if self._unpaid >= _STEPS_PER_CHARGE:
            charge, self._unpaid = divmod(self._unpaid, _STEPS_PER_CHARGE)
            self.runtime.process.run.step(charge)

    def run_file(self, root: Node, name: str) -> dict[str, Value]:
        """Returns its `module`."""
        self.runtime.handles_rejections |= bool(_HANDLER.search(root.source))
        outer = self._folder, self.node.meta
        self._folder = self._folder if name.startswith("[") else paths.parent(name)
        module: dict[str, Value] = {"exports": {}}
        self._modules[name] = module
        require = HostObject({"main": next(iter(self._modules.values()))}, call=self.node.require)
        folder, path = to_script(self._folder), paths.join(self._folder, paths.basename(name))
        self.node.meta = {"url": to_script(f"file://{path}"), "dirname": folder, "filename": name, "main": True}
        names = {"module": module, "exports": module["exports"], "require": require}
        scope = Scope(Scope(names={**names, "__dirname": folder, "__filename": name}))
        try:
            self.evaluate(root, scope)
        finally:
            self._folder, self.node.meta = outer
        if any(each.type == "export_statement" for each in root.children):
            module["exports"] = HostObject(scope.names, missing=lambda _: Unknown(frozenset({Foreign(name)})))
            self.problems += ["has a default export"] * (b"export default" in root.source and len(self._modules) > 1)
        return module

    def _load_file(self, word: str) -> Value:
        with self.runtime.acting(self) as process:
            spelled = word if word.startswith("/") else f"{self._folder}/{word}"
            for each in (spelled + ending for ending in ("", ".js", ".json", ".cjs", "/index.js")):
                node, path = process.files.node(each), process.files.path(each)
                if path and node.presence >= Presence.MAYBE and not node.is_folder and "/node_modules/" not in path:
                    break
            else:
                return None
            if path.endswith(".json"):
                content = read_file(process, path) or ""
                try:
                    return json.loads(content)
                except ValueError:
                    return self.unknown(to_script(content))
            script = None if path in self._modules else process.files.script(path)
        if script and script.exact and (program := process.run.scene.parsed(js.parse, script.text)).valid:
            self.run_file(program.root, path)
        return self._modules[path]["exports"] if path in self._modules else None

    def evaluate(self, node: Node, scope: Scope) -> Value:
        crash = self.crash
        if crash is None or node is not crash.statement:
            return super().evaluate(node, scope)
        if crash.caller is not None and not any(site.start <= crash.caller < site.end for site in self.sites):
            return super().evaluate(node, scope)
        self.crashed = True
        self.perhaps(partial(super().evaluate, node, scope))
        if not crash.repeats:
            raise Throw(Unknown(kind="object"))
        return self.perhaps(_throw)

    def on_expression_statement(self, node: Node, scope: Scope) -> None:
        self.last_value = self.evaluate(node.children[0], scope)

    def on_string(self, node: Node, scope: Scope) -> Value:
        """The shell may have put unknown text into a literal."""
        value = super().on_string(node, scope)
        return value if is_known(node.text) else to_script(value)

    def on_template_string(self, node: Node, scope: Scope) -> Value:
        value = super().on_template_string(node, scope)
        if is_known(node.text):
            return value
        parts = [value] if isinstance(value, str) else value.pieces
        return js.concatenate(to_script(part) if isinstance(part, str) else part for part in parts)

    def _invoke(self, node: Node, function: Value, receiver: Value, scope: Scope) -> Value:
        """A buffer is held as a string, so its `toString` takes an encoding."""
        callee = node.fields.get("function")
        method = callee.fields.get("property") if callee else None
        is_text = isinstance(receiver, str) or (isinstance(receiver, Unknown) and receiver.kind == "string")
        if method and method.text == "toString" and is_text:
            function = partial(_to_string, receiver)
        return super()._invoke(node, function, receiver, scope)

    def call(self, function: Value, *arguments: Value) -> Value:
        if not isinstance(function, Unknown):
            return super().call(function, *arguments)
        given = from_script(list(arguments))
        if any(isinstance(origin, Foreign) for origin in function.origins):
            self.runtime.unmodelled.append(given)
        result = super().call(function, *arguments)
        # Known text would leave no trace in the result.
        return replace(result, origins=result.origins | {given}) if isinstance(result, Unknown) else result


def _throw() -> None:
    raise Throw(Unknown(kind="object"))


def _to_string(text: Value, run: js.Machine, encoding: Value = None, *_: Value) -> Value:
    return to_script(encoded(from_script(text), encoding)) if isinstance(encoding, str) else text


def run_script(process: Process, launch: Launch) -> Status:
    run = process.run
    run.note_downloads(launch.text)
    process.context = process.child_context(env=launch.env)
    runtime = Runtime(process)
    script, label = _Script(runtime, launch), describe(f"{process.name} {launch.label}".strip())
    ending: Signal | None = None
    try:
        program = process.run.scene.parsed(js.parse, launch.text)
        if not program.valid or not known_part(launch.text).strip() or _has_unknown_code(program.root):
            if is_known(launch.text) and not launch.text.strip():
                return LIKELY_SUCCESS
            if "SyntaxError" in process.output and is_known(launch.text) and not run.decide(UNDECIDED):
                return FAILURE
            raise NotUnderstood("is not plain JavaScript")
        script.crash = find_crash(process.output, launch.name, program.root)
        if not script.crash and _NOT_COMPILED.search(process.output) and not run.decide(UNDECIDED):
            return FAILURE
        if script.crash and _is_one_of_several(process, launch) and run.decide(UNDECIDED):
            script.crash = None
        if _fails_to_import(process, program.root):
            return FAILURE
        for name in launch.preloads:
            script.node.module(script, name)
        script.run_file(program.root, launch.name)
        if launch.prints:
            script.node.log(script, script.last_value)
    except Signal as signal:
        ending = signal
    except (NotUnderstood, RecursionError) as problem:
        script.problems.append(str(problem))
        runtime.unmodelled.append(launch.text)
        if isinstance(problem, js.PastLimit | RecursionError):
            reason = problem if isinstance(problem, js.PastLimit) else "is nested too deeply"
            note_unparsed(run, LimitError(f"it {reason}"), process.cwd, "the rest of a JavaScript script")
    return _status(process, script, ending, label)


def _status(process: Process, script: _Script, ending: Signal | None, label: str) -> Status:
    runtime = script.runtime
    shown_to_fail = script.crashed or runtime.said_to_fail
    # An exception of which the output knows nothing is a mistake of the replay, and the rest of the script ran.
    misled = isinstance(ending, Throw) and not shown_to_fail and "Error" not in process.output and process.witnessed
    is_opaque = bool(runtime.unmodelled or script.problems or misled)
    if is_opaque:
        process.context = process.child_context(stdin=Stream.of("\n".join(runtime.unmodelled)))
        process.opaque(label)
    if shown_to_fail and (isinstance(ending, Throw) or is_uncaught(process.output)):
        return FAILURE
    code = ending.value if isinstance(ending, Exit) else UNDEFINED
    code = script.node.process["exitCode"] if code is UNDEFINED else code
    if is_opaque or script.escapes or isinstance(code, Unknown):
        # With a status of its own choosing, or a trace that was followed, failure undoes nothing.
        explained = shown_to_fail or (not is_opaque and not is_uncaught(process.output) and process.witnessed)
        return Status(process.run.decide(UNDECIDED)) if explained else UNDECIDED
    return LIKELY_FAILURE if isinstance(ending, Throw) or js.truth(code) else LIKELY_SUCCESS


def _has_unknown_code(root: Node) -> bool:
    """A hole that lies outside every literal."""
    pending = [] if is_known(root.text) else [root]
    while pending:
        node = pending.pop()
        if node.type.endswith("identifier") and not is_known(node.text):
            return True
        pending += node.children
    return False


def _is_one_of_several(process: Process, launch: Launch) -> bool:
    """The trace may then be of another run."""
    return launch.name.startswith("[") and len(re.findall(r"\bnode +[-<]", process.run.call.text)) > 1


def _fails_to_import(process: Process, root: Node) -> bool:
    """Imports are resolved before anything runs."""
    missing = _NOT_FOUND.findall(process.output)
    imports = (each.fields["source"].text[1:-1] for each in root.children if each.type == "import_statement")
    return any(name in missing for name in imports)
