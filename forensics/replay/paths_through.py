"""Finds the paths through a call that fit its exit code and output, and what happened on all of them."""

import heapq
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

from forensics.model import FileAction
from forensics.replay import alignment
from forensics.replay.effects import Assurance, Effect, FileEffect, Unresolved
from forensics.replay.limits import OverLimitError
from forensics.replay.run import Run, Stopped
from forensics.replay.scene import Scene
from forensics.replay.status import Odds, Status
from forensics.world.nodes import Presence
from forensics.world.values import is_known
from parsers.records import Outcome

MOST_PATHS = 32
_GONE = (FileAction.REMOVED, FileAction.MOVED)
_WRONG_ENDING = 2  # counts for as much as two missing lines

Perform = Callable[[Run], Status]


@dataclass(slots=True)
class _Path:
    run: Run
    misfit: int
    anchors: int
    cost: int
    choices: int  # how many of its decisions could have gone the other way: all but one that the exit code made
    redo: Callable[[], None] | None = None  # puts the world as this path left it

    @property
    def rank(self) -> tuple[int, int, int]:
        return self.misfit, -self.anchors, self.cost

    @property
    def unexplained(self) -> bool:
        """The call printed more than this path accounts for."""
        scene, expected = self.run.scene, self.run.terminal.text
        complained = sum(len(each.line) + 1 for each in scene.complaints)
        return is_known(expected) and len(scene.output.strip()) > len(expected.strip()) + complained


class _Found(NamedTuple):
    paths: list[_Path]  # the best
    exhausted: bool  # no other could be as good
    last: Run
    left_open: int | None  # the first decision on the best path whose other way there were no steps for


def replay_call(scene: Scene, perform: Perform, *, one_speaker: bool = False) -> Run:
    """The likeliest path, with the world as it leaves it. What the other fitting paths lack is only possible.

    `one_speaker` is a hint that saves time: all of the output is probably one command's.
    """
    found = _search_presuming(scene, perform) if one_speaker else None
    paths, exhausted, last, left_open = found or _search_twice(scene, perform)
    run = paths[0].run
    if run is not last and paths[0].redo:
        paths[0].redo()
    elif run is not last:
        scene.budget.start_again()
        run = _follow(scene, perform, tuple(decision.taken for decision in run.decisions)).run
    if left_open is not None:
        _doubt_from(run, left_open)
    _merge(run, [path.run for path in paths[1:]], exhausted)
    _keep_what_may_have_survived(run)
    return run


def _search_twice(scene: Scene, perform: Perform) -> _Found:
    """The first search tells each command's share of the output, and the second acts on it."""
    found = _search(scene, perform)
    if seen := _shares(found.paths[0].run):
        scene.seen = seen
        scene.budget.start_again()
        return _search(scene, perform)
    return found


def _search_presuming(scene: Scene, perform: Perform) -> _Found | None:
    """The share of a command that prints alone does not rest on what was expected of it, so one search will do."""
    if scene.call.output is None:
        return None
    scene.presuming = True
    found = _search(scene, perform)
    scene.presuming, run = False, found.paths[0].run
    if not scene.seen or (len(run.terminal.pieces) == 1 and _shares(run) == scene.seen):
        return found
    scene.seen = {}
    scene.budget.start_again()
    return None


def _search(scene: Scene, perform: Perform) -> _Found:
    """The world is left as the last run leaves it."""
    queue: list[tuple[int, int, int, tuple[bool, ...]]] = [(0, 0, 0, ())]
    followed: list[_Path] = []
    best: _Path | None = None
    while queue and len(followed) < MOST_PATHS and not scene.budget.is_spent:
        if scene.budget.half_spent:  # a way that parts early is the likeliest to be short
            queue = sorted((cost, len(forced), order, forced) for cost, _, order, forced in queue)
        cost, turns, _, forced = queue[0]
        if best and cost > best.cost and not best.misfit and not (cost <= Odds.LIKELY and best.unexplained):
            queue.clear()
            break
        entry = heapq.heappop(queue)
        if best and best is followed[-1]:
            best.redo = scene.world.recording()
        path = _follow(scene, perform, forced)
        last = path.run
        if followed and scene.budget.is_spent:
            heapq.heappush(queue, entry)
            break
        followed.append(path)
        best = path if best is None or path.rank < best.rank else best
        taken = [decision.taken for decision in path.run.decisions]
        for index in range(len(forced), min(path.choices, len(forced) + 4 * MOST_PATHS)):
            decision = path.run.decisions[index]
            if decision.fatal and decision.taken and scene.call.exit_code == 0 and best.misfit < _WRONG_ENDING:
                continue  # the other way would end wrongly, and so fit worse
            other = (*taken[:index], not taken[index])
            heapq.heappush(queue, (cost + decision.odds, turns + 1, -index, other))
    rank = min([path.rank for path in followed])
    exhausted = not queue or queue[0][0] > rank[2]
    equals = [path for path in followed if path.rank == rank]
    equals = sorted(equals, key=_turns) if equals[1:] else equals
    untried = [forced for cost, _, _, forced in queue if cost <= rank[2]] if scene.budget.is_spent else []
    return _Found(equals, exhausted, last, min((_parting(equals[0].run, each) for each in untried), default=None))


