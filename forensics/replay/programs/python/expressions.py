"""Evaluates expressions, and assigns to targets."""

import ast
from collections.abc import Callable, Iterable

from forensics.replay.programs.python import operators
from forensics.replay.programs.python.errors import Raised, exception
from forensics.replay.programs.python.library import MUTATORS
from forensics.replay.programs.python.objects import Objects
from forensics.replay.programs.python.values import (
    Items,
    Lazy,
    Named,
    Table,
    Thing,
    Value,
    derived,
    either,
    is_further,
    is_unknown,
    items_of,
    key_of,
    text_of,
    truth,
)
from forensics.replay.status import UNDECIDED
from forensics.world.values import is_known


class Expressions(Objects):
    def evaluate(self, node: ast.expr | None) -> Value:
        self.tick()
        match node:
            case None:
                return None
            case ast.Constant():
                return self.source.constant(node.value)
            case ast.Name():
                return self.look_up(node.id)
            case ast.Attribute():
                return self.attribute(self.evaluate(node.value), node.attr)
            case ast.Call():
                return self._call(node)
            case ast.JoinedStr():
                text = ""
                for part in node.values:
                    text = self.charged(text + text_of(self.evaluate(part)))
                return text
            case ast.FormattedValue():
                value, spec = self.evaluate(node.value), self.evaluate(node.format_spec) or ""
                return operators.formatted(value, spec, chr(max(node.conversion, 0)))
            case ast.BinOp():
                left, right = self.evaluate(node.left), self.evaluate(node.right)
                return self.charged(operators.binary(self, type(node.op), left, right))
            case ast.UnaryOp():
                return self._unary(node.op, self.evaluate(node.operand))
            case ast.BoolOp():
                return self._shortcut(node.values, stop_at=isinstance(node.op, ast.Or))
            case ast.Compare():
                return self._compare(node)
            case ast.IfExp():
                return self._choose(node)
            case ast.Subscript():
                return self.charged(operators.subscript(self, self.evaluate(node.value), self.evaluate(node.slice)))
            case ast.Slice():
                return slice(self.evaluate(node.lower), self.evaluate(node.upper), self.evaluate(node.step))
            case ast.List() | ast.Set():
                found = self._spread(node.elts)
                return items_of(found, found, is_set=isinstance(node, ast.Set))
            case ast.Tuple():
                return found if (found := self._spread(node.elts)).vague else tuple(found)
            case ast.Dict():
                return self._table(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehend(node)
            case ast.Lambda():
                return self.define(node)
            case ast.NamedExpr():
                self.assign(node.target, value := self.evaluate(node.value))
                return value
            case ast.Await():
                return self.evaluate(node.value)
            case ast.Yield():
                return self.frame.produce(self.evaluate(node.value))
            case ast.YieldFrom():
                return self.each(self.evaluate(node.value), self.frame.produce)
        return derived(*(self.evaluate(each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)))

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name():
                self.scope.shared.get(target.id, self.scope).names[target.id] = value
            case ast.Tuple() | ast.List():
                self._unpack(target.elts, value)
            case ast.Attribute():
                owner = self.evaluate(target.value)
                if isinstance(owner, Thing):
                    old = owner.fields.get(target.attr, value)
                    owner.fields[target.attr] = either(old, value) if self.doubtful else value
                elif owner == Named("sys") and target.attr == "argv":
                    self.argv = self.members(value)
                elif owner == Named("sys") and target.attr == "stdout":
                    self.stdout = value if isinstance(value, Thing) and value.kind == "file" else None
                else:
                    self._taint(target, value)
            case ast.Subscript():
                self._set_item(target, self.evaluate(target.value), self.evaluate(target.slice), value)

    def each(self, value: Value, visit: Callable[[Value], object]) -> None:
        """Go through a value as a loop does."""
        members = value if isinstance(value, Lazy) else self.members(value)
        pending = members.items if isinstance(members, Lazy) else iter(members)
        with self.looping(), self.guessing(getattr(members, "doubtful", False)):
            for count, item in enumerate(pending):
                self.tick()
                if self.weary and count:
                    with self.guessing():
                        visit(derived(item, Items(pending)))
                    return
                visit(item)

    def _set_item(self, target: ast.Subscript, whole: Value, index: Value, value: Value) -> None:
        if isinstance(whole, Thing) and self.has_model(method := f"{whole.kind}.__setitem__"):
            self.call(Named(method), whole, index, value)
        elif isinstance(whole, Table) and not isinstance(index, slice):
            self.call(Named("dict.__setitem__"), whole, index, value)
        elif isinstance(whole, Items):
            self.call(Named("list.__setitem__"), whole, index, value)
        else:
            self._taint(target, value)

    def _taint(self, target: ast.expr, *added: Value) -> None:
        """Something was put into an unknown value, so the variable that holds it carries that too."""
        while isinstance(target, ast.Attribute | ast.Subscript | ast.Call):
            target = target.func if isinstance(target, ast.Call) else target.value
        for scope in self.scope.chain():
            if isinstance(target, ast.Name) and target.id in scope.names:
                if is_unknown(old := scope.names[target.id]):
                    scope.names[target.id] = self.charged(derived(old, *added, intact=True))
                return

    def _unpack(self, targets: list[ast.expr], value: Value) -> None:
        members = self.members(value)
        star = next((at for at, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
        values = list(members)
        if star is not None and len(values) >= len(targets) - 1:
            end = len(values) - (len(targets) - star - 1)
            values[star:end] = [Items(values[star:end])]
        if len(values) != len(targets) or members.doubtful:
            values = [derived(value) if members.vague else self.error("ValueError", value)] * len(targets)
        for target, each in zip(targets, values, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, each)

    def _spread(self, nodes: Iterable[ast.expr]) -> Items:
        found = Items()
        for node in nodes:
            if isinstance(node, ast.Starred):
                more = self.charged(self.members(self.evaluate(node.value)))
                found = items_of([*found, *more], found, more)
            else:
                found.append(self.evaluate(node))
        return found

    def _table(self, node: ast.Dict) -> Table:
        table = Table()
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.call(Named("dict.update"), table, self.evaluate(value))
            else:
                name = key_of(self.evaluate(key))
                table[name] = self.evaluate(value)
                table.rest = table.rest if is_known(text_of(name)) else derived(table.rest, table[name])
        return table

    def _call(self, node: ast.Call) -> Value:
        function, args = self.evaluate(node.func), self._spread(node.args)
        named: dict[str, Value] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg or not isinstance(value, Table):
                named[keyword.arg or "**"] = value
            else:
                named |= {text_of(name): each for name, each in value.items()}
        if isinstance(node.func, ast.Attribute) and node.func.attr in MUTATORS:
            self._taint(node.func.value, *args, *named.values())
        if function == Named("builtins.print") and node.args:
            first = node.args[0]
            first = first.values[0] if isinstance(first, ast.JoinedStr) and first.values else first
            if isinstance(first, ast.Constant) and isinstance(first.value, str):
                named["spelled out"] = self.source.constant(first.value)
        with self.guessing(args.doubtful):
            return self.call(function, *args, named=named)

    def _unary(self, operator: ast.unaryop, value: Value) -> Value:
        if isinstance(operator, ast.Not):
            return derived() if (answer := truth(value)) is None else not answer
        if isinstance(value, int | float) and not isinstance(operator, ast.Invert):
            return -value if isinstance(operator, ast.USub) else value
        return derived(value)

    def _shortcut(self, nodes: list[ast.expr], *, stop_at: bool) -> Value:
        value = self.evaluate(nodes[0])
        if len(nodes) == 1 or (answer := truth(value)) is stop_at:
            return value
        with self.guessing(answer is None):
            rest = self._shortcut(nodes[1:], stop_at=stop_at)
        if answer is not None or (isinstance(rest, bool) and rest is stop_at):
            return rest
        return value if stop_at and not truth(rest) and not is_unknown(rest) else either(value, rest)

    def _compare(self, node: ast.Compare) -> Value:
        left, sure = self.evaluate(node.left), True
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            answer = operators.compare(self, type(operator), left, left := self.evaluate(operand))
            if answer is False:
                return False
            sure = sure and bool(answer)
        return sure or derived()

    def _choose(self, node: ast.IfExp) -> Value:
        answer = truth(self.evaluate(node.test))
        if answer is None and (answer := self.settle(UNDECIDED)) is None:
            with self.guessing():
                return either(self.evaluate(node.body), self.evaluate(node.orelse))
        return self.evaluate(node.body if answer else node.orelse)

    def _comprehend(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Value:
        found, outer = Items(), self.guesses
        element = ast.Tuple([node.key, node.value]) if isinstance(node, ast.DictComp) else node.elt

        def descend(clauses: list[ast.comprehension]) -> None:
            def visit(item: Value) -> None:
                self.assign(clauses[0].target, item)
                answer = truth(self._shortcut(clauses[0].ifs, stop_at=False)) if clauses[0].ifs else True
                if answer is not False:
                    with self.guessing(answer is None):
                        descend(clauses[1:])
                found.shuffled |= is_further(item)

            if clauses:
                self.each(self.evaluate(clauses[0].iter), visit)
            else:
                found.append(self.evaluate(element))
                found.doubtful |= self.guesses > outer

        names = [each.id for c in node.generators for each in ast.walk(c.target) if isinstance(each, ast.Name)]
        hidden = {name: self.scope.names[name] for name in names if name in self.scope.names}
        descend(node.generators)
        self.scope.names.update(hidden)
        if isinstance(node, ast.DictComp):
            return self.call(Named("builtins.dict"), found)
        return items_of(found, found, is_set=isinstance(node, ast.SetComp))

    def throw(self, node: ast.expr) -> Raised:
        value = self.evaluate(node)
        if isinstance(value, Named) and not value.name.endswith("()"):
            value = exception(value.name.rpartition(".")[2])
        return Raised(value)
