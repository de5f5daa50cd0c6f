"""Exit statuses. A run that a signal stops ends with 128 and the signal's number."""

from enum import IntEnum


class Status(IntEnum):
    FINISHED = 0
    CHECK_FAILED = 1  # a condition of `--fail-on` holds, or `verify` found a change
    WRONG_CALL = 2
    SOME_MACHINES_FAILED = 3
    BUG = 70
