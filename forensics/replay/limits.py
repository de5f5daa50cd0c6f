"""How much work the replay of a call may take. Work is counted and never timed, so every run gives the same rows."""

from collections.abc import Hashable

from forensics.world.names_listed import NamesListed
from parsers.records import Call

MOST_STEPS = 50_000
MOST_ROUNDS = 2_000
LONGEST_OUTPUT = 2_000_000
MOST_OUTPUT_LINES = 50_000
DEEPEST_NESTING = 24
LONGEST_VALUE = 16_000_000
RESERVE = 75_000  # steps, for one session
_OWN_STEPS = 400
_MANY_CALLS = 20  # from one script. Its later ones have fewer steps of their own
_FEWER_OWN_STEPS = 25
_CHARACTERS_PER_STEP = 8
_STEPS_PER_NAME = 4


class OverLimitError(Exception):
    """The call needs more steps, depth or memory than any real one does."""


class Budget:
    """The steps of one call.

    It has its own, in proportion to its text and to the files that it meets, and no earlier call can take those away.
    Any more come out of its session's reserve. A session is never split, so neither parts nor workers change that.
    """

    def __init__(self, listed: NamesListed, call: Call, earlier: "Budget | None") -> None:
        """`earlier` is that of the session's last call."""
        self.steps = 0  # of the present search through the call's paths
        self._listed, self._record = listed, call.evidence[:1]
        self._reserve: int = earlier._reserve if earlier else RESERVE
        self._place: int = earlier._place + 1 if earlier and earlier._record == self._record else 0  # in its script
        self._own = _OWN_STEPS if self._place < _MANY_CALLS else _FEWER_OWN_STEPS
        self._own += len(call.text) // _CHARACTERS_PER_STEP
        self._earned_for: set[Hashable] = set()
        self._spent_before = self._sure_of = 0

    @property
    def limit(self) -> int:
        return min(MOST_STEPS, self._all_its_own + self._reserve)

    @property
    def half_spent(self) -> bool:
        return self.steps > _OWN_STEPS // 2 and self.steps > self.limit // 2

    @property
    def is_spent(self) -> bool:
        return self.steps > self._sure_of

    @property
    def runs_short(self) -> bool:
        """It is half spent, and was less than a call may have."""
        return self.half_spent and self.limit < MOST_STEPS

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._sure_of:
            self._sure_of = limit = self.limit
            if self.steps > limit:
                self.steps = limit + 1  # steps are often asked for before the work, which is now not done
                cause = "" if limit == MOST_STEPS else ", and earlier commands have used up the session's reserve"
                raise OverLimitError(f"it takes more than {limit:,} steps{cause}")

    def earn(self, subject: Hashable, steps: int) -> None:
        """Once for each subject."""
        if subject not in self._earned_for:
            self._earned_for.add(subject)
            self._own += steps

    def start_again(self) -> None:
        self._spent_before += self.steps
        self.steps = 0

    def close(self) -> None:
        """Settle with the reserve, to which a frugal call adds a little."""
        saved = min(_OWN_STEPS, self._all_its_own - self._spent_before - self.steps)
        self._reserve = max(0, min(RESERVE, self._reserve + saved))
        self._earned_for.clear()

    @property
    def _all_its_own(self) -> int:
        """The agent can make names for next to nothing, so its own earn only what it takes to list them."""
        names = self._listed
        return self._own + names.folders + _STEPS_PER_NAME * names.found + names.made // 4
