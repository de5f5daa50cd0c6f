"""The steps that all the trials of one script may take together."""

from parsers.languages.javascript import MAX_STEPS

RESERVE = 400_000  # for one session
_OWN_STEPS = 2_000
_STEPS_PER_RESULT = 200


class Budget:
    """A script has steps of its own, which no earlier one can take away. Any more come out of the reserve."""

    def __init__(self, characters: int, results: int, reserve: int) -> None:
        self._own = _OWN_STEPS + characters + _STEPS_PER_RESULT * results
        self._reserve = reserve
        self.left = self._own + reserve

    @property
    def for_one_trial(self) -> int:
        return min(MAX_STEPS, max(self.left, self._own))

    @property
    def ends_the_search(self) -> bool:
        """The rest is kept for the one trial that follows all branches at once."""
        return self.left < (self._own + self._reserve) // 4

    def reserve_left(self) -> int:
        """A frugal script puts a little back."""
        return max(0, min(RESERVE, self.left, self._reserve + _OWN_STEPS))
