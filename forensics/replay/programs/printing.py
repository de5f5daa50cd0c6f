"""Programs that print their arguments."""

import re
import shlex
from collections.abc import Iterator, Mapping

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.world.values import is_known, unknown
from parsers.languages.shell.escapes import unescape

_CONVERSION = re.compile(r"%(?:%|([-+ #0']*)(\*|\d{0,4})(?:\.(\*|\d{0,4}))?(?:\([^)]*\))?l*([a-zA-Z]))")


def echo(process: Process) -> Status:
    words, flags = list(process.args), ""
    while words and re.fullmatch("-[neE]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words)
    escapes = flags.rfind("e") > flags.rfind("E")
    # Shells differ on backslashes, and the log does not say which one `sh` was.
    process.print((unescape(text, "echo") if escapes else text) + "\n" * ("n" not in flags), firm="\\" not in text)
    return SUCCESS


def zsh_print(process: Process) -> Status:
    options = parse_options(process.args, "u f C", in_order=True)
    text = ("\n" if options.has("l") else " ").join(options.operands)
    process.print((text if options.has("r") else unescape(text, "echo")) + "\n" * (not options.has("n")))
    return SUCCESS


def printf(process: Process) -> Status:
    args = process.args[process.args[:1] == ["--"] :]
    if not args or (args[0].startswith("-") and process.complaints):
        return FAILURE
    template, pending = args[0], args[:0:-1]
    while True:
        before = len(pending)
        process.run.step(len(template) >> 12)
        process.print("".join(_formatted(template, pending)), firm=True)
        if len(pending) in (0, before):
            return SUCCESS


def _formatted(template: str, pending: list[str]) -> Iterator[str]:
    end = 0
    for match in _CONVERSION.finditer(template):
        yield unescape(template[end : match.start()], "printf")
        end = match.end()
        if match[0] == "%%":
            yield "%"
            continue
        flags, width, precision, kind = match.groups()
        width, precision, value = (
            (pending.pop() if pending else "") if each == "*" else each for each in (width, precision, "*")
        )
        yield _converted(value, flags, width, precision, kind)
    yield unescape(template[end:], "printf")


def _converted(value: str, flags: str, width: str, precision: str | None, kind: str) -> str:
    if kind in "sb" and not width and precision is None:
        return unescape(value, "echo") if kind == "b" else value
    if not is_known(value):
        return unknown("a formatted value", value, intact=precision is None)
    if kind == "q":
        return shlex.quote(value) if shlex.quote(value) == value else unknown("a quoted value", value, intact=True)
    spec = f"%{flags}{width[:4]}{'' if precision is None else '.' + precision[:4]}{kind}"
    try:
        return spec % (
            value
            if kind == "s"
            else value[:1]
            if kind == "c"
            else float(value or 0)
            if kind in "feg"
            else int(value or 0)
        )
    except (ValueError, TypeError, OverflowError):
        return unknown("a formatted value", value)


def pwd(process: Process) -> Status:
    real = process.files.path(".") if "-P" in process.args else None
    process.print((real or process.cwd) + "\n")
    return SUCCESS


PROGRAMS: Mapping[str, Program] = {"echo": echo, "print": zsh_print, "printf": printf, "pwd": pwd}
