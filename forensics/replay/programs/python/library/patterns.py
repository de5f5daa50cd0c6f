"""`re`, through re2. A pattern that re2 cannot follow gives an unknown result."""

import re
from functools import partial

from forensics.replay.programs.python.machine import Call, Library, Model, under, words
from forensics.replay.programs.python.values import Items, Table, Thing, Value, derived, is_plain, items_of, text_of
from forensics.replay.regexes import Pattern, compile_perl, is_searchable
from forensics.world.values import is_known

_FLAGS = {"I": 2, "IGNORECASE": 2, "M": 8, "MULTILINE": 8, "S": 16, "DOTALL": 16, "X": 64, "VERBOSE": 64}
_REFERENCE = re.compile(r"\\(?:g<(\w{1,40})>|([1-9]\d?)|(.))", re.S)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}
_FINAL_DOLLAR = re.compile(r"(?<![\\\[])\$(?=\)*$)")
_WORD_CLASS = re.compile(r"\\[wWbB]")
_FLAGS_AT = {"sub": 4, "subn": 4, "split": 3}


def _compiled(source: Value, flags: Value, subject: str) -> Pattern | None:
    if isinstance(source, Thing) and source.kind == "pattern":
        source, flags = source.state
    if not isinstance(source, str) or not isinstance(flags, int) or flags & _FLAGS["X"] or not is_searchable(subject):
        return None
    if not subject.isascii() and _WORD_CLASS.search(source):  # re2 knows only ASCII letters
        return None
    if subject.endswith("\n") and not flags & _FLAGS["M"] and "(?m" not in source and _FINAL_DOLLAR.search(source):
        # Python's `$` also fits before a last newline. On a single line, that is what `(?m)` does.
        if subject.count("\n") > 1:
            return None
        flags |= _FLAGS["M"]
    letters = "".join(letter.lower() for letter in "IMS" if flags & _FLAGS[letter])
    return compile_perl(f"(?{letters})" * bool(letters) + source.replace("\\Z", "\\z"))


def _apply(operation: str, call: Call) -> Value:
    subject = call.text(2 if operation.startswith("sub") else 1, "string")
    flags = call.arg(_FLAGS_AT.get(operation, 2), "flags", 0) if call.name.startswith("re.") else 0
    pattern = _compiled(call.arg(0, "pattern"), flags, call.machine.charged(subject))
    if operation.startswith("sub"):
        return _substitute(call, pattern, subject)
    if pattern is None:
        return derived(subject)
    if operation in ("search", "match", "fullmatch"):
        found = {"search": pattern.search, "match": pattern.match, "fullmatch": pattern.fullmatch}[operation](subject)
        return found and _match(found)
    if operation == "split":
        limit = call.arg(2, "maxsplit", 0)
        return items_of(pattern.split(subject, limit)) if isinstance(limit, int) else derived(subject)
    found = []
    for each in pattern.finditer(subject):
        call.machine.tick()
        groups = each.groups("") or (each.group(0),)
        found.append(_match(each) if operation == "finditer" else groups if len(groups) > 1 else groups[0])
    return Items(found)


def _match(found: Value) -> Thing:
    return Thing("match", text=derived(found.group(0)), state=found)


def _substitute(call: Call, pattern: Pattern | None, subject: str) -> Value:
    machine, replacement, limit = call.machine, call.arg(1, "repl"), call.arg(3, "count", 0)
    result, count = derived(subject, replacement), derived()
    if pattern is not None and isinstance(limit, int):
        parts, end, size = [], 0, 0
        for found in pattern.finditer(subject):
            if isinstance(replacement, str):
                new = _REFERENCE.sub(partial(_referred, found), replacement)
            else:
                new = text_of(machine.call(replacement, _match(found)))
            parts.append(subject[end : found.start()] + new)
            end, size = found.end(), size + len(new)
            machine.tick(1 + (len(new) >> 6))
            if len(parts) == limit:
                break
        result, count = "".join(parts) + subject[end:], len(parts)  # type: ignore[assignment]
    machine.open_files.rewritten.add(hash(result) if subject else 0)
    return (result, count) if call.method == "subn" else result


def _referred(found: Value, reference: re.Match[str]) -> str:
    if name := reference[1] or reference[2]:
        return (_group(found, int(name) if name.isdecimal() else name) or "")[:100_000]
    return _ESCAPES.get(reference[3], reference[0])


def _group(found: Value, key: Value) -> Value:
    try:
        return found.group(key) if is_plain(key) else derived(found.group(0))
    except (IndexError, TypeError):
        return derived(found.group(0))


def _groups(call: Call) -> Value:
    found = [_group(call.args[0].state, key) for key in call.args[1:] or [0]]
    return tuple(found) if len(found) > 1 else found[0]


def _span(call: Call) -> Value:
    found = call.args[0].state
    key = found.re.groupindex.get(call.arg(1), call.arg(1, "", 0)) if is_plain(call.arg(1)) else None
    if not isinstance(key, int) or not 0 <= key <= found.re.groups:
        return derived()
    start, end = found.span(key)
    return {"start": start, "end": end}.get(call.method, (start, end))


_OPERATIONS: dict[str, Model] = {
    name: partial(_apply, name) for name in words("search match fullmatch findall finditer split sub subn")
}
FUNCTIONS: Library = {
    **{f"{owner}.{name}": model for owner in ("re", "pattern") for name, model in _OPERATIONS.items()},
    "re.compile": lambda call: Thing("pattern", state=(call.arg(0, "pattern"), call.arg(1, "flags", 0))),
    "re.escape": lambda call: re.escape(call.text(0)).replace("\\ ", " ") if is_known(call.text(0)) else call.unknown(),
    **under("match", "group __getitem__", _groups),
    "match.groups": lambda call: tuple(call.args[0].state.groups()),
    "match.groupdict": lambda call: Table(call.args[0].state.groupdict()),
    **under("match", "start end span", _span),
}
PROPERTIES: Library = under("re", " ".join(_FLAGS), lambda call: _FLAGS[call.method])
