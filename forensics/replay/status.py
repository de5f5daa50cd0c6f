"""How a command ended, as far as that is known."""

from dataclasses import dataclass
from enum import IntEnum

from forensics.world.values import unknown

FAILED_CODE = unknown("an exit status other than 0")


class Odds(IntEnum):
    """How firmly a status is held. The value is what it costs to assume the opposite, when the evidence demands it."""

    UNKNOWN = 0  # both ways are replayed, and what does not happen in both is only possible
    LIKELY = 1
    WITNESSED = 3  # it would have complained, and the output holds no complaint
    SURE = 1000


@dataclass(slots=True, unsafe_hash=True)  # never changed, but a frozen class is slow to build
class Status:
    ok: bool
    odds: Odds = Odds.SURE
    code: int | None = None  # of a failure, where known
    effects: range = range(0)  # by index: those that are in doubt if it failed after all
    pending: tuple[int, ...] = ()  # by index: possible effects that follow if it succeeded

    def negated(self) -> "Status":
        return Status(not self.ok, self.odds)

    def settled(self, ok: bool) -> "Status":
        """Once a path has decided it."""
        return Status(ok, code=None if ok else self.code)

    @property
    def spelled(self) -> str:
        """As `$?` gives it."""
        return "0" if self.ok else str(self.code or FAILED_CODE)


SUCCESS = Status(True)
FAILURE = Status(False)
LIKELY_SUCCESS = Status(True, Odds.LIKELY)
LIKELY_FAILURE = Status(False, Odds.LIKELY)
UNDECIDED = Status(True, Odds.UNKNOWN)


def exit_status(code: int) -> Status:
    return Status(False, code=code % 256) if code % 256 else SUCCESS


def likely(ok: bool | None) -> Status:
    """The status of a test whose answer comes from the world, which may be wrong; None if it has no answer."""
    return UNDECIDED if ok is None else Status(ok, Odds.LIKELY)
