"""PowerShell's error records, as a call's real output holds them.

rm : Cannot find path 'C:\\x' because it does not exist.         Windows PowerShell 5.1
At line:1 char:1
+ rm x
+ ~~~~
    + CategoryInfo          : ObjectNotFound: (C:\\x:String) [Remove-Item], ItemNotFoundException
    + FullyQualifiedErrorId : PathNotFound,Microsoft.PowerShell.Commands.RemoveItemCommand

Remove-Item:                                                    PowerShell 7, which has just one line
Line |                                                          for a script of one line
   2 |  rm x
     |  ~~~~
     | Cannot find path 'C:\\x' because it does not exist.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from forensics.replay.colours import without_colours
from forensics.replay.complaints.reasons import Complaint, Reason, reason_in, reasons_pattern
from parsers.lazy import lazy_regex

_SIGNS = [
    re.compile(sign)
    for sign in [
        r"\+ CategoryInfo",
        r"\|(?<=Line \|)",
        r"-[A-Z]\w{1,40}: ",
        r": (?:The term '|(?<=WriteError: )|(?<=InvocationException: )|(?<=InvalidOperation: ))",
    ]
]
_VERBS = (
    "Add|Clear|Compress|Convert|ConvertFrom|ConvertTo|Copy|Expand|Export|Format|Get|Import|Invoke|Join|Move|New|Out|Pop"
    "|Push|Remove|Rename|Resolve|Select|Set|Split|Start|Stop|Tee|Test|Write"
)
_OF_THE_SHELL = "MethodInvocationException|WriteError|InvalidOperation|ParserError|OpenError|InvalidArgument"
_CONCISE = lazy_regex(rf"(?:((?:{_VERBS})-(?!Cookie)[A-Z]\w+)|{_OF_THE_SHELL}|\S+(?=: The term ')): ?(.*)")
_HEADING = lazy_regex(r"([^\s:]+): ?.*")
_GUTTER = lazy_regex(r" {0,6}(\d*) \| ?(.*)")
_CATEGORY = lazy_regex(r" +\+ CategoryInfo +: ")
_DETAILS = lazy_regex(r"(\w+): \((.*):[\w.\[\]]*\) \[([^\]]*)\], ?(\w*)")
_SPEAKER = lazy_regex(r"(\S+) : ")
_PLACE = lazy_regex(r"\S.*\d\W+\w+\W*\d+\.?\s*")  # `At line:2 char:1`, in any language
_MOST_MESSAGE_LINES = 8
_LONGEST_LINE = 4500

_REASONS = {
    Reason.NO_COMMAND: r"is not recognized as (?:the|a) name of a cmdlet",
    Reason.USAGE: r"parameter cannot be (?:found|processed)|cannot (?:bind|validate) (?:argument|parameter)"
    r"|missing an argument|parameter set cannot be resolved|missing mandatory parameters",
    Reason.NO_MATCH: r"or has been filtered by",
    Reason.MISSING: r"does not exist|could not find (?:file|a part of the path)|cannot find (?:path|drive)",
    Reason.NOT_EMPTY: r"not empty",
    Reason.DENIED: r"is denied|permission denied|sufficient access rights|used by another process|it is in use"
    r"|read-only file system|not permitted",
    Reason.IS_FOLDER: r"because it is a directory",
    Reason.EXISTS: r"already exists",
}
_REASON = reasons_pattern(_REASONS)
# These names are English whatever the language of the message.
_BY_EXCEPTION = {
    "CommandNotFoundException": Reason.NO_COMMAND,
    "ParameterBindingException": Reason.USAGE,
    "ParameterBindingValidationException": Reason.USAGE,
    "ItemNotFoundException": Reason.MISSING,
    "UnauthorizedAccessException": Reason.DENIED,
}
_NAMED = lazy_regex(
    r"Cannot remove item (.+?): |Directory (.+) cannot be removed|specified (?:name|path) (.+) (?:already|does not) exi"
    r"|archive file (.+) already exists|Could not find item (.+)\.$|overwrite the item (.+) with itself"
)
_QUOTED = lazy_regex(r"""(?<!\w)'(.{1,1000}?)'(?!\w)|["„“«] ?([^"„“”«»']{1,1000}?) ?["“”»]""")
_ABSOLUTE = lazy_regex(r"[A-Za-z]:[\\/]|[\\/]")


@dataclass(frozen=True, slots=True, kw_only=True)
class ErrorRecord(Complaint):
    """`line` is the whole record, with its line ends. `program` is a cmdlet's full name, whatever alias was typed."""

    message: str
    excerpt: str = ""  # the underlined part of the script, which may be cut at its end

    def may_be_about(self, statement: str) -> bool:
        own, other = (" ".join(text.split()) for text in (self.excerpt, statement))
        return own in other or other in own


def parse_error_records(output: str) -> tuple[list[ErrorRecord], str]:
    """The records, and the rest of the output."""
    if not any(sign.search(output) for sign in _SIGNS):
        return [], output
    raw = output.splitlines(keepends=True)
    lines = [without_colours(line[:_LONGEST_LINE]).rstrip("\r\n") for line in raw]
    records, rest, done = list[ErrorRecord](), list[str](), 0
    for start, end, speaker, message, source, details in _spans(lines):
        rest += raw[done:start]
        if "NativeCommandError" in details:  # a program's own words, which 5.1 wraps when they are redirected
            rest.append(message + "\n")
        records.append(_record("".join(raw[start:end]), speaker, message, source, details))
        done = end
    return records, "".join(rest + raw[done:])


def _spans(lines: list[str]) -> Iterator[tuple[int, int, str, str, list[str], str]]:
    at = floor = 0
    while at < len(lines):
        line, following = lines[at], lines[at + 1 : at + 2]
        if _CATEGORY.match(line):
            span = _long_form(lines, at, floor)
        elif following == ["Line |"] and (heading := _HEADING.fullmatch(line)):
            span = _with_gutter(lines, at, heading[1])
        elif (concise := _CONCISE.fullmatch(line)) and concise[2]:
            advice = "".join(following).startswith("Check the spelling of the name")
            span = at, at + 1 + advice, concise[1] or "", concise[2], [], ""
        else:
            at += 1
            continue
        yield span
        at = floor = span[1]


def _with_gutter(lines: list[str], start: int, speaker: str) -> tuple[int, int, str, str, list[str], str]:
    end, rows = start + 2, []
    while end < len(lines) and (row := _GUTTER.fullmatch(lines[end])):
        rows.append(row[2])
        end += 1
    message = " ".join(row.strip() for row in rows[2:])
    return start, end, speaker if "-" in speaker else "", message, rows[:2], ""


def _long_form(lines: list[str], at: int, floor: int) -> tuple[int, int, str, str, list[str], str]:
    """Nothing marks where it begins, so it is read backwards from its category."""
    end = at + 1
    while end < min(len(lines), at + _MOST_MESSAGE_LINES) and lines[end].startswith("   ") and lines[end].strip():
        end += 1
    category = lines[at].partition(": ")[2] + "".join(line[3:] for line in lines[at + 1 : end])
    end += end < len(lines) and lines[end] == " "
    top = at
    while top > floor and lines[top - 1].startswith("+ "):
        top -= 1
    source = [line[2:] for line in lines[top:at]]
    top -= bool(source and top > floor and _PLACE.fullmatch(lines[top - 1][:400]))
    earlier = range(top - 1, max(floor, top - _MOST_MESSAGE_LINES) - 1, -1)
    details = _DETAILS.match(category)
    start = next((each for each in earlier if _SPEAKER.match(lines[each])), None) if details and details[3] else None
    if start is None:
        start = max(top - 1, floor)
        while start - 1 in earlier and lines[start - 1].endswith(" ") and lines[start - 1].strip():
            start -= 1  # a wrapped line keeps its last space
    text = "".join(lines[start:top])
    speaker = _SPEAKER.match(text)
    return start, end, speaker[1] if speaker else "", text[speaker.end() if speaker else 0 :], source, category


def _record(text: str, speaker: str, message: str, source: list[str], category: str) -> ErrorRecord:
    details = _DETAILS.match(category)
    reason = reason_in(message, _REASON)
    if details and reason is Reason.OTHER:
        reason = _BY_EXCEPTION.get(details[4], reason)
    words = [word for pattern in (_NAMED, _QUOTED) for each in pattern.finditer(message) for word in each.groups()]
    words += [details[2]] if details and "..." not in details[2] and "System." not in details[2] else []
    operands = [word for word in words if word]
    if message.startswith("Exception calling"):
        operands = [each[1] for each in _QUOTED.finditer(message.partition(': "')[2]) if each[1]]
    # Beside a full path, a bare name is that of the same file, and not of one in the working folder.
    operands = [word for word in operands if _ABSOLUTE.match(word)] or operands
    program = details[3] if details else speaker
    if "NativeCommandError" in category:
        program, operands = "", []
    return ErrorRecord(
        program="" if reason is Reason.NO_COMMAND else program,
        operands=() if reason is Reason.USAGE else tuple(dict.fromkeys(operands)),
        reason=reason,
        line=text,
        message=message,
        excerpt=_underlined(source),
    )


def _underlined(source: list[str]) -> str:
    if len(source) < 2 or "~" not in source[-1]:
        return ""
    part = source[-2][source[-1].index("~") : source[-1].rindex("~") + 1]
    return part.removesuffix("...").removeprefix("...").strip("… ")
