"""`.rules` files. They are Starlark, whose syntax is Python's, and are parsed and never executed."""

import ast
import warnings

from parsers.records import Citation
from parsers.settings import CommandRule, Decision

_NO_COMMAND_RULE = ("host_executable", "network_rule")
_DECISIONS = {decision.value: decision for decision in Decision}
_MOST_WORDS = 256


def read_rules(text: str, file: str) -> tuple[list[CommandRule], str | None]:
    """The rules that are written out, and what kept any others from being read."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Windows paths hold what Python takes for bad escapes
            statements = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [], "it is not valid Starlark"
    rules, unread = [], []
    names: dict[str, object] = {}
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                names[name] = _value(value, names)
            case ast.Expr(value=ast.Call(func=ast.Name(id="prefix_rule")) as call):
                if rule := _rule(call, names, Citation(file, statement.lineno)):
                    rules.append(rule)
                else:
                    unread.append(statement.lineno)
            case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if name in _NO_COMMAND_RULE:
                pass
            case ast.Expr(value=ast.Constant()):
                pass
            case _:
                unread.append(statement.lineno)
    return rules, f"the rule at line {unread[0]} is computed or malformed" if unread else None


def _value(node: ast.expr, names: dict[str, object]) -> object:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return names.get(name)
        case ast.List(elts=items) | ast.Tuple(elts=items) if len(items) <= _MOST_WORDS:
            return [_value(item, names) for item in items]
    return None


def _rule(call: ast.Call, names: dict[str, object], citation: Citation) -> CommandRule | None:
    given: dict[str | None, ast.expr] = dict(zip(("pattern", "decision"), call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords}
    pattern = _value(given["pattern"], names) if "pattern" in given else None
    decision = _value(given["decision"], names) if "decision" in given else "allow"
    if None in given or not isinstance(pattern, list) or not isinstance(decision, str) or decision not in _DECISIONS:
        return None
    words = tuple(tuple(word) if isinstance(word, list) else (word,) for word in pattern)
    if not words or not all(choices and all(isinstance(each, str) for each in choices) for choices in words):
        return None
    return CommandRule(pattern=words, decision=_DECISIONS[decision], citation=citation)
