"""Expressions, and the patterns that values are assigned to."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from parsers.languages.javascript import operators
from parsers.languages.javascript.library.globals import GLOBALS
from parsers.languages.javascript.library.objects import copy_properties
from parsers.languages.javascript.library.properties import delete_property, get_property, set_property
from parsers.languages.javascript.machine import MAX_CALL_DEPTH, Machine
from parsers.languages.javascript.signals import error
from parsers.languages.javascript.syntax import Node, template_parts, unescape
from parsers.languages.javascript.values import (
    UNDEFINED,
    NotUnderstood,
    PastLimit,
    Pattern,
    Perhaps,
    Promise,
    RichArray,
    Unknown,
    Value,
    concatenate,
    is_nullish,
    to_number,
)

_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": UNDEFINED, "hole": UNDEFINED}
_CHAIN_LINKS = frozenset({"member_expression", "subscript_expression", "call_expression"})
_CUT_SHORT = object()  # an optional chain met null or undefined
_MAX_QUOTED_SOURCE = 200


@dataclass(slots=True, eq=False)
class Scope:
    parent: "Scope | None" = None
    is_function: bool = False
    names: dict[str, Value] = field(default_factory=dict)
    constants: set[str] = field(default_factory=set)

    def owner(self, name: str) -> "Scope":
        """The scope that declares a name, or else the outermost."""
        scope = self
        while name not in scope.names and scope.parent:
            scope = scope.parent
        return scope


def unsupported(node: Node) -> NotUnderstood:
    return NotUnderstood(f"uses {node.type.replace('_', ' ')} on line {node.line}, which is not modelled")


class Expressions(Machine):
    """Each method named `on_` and a node type evaluates that type."""

    def evaluate(self, node: Node, scope: Scope) -> Value:
        self.spend()
        if node.type in _CONSTANTS:
            return _CONSTANTS[node.type]
        if node.type in _CHAIN_LINKS:
            value = self._link(node, scope)
            return UNDEFINED if value is _CUT_SHORT else value
        handler: Callable[[Node, Scope], Value] | None = getattr(self, "on_" + node.type, None)
        if handler is None:
            raise unsupported(node)
        return handler(node, scope)

    def _quoting(self, node: Node, scope: Scope) -> Value:
        """Evaluate, and let an unknown result remember the expression that it stands for."""
        value = self.evaluate(node, scope)
        if isinstance(value, Unknown) and not value.pieces:
            source = node.text
            return replace(value, source=source[:_MAX_QUOTED_SOURCE] + "…" * (len(source) > _MAX_QUOTED_SOURCE))
        return value

    def on_string(self, node: Node, scope: Scope) -> Value:
        return self.charge(unescape(node.text[1:-1]))

    def on_number(self, node: Node, scope: Scope) -> Value:
        text = node.text.replace("_", "")
        return Unknown() if text.endswith("n") else to_number(text)

    def on_regex(self, node: Node, scope: Scope) -> Value:
        source, _, flags = node.text[1:].rpartition("/")
        return Pattern(source, flags)

    def on_template_string(self, node: Node, scope: Scope) -> Value:
        texts, expressions = template_parts(node)
        parts: list[str | Unknown] = [unescape(texts[0])]
        for expression, text in zip(expressions, texts[1:], strict=True):
            parts += [self.text(self._quoting(expression, scope)), unescape(text)]
        return self.charge(concatenate(parts))

    def on_identifier(self, node: Node, scope: Scope) -> Value:
        name = node.text
        names = scope.owner(name).names
        if name in names:
            return names[name]
        value = self.host.lookup(name)
        if value is None and (value := GLOBALS.get(name)) is None:
            self.may_fail(node)
            self.note(f"uses {name}, which is not modelled")
            return Unknown()
        return value

    on_shorthand_property_identifier = on_identifier

    def on_this(self, node: Node, scope: Scope) -> Value:
        return scope.owner("this").names.get("this", UNDEFINED)

    def on_import(self, node: Node, scope: Scope) -> Value:
        return lambda run, name=UNDEFINED, *_: Promise(self.host.module(self, self.text(name)))

    def on_meta_property(self, node: Node, scope: Scope) -> Value:
        return self.host.lookup(node.text) or Unknown(kind="object")

    def on_sequence_expression(self, node: Node, scope: Scope) -> Value:
        return [self.evaluate(child, scope) for child in node.children][-1]

    on_parenthesized_expression = on_sequence_expression

    def on_await_expression(self, node: Node, scope: Scope) -> Value:
        return self.wait(self.evaluate(node.children[0], scope))

    def on_array(self, node: Node, scope: Scope) -> list[Value]:
        items: list[Value] = []
        for child in node.children:
            if child.type == "spread_element":
                items += self.elements(self.evaluate(child.children[0], scope))
            else:
                items.append(self._quoting(child, scope))
        return items

    def on_object(self, node: Node, scope: Scope) -> Value:
        result: dict[str, Value] = {}
        for child in node.children:
            if child.type == "spread_element":
                copy_properties(self, result, self.evaluate(child.children[0], scope))
                continue
            key = self._key(child.fields.get("key") or child.fields.get("name") or child, scope)
            value = self._quoting(child.fields.get("value", child), scope)
            if isinstance(key, str):
                result[key] = value
            else:
                copy_properties(self, result, self.unknown(key, value))
        return result

    def _key(self, node: Node, scope: Scope) -> str | Unknown:
        if node.type == "computed_property_name":
            return self.text(self.evaluate(node.children[0], scope))
        return self.text(self.evaluate(node, scope)) if node.type in ("string", "number") else node.text

    def on_ternary_expression(self, node: Node, scope: Scope) -> Value:
        return self.branch(
            self.evaluate(node.fields["condition"], scope),
            partial(self.evaluate, node.fields["consequence"], scope),
            partial(self.evaluate, node.fields["alternative"], scope),
        )

    def on_unary_expression(self, node: Node, scope: Scope) -> Value:
        name, argument = node.fields["operator"].type, node.fields["argument"]
        if name != "delete":
            return operators.unary(self, name, self.evaluate(argument, scope))
        if "object" in argument.fields:
            delete_property(self, self.evaluate(argument.fields["object"], scope), self._member_key(argument, scope))
        return True

    def on_binary_expression(self, node: Node, scope: Scope) -> Value:
        name, left = node.fields["operator"].type, self._quoting(node.fields["left"], scope)
        right = partial(self._quoting, node.fields["right"], scope)
        if name in ("&&", "||", "??"):
            return self._short_circuit(name, left, right)
        return operators.binary(self, name, left, right())

    def _short_circuit(self, name: str, left: Value, right: Callable[[], Value]) -> Value:
        if name == "||":
            return self.branch(left, lambda: left, right)
        return self.branch(left if name == "&&" else operators.nullish(self, left), right, lambda: left)

    def on_assignment_expression(self, node: Node, scope: Scope) -> Value:
        write = self._place(node.fields["left"], scope)[1]
        return write(self.evaluate(node.fields["right"], scope))

    def on_augmented_assignment_expression(self, node: Node, scope: Scope) -> Value:
        name, right = node.fields["operator"].type[:-1], node.fields["right"]
        read, write = self._place(node.fields["left"], scope)
        if name in ("&&", "||", "??"):
            return self._short_circuit(name, read(), lambda: write(self.evaluate(right, scope)))
        return write(operators.binary(self, name, read(), self._quoting(right, scope)))

    def on_update_expression(self, node: Node, scope: Scope) -> Value:
        operator = node.fields["operator"]
        read, write = self._place(node.fields["argument"], scope)
        before = operators.unary(self, "+", read())
        after = write(operators.binary(self, operator.type[0], before, 1))
        return after if operator.start == node.start else before

    def _place(self, node: Node, scope: Scope) -> tuple[Callable[[], Value], Callable[[Value], Value]]:
        """How to read and write the target of an assignment, which is evaluated only once."""
        if "object" not in node.fields:
            return partial(self.evaluate, node, scope), lambda value: self.bind(node, value, scope)
        target, key = self.evaluate(node.fields["object"], scope), self._member_key(node, scope)
        return partial(get_property, self, target, key), partial(set_property, self, target, key)

    def _member_key(self, node: Node, scope: Scope) -> str | Unknown:
        if "property" in node.fields:
            return node.fields["property"].text
        return self.text(self.evaluate(node.fields["index"], scope))

    def _link(self, node: Node, scope: Scope, receivers: list[Value] | None = None) -> Value:
        """One step of a chain of property reads and calls."""
        if node.type not in _CHAIN_LINKS:
            return self.evaluate(node, scope)
        self.spend()
        is_call = node.type == "call_expression"
        owners: list[Value] = []
        base = self._link(node.fields["function" if is_call else "object"], scope, owners)
        optional = "optional_chain" in node.fields
        if base is _CUT_SHORT or (optional and is_nullish(base)):
            return _CUT_SHORT
        if is_call:
            return self._invoke(node, base, owners[0] if owners else UNDEFINED, scope)
        if isinstance(base, Unknown) and not base.kind and not optional:
            self.may_fail(node)
        if receivers is not None:
            receivers.append(base)
        return get_property(self, base, self._member_key(node, scope))

    def on_new_expression(self, node: Node, scope: Scope) -> Value:
        instance: dict[str, Value] = {}
        result = self._invoke(node, self.evaluate(node.fields["constructor"], scope), instance, scope)
        return instance if result is UNDEFINED else result

    def _invoke(self, node: Node, function: Value, receiver: Value, scope: Scope) -> Value:
        arguments = self._arguments(node.fields["arguments"], scope) if "arguments" in node.fields else []
        if len(self.sites) >= MAX_CALL_DEPTH:
            raise PastLimit(f"nests calls more than {MAX_CALL_DEPTH} deep")
        self.sites.append(node)
        try:
            if isinstance(function, Unknown):
                self.may_fail(node)
            self.receiver = receiver
            return self.call(function, *arguments)
        finally:
            self.sites.pop()

    def _arguments(self, node: Node, scope: Scope) -> list[Value]:
        if node.type == "template_string":
            texts, expressions = template_parts(node)
            strings = RichArray(map(unescape, texts))
            strings.properties = {"raw": texts}
            return [strings, *(self._quoting(expression, scope) for expression in expressions)]
        return [self.unknown(item) if isinstance(item, Perhaps) else item for item in self.on_array(node, scope)]

    def bind(self, node: Node, value: Value, scope: Scope, declare: str | None = None) -> Value:
        """Assign to a name or pattern. `declare` is `const`, `let` or `var` in a declaration."""
        self.spend()
        match node.type:
            case "identifier" | "shorthand_property_identifier_pattern" | "undefined":
                self._assign(node.text, value, scope, declare)
            case "assignment_pattern" | "object_assignment_pattern":
                absent = operators.binary(self, "===", value, UNDEFINED)
                chosen = self.branch(absent, partial(self.evaluate, node.fields["right"], scope), lambda: value)
                self.bind(node.fields["left"], chosen, scope, declare)
            case "array_pattern" | "formal_parameters":
                self._bind_elements(node, self.elements(value), scope, declare)
            case "object_pattern":
                self._bind_properties(node, value, scope, declare)
            case "member_expression" | "subscript_expression":
                self._place(node, scope)[1](value)
            case "parenthesized_expression":
                self.bind(node.children[0], value, scope, declare)
            case other if other != "hole":
                raise unsupported(node)
        return value

    def _assign(self, name: str, value: Value, scope: Scope, declare: str | None) -> None:
        if declare in ("const", "let"):
            if declare == "const":
                scope.constants.add(name)
        else:
            while name not in scope.names and scope.parent and not (declare and scope.is_function):
                scope = scope.parent
            if name in scope.constants:
                raise error("TypeError", "Assignment to constant variable.")
            self.change(scope.names)
        scope.names[name] = value

    def _bind_elements(self, node: Node, items: list[Value], scope: Scope, declare: str | None) -> None:
        for index, child in enumerate(node.children):
            if child.type == "rest_pattern":
                doubtful = [item for item in items[:index] if isinstance(item, Perhaps)]
                rest = [Perhaps(self.unknown(items))] if doubtful else items[index:]
                self.bind(child.children[0], rest, scope, declare)
            else:
                self.bind(child, get_property(self, items, str(index)), scope, declare)

    def _bind_properties(self, node: Node, value: Value, scope: Scope, declare: str | None) -> None:
        taken: list[Any] = []
        for child in node.children:
            if child.type == "rest_pattern":
                rest: dict[str, Value] = {}
                copy_properties(self, rest, value)
                self.bind(child.children[0], {key: rest[key] for key in rest if key not in taken}, scope, declare)
            else:
                taken.append(self._key(child.fields.get("key") or child.fields.get("left") or child, scope))
                self.bind(child.fields.get("value", child), get_property(self, value, taken[-1]), scope, declare)
