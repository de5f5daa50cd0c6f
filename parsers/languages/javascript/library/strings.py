"""The methods of strings, numbers and regular expressions. Their arguments are known."""

import re
from collections.abc import Callable, Iterator
from decimal import ROUND_HALF_UP, Context, Decimal

from parsers.languages.javascript.library.patterns import first_match, matches
from parsers.languages.javascript.machine import Machine
from parsers.languages.javascript.signals import error
from parsers.languages.javascript.values import (
    UNDEFINED,
    WHITESPACE,
    Pattern,
    RichArray,
    Unknown,
    Value,
    check_size,
    concatenate,
    from_units,
    to_integer,
    to_text,
    to_units,
)

Method = Callable[..., Value]
_REFERENCE = re.compile(r"\$(?:[$&`']|[0-9]{1,2}|<\w+>)")


def known_text(value: Value) -> str:
    text = to_text(value)
    if isinstance(text, Unknown):
        raise ValueError("the text of this value is not known")
    return text


def _by_units(method: Method) -> Method:
    """Adapt a method that counts positions, which are those of UTF-16."""

    def adapted(run: Machine, text: str, first: Value = UNDEFINED, second: Value = UNDEFINED, *_: Value) -> Value:
        result = method(to_units(text), first, second)
        return from_units(result) if isinstance(result, str) else result

    return adapted


def _needle(value: Value) -> str:
    return to_units(known_text(value))


def _position(value: Value, default: int = 0) -> int:
    return max(0, to_integer(value, default))


def _substring(text: str, start: Value, end: Value) -> str:
    low, high = sorted((_position(start), _position(end, len(text))))
    return text[low:high]


