"""zsh's `extendedglob`, spelled as the patterns that `world.globs` knows."""

import re

_TOKEN = re.compile(r"\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\]){0,200}\]|##?|.", re.S)
_ANY_CASE = "(#i)"


def translate(pattern: str) -> list[str] | None:
    """The pattern, and then those that `~` takes away from it. None for a flag that is not followed."""
    any_case = pattern.startswith(_ANY_CASE)
    pattern = pattern.removeprefix(_ANY_CASE).replace("(*/)#", "**/")
    if "(#" in pattern or "/)#" in pattern:
        return None
    tokens: list[str] = _TOKEN.findall(pattern)
    whole: list[str] = []
    levels: list[list[str]] = [[]]  # the items of each open group
    for index, token in enumerate(tokens):
        items, is_inner = levels[-1], len(levels) > 1
        if token == "(":
            levels.append([])
        elif token == ")" and is_inner:
            levels.pop()
            levels[-1].append(f"@({_joined(items)})")
        elif token in ("#", "##") and items and items[-1] not in ("/", "*", "^", "|"):
            items[-1] = f"{'*' if token == '#' else '+'}({items[-1]})"
        elif token == "~" and items and tokens[index + 1 : index + 2] not in ([], ["|"], [")"], ["~"]):
            if is_inner:
                return None
            whole.append(_joined(items))
            items.clear()
        elif any_case and len(token) == 1 and token.lower() != token.upper():
            items.append(f"[{token.lower()}{token.upper()}]")
        else:
            items.append(token)
    return [*whole, _joined(levels[0])] if len(levels) == 1 else None


def _joined(items: list[str]) -> str:
    """`^` negates the rest of a name, or of an alternative."""
    pieces, negations = [], 0
    for item in items:
        if item in ("/", "|"):
            item, negations = ")" * negations + item, 0
        negations += item == "^"
        pieces.append("!(" if item == "^" else item)
    return "".join(pieces) + ")" * negations
