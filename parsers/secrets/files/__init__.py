"""The credentials that a file holds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from parsers.secrets.encodings import Decoded, decodings
from parsers.secrets.files.formats import READERS
from parsers.secrets.files.keys import tidied
from parsers.secrets.files.places import (
    IN_A_HOME,
    IN_AN_AGENT_HOME,
    Format,
    format_of,
    is_credential_file,
    is_key_store,
    is_template,
)
from parsers.secrets.names import telling
from parsers.secrets.shapes import Found, find_unwrapped, judge
from parsers.text import decode, with_line_feeds

__all__ = [
    "IN_AN_AGENT_HOME",
    "IN_A_HOME",
    "as_text",
    "credentials_in",
    "format_of",
    "is_credential_file",
    "is_key_store",
    "is_template",
    "shapes_in",
]


def as_text(data: bytes) -> str:
    return with_line_feeds(decode(data))


def shapes_in(text: str, decoded: Iterable[Decoded]) -> Iterator[Found]:
    """The credentials known by shape in a text and its decodings, with spans in the text itself."""
    # A value with terminal colours in it is found again in the decoding that lacks them.
    for found in find_unwrapped(text):
        if "\x1b[" not in found.value:
            yield tidied(found)
    for layer in decoded:
        yield from (replace(tidied(found), span=layer.locate(found.span)) for found in find_unwrapped(layer.text))


def credentials_in(path: str, text: str) -> list[Found]:
    """Each credential once, without a span. A format's reader knows best where a value ends; shapes find the rest."""
    found: dict[str, Found] = {}
    spellings = []
    form = format_of(path)
    for setting in READERS[form](text) if form and form in READERS else ():
        name = setting.name or _name_of_file(path)
        if judged := judge(name, setting.value):
            key = None if form is Format.PGPASS else name  # its columns have no names
            judged = replace(tidied(judged), name=key, host=judged.host or setting.host)
            found.setdefault(judged.value, judged)
            spellings.append(setting.spelled)
    read = "\0".join([*found, *spellings])
    for shaped in shapes_in(text, decodings(text)):
        if known := found.get(shaped.value):
            # Only the whole text shows what stands on the lines beside a value.
            found[shaped.value] = replace(shaped, name=known.name, host=known.host) if shaped.public_part else known
        elif shaped.value.rstrip("\"'") not in read or (shaped.strong and shaped.value not in spellings):
            found[shaped.value] = shaped
    return list(found.values())


def _name_of_file(path: str) -> str:
    """For a file that holds nothing but the value."""
    name = path.rpartition("/")[2].lstrip(".").removesuffix(".txt")
    if name.lower() in ("vault-pass", "vault_pass"):  # Ansible's, which a person chooses
        return "vault_password"
    return name if telling(name) else "token"
