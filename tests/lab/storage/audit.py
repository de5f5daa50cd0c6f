"""Looks for what must not be committed, by other means than those that took it out."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence

from parsers.secrets.encodings import decodings
from parsers.secrets.known import KnownValues
from samples.listing import Entry
from tests.lab.truth import Credential, gives_away

_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PACK\0", b"x\x01", b"x\x9c")
_VENDOR_TEXT = re.compile(
    rb"You are (?:Codex|judging|`/root)|SKILL\.md|<(?:skills_instructions|permissions instructions|multi_agent_\w+)>"
    rb'|Another language model|Codex agent history|"parameters\\*":|# An example hook'
)


def faults(entries: Sequence[Entry], credentials: Sequence[Credential], private: Sequence[str] = ()) -> Iterator[str]:
    """`private` has the paths and hosts of the machine that made the recording."""
    for entry in entries:
        if entry.content.startswith(_COMPRESSED) or zipfile.is_zipfile(io.BytesIO(entry.content)):
            yield f"{entry.path} is packed, so it may hold a credential"
    text = b"\0".join({f"{entry.path}\0{entry.link}\0".encode() + entry.content for entry in entries})
    if found := _VENDOR_TEXT.search(text):
        yield f"it holds the vendor's text, at {found[0].decode()!r}"
    yield from (f"it names {name}" for name in private if name.encode() in text)
    known = KnownValues((credential.value, ()) for credential in credentials)
    letters = text.decode("latin-1")
    shown = {match.value for match in known.find(letters, decodings(letters))}
    for credential in credentials:
        if credential.value in shown or gives_away(text, credential.value):
            yield f"it shows {credential.name}"
