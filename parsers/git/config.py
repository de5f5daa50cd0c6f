"""A repository's config file, as data. Nothing that it names is run, and its includes are not followed.

    [remote "origin"]
        url = git@host:team/project.git  ; a comment

The syntax is that of https://git-scm.com/docs/git-config#_syntax.
"""

import re
from collections.abc import Iterator

from parsers.records import Citation, Gap, GapKind

_ITEM = re.compile(
    r"""\s+ | [#;].*
    | \[ (?P<section>[\w.-]+) (?: [ \t]+ "(?P<subsection>(?:[^"\\\n]|\\.)*+)" )? \]
    | (?P<key>[A-Za-z][\w-]*+) [ \t]*+
      (?: = (?P<value>(?> [^"\\\n#;] | \\[\s\S] | "(?:[^"\\\n]|\\[\s\S])*+" )*+) )? (?=[\n#;]|\Z)
    | (?P<damaged>.+)""",
    re.VERBOSE,
)
_VALUE_PART = re.compile(r'"|\\[\s\S]|[ \t]+|[^"\\ \t]+')
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "\n": ""}


def parse_config(content: bytes, file: str) -> Iterator[tuple[str, str] | Gap]:
    """Names and values in order, spelled as `git config --list` spells them. A bare key is `true`."""
    text = content.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")
    section, damage = "", None
    for item in _ITEM.finditer(text):
        if item["section"]:
            section = item["section"].lower()
            if item["subsection"] is not None:
                section += "." + re.sub(r"\\(.)", r"\1", item["subsection"])
        elif item["key"]:
            yield f"{section}.{item['key'].lower()}", "true" if item["value"] is None else _unquote(item["value"])
        elif item["damaged"]:
            damage = damage or Citation(file, text.count("\n", 0, item.start()) + 1)
    if damage:
        yield Gap(kind=GapKind.DAMAGED, message="Part of this git config could not be read.", citation=damage)


def _unquote(value: str) -> str:
    kept: list[str] = []
    quoted, spaces = False, ""
    for part in _VALUE_PART.findall(value):
        if part[0] in " \t" and not quoted:
            spaces = part if kept else ""
            continue
        if part == '"':
            quoted, part = not quoted, ""
        elif part[0] == "\\":
            part = _ESCAPES.get(part[1], part[1])
        if spaces or part:
            kept.append(spaces + part)
        spaces = ""
    return "".join(kept)