def _parting(run: Run, forced: tuple[bool, ...]) -> int:
    """The first decision at which the other way leaves this path."""
    pairs = enumerate(zip(run.decisions, forced, strict=False))
    return next((index for index, (decision, taken) in pairs if decision.taken != taken), len(run.decisions))


def _turns(path: _Path) -> tuple[int, int]:
    """Of paths that fit equally well, the likeliest leaves what was expected least often, and latest."""
    turns = [index for index, decision in enumerate(path.run.decisions) if decision.taken != decision.expected]
    return len(turns), -max(turns, default=0)


def _follow(scene: Scene, perform: Perform, forced: tuple[bool, ...]) -> _Path:
    scene.world.undo()
    run, misfit, code, choices = Run(scene, forced), 0, scene.call.exit_code, None
    try:
        status = perform(run)
        if scene.cut_short:
            misfit = _WRONG_ENDING * (scene.call.outcome is Outcome.FAILED)
        elif code is not None:
            choices = len(run.decisions)
            misfit = _WRONG_ENDING * (run.decide(status, recorded=code == 0) != (code == 0))
    except Stopped:
        pass
    except (OverLimitError, RecursionError) as error:
        reason = error if isinstance(error, OverLimitError) else "it nests too deeply"
        what = f"the rest of the command, since {reason}"
        run.emit(Unresolved(what=what, scope=_scope(run), parsed=False, past_limit=True))
    anchors, missing = alignment.fit(run.terminal.pieces, scene.output)
    return _Path(
        run=run,
        misfit=misfit + missing * scene.output_whole + run.complaints_amiss + run.contradictions,
        anchors=anchors,
        cost=sum([decision.odds for decision in run.decisions if decision.taken != decision.expected]),
        choices=len(run.decisions) if choices is None else choices,
    )


def _shares(run: Run) -> dict[Hashable, alignment.Seen]:
    scene = run.scene
    if not run.curious or scene.call.output is None:
        return {}
    shares = alignment.attribute(run.terminal.pieces, run.output_without_errors(), whole=scene.output_whole)
    if scene.call.follows:  # a terminal echoes prompts and what was typed
        shares = {key: replace(seen, alone=False, whole=False) for key, seen in shares.items()}
    return {key: seen for key, seen in shares.items() if key in run.curious}


def _doubt_from(run: Run, decision: int) -> None:
    """The steps ran out before the other way was followed, so nothing shows that the call went this way."""
    first = run.decisions[decision].effects_before if decision < len(run.decisions) else len(run.effects)
    run.effects[first:] = [
        replace(effect, assurance=Assurance.POSSIBLE) if effect.assurance is Assurance.FOLLOWS else effect
        for effect in run.effects[first:]
    ]
    what = "its other branches, since they take too many steps"
    run.emit(Unresolved(what=what, scope=_scope(run), past_limit=True))


def _scope(run: Run) -> tuple[str, ...]:
    return (run.memory["cwd"],) if is_known(run.memory["cwd"]) else ()


def _merge(run: Run, others: list[Run], exhausted: bool) -> None:
    if not others:
        return
    views = [{effect.identity(): effect for effect in _weakest_first(other.effects)} for other in others]
    own = {effect.identity() for effect in run.effects}

    def in_doubt(effect: Effect) -> bool:
        return any(
            (there := view.get(effect.identity())) is None or there.assurance < Assurance.FOLLOWS for view in views
        )

    # Where not every path was followed, a place that is in doubt for one file of a loop is so for the rest.
    doubtful_sites = set() if exhausted else {effect.site for effect in run.effects if in_doubt(effect)}
    run.effects = [
        replace(effect, assurance=Assurance.POSSIBLE)
        if effect.assurance is Assurance.FOLLOWS and (in_doubt(effect) or effect.site in doubtful_sites)
        else effect
        for effect in run.effects
    ]
    for view in views:
        extra = [effect for key, effect in view.items() if key not in own and effect.assurance > Assurance.PREVENTED]
        run.effects += [replace(effect, assurance=Assurance.POSSIBLE) for effect in extra]
        own.update(view)
    for index, effect in enumerate(run.effects):
        if isinstance(effect, FileEffect) and effect.undone:
            twins = (view.get(effect.identity()) for view in views)
            if any(isinstance(twin, FileEffect) and not twin.undone for twin in twins):
                run.effects[index] = replace(effect, undone=False)


def _weakest_first(effects: list[Effect]) -> list[Effect]:
    return sorted(effects, key=lambda effect: effect.assurance)


def _keep_what_may_have_survived(run: Run) -> None:
    """A later command that surely removes them can then still name them."""
    gone = [each for each in run.effects if isinstance(each, FileEffect) and each.action in _GONE and not each.pattern]
    if not gone:
        return
    sure = {effect.path for effect in gone if effect.assurance >= Assurance.FOLLOWS}
    for effect in sorted(gone, key=lambda effect: len(effect.path)):
        doubtful = effect.assurance is Assurance.POSSIBLE and effect.path not in sure
        if doubtful and run.world.node(effect.path).absent and not effect.node.absent:
            run.world.restore(effect.path, replace(effect.node, presence=min(effect.node.presence, Presence.LIKELY)))
