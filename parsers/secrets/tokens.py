"""Tokens in a provider's own format."""

import re
import string
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from parsers.secrets.catalogue import Shape
from parsers.secrets.engine import Subject, compiled
from parsers.secrets.found import AWS_SECRET_KEY, Found
from parsers.secrets.placeholders import is_dummy_token, is_public, jwt_claims, looks_random

SUPABASE_SERVICE_KEY = "supabase-service-role-key"
AWS_KEY_ID = "(?:AKIA|ASIA)[A-Z0-9]{16}"

# A token starts a word, or follows an escaped newline, a URL escape, a terminal colour or the `bot` of Telegram's URLs.
# `${KEY:+set}${KEY:-unset}` is meant to hide it, and prints it straight after the word.
_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]*[mK]|/bot|\b(?i:set|yes|true|present|configured))"
_BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
_BLOB = re.compile(r"[A-Za-z0-9_-]{48}|[A-Za-z0-9+/]{48}")
_AWS_SECRET = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/=])")
_BESIDE = 120  # characters between the halves of an AWS key


def find_tokens(shape: Shape, subject: Subject) -> Iterator[Found]:
    text = subject.text
    for match in compiled(f"{_START}({shape.pattern})").finditer(subject.data):
        start, end = match.span(1)
        if subject.data[end : end + 1].isalnum():
            continue
        value = text[start:end]
        prefix = shape.prefix_of(value)
        verified = shape.checksum and _checksum(value[len(prefix) : -6]) == value[-6:]
        if not verified and (_is_lookalike(value, prefix) or _is_inside_blob(text, start)):
            continue
        kind = SUPABASE_SERVICE_KEY if jwt_claims(value).get("role") == "service_role" else shape.kind
        # A failed checksum may be a slip in copying, or a changed format: the find is weaker, but it stands.
        yield Found(value=value, span=(start, end), kind=kind, strong=verified or not shape.checksum)


def _checksum(body: str) -> str:
    crc = zlib.crc32(body.encode())
    return "".join(_BASE62[crc // 62**place % 62] for place in reversed(range(6)))


def _is_lookalike(value: str, prefix: str) -> bool:
    is_phrase = re.fullmatch(r"[a-z_.-]+|[A-Z_.-]+|(?:[A-Z]?[a-z]{3,}+[_-]?)++", value.removeprefix(prefix))
    return bool(is_phrase) or is_dummy_token(value, prefix) or is_public(value)


def _is_inside_blob(text: str, start: int) -> bool:
    """Enough base64 holds every short prefix by chance."""
    before = text[max(start - 48, 0) : start]
    return bool(_BLOB.fullmatch(before)) and _is_mixed_case(before) and looks_random(before)


def _is_mixed_case(text: str) -> bool:
    return text not in (text.lower(), text.upper())


def _key_ids(subject: Subject) -> list[tuple[int, int]]:
    matches = compiled(rf"{_START}({AWS_KEY_ID})\b").finditer(subject.data)
    return [match.span(1) for match in matches if not is_dummy_token(match[1].decode())]


def find_aws_secrets(subject: Subject) -> Iterator[Found]:
    """A secret key has no prefix. Without a name, as in the console's CSV file, only the id beside it tells."""
    text = subject.text
    for id_start, id_end in _key_ids(subject):
        for match in _AWS_SECRET.finditer(text, max(id_start - _BESIDE, 0), id_end + 2 * _BESIDE):
            value = match[0]
            is_beside = match.start() < id_end + _BESIDE and not text.endswith("Signature=", 0, match.start())
            if is_beside and _is_mixed_case(value) and looks_random(value) and not is_dummy_token(value):
                yield Found(value=value, span=match.span(), kind=AWS_SECRET_KEY, strong=True)


def with_aws_key_ids(subject: Subject, finds: list[Found]) -> list[Found]:
    """`finds`, with each AWS secret key joined to its id: a neighbour in the same section, and rather before it."""
    secrets = {found.span for found in finds if found.kind == AWS_SECRET_KEY}
    if not secrets:
        return finds
    pairs = []
    for first, second in pairwise(sorted([*secrets, *_key_ids(subject)])):
        if (first in secrets) != (second in secrets):
            apart = re.search(r"\n\s?\n|[\[}]", subject.text[first[1] : second[0]]) is not None
            secret, key_id = (first, second) if first in secrets else (second, first)
            pairs.append((apart, secret < key_id, secret, key_id))
    ids: dict[tuple[int, int], str] = {}
    used = set()
    for _, _, secret, key_id in sorted(pairs):
        if secret not in ids and key_id not in used:
            ids[secret] = subject.text[slice(*key_id)]
            used.add(key_id)
    return [replace(found, public_part=ids[found.span]) if found.span in ids else found for found in finds]
