"""A command's output on its way into a file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from forensics.model import FileAction
from forensics.replay.effects import Effect, FileEffect
from forensics.replay.operands import Operand
from forensics.replay.process import Process
from forensics.replay.streams import Sink, Stream
from forensics.world.nodes import Node, Presence, Source
from parsers.snapshots.interface import Kind


@contextmanager
def written_to(process: Process, word: str, target: Operand | None, *, append: bool) -> Iterator[Stream]:
    run, files, world, sink = process.run, process.files, process.world, Sink()
    # The file is empty by the time that the command reads it, but the effect should hold what is written.
    emptied = Node(presence=Presence.PRESENT, kind=Kind.FILE, source=Source.AGENT, text="", size=0)
    if target and not append:
        world.put(target.path, emptied)
    place, first = (run.place, run.statement), len(run.effects)
    try:
        yield sink
    finally:
        run.place, run.statement = place
        if target is None or append:
            files.write(word, sink.text, append=append)
        elif (now := world.node(target.path)).source is Source.AGENT and now.exists:
            world.restore(target.path, _as_it_was(target, run.effects[first:]))
            files.write(word, sink.text or now.text or "")
        else:  # the command moved or removed it
            world.restore(target.path, target.node)
            files.write(word, sink.text)
            world.remove(target.path)


def _as_it_was(target: Operand, effects: Sequence[Effect]) -> Node:
    """A command that reads the file it writes to, as `sort a > a` does, takes it to be there."""
    if target.node.exists or target.node.absent:
        return target.node
    reads = (it.path for it in effects if isinstance(it, FileEffect) and it.action is FileAction.READ and not it.swept)
    return replace(target.node, presence=Presence.LIKELY) if target.path in reads else target.node
