"""Properties, methods and indices of values."""

import re
from collections.abc import Callable, Mapping

from forensics.replay.powershell import operators, patterns
from forensics.replay.powershell.invocation import Invocation
from forensics.replay.powershell.shell import ScriptError, Shell
from forensics.replay.powershell.values import (
    Block,
    Method,
    Object,
    Table,
    Value,
    collapse,
    derived,
    doubted,
    has_doubt,
    is_doubtful,
    is_vague,
    items,
    to_integer,
    to_text,
    truth,
    undoubted,
)
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import holes, is_known, unknown

# Of a value that is not known, these show nothing of what it holds.
_OUTWARD = ("name", "key", "keys", "length", "count", "mode", "linenumber", "filename", "path", "statuscode", "hash")
_PURE = re.compile(
    r"to[a-z]+|get[a-z]*|trim\w*|pad\w+|\w*indexof\w*|is[a-z]+|add(?:days|hours|minutes|seconds|months|years)|substring"
    r"|split|replace|contains\w*|\w+swith|equals|compareto|normalize|dispose|close|flush|refresh|waitforexit|read\w*"
    r"|match\w*|select\w+|computehash"
)


def _parts(text: str, *separators: str) -> Value:
    pattern = "|".join(map(re.escape, filter(None, separators))) or r"\s"
    return [*re.split(pattern, text)]


_OF_TEXT: Mapping[str, Callable[..., Value]] = {
    **dict.fromkeys(["tolower", "tolowerinvariant"], lambda text, *_: text.lower()),
    **dict.fromkeys(["toupper", "toupperinvariant"], lambda text, *_: text.upper()),
    "trim": lambda text, *these: text.strip("".join(these) or None),
    "trimstart": lambda text, *these: text.lstrip("".join(these) or None),
    "trimend": lambda text, *these: text.rstrip("".join(these) or None),
    "contains": lambda text, part="", *_: part in text,
    "startswith": lambda text, part="", *_: text.startswith(part),
    "endswith": lambda text, part="", *_: text.endswith(part),
    "equals": lambda text, other="", *_: text == other,
    "indexof": lambda text, part="", start="", *_: text.find(part, to_integer(start) or 0),
    "lastindexof": lambda text, part="", *_: text.rfind(part),
    "tochararray": lambda text, *_: list(text),
}


def get(target: Value, name: str) -> Value:
    key = name.lower()
    if isinstance(target, list):
        if key in ("count", "length"):
            return unknown("a count") if any(map(is_doubtful, target)) else len(target)
        return collapse([found for each in target if not isinstance(each, list) for found in enumerated(each, name)])
    if isinstance(target, Object):
        if target.doubtful and not isinstance(inner := undoubted(target), Object):
            return get(inner, name)
        if key == "psobject":
            return Object("PSObject", Table({"Properties": entries(target.properties)}))
        return 1 if key == "count" and key not in target.properties and not target.doubtful else target.get(name)
    if isinstance(target, Table):
        own: dict[str, Value] = {"count": len(target), "keys": [*target], "values": [*target.values()]}
        return target.get(name, own.get(key))
    if isinstance(target, str) and is_vague(target):
        if holes(target)[0].folder and key in ("fullname", "path", "pspath"):
            return target
        return derived(f"the {name} of {holes(target)[0].label}", None if key in _OUTWARD else target)
    if key == "length" and isinstance(target, str | bytes):
        return len(target) if isinstance(target, bytes) or is_known(target) else unknown("a length")
    return int(target is not None) if key in ("count", "length") else None


def enumerated(each: Value, name: str) -> list[Value]:
    found = items(get(each, name))
    return [doubted(one) for one in found] if has_doubt(each) else found


def entries(table: Table) -> list[Value]:
    return [Object("DictionaryEntry", Table({"Name": key, "Key": key, "Value": table[key]})) for key in table]


