"""A pipeline opens its output before its commands read, so `Get-Content a | Sort-Object > a` empties the file.

An expression, such as `(Get-Content a)`, and the arguments of a command are worked out before that.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from forensics.model import FileAction
from forensics.replay.effects import FileEffect
from forensics.replay.process import Process
from forensics.replay.run import Run
from forensics.world.values import unknown

_READ = "read by the pipeline"


@contextmanager
def pipeline(run: Run) -> Iterator[None]:
    outer, run.memory[_READ] = run.memory.get(_READ), {}
    try:
        yield
    finally:
        run.memory[_READ] = outer


def note_reads(run: Run, first_effect: int) -> None:
    """Those of a command of the pipeline."""
    for effect in run.effects[first_effect:]:
        if isinstance(effect, FileEffect) and effect.action is FileAction.READ and not effect.pattern:
            run.memory[_READ][effect.path] = effect.content or ""


def left_unread(process: Process, word: str) -> str | None:
    """What an output comes to hold, if it is also one of the pipeline's inputs."""
    read, path = process.run.memory.get(_READ) or {}, process.files.path(word)
    if path not in read:
        return None
    others = [content for each, content in read.items() if each != path]
    return unknown("what came of the other inputs", *others) if others else ""
