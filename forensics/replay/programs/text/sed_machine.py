"""Runs a sed script over known text."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from forensics.replay.programs.text.filtering import NotFollowedError
from forensics.replay.regexes import Pattern, compile_posix, is_searchable, rescanned
from parsers.languages.sed import Address, Command

MOST_OPERATIONS = 100_000
LONGEST_SPACE = 4_000_000
_REPLACEMENT_PART = re.compile(r"\\x[0-9A-Fa-f]{2}|\\.|&|[^\\&]+", re.S)
_CASES: Mapping[str, Callable[[str], str]] = {"U": str.upper, "L": str.lower, "E": str}
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}


class Machine:
    def __init__(
        self, commands: Sequence[Command], *, quiet: bool, extended: bool, end: str, included: Mapping[str, str]
    ) -> None:
        """`end` ends a line. `included` holds the files that `r` names."""
        self.commands, self.quiet, self.extended, self.end, self.included = commands, quiet, extended, end, included
        self.written: dict[str, list[str]] = defaultdict(list)
        self.operations = 0
        self._printed: list[str] = []
        self._appended: list[str] = []
        self._waiting: deque[str] = deque()
        self._open: dict[int, int] = {}  # the ranges that have begun, by command, each with its first line
        self._space = self._hold = ""
        self._number = 0
        self._last_pattern: Pattern | None = None
        self._replaced = self._lacks_end = self._owes_end = False

    def run(self, text: str) -> str:
        self._lacks_end = not text.endswith(self.end)
        self._waiting = deque(text.removesuffix(self.end).split(self.end) if text else ())
        self._open = {at: 0 for at, each in enumerate(self.commands) if each.first == Address(kind="line")}
        while self._waiting:
            self._space, self._replaced = self._next_line(), False
            while (ending := self._cycle()) == "D":
                pass
            if ending in ("", "q") and not self.quiet:
                self._print_space()
            self._flush()
            if ending in ("q", "Q"):
                break
        return "".join(self._printed)

    def _cycle(self) -> str:
        """The name of the command that ended it early, if any."""
        at = 0
        while at < len(self.commands):
            self.operations += 1 + (len(self._space) >> 10)
            if self.operations > MOST_OPERATIONS or len(self._space) + len(self._hold) > LONGEST_SPACE:
                raise NotFollowedError
            command, index, at = self.commands[at], at, at + 1
            name = command.name
            if self._selects(command, index) == command.negated:
                at = command.target if name == "{" else at
            elif name in "btT":
                at = command.target if name == "b" or self._replaced == (name == "t") else at
                self._replaced = self._replaced and name == "b"
            elif name in "dqQc":
                if name == "c" and (command.negated or index not in self._open):
                    self._print(command.text)
                return name
            elif name == "D":
                _, found, self._space = self._space.partition(self.end)
                return "D" if found else "d"
            elif name in "nN" and not self._waiting:
                return "q"
            else:
                self._perform(command)
        return ""

    def _perform(self, command: Command) -> None:
        match command.name:
            case "s":
                self._substitute(command)
            case "p":
                self._print_space()
            case "P":
                self._print(self._space.partition(self.end)[0] + self.end)
            case "n" | "N":
                if command.name == "n" and not self.quiet:
                    self._print_space()
                self._flush()
                self._space = (self._space + self.end) * (command.name == "N") + self._next_line()
            case "y":
                self._space = self._searchable().translate(str.maketrans(command.pattern, command.text))
            case "i":
                self._print(command.text)
            case "a":
                self._appended.append(command.text)
            case "r":
                self._appended.append(self.included.get(command.file or "", ""))
            case "w":
                self._write(command.file or "")
            case "=":
                self._print(f"{self._number}\n")
            case "g" | "G":
                self._space = (self._space + self.end) * (command.name == "G") + self._hold
            case "h" | "H":
                self._hold = (self._hold + self.end) * (command.name == "H") + self._space
            case "x":
                self._space, self._hold = self._hold, self._space
            case "z":
                self._space = ""
            case "l" | "e" | "F" | "R" | "W":
                raise NotFollowedError

    def _selects(self, command: Command, index: int) -> bool:
        first, last = command.first, command.last
        if first is None or last is None:
            return first is None or self._matches(first)
        begins = index not in self._open
        if begins and not self._matches(first):
            return False
        start = self._open.setdefault(index, self._number)
        if last.kind == "/":
            over = not begins and self._matches(last)
        elif last.kind == "$":
            over = not self._waiting
        else:
            step = max(last.number, 1)
            end = {"line": last.number, "+": start + last.number, "~": -(-start // step) * step}[last.kind]
            over = self._number >= end
            if self._number > end and not begins:
                del self._open[index]
                return self._selects(command, index)
        if over:
            del self._open[index]
        return True

    def _matches(self, address: Address) -> bool:
        if address.kind == "/":
            return bool(self._compiled(address.pattern, address.flags).search(self._searchable()))
        if address.kind == "$":
            return not self._waiting
        distance = self._number - address.number
        return distance >= 0 and distance % address.step == 0 if address.step else distance == 0

    def _substitute(self, command: Command) -> None:
        if "e" in command.flags:
            raise NotFollowedError
        first = int("".join(filter(str.isdigit, command.flags)) or 1)
        pattern, parts = self._compiled(command.pattern, command.flags), _REPLACEMENT_PART.findall(command.text)
        every = "g" in command.flags
        self._space, count = substitute(pattern, self._space, lambda match: _expanded(parts, match), every, first)
        self.operations += count + (rescanned(pattern, self._space, count) >> 12)
        if count:
            self._replaced = True
            if "p" in command.flags:
                self._print_space()
            if command.file:
                self._write(command.file)

    def _compiled(self, spelling: str, flags: str) -> Pattern:
        if spelling:
            ignore_case = "i" in flags.lower()
            self._last_pattern = compile_posix(spelling, extended=self.extended, ignore_case=ignore_case, escapes=True)
        if self._last_pattern is None or ("m" in flags.lower() and "\n" in self._space):
            raise NotFollowedError
        return self._last_pattern

    def _searchable(self) -> str:
        if not is_searchable(self._space):
            raise NotFollowedError
        return self._space

    def _next_line(self) -> str:
        self._number += 1
        return self._waiting.popleft()

    def _write(self, file: str) -> None:
        self.operations += len(self._space) >> 8
        self.written[file].append(self._space + self.end)

    def _print_space(self) -> None:
        unended = self._lacks_end and not self._waiting
        self._print(self._space + self.end * (not unended))
        self._owes_end = unended

    def _print(self, text: str) -> None:
        self.operations += len(text) >> 8
        self._printed.append(self.end * self._owes_end + text)
        self._owes_end = False

    def _flush(self) -> None:
        for text in filter(None, self._appended):
            self._print(text)
        self._appended.clear()


def substitute(
    pattern: Pattern, text: str, replacement: Callable[[Any], str], every: bool, first: int = 1
) -> tuple[str, int]:
    """The text with match number `first` replaced, and with `every` the later ones; and how many were."""
    if not is_searchable(text):
        raise NotFollowedError
    parts, copied, previous_end, seen, size = list[str](), 0, -1, 0, 0
    for match in pattern.finditer(text):
        if match.start() == match.end() == previous_end:
            continue
        previous_end, seen = match.end(), seen + 1
        if seen >= first:
            parts += text[copied : match.start()], replacement(match)
            copied, size = match.end(), size + len(parts[-1])
            if size > LONGEST_SPACE or seen > MOST_OPERATIONS:
                raise NotFollowedError
            if not every:
                break
    return "".join(parts) + text[copied:], len(parts) // 2


def _expanded(parts: Sequence[str], match: Any) -> str:
    result, case, once = [], _CASES["E"], None
    for part in parts:
        escaped = part[1:] if part[0] == "\\" else None
        if escaped and escaped in _CASES:
            case = _CASES[escaped]
            continue
        if escaped in ("u", "l"):
            once = _CASES[escaped.upper()]
            continue
        if part == "&" or (escaped and escaped in "0123456789"):
            if int(escaped or 0) > match.re.groups:
                raise NotFollowedError
            part = match.group(int(escaped or 0)) or ""
        elif escaped:
            part = chr(int(escaped[1:], 16)) if len(escaped) == 3 else _CONTROLS.get(escaped, escaped)
        part = case(part)
        if once and part:
            part, once = once(part[0]) + part[1:], None
        result.append(part)
    return "".join(result)
