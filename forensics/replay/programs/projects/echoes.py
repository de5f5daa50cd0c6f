"""make and just print each command before they run it, which tells what ran, and what its variables held."""

from dataclasses import replace

from forensics.model import Cause
from forensics.replay.effects import FileEffect
from forensics.replay.process import Process
from forensics.replay.run import Run
from forensics.world.values import HOLE, holes, is_known
from parsers.light import light

_SHORTEST_CLUE = 3


@light
class Echo:
    command: str  # with the holes filled that the output can fill
    printed: str
    causes: tuple[Cause, ...] = ()


def find_echo(process: Process, command: str) -> Echo | None:
    """The command as the output shows it, whatever the spacing."""
    output, command = process.output, command.strip()
    process.run.step(len(output) >> 16)
    if is_known(command) and f"\n{command}\n" in f"\n{output}\n":
        return Echo(command, command + "\n")
    chunks = [" ".join(chunk.split()) for chunk in HOLE.split(command.replace("\\\n", " "))]
    if len("".join(chunks)) < _SHORTEST_CLUE:
        return None
    fitting = {
        line: fillings
        for line in output.replace("\\\n", "\0").split("\n")
        if (fillings := _fillings(chunks, " ".join(line.replace("\0", " ").split()))) is not None
    }
    if not fitting:
        return None
    if len(fitting) > 1:
        return Echo(command, "")
    ((line, fillings),) = fitting.items()
    printed = line.replace("\0", "\\\n")
    causes = tuple(
        Cause(code="empty-variable", text=f"`{hole.label}` was empty, so the command became `{printed[:200]}`.")
        for hole, filling, rest in zip(holes(command), fillings, chunks[1:], strict=True)
        if not filling and hole.label.startswith("$") and rest.startswith("/")
    )
    return Echo(printed, printed + "\n", causes)


def _fillings(chunks: list[str], line: str) -> list[str] | None:
    """What lies between the chunks, if the line is made of them in order."""
    if len(chunks) == 1 or not line.startswith(chunks[0]) or not line[len(chunks[0]) :].endswith(chunks[-1]):
        return [] if chunks == [line] else None
    rest, found = line[len(chunks[0]) : len(line) - len(chunks[-1])], []
    for chunk in chunks[1:-1]:
        if (at := rest.find(chunk)) < 0:
            return None
        found.append(rest[:at].strip())
        rest = rest[at + len(chunk) :]
    return [*found, rest.strip()]


def blame(run: Run, first: int, causes: tuple[Cause, ...]) -> None:
    """Give the causes to what was destroyed since the effect at `first`."""
    for index in range(first, len(run.effects) * bool(causes)):
        if isinstance(effect := run.effects[index], FileEffect) and effect.destroys:
            run.effects[index] = replace(effect, causes=effect.causes + causes)
