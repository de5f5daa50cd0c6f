"""Changes that the replay did not name: found by comparing, and put down to a command or to nobody."""

from collections.abc import Iterator, Sequence

from forensics.model import FileAction
from forensics.reconcile.aftermath import Aftermath
from forensics.reconcile.certainty import Claim
from forensics.reconcile.comparison import Difference, with_moves
from forensics.reconcile.head_start import Comparison
from forensics.reconcile.suspects import Suspects
from forensics.replay.effects import Replayed
from forensics.world.disk import World
from parsers import paths
from parsers.snapshots.interface import Kind


def other_changes(
    claims: Sequence[Claim], replayed: Sequence[Replayed], world: World, disk: Aftermath, compared: Comparison
) -> Iterator[Claim | Difference]:
    if disk.after is None:
        return
    suspects = Suspects(claims, replayed, world, disk)
    differences = [each for each in compared() if not suspects.is_explained(each)]
    for difference in with_moves(differences, disk.before, disk.after) if disk.before else ():
        if claim := suspects.culprit(difference):
            yield claim
        if not claim or not claim.verdict.certainty.asserted:
            yield difference
    for difference in _since_seen(world, disk) if suspects.any else ():
        # Without a snapshot, every later edit of the person's would be listed, so only those of a command are.
        if not suspects.is_explained(difference) and (claim := suspects.culprit(difference)):
            yield claim


def _since_seen(world: World, disk: Aftermath) -> Iterator[Difference]:
    """What the log or git shows to have existed, as candidates for a change."""
    known = {path: (node.size, node.is_folder) for path, node in world.witnessed()}
    for repository in world.records.repositories.opened:
        known |= {paths.join(repository.work_tree, name): (None, False) for name in repository.index()}
    for path, (size, folder) in sorted(known.items()):
        if disk.before and disk.before.covers(path):
            continue
        entry = disk.entry(path)
        if entry.kind is Kind.FILE if entry else disk.covers(path):
            action = FileAction.MODIFIED if entry else FileAction.REMOVED
            yield Difference(action=action, path=path, size=size, folder=folder and not entry)
