"""The value of an expression, and assignment."""

from forensics.replay import environment, slips
from forensics.replay.powershell import members, operators, variables
from forensics.replay.powershell.casts import cast
from forensics.replay.powershell.shell import Output, Shell
from forensics.replay.powershell.statics import static
from forensics.replay.powershell.values import (
    Block,
    Object,
    Table,
    Value,
    collapse,
    derived,
    has_doubt,
    is_doubtful,
    items,
    to_integer,
    to_number,
    to_text,
    truth,
)
from forensics.world.values import describe, is_known
from parsers.languages.powershell import nodes


def evaluate(shell: Shell, node: nodes.Node) -> Value:
    match node:
        case nodes.Text():
            return node.value
        case nodes.Number():
            return to_number(node.spelling)
        case nodes.Variable():
            return variables.read(shell, node.name)
        case nodes.Interpolation():
            return _interpolate(shell, node)
        case nodes.Group(opener="("):
            return evaluate(shell, node.body[0])
        case nodes.Group():
            found = capture(shell, node.body)
            return found if node.opener == "@(" else collapse(found)
        case nodes.Array():
            return [evaluate(shell, each) for each in node.items]
        case nodes.Hashtable():
            return Table((to_text(evaluate(shell, key)), evaluate(shell, value)) for key, value in node.entries)
        case nodes.ScriptBlock():
            return Block(node, shell.source)
        case nodes.TypeName():
            return Object("RuntimeType", text=node.name)
        case nodes.Cast():
            return cast(node.type, evaluate(shell, node.operand))
        case nodes.Member():
            return _member(shell, node)
        case nodes.Index():
            return members.index(evaluate(shell, node.target), evaluate(shell, node.index))
        case nodes.Unary():
            return _unary(shell, node.operator, evaluate(shell, node.operand))
        case nodes.Binary():
            return _binary(shell, node)
        case nodes.Ternary():
            return evaluate(shell, node.then if shell.holds(evaluate(shell, node.condition)) else node.otherwise)
        case nodes.Increment():
            old = evaluate(shell, node.target)
            _store(shell, node.target, new := operators.apply(shell, "+", node.by, old))
            return old if node.postfix else new
        case nodes.Assignment():
            value = evaluate(shell, node.value)
            if node.operator == "??":
                value = value if (old := evaluate(shell, node.target)) is None else old
            elif node.operator:
                value = operators.apply(shell, node.operator, evaluate(shell, node.target), value)
            _store(shell, node.target, value)
            return value
    return collapse(capture(shell, (node,)))


def capture(shell: Shell, body: nodes.Body) -> list[Value]:
    outer = shell.causes, shell.run.place, shell.run.statement
    with shell.writing_to(Output()) as output:
        shell.execute(shell, body)
    shell.causes, shell.run.place, shell.run.statement = [*dict.fromkeys(outer[0] + shell.causes)], *outer[1:]
    return output.objects


def _interpolate(shell: Shell, node: nodes.Interpolation) -> str:
    texts = [operators.join(shell, " ", evaluate(shell, part)) for part in node.parts]
    result = shell.run.bounded("".join(texts))
    for part, text, before, after in zip(node.parts, texts, ["", *texts], [*texts[1:], ""], strict=False):
        beside_slash = after.startswith(("/", "\\")) or before.endswith(("/", "\\"))
        if beside_slash and not text and not isinstance(part, nodes.Text):
            name, whole = shell.source[slice(*part.span)], shell.source[slice(*node.span)]
            earlier = environment.was_assigned_earlier(shell.run, name.lower())
            shell.causes.append(slips.empty_variable(name, whole, result, set_earlier=earlier))
    return result


def _member(shell: Shell, node: nodes.Member) -> Value:
    target, name = evaluate(shell, node.target), to_text(evaluate(shell, node.name))
    if target is None and node.optional:
        return None
    arguments = None if node.arguments is None else [evaluate(shell, each) for each in node.arguments]
    if node.static:
        return static(shell, describe(to_text(target)), name, arguments)
    if arguments is not None:
        return members.call(shell, target, describe(name), arguments)
    shell.run.step(len(items(target)) >> 6)
    if not is_known(name):
        return derived("a property", target)
    return members.get([target] if has_doubt(target) and not isinstance(target, list) else target, name)


def _unary(shell: Shell, operator: str, value: Value) -> Value:
    match operator:
        case "-not" | "!":
            return operators.condition(truth(value), negated=True)
        case ",":
            return [value]
        case "-join":
            return operators.join(shell, "", value)
        case "-" | "+":
            return operators.apply(shell, operator, 0, value)
        case "-bnot":
            return operators.apply(shell, "-bxor", value, -1)
    return operators.apply(shell, "-split", to_text(value).strip(), r"\s+")


def _binary(shell: Shell, node: nodes.Binary) -> Value:
    left = evaluate(shell, node.left)
    if node.operator == "??":
        return evaluate(shell, node.right) if left is None else left
    if node.operator not in ("-and", "-or"):
        return operators.apply(shell, node.operator, left, evaluate(shell, node.right))
    decisive, first = node.operator == "-or", truth(left)
    if first is not None:
        return first if first == decisive else operators.condition(truth(evaluate(shell, node.right)))
    with shell.run.perhaps():
        return decisive if truth(evaluate(shell, node.right)) == decisive else operators.UNTOLD


def _store(shell: Shell, target: nodes.Node, value: Value) -> None:
    match target:
        case nodes.Variable():
            variables.assign(shell, target.name, value)
        case nodes.Cast(operand=nodes.Variable(name=name)):
            variables.assign(shell, name, value, target.type)
        case nodes.Array():
            values, last = items(value), len(target.items) - 1
            if values and any(map(is_doubtful, values)):
                values = [derived("a part of a value", values)] * (last + 1)
            for at, each in enumerate(target.items):
                _store(shell, each, collapse(values[at : None if at == last else at + 1]))
        case nodes.Member(static=False) | nodes.Index():
            holder = evaluate(shell, target.target)
            key = evaluate(shell, target.name if isinstance(target, nodes.Member) else target.index)
            if isinstance(holder, Table | Object):
                (holder if isinstance(holder, Table) else holder.properties)[to_text(key)] = value
            elif isinstance(holder, list) and (position := to_integer(key)) in range(-len(holder), len(holder)):
                holder[position or 0] = value
            elif isinstance(holder, list | str) and isinstance(target.target, nodes.Variable):
                variables.assign(shell, target.target.name, derived("a changed value", holder, value))
