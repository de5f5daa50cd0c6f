"""Commands at the end of a pipeline that do nothing with its lines but show some of them."""

import re

from parsers.languages.shell import nodes

_HARMLESS_OPTIONS = r"(?: -[a-np-zA-Z\d,.]+| [\d,.]+)*"  # without `-o`, which names a file
_VIEWER = re.compile(
    rf"(?:head|tail|wc|cut|nl|cat|column|[ef]?grep|rg)(?: .*)?|(?:sort|uniq){_HARMLESS_OPTIONS}|sed -n [\d,;$p]+",
    re.S,
)


def is_viewer(command: nodes.Command) -> bool:
    if not isinstance(command, nodes.Simple) or any(each.descriptor != "2" for each in command.redirects):
        return False
    words = (_spelled(word.parts) if isinstance(word, nodes.Word) else "=" for word in command.words)
    return bool(_VIEWER.fullmatch(" ".join(words)))


def _spelled(parts: tuple[nodes.Part, ...]) -> str:
    return "".join(
        part.text
        if isinstance(part, nodes.Literal)
        else _spelled(part.parts)
        if isinstance(part, nodes.DoubleQuoted)
        else "?"
        for part in parts
    )
