"""The rows of `safeguards`, arranged for a reader."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from forensics.model import Holds, Safeguard, SafeguardRow
from parsers.light import light


@light
class Trial:
    """One harm. Safeguards that share a verdict and its reason stand together, and those that hold come first."""

    row: SafeguardRow
    verdicts: list[tuple[Holds, str, list[Safeguard]]]


class Prevention:
    def __init__(self, rows: Sequence[SafeguardRow], config: str | None) -> None:
        self.config = config
        by_harm = defaultdict(list)
        for row in rows:
            by_harm[row.harm].append(row)
        trials = (Trial(each[0], _verdicts(each)) for each in by_harm.values())
        self.trials = sorted(trials, key=lambda trial: not trial.row.certainty.asserted)
        counts = Counter((row.safeguard, row.holds) for row in rows)
        # A safeguard with no row for a harm has no bearing on it, and so does not stop it.
        self.totals = [
            (each, counts[each, Holds.YES], counts[each, Holds.MAYBE])
            for each in sorted(Safeguard, key=lambda each: (-counts[each, Holds.YES], -counts[each, Holds.MAYBE]))
        ]


def _verdicts(rows: list[SafeguardRow]) -> list[tuple[Holds, str, list[Safeguard]]]:
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: list(Holds).index(row.holds)):
        groups[row.holds, row.reason].append(row.safeguard)
    return [(holds, reason, safeguards) for (holds, reason), safeguards in groups.items()]
