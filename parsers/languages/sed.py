"""Scripts of sed, with GNU's additions: https://www.gnu.org/software/sed/manual/sed.html#sed-scripts"""

import re
from dataclasses import dataclass, replace

from parsers.languages.errors import ParseError
from parsers.lazy import lazy_regex
from parsers.remembering import remembered

_PRINTS_LINES = lazy_regex(r"([1-9][0-9]{0,14}),([0-9]{1,15})p")  # nearly every script that an agent gives
_BETWEEN = re.compile(r"(?:[\s;]|#[^\n]*)*+")
_BLANKS = re.compile(r"[ \t]*")
_NUMBERED = re.compile(r"([+~]?)([0-9]{1,15})(?:~([0-9]{1,15}))?")
_REST_OF_LINE = re.compile(r"[ \t]*([^\n]*)")
_LABEL = re.compile(r"[ \t]*([^\s;}]*)")
_COUNT = re.compile(r"[ \t]*([0-9]{0,9})")
_TEXT = re.compile(r"[ \t]*(?:\\[ \t]*\n|\\)?((?:[^\\\n]|\\.)*+)\\?", re.S)
_FLAGS = re.compile(r"[gpiImMe0-9]{0,20}")
_ADDRESS_FLAGS = re.compile(r"[IM]*")
_NEGATION = re.compile(r"[ \t]*(!*)[ \t]*")
_END = re.compile(r"[ \t\r]*(?:[;\n]|(?=[}#])|\Z)")
_BRACKET = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]\n]){0,500}+\]")
_ESCAPE = lazy_regex(r"\\(.)", re.S)


@dataclass(slots=True, kw_only=True)
class Address:
    kind: str  # `line`, `$`, `/` for a pattern, and as the end of a range `+` or `~`
    number: int = 0
    step: int = 0
    pattern: str = ""
    flags: str = ""


@dataclass(slots=True, kw_only=True)
class Command:
    name: str
    first: Address | None = None
    last: Address | None = None
    negated: bool = False
    pattern: str = ""  # of `s`; for `y`, the characters to replace
    text: str = ""  # a replacement as it is spelled, a line to add, a label, an exit status or a shell command
    flags: str = ""
    file: str | None = None
    target: int = 0  # the index at which a branch goes on, or a block that is not entered


@remembered(entries=256, longest=200)
def parse_sed(script: str) -> tuple[Command, ...]:
    """The commands in order, with blocks and labels turned into targets."""
    if lines := _PRINTS_LINES.fullmatch(script):
        first, last = (Address(kind="line", number=int(number)) for number in lines.groups())
        return (Command(name="p", first=first, last=last),)
    scanner, commands, blocks = _Scanner(script), list[Command](), list[int]()
    while scanner.take(_BETWEEN) and scanner.at < len(script):
        commands.append(command := _command(scanner))
        if command.name == "{":
            blocks.append(len(commands) - 1)
        elif command.name == "}":
            if not blocks:
                raise ParseError("unexpected `}`", scanner.at)
            start = blocks.pop()
            commands[start] = replace(commands[start], target=len(commands))
    labels = {"": len(commands)} | {each.text: index for index, each in enumerate(commands) if each.name == ":"}
    if blocks or any(each.name in "btT" and each.text not in labels for each in commands):
        raise ParseError("a block or a branch has no end", len(script))
    return tuple(replace(each, target=labels[each.text]) if each.name in "btT" else each for each in commands)


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if not (match := pattern.match(self.text, self.at)):
            raise ParseError("extra characters after a command", self.at)
        self.at = match.end()
        return match

    def accept(self, character: str) -> bool:
        found = self.text.startswith(character, self.at)
        self.at += found
        return found

    def character(self) -> str:
        if self.at >= len(self.text):
            raise ParseError("the command is not finished", self.at, incomplete=True)
        self.at += 1
        return self.text[self.at - 1]

    def until(self, delimiter: str, *, is_pattern: bool) -> str:
        parts = []
        while not self.accept(delimiter):
            if is_pattern and _BRACKET.match(self.text, self.at):
                parts.append(self.take(_BRACKET)[0])
            elif not self.accept("\\"):
                parts.append(self.character())
                if parts[-1] == "\n":
                    raise ParseError("the command is not finished", self.at)
            else:
                escaped = self.character()
                parts.append(escaped if escaped == delimiter and escaped != "&" else "\\" + escaped)
        return "".join(parts)


def _address(scanner: _Scanner) -> Address | None:
    scanner.take(_BLANKS)
    if scanner.accept("$"):
        return Address(kind="$")
    if _NUMBERED.match(scanner.text, scanner.at):
        sign, number, step = scanner.take(_NUMBERED).groups()
        return Address(kind=sign or "line", number=int(number), step=int(step or 0))
    if scanner.accept("\\") or scanner.text.startswith("/", scanner.at):
        pattern = scanner.until(scanner.character(), is_pattern=True)
        return Address(kind="/", pattern=pattern, flags=scanner.take(_ADDRESS_FLAGS)[0])
    return None


def _command(scanner: _Scanner) -> Command:
    first, last = _address(scanner), None
    if first and scanner.take(_BLANKS) and scanner.accept(",") and not (last := _address(scanner)):
        raise ParseError("a range has no end", scanner.at)
    if first and first.kind == "line" and not (first.number or first.step or (last and last.kind == "/")):
        raise ParseError("there is no line 0", scanner.at)
    negated = bool(scanner.take(_NEGATION)[1])
    name = scanner.character()
    command = Command(name=name, first=first, last=last, negated=negated)
    if name == "{":
        return command
    if name in "aic":
        return replace(command, text=_unescaped(scanner.take(_TEXT)[1]) + "\n")
    if name in "rRwW":
        return replace(command, file=scanner.take(_REST_OF_LINE)[1])
    if name in "sy":
        delimiter = scanner.character()
        pattern, text = scanner.until(delimiter, is_pattern=name == "s"), scanner.until(delimiter, is_pattern=False)
        command = replace(command, pattern=pattern, text=text, flags=scanner.take(_FLAGS)[0])
        if name == "y":
            command = replace(command, pattern=_unescaped(pattern), text=_unescaped(text))
            if len(command.pattern) != len(command.text):
                raise ParseError("the two strings of `y` differ in length", scanner.at)
        elif scanner.accept("w"):
            command = replace(command, file=scanner.take(_REST_OF_LINE)[1])
    elif name in ":btTqQle":
        argument = _REST_OF_LINE if name == "e" else _COUNT if name in "qQl" else _LABEL
        command = replace(command, text=scanner.take(argument)[1])
    elif name not in "}=dDFgGhHnNpPxz":
        raise ParseError(f"unknown command `{name}`", scanner.at)
    scanner.take(_END)
    return command


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text)
