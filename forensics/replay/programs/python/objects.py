"""Names, attributes and calls."""

import ast
import builtins
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from forensics.replay.limits import DEEPEST_NESTING, OverLimitError
from forensics.replay.process import Process
from forensics.replay.programs.python import library
from forensics.replay.programs.python.crashes import Place
from forensics.replay.programs.python.errors import Jump, Raised, Return, exception, is_exception_name, lineage
from forensics.replay.programs.python.library import access
from forensics.replay.programs.python.machine import Call, Machine
from forensics.replay.programs.python.source import Source
from forensics.replay.programs.python.values import (
    Bound,
    Function,
    Items,
    Named,
    PathValue,
    Scope,
    Table,
    Thing,
    Value,
    derived,
    either,
    is_unknown,
    text_of,
)
from forensics.replay.status import UNDECIDED
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import describe, is_known
from parsers.snapshots.interface import Kind

_KINDS = {str: "str", Items: "list", tuple: "list", Table: "dict", PathValue: "path"}
_ACTING = ("os.", "shutil.", "subprocess.", "path.", "requests.")
_BUILTINS = frozenset([*dir(builtins), "exit", "quit"])


@dataclass(eq=False)
class Frame:
    scope: Scope
    function: Function | None = None
    produce: Callable[[Value], Value] = lambda value: None  # takes what it yields
    results: list[Value] = field(default_factory=list)  # what it may have returned


