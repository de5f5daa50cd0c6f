"""What is the same on every path through a call."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from forensics.replay.alignment import Seen
from forensics.replay.complaints import Complaint, parse_complaints
from forensics.replay.limits import LONGEST_OUTPUT, MOST_OUTPUT_LINES, Budget
from forensics.world.disk import World
from forensics.world.values import from_evidence
from parsers.records import Call, Dialect, Progress

if TYPE_CHECKING:
    from forensics.replay.process import Program
    from forensics.replay.run import Interpreter

_MOST_KEPT_SOURCE = 200_000  # characters
_CHARACTERS_PARSED_PER_STEP = 20
_MOST_STEPS_TO_PARSE = 20_000  # the parsers have limits of their own
_NOTHING_SAID: Mapping[str, int] = Counter()

Tree = TypeVar("Tree")


@dataclass(slots=True, kw_only=True)
class Scene:
    world: World
    call: Call
    home: str | None
    start: float | None
    end: float | None
    programs: Mapping[str, "Program"]
    interpreters: Mapping[Dialect, "Interpreter"]
    budget: Budget
    seen: dict[Hashable, Seen] = field(default_factory=dict)
    presuming: bool = False  # whoever asks for their real output is told that it is the call's, which is checked later
    output: str = field(init=False)
    output_whole: bool = field(init=False)
    output_too_long: bool = field(init=False)
    cut_short: bool = field(init=False)
    complaints: list[Complaint] = field(init=False)
    times_said: Mapping[str, int] = field(init=False)  # by a complaint's line; 0 for any other
    _trees: dict[Hashable, Any] = field(default_factory=dict)
    _parsed_characters: int = 0

    def __post_init__(self) -> None:
        call = self.call
        text = from_evidence(call.output.read()) if call.output else ""
        self.output_too_long = len(text) > LONGEST_OUTPUT or text.count("\n") > MOST_OUTPUT_LINES
        if self.output_too_long:
            *lines, _ = text[:LONGEST_OUTPUT].split("\n", MOST_OUTPUT_LINES)
            text = "\n".join([*lines, ""])
        self.output = text.replace("\r\n", "\n") if self.at_terminal else text
        self.output_whole = call.output is not None and call.output_whole and not self.output_too_long
        self.cut_short = call.progress is Progress.STARTED
        self.complaints = parse_complaints(self.output) if text else []
        self.times_said = Counter(each.line for each in self.complaints) if self.complaints else _NOTHING_SAID

    @property
    def at_terminal(self) -> bool:
        return bool(self.call.interactive or self.call.follows)

    def parsed(self, parse: Callable[..., Tree], text: str, *options: bool) -> Tree:
        """Each path meets the same scripts, so their trees are kept while the call lasts."""
        key = parse, text, options
        if key not in self._trees:
            if len(text) > len(self.call.text):  # it was built or read, so the size of the log sets no bound
                self.budget.spend(min(len(text) // _CHARACTERS_PARSED_PER_STEP, _MOST_STEPS_TO_PARSE))
            self._parsed_characters += len(text)
            if self._parsed_characters > _MOST_KEPT_SOURCE:
                self._trees, self._parsed_characters = {}, len(text)
            self._trees[key] = parse(text, *options)
        tree: Tree = self._trees[key]
        return tree
