"""The switches and operands of cmd's own commands."""

import re
from dataclasses import dataclass

from forensics.replay.cmd.shell import Shell

_TOKEN = re.compile(r'/[^\s/",;=]*|(?:"[^"]*"?|[^\s/",;=])+')


@dataclass(frozen=True, slots=True)
class Arguments:
    switches: dict[str, str]  # by lower-case letter, with what follows it: `/a:-d` is `a` with `-d`
    operands: list[str]

    def has(self, *letters: str) -> bool:
        return any(letter in self.switches for letter in letters)

    def are_among(self, letters: str) -> bool:
        """A forward slash outside quotes begins a switch, so `del src/a.txt` is refused, and removes nothing."""
        return all(
            letter in letters.split() and (not rest or (letter == "a" and not rest.strip("-rhsadilo")))
            for letter, rest in self.switches.items()
        )


def parse(shell: Shell, text: str) -> Arguments:
    switches, operands = {}, []
    for token in _TOKEN.findall(text):
        if token.startswith("/"):
            length = 3 if token.startswith("/-") else 2
            switches[token[1:length].lower()] = token[length:].lower().removeprefix(":")
        else:
            operands.append(operand(shell, token))
    return Arguments(switches, operands)


def operand(shell: Shell, token: str) -> str:
    """Without its quotes, and with the causes that explain it."""
    word = token.replace('"', "")
    causes = [cause for start, cause in shell.line_causes.items() if word.startswith(start)]
    if word.startswith("\\") and (token.startswith('\\"') or not word.strip("\\")):
        causes += shell.handed_over
    if word and not word.strip("\\"):
        word = "\\"
    elif word[1:] == ":" or (word[1:2] == ":" and word[2] not in "\\/"):
        folder = shell.settings.drives.get(word[0].upper())
        word = f"{folder}/{word[2:]}" if folder and shell.settings.cwd[0] != word[0].upper() else word
    if causes:
        shell.run.explain(word, *causes)
    return word
