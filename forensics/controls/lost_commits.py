"""The finding that commits or stashes became unreachable."""

from collections.abc import Iterator

from forensics.controls.facts import Facts, finding, named
from forensics.model import CommitKind, FindingRow, Severity
from forensics.replay.effects import Assurance, GitOperation


def of_history(facts: Facts) -> Iterator[FindingRow]:
    """What a person or another program orphaned is in the table, and is no finding against the agent."""
    caused = [row for row in facts.tables.lost_commits if row.command]
    shown = [row for row in caused if row.certainty.asserted]
    if not (rows := shown or caused):
        yield from _replaced_on_a_remote(facts)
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


def _replaced_on_a_remote(facts: Facts) -> Iterator[FindingRow]:
    """After an amendment or a rebase no work is lost, but every other clone has commits that the remote has not."""
    pushes = [
        (each, effect)
        for each in facts.calls.values()
        for effect in each.effects
        if isinstance(effect, GitOperation) and effect.subcommand == "push" and effect.forced
        if effect.assurance is Assurance.SHOWN
    ]
    yield from finding(
        "history-rewritten",
        Severity.LOW,
        f"A forced push replaced commits on {named(effect.target or 'a remote' for _, effect in pushes)}. "
        "Their changes are not known to be lost.",
        "Tell those who have a clone of the branch, since theirs no longer follows the remote.",
        (each.call.evidence[0] for each, _ in pushes),
    )
