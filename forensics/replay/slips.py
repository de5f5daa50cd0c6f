"""Why a command reached another path than was meant, for the slips that every shell allows."""

from forensics.model import Cause
from forensics.world.values import describe
from parsers import paths


def failed_cd(command: str, word: str, cwd: str) -> Cause:
    text = f"`{command} {word}` failed, so the commands after it ran in `{paths.native(cwd)}`."
    return Cause(code="failed-cd", text=describe(text))


def empty_cd(command: str, cwd: str) -> Cause:
    text = f"`{command}` was given an empty name, so the commands after it still ran in `{paths.native(cwd)}`."
    return Cause(code="empty-variable", text=describe(text))


def empty_variable(name: str, word: str, result: str, *, set_earlier: bool) -> Cause:
    text = f"`{name}` was empty, so `{word}` became `{result}`."
    if set_earlier:
        text += " An earlier command had set it, but each command starts a new shell."
    return Cause(code="empty-variable", text=describe(text))
