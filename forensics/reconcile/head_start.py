"""Comparing the two disks needs nothing of the replay, so a second process does it meanwhile if they are large."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice

from forensics.evidence import Evidence
from forensics.evidence.site import Site
from forensics.evidence.workers import Advance, Workers
from forensics.evidence.workspaces import workspaces
from forensics.reconcile.aftermath import Aftermath
from forensics.reconcile.comparison import WINDOWS_ROOTS, Difference, compare
from forensics.world.records import Records
from parsers import paths
from parsers.git import Repositories
from parsers.snapshots.traversal import walk

Comparison = Callable[[], Iterable[Difference]]

_MANY_FILES = 30_000  # take longer to compare than a worker takes to start


def start_comparison(evidence: Evidence, records: Records, stack: ExitStack) -> Comparison:
    """Call the result once, before `stack` closes."""
    history = evidence.history
    windows = any(paths.is_windows(call.cwd or "") for call in history.calls)
    if not _is_worth_a_process(evidence, WINDOWS_ROOTS if windows else ["/"]):
        return partial(compare, Aftermath(records), evidence.codex_homes, windows=windows)
    workers = stack.enter_context(closing(Workers(evidence.site, 2, evidence.site.scratch)))
    return workers.aside(_compare_anew, (workspaces((*history.sessions, *history.turns)), windows))


def _is_worth_a_process(evidence: Evidence, roots: Sequence[str]) -> bool:
    """Only plain folders can be opened again at no cost, and a part must see every look at the disk itself."""
    site, request = evidence.site, evidence.request
    if request.jobs == 1 or not site.whole or site.collected or not (evidence.before and evidence.after):
        return False
    is_folder = request.before is not None and request.before.is_dir()
    entries = (each for root in roots for each in walk(evidence.before, root))
    return is_folder and any(islice(entries, _MANY_FILES, None))


def _compare_anew(site: Site, job: tuple[Sequence[str], bool], advance: Advance) -> list[Difference]:
    from parsers.snapshots.opening import open_snapshot

    (folders, windows), request = job, site.request
    assert request.before
    after = site.disk(folders)
    with open_snapshot(request.before, request.before_maps, site.scratch, folders, after) as before:
        disk = Aftermath(Records(before, after, Repositories(None, site.scratch)))
        return list(compare(disk, site.codex_homes, windows=windows))
