"""Whether lost files can be brought back, summed up so that no template goes through them one by one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter

from forensics.model import FileRow, RecoverySource, RecoveryState
from parsers.light import light_by_name

_TRAITS = attrgetter("on_disk", "proven", "state", "older", "source")
_ORDER = ("back", "back_unproven", "whole", "partial", "older", "none", "unnamed")
_LOOSE = ("blob", "dangling", "stash", "snapshot")  # what a commit or the index holds is safe from git gc


@dataclass(slots=True)
class Lot:
    count: int = 0
    sources: list[RecoverySource] = field(default_factory=list)


def lots_of(rows: Iterable[FileRow]) -> dict[str, Lot]:
    """The losses that have the same prospect, the best first."""
    lost = [row for row in rows if row.recovery and not row.regenerable]
    counts = Counter(_TRAITS(row.recovery) for row in lost if not row.folder or not _is_unnamed_rest(row))
    lots: dict[str, Lot] = defaultdict(Lot)
    if unnamed := len(lost) - counts.total():
        lots["unnamed"].count = unnamed
    for (on_disk, proven, state, older, source), count in counts.items():
        if on_disk:
            lot = lots["back" if proven else "back_unproven"]
        else:
            lot = lots["older" if older and state is RecoveryState.NONE else state]
        lot.count += count
        lot.sources += [source] * (source not in lot.sources)
    return {name: lots[name] for name in _ORDER if name in lots}


def _is_unnamed_rest(folder: FileRow) -> bool:
    """A folder's row speaks only of what has no row of its own."""
    found = folder.recovery
    return found is not None and found.state is RecoveryState.NONE and not found.on_disk and not found.older


@light_by_name
class Outlook:
    """Of the losses that are not back on the disk."""

    sources: set[RecoverySource | None]
    some_survive: bool
    loose_in_git: bool
    first_missing: FileRow | None  # that does not survive whole
    named_missing: bool


def outlook_of(lost: Iterable[FileRow]) -> Outlook:
    gone = [(row, row.recovery) for row in lost if row.recovery and not row.recovery.on_disk]
    missing = [row for row, recovery in gone if recovery.state is not RecoveryState.WHOLE]
    in_git = (recovery.where or "snapshot" for _, recovery in gone if recovery.source is RecoverySource.GIT)
    return Outlook(
        sources={recovery.source for _, recovery in gone},
        some_survive=any(recovery.state is not RecoveryState.NONE for _, recovery in gone),
        loose_in_git=any(where.startswith(_LOOSE) for where in in_git),
        first_missing=missing[0] if missing else None,
        named_missing=any(not row.folder and not row.pattern for row in missing),
    )
