"""The numbered lines of one file that a log holds, perhaps from several commands."""

import re

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def to_text(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def to_bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # JSON can spell half a character
        return text.encode(errors="replace")


class Lines:
    def __init__(self) -> None:
        self._known: dict[int, str] = {}
        self._count: int | None = None

    def __bool__(self) -> bool:
        return bool(self._known) or self._count is not None

    def add_text(self, first: int, text: str, *, reaches_end: bool) -> None:
        """Lines that contradict the earlier ones show that someone changed the file, and replace them all."""
        lines = dict(enumerate(_LINE.findall(text), first))
        last = first + len(lines) - 1
        grew = self._count is not None and last > self._count
        shrank = reaches_end and last < max(self._known, default=0)
        if grew or shrank or any(not _alike(self._known.get(number, line), line) for number, line in lines.items()):
            self._known, self._count = {}, None
        self._known = lines | self._known
        if reaches_end:
            self._count = last

    def whole(self) -> bytes | None:
        if self._count != len(self._known) or any(number not in self._known for number in range(1, self._count + 1)):
            return None
        return to_bytes("".join(self._known[number] for number in sorted(self._known)))

    def fit(self, content: bytes) -> bool:
        lines = _LINE.findall(to_text(content))
        return self._count in (None, len(lines)) and all(
            0 < number <= len(lines) and _alike(lines[number - 1], line) for number, line in self._known.items()
        )

    def with_gaps(self) -> bytes | None:
        """What there is, with a line in place of each stretch that is missing."""
        parts, expected = [], 1
        for number, line in sorted(self._known.items()):
            if number > expected:
                parts.append(f"[not recovered: lines {expected} to {number - 1}]\n")
            parts.append(line if line.endswith("\n") else line + "\n")
            expected = number + 1
        if self._count is None:
            parts.append(f"[not recovered: any lines from {expected} on]\n")
        return to_bytes("".join(parts)) if self._known else None


def _alike(stored: str, printed: str) -> bool:
    """A program that prints a line may drop its carriage return, or end one that the file left open."""
    return stored == printed or stored.rstrip("\r\n") == printed.rstrip("\n")
