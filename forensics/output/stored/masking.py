"""The one gate that all text passes on its way out: each credential becomes `[secret:ID]`, however it is spelled."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

from forensics.credentials.identity import Secret, credential_id
from forensics.output.stored.manifest import OWN_IDS
from forensics.output.stored.texts import map_text
from parsers.remembering import remembered
from parsers.secrets.encodings import Decoded, Span, decodings
from parsers.secrets.files import shapes_in
from parsers.secrets.known import SHORTEST, KnownValues

T = TypeVar("T")

_MARK = re.compile(r"\[secret:[\w-]+\]")
_AS_WORD = r"(?<![\w/\\.-])(?:{})(?![\w/-])"  # and not as part of a path
_REMEMBERED_LENGTH = 512  # paths and phrases come up again and again


class Masker:
    def __init__(self, secrets: Iterable[Secret] = ()) -> None:
        secrets = tuple(secrets)
        self._ids = {secret.value: secret.id for secret in secrets}
        self._known = KnownValues(
            ((secret.value, secret.names) for secret in secrets),
            by_name_only={secret.value for secret in secrets if secret.everyday},
        )
        plain = [re.escape(each.value) for each in secrets if len(each.value) < SHORTEST or each.everyday]
        self._plain = re.compile(_AS_WORD.format("|".join(plain))) if plain else None
        self._remembered = remembered(1 << 12, _REMEMBERED_LENGTH)(self._mask)

    def mask(self, text: str) -> str:
        """Call this before shortening or escaping. Masking twice changes nothing."""
        return self._remembered(text)

    def may_show(self, masked: str) -> bool:
        """Whether a value that is masked only beside its name stands here as a word of its own."""
        return bool(self._plain and self._plain.search(_MARK.sub("", masked)))

    def _mask(self, text: str) -> str:
        decoded = list(decodings(text)) if len(text) >= SHORTEST else []
        found = [(match.span, self._ids[match.value]) for match in self._known.find(text, decoded)]
        found += self._by_shape(text, decoded)
        if not found:
            return text
        parts: list[str] = []
        done = 0
        for (start, end), secret in sorted(found, key=lambda each: (each[0][0], -each[0][1])):
            if start >= done:
                parts += text[done:start], f"[secret:{secret}]"
            done = max(done, end)
        return "".join(parts) + text[done:]

    def _by_shape(self, text: str, decoded: list[Decoded]) -> Iterator[tuple[Span, str]]:
        """Text can hold a credential that the analysis never met, such as one in a commit message."""
        # A mark looks like an assignment to a telling name.
        unmarked = _MARK.sub(lambda mark: "*" * len(mark[0]), text) if "[secret:" in text else text
        for found in shapes_in(unmarked, decoded):
            yield found.span, self._ids.get(found.value) or credential_id(found, place="")


def masked(value: T, masker: Masker) -> T:
    """Rows, or any other records, with every string in them masked."""

    @cache  # a file's path stands in its row, its citation and its recovery
    def gate(text: str) -> str:
        text = masker.mask(text)
        # A lone surrogate is not valid UTF-8, and most readers of JSON refuse its escape too.
        return text if text.isascii() else text.encode(errors="backslashreplace").decode()

    result: T = map_text(value, gate, OWN_IDS)
    return result
