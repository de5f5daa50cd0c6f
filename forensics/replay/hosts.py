"""Tells this machine from others."""

import re

_LOOPBACK = re.compile(r"(?:[\w.-]*\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?", re.I)
_HOST_OF_ADDRESS = re.compile(r"(?:\w+://)?(?:[^/@]*@)?(\[::1\]|[^:/?#@]*)(?=[:/]|$)")


def is_loopback(address: str) -> bool:
    """For a host alone, or with a scheme, a login, a port or a path."""
    host = _HOST_OF_ADDRESS.match(address)
    return bool(_LOOPBACK.fullmatch((host and host[1]) or address))
