"""What the interpreters do where they cannot work something out."""

import re
from contextlib import AbstractContextManager, nullcontext

from forensics.replay.effects import Unresolved
from forensics.replay.run import Run
from forensics.replay.status import Odds
from forensics.world.values import is_known
from parsers.languages.errors import LimitError, ParseError

MOST_BLIND_ROUNDS = 2  # of a loop that goes on by a guess, or that changes nothing


def guessed_since(run: Run, decisions: int) -> bool:
    return any(each.odds is Odds.UNKNOWN for each in run.decisions[decisions:])


def perhaps_if(run: Run, doubt: bool) -> AbstractContextManager[None]:
    return run.perhaps() if doubt else nullcontext()


def was_rejected(run: Run, error: ParseError, message: re.Pattern[str]) -> bool:
    """Whether the real shell refused the script too, with such a message. Otherwise the fault may be ours."""
    return not isinstance(error, LimitError) and bool(message.search(run.scene.output))


def note_unparsed(run: Run, error: ParseError, cwd: str, subject: str = "the script") -> None:
    scope, past_limit = (cwd,) * is_known(cwd), isinstance(error, LimitError)
    run.emit(Unresolved(what=f"{subject}: {error.message}", scope=scope, parsed=False, past_limit=past_limit))
