"""Places where a lost file may survive, and which cannot be read. Without a word of them, it would seem gone."""

from collections.abc import Iterable, Iterator

from forensics.evidence import Evidence
from forensics.recovery.mirrors import Mirrors
from forensics.recovery.versions import Version
from parsers import paths
from parsers.records import Citation, Gap, GapKind
from parsers.snapshots.traversal import locked_within

_MESSAGE = "Lost files may survive here {}, but it cannot be read. Analyse again with permission to read it."


def locked_copies(evidence: Evidence, mirrors: Mirrors, missing: Iterable[Version]) -> Iterator[Gap]:
    """`missing` are the files and folders that were not found whole."""
    before, after, missing = evidence.before, evidence.after, list(missing)
    lost = {version.path for version in missing}
    if before and evidence.request.before and evidence.request.before.is_dir():
        tops = (path for path in lost if lost.isdisjoint(list(paths.upwards(path))[1:]))
        yield from _gaps((each for top in tops for each in locked_within(before, top)), "in the earlier snapshot")
    if after:
        places = mirrors.places(lost) | {copy.path for version in missing for copy in version.copies}
        yield from _gaps((each for place in places for each in locked_within(after, place)), "on the disk")


def _gaps(locked: Iterable[str], where: str) -> Iterator[Gap]:
    for path in sorted(set(locked)):
        yield Gap(kind=GapKind.UNREADABLE, message=_MESSAGE.format(where), citation=Citation(paths.native(path)))
