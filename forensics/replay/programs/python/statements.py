"""Executes statements.

An unknown condition forks the replay. In a loop that would take too many paths, so there both branches are taken,
and what they do is only possible.
"""

import ast
from collections.abc import Callable
from functools import partial

from forensics.replay.programs.python import operators
from forensics.replay.programs.python.crashes import Place
from forensics.replay.programs.python.errors import Break, Continue, Jump, Raised, Return, catches, exception
from forensics.replay.programs.python.expressions import Expressions
from forensics.replay.programs.python.objects import Frame
from forensics.replay.programs.python.values import (
    Function,
    Items,
    Named,
    Scope,
    Table,
    Thing,
    Value,
    derived,
    either,
    is_unknown,
    truth,
)
from forensics.replay.status import UNDECIDED, Odds, likely
from forensics.world.values import describe

_ROLES = ("staticmethod", "classmethod", "property", "cached_property", "contextmanager", "asynccontextmanager")
_MOST_PASSES = 10_000


class Statements(Expressions):
    def execute(self, block: list[ast.stmt]) -> None:
        for index, node in enumerate(block):
            self.tick()
            self.run.place = self.site, self.scope.file, node.lineno, node.col_offset
            self.run.statement = self.source.quote(node)
            if not self.crashes.expected:
                self._statement(node)
                continue
            inner = getattr(node, "body", None) or [case.pattern for case in getattr(node, "cases", ())]
            last = max(node.lineno, inner[0].lineno - 1) if inner else node.end_lineno or node.lineno
            neighbours = [*block[max(index - 1, 0) : index], *block[index + 1 : index + 2], *inner[:1]]
            self.crashes.stack[-1] = Place(self.scope.file, node.lineno, last)
            alone = all(each.lineno != node.lineno for each in neighbours)
            self.crashes.arrive(in_loop=bool(self.loops), alone=alone)
            try:
                self._statement(node)
            except Raised as raised:
                if not (self.loops and self.doubtful):  # there, it may have been a later pass
                    self.crashes.raised(raised)
                raise
            except Return:
                self.crashes.leave()
                raise
            self.crashes.leave()

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr():
                if is_unknown(value := self.evaluate(node.value)) and isinstance(node.value, ast.Name):
                    self.run.note_downloads(value)
                    self.unresolved(f"part of a Python script: {describe(value)}")
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AnnAssign():
                if isinstance(node.target, ast.Name) and "__class__" in self.scope.names:
                    self.scope.names.setdefault("__annotations__", Items()).append(node.target.id)
                if node.value:
                    self.assign(node.target, self.evaluate(node.value))
            case ast.AugAssign():
                self._augment(node)
            case ast.If():
                self._branch(truth(self.evaluate(node.test)), node.body, node.orelse)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.With() | ast.AsyncWith():
                self._with(node.items, node.body)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._decorate(node, self.define(node))
            case ast.ClassDef():
                self._class(node)
            case ast.Import() | ast.ImportFrom():
                self.bind_imports(node)
            case ast.Return():
                raise Return(self.evaluate(node.value))
            case ast.Break():
                raise Break
            case ast.Continue():
                raise Continue
            case ast.Raise():
                raise self.throw(node.exc) if node.exc else Raised(self.handling or exception("RuntimeError"))
            case ast.Assert():
                shown = self.crashes.here()
                answer = truth(self.evaluate(node.test))
                if answer is False or (shown and shown.error == "AssertionError" and self.crashes.exact):
                    self.error("AssertionError")
            case ast.Global() | ast.Nonlocal():
                outer = list(self.scope.chain())[1:] or [self.scope]
                for name in node.names:
                    holders = (each for each in outer if name in each.names and isinstance(node, ast.Nonlocal))
                    self.scope.shared[name] = next(holders, outer[-1])
            case ast.Delete():
                for target in node.targets:
                    if isinstance(target, ast.Subscript):
                        self._delete(self.evaluate(target.value), self.evaluate(target.slice))
            case ast.Match():
                self._match(self.evaluate(node.subject), node.cases)

    def _delete(self, whole: Value, index: Value) -> None:
        if isinstance(whole, Items) and isinstance(index, slice):
            self.call(Named("list.__setitem__"), whole, index, Items())
        elif isinstance(whole, Items | Table | Thing):
            self.call(self.attribute(whole, "pop"), index)

    def _augment(self, node: ast.AugAssign) -> None:
        old, value = self.evaluate(node.target), self.evaluate(node.value)
        if isinstance(old, Items) and isinstance(node.op, ast.Add):
            self.call(Named("list.extend"), old, value)
            return
        new = self.charged(operators.binary(self, type(node.op), old, value))
        self.assign(node.target, either(old, new) if self.doubtful else new)

    def _branch(self, answer: bool | None, body: list[ast.stmt], orelse: list[ast.stmt]) -> None:
        if not self.loops and (self.crashes.leads_into(body) or self.crashes.leads_into(orelse)):
            answer = self.crashes.leads_into(body)
        elif answer is None:
            answer = self.settle(UNDECIDED.negated() if _gives_up(body) else UNDECIDED)
        elif _gives_up(body):  # a guard mostly tests a file, which the replay may have wrong
            answer = self.settle(likely(answer))
        if answer is None:
            self._either(partial(self.execute, body), partial(self.execute, orelse))
        else:
            self.execute(body if answer else orelse)

    def _either(self, *branches: Callable[[], object]) -> None:
        """One of them ran."""
        names = self.scope.names
        before, merged, jumps = dict(names), dict[str, Value](), list[Jump]()
        self.tick(len(names) >> 3)
        for branch in branches:
            try:
                with self.guessing():
                    branch()
            except Jump as jump:
                if isinstance(jump, Raised) and jump.shown:
                    raise
                jumps.append(jump)
            for name, value in names.items():
                if merged.setdefault(name, value) is not value:
                    merged[name] = either(merged[name], value)
            names.clear()
            names.update(before)
        names.update(merged)
        taken = jumps.pop() if len(jumps) == len(branches) and len({type(each) for each in jumps}) == 1 else None
        for each in jumps:
            self.may_jump(each)
        if taken:
            raise taken

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        outer, guesses, broke = set(self.jumps), self.guesses, False

        def visit(item: Value = None) -> None:
            nonlocal broke
            if not isinstance(node, ast.While):
                self.assign(node.target, item)
            try:
                self.execute(node.body)
            except Continue:
                pass
            except Jump as jump:
                if self.guesses == guesses and self.jumps <= outer:
                    raise
                self.may_jump(jump)
            self.jumps -= {Continue} - outer
            broke = Break in self.jumps

        try:
            self._while(node, visit) if isinstance(node, ast.While) else self.each(self.evaluate(node.iter), visit)
        except Break:
            pass
        else:
            self._either(partial(self.execute, node.orelse), lambda: None) if broke else self.execute(node.orelse)
        if not self.loops:
            self.crashes.overdue()

    def _while(self, node: ast.While, visit: Callable[[], None]) -> None:
        with self.looping():
            for _ in range(_MOST_PASSES):
                answer, jumps = truth(self.evaluate(node.test)), set(self.jumps)
                if answer is False:
                    return
                if answer is None or self.weary:
                    break
                visit()
                self.run.may_stop(Odds.UNKNOWN)
                if self.jumps - jumps:
                    break
            self._either(visit, lambda: None)

    def _with(self, items: list[ast.withitem], body: list[ast.stmt]) -> None:
        if not items:
            self.execute(body)
            return
        manager, frame = self.evaluate(items[0].context_expr), self.frame

        def inside(value: Value) -> None:
            if items[0].optional_vars:
                self.assign(items[0].optional_vars, value)
            self._with(items[1:], body)

        def at_yield(value: Value) -> None:
            self.frames.append(frame)
            try:
                inside(value)
            except (Break, Continue, Return) as jump:
                leaving.append(jump)
            finally:
                self.frames.pop()

        leaving: list[Jump] = []
        if not isinstance(manager, Thing):
            inside(manager)
        elif manager.kind == "manager":
            function, args, named = manager.state
            self.invoke(function, args, named, at_yield)
        elif manager.kind == "suppress":
            self._guarded([manager.state], partial(inside, None))
        else:
            enters = manager.kind == "object" or self.has_model(f"{manager.kind}.__enter__")
            value = self.call(self.attribute(manager, "__enter__")) if enters else manager
            try:
                inside(value)
            except Jump as jump:
                leaving.append(jump)
            self.call(self.attribute(manager, "__exit__"), None, None, None)
        if leaving:
            raise leaving[0]

    def _guarded(self, handled: list[Value], action: Callable[[], None]) -> Raised | None:
        """The exception that one of the handlers takes."""
        outer, depth = self.jumps & {Raised}, len(self.handlers)
        self.handlers += handled
        try:
            action()
        except Raised as raised:
            if not any(catches(each, raised.value) for each in handled):
                raise
            return raised
        finally:
            del self.handlers[depth:]
            if handled and Raised in self.jumps - outer:
                self.jumps.remove(Raised)
                self.risks += 1
        return None

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        handled, risks = [self.evaluate(each.type) for each in node.handlers], self.risks
        try:
            if raised := self._guarded(handled, partial(self.execute, node.body)):
                index = next(at for at, each in enumerate(handled) if catches(each, raised.value))
                self._handle(node.handlers[index], raised.value)
            elif self.risks > risks and node.handlers:
                failures = [partial(self._handle, each, exception("Exception", derived())) for each in node.handlers]
                self._either(partial(self.execute, node.orelse), *failures)
            else:
                self.execute(node.orelse)
        except Jump:
            self.execute(node.finalbody)
            raise
        self.execute(node.finalbody)

    def _handle(self, handler: ast.ExceptHandler, error: Value) -> None:
        self.handling = error
        if handler.name:
            self.scope.names[handler.name] = error
        self.execute(handler.body)

    def _match(self, subject: Value, cases: list[ast.match_case]) -> None:
        if not cases:
            return
        answer = self._matches(subject, cases[0].pattern)
        if answer is not False and cases[0].guard:
            guard = truth(self.evaluate(cases[0].guard))
            answer = answer if guard else guard
        branches = partial(self.execute, cases[0].body), partial(self._match, subject, cases[1:])
        self._either(*branches) if answer is None else branches[not answer]()

    def _matches(self, subject: Value, pattern: ast.pattern) -> bool | None:
        if isinstance(pattern, ast.MatchValue):
            return operators.equal(subject, self.evaluate(pattern.value))
        whole = isinstance(pattern, ast.MatchAs) and not pattern.pattern
        for each in ast.walk(pattern):
            if isinstance(each, ast.MatchAs | ast.MatchStar) and each.name:
                self.scope.names[each.name] = subject if whole else derived(subject)
        return whole or None

    def _class(self, node: ast.ClassDef) -> None:
        made = Thing("class", bases=tuple(map(self.evaluate, node.bases)), state=node.name)
        # Methods see the class, for `super`, but not its attributes.
        outer = Scope(self.scope.file, {"__class__": made}, self.scope)
        made.fields.update(__class__=made, __name__=node.name)
        with self.entering(Frame(Scope(outer.file, made.fields, outer))):
            self.execute(node.body)
        for each in made.fields.values():
            if isinstance(each, Function) and each.scope.names is made.fields:
                each.scope = outer
        self._decorate(node, made)

    def _decorate(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, value: Value) -> None:
        for expression in reversed(node.decorator_list):
            decorator = self.evaluate(expression)
            role = decorator.name.rpartition(".")[2] if isinstance(decorator, Named) else ""
            if role in _ROLES and isinstance(value, Function):
                value.role = role
            elif isinstance(decorator, Function) or (isinstance(decorator, Named) and decorator.name.endswith("()")):
                value = self.call(decorator, value)
        self.scope.names[node.name] = value


def _gives_up(block: list[ast.stmt]) -> bool:
    match block[-1]:
        case ast.Raise() | ast.Expr(ast.Call(ast.Name("exit" | "quit") | ast.Attribute(attr="exit"))):
            return True
    return False
