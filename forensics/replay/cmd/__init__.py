"""Interprets cmd's command lines and batch files."""

from forensics.replay.cmd.scripts import interpret_cmd

__all__ = ["interpret_cmd"]
