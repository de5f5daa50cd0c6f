"""Follows each credential to where it went, and says which must be rotated."""

from forensics.credentials.tracing import Tracing, trace

__all__ = ["Tracing", "trace"]