class Objects(Machine):
    def __init__(self, process: Process, argv: Sequence[str]) -> None:
        super().__init__(process, argv)
        self.source = Source(self.run.scene)
        self.frames: list[Frame] = []
        self.site = self.run.place
        self.handling: Value = None  # the exception that a bare `raise` raises again
        self.ending: Raised | None = None  # it ended the script, at a moment that is not known

    @abstractmethod
    def evaluate(self, node: ast.expr | None) -> Value: ...

    @abstractmethod
    def execute(self, block: list[ast.stmt]) -> None: ...

    @abstractmethod
    def bind_imports(self, node: ast.Import | ast.ImportFrom) -> None: ...

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @property
    def scope(self) -> Scope:
        return self.frames[-1].scope

    @contextmanager
    def entering(self, frame: Frame) -> Iterator[None]:
        if len(self.frames) > 2 * DEEPEST_NESTING:
            raise OverLimitError(f"it nests more than {2 * DEEPEST_NESTING} Python functions")
        self.frames.append(frame)
        self.crashes.stack.append(self.crashes.stack[-1] if self.crashes.stack else Place("", 0, 0))
        returned = self.jumps & {Return}
        try:
            yield
        finally:
            self.frames.pop()
            self.crashes.stack.pop()
            self.jumps = self.jumps - {Return} | returned

    def may_jump(self, jump: Jump) -> None:
        """It came out of a guess, so what follows is in doubt as far as the place where it lands."""
        if isinstance(jump, Raised) and jump.shown:
            raise jump
        if isinstance(jump, Return):
            self.frame.results.append(jump.value)
        if not isinstance(jump, Raised) or self.handles(jump.name):
            self.jumps.add(type(jump))
        elif jump.name == "SystemExit" or not self.process.witnessed:
            # The exit status tells whether the script ended. One question is asked for all the passes of a loop.
            asked = self.run.memory.setdefault("python exits", set())
            if self.run.place not in asked and self.run.decide(UNDECIDED.negated()):
                self.ending = self.ending or jump
                self.jumps.add(Jump)
            asked.add(self.run.place)

    def has_model(self, name: str) -> bool:
        return name in library.FUNCTIONS

    def look_up(self, name: str) -> Value:
        starred = []
        for scope in self.scope.chain():
            if name in scope.names:
                return scope.names[name]
            starred += scope.names.get("*", ())
        if (restored := self.source.restored(name)) != name:
            return restored
        for module in starred:
            if library.knows(f"{module.name}.{name}") or (name not in _BUILTINS and module is starred[-1]):
                return self.attribute(module, name)
        if name in _BUILTINS:
            return Named(f"builtins.{name}")
        return derived() if name.startswith("__") else self.error("NameError")

    def attribute(self, value: Value, name: str) -> Value:
        if isinstance(value, Named):
            dotted = f"{value.name}.{name}"[:200]
            if library.is_method(dotted):  # a module that shares its name with a kind of object
                return Named(f"{value.name}().{name}", value.taint)
            model = library.PROPERTIES.get(dotted)
            return model(Call(self, dotted, ())) if model else Named(dotted, value.taint)
        if isinstance(value, Thing) and (owner := _owner(value, name)):
            return self._bind(owner.fields[name], value, inherited=owner is not value)
        if isinstance(value, Thing) and value.kind == "module":
            return self.import_module(f"{value.state}.{name}")
        if is_unknown(value) and name in library.PATH_ONLY:
            value = PathValue(value)
        dotted = f"{value.kind if isinstance(value, Thing) else _KINDS.get(type(value))}.{name}"
        if model := library.PROPERTIES.get(dotted):
            return model(Call(self, dotted, (value,)))
        if dotted in library.FUNCTIONS:
            return Bound(Named(dotted), value)
        if isinstance(value, Thing) and (base := _foreign_base(value)):
            return Named(f"{base.name}.{name}", derived(value))
        return derived(value.fields.get("*", value) if isinstance(value, Thing) else value)

    def _bind(self, found: Value, owner: Thing, *, inherited: bool) -> Value:
        if not isinstance(found, Function) or found.role == "staticmethod":
            return found
        if found.role == "classmethod":
            return Bound(found, owner if owner.kind == "class" else owner.bases[0])
        if not inherited or owner.kind == "class":
            return found
        receiver = owner.state if owner.kind == "super" else owner
        return self.call(found, receiver) if found.role.endswith("property") else Bound(found, receiver)

    def define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
        spec = node.args
        given = [*zip([*spec.posonlyargs, *spec.args][::-1], spec.defaults[::-1], strict=False)]
        given += [(each, default) for each, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if default]
        return Function(node, self.scope, {each.arg: self.evaluate(default) for each, default in given})

    def call(self, function: Value, *args: Value, named: Mapping[str, Value] | None = None) -> Value:
        named = named or {}
        self.tick()
        if isinstance(function, Bound):
            return self.call(function.function, function.receiver, *args, named=named)
        if isinstance(function, Function):
            if function.role.endswith("contextmanager"):
                return Thing("manager", state=(function, args, named))
            return self.invoke(function, args, named)
        if isinstance(function, Named):
            with perhaps_if(self.run, self.doubtful):
                return self.charged(self._call_library(Call(self, function.name, args, named), function.taint))
        if isinstance(function, Thing) and function.kind == "class":
            return self._instantiate(function, args, named)
        if isinstance(function, Thing) and function.kind == "partial":
            target, first, more = function.state
            return self.call(target, *first, *args, named={**more, **named})
        if isinstance(function, Thing) and _owner(function, "__call__"):
            return self.call(self.attribute(function, "__call__"), *args, named=named)
        self._may_call_back([*args, *named.values()])
        return self.charged(derived(function, *args, *named.values()))

    def invoke(
        self,
        function: Function,
        args: Sequence[Value],
        named: Mapping[str, Value],
        produce: Callable[[Value], Value] | None = None,
    ) -> Value:
        """A generator runs to its end at once, unless `produce` takes what it yields."""
        recurs = sum(frame.function is function for frame in self.frames)
        if recurs > 1 and self.doubtful and not all(is_known(text_of(each)) for each in args):
            return derived(*args)
        yielded, doubtful = Items(), self.doubtful

        def collect(value: Value) -> None:
            yielded.append(value)
            yielded.doubtful |= self.doubtful and not doubtful

        scope = Scope(function.scope.file, _parameters(function, args, named), function.scope)
        frame, body = Frame(scope, function, produce or collect), function.node.body
        with self.entering(frame):
            try:
                result = self.evaluate(body) if isinstance(body, ast.expr) else self.execute(body)
            except Return as returned:
                result = returned.value
            except Raised as raised:
                if not frame.results:
                    raise
                self.may_jump(raised)
                result = frame.results.pop()
        for other in frame.results:
            result = either(result, other)
        return yielded if yielded or (result is None and self._is_generator(function)) else result

    def _is_generator(self, function: Function) -> bool:
        if (key := ("python generator", function.node)) not in self.run.memory:
            self.run.memory[key] = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(function.node))
        return bool(self.run.memory[key])

    def _instantiate(self, kind: Thing, args: Sequence[Value], named: Mapping[str, Value]) -> Thing:
        made = Thing("object", bases=(kind,))
        if _owner(kind, "__init__"):
            self.call(self.attribute(made, "__init__"), *args, named=named)
        else:
            made.fields = {**dict(zip(kind.fields.get("__annotations__", ()), args, strict=False)), **named}
            made.text = text_of(args[0]) if args and not made.fields else None
            if _owner(kind, "__post_init__"):
                self.call(self.attribute(made, "__post_init__"))
        return made

    def _call_library(self, call: Call, taint: str) -> Value:
        if model := library.FUNCTIONS.get(call.name):
            return model(call)
        if call.name == "builtins.super" and self.scope.names:
            receiver = next(iter(self.scope.names.values()))
            owner = self.scope.outer.names.get("__class__") if self.scope.outer else None
            return Thing("super", bases=owner.bases if isinstance(owner, Thing) else (), state=receiver)
        if is_exception_name(call.method):
            return exception(call.method, call.text(0), call.arg(0))
        if library.is_harmless(call.name):
            self._may_call_back(call.inputs)
            return derived(taint, *call.inputs)
        module = describe(call.name.partition(".")[0].rstrip("()"))
        if call.method.startswith(("read_", "load")) and self.actor().files.node(call.text(0)).kind is Kind.FILE:
            taint = derived(taint, access.read(self, call.text(0)))  # as `pandas.read_csv` and its like do
        self.opaque(f"the Python module {module}", *[taint] * bool(taint), *call.inputs)
        return Named(call.name[:200] + "()", derived(taint, *call.inputs))

    def _may_call_back(self, inputs: Sequence[Value]) -> None:
        for each in inputs:
            target = each.function if isinstance(each, Bound) else each
            acts = isinstance(target, Named) and library.knows(target.name) and target.name.startswith(_ACTING)
            if acts or isinstance(target, Function):
                with self.guessing(), self.looping():
                    self.call(each, derived(*inputs))


