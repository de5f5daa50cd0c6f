"""What can be brought back of everything that the agent removed or changed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime

from forensics.evidence import Evidence
from forensics.model import FileAction, FileRow, Recovery, RecoverySource, RecoveryState
from forensics.reconcile.aftermath import is_earlier
from forensics.recovery.committed import CommittedElsewhere
from forensics.recovery.dangling import match_blobs
from forensics.recovery.found import LARGEST_FILE, Found
from forensics.recovery.locked import locked_copies
from forensics.recovery.mirrors import Mirrors
from forensics.recovery.search import Search, Survival
from forensics.recovery.versions import Change, Lineage, Version
from forensics.replay.effects import Replayed
from forensics.world import globs
from forensics.world.disk import World
from forensics.world.nodes import Node
from parsers import paths
from parsers.git import Repository
from parsers.light import light_by_name
from parsers.records import Gap
from parsers.snapshots.interface import Kind, Snapshot

_NOTHING = Recovery(state=RecoveryState.NONE)


@dataclass(slots=True, kw_only=True)  # not frozen, for speed
class Lost:
    """One file, as it was before the first change."""

    path: str  # canonical
    row: FileRow  # of that change
    survival: Survival
    recovery: Recovery
    link: str | None = None  # its target, if it was a link


@light_by_name
class Salvage:
    rows: list[FileRow]  # each loss with its recovery
    files: list[Lost]  # in order of the changes, so a path that was lost twice comes twice
    unnamed: dict[str, Found]  # by git's id: blobs that may be among the files that were not found
    gaps: Sequence[Gap] = ()


def salvage(
    evidence: Evidence,
    replayed: Sequence[Replayed],
    rows: Sequence[FileRow],
    world: World,
    includes: Callable[[str | None, datetime | None], bool],
    stack: ExitStack,
    *,
    to_recover: bool = True,
) -> Salvage:
    """Sets the recovery of each loss in `rows`. What it finds can be loaded until `stack` and the evidence close.

    Unless it is `to_recover`, only the losses are looked for, and the result holds no files.
    """
    at_stake = list(filter(_is_at_stake, rows))
    if not at_stake and not to_recover:
        return Salvage(rows=list(rows), files=[], unnamed={})
    lineage = Lineage(replayed, rows, lambda call: includes(call.session, call.time))
    mirrors = Mirrors(evidence, lineage, world, stack)
    search = Search(evidence, mirrors, CommittedElsewhere(evidence, lineage.starts))
    folders = [each for each in lineage.changes if each.row.folder or each.row.pattern]
    named = [each for each in lineage.changes if not each.row.folder and not each.row.pattern]
    taken = {each.version.path for each in named} | mirrors.written_paths
    inside = {each.row.id: list(_files_of(each, mirrors, taken, evidence.after)) for each in folders}
    changes = [*named, *(each for found in inside.values() for each in found)]

    losses = [each.version for each in changes if _is_at_stake(each.row)]
    # If a loss may be among git's nameless blobs, every file has its say in which blob is whose.
    needs_all = to_recover or any(not search.survival(each).whole and each.uncommitted for each in losses)
    unnamed = match_blobs(search, _missing_by_repository(search, changes), lineage.starts) if needs_all else {}

    versions = {each.row.id: each.version for each in named}
    for row in at_stake:
        if row.id in inside:
            row.recovery = _of_folder([_recovery(each.version, search) for each in inside[row.id]])
        else:
            row.recovery = _recovery(versions[row.id], search) if row.id in versions else _NOTHING
    files = [_lost(version, row, search) for version, row in _first_rows(changes).items()] if to_recover else []
    missing = [each for each in losses if not search.survival(each).whole]
    missing += [each.version for each in folders if _is_at_stake(each.row) and not each.row.regenerable]
    gaps = [*mirrors.gaps, *locked_copies(evidence, mirrors, missing)]
    return Salvage(rows=list(rows), files=files, unnamed=unnamed, gaps=gaps)


def _missing_by_repository(search: Search, changes: Sequence[Change]) -> dict[Repository, list[Version]]:
    missing, repositories = defaultdict(list), search.evidence.repositories
    for version in dict.fromkeys(each.version for each in changes):
        if not search.survival(version).whole and (repository := repositories.containing(paths.parent(version.path))):
            missing[repository].append(version)
    return missing


def _first_rows(changes: Sequence[Change]) -> dict[Version, FileRow]:
    """Of each version's changes the first, or the first that is shown to have happened."""
    first: dict[Version, FileRow] = {}
    for row, version in changes:
        if version not in first or (row.certainty.asserted > first[version].certainty.asserted):
            first[version] = row
    return first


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


def _link(version: Version) -> Node | None:
    return version.change.node if version.change and version.change.node.kind is Kind.LINK else None


def _lost(version: Version, row: FileRow, search: Search) -> Lost:
    if link := _link(version):
        return Lost(path=version.path, row=row, survival=Survival(), recovery=_NOTHING, link=link.target)
    return Lost(path=version.path, row=row, survival=search.survival(version), recovery=_recovery(version, search))


def _recovery(version: Version, search: Search) -> Recovery:
    if _link(version):
        return _NOTHING
    whole, partial, other = search.survival(version)
    best, disk = whole or partial, search.evidence.after
    return Recovery(
        state=RecoveryState.WHOLE if whole else RecoveryState.PARTIAL if best else RecoveryState.NONE,
        source=best.source if best else None,
        where=best.where if best else None,
        proven=bool(whole and whole.proven),
        on_disk=bool(whole and disk and _is_back(whole, version.path, disk)),
        older=not whole and other is not None,
    )


def _is_back(found: Found, path: str, disk: Snapshot) -> bool:
    entry = disk.entry(path)
    if not entry or entry.kind is not Kind.FILE or entry.size != found.size:
        return False
    return (content := found.load()) is not None and disk.content(path, LARGEST_FILE) == content


def _of_folder(files: Sequence[Recovery]) -> Recovery:
    """Only the trash is sure to have taken all that a folder held."""
    whole = [each for each in files if each.state is RecoveryState.WHOLE]
    if not whole:
        return _NOTHING
    is_all = all(each.source is RecoverySource.TRASH for each in files)
    return Recovery(state=RecoveryState.WHOLE if is_all else RecoveryState.PARTIAL, source=whole[0].source)
