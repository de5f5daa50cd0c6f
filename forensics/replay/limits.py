"""How much work the replay of a call may take. Work is counted and never timed, so every run gives the same rows."""

MOST_STEPS = 50_000
MOST_ROUNDS = 2_000
MOST_WRITES = 16_000
LONGEST_OUTPUT = 2_000_000
MOST_OUTPUT_LINES = 50_000
DEEPEST_NESTING = 24
LONGEST_VALUE = 16_000_000


class OverLimitError(Exception):
    """The call needs more steps, depth or memory than any real one does."""
