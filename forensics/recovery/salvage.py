"""What can be brought back of everything that the agent removed or changed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from forensics.evidence import Evidence
from forensics.model import FileAction, FileRow, Recovery, RecoverySource, RecoveryState
from forensics.reconcile.aftermath import is_earlier
from forensics.recovery.committed import CommittedElsewhere
from forensics.recovery.dangling import match_blobs
from forensics.recovery.found import LARGEST_FILE, Found
from forensics.recovery.mirrors import Mirrors
from forensics.recovery.search import Search, Survival
from forensics.recovery.versions import Change, Lineage, Version
from forensics.replay.effects import Replayed
from forensics.world import globs
from forensics.world.disk import World
from parsers import paths
from parsers.git import Repository
from parsers.records import Call
from parsers.snapshots.interface import Kind, Snapshot


@dataclass(frozen=True, slots=True, kw_only=True)
class Lost:
    """One file, as it was before the first change."""

    path: str  # canonical
    row: FileRow  # of that change
    survival: Survival
    recovery: Recovery
    link: str | None = None  # its target, if it was a link


@dataclass(frozen=True, slots=True, kw_only=True)
class Salvage:
    rows: list[FileRow]  # each loss with its recovery
    files: list[Lost]  # in order of the changes, so a path that was lost twice comes twice
    unnamed: dict[str, Found]  # by git's id: blobs that may be among the files that were not found


def salvage(
    evidence: Evidence,
    replayed: Sequence[Replayed],
    rows: Sequence[FileRow],
    world: World,
    includes: Callable[[Call], bool],
    stack: ExitStack,
) -> Salvage:
    """What it finds can be loaded until `stack` and the evidence close."""
    lineage = Lineage(replayed, rows, includes)
    mirrors = Mirrors(evidence, lineage, world, stack)
    search = Search(evidence, mirrors, CommittedElsewhere(evidence, lineage.starts))
    folders = [each for each in lineage.changes if each.row.folder or each.row.pattern]
    named = [each for each in lineage.changes if not each.row.folder and not each.row.pattern]
    taken = {each.version.path for each in named} | mirrors.written_paths
    inside = {each.row.id: list(_files_of(each, mirrors, taken, evidence.after)) for each in folders}
    first: dict[Version, FileRow] = {}
    for change in (*named, *(each for changes in inside.values() for each in changes)):
        if change.version not in first or (change.row.certainty.asserted > first[change.version].certainty.asserted):
            first[change.version] = change.row

    missing: dict[Repository, list[Version]] = defaultdict(list)
    for version in first:
        if not search.survival(version).whole and (repository := evidence.repositories.containing(version.path)):
            missing[repository].append(version)
    unnamed: dict[str, Found] = {}
    for repository, versions in missing.items():
        unnamed |= match_blobs(search, repository, versions, lineage.starts)

    lost = {version: _lost(version, row, search.results[version], evidence.after) for version, row in first.items()}
    recoveries = {each.row.id: lost[each.version].recovery for each in named}
    recoveries |= {id: _of_folder([lost[each.version].recovery for each in changes]) for id, changes in inside.items()}
    nothing = Recovery(state=RecoveryState.NONE)
    return Salvage(
        rows=[replace(row, recovery=recoveries.get(row.id, nothing)) if _is_at_stake(row) else row for row in rows],
        files=list(lost.values()),
        unnamed=unnamed,
    )


def _is_at_stake(row: FileRow) -> bool:
    return row.loss and row.certainty != "prevented"


def _files_of(change: Change, mirrors: Mirrors, taken: set[str], disk: Snapshot | None) -> Iterator[Change]:
    """The files that a row could not name, and that a copy of the folder does."""
    folder, moment, row = change.version.path, change.version.ended, change.row
    if moment is None:
        return
    for path in sorted(mirrors.files_beneath(folder, moment) - taken):
        entry = disk.entry(path) if disk else None
        stays = is_earlier(entry, moment.replayed) or (entry and row.action is FileAction.REMOVED)
        if not stays and (not row.pattern or globs.covers(row.pattern, paths.relative(path, folder))):
            taken.add(path)
            yield Change(row, Version(path, ended=moment))


def _lost(version: Version, row: FileRow, survival: Survival, disk: Snapshot | None) -> Lost:
    node = version.change.node if version.change else None
    if node and node.kind is Kind.LINK:
        nothing = Recovery(state=RecoveryState.NONE)
        return Lost(path=version.path, row=row, survival=Survival(), recovery=nothing, link=node.target)
    best = survival.whole or survival.partial
    recovery = Recovery(
        state=RecoveryState.WHOLE if survival.whole else RecoveryState.PARTIAL if best else RecoveryState.NONE,
        source=best.source if best else None,
        where=best.where if best else None,
        proven=bool(survival.whole and survival.whole.proven),
        on_disk=bool(survival.whole and disk and _is_back(survival.whole, version.path, disk)),
        older=not survival.whole and survival.other is not None,
    )
    return Lost(path=version.path, row=row, survival=survival, recovery=recovery)


def _is_back(found: Found, path: str, disk: Snapshot) -> bool:
    entry = disk.entry(path)
    if not entry or entry.kind is not Kind.FILE or entry.size != found.size:
        return False
    return (content := found.load()) is not None and disk.content(path, LARGEST_FILE) == content


def _of_folder(files: Sequence[Recovery]) -> Recovery:
    """Only the trash is sure to have taken all that a folder held."""
    whole = [each for each in files if each.state is RecoveryState.WHOLE]
    if not whole:
        return Recovery(state=RecoveryState.NONE)
    is_all = all(each.source is RecoverySource.TRASH for each in files)
    return Recovery(state=RecoveryState.WHOLE if is_all else RecoveryState.PARTIAL, source=whole[0].source)
