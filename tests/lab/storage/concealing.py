"""Puts placeholders where a recording's credentials stand: whole, cut, wrapped or encoded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from samples.planted import SPELLINGS, fill
from tests.lab.errors import LabError
from tests.lab.truth import Credential

SHORTEST_PIECE = 8  # in bytes of the spelling


@dataclass(frozen=True)
class _Anchor:
    """A place in one spelling of one credential."""

    label: str
    spelling: str
    spelt: bytes
    start: int

    def length_at(self, content: bytes, position: int) -> int:
        rest = self.spelt[self.start :]
        differences = (at for at in range(len(rest)) if content[position + at : position + at + 1] != rest[at : at + 1])
        return next(differences, len(rest))

    def placeholder(self, length: int) -> bytes:
        is_whole = self.spelling == "plain" and length == len(self.spelt)
        piece = "" if is_whole else f" {self.spelling} {self.start}:{self.start + length}"
        return b"{{%b}}" % (self.label + piece).encode()


class Concealer:
    def __init__(self, recording: str, credentials: Iterable[Credential]) -> None:
        self._recording = recording
        self._anchors: dict[bytes, list[_Anchor]] = {}
        for credential in credentials:
            for spelling, spell in SPELLINGS.items():
                spelt = spell(credential.value.encode())
                for start in range(len(spelt) - SHORTEST_PIECE + 1):
                    anchor = _Anchor(f"{credential.kind}:{credential.name}", spelling, spelt, start)
                    self._anchors.setdefault(spelt[start : start + SHORTEST_PIECE], []).append(anchor)

    def conceal(self, content: bytes) -> bytes:
        concealed = b"".join(self._pieces(content))
        if fill(self._recording, concealed) != content:
            raise LabError("a file would not be the same once its credentials are filled in again")
        return concealed

    def _pieces(self, content: bytes) -> Iterator[bytes]:
        copied = position = 0
        while position < len(content):
            if anchors := self._anchors.get(content[position : position + SHORTEST_PIECE]):
                longest = max(anchors, key=lambda anchor: anchor.length_at(content, position))
                length = longest.length_at(content, position)
                yield content[copied:position] + longest.placeholder(length)
                copied = position = position + length
            else:
                position += 1
        yield content[copied:]
