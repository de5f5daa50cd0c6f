"""Caches that are keyed by the content of evidence. Each is bounded, and the benchmark can switch them all off."""

import os
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

SWITCH = "FORENSICS_NO_CONTENT_CACHES"  # a variable, so that worker processes inherit it
ENABLED = not os.environ.get(SWITCH)


def remembered(
    entries: int, longest: int
) -> Callable[[Callable[Concatenate[str, P], R]], Callable[Concatenate[str, P], R]]:
    """Keeps the latest results of a pure function whose first argument is a text of at most `longest` characters."""

    def decorate(function: Callable[Concatenate[str, P], R]) -> Callable[Concatenate[str, P], R]:
        if not ENABLED:
            return function
        cached: Callable[..., R] = lru_cache(entries)(function)

        @wraps(function)
        def recall(text: str, /, *arguments: P.args, **options: P.kwargs) -> R:
            return (cached if len(text) <= longest else function)(text, *arguments, **options)

        return recall

    return decorate
