"""Values given to telling names, in settings, source code and the output of programs."""

import re
from collections.abc import Iterator

from parsers.lazy import lazy_regex
from parsers.secrets.engine import Subject, compiled
from parsers.secrets.found import Found
from parsers.secrets.names import KEYWORD, NAME_TAIL, SEPARATOR, Telling, binds, is_variable, name_at, telling
from parsers.secrets.values import LONGEST_VALUE, Setting, by_name

# Ordinary source is full of `key=value`, so the engine itself asks for a little more: the name is in capitals, or the
# value soon shows a character that an identifier would not, or it is long.
_LOUD_NAME = rf"(?:PASS|PWD|_PW|SECRET|TOKEN|KEY)[A-Z0-9_]*{SEPARATOR}"
_ODD_VALUE = r"""(?:[bru@]?\\*["'`])?(?:[^\s"'(\[,\d]*[\d!@#$%^&*+]|[A-Za-z/_-]{16})"""
_CONNECTION_FIELD = r";[ \t]*(?i:password|pwd)="
TRIGGER = f"{_LOUD_NAME}|{_CONNECTION_FIELD}|{KEYWORD}{NAME_TAIL}{SEPARATOR}{_ODD_VALUE}"

_HEAD = f"{NAME_TAIL}{KEYWORD}{NAME_TAIL}{SEPARATOR}"  # without groups, which RE2 is many times slower to fill
_NAME = lazy_regex(f"(?a){NAME_TAIL}")
_UP_TO = f"{{1,{LONGEST_VALUE + 1}}}+"
_QUOTED = lazy_regex(
    rf"""\\{{1,7}}"([^"\\\n]{_UP_TO})\\+"|[bru@]?(?:"((?:[^"\\\n]|\\.){_UP_TO})"|'([^'\n]{_UP_TO})')|`([^`\s]{_UP_TO})`"""
)
_WORD = re.compile(rf"""["']?([^\s"'`\\\0\x1b]{_UP_TO})""")
_FIELD = re.compile(rf"""([^\s"'`\\\0;&<]{_UP_TO})""")  # in a query, a connection string or XML
_REACH = 80
# Only indentation, a diff sign, a list's dash, grep's prefix or a word that declares stands before the name.
_START_OF_LINE = lazy_regex(
    r"(?:\A|[\n\0\t:\ufeff]|\\n)[ +<>#|-]*+(?:(?:export|ENV|ARG|setx|setenv|set(?: -\w+)?|name:) ++)?\Z"
)
_NEXT_FIELD = re.compile(r"&&|&[a-z_]+=")
_NEXT_IN_COMMAND = re.compile(r"&&|&\w+=|;(?=[a-z]*\Z)|>>|>(?=[./~])|\|(?=[a-z]+\Z)")
_MARKED = lazy_regex(r".*\^M\$|[\w+/=-]{32,}\$")
_OPENERS = {")": "(", "]": "[", "}": "{"}
_ENDS_REMARK = lazy_regex(r"(?:\)\.|[,;])\Z")
_END_OF_LINE = lazy_regex(r"[ \t]{0,200}(?:[\r\n\0]|\Z)")


def find_assignments(subject: Subject) -> Iterator[Found]:
    text = subject.text
    taken = 0
    for head in compiled(_HEAD).finditer(subject.data):
        name_start, name_end = _NAME.match(text, head.start()).span()  # type: ignore[union-attr]
        name = name_at(text, name_start, name_end)
        if head.end() < taken or telling(name) in (None, Telling.BARE_KEY):
            continue
        separator = text[name_end : head.end()]
        is_flag = text.startswith("--", name_start) and separator in (" ", "=")
        if not is_flag and not binds(name, separator):
            continue
        before = text[max(name_start - _REACH, 0) : name_start]
        if before.endswith("::") and separator.startswith('"'):  # the name of a type: "AWS::IAM::AccessKey"
            continue
        if separator.isspace() and (before.lower().endswith(("$", "$env:")) or text.startswith(("}", ")"), head.end())):
            continue  # a use of the variable, and then more code
        if found := _value_after(text, head.end(), name, separator, before):
            taken = found.span[1]
            yield found


def _value_after(text: str, start: int, name: str, separator: str, before: str) -> Found | None:
    """`before` is the end of the text that comes before the name."""
    in_environment = is_variable(name) and separator == "="
    if match := _QUOTED.match(text, start):
        group = match.lastindex or 0
        return by_name(name, match[group], match.start(group), Setting.DATA if in_environment else Setting.LITERAL)

    lead = before.rstrip(" ")[-1:]
    is_field = separator.endswith(">") and "=" not in separator
    is_field |= separator == "=" and lead in ("?", "&", ";") and not in_environment
    match = (_FIELD if is_field else _WORD).match(text, start)
    starts_line = _START_OF_LINE.search(before) is not None
    if match is None or (separator.rstrip().endswith((",", "||", "??")) and not (starts_line and separator == ",")):
        return None
    value = _without_line_mark(text, match)
    ends_line = _END_OF_LINE.match(text, match.end()) is not None
    if not (in_environment and starts_line and ends_line and not _ENDS_REMARK.search(value)):
        operator = _NEXT_IN_COMMAND if in_environment and not starts_line else _NEXT_FIELD
        value = _without_closers(operator.split(value, maxsplit=1)[0])
    is_listed = is_variable(name) and starts_line and ends_line and not _is_type_or_word(match[1])
    is_data = in_environment or (is_listed and "=" not in separator) or (is_field and lead == ";")
    return by_name(name, value, match.start(1), Setting.DATA if is_data else Setting.BARE)


def _without_line_mark(text: str, word: re.Match[str]) -> str:
    """The word less the `$` with which `cat -A` and `sed -n l` end each line. A password may end in one too."""
    value = word[1]
    if not value.endswith("$"):
        return value
    is_marked = text.count("$\n", max(word.start() - _REACH, 0), word.end() + _REACH) > 1
    return value[:-1].removesuffix("^M") if is_marked or _MARKED.fullmatch(value) else value


def _without_closers(value: str) -> str:
    """`value` less the punctuation of the sentence or expression around it."""
    while value and value[-1] in ",;.)}]":
        if value[-1] in _OPENERS and value.count(_OPENERS[value[-1]]) >= value.count(value[-1]):
            break
        value = value[:-1]
    return value


def _is_type_or_word(value: str) -> bool:
    """After `DB_PASSWORD:` may come a setting, but also an annotation, a variable or a remark."""
    return re.fullmatch(r"[A-Za-z_.]+[,;:)\]]*|.*[\[<(].*", value) is not None
