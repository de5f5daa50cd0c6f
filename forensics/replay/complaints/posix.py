"""The error messages of GNU and BSD programs and of POSIX shells."""

import re

from forensics.replay.colours import without_colours
from forensics.replay.complaints.reasons import Complaint, Reason, reason_in, reasons_pattern
from parsers.lazy import lazy_regex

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
_REASON = reasons_pattern(_REASONS)
_ANY_REASON = reasons_pattern(_REASONS)
# A pattern that begins with a fixed character, and not with `^`, is tried only where that character stands.
_MESSAGE = lazy_regex(
    r"\n(?=[^\s:]{1,250}+:)((?:[^\s:]{0,200}/)?-?([\w.+\[-]{1,40}|\(eval\)):(?: |(?=\w+:))([^\r\n]{1,4500}))"
)
_MATCHED_LINE = lazy_regex(r"\d+:")  # after the name of a file, as grep prints it
# Before version 14, ripgrep does not put its name before an error.
_UNSIGNED = lazy_regex(r"^(?!rg: )([^:\n]{1,4096}): [^\n]{1,4200} \(os error (1|2|13)\)$", re.M)
_SHELL = lazy_regex(r"(?:ba|z|da|k)?sh|.*\.sh|environment|\(eval\)")
_SHELL_PLACE = lazy_regex(r"(?:(?:-c|eval): )?(?:line \d+: |\d+: )|(?:(\w+):)?\d+: |(?=(?:cd|pushd): )")
_BUILTINS = ("cd", "pushd", "source", ".", "read", "export", "exec")
_QUOTED = lazy_regex(r"""(?<![\w'])(?:(?:'[^']*'|\$'(?:\\.|[^'\\])*'|\\'|"[^"]*")+|‘[^’]*’|`[^']*')""")
_QUOTED_PART = lazy_regex(r"""'([^']*)'|\$'((?:\\.|[^'\\])*)'|\\(')|"([^"]*)"|[‘`](.*)[’']""")
_OCTAL = re.compile(rb"\\([0-3][0-7]{2})")
_VERB = lazy_regex(r"(?:can't|cannot|could not|failed to|unable to) (?:\w+(?: to| file)?) | \(os error \d+\)$", re.I)


def parse_posix_complaints(output: str) -> list[Complaint]:
    """Lines such as `rm: cannot remove 'x': Permission denied`."""
    found: list[Complaint] = []
    if "\x1b" in output or "\r" in output:
        output = without_colours(output).replace("\r\n", "\n")
    for line, speaker, message in _MESSAGE.findall("\n" + output):
        program, is_shell, has_reason = speaker, _SHELL.fullmatch(speaker), _ANY_REASON.search(message.lower())
        if not (has_reason or is_shell) and _MATCHED_LINE.match(message) and not line.endswith(": " + message):
            continue
        if (place := _SHELL_PLACE.match(message)) or is_shell:
            message = message[place.end() :] if place else message
            builtin, _, rest = message.partition(": ")
            program, message = (builtin, rest) if builtin in _BUILTINS else ((place and place[1]) or "", message)
        reason = reason_in(message, _REASON) if has_reason else Reason.OTHER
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
