"""`argparse`, as far as it decides which files a script is given, and whether a run is dry."""

from dataclasses import dataclass, field

from forensics.replay.programs.python.errors import Raised, exception
from forensics.replay.programs.python.machine import Call, Library, Machine, under
from forensics.replay.programs.python.values import Items, Named, Thing, Value, derived, text_of
from parsers.light import light_by_name

_SWITCHES = {
    "store_true": False,
    "store_false": True,
    "count": None,
    "store_const": None,
    "BooleanOptionalAction": None,
}


@light_by_name
class Argument:
    flags: list[str]  # empty for a positional one
    name: str
    action: str
    spec: Value


@dataclass(slots=True)
class Parser:
    arguments: list[Argument] = field(default_factory=list)
    defaults: dict[str, Value] = field(default_factory=dict)
    commands: dict[str, "Parser"] = field(default_factory=dict)
    command_name: str = ""


def _add_argument(call: Call) -> None:
    names = [text_of(each) for each in call.args[1:]] or [""]
    flags = [each for each in names if each.startswith("-")]
    name = next((each for each in flags if each.startswith("--")), names[0]).lstrip("-").replace("-", "_")
    action = call.named.get("action", "store")
    action = action.name.rpartition(".")[2] if isinstance(action, Named) else text_of(action)
    argument = Argument(flags=flags, name=call.text(99, "dest", name), action=action, spec=call.named)
    call.args[0].state.arguments.append(argument)


def _add_commands(call: Call) -> Value:
    call.args[0].state.command_name = call.text(9, "dest")
    return call.args[0]


def _add_command(call: Call) -> Thing:
    call.args[0].state.commands[call.text(1)] = parser = Parser()
    return Thing("parser", state=parser)


def _converted(machine: Machine, argument: Argument, value: Value) -> Value:
    kind = argument.spec.get("type")
    return machine.call(kind, value) if kind is not None and isinstance(value, str) else value


def _read(machine: Machine, parser: Parser, words: list[str], found: dict[str, Value]) -> None:
    for each in parser.arguments:
        default = each.spec.get("default", _SWITCHES.get(each.action))
        found.setdefault(each.name, _converted(machine, each, default))
    found |= {parser.command_name: None, **parser.defaults}
    positional: list[str] = []
    while words:
        machine.tick(len(parser.arguments))
        word = words.pop(0)
        if word in ("-h", "--help"):
            raise Raised(exception("SystemExit", code=0))
        if word in parser.commands:
            found[parser.command_name] = word
            _read(machine, parser.commands[word], words, found)
        elif word.startswith("-") and word != "-":
            _read_option(machine, parser, word, words, found)
        else:
            positional.append(word)
    wanted = [each for each in parser.arguments if not each.flags]
    for index, each in enumerate(wanted):
        count = each.spec.get("nargs")
        if count in (None, "?"):
            found[each.name] = _converted(machine, each, positional.pop(0)) if positional else found[each.name]
        elif positional or found[each.name] is None:
            end = count if isinstance(count, int) else max(len(positional) - (len(wanted) - index - 1), 0)
            found[each.name] = Items(_converted(machine, each, word) for word in positional[:end])
            del positional[:end]


def _read_option(machine: Machine, parser: Parser, word: str, words: list[str], found: dict[str, Value]) -> None:
    flag, equals, value = word.partition("=")
    exact = [each for each in parser.arguments if flag in each.flags or flag.replace("--no-", "--", 1) in each.flags]
    longer = [each for each in parser.arguments if any(name.startswith(flag) for name in each.flags)]
    argument = next(iter(sorted(exact, key=lambda each: flag not in each.flags) or longer), None)
    if argument is None:
        if not word.startswith("--") and len(word) > 2:
            words.insert(0, "-" + word[2:])
            _read_option(machine, parser, word[:2], words, found)
    elif argument.action in _SWITCHES:
        given = {"store_false": False, "store_const": argument.spec.get("const"), "count": 1}
        negated = flag.startswith("--no-") and flag not in argument.flags
        found[argument.name] = given.get(argument.action, not negated)
    else:
        values, many = [value] * bool(equals), argument.spec.get("nargs") not in (None, "?")
        while words and not words[0].startswith("-") and (many or not values):
            values.append(words.pop(0))
        converted = Items(_converted(machine, argument, each) for each in values)
        result = converted if many else next(iter(converted), argument.spec.get("const", derived()))
        earlier = machine.members(found[argument.name] or ()) if argument.action == "append" else None
        found[argument.name] = result if earlier is None else Items([*earlier, result])


def _parse(call: Call) -> Value:
    machine, given, found = call.machine, call.arg(1, "args"), dict[str, Value]()
    words = machine.argv[1:] if given is None else machine.members(given)
    _read(machine, call.args[0].state, [text_of(each) for each in words], found)
    namespace = Thing("object", found)
    return namespace if call.method == "parse_args" else (namespace, derived())


def _fail(call: Call) -> None:
    raise Raised(exception("SystemExit", code=2 if call.method == "error" else call.arg(1, "status", 0)))


FUNCTIONS: Library = {
    "argparse.ArgumentParser": lambda call: Thing("parser", state=Parser()),
    "argparse.FileType": lambda call: Thing("partial", state=(Named("builtins.open"), (), {"mode": call.arg(0)})),
    "parser.add_argument": _add_argument,
    **under("parser", "add_argument_group add_mutually_exclusive_group", lambda call: call.args[0]),
    "parser.add_subparsers": _add_commands,
    "parser.add_parser": _add_command,
    "parser.set_defaults": lambda call: call.args[0].state.defaults.update(call.named),
    **under("parser", "parse_args parse_known_args", _parse),
    **under("parser", "error exit", _fail),
}
