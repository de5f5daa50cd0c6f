"""A part of a script, as a report cites it."""

_LONGEST = 200


def cited(source: str, span: tuple[int, int]) -> str:
    """A long one is cut only at the end of a line, since later stages look for words in it."""
    start, end = span
    if end - start <= _LONGEST:
        return source[start:end]
    line_end = source.find("\n", start, end)
    return source[start : end if line_end < 0 else line_end] + " ..."