def _padding(text: str, width: Value, filler: Value) -> str:
    missing, unit = max(0, to_integer(width) - len(text)), " " if filler is UNDEFINED else _needle(filler)
    check_size(missing)
    return (unit * (missing // len(unit) + 1))[:missing] if unit else ""


def _repeat(text: str, count: Value, _: Value) -> str:
    if to_integer(count) < 0:
        raise error("RangeError")
    check_size(len(text) * to_integer(count))
    return text * to_integer(count)


def _last_index(text: str, part: Value, end: Value) -> int:
    return text.rfind(_needle(part), 0, _position(end, len(text)) + len(_needle(part)))


def _occurrences(run: Machine, text: str, target: Value, every: bool) -> Iterator[tuple[int, int, RichArray]]:
    if isinstance(target, Pattern):
        yield from matches(run, target, text, every or "g" in target.flags)
        return
    part = known_text(target)
    start = text.find(part)
    while start >= 0:
        run.spend()
        match = RichArray([part])
        match.properties = {"index": start, "groups": UNDEFINED}
        yield start, start + len(part), match
        start = text.find(part, start + (len(part) or 1)) if every else -1


def _expand(run: Machine, template: str, text: str, start: int, end: int, match: RichArray) -> str:
    def referent(reference: re.Match[str]) -> str:
        name, groups = reference[0][1:], match.properties["groups"]
        value: Value = reference[0]
        if name.isdigit():
            number, rest = (name, "") if int(name) < len(match) else (name[0], name[1:])
            if 0 < int(number) < len(match):
                value = ("" if match[int(number)] is UNDEFINED else match[int(number)]) + rest
        elif name.startswith("<"):
            value = value if groups is UNDEFINED else groups.get(name[1:-1], "")
        else:
            value = "$" if name == "$" else match[0] if name == "&" else text[:start] if name == "`" else text[end:]
        run.spend()
        return "" if value is UNDEFINED else str(run.charge(value))

    return _REFERENCE.sub(referent, run.charge(template))


def _replacer(every: bool) -> Method:
    def replace(run: Machine, text: str, target: Value = UNDEFINED, new: Value = UNDEFINED, *_: Value) -> Value:
        parts: list[str | Unknown] = []
        position = 0
        for start, end, match in _occurrences(run, text, target, every):
            if callable(new):
                inserted = run.text(run.call(new, *match, match.properties["index"], text))
            elif isinstance(inserted := to_text(new), str):
                inserted = _expand(run, inserted, text, start, end, match)
            parts += [text[position:start], inserted]
            position = end
        return concatenate([*parts, text[position:]])

    return replace


def _split(run: Machine, text: str, separator: Value = UNDEFINED, limit: Value = UNDEFINED, *_: Value) -> list[Value]:
    parts: list[Value] = []
    if isinstance(separator, Pattern):
        position = 0
        for start, end, match in matches(run, separator, text, every=True):
            if not text:
                return []
            if end > position and start < len(text):
                parts += [text[position:start], *match[1:]]
                position = end
        parts.append(text[position:])
    elif separator is UNDEFINED:
        parts = [text]
    else:
        check_size(items=text.count(mark := known_text(separator)))
        parts = [*text.split(mark)] if mark else [*to_units(text)]
    return parts[: to_integer(limit, -1) % 2**32]


def _pattern(value: Value) -> Pattern:
    return value if isinstance(value, Pattern) else Pattern(known_text(value), "")


def _match(run: Machine, text: str, target: Value = "", *_: Value) -> Value:
    pattern = _pattern(target)
    if "g" not in pattern.flags:
        return first_match(run, pattern, text)
    return [match[0] for _, _, match in matches(run, pattern, text, every=True)] or None


def _search(run: Machine, text: str, target: Value = "", *_: Value) -> Value:
    match = first_match(run, _pattern(target), text)
    return match.properties["index"] if match else -1


def _exec(run: Machine, pattern: Pattern, text: Value = UNDEFINED, *_: Value) -> Value:
    match = first_match(run, pattern, known_text(text))
    if match and "g" in pattern.flags:
        raise ValueError("the result depends on lastIndex")
    return match


def _to_fixed(run: Machine, value: float, digits: Value = 0, *_: Value) -> str:
    if not abs(value) < 1e21 or not 0 <= to_integer(digits) <= 100:
        raise ValueError("out of range")
    return format(Decimal(value).quantize(Decimal(10) ** -to_integer(digits), ROUND_HALF_UP, Context(prec=130)), "f")


def _number_to_string(run: Machine, value: float, radix: Value = 10, *_: Value) -> Value:
    if radix == 10:
        return to_text(value)
    style = {2: "b", 8: "o", 16: "x"}.get(to_integer(radix))
    return format(value, style) if style and isinstance(value, int) else Unknown(kind="string")


_POSITIONAL: dict[str, Method] = {
    "at": lambda text, at, _: text[to_integer(at)] if -len(text) <= to_integer(at) < len(text) else UNDEFINED,
    "charAt": lambda text, at, _: text[to_integer(at)] if 0 <= to_integer(at) < len(text) else "",
    "charCodeAt": lambda text, at, _: ord(text[to_integer(at)]) if 0 <= to_integer(at) < len(text) else float("nan"),
    "endsWith": lambda text, part, end: text[: _position(end, len(text))].endswith(_needle(part)),
    "includes": lambda text, part, start: _needle(part) in text[_position(start) :],
    "indexOf": lambda text, part, start: text.find(_needle(part), min(_position(start), len(text))),
    "lastIndexOf": _last_index,
    "padEnd": lambda text, width, filler: text + _padding(text, width, filler),
    "padStart": lambda text, width, filler: _padding(text, width, filler) + text,
    "repeat": _repeat,
    "slice": lambda text, start, end: text[to_integer(start) : to_integer(end, len(text))],
    "startsWith": lambda text, part, start: text[_position(start) :].startswith(_needle(part)),
    "substr": lambda text, start, length: text[to_integer(start) :][: _position(length, len(text))],
    "substring": _substring,
}

STRING_METHODS: dict[str, Method] = {name: _by_units(method) for name, method in _POSITIONAL.items()} | {
    "concat": lambda run, *parts: concatenate(map(to_text, parts)),
    "match": _match,
    "matchAll": lambda run, text, target="", *_: [m for _, _, m in matches(run, _pattern(target), text, every=True)],
    "replace": _replacer(every=False),
    "replaceAll": _replacer(every=True),
    "search": _search,
    "split": _split,
    "toLowerCase": lambda run, text, *_: text.lower(),
    "toString": lambda run, text, *_: text,
    "toUpperCase": lambda run, text, *_: text.upper(),
    "trim": lambda run, text, *_: text.strip(WHITESPACE),
    "trimEnd": lambda run, text, *_: text.rstrip(WHITESPACE),
    "trimStart": lambda run, text, *_: text.lstrip(WHITESPACE),
}

NUMBER_METHODS: dict[str, Method] = {"toFixed": _to_fixed, "toString": _number_to_string}

PATTERN_METHODS: dict[str, Method] = {
    "exec": _exec,
    "test": lambda run, pattern, *arguments: _exec(run, pattern, *arguments) is not None,
}

# What a method returns when it is called on an unknown string.
RESULT_KINDS: dict[str, str | None] = {
    **dict.fromkeys(STRING_METHODS, "string"),
    **dict.fromkeys(("endsWith", "includes", "startsWith", "test"), "boolean"),
    **dict.fromkeys(("charCodeAt", "indexOf", "lastIndexOf", "search"), "number"),
    **dict.fromkeys(("matchAll", "split"), "object"),
    **dict.fromkeys(("at", "match"), None),
}
