"""A command too long to replay is also too long to search and to mask, so only its start is kept."""

LONGEST_CALL = 4_000_000
_KEPT = 100_000
TOO_LONG = (
    f"A command is longer than {LONGEST_CALL:,} characters. "
    f"Only its first {_KEPT:,} are shown, and searched for credentials."
)


def kept_of(call: str) -> str:
    """Cut between words, since the start of a credential might not be recognised."""
    if len(call) <= LONGEST_CALL:
        return call
    return call[: max(call.rfind(space, 0, _KEPT) for space in " \t\n") + 1] + "…"