def index(target: Value, at: Value) -> Value:
    if isinstance(target, Table):
        return target.get(to_text(at)) if is_known(to_text(at)) else derived("an entry", target)
    if isinstance(target, str) and not is_known(target):
        return derived("a part of a value", target)
    if target is None:
        raise ScriptError("Cannot index into a null array.")
    sequence = target if isinstance(target, list | str | bytes) else [target]
    positions = [to_integer(each) for each in items(at)]
    if None in positions or (isinstance(sequence, list) and any(map(is_doubtful, sequence))):
        return collapse([doubted(each) for each in items(target)])
    found: list[Value] = [sequence[n] for n in positions if n is not None and -len(sequence) <= n < len(sequence)]
    return found if isinstance(at, list) else collapse(found)


def invoke(shell: Shell, name: str, member: Method, arguments: list[Value]) -> Value:
    """.NET throws where a cmdlet would only complain."""
    call, first = Invocation(shell, name, arguments=arguments, dotnet=True), len(shell.run.effects)
    with perhaps_if(shell.run, any(map(has_doubt, arguments))):
        result = member(call)
    if "process" in vars(call) and not shell.run.decide(call.process.finish(None, first)):
        raise ScriptError(unknown(f"an error of {name}"))
    return result


def call(shell: Shell, target: Value, name: str, arguments: list[Value]) -> Value:
    key = name.lower()
    if isinstance(target, Object) and target.doubtful:
        with shell.run.perhaps():
            return call(shell, undoubted(target), name, arguments)
    if isinstance(target, Object) and key in target.methods:
        return invoke(shell, name, target.methods[key], arguments)
    if key in ("foreach", "where") and arguments and isinstance(block := arguments[0], Block):
        found = _over(shell, items(target), block, filters=key == "where")
        return _narrowed(items(target), found, arguments[1:]) if key == "where" and arguments[1:] else found
    if key == "foreach" and arguments and isinstance(member := arguments[0], str):
        if any(isinstance(each, Object) and member.lower() in each.methods for each in items(target)):
            return call(shell, items(target), member, arguments[1:])
        return [found for each in items(target) for found in enumerated(each, member)]
    if target is None:
        raise ScriptError("You cannot call a method on a null-valued expression.")
    if isinstance(target, Block) and key == "invoke":
        return collapse(shell.run_block(shell, target, arguments, {}))
    if isinstance(target, Table):
        return _of_table(target, key, arguments)
    if isinstance(target, list):
        return _of_list(shell, target, name, arguments)
    if key == "tostring":
        return patterns.format_one(target, to_text(arguments[:1]))
    if isinstance(target, str) and (result := _of_text(shell, target, key, arguments)) is not None:
        return result
    if not _PURE.fullmatch(key):
        shell.unresolved(f"the method {name}")
    return derived(f"the result of {name}", target, *arguments)


def _over(shell: Shell, values: list[Value], block: Block, *, filters: bool) -> list[Value]:
    kept: list[Value] = []
    for each in values:
        with perhaps_if(shell.run, is_doubtful(each)):
            found = shell.run_block(shell, block, (), {"_": undoubted(each)})
        if not filters:
            kept += map(doubted, found) if has_doubt(each) else found
        elif (answer := truth(found)) is not False:
            kept.append(each if answer else doubted(each))
    return kept


def _narrowed(values: list[Value], matches: list[Value], arguments: list[Value]) -> list[Value]:
    """The mode and the count of `.Where`."""
    mode, count = to_text(arguments[0]).lower(), max(to_integer(collapse(arguments[1:2])) or 0, 0)
    if any(map(is_doubtful, matches)):
        return [doubted(each) for each in (matches if mode in ("first", "last", "default") else values)]
    start = values.index(matches[0]) if matches else len(values)
    match mode:
        case "first":
            return matches[: count or 1]
        case "last":
            return matches[-(count or 1) :]
        case "default":
            return matches[: count or None]
        case "skipuntil":
            return values[start:][: count or None]
        case "until":
            return values[:start][: count or None]
        case "split":
            taken = set(map(id, matches := matches[: count or None]))
            return [matches, [each for each in values if id(each) not in taken]]
    return [doubted(each) for each in values]


