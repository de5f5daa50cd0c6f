"""Tells this machine from others."""

import re

_LOOPBACK = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?", re.I)


def is_loopback(host: str) -> bool:
    return bool(_LOOPBACK.fullmatch(host))
