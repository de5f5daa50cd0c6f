"""Whether one of cmd's own commands went ahead, by its operand, its complaints and the answer to its prompt."""

import re
from collections.abc import Collection
from dataclasses import replace

from forensics.replay.complaints import Reason
from forensics.replay.process import Process
from forensics.replay.status import UNDECIDED
from forensics.replay.streams import Errors
from forensics.world.nodes import Presence
from forensics.world.values import is_known, known_part

_ILLEGAL = re.compile(r"(?:\\\\[?.]\\)?+(?:[A-Za-z]:)?+[^:<>|]*+[:<>|]")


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
