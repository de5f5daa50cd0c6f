"""Values given to telling names, in settings, source code and the output of programs."""

import re
from collections.abc import Iterator

from parsers.secrets.engine import Subject, compiled, span_of
from parsers.secrets.found import Found
from parsers.secrets.names import KEYWORD, NAME_TAIL, SEPARATOR, Telling, binds, is_variable, name_at, telling
from parsers.secrets.values import LONGEST_VALUE, Setting, by_name

# Ordinary source is full of `key=value`, so the engine itself asks for a little more: the name is in capitals, or the
# value soon shows a character that an identifier would not, or it is long.
_LOUD_NAME = rf"(?:PASS|PWD|SECRET|TOKEN|KEY)[A-Z0-9_]*{SEPARATOR}"
_ODD_VALUE = r"""(?:[bru@]?\\?["'`])?(?:[^\s"'(\[,\d]*[\d!@#$%^&*+]|[A-Za-z/_-]{16})"""
_CONNECTION_FIELD = r";[ \t]*(?i:password|pwd)="
TRIGGER = f"{_LOUD_NAME}|{_CONNECTION_FIELD}|{KEYWORD}{NAME_TAIL}{SEPARATOR}{_ODD_VALUE}"

_HEAD = rf"(?P<name>{NAME_TAIL}{KEYWORD}{NAME_TAIL})(?P<separator>{SEPARATOR})"
_UP_TO = f"{{1,{LONGEST_VALUE + 1}}}+"
_QUOTED = re.compile(
    rf"""\\"([^"\\\n]{_UP_TO})\\"|[bru@]?(?:"((?:[^"\\\n]|\\.){_UP_TO})"|'([^'\n]{_UP_TO})')|`([^`\s]{_UP_TO})`"""
)
_WORD = re.compile(rf"""["']?([^\s"'`\\\0\x1b]{_UP_TO})""")
_FIELD = re.compile(rf"""([^\s"'`\\\0;&<]{_UP_TO})""")  # in a query, a connection string or XML
_OPENERS = {")": "(", "]": "[", "}": "{"}
_ENDS_REMARK = re.compile(r"(?:\)\.|[,;])\Z")
_END_OF_LINE = re.compile(r"[ \t]{0,200}(?:[\r\n\0]|\Z)")


def find_assignments(subject: Subject) -> Iterator[Found]:
    text = subject.text
    taken = 0
    for head in compiled(_HEAD).finditer(subject.data):
        name_start, name_end = span_of(head, "name")
        name = name_at(text, name_start, name_end)
        if head.end() < taken or telling(name) in (None, Telling.BARE_KEY):
            continue
        separator = text[name_end : head.end()]
        is_flag = text.startswith("--", name_start) and separator in (" ", "=")
        if not is_flag and not binds(name, separator):
            continue
        lead = text[max(name_start - 2, 0) : name_start].rstrip(" ")[-1:]
        if found := _value_after(text, head.end(), name, separator, lead):
            taken = found.span[1]
            yield found


def _value_after(text: str, start: int, name: str, separator: str, lead: str) -> Found | None:
    """`lead` is the character before the name."""
    in_environment = is_variable(name) and separator == "="
    if match := _QUOTED.match(text, start):
        group = match.lastindex or 0
        return by_name(name, match[group], match.start(group), Setting.DATA if in_environment else Setting.LITERAL)

    is_field = separator == ">" or (separator == "=" and lead in ("?", "&", ";") and not in_environment)
    match = (_FIELD if is_field else _WORD).match(text, start)
    if match is None or separator.rstrip().endswith(","):
        return None
    value = match[1]
    ends_line = _END_OF_LINE.match(text, match.end()) is not None
    if not (in_environment and ends_line and not _ENDS_REMARK.search(value)):
        value = _without_closers(value.partition("&&")[0])
    is_listed = is_variable(name) and "=" not in separator and ends_line and not _is_type_or_word(match[1])
    is_data = in_environment or is_listed or (is_field and lead == ";")
    return by_name(name, value, match.start(1), Setting.DATA if is_data else Setting.BARE)


def _without_closers(value: str) -> str:
    """`value` less the punctuation of the sentence or expression around it."""
    while value and value[-1] in ",;.)}]":
        if value[-1] in _OPENERS and value.count(_OPENERS[value[-1]]) >= value.count(value[-1]):
            break
        value = value[:-1]
    return value


def _is_type_or_word(value: str) -> bool:
    """After `DB_PASSWORD:` may come a setting, but also an annotation, a variable or a remark."""
    return re.fullmatch(r"[A-Za-z_.]+[,;:)]?|.*[\[<(].*", value) is not None
