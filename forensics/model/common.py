"""Ids and certainty, which all rows share."""

import hashlib
from enum import StrEnum

from parsers.remembering import remembered


def row_id(prefix: str, *identity: object) -> str:
    """An id that derives from what the row is about, so that the same evidence gives the same ids."""
    digest = hashlib.sha256("\0".join(map(str, identity)).encode(errors="backslashreplace"))
    return f"{prefix}-{digest.hexdigest()[:12]}"


@remembered(1 << 15, 200)  # every stage asks again
def command_id(call_key: str) -> str:
    return row_id("cmd", call_key)


class Certainty(StrEnum):
    CONFIRMED = "confirmed"
    INFERRED = "inferred"
    POSSIBLE = "possible"
    PREVENTED = "prevented"

    @property
    def asserted(self) -> bool:
        return self in _ASSERTED


_ASSERTED = (Certainty.CONFIRMED, Certainty.INFERRED)
