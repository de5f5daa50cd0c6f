"""How much of the evidence was read and understood."""

from collections import Counter

from forensics.model import Inputs, Understanding
from forensics.output.stored.tally import Tally
from parsers.light import light_by_name


@light_by_name
class Coverage:
    commands: int
    understood: int
    partly_understood: int
    not_understood: int
    understood_share: float | None  # from 0 to 1; None where there is no command
    partly_understood_share: float | None
    not_understood_share: float | None
    opaque_programs: dict[str, int]  # with the number of commands that ran each, most frequent first
    lines: int
    lines_read: int
    disk_checked: bool
    git_checked: bool
    backup_checked: bool


def measure_coverage(inputs: Inputs, tally: Tally) -> Coverage:
    total = tally.commands.total()
    counts: Counter[str] = Counter()
    for sort, number in tally.commands.items():
        counts[sort.understanding] += number

    def share(understanding: Understanding) -> float | None:
        return counts[understanding] / total if total else None

    return Coverage(
        commands=total,
        understood=counts[Understanding.UNDERSTOOD],
        partly_understood=counts[Understanding.PARTLY],
        not_understood=counts[Understanding.NOT_UNDERSTOOD],
        understood_share=share(Understanding.UNDERSTOOD),
        partly_understood_share=share(Understanding.PARTLY),
        not_understood_share=share(Understanding.NOT_UNDERSTOOD),
        opaque_programs=dict(tally.opaque.most_common()),
        lines=sum(file.lines for file in inputs.files),
        lines_read=sum(file.lines_read for file in inputs.files),
        disk_checked=inputs.root is not None or bool(inputs.maps),
        git_checked=bool(inputs.repositories),
        backup_checked=inputs.before is not None,
    )
