"""`git worktree`."""

import re
from dataclasses import replace

from forensics.replay.effects import Assurance, FileEffect
from forensics.replay.programs.git.command import Git
from forensics.replay.programs.git.remotes import new_work_tree
from forensics.replay.programs.git.state import State
from forensics.replay.status import FAILURE, SUCCESS, Status
from parsers import paths
from parsers.snapshots.interface import Kind

_LISTED_WORKTREE = re.compile(r"^(/.+?|[A-Z]:/.+?) +([0-9a-f]{7,64}) [\[(]", re.M)


def worktree(git: Git) -> Status | None:
    options = git.options("b B reason expire")
    verb, word, other, *_ = *options.operands, "", "", ""
    git.chatter()
    if verb == "list":
        for path, short in _LISTED_WORKTREE.findall(git.process.output):
            _learn_worktree(git, paths.canonical(path), short)
    if verb not in ("add", "remove", "move") or not word:
        return git.expected()
    if not git.succeeds():
        return FAILURE
    if verb == "add":
        if path := git.files.path(word):
            new_work_tree(git, path)
        git.record(verb, options.value("b", "B") or other or paths.basename(word), forced=options.has("B"))
        return SUCCESS
    # A worktree may also be named by the end of its path.
    known = [each for each in git.world.noted(("git worktrees", git.top), ()) if each.endswith(f"/{word}")]
    word = known[0] if len(known) == 1 and not git.files.node(word).exists else word
    if verb == "move":
        git.files.move(word, other)
        return None
    if path := git.files.path(word):
        git.world.learn(path, Kind.FOLDER)
        _empty_junctions(git, path)
    first = len(git.run.effects)
    git.files.remove(word, recursive=True, force=True)
    if path:
        spare_the_committed(git, path, first, forced=options.has("f", "force"))
    git.record(verb, word, forced=options.has("f", "force"))
    return None


def _empty_junctions(git: Git, top: str) -> None:
    """Git for Windows has long taken a junction for a folder. Whether this release did, the disk must say."""
    for folder, listing in list(git.world.walk(top)) if paths.is_windows(top) else ():
        for name, node in listing.nodes.items():
            if node.target and node.target.startswith(paths.JUNCTION):
                git.files.remove(f"{folder}/{name}/", recursive=True, force=True, assurance=Assurance.POSSIBLE)


def _learn_worktree(git: Git, path: str, short: str) -> None:
    """One that has been removed since still had the files of its commit."""
    if git.world.node(path).absent:
        return
    git.world.learn(path, Kind.FOLDER)
    git.world.note(("git worktrees", git.top), (*git.world.noted(("git worktrees", git.top), ()), path))
    linked = Git(git.process, git.subcommand, [], {}, path)
    if path != git.top and not linked.repository and not linked.head.complete and (commit := git.history.named(short)):
        linked.move_head(linked.history.invent(git.history.tree(commit), short=short))


def spare_the_committed(git: Git, path: str, first: int, *, forced: bool) -> None:
    """A worktree's unchanged tracked files are still in the repository. Unforced, git removes no changed ones."""
    state: State | None = git.world.noted(("git", path))
    if state is None or (forced and state.all_dirty_at != git.epoch):
        return
    kept = {paths.join(path, name) for name in git.history.tree(state.head).files} - {
        paths.join(path, name) for name in (*state.dirty, *state.staged)
    }
    for index, effect in enumerate(git.run.effects[first:], first):
        if isinstance(effect, FileEffect) and effect.path in kept and not effect.node.written_by:
            git.run.effects[index] = replace(effect, destroys=False)
