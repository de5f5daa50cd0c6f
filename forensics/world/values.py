"""Text of which parts may be unknown.

A value is a plain `str`. What is known flows literally, so a credential can be found by its value in whatever is
written or sent. What is not known is a *hole*: a run of lone surrogates that spells out where it came from. A hole
holds no space, slash or glob character, so joining and splitting leave it whole.
"""

import codecs
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from json.encoder import encode_basestring_ascii as _quote

from parsers import paths
from parsers.light import light_by_name
from parsers.remembering import remembered
from parsers.text import wide_encoding

_OPEN, _CLOSE = "\ud800", "\ud801"
HOLE = re.compile("\ud800[\ud900-\ud97f]*\ud801")
_HALF_A_PAIR = re.compile("[\ud800-\udc7f\udd00-\udfff]")  # as JSON can spell it; it stands for no byte
_RESERVED = re.compile("[\ud800\ud801\ud900-\ud97f]")
# A hole is JSON in a character set of its own. A codec's tables are many times quicker than `str.translate`.
_HIDE = "\0" + "".join(chr(0xD900 + code) for code in range(1, 256))
_REVEAL = codecs.charmap_build(_HIDE)
_SHORTEST_TRACED_TEXT = 6


class OriginKind(StrEnum):
    FILE = "file"  # its content at that moment, which the last effect that read it holds where it is known
    FOLDER = "folder"  # the files beneath it, which could not all be named
    VARIABLE = "variable"  # inherited from the person's environment; `*` is all, `*REGEX` those whose lines match
    VAULT = "vault"  # a credential that a keychain, a vault or a tool's own store handed out, by name
    DOWNLOAD = "download"
    TEXT = "text"  # known text that went into a step whose result is not known


@dataclass(frozen=True, slots=True, order=True)
class Origin:
    kind: OriginKind
    name: str  # a canonical path, a variable's name, an address, or the text itself
    intact: bool = True  # all of it can be had back; after a filter that was not followed, it only may be there

    @property
    def variable(self) -> str:
        """The name of an inherited variable, or `*` for any number of them."""
        return "*" if self.name.startswith("*") else self.name


@light_by_name
class Hole:
    label: str  # for a responder: "$OUT", "the output of jq"
    origins: tuple[Origin, ...] = ()
    # Set where the hole stands for any further paths, perhaps none, that match a glob beneath a canonical folder.
    folder: str | None = None
    pattern: str | None = None

    def __str__(self) -> str:
        origins = [(origin.kind, origin.name, origin.intact) for origin in self.origins]
        return _encode(self.label, origins, self.folder, self.pattern)


def unknown(label: str, *inputs: str, intact: bool = False, origins: Iterable[Origin] = ()) -> str:
    """A value computed from `inputs`. It is `intact` if they can be had back from it, as from an archive."""
    found = {(each.kind, each.name, each.intact) for each in origins}
    for value in inputs:
        found.update([(each.kind, each.name, each.intact and intact) for each in origins_of(value)])
        if len(text := known_part(value)) >= _SHORTEST_TRACED_TEXT:
            found.add((OriginKind.TEXT, text, intact))
    return _encode(label, sorted(found))


def content_of(path: str) -> str:
    """Stands for what a file holds, where that is not known."""
    return _encode(f"the content of {paths.native(path)}", [(OriginKind.FILE, path, True)])


def further_paths(folder: str, pattern: str) -> str:
    """Stands in a list of paths for those that cannot be named."""
    return _encode(f"{folder.rstrip('/')}/{pattern}", (), folder, pattern)


def is_known(value: str) -> bool:
    return _OPEN not in value


def holes(value: str) -> list[Hole]:
    return [_decode(spelling) for spelling in HOLE.findall(value)] if _OPEN in value else []


def origins_of(value: str) -> list[Origin]:
    return [origin for hole in holes(value) for origin in hole.origins]


def known_part(value: str, filler: str = "") -> str:
    return filler.join(HOLE.split(value)) if _OPEN in value else value


def describe(value: str) -> str:
    """The value as a responder can read it."""
    return HOLE.sub(lambda match: f"<{_decode(match[0]).label}>", value) if _OPEN in value else value


def from_evidence(text: str) -> str:
    """Text from a log, which may not pass itself off as a hole."""
    try:
        if not text.isascii():
            text.encode()  # finds a surrogate many times sooner than a pattern does
    except UnicodeEncodeError:
        return _RESERVED.sub("\ufffd", text)
    return text


def decoded(value: str) -> str:
    """A file's content as a program reads it that knows UTF-16 and byte order marks. The value spells its bytes."""
    if ("\0" in value or value.startswith(("\udcff", "\udcfe"))) and is_known(value):
        data = value.encode(errors="replace" if _HALF_A_PAIR.search(value) else "surrogateescape")
        if codec := wide_encoding(data):
            return from_evidence(data.decode(codec, "replace"))
    return value.removeprefix("\ufeff")


def _encode(
    label: str, origins: Iterable[tuple[str, str, bool]], folder: str | None = None, pattern: str | None = None
) -> str:
    listed = ",".join([f"[{_quote(kind)},{_quote(name)},{intact:d}]" for kind, name, intact in origins])
    place = ",".join(["null" if each is None else _quote(each) for each in (folder, pattern)])
    return _OPEN + codecs.charmap_decode(f"[{_quote(label)},[{listed}],{place}]".encode(), "strict", _HIDE)[0] + _CLOSE


@remembered(entries=2048, longest=2000)
def _decode(spelling: str) -> Hole:
    try:
        label, origins, folder, pattern = json.loads(
            codecs.charmap_encode(spelling[1:-1], "strict", _REVEAL)[0].decode()
        )
    except ValueError:  # a program model cut the middle out of it
        return Hole(label="unknown text")
    found = tuple(Origin(OriginKind(kind), name, bool(intact)) for kind, name, intact in origins)
    return Hole(label=label, origins=found, folder=folder, pattern=pattern)
