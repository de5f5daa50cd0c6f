"""What `$name` and `${...}` stand for."""

from dataclasses import replace
from typing import TYPE_CHECKING

from forensics.model import Cause
from forensics.replay import environment
from forensics.replay.posix import trimming
from forensics.replay.posix.state import Exit
from forensics.replay.status import FAILED_CODE, LIKELY_SUCCESS, Status
from forensics.world.values import is_known, known_part, unknown
from parsers.languages.shell.nodes import Literal, Parameter, Word
from parsers.light import light

if TYPE_CHECKING:
    from forensics.replay.posix.expansion import Expander

_DEFAULTS = ("-", "=", "+", "?")
_ZSH_CASE = {"U": "^^", "L": ",,"}


@light
class Value:
    items: list[str] | None  # None where it is unset
    many: bool = False  # each item is a word of its own, even between quotes
    causes: tuple[Cause, ...] = ()


def expand_parameter(expander: "Expander", node: Parameter) -> Value | Word:
    """A word is the operand that takes the parameter's place."""
    shell = expander.shell
    if node.invalid:
        raise Exit
    value = _look_up(expander, node)
    if node.operator.lstrip(":") in _DEFAULTS:
        return _with_default(expander, node, value)
    if value.items is None and "nounset" in shell.state.options and node.prefix != "+":
        raise Exit
    items = value.items or []
    if node.prefix == "+":
        return Value([str(int(value.items is not None))])
    if node.prefix == "#":
        counted = value.many or _subscript(node) == "*" or node.name == "*"
        length = len(items) if counted else len("".join(items))
        known = all(map(is_known, items))
        return Value([str(length) if known else FAILED_CODE if known_part("".join(items)) else unknown("a length")])
    if node.operator == ":":
        return _sliced(expander, node, value)
    items = _edited(expander, node, items or [""] * (not value.many))
    if _subscript(node) == "*" or node.name == "*":
        return Value(items, True, value.causes) if not expander.quoted else Value([expander.joined(items)])
    return _flagged(node, replace(value, items=items)) if node.flags else replace(value, items=items)


def _subscript(node: Parameter) -> str | None:
    parts = node.index.parts if node.index else ()
    return parts[0].text if len(parts) == 1 and isinstance(parts[0], Literal) else None


def _look_up(expander: "Expander", node: Parameter) -> Value:
    shell, name = expander.shell, node.name
    state = shell.state
    if node.inner:
        words = expander.words(node.inner, globbed=False)
        return Value(words, len(words) != 1)
    if node.prefix == "!" and not node.index:
        name = shell.value(name) or ""
        if not is_known(name) or node.operator in ("@", "*"):
            return Value([unknown(shell.quote(node.span), environment.listing(state.environment()))])
    if name in ("@", "*"):
        return Value(list(state.arguments), True)
    if name.isdecimal() and len(name) < 9:
        return Value([state.name, *state.arguments][int(name) : int(name) + 1] or None)
    if name == "#":
        return Value([str(len(state.arguments))])
    if name == "?":
        return Value([state.last.settled(shell.succeeded(state.last)).spelled])
    if name in ("$", "!", "-", "_", "PIPESTATUS", "pipestatus"):
        return Value([unknown(f"${name}")])
    variable = shell.variable(name)
    items = variable.items if variable.items is not None else {} if variable.value is None else {"0": variable.value}
    if _subscript(node) in ("@", "*") or (state.zsh and variable.items is not None and not node.index):
        return Value(list(items if node.prefix == "!" or "k" in node.flags else items.values()), True)
    key = shell.key(name, expander.text(node.index)) if node.index else "0"
    if not is_known(key) or (node.index and state.zsh and variable.items is None):
        return Value([unknown(shell.quote(node.span), *items.values())])
    return Value([items[key]] if key in items else None, causes=variable.causes)


def _with_default(expander: "Expander", node: Parameter, value: Value) -> Value | Word:
    shell, operator = expander.shell, node.operator
    text = "".join(value.items or ())
    is_set = bool(text) if operator[0] == ":" else bool(value.items)
    if is_set and not known_part(text):
        if not shell.is_inherited(node.name):
            is_set = shell.run.decide(LIKELY_SUCCESS)
        elif operator[-1] == "?":
            is_set = not any(f"{node.name}: " in each.line for each in shell.run.scene.complaints if not each.program)
        else:
            is_set = environment.is_inherited(shell.run, node.name)
    if operator[-1] == "?" and not is_set:
        raise Exit(Status(False))
    if is_set != (operator[-1] == "+"):
        return value if is_set else Value([""])
    operand = node.operands[0] if node.operands else Word((), node.span)
    if operator[-1] != "=":
        return operand
    shell.assign(node.name, assigned := expander.text(operand))
    return Value([assigned])


def _sliced(expander: "Expander", node: Parameter, value: Value) -> Value:
    shell, items = expander.shell, value.items or []
    bounds = [shell.calculate(expander.text(operand)) for operand in node.operands]
    text = "".join(items)
    if not all(map(is_known, bounds)) or not (value.many or is_known(text)):
        # A few characters of a credential are not the credential.
        is_short = len(bounds) == 2 and bounds[1].isdigit() and int(bounds[1]) < 12
        return Value([unknown(shell.quote(node.span), *[text] * (not is_short))])
    whole = [shell.state.name, *items] if node.name in ("@", "*") else items if value.many else list(text)
    start = int(bounds[0]) if bounds else 0
    start = start if start >= 0 else len(whole) + start if -start <= len(whole) else len(whole)
    end = None if len(bounds) < 2 else int(bounds[1]) + (start if int(bounds[1]) >= 0 else 0)
    return Value(whole[start:end], True) if value.many else Value(["".join(whole[start:end])])


def _edited(expander: "Expander", node: Parameter, items: list[str]) -> list[str]:
    shell, operator = expander.shell, node.operator
    pattern = expander.pattern(node.operands[0]) if node.operands else ""
    if operator.startswith(("#", "%")):
        items = [trimming.trimmed(item, operator, pattern, shell.run.step) for item in items]
    elif operator.startswith("/"):
        new = expander.text(node.operands[1]) if len(node.operands) > 1 else ""
        items = [trimming.replaced(item, operator, pattern, new, shell.run.step) for item in items]
    elif operator.startswith(("^", ",")):
        items = [trimming.recased(item, operator) for item in items]
    elif operator and operator != "@":
        items = [unknown(shell.quote(node.span), *items)]
    for modifier in (pattern,) if operator == "@" else node.modifiers:
        items = [trimming.modified(item, modifier, shell.absolute) for item in items]
    return items


def _flagged(node: Parameter, value: Value) -> Value:
    """zsh's `${(f)text}` and its kin."""
    flags, items = node.flags.replace("@", ""), value.items or []
    if flags in ("f", "0") or (flags[:1] == "s" and len(flags) > 3):
        separator = {"f": "\n", "0": "\0"}.get(flags) or flags[2:-1]
        return Value([piece for item in items for piece in item.split(separator) if piece], True)
    if flags[:1] == "j":
        return Value([flags[2:-1].join(items)])
    if flags in _ZSH_CASE:
        return replace(value, items=[trimming.recased(item, _ZSH_CASE[flags]) for item in items])
    return value if flags in ("", "k", "v") else Value([unknown(f"${{({node.flags}){node.name}}}", *items)])
