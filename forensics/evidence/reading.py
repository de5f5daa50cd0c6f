"""From a site's logs to one history."""

from contextlib import closing
from functools import partial

from forensics.evidence.locating import RolloutFile
from forensics.evidence.request import OnProgress
from forensics.evidence.site import Site
from forensics.evidence.spool import Spool
from forensics.evidence.workers import Advance, Workers, worker_count
from parsers import codex
from parsers.records import History

READING = "Reading sessions"


def read_history(site: Site, on_progress: OnProgress) -> History:
    """Its texts are kept in the site's private folder."""
    sizes = [file.size for file in site.rollouts]
    count = worker_count(site.request.jobs, site.size)
    with closing(Spool(site.scratch)) as spool, closing(Workers(spool, count, site.scratch)) as workers:
        rollouts = workers.map(_read, site.rollouts, sizes, partial(on_progress, READING))
        return codex.merge(rollouts, site.homes, spool.keep)


def _read(spool: Spool, file: RolloutFile, advance: Advance) -> codex.Rollout:
    return codex.read_rollout(file.local, file.original, spool.keep, lambda read: advance(read / (file.size or 1)))
