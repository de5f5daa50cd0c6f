"""A part of a script, as a report cites it."""

_LONGEST = 200


def cited(source: str, span: tuple[int, int]) -> str:
    text = source[span[0] : min(span[1], span[0] + _LONGEST + 1)]
    return text if len(text) <= _LONGEST else text.partition("\n")[0] + " ..."
