"""The methods of texts."""

import re
import shlex
import string
import textwrap
from collections.abc import Callable

from forensics.replay.limits import LONGEST_VALUE
from forensics.replay.programs.python.machine import Call, Library, Model, under
from forensics.replay.programs.python.operators import formatted, subscript
from forensics.replay.programs.python.values import (
    Items,
    Named,
    Value,
    derived,
    is_further,
    is_plain,
    is_unknown,
    items_of,
    text_of,
)
from forensics.world.values import HOLE, is_known, known_part

_QUESTIONS = """count find rfind index rindex startswith endswith isdigit isalpha isalnum isspace isupper islower
    isnumeric isdecimal isidentifier isascii isprintable"""
_RESHAPING = "lower upper casefold title capitalize swapcase center ljust rjust zfill"
_TRIMMING = "strip lstrip rstrip removeprefix removesuffix"
_SPLITTING = "split rsplit splitlines partition rpartition"
_METHODS = {name: getattr(str, name) for name in f"{_QUESTIONS} {_RESHAPING} {_TRIMMING} {_SPLITTING}".split()}
_WIDEST = 10_000
_FIELD_STEP = re.compile(r"\.(\w+)|\[([^\]]*)\]")


def _compute(call: Call) -> Value:
    given = [each for value in call.inputs[1:] for each in (value if isinstance(value, tuple) else [value])]
    widens = call.method in _RESHAPING and any(isinstance(each, int) and each > _WIDEST for each in given)
    if not isinstance(call.arg(0), str) or not all(map(is_plain, given)) or widens:
        return call.unknown()
    call.machine.charged(call.args[0])
    try:
        result = _METHODS[call.method](*call.args, **call.named)
    except (TypeError, ValueError, OverflowError) as error:
        return call.machine.error(type(error).__name__, *call.inputs)
    return items_of(result, shuffled=not is_known(call.args[0])) if isinstance(result, list) else result


def _ask(call: Call) -> Value:
    text = call.text(0)
    if is_known(text):
        return _compute(call)
    if call.method in ("startswith", "endswith"):
        edge = HOLE.split(text)[0 if call.method == "startswith" else -1]
        wanted = call.arg(1) if isinstance(call.arg(1), tuple) else (call.arg(1),)
        if all(len(text_of(each)) <= len(edge) for each in wanted):
            return _compute(call)
    return derived()


def _trim(call: Call) -> Value:
    return call.arg(0) if is_unknown(call.arg(0)) else _compute(call)


def _split(call: Call) -> Value:
    if is_further(call.text(0).strip()) and call.arg(1, "sep") in (None, "\n"):
        return items_of([call.text(0).strip()], shuffled=True)
    if is_unknown(call.text(0).strip()):
        return call.unknown(intact=call.method == "splitlines")
    return _compute(call)


def _replace(call: Call) -> Value:
    text, old, new, count = call.text(0), call.text(1), call.text(2), call.arg(3, "count", -1)
    if is_unknown(text) and len(call.args) == 2:  # with one argument, it is the method of a path
        return call.machine.call(Named("path.replace"), *call.args)
    if not old or not is_known(old) or not isinstance(count, int) or text.count(old) * len(new) > LONGEST_VALUE:
        return derived(text, new)
    result = text.replace(old, new, max(min(count, len(text)), -1))
    result = result if is_known(text) else derived(text, new)
    call.machine.open_files.rewritten.add(hash(result) if text else 0)
    return result


def _join(call: Call) -> Value:
    if is_unknown(call.arg(1)):
        return derived(call.arg(1), intact=True)
    parts = call.machine.members(call.arg(1))
    texts, size = [], 0
    for each in parts:
        texts.append(text_of(each))
        if (size := size + len(texts[-1]) + len(call.text(0))) > LONGEST_VALUE:
            return derived(parts)
    joined = call.text(0).join(texts)
    return derived(joined) if parts.doubtful else joined


def _format(call: Call) -> Value:
    machine, result, position = call.machine, "", 0
    try:
        fields = list(string.Formatter().parse(call.text(0)))
    except ValueError:
        return call.unknown()
    for literal, name, spec, conversion in fields:
        result += literal
        if name is not None:
            first = _FIELD_STEP.split(name)[0]
            index, position = int(first[:6]) if first.isdecimal() else position, position + (not first)
            value = call.arg(index + 1) if first.isdecimal() or not first else call.named.get(first, call.unknown())
            for attribute, key in _FIELD_STEP.findall(name):
                key = int(key[:6]) if key.isdecimal() else key
                value = machine.attribute(value, attribute) if attribute else subscript(machine, value, key)
            result = machine.charged(result + formatted(value, spec or "", conversion or ""))
    return call.unknown(intact=True) if is_unknown(call.text(0)) else result


def _words(call: Call) -> Value:
    try:
        return Items(shlex.split(call.text(0))) if known_part(call.text(0)) else call.unknown()
    except ValueError:
        return call.unknown()


def _quote(text: str) -> str:
    return shlex.quote(text) if is_known(text) else "'" + text.replace("'", "'\\''") + "'"


def _on_text(compute: Callable[[str], str]) -> Model:
    return lambda call: compute(call.text(0))


def _indent(call: Call) -> Value:
    text, prefix = call.text(0), call.text(1, "prefix")
    return textwrap.indent(text, prefix) if len(prefix) < 100 else call.unknown(intact=True)


FUNCTIONS: Library = {
    **under("str builtins.str", _QUESTIONS, _ask),
    **under("str builtins.str", _RESHAPING, lambda call: _compute(call) if is_known(call.text(0)) else call.unknown()),
    **under("str builtins.str", _TRIMMING, _trim),
    **under("str builtins.str", _SPLITTING, _split),
    **under("str", "encode decode", lambda call: call.arg(0)),
    "str.replace": _replace,
    "str.join": _join,
    "str.format": _format,
    "textwrap.dedent": _on_text(textwrap.dedent),
    "textwrap.indent": _indent,
    "shlex.split": _words,
    "shlex.quote": _on_text(_quote),
    "shlex.join": lambda call: " ".join(_quote(text_of(each)) for each in call.machine.members(call.arg(0))),
}
