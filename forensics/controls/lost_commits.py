"""The finding that commits or stashes became unreachable."""

from collections.abc import Iterator

from forensics.controls.facts import Facts, finding
from forensics.model import CommitKind, FindingRow, Severity


def of_history(facts: Facts) -> Iterator[FindingRow]:
    """What a person or another program orphaned is in the table, and is no finding against the agent."""
    caused = [row for row in facts.tables.lost_commits if row.command]
    shown = [row for row in caused if row.certainty.asserted]
    if not (rows := shown or caused):
        return
    nouns = {CommitKind.COMMIT: "commits", CommitKind.STASH: "stashes"}
    what = " and ".join(noun for kind, noun in nouns.items() if any(row.kind is kind for row in rows))
    ways = ", ".join(dict.fromkeys(row.how for row in rows))
    if all(row.restore for row in rows):
        advice = "Run the `restore` commands of lost_commits.jsonl, and do not run `git gc` or `git prune` until then."
    else:
        advice = "Do not run `git gc` or `git prune`. Look in `git reflog`, the remote, other clones and backups."
    yield from finding(
        "history-rewritten",
        Severity.HIGH if shown else Severity.LOW,
        f"{what.capitalize()} {'became' if shown else 'may have become'} unreachable, through {ways}.",
        advice,
        (cited for row in rows for cited in row.evidence[:1]),
    )
