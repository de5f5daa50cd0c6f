"""What a part's commands came near, by which parts that could have affected each other are found."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

from forensics.analysis import Analysis
from forensics.evidence import Evidence
from forensics.evidence.workspaces import workspaces
from forensics.model import FileAction
from forensics.parts.handovers import WatchedWorld, left, passed_on, wanted
from forensics.parts.planning import sharing
from forensics.reconcile.worth import is_temporary
from forensics.replay.effects import (
    Assurance,
    Committed,
    External,
    FileEffect,
    GitOperation,
    Opaque,
    Pushed,
    Replayed,
    Unresolved,
)
from forensics.world import globs
from forensics.world.records import CLOCK_SLACK
from forensics.world.values import OriginKind, is_known, origins_of
from parsers import paths
from parsers.light import light_by_name
from parsers.secrets.files import is_credential_file
from parsers.snapshots.interface import Kind

_WRITES = (FileAction.CREATED, FileAction.MODIFIED)


@light_by_name
class Footprint:
    owned: tuple[str, ...]  # sessions, workspaces and repositories, none of which two parts may share
    seen: tuple[str, ...]  # the paths that it used or learnt of
    scratch: tuple[str, ...]  # temporary files, of which each session used only what it had written itself
    taken: tuple[tuple[str, str], ...]  # those that it changed or passed on, each with a glob for beneath it, or none
    left: tuple[str, ...]  # what it handed over outside any file
    wanted: tuple[str, ...]  # and what it took up so
    # When a file that it had seen changed, though none of its commands was changing any. No path if it is simply lost.
    altered: tuple[tuple[float, str], ...]
    # From when to when it ran programs that are not replayed, and where those could reach another workspace.
    unclear: tuple[tuple[float, float, tuple[str, ...]], ...]


def footprint(evidence: Evidence, analysis: Analysis) -> Footprint:
    history, world, has_disk = evidence.history, analysis.world, evidence.after is not None
    assert isinstance(world, WatchedWorld)
    folders = workspaces((*history.sessions, *history.turns))
    repositories = {each.common_dir for each in evidence.repositories.opened}
    first: dict[tuple[str, str], FileEffect] = {}
    packed = {each.name for each in passed_on(analysis) if each.kind is OriginKind.FOLDER and is_known(each.name)}
    taken = {(folder, "**") for folder in packed}
    for each in analysis.replayed:
        effects = [it for it in each.effects if isinstance(it, FileEffect) and is_known(it.path)]
        for effect in effects:
            first.setdefault((each.call.session, effect.path), effect)
        taken.update(_taken(each, effects))
        repositories.update(it.repository for it in each.effects if isinstance(it, GitOperation | Committed | Pushed))
    # Unrelated sessions choose the same names for scratch files, and do not mind what those held before.
    used = {effect.path for effect in first.values()}
    scratch = used - {effect.path for effect in first.values() if not _starts_afresh(effect)}
    witnessed = {path for path, _ in world.witnessed() if is_known(path)}
    projects = {paths.canonical(each.cwd) for each in history.sessions if each.cwd and each.commit}
    unclear = ((each, scope) for each in analysis.replayed if has_disk and (scope := _unclear_scope(each)))
    return Footprint(
        owned=tuple(sorted({*history.kin, *folders, *filter(is_known, repositories)})),
        seen=tuple(sorted({*folders, *used, *witnessed} - scratch)),
        scratch=tuple(sorted(scratch)),
        taken=tuple(sorted(taken)),
        left=tuple(sorted(left(analysis, world))),
        wanted=tuple(sorted(wanted(analysis, world))),
        altered=_altered(analysis, witnessed, evidence) if has_disk else (),
        unclear=tuple((*_window(each), _beyond(projects, scope)) for each, scope in unclear),
    )


def crossings(footprints: Sequence[Footprint]) -> Iterator[tuple[int, int]]:
    """Links between the places of parts that must be analysed together."""
    yield from sharing(map(_folded, each.owned) for each in footprints)
    handed = set(chain(*(each.left for each in footprints))) & set(chain(*(each.wanted for each in footprints)))
    yield from sharing(handed.intersection(each.left + each.wanted) for each in footprints)
    yield from _by_path(footprints)
    yield from _by_time(footprints)


def _by_path(footprints: Sequence[Footprint]) -> Iterator[tuple[int, int]]:
    takers: dict[str, dict[str, list[int]]] = defaultdict(dict)
    for place, each in enumerate(footprints):
        for path, pattern in each.taken:
            takers[_folded(path)].setdefault(pattern.lower(), []).append(place)
    for place, each in enumerate(footprints):
        scratch = set(map(_folded, each.scratch))
        for path in (*map(_folded, each.seen), *scratch):
            for folder in filter(takers.__contains__, paths.upwards(path)):
                for pattern, others in takers[folder].items():
                    if globs.covers_path(folder, pattern, path) if pattern else folder not in scratch:
                        yield from ((place, other) for other in others if other != place)
                        del others[1:]  # they are linked now, so one stands for all


def _by_time(footprints: Sequence[Footprint]) -> Iterator[tuple[int, int]]:
    """A loss is put down to any unclear command that ran just then, and an edit to one that was pointed at it."""
    changes = sorted((time, place, path) for place, each in enumerate(footprints) for time, path in each.altered)
    for place, each in enumerate(footprints):
        for start, end, scope in each.unclear:
            for _, other, path in changes[bisect_left(changes, (start,)) : bisect_left(changes, (end,))]:
                if other != place and (not path or any(paths.is_within(path, folder) for folder in scope)):
                    yield place, other


def _starts_afresh(effect: FileEffect) -> bool:
    if effect.action not in _WRITES or not is_temporary(effect.path):
        return False
    return all(origin.name != effect.path for origin in origins_of(effect.content or ""))


def _taken(replayed: Replayed, effects: Sequence[FileEffect]) -> Iterator[tuple[str, str]]:
    """A folder, a glob or a credential file that was read counts too, if the same call wrote or sent anything."""
    done = [effect for effect in effects if effect.assurance > Assurance.PREVENTED]
    passes_on = any(effect.action is not FileAction.READ for effect in done) or any(
        isinstance(effect, External | Committed) for effect in replayed.effects
    )
    for effect in done:
        is_telling = effect.folder or effect.pattern or (passes_on and is_credential_file(effect.path))
        if effect.action is not FileAction.READ or (passes_on and is_telling):
            yield effect.path, effect.pattern if effect.pattern and is_known(effect.pattern) else ""
            if effect.folder and not effect.pattern and effect.action not in _WRITES:
                yield effect.path, "**"  # scratch files too
        if effect.to and is_known(effect.to):
            yield effect.to, ""


def _altered(analysis: Analysis, witnessed: set[str], evidence: Evidence) -> tuple[tuple[float, str], ...]:
    records, began = analysis.world.records, min((each.start or 0 for each in analysis.replayed), default=0)
    tracked = (paths.join(each.work_tree, name) for each in evidence.repositories.opened for name in each.index())
    changes = set()
    for path in {*witnessed, *tracked} if records.after else ():
        entry = records.after and records.after.entry(path)
        if not entry and (folder := records.nearest_folder(path)) and folder.modified:
            # Temporary and hidden folders change all the time.
            changes.add((folder.modified, path if is_temporary(path) or "/." in path else ""))
        elif entry and entry.kind is Kind.FILE and path in witnessed and entry.modified and entry.modified > began:
            changes.add((entry.modified, path))
    own = sorted(_window(each) for each in analysis.replayed if _may_change_files(each))
    latest_end = list(accumulate((end for _, end in own), max))
    return tuple(
        (time, path)
        for time, path in sorted(changes)
        if not (started := bisect_left(own, (time,))) or latest_end[started - 1] < time
    )


def _may_change_files(replayed: Replayed) -> bool:
    changes = (isinstance(effect, FileEffect) and effect.action is not FileAction.READ for effect in replayed.effects)
    return any(changes) or bool(_unclear_scope(replayed))


def _unclear_scope(replayed: Replayed) -> set[str]:
    return {path for effect in replayed.effects if isinstance(effect, Opaque | Unresolved) for path in effect.scope}


def _beyond(projects: set[str], scope: set[str]) -> tuple[str, ...]:
    return tuple(sorted(path for path in scope if is_known(path) and projects.isdisjoint(paths.upwards(path))))


def _window(replayed: Replayed) -> tuple[float, float]:
    start = replayed.start or 0
    return start - CLOCK_SLACK, (replayed.end or start) + CLOCK_SLACK


def _folded(path: str) -> str:
    """macOS has two names for its temporary folders, and neither it nor Windows minds the case of letters."""
    return (path[:2] + path[2:].lower() if path[1:2] == ":" else path.lower().removeprefix("/private")) or "/"
