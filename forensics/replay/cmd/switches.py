"""The switches and operands of cmd's own commands, and what their complaints say of them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from forensics.replay.cmd.shell import Shell
from forensics.replay.complaints import Reason
from forensics.replay.process import Process
from forensics.replay.status import UNDECIDED
from forensics.replay.streams import Errors
from forensics.world.nodes import Presence
from forensics.world.values import is_known, known_part

_TOKEN = re.compile(r'/[^\s/",;=]*|(?:"[^"]*"?|[^\s/",;=])+')
_ILLEGAL = re.compile(r"(?:\\\\[?.]\\)?+(?:[A-Za-z]:)?+[^:<>|]*+[:<>|]")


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


def is_illegal(word: str) -> bool:
    return not word or bool(_ILLEGAL.match(known_part(word)) and is_known(word))


def is_refused(process: Process, word: str, reasons: Collection[Reason] = (Reason.MISSING, Reason.DENIED)) -> bool:
    """Whether a complaint that names no path is about this one. If it could be, both ways are replayed."""
    run, node = process.run, process.files.node(word)
    for complaint in dict.fromkeys(process.complaints):
        missing = complaint.reason is Reason.MISSING
        if complaint.operands or complaint.reason not in reasons or run.has_heard(complaint):
            continue
        if (missing and node.presence is Presence.PRESENT) or (
            not missing and node.absent and Reason.MISSING in reasons
        ):
            continue
        if (missing and node.absent) or not run.decide(UNDECIDED):
            run.accounts_for(complaint, plausible=None, witnessed=True)
            process.fail()
            return True
        run.set_aside(complaint)
    return False


def agrees(process: Process) -> bool | None:
    """The answer to `Are you sure (Y/N)?`. With no input there is none, and nothing is done."""
    answer = process.read_stdin()
    return answer.lstrip().lower().startswith("y") if is_known(answer) else None


def spoke_unexpectedly(process: Process) -> bool:
    """A command that is silent when it succeeds printed something, as an error in another language.

    The lack of a complaint then proves nothing.
    """
    seen = process.seen
    said = process.run.scene.times_said
    lines = seen.text.splitlines() if seen and seen.alone and process.witnessed else []
    named = {word for each in process.complaints for word in each.operands}
    if any(line.strip() and line not in said and line not in named and "(Y/N)" not in line for line in lines):
        process.context = replace(process.context, errors=Errors.FILTERED)
        return True
    return False
