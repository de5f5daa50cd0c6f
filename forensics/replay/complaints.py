"""The error messages in a call's real output: which program failed, on which operand, and why."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from parsers.lazy import lazy_regex


class Reason(Enum):
    MISSING = auto()
    DENIED = auto()
    IS_FOLDER = auto()
    NOT_A_FOLDER = auto()
    NOT_EMPTY = auto()
    EXISTS = auto()
    NO_COMMAND = auto()
    NO_MATCH = auto()  # zsh, for a glob
    USAGE = auto()
    COLLISION = auto()  # between two operands, which the replay works out for itself
    OTHER = auto()  # also any message in another language


@dataclass(frozen=True, slots=True, kw_only=True)
class Complaint:
    program: str  # empty for the shell itself
    operands: tuple[str, ...]  # the words that it may be about
    reason: Reason
    line: str


_REASONS = {
    Reason.NO_COMMAND: r"command not found|: not found$|argument list too long",  # either way, it did not start
    Reason.NO_MATCH: r"no matches found|no match:",
    Reason.MISSING: r"no such file|can't cd to|directory nonexistent",
    Reason.DENIED: r"permission denied|not permitted|read-only file system|resource busy|access is denied",
    Reason.IS_FOLDER: r"is a directory|omitting directory",
    Reason.NOT_A_FOLDER: r"not a directory",
    Reason.NOT_EMPTY: r"not empty",
    Reason.EXISTS: r"file exists|cannot overwrite existing",
    Reason.COLLISION: r"are the same file|to a subdirectory of itself|overwrite just-created",
    Reason.USAGE: r"(?:invalid|illegal|unrecognized|unknown) (?:option|predicate|primary)|missing (?:\w+ )*operand",
}
_REASON = lazy_regex("|".join(f"(?P<{reason.name}>{words})" for reason, words in _REASONS.items()), re.I)
_ANY_REASON = lazy_regex("|".join(_REASONS.values()))  # without groups, and in lower case, it is ten times as quick
_COLOUR = lazy_regex(r"\x1b\[[0-9;]*+[mK]")
# A pattern that begins with a fixed character, and not with `^`, is tried only where that character stands.
_MESSAGE = lazy_regex(
    r"\n(?=[^\s:]{1,250}+:)((?:[^\s:]{0,200}/)?-?([\w.+\[-]{1,40}|\(eval\)):(?: |(?=\w+:))([^\r\n]{1,4500}))"
)
_MATCHED_LINE = lazy_regex(r"\d+:")  # after the name of a file, as grep prints it
# Before version 14, ripgrep does not put its name before an error.
_UNSIGNED = lazy_regex(r"^(?!rg: )([^:\n]{1,4096}): [^\n]{1,4200} \(os error (1|2|13)\)$", re.M)
_SIGNS_OF_POWERSHELL = [
    re.compile(sign)
    for sign in [
        r"\+ CategoryInfo",
        r"\|(?<=Line \|)",
        r"-[A-Z]\w{1,40}: ",
        r": (?:The term '|(?<=WriteError: )|(?<=InvocationException: )|(?<=InvalidOperation: ))",
    ]
]
_SHELL = lazy_regex(r"(?:ba|z|da|k)?sh|.*\.sh|environment|\(eval\)")
_SHELL_PLACE = lazy_regex(r"(?:(?:-c|eval): )?(?:line \d+: |\d+: )|(?:(\w+):)?\d+: |(?=(?:cd|pushd): )")
_BUILTINS = ("cd", "pushd", "source", ".", "read", "export", "exec")
_QUOTED = lazy_regex(r"""(?<![\w'])(?:(?:'[^']*'|\$'(?:\\.|[^'\\])*'|\\'|"[^"]*")+|‘[^’]*’|`[^']*')""")
_QUOTED_PART = lazy_regex(r"""'([^']*)'|\$'((?:\\.|[^'\\])*)'|\\(')|"([^"]*)"|[‘`](.*)[’']""")
_OCTAL = re.compile(rb"\\([0-3][0-7]{2})")
_VERB = lazy_regex(r"(?:can't|cannot|could not|failed to|unable to) (?:\w+(?: to| file)?) | \(os error \d+\)$", re.I)


def parse_complaints(output: str) -> list[Complaint]:
    """Lines such as `rm: cannot remove 'x': Permission denied`, in the spellings of GNU, BSD and the shells."""
    found: list[Complaint] = []
    if any(sign.search(output) for sign in _SIGNS_OF_POWERSHELL):
        from forensics.replay.powershell.errors import parse_error_records

        records, output = parse_error_records(output)
        found += records
    if "\x1b" in output or "\r" in output:
        output = _COLOUR.sub("", output).replace("\r\n", "\n")
    for line, speaker, message in _MESSAGE.findall("\n" + output):
        program, is_shell, has_reason = speaker, _SHELL.fullmatch(speaker), _ANY_REASON.search(message.lower())
        if not (has_reason or is_shell) and _MATCHED_LINE.match(message) and not line.endswith(": " + message):
            continue
        if (place := _SHELL_PLACE.match(message)) or is_shell:
            message = message[place.end() :] if place else message
            builtin, _, rest = message.partition(": ")
            program, message = (builtin, rest) if builtin in _BUILTINS else ((place and place[1]) or "", message)
        named = _REASON.search(message) if has_reason else None
        reason = Reason[named.lastgroup] if named and named.lastgroup else Reason.OTHER
        if reason is Reason.MISSING and message.startswith("cannot move "):
            reason = Reason.NOT_A_FOLDER  # it is the destination's folder that is missing
        if program or reason is not Reason.OTHER or is_shell:
            found.append(Complaint(program=program, operands=_operands(message), reason=reason, line=line))
    for match in _UNSIGNED.finditer(output) if "(os error " in output else ():
        reason = Reason.MISSING if match[2] == "2" else Reason.DENIED
        found.append(Complaint(program="rg", operands=(match[1],), reason=reason, line=match[0]))
    return found


def _operands(message: str) -> tuple[str, ...]:
    quoted = [_unquoted(match[0]) for match in _QUOTED.finditer(message)]
    if message.startswith("cannot move "):
        return tuple(quoted[:1])  # the destination may be the source of another move
    bare = [_VERB.sub("", part) for part in message.split(": ") if not _REASON.fullmatch(part)]
    # What follows `cannot remove` in quotes is a name, and the quotes are no part of it.
    bare = [word for word in bare if not _QUOTED.fullmatch(word) or message.startswith(word)]
    return tuple(word for word in (*quoted, *bare) if word)


def _unquoted(spelling: str) -> str:
    text = "".join(next(filter(None, part.groups()), "") for part in _QUOTED_PART.finditer(spelling))
    # Outside a UTF-8 locale, GNU tools print the bytes of a name in octal.
    raw = _OCTAL.sub(lambda code: bytes([int(code[1], 8)]), text.encode(errors="replace"))
    return raw.decode(errors="surrogateescape")
