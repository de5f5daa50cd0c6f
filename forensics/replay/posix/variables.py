"""Assignments, and the builtins that declare, fill and unset variables."""

import re
from collections.abc import Sequence
from dataclasses import replace

from forensics.replay import environment
from forensics.replay.options import parse_options
from forensics.replay.posix.expansion import Expander, split_words
from forensics.replay.posix.shell import Shell
from forensics.replay.posix.state import Variable, index_after
from forensics.replay.status import FAILURE, SUCCESS, UNDECIDED, Status
from forensics.world.values import holes, is_known, known_part, unknown
from parsers.languages.shell.nodes import Assignment

DECLARING = frozenset(["export", "local", "declare", "typeset", "readonly"])
_NAME = re.compile(r"[A-Za-z_]\w*")


def assign(shell: Shell, node: Assignment) -> None:
    expander, name = Expander(shell), node.name
    if node.value is not None and node.index is None:
        value = expander.assigned(node.value)
        if node.append:
            value = (shell.value(name) or "") + "+" * shell.declared(name).integer + value
        shell.assign(name, value, tuple(expander.causes))
        return
    old = shell.declared(name)
    items = dict(old.items or {}) if node.append or node.index else {}
    if node.index and node.value:
        key = shell.key(name, expander.text(node.index))
        items[key] = items.get(key, "") * node.append + expander.text(node.value)
    following = index_after(items)
    for index, word in node.elements or ():
        if index:
            items[key := shell.key(name, expander.text(index))] = expander.text(word)
            following = index_after([key]) or following
        else:
            for value in expander.words(word):
                items[str(following)], following = value, following + 1
    shell.store(name, replace(old, value=None, items=items))


def declare(shell: Shell, builtin: str, operands: Sequence[str | Assignment]) -> Status:
    state = shell.state
    flags = "".join(each[1:] for each in operands if isinstance(each, str) and each.startswith("-"))
    operands = [each for each in operands if not (isinstance(each, str) and each.startswith(("-", "+")))]
    if not operands or set(flags) & set("pfF"):
        return print_variables(shell, [each for each in operands if isinstance(each, str)])
    is_local = builtin in ("local", "declare", "typeset") and state.shadowed and "g" not in flags
    for operand in operands:
        name, equals, value = operand.partition("=") if isinstance(operand, str) else (operand.name, "", "")
        if not _NAME.fullmatch(name):
            note_sourced(shell, name + value)
            continue
        if is_local and name not in state.shadowed[-1]:
            state.shadowed[-1][name] = state.variables.get(name)
            if isinstance(operand, str):
                state.variables[name] = Variable()
        if set(flags) & set("aAi"):
            old = shell.declared(name)
            items = old.items or ({} if set(flags) & set("aA") else None)
            state.variables[name] = replace(old, items=items, associative="A" in flags, integer="i" in flags)
        if isinstance(operand, Assignment):
            assign(shell, operand)
        elif equals:
            shell.assign(name, value)
        if "n" in flags and builtin != "export":
            shell.assign(name, unknown(f"${name}"))
        variable = shell.variable(name)
        exported = (builtin == "export" and "n" not in flags) or "x" in flags or variable.exported
        readonly = builtin == "readonly" or "r" in flags or variable.readonly
        state.variables[name] = replace(variable, exported=exported, readonly=readonly)
    return SUCCESS


def note_sourced(shell: Shell, text: str) -> None:
    """Text that is not known has set variables."""
    if not is_known(text):
        earlier = shell.state.env.get(environment.SOURCED) or ""
        shell.state.env = {**shell.state.env, environment.SOURCED: earlier + text}


def print_variables(shell: Shell, names: Sequence[str]) -> Status:
    own = {name: each.value for name, each in shell.state.variables.items()}
    values = [shell.value(name) or "" for name in names] or [environment.listing({**shell.state.env, **own})]
    process = shell.process()
    process.print(unknown("the shell's variables", *values, intact=True))
    process.flush()
    return UNDECIDED if names else SUCCESS


def unset(shell: Shell, args: list[str]) -> Status:
    options = parse_options(args)
    for word in options.operands:
        name, bracket, index = word.removesuffix("]").partition("[")
        old = shell.declared(name)
        if options.has("f"):
            shell.state.functions.pop(name, None)
        elif old.readonly:
            return FAILURE
        elif bracket:
            gone = shell.key(name, index)
            shell.store(name, replace(old, items={key: item for key, item in (old.items or {}).items() if key != gone}))
        else:
            shell.state.variables[name] = Variable()
            shell.state.env = {**shell.state.env, name: None}
    return SUCCESS


def read(shell: Shell, args: list[str]) -> Status:
    options = parse_options(args, "a d n N p t u i")
    stream = shell.streams.get(options.value("u") or "0")
    delimiter = options.value("d", default="\n")[:1] or "\0"
    if stream is None:
        line, ended = unknown("what was typed") * shell.run.call.interactive, False
    else:
        line, ended = stream.read_until(delimiter)
    if not options.has("r"):
        line = re.sub(r"\\(.)", r"\1", line)
    separators = shell.value("IFS")
    separators = " \t\n" if separators is None else known_part(separators)
    blanks = "".join(char for char in separators if char in " \t\n")
    pieces = split_words(line.strip(blanks), separators)
    names = options.operands or ["REPLY"]
    if array := options.value("a") or (options.has("A") and names[0]):
        shell.assign_array(array, pieces[::2] if line.strip(blanks) else [])
    elif len(names) > 1 and not is_known(line) and len(pieces) < 2 * len(names) - 1:
        for name in names:
            shell.assign(name, unknown(f"${name}", line))
    else:
        for index, name in enumerate(names):
            last = index == len(names) - 1
            shell.assign(name, "".join(pieces[2 * index : None if last else 2 * index + 1]))
    # A hole may stand for any number of lines.
    return UNDECIDED if holes(line) and not known_part(line) else Status(ended or not is_known(line), code=1)


def mapfile(shell: Shell, args: list[str]) -> Status:
    options = parse_options(args, "d n O s u C c")
    delimiter = options.value("d", default="\n")[:1] or "\0"
    stream = shell.streams.get(options.value("u") or "0")
    text = stream.read() if stream else ""
    lines = text.removesuffix(delimiter).split(delimiter) if text else []
    kept = "" if options.has("t") or delimiter == "\0" else delimiter
    shell.assign_array((options.operands or ["MAPFILE"])[0], [line + kept for line in lines])
    return SUCCESS


def getopts(shell: Shell, args: list[str]) -> Status:
    if len(args) < 2:
        return FAILURE
    letters, name, *words = args
    words = words or shell.state.arguments
    index, offset = shell.value("OPTIND") or "1", int(shell.declared("=getopts").value or 1)
    word = words[int(index) - 1] if index.isdecimal() and len(index) < 10 and 0 < int(index) <= len(words) else ""
    if not word.startswith("-") or word in ("-", "--") or offset >= len(word):
        if word == "--":
            shell.assign("OPTIND", str(int(index) + 1))
        return Status(False, code=1)
    letter, rest, following = word[offset], word[offset + 1 :], int(index) + 1
    if letter + ":" in letters:
        shell.assign("OPTARG", rest or "".join(words[following - 1 : following]))
        following, rest = following + (not rest), ""
    shell.assign(name, letter if letter in letters else "?")
    shell.assign("OPTIND", index if rest else str(following))
    shell.assign("=getopts", str(offset + 1 if rest else 1))
    return SUCCESS
