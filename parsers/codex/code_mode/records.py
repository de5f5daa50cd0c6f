"""What goes into the evaluation of a script, and what comes out."""

from collections.abc import Mapping, Sequence

from parsers.codex.code_mode.budget import Budget
from parsers.languages.javascript import Program, Value
from parsers.light import light, light_by_name
from parsers.records import Progress


@light
class NestedCall:
    tool: str
    arguments: object  # a dict, or the text of a patch; an unknown part is written `${expression}`
    arguments_known: bool
    progress: Progress
    exit_code: int | None = None
    output: str | None = None
    output_whole: bool = False
    process_id: int | None = None  # the `session_id` of a process that was still running
    error: str | None = None  # the message that it threw; empty if it threw and the message was not kept


@light
class RecordedResult:
    """What the rollout's items or events show of a nested call."""

    tool: str
    command: str | None
    output: str | None
    exit_code: int | None


@light
class Evaluation:
    calls: tuple[NestedCall, ...]
    problem: str | None = None  # why the script was not wholly understood
    past_limit: bool = False


@light_by_name
class Evidence:
    """A script, and all that is known of its run."""

    script: str
    program: Program
    printed: Sequence[str] | None
    error: str | None
    finished: bool
    recorded: Sequence[RecordedResult]
    stored: Mapping[str, Value]
    catches: bool  # the script could survive a call that throws
    budget: Budget