def _sort(values: list[Value]) -> None:
    """Only numbers and plain words are in the same order in every culture."""
    if all(isinstance(each, int) for each in values):
        values.sort(key=lambda each: to_integer(each) or 0)
    elif all(isinstance(each, str) and re.fullmatch(r"[A-Za-z\d.]*", each) for each in values):
        values.sort(key=lambda each: to_text(each).lower())
    else:
        values[:] = map(doubted, values)


def _of_table(table: Table, key: str, arguments: list[Value]) -> Value:
    first, second, *_ = [*arguments, None, None]
    match key:
        case "add":
            table[to_text(first)] = second
        case "remove":
            table.pop(to_text(first), None)
        case "clear":
            table.clear()
        case "contains" | "containskey":
            return operators.condition(to_text(first) in table if is_known(to_text([first, *table])) else None)
        case "getenumerator":
            return entries(table)
        case _:
            return Table(table) if key == "clone" else derived(f"the result of {key}", table)
    return None


def _of_list(shell: Shell, values: list[Value], name: str, arguments: list[Value]) -> Value:
    first, second, *_ = [*arguments, None, None]
    match name.lower():
        case "add":
            values.append(first)
        case "addrange":
            shell.run.step(len(items(first)) >> 6)
            values += items(first)
        case "insert":
            values.insert(min(abs(to_integer(first) or 0), len(values)), second)
        case "remove" if first in values:
            values.remove(first)
        case "reverse":
            values.reverse()
        case "sort" if not arguments:
            _sort(values)
        case "sort" | "removeall" | "removerange":
            values[:] = map(doubted, values)
        case "removeat" if (at := to_integer(first)) is not None:
            del values[at : at + 1]
        case "clear":
            values.clear()
        case "contains":
            return operators.apply(shell, "-ccontains", values, first)
        case "indexof":
            return values.index(first) if first in values else -1
        case "toarray" | "clone" | "getenumerator":
            return list(values)
        case _:
            shell.run.step(len(values) >> 4)
            return collapse([found for each in list(values) for found in items(call(shell, each, name, arguments))])
    return None


def _of_text(shell: Shell, text: str, key: str, arguments: list[Value]) -> Value:
    words = [to_text(each) for argument in arguments for each in items(argument)]
    if key == "replace" and len(words) > 1 and words[0] and is_known(text + words[0]):
        shell.run.step(text.count(words[0]) * len(words[1]) >> 14)
        return shell.run.bounded(text.replace(words[0], words[1]))
    if key.startswith("trim") and is_vague(text):
        return text
    if not is_known(text + "".join(words)):
        return None
    numbers = [to_integer(word) or 0 for word in words]
    if key == "substring" and numbers:
        if min(numbers) < 0 or sum(numbers) > len(text):
            raise ScriptError("Index and length must refer to a location within the string.")
        return text[numbers[0] : sum(numbers) if numbers[1:] else None]
    if key in ("padleft", "padright") and numbers and abs(numbers[0]) < 10_000:
        return (text.rjust if key == "padleft" else text.ljust)(numbers[0], "".join(words[1:])[:1] or " ")
    if key == "split":
        if len(arguments) == 2 and isinstance(arguments[1], int):
            return patterns.split(text, re.escape(words[0]), arguments[1], ignore_case=False)
        # .NET Framework has no overload for one string, so it splits at each of its characters.
        return None if arguments[1:] else _parts(text, *("".join(words) if shell.legacy else words))
    if words[1:] and words[-1].lower().endswith("ignorecase"):
        text, words = text.lower(), [word.lower() for word in words[:-1]]
    return _OF_TEXT[key](text, *words) if key in _OF_TEXT else None
