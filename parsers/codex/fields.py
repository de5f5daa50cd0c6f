"""Values out of records in which any field may be absent, or of another type than usual."""

import re
from datetime import UTC, datetime
from typing import Any

import orjson

Json = dict[str, Any]

_UUID7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}$")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,4})\}|u([0-9a-fA-F]{4})|([nrt\"'`/\\]))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_OPAQUE_KEYS = frozenset({"image_url", "imageUrl", "audio_url", "encrypted_content", "blob"})
_YEARS = range(1971, 9000)  # outside them a time is a placeholder, and arithmetic on it may overflow


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    return [each for each in sequence(value) if isinstance(each, str)]


def integer(value: object) -> int | None:
    if value is None:
        return None
    if isinstance(value, str) and value.isdecimal() and len(value) < 19:
        return int(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return value if type(value) is int else None


def from_json(text: object) -> object:
    """None for anything but valid JSON."""
    try:
        return orjson.loads(string(text))
    except orjson.JSONDecodeError:
        return None


def to_json(value: object) -> str:
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # nested deeper than orjson writes
        return flatten(value)


def iso_time(value: object) -> datetime | None:
    try:
        time = datetime.fromisoformat(value if isinstance(value, str) else "")
    except ValueError:
        return None
    if time.year not in _YEARS:
        return None
    if time.tzinfo is UTC:
        return time
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def unix_time(value: object, per_second: int = 1) -> datetime | None:
    if not isinstance(value, int | float) or not 1e8 < value / per_second < 1e10:
        return None
    return datetime.fromtimestamp(value / per_second, UTC)


def id_time(value: object) -> datetime | None:
    """When an id that ends in a UUIDv7 was made."""
    match = _UUID7.search(string(value)[-36:])
    return unix_time(int(match[1] + match[2], 16), 1000) if match else None


def text_parts(content: object) -> list[str]:
    """The texts of a message or an output, which is one string, one part or a list of parts."""
    texts = []
    for part in content if isinstance(content, list) else (content,):
        if isinstance(text := part.get("text") if isinstance(part, dict) else part, str):
            texts.append(text)
    return texts


def flatten(value: object) -> str:
    """Each string of a JSON value on a line of its own, decoded and beside its key. Media are left out."""
    lines = []
    stack: list[tuple[str, object]] = [("", value)]
    while stack:
        key, each = stack.pop()
        if isinstance(each, dict):
            if each.get("type") not in ("image", "audio"):
                stack.extend(pair for pair in reversed(each.items()) if pair[0] not in _OPAQUE_KEYS)
        elif isinstance(each, list):
            stack.extend((key, element) for element in reversed(each))
        elif isinstance(each, str) and key != "type":
            lines.append(each if key in ("", "text") else f"{key}: {each}")
    return "\n".join(lines)


def unescape(text: str) -> str:
    """Undoes the backslash escapes of JSON, JavaScript and Rust in text that need not be a whole literal."""
    return _ESCAPE.sub(_character, text)


def _character(match: re.Match[str]) -> str:
    if match[3]:
        return _CONTROLS.get(match[3], match[3])
    code = int(match[1] or match[2], 16)
    return match[0] if 0xD800 <= code <= 0xDFFF else chr(code)
