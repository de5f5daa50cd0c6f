"""The interpreter of bash and zsh."""

from forensics.replay.posix.scripts import interpret_posix

__all__ = ["interpret_posix"]
