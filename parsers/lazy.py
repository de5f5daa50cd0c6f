"""Regular expressions that are compiled on first use. Compiling all at import would outlast a small analysis."""

import re
from typing import Any, cast


class _Uncompiled:
    def __init__(self, text: str, flags: int) -> None:
        self._source = text, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(*self._source), name)
        setattr(self, name, value)  # so the next call goes straight to the compiled pattern
        return value


def lazy_regex(text: str, flags: int = 0) -> re.Pattern[str]:
    """Has the methods of `re.compile(text, flags)`, but cannot be passed to the functions of `re`."""
    return cast("re.Pattern[str]", _Uncompiled(text, flags))
