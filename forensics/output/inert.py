"""Keeps text from evidence as text: in a terminal, in Markdown and in a spreadsheet."""

import re
import unicodedata

from parsers.lazy import lazy_regex

_MARKDOWN = lazy_regex(
    r"""[\\`*<&~#|$@]
    | (?<!\w[ ])>                    # as in "Settings > Keys", it can start nothing
    | \[(?!secret:[\w-]+\](?![(:]))  # a masked value keeps its spelling
    | (?<![^\W_])_ | _(?![^\W_])     # inside a word, an underscore is plain
    | :(?=//) | (?<=www)\.           # bare addresses would become links
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def visible(text: str) -> str:
    """One line, with control, direction and zero-width characters spelled as escapes."""
    if text.isprintable():
        return text
    text = text.replace("\n", "\\n").replace("\t", "\\t")  # by far the commonest
    if text.isprintable():
        return text
    hidden = (char for char in set(text) if not char.isprintable() and unicodedata.category(char) != "Zs")
    return text.translate({ord(char): char.encode("unicode_escape").decode() for char in hidden})


def visible_lines(text: str) -> str:
    return "\n".join(visible(line.removesuffix("\r").expandtabs(4)) for line in text.split("\n"))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", visible(text))


def markdown_code(text: str) -> str:
    text = visible(text) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def spreadsheet_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text