def _ancestry(thing: Thing) -> list[Value]:
    found: list[Value] = [thing]
    for each in found:
        found += [base for base in each.bases if base not in found] if isinstance(each, Thing) else []
    return found


def _owner(thing: Thing, name: str) -> Thing | None:
    if name in thing.fields:
        return thing
    return next((each for each in _ancestry(thing) if isinstance(each, Thing) and name in each.fields), None)


def _foreign_base(thing: Thing) -> Named | None:
    bases = (each for each in _ancestry(thing) if isinstance(each, Named) and not library.is_harmless(each.name))
    return next((each for each in bases if not is_exception_name(lineage(each)[0]) and "." in each.name), None)


def _parameters(function: Function, args: Sequence[Value], named: Mapping[str, Value]) -> dict[str, Value]:
    spec = function.node.args
    positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
    given = {**function.defaults, **dict(zip(positional, args, strict=False)), **named}
    names = {
        name: given[name] if name in given else derived(*args, named.get("**"))
        for name in (*positional, *(each.arg for each in spec.kwonlyargs))
    }
    if spec.kwarg:
        names[spec.kwarg.arg] = Table((name, value) for name, value in named.items() if name not in names)
    if spec.vararg:
        names[spec.vararg.arg] = tuple(args[len(positional) :])
    return names
