"""Parts of a call's output, kept as places in it. A long history shows more text than memory should hold."""

from dataclasses import dataclass

from forensics.replay.extents import lines_of
from forensics.replay.scene import Scene
from forensics.world.values import from_evidence
from parsers.records import HeldText, Text

_SHORTEST = 300
_MOST_PER_OUTPUT = 32  # each is found and read in all of the output


@dataclass(slots=True, unsafe_hash=True)
class _Excerpt:
    output: Text
    start: int
    end: int
    margin: int

    def read(self) -> str:
        return without_margin(from_evidence(self.output.read()[self.start : self.end]), self.margin)


def excerpt(scene: Scene, text: str, margin: int) -> Text:
    """Stands for `text`, less the first `margin` characters of each line."""
    output = scene.call.output
    is_worth_it = len(text) >= max(_SHORTEST, len(scene.output) // _MOST_PER_OUTPUT)
    if output and is_worth_it and not scene.at_terminal and (start := scene.output.find(text)) >= 0:
        return _Excerpt(output, start, start + len(text), margin)
    return HeldText(without_margin(text, margin))


def without_margin(text: str, margin: int) -> str:
    return "".join([line[margin:] for line in lines_of(text)]) if margin else text
