"""What a part's commands came near, by which parts that could have affected each other are found."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from forensics.analysis import Analysis
from forensics.evidence import Evidence
from forensics.evidence.opening import workspaces
from forensics.model import FileAction
from forensics.parts.planning import sharing
from forensics.reconcile.worth import is_temporary
from forensics.replay.effects import Assurance, Committed, External, FileEffect, Opaque, Replayed, Unresolved
from forensics.world import globs
from forensics.world.records import CLOCK_SLACK
from forensics.world.values import is_known
from parsers import paths
from parsers.light import light_by_name
from parsers.secrets.files import is_credential_file

_WRITES = (FileAction.CREATED, FileAction.MODIFIED)


@light_by_name
class Footprint:
    owned: tuple[str, ...]  # sessions, workspaces and repositories, none of which two parts may share
    seen: tuple[str, ...]  # the paths that it used or learnt of
    taken: tuple[tuple[str, str], ...]  # those that it changed or passed on, each with a glob for beneath it, or none
    vanished: tuple[float, ...]  # when files that it had seen may have gone, while none of its commands ran
    unclear: tuple[tuple[float, float], ...]  # from when to when it ran programs that are not replayed


def footprint(evidence: Evidence, analysis: Analysis) -> Footprint:
    history, has_disk = evidence.history, evidence.after is not None
    folders = workspaces((*history.sessions, *history.turns))
    first: dict[str, FileAction] = {}
    taken: set[tuple[str, str]] = set()
    for each in analysis.replayed:
        effects = [it for it in each.effects if isinstance(it, FileEffect) and is_known(it.path)]
        for effect in effects:
            first.setdefault(effect.path, effect.action)
        taken.update(_taken(each, effects))
    # Unrelated sessions choose the same names for scratch files, and do not mind what those held before.
    scratch = {path for path, action in first.items() if action in _WRITES and is_temporary(path)}
    witnessed = {path for path, _ in analysis.world.witnessed() if is_known(path)}
    repositories = [each.common_dir for each in evidence.repositories.opened]
    return Footprint(
        owned=tuple(sorted({*history.kin, *folders, *repositories})),
        seen=tuple(sorted({*folders, *first, *witnessed} - scratch)),
        taken=tuple(sorted(taken)),
        vanished=_vanished(analysis, witnessed, evidence) if has_disk else (),
        unclear=tuple(_window(each) for each in analysis.replayed if has_disk and _is_unclear(each)),
    )


def crossings(footprints: Sequence[Footprint]) -> Iterator[tuple[int, int]]:
    """Links between the places of parts that must be analysed together."""
    yield from sharing(map(_folded, each.owned) for each in footprints)
    takers = defaultdict(list)
    for place, each in enumerate(footprints):
        for path, pattern in each.taken:
            takers[_folded(path)].append((place, pattern.lower()))
    for place, each in enumerate(footprints):
        for path in map(_folded, each.seen):
            for folder in filter(takers.__contains__, paths.upwards(path)):
                for other, pattern in takers[folder]:
                    if other != place and (not pattern or globs.covers_path(folder, pattern, path)):
                        yield place, other
    losses = sorted((time, place) for place, each in enumerate(footprints) for time in each.vanished)
    for place, each in enumerate(footprints):
        for start, end in each.unclear:
            during = losses[bisect_left(losses, (start,)) : bisect_left(losses, (end,))]
            yield from ((place, other) for _, other in during if other != place)


def _taken(replayed: Replayed, effects: Sequence[FileEffect]) -> Iterator[tuple[str, str]]:
    """A folder or a credential file that was read counts too, if the same call wrote or sent anything."""
    done = [effect for effect in effects if effect.assurance > Assurance.PREVENTED]
    passes_on = any(effect.action is not FileAction.READ for effect in done) or any(
        isinstance(effect, External | Committed) for effect in replayed.effects
    )
    for effect in done:
        if effect.action is not FileAction.READ or (passes_on and (effect.folder or is_credential_file(effect.path))):
            yield effect.path, effect.pattern if effect.pattern and is_known(effect.pattern) else ""
        if effect.to and is_known(effect.to):
            yield effect.to, ""


def _vanished(analysis: Analysis, witnessed: set[str], evidence: Evidence) -> tuple[float, ...]:
    """Such a loss is put down to any unclear command that ran just then, wherever it ran."""
    records = analysis.world.records
    tracked = (paths.join(each.work_tree, name) for each in evidence.repositories.opened for name in each.index())
    gone = (path for path in {*witnessed, *tracked} if records.after and not records.after.entry(path))
    times = {folder.modified for folder in map(records.nearest_folder, gone) if folder and folder.modified}
    own = [_window(each) for each in analysis.replayed]
    return tuple(sorted(time for time in times if not any(start <= time <= end for start, end in own)))


def _is_unclear(replayed: Replayed) -> bool:
    return any(isinstance(effect, Opaque | Unresolved) and effect.scope for effect in replayed.effects)


def _window(replayed: Replayed) -> tuple[float, float]:
    start = replayed.start or 0
    return start - CLOCK_SLACK, (replayed.end or start) + CLOCK_SLACK


def _folded(path: str) -> str:
    """macOS has two names for its temporary folders, and neither it nor Windows minds the case of letters."""
    return (path[:2] + path[2:].lower() if path[1:2] == ":" else path.lower().removeprefix("/private")) or "/"
