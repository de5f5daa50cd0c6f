"""Replays a script from its first line to its exit status, with the project's modules that it imports."""

import ast
from collections.abc import Sequence
from contextlib import suppress

from forensics.replay.process import Process
from forensics.replay.programs.python import library
from forensics.replay.programs.python.errors import Jump, Raised
from forensics.replay.programs.python.objects import Frame
from forensics.replay.programs.python.statements import Statements
from forensics.replay.programs.python.values import Named, Scope, Thing, Value, derived, text_of
from forensics.replay.status import FAILURE, LIKELY_SUCCESS, UNDECIDED, Odds, Status, exit_status
from forensics.replay.uncertainty import note_unparsed
from forensics.world.values import describe, is_known, known_part
from parsers import paths
from parsers.languages.errors import ParseError
from parsers.languages.python import HEADING

_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")


class Interpreter(Statements):
    def __init__(self, process: Process, argv: Sequence[str], folder: str) -> None:
        super().__init__(process, argv)
        self.search_path.append(folder)
        extra = process.context.env.get("PYTHONPATH") or ""
        self.search_path += filter(None, extra.split(";" if paths.is_windows(process.cwd) else ":"))
        self._modules: dict[str, Value] = {}

    def main(self, text: str, file: str, package: str = "") -> Status:
        shown = self.crashes.missed(file)
        if shown and shown.error in _SYNTAX_ERRORS and len(shown.frames) == 1:
            return Status(False, code=1)
        tree = self._parse(text)
        if tree is None:
            return FAILURE if self._was_rejected else UNDECIDED
        first = len(self.run.effects)
        scope = Scope(file, {"__name__": "__main__", "__file__": file, "__package__": package})
        try:
            status = self._to_the_end(tree, scope)
        finally:
            self.open_files.flush()
            self.run.place = self.site
        if status.ok and self.crashes.missed(file) and self.run.call.exit_code != 0:
            self.run.doubt(range(first, len(self.run.effects)))
            return Status(False, Odds.LIKELY, code=1)
        return status

    def _to_the_end(self, tree: ast.Module, scope: Scope) -> Status:
        self.crashes.files.add(scope.file)
        with self.entering(Frame(scope)):
            try:
                self.execute(tree.body)
                self.crashes.overdue()
            except Jump as jump:
                self.ending = self.ending or (jump if isinstance(jump, Raised) else None)
            for action in reversed(self.at_exit[:]):
                with suppress(Jump):
                    action()
        if self.ending is None:
            return Status(True, Odds.WITNESSED) if self.process.witnessed else LIKELY_SUCCESS
        if self.ending.name != "SystemExit":
            self.complain(HEADING + derived(self.ending.value), firm=True)
            return Status(False, code=1)
        code = self.ending.value.fields.get("code") if isinstance(self.ending.value, Thing) else None
        if isinstance(code, int | None):
            return exit_status(code or 0)
        if not known_part(text_of(code)):
            return UNDECIDED
        self.complain(text_of(code) + "\n")
        return Status(False, code=1)

    @property
    def _was_rejected(self) -> bool:
        return any(name + ":" in self.process.output for name in _SYNTAX_ERRORS)

    def _parse(self, text: str) -> ast.Module | None:
        self.run.note_downloads(text)
        self.run.step(len(text) >> 10)
        try:
            return self.source.parse(text)
        except ParseError as error:
            if not self._was_rejected:
                note_unparsed(self.run, error, self.context.cwd, "a Python script")
                self.process.print(derived(text))
            return None

    def run_text(self, text: str, *, expression: bool = False) -> Value:
        tree = self._parse(text.strip() if expression else text)
        if tree is None:
            return derived(text)
        with self.entering(Frame(self.scope)):
            if expression and is_known(text) and tree.body and isinstance(tree.body[0], ast.Expr):
                return self.evaluate(tree.body[0].value)
            self.execute(tree.body)
        return derived(text) if expression else None

    def bind_imports(self, node: ast.Import | ast.ImportFrom) -> None:
        names = self.scope.names
        if isinstance(node, ast.Import):
            for alias in node.names:
                module, top = self.import_module(alias.name), alias.name.partition(".")[0]
                names[alias.asname or top] = module if alias.asname else self.import_module(top)
            return
        package = text_of(list(self.scope.chain())[-1].names.get("__package__", "")).split(".")
        base = package[: len(package) + 1 - node.level] if node.level else []
        module = self.import_module(".".join(filter(None, [*base, node.module])))
        for alias in node.names:
            if alias.name != "*":
                names[alias.asname or alias.name] = self.attribute(module, alias.name)
            elif isinstance(module, Thing):
                names.update({name: each for name, each in module.fields.items() if name[0] != "_"})
            else:
                names["*"] = (*names.get("*", ())[-8:], module)

    def import_module(self, name: str) -> Value:
        shown = self.crashes.here()
        if shown and shown.error == "ModuleNotFoundError" and f"'{name.partition('.')[0]}'" in shown.message:
            self.error(shown.error)
        if name not in self._modules:
            self._modules[name] = Named(name)
            parent = name.rpartition(".")[0]
            own = not parent or isinstance(self.import_module(parent), Thing)
            if own and name and is_known(name) and not library.is_standard(name):
                self._load(name)
        return self._modules[name]

    def locate(self, name: str) -> str | None:
        """The file of one of the project's modules, or the folder of a package that has none."""
        files = self.actor().files
        stems = [paths.join(text_of(each) or ".", name.replace(".", "/")) for each in self.search_path[:20]]
        words = [stem + ending for stem in stems for ending in ("/__init__.py", ".py")]
        folders = (stem for stem in stems if files.node(stem).is_folder and name not in library.MODULES)
        return next((word for word in words if files.node(word).exists), None) or next(folders, None)

    def _load(self, name: str) -> None:
        word = self.locate(name)
        if word is None:
            return
        module = Thing("module", {"__name__": name, "__file__": word}, state=name)
        if not word.endswith(".py"):
            self._modules[name] = module
            return
        self.open_files.flush()
        script = self.actor(quiet=True).files.script(word)
        tree = self._parse(script.text) if script else None
        if script is None or tree is None:
            self.opaque(f"the Python module {describe(name)}")
            return
        module.fields["__package__"] = name if word.endswith("/__init__.py") else name.rpartition(".")[0]
        self._modules[name] = module
        self.crashes.files.add(word)
        with script.running(), self.entering(Frame(Scope(word, module.fields))):
            self.execute(tree.body)
