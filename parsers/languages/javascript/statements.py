"""Statements and functions."""

from collections.abc import Callable, Iterator
from functools import partial

from parsers.languages.javascript import operators
from parsers.languages.javascript.expressions import Expressions, Scope, unsupported
from parsers.languages.javascript.library.objects import keys
from parsers.languages.javascript.library.properties import get_property
from parsers.languages.javascript.machine import Machine, Thunk
from parsers.languages.javascript.signals import Break, Continue, Exit, Return, Signal, Throw
from parsers.languages.javascript.syntax import Node
from parsers.languages.javascript.values import UNDEFINED, Perhaps, Unknown, Value, truth

_MAX_DOUBTFUL_ROUNDS = 20  # of a loop that may already have been left
_LOOPS = frozenset({"for_statement", "for_in_statement", "while_statement", "do_statement"})
_FUNCTIONS = frozenset({"function_declaration", "function_expression", "arrow_function", "method_definition"})

Labels = tuple[str | None, ...]


class Interpreter(Expressions):
    def on_statement_block(self, node: Node, scope: Scope) -> None:
        self._sequence(node.children, Scope(scope))

    def on_program(self, node: Node, scope: Scope) -> None:
        scope.names |= dict.fromkeys(self._hoisted_variables(node), UNDEFINED)
        self._sequence(node.children, scope)

    def _hoisted_variables(self, body: Node) -> Iterator[str]:
        pending = [body] if body.source.find(b"var", body.start, body.end) >= 0 else []
        while pending:
            self.spend()
            node = pending.pop()
            if node.type == "variable_declaration":
                names = (declarator.fields["name"] for declarator in node.children)
                yield from (name.text for name in names if name.type == "identifier")
            elif node.type not in _FUNCTIONS:
                pending += node.children

    def _sequence(self, statements: list[Node], scope: Scope) -> None:
        for statement in statements:
            declaration = statement.fields.get("declaration", statement)
            if declaration.type == "function_declaration":
                scope.names[declaration.fields["name"].text] = self.on_arrow_function(declaration, scope)
        self._in_turn([partial(self.evaluate, statement, scope) for statement in statements])

    def _in_turn(self, actions: list[Thunk]) -> None:
        self.charge(actions)
        for index, action in enumerate(actions):
            try:
                action()
            except Signal as signal:
                if rest := actions[index + 1 :]:
                    self.unreached(partial(self._in_turn, rest), after_throw=isinstance(signal, Throw))
                raise

    def on_expression_statement(self, node: Node, scope: Scope) -> None:
        self.evaluate(node.children[0], scope)

    on_else_clause = on_expression_statement

    def on_export_statement(self, node: Node, scope: Scope) -> None:
        if inner := node.fields.get("declaration") or node.fields.get("value"):
            self.evaluate(inner, scope)

    def on_empty_statement(self, node: Node, scope: Scope) -> None:
        pass

    on_function_declaration = on_debugger_statement = on_empty_statement

    def on_lexical_declaration(self, node: Node, scope: Scope) -> None:
        kind = node.fields["kind"].type if "kind" in node.fields else "var"
        for declarator in node.children:
            name, initial = declarator.fields["name"], declarator.fields.get("value")
            try:
                value = self.evaluate(initial, scope) if initial else UNDEFINED
            except Throw:
                # The unreached statements that follow may still name it.
                scope.names.setdefault(name.text, Unknown())
                raise
            if initial or kind != "var":
                self.bind(name, value, scope, kind)

    on_variable_declaration = on_lexical_declaration

    def on_import_statement(self, node: Node, scope: Scope) -> None:
        module = self.host.module(self, self.evaluate(node.fields["source"], scope))
        clauses = [child for clause in node.children if clause.type == "import_clause" for child in clause.children]
        for clause in clauses:
            if clause.type != "named_imports":
                scope.names[(clause.children or [clause])[0].text] = module
                continue
            for specifier in clause.children:
                name = specifier.fields["name"].text if "name" in specifier.fields else "default"
                value = module if name == "default" else get_property(self, module, name)
                scope.names[specifier.children[-1].text] = value

    def on_if_statement(self, node: Node, scope: Scope) -> None:
        alternative = node.fields.get("alternative")
        self.branch(
            self.evaluate(node.fields["condition"], scope),
            partial(self.evaluate, node.fields["consequence"], scope),
            lambda: alternative and self.evaluate(alternative, scope),
        )

    def on_switch_statement(self, node: Node, scope: Scope) -> None:
        value, cases, inner = self.evaluate(node.fields["value"], scope), node.fields["body"].children, Scope(scope)

        def enter(start: int) -> None:
            bodies = (case.children["value" in case.fields :] for case in cases[start:])
            self._sequence([statement for body in bodies for statement in body], inner)

        def choose(index: int) -> None:
            if index == len(cases):
                enter(next((at for at, case in enumerate(cases) if "value" not in case.fields), index))
            elif "value" not in cases[index].fields:
                choose(index + 1)
            else:
                matches = operators.binary(self, "===", value, self.evaluate(cases[index].fields["value"], inner))
                self.branch(matches, partial(enter, index), partial(choose, index + 1))

        self._until(Break, (None,), partial(choose, 0))

    def on_return_statement(self, node: Node, scope: Scope) -> None:
        raise Return(self.evaluate(node.children[0], scope) if node.children else UNDEFINED)

    def on_throw_statement(self, node: Node, scope: Scope) -> None:
        raise Throw(self.evaluate(node.children[0], scope))

    def on_break_statement(self, node: Node, scope: Scope) -> None:
        raise Break(node.children[0].text if node.children else None)

    def on_continue_statement(self, node: Node, scope: Scope) -> None:
        raise Continue(node.children[0].text if node.children else None)

    def _until(self, kind: type[Signal], labels: Labels, action: Thunk) -> None:
        """Run code that is the target of `break` or `continue`."""
        mark = len(self.escapes)
        try:
            action()
        except kind as signal:
            if signal.value not in labels:
                raise
        except Signal as signal:
            if not self.land(mark, kind, labels):
                raise
            self.perhaps(partial(_raise, signal))
        self.land(mark, kind, labels)

    def on_labeled_statement(self, node: Node, scope: Scope) -> None:
        label, body = node.fields["label"].text, node.fields["body"]
        if body.type in _LOOPS:
            self.on_for_statement(body, scope, (None, label))
        else:
            self._until(Break, (label,), partial(self.evaluate, body, scope))

    def on_for_statement(self, node: Node, scope: Scope, labels: Labels = (None,)) -> None:
        loop = self._iterate if node.type == "for_in_statement" else self._repeat
        self._until(Break, labels, partial(loop, node, scope, labels))

    on_for_in_statement = on_while_statement = on_do_statement = on_for_statement

    def _iterate(self, node: Node, scope: Scope, labels: Labels) -> None:
        subject = self.evaluate(node.fields["right"], scope)
        if node.fields["operator"].type == "in":
            subject = keys(self, subject)
        kind = node.fields["kind"].type if "kind" in node.fields else None

        def visit(item: Value) -> None:
            if isinstance(item, Perhaps):
                self.perhaps(partial(visit, item.value))
                return
            inner = Scope(scope)
            self.bind(node.fields["left"], self.wait(item) if "await" in node.fields else item, inner, kind)
            self._until(Continue, labels, partial(self.evaluate, node.fields["body"], inner))

        items, done = self.elements(subject), 0
        while done < len(items):
            self._in_turn([partial(visit, item) for item in items[done:]])
            done = len(items)
            if isinstance(subject, list) and not any(isinstance(item, Perhaps) for item in items):
                items = self.elements(subject)  # the body may have added to the array

    def _repeat(self, node: Node, outer: Scope, labels: Labels) -> None:
        scope = Scope(outer)
        if "initializer" in node.fields:
            self.evaluate(node.fields["initializer"], scope)
        test = node.fields["condition"]

        def condition() -> Value:
            return test.type == "empty_statement" or self.evaluate(test, scope)

        def go_round() -> None:
            # Each round has its own copy of the loop's variables, which closures keep.
            own = Scope(outer, names=scope.names.copy(), constants=scope.constants)
            self._until(Continue, labels, partial(self.evaluate, node.fields["body"], own))
            self.change(scope.names)
            scope.names |= {name: own.names[name] for name in scope.names}
            if "increment" in node.fields:
                self.evaluate(node.fields["increment"], scope)

        def test_and_go_round() -> None:
            condition()
            go_round()

        mark, doubtful_rounds = len(self.escapes), 0
        if node.type == "do_statement":
            go_round()
        while (goes_on := truth(condition())) and doubtful_rounds < _MAX_DOUBTFUL_ROUNDS:
            go_round()
            doubtful_rounds += len(self.escapes) > mark
        if goes_on is not False:
            # Whatever the first round changes is unknown in the second, which so stands for all the others.
            self.perhaps(go_round)
            self.perhaps(test_and_go_round)

    def on_try_statement(self, node: Node, scope: Scope) -> None:
        finalizer = node.fields.get("finalizer")
        mark = len(self.escapes)
        ending: Signal | None = None
        try:
            self._try(node, scope)
        except Exit:
            raise
        except Signal as signal:
            ending = signal
        if finalizer:
            # It runs whichever way the block was left.
            held, self.escapes[mark:] = self.escapes[mark:], []
            self.evaluate(finalizer.fields["body"], scope)
            self.escapes += held
        if ending:
            raise ending

    def _try(self, node: Node, scope: Scope) -> None:
        handler = node.fields.get("handler")
        if handler is None:
            self.evaluate(node.fields["body"], scope)
            return

        def catch(reason: Value) -> None:
            inner = Scope(scope)
            if "parameter" in handler.fields:
                self.bind(handler.fields["parameter"], reason, inner, "let")
            self.evaluate(handler.fields["body"], inner)

        mark = len(self.escapes)
        ending: Signal | None = None
        self.guards += 1
        try:
            self.evaluate(node.fields["body"], scope)
        except Signal as signal:
            ending = signal
        finally:
            self.guards -= 1
        reasons = self.land(mark, Throw)
        if isinstance(ending, Throw):
            catch(self.merge(ending.value, *reasons))
        elif reasons:
            self.either(partial(catch, self.merge(*reasons)), partial(_raise, ending))
        else:
            self.unreached(partial(catch, Unknown()))
            _raise(ending)

    def on_arrow_function(self, node: Node, scope: Scope) -> Callable[..., Value]:
        if node.fields.keys() & {"get", "set", "*"}:
            raise unsupported(node)

        def function(run: Machine, *arguments: Value) -> Value:
            inner = Scope(scope, is_function=True)
            if node.type != "arrow_function":
                inner.names |= {"this": self.receiver, "arguments": list(arguments)}
            if node.type == "function_expression" and "name" in node.fields:
                inner.names[node.fields["name"].text] = function
            body = partial(self._function_body, node, inner, list(arguments))
            return self.task(body) if "async" in node.fields else body()

        return function

    on_function_expression = on_method_definition = on_arrow_function

    def _function_body(self, node: Node, scope: Scope, arguments: list[Value]) -> Value:
        if "parameter" in node.fields:
            self.bind(node.fields["parameter"], arguments[0] if arguments else UNDEFINED, scope, "let")
        else:
            self.bind(node.fields["parameters"], arguments, scope, "let")
        body, mark = node.fields["body"], len(self.escapes)
        if body.type != "statement_block":
            return self.evaluate(body, scope)
        result: Value = UNDEFINED
        try:
            scope.names = dict.fromkeys(self._hoisted_variables(body), UNDEFINED) | scope.names
            self._sequence(body.children, scope)
        except Return as returned:
            result = returned.value
        except Signal as signal:
            if not (earlier := self.land(mark, Return)):
                raise
            self.perhaps(partial(_raise, signal))
            return self.merge(*earlier)
        return self.merge(result, *self.land(mark, Return))


def _raise(signal: Signal | None) -> None:
    if signal:
        raise signal
