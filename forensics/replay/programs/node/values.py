"""Between the replay's text with holes and the evaluator's values."""

import base64
from contextlib import suppress

from forensics.world.values import HOLE, from_evidence, is_known, unknown
from parsers.languages import javascript as js
from parsers.languages.javascript import UNDEFINED, Machine, Perhaps, Unknown, Value
from parsers.languages.javascript.values import walk
from parsers.light import light


@light
class Foreign:
    """Marks a value that came from code that is not modelled. Every other origin is a value of the replay."""

    name: str


def to_script(text: str, kind: str | None = "string") -> str | Unknown:
    if is_known(text):
        return text
    holes = [Unknown(frozenset({hole}), kind, (hole,)) for hole in HOLE.findall(text)]
    if HOLE.fullmatch(text):
        return holes[0]
    *before, last = HOLE.split(text)
    parts: list[str | Unknown] = []
    for known, hole in zip(before, holes, strict=True):
        parts += [known, hole]
    return js.concatenate([*parts, last])


def from_script(value: Value) -> str:
    """The text of a value. Of an object, that is an unknown text from which all that it holds can be had."""
    if isinstance(value, Unknown):
        return _from_unknown(value)
    if isinstance(value, list | dict | Perhaps):
        leaves = [item for item in walk(value) if isinstance(item, str | Unknown)]
        return unknown("an object", *map(from_script, leaves), intact=True)
    text = js.to_text(value)
    return from_evidence(text) if isinstance(text, str) else unknown("an object")


def _from_unknown(value: Unknown) -> str:
    if value.pieces:
        return "".join(map(from_script, value.pieces))
    if value.json_of is not None and not isinstance(value.json_of, Unknown):
        return from_script(value.json_of)
    steps = value.label or ()
    if steps and set(steps[1:]) <= {("trim",), ("trimEnd",)}:
        return str(steps[0])
    # A length or a test tells nothing of the text.
    inputs = () if value.kind in ("boolean", "number") else sorted(o for o in value.origins if isinstance(o, str))
    return unknown(value.source or "a value of the script", *inputs, intact=value.json_of is not None)


def text_of(run: Machine, value: Value) -> str:
    """`String(value)`."""
    return from_script(run.text(value))


def option(options: Value, name: str, default: Value = UNDEFINED) -> Value:
    return (
        options.get(name, default)
        if isinstance(options, dict)
        else options
        if isinstance(options, Unknown)
        else default
    )


def callback_in(arguments: tuple[Value, ...]) -> Value:
    return arguments[-1] if arguments and callable(arguments[-1]) else None


def encoded(text: str, encoding: Value) -> str:
    """A buffer is held as its text, with the bytes that are not UTF-8 escaped."""
    if encoding in ("utf16le", "utf-16le", "ucs2", "ucs-2") and is_known(text):
        return from_evidence(_bytes(text).decode("utf-16-le", "replace"))
    if encoding not in ("base64", "base64url", "hex"):
        return text
    if not is_known(text):
        return unknown(f"text in {encoding}", text, intact=True)
    data = _bytes(text)
    if encoding == "base64url":
        return base64.urlsafe_b64encode(data).decode().rstrip("=")
    return data.hex() if encoding == "hex" else base64.b64encode(data).decode()


def decoded(text: str, encoding: Value) -> str:
    if encoding not in ("base64", "base64url", "hex"):
        return text
    with suppress(ValueError):
        data = bytes.fromhex(text) if encoding == "hex" else base64.urlsafe_b64decode(text + "==")
        return data.decode(errors="surrogateescape")
    return unknown(f"what was decoded from {encoding}", text, intact=True)


def _bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")
