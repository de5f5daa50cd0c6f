"""How a credential is named in a case, without giving away its value."""

import hashlib
from dataclasses import field

from forensics.model import row_id
from parsers.light import light_by_name
from parsers.secrets.files.keys import public_key
from parsers.secrets.found import PASSWORD, PRIVATE_KEY, Found
from parsers.secrets.placeholders import looks_random

_SHORTEST_FINGERPRINTED = 20


@light_by_name
class Secret:
    """A value to be masked."""

    id: str
    value: str = field(repr=False)
    names: tuple[str, ...] = ()
    everyday: bool = False  # it is also a word in a workspace's path, where a mark would hide much and give it away
    sources: tuple[str, ...] = ()  # the files that held it
    logs: tuple[str, ...] = ()  # those that show it


def fingerprint(found: Found) -> str | None:
    """None where the hash would let someone test guesses at the value."""
    if found.kind == PRIVATE_KEY:
        data = public_key(found.value)
    elif found.kind.endswith(PASSWORD) or len(found.value) < _SHORTEST_FINGERPRINTED:
        data = None
    else:
        data = found.value.encode(errors="replace") if found.strong or looks_random(found.value) else None
    return None if data is None else hashlib.sha256(data).hexdigest()[:12]


def credential_id(found: Found, place: str) -> str:
    """From the fingerprint, or else from the name and the place where the value was first met."""
    known_by = fingerprint(found)
    return row_id("key", known_by) if known_by else row_id("key", found.name, place)
