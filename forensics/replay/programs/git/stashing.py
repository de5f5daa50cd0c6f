"""`git stash`. Putting work away loses nothing, until the stash is dropped."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect, StashDropped, Uncommitted
from forensics.replay.options import Options
from forensics.replay.programs.git import stash_list
from forensics.replay.programs.git.checking_out import overwrite, put, stored_node, took_unnamed, unforeseen
from forensics.replay.programs.git.command import Git, differ
from forensics.replay.programs.git.inspection import Changed, Inspection
from forensics.replay.programs.git.pathspecs import Pathspec
from forensics.replay.programs.git.state import Standing, Stash
from forensics.replay.status import FAILURE, LIKELY_FAILURE, SUCCESS, Status
from forensics.world.nodes import ABSENT, Node, Source
from forensics.world.values import unknown
from parsers import paths

_VERBS = ("push", "save", "pop", "apply", "drop", "clear", "list", "show", "branch", "create", "store")
_NUMBER = re.compile(r"(?:(?:refs/)?stash@\{)?([0-9]{1,4})\}?")
_DROPPED = re.compile(r"^Dropped \S+ \(([0-9a-f]{40,64})\)", re.M)


def stash(git: Git) -> Status:
    options, words = git.split("m message")
    verb, *operands = (
        options.operands if options.operands[:1] and options.operands[0] in _VERBS else ["push", *options.operands]
    )
    if verb in ("list", "show", "create", "store"):
        kept = [node.text or "" for each in git.state.stashes[:1] for node in each.files.values()]
        git.chatter(*(kept if verb == "show" else ()))
        if verb == "list" and len(git.args) == 1:
            stash_list.learn(git)
        if verb == "store":
            git.record(verb, next(iter(operands), None))
        return git.expected()
    git.chatter()
    if verb in ("push", "save"):
        message = " ".join(operands) if verb == "save" else options.value("m", "message")
        return _push(git, options, [] if verb == "save" else operands + (words or []), message)
    dropped = git.next_printed(_DROPPED) if verb in ("pop", "drop", "branch") else None
    if not dropped and ("No stash entries found" in git.process.output or not git.succeeds()):
        return FAILURE
    target = next(iter(operands[verb == "branch" :]), "stash@{0}")
    number = int(match[1]) if (match := _NUMBER.fullmatch(target)) else None
    stashes = list(git.state.stashes)
    chosen = stashes if verb == "clear" else [] if number is None else stashes[number:][:1]
    commit = dropped[1] if dropped else chosen[0].commit if chosen else git.resolve(target)
    if verb in ("pop", "apply", "branch"):
        put_back(git, chosen[0] if chosen else None, commit)
        stashes = [replace(each, applied=True) if each in chosen else each for each in stashes]
        git.update(stashes=tuple(stashes))
        stash_list.apply(git, number)
        if verb == "apply" or (not dropped and "The stash entry is kept" in git.process.output):
            return LIKELY_FAILURE if "CONFLICT (" in git.process.output else SUCCESS
    else:
        for each in (each for each in chosen if not each.applied):
            git.process.emit(StashDropped(stashed_by=each.call, paths=each.paths))
    if verb == "clear":
        stash_list.clear(git)
    else:
        stash_list.drop(git, verb, target, number, commit, shown=bool(dropped))
    gone = range(len(stashes)) if verb == "clear" else [number]
    git.update(stashes=tuple(each for index, each in enumerate(stashes) if index not in gone))
    return SUCCESS


def _push(git: Git, options: Options, words: list[str], message: str | None) -> Status:
    entry = git.history.upcoming("refs/stash", "WIP on ", "On ")
    if not git.succeeds(proven=entry or "Saved working directory" in git.process.output):
        return FAILURE
    if "No local changes to save" in git.process.output and "Saved working directory" not in git.process.output:
        return SUCCESS
    commit, spec = entry.new if entry else _dropped_since(git), git.pathspec(words)
    reset = git.history.upcoming("HEAD", "reset: moving to HEAD") if not words else None
    claimed = [each for each in (reset if reset and reset.old == reset.new else None, entry) if each]
    for each in claimed:
        git.history.claim(each)
    stored = _stored_files(git, commit) or {}
    if stored and commit:
        _learn_from_stash(git, commit, stored, spec)
    first = len(git.run.effects)
    view, wanted = Inspection(git), Standing.OTHER if options.has("a", "all") else Standing.UNTRACKED
    others = {name: True for name in stored if name not in git.index.files and name not in git.head.files}
    if not stored and options.has("u", "include-untracked", "a", "all"):
        others = {name: sure for name, sure in view.others(spec, wanted) if view.changed(name) is not Changed.BEFORE}
    added = {name: each for name, each in git.state.staged.items() if each and name not in git.head.files}
    keeps_index = options.has("k", "keep-index")
    if options.has("S", "staged"):
        spec = git.pathspec([f":(top,literal){name}" for name in git.state.staged] or [":(top,exclude)"])
    files = overwrite(git, git.index if keeps_index else git.head, spec, staged_too=not keeps_index, saved=True)
    for name, sure in others.items():
        files[name] = node = git.world.node(git.path(name))
        git.process.emit(Uncommitted(path=git.path(name)))
        put(git, name, node, ABSENT, destroys=False, assurance=Assurance.FOLLOWS if sure else Assurance.POSSIBLE)
    if not stored and view.may_have_missed_some(spec):
        took_unnamed(git, spec, saved=True)
    touched = frozenset(each.path for each in git.run.effects[first:] if isinstance(each, FileEffect))
    if touched or commit or git.state.all_dirty_at != git.epoch or "Saved working" in git.process.output:
        effects = range(first, len(git.run.effects))
        made = Stash(call=git.run.call.key, commit=commit, files=files, added=added, paths=touched, effects=effects)
        git.update(stashes=(made, *git.state.stashes))
        stash_list.push(git, commit)
    git.record("push", None, claimed, message=message, new=commit, moves=entry is not None)
    return SUCCESS


def _learn_from_stash(git: Git, commit: str, stored: Mapping[str, Node], spec: Pathspec) -> None:
    """The stash is an exact record of the index and the working files."""
    work, index = (git.history.tree(each) for each in (commit, git.history.parents(commit)[1]))
    if not work.complete or not index.complete:
        return
    git.set_index({**dict.fromkeys(git.index.files), **index.files})
    edited = {name for name, version in index.files.items() if differ(version, work.files.get(name))}
    unstaged = {name: stored_node(git, work.files[name]) if name in work.files else ABSENT for name in sorted(edited)}
    for name, node in {**unstaged, **stored}.items():
        known = git.world.node(path := git.path(name))
        if not spec.matches(name) or known.source is Source.AGENT:
            continue
        if not node.absent:
            git.world.put(path, replace(node, modified=known.modified))
        elif name in index.files or known.source is Source.GIT:
            git.world.remove(path)
    git.update(dirty=git.state.dirty | edited, staged_unnamed=False)
    if spec.is_everything:
        git.update(all_dirty_at=git.epoch)


def put_back(git: Git, made: Stash | None, commit: str | None) -> None:
    files = made.files if made else _stored_files(git, commit)
    if files is None:
        unforeseen(git)
        return
    view, index, first = Inspection(git), git.index.files, len(git.run.effects)
    for name, node in files.items():
        now = git.world.node(path := git.path(name))
        if name in index and not node.absent and (view.is_dirty(name) or f"Auto-merging {name}" in git.process.output):
            node = replace(node, text=unknown("the merged file", git.files.content(path), node.text or ""), load=None)
        put(git, name, now if name in index or now.witnessed else ABSENT, node, destroys=False)
    went_well = "CONFLICT (" not in git.process.output and not git.run.scene.cut_short
    if made and made.effects and made.call == git.run.call.key and went_well:
        _mark_round_trip(git, made.effects, range(first, len(git.run.effects)))
    git.set_index(made.added if made else {})
    git.update(
        dirty=git.state.dirty.union(name for name in files if name in index),
        others={**git.state.others, **{name: Standing.OTHER for name in files if name not in git.index.files}},
    )


def _mark_round_trip(git: Git, away: range, back: range) -> None:
    """A file that one call puts away and back ends as it began, unless something changed it in between."""
    effects = git.run.effects
    between = [it for it in effects[away.stop : back.start] if isinstance(it, FileEffect)]
    changed = {it.path for it in between if it.action is not FileAction.READ}
    for index in (*away, *back):
        if isinstance(effect := effects[index], FileEffect) and changed.isdisjoint(paths.upwards(effect.path)):
            effects[index] = replace(effect, undone=True)


def _stored_files(git: Git, commit: str | None) -> Mapping[str, Node] | None:
    """A stash's parents are the commit that it was made on, the index, and any untracked files."""
    if not commit or len(parents := git.history.parents(commit)) < 2:
        return None
    base, files = git.history.tree(parents[0]).files, dict(git.history.tree(commit).files)
    for untracked in parents[2:]:
        files |= git.history.tree(untracked).files
    changed = sorted(name for name in {*base, *files} if differ(base.get(name), files.get(name)))
    return {name: stored_node(git, files[name]) if name in files else ABSENT for name in changed}


def _dropped_since(git: Git) -> str | None:
    """A stash that is popped or dropped leaves no reflog entry, but its commit stays until git collects it."""
    scene, repository = git.run.scene, git.repository
    if not repository or not git.ran or scene.start is None or scene.end is None:
        return None
    found = [
        commit.id
        for name, kind in repository.unreachable().items()
        if kind == "commit" and (commit := repository.commit(name)) and commit.time
        if math.floor(scene.start) <= commit.time.timestamp() <= scene.end
        and commit.message.startswith(("WIP on ", "On "))
        and commit.parents[:1] == (git.state.head,)
    ]
    return found[0] if len(found) == 1 else None
