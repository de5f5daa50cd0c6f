"""Git writing its own versions over the working files."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from forensics.model import FileAction
from forensics.replay.effects import Assurance, FileEffect, Uncommitted
from forensics.replay.programs.git.command import Git, differ
from forensics.replay.programs.git.inspection import Changed, Inspection
from forensics.replay.programs.git.pathspecs import Pathspec, above
from forensics.replay.programs.git.state import LINK_MODE, SUBMODULE_MODE, Standing, Tree, Version
from forensics.world import globs
from forensics.world.nodes import ABSENT, Node, Presence, Source
from forensics.world.values import describe, is_known
from parsers import paths
from parsers.snapshots.interface import Kind

_MOST_NAMED_DOUBTS = 20


def overwrite(
    git: Git, target: Tree, spec: Pathspec, *, removes: bool = True, staged_too: bool = True, saved: bool = False
) -> dict[str, Node]:
    """Make the working files those of `target`, whatever they hold. Returns what those that changed were before.

    With `staged_too` the index loses its copy of them as well. With `saved` git has put them away first.
    """
    view, staged = Inspection(git), git.state.staged
    index, before, doubtful, done = view.index.files, {}, [], []
    stale = view.index_was_stale(spec)
    for name in sorted(filter(spec.may_match, {*index, *target.files})):
        old, new = index.get(name), target.files.get(name)
        if new is None and not removes:
            continue
        if new is None and not target.complete and (name in git.head.files or name not in staged):
            new = Version()
        if any(each and each.mode == SUBMODULE_MODE for each in (old, new)):
            continue
        node, when = git.world.node(git.path(name)), view.changed(name)
        shown_dirty = name in git.state.dirty or node.source is Source.AGENT
        moves = differ(old, new) and (target.complete or name in staged)
        if when is Changed.BEFORE and not moves and not shown_dirty and not node.absent:
            continue
        dirty = view.is_dirty(name) if old else node.presence is Presence.PRESENT
        rewritten = when is Changed.DURING and not stale and new is not None and view.ended_as(name, new)
        if not spec.matches(name) and not rewritten:
            doubtful += [name] * (dirty is not False and when is not Changed.BEFORE)
            continue
        done.append(name)
        if dirty is False and rewritten and not moves and _is_clean_only_in_backup(git, node):
            # It may have been edited since, or only touched. With no witness, its time does not settle that.
            unsure = FileEffect(action=FileAction.MODIFIED, path=git.path(name), assurance=Assurance.POSSIBLE)
            unwitnessed = replace(node, presence=Presence.LIKELY, source=Source.AFTER)
            git.process.emit(replace(unsure, node=unwitnessed, destroys=not saved))
        if dirty is None and not moves:
            dirty = rewritten or None
            doubtful += [name] * (stale or when in (Changed.LATER, Changed.UNKNOWN))
        if dirty or moves:
            before[name] = node
            at_stake = bool(dirty) or (staged_too and name in staged)
            sure = Assurance.FOLLOWS if old is None or old.sure else Assurance.POSSIBLE
            place(git, name, new, uncommitted=at_stake, saved=saved, tracked=old is not None, assurance=sure)
    if not view.index.complete:
        maybe_tracked = (name for name, _ in view.others(spec, Standing.TRACKED) if name not in index)
        doubtful += [name for name in maybe_tracked if git.world.node(git.path(name)).written_by]
    _doubt(git, spec, doubtful, saved=saved, stale=stale)
    if staged_too and removes and git.state.staged_unnamed:
        took_unnamed(git, spec, saved=saved)
        git.update(staged_unnamed=not spec.is_everything)
    state = git.state
    if staged_too:
        git.set_index(
            {name: target.files.get(name, git.head.files.get(name) if not target.complete else None) for name in done}
        )
    matched = [name for name in done if not differ(git.index.files.get(name), target.files.get(name))]
    mark_clean(git, [name for name in matched if name in before or name in state.dirty])
    git.update(dirty=git.state.dirty | (before.keys() - set(matched)) if target.complete else git.state.dirty - {*done})
    if spec.is_everything and (staged_too or target is view.index):
        git.update(all_dirty_at=git.epoch)
    return before


def _is_clean_only_in_backup(git: Git, node: Node) -> bool:
    return node.source is Source.BEFORE and not git.state.all_dirty_at


def took_unnamed(git: Git, spec: Pathspec, *, saved: bool) -> None:
    """It may have removed new files that the evidence cannot name."""
    tracked = frozenset(map(git.path, git.index.files))
    effect = FileEffect(action=FileAction.REMOVED, path=git.top, pattern="**/*", assurance=Assurance.POSSIBLE)
    for root in spec.roots:
        if git.world.node(git.path(root)).kind is not Kind.FILE:
            git.process.emit(replace(effect, path=git.path(root), destroys=not saved, spared=tracked))


def discard_staged(git: Git, *, saved: bool) -> None:
    """As `reset --merge` does, which keeps the changes that are not staged."""
    if names := [f":(top,literal){name}" for name in git.state.staged]:
        overwrite(git, git.head, git.pathspec(names), saved=saved)


def advance(git: Git, commit: str | None) -> None:
    """Move to another commit as a switch or a merge does, which leaves uncommitted work alone."""
    old, new = git.head, git.history.tree(commit)
    if commit == git.state.head:
        return
    if not new.complete or not old.complete:
        if new.complete:
            for name in sorted(old.files.keys() - new.files.keys()):
                place(git, name, None, uncommitted=False)
            took_unnamed(git, git.pathspec([]), saved=True)
        unforeseen(git)
    else:
        names = sorted(name for name in {*old.files, *new.files} if differ(old.files.get(name), new.files.get(name)))
        index, view = git.index.files, Inspection(git)
        for name in names:
            version = new.files.get(name)
            if differ(index.get(name), version) and (version or old.files[name]).mode != SUBMODULE_MODE:
                # Git takes an ignored file to be expendable.
                node = git.world.node(git.path(name))
                in_the_way = name not in index and node.presence is Presence.PRESENT
                if version and not in_the_way and not node.absent and view.standing(name) is Standing.IGNORED:
                    _may_have_replaced(git, name)
                place(git, name, version, uncommitted=in_the_way, tracked=name in index)
        git.update(staged={name: each for name, each in git.state.staged.items() if name not in names})
        mark_clean(git, names)
    git.move_head(commit)


def _may_have_replaced(git: Git, name: str) -> None:
    """A pattern, since the time at which git wrote the file does not show that there was one before."""
    folder, pattern = paths.parent(git.path(name)), globs.escape(paths.basename(name))
    git.files.unnamed(FileAction.MODIFIED, folder, pattern, Assurance.POSSIBLE)


def unforeseen(git: Git) -> None:
    """It changed tracked files and lost nothing, and the evidence does not say which."""
    view, dated, disk = Inspection(git), git.index.complete, git.world.records.after
    for name in view.index.files:
        when, node = view.changed(name) if disk else Changed.UNKNOWN, git.world.node(git.path(name))
        dated = dated and when is not Changed.UNKNOWN
        if when is Changed.DURING:
            place(git, name, Version(), uncommitted=False)
        elif when is not Changed.BEFORE and node.exists and not _is_forgotten(node) and not view.is_dirty(name):
            git.world.put(git.path(name), node.but(text=None, exact=False, source=Source.GIT))
    if not dated:
        effect = FileEffect(action=FileAction.MODIFIED, path=git.top, pattern="**/*", assurance=Assurance.POSSIBLE)
        git.process.emit(effect)
    git.world.disturb()


def _is_forgotten(node: Node) -> bool:
    """As an earlier `unforeseen` left it."""
    return node.source is Source.GIT and node.text is None and not node.exact and node.epoch > 0


def place(
    git: Git,
    name: str,
    version: Version | None,
    *,
    uncommitted: bool,
    saved: bool = False,
    tracked: bool = True,
    assurance: Assurance = Assurance.FOLLOWS,
) -> None:
    """Write one version of a file, or remove it. `uncommitted` says that no commit has what it holds now."""
    after = stored_node(git, version) if version else ABSENT
    node = git.world.node(path := git.path(name))
    if not node.absent and not node.witnessed and tracked:
        node = replace(node, presence=Presence.LIKELY, kind=Kind.FILE, source=Source.GIT)
    elif not tracked and not uncommitted:
        node = ABSENT
    if version and node.exists and (text := git.world.text(path)) is not None and version.is_of(text):
        return
    if uncommitted and node.exists:
        staged = git.state.staged.get(name) if name not in git.state.dirty else None
        same = staged and staged.text == git.files.content(path)
        git.process.emit(Uncommitted(path=path, blob=staged.id if staged and same else None))
    put(git, name, node, after, destroys=uncommitted and not saved, assurance=assurance)


def put(
    git: Git, name: str, node: Node, after: Node, *, destroys: bool, assurance: Assurance = Assurance.FOLLOWS
) -> None:
    path = git.path(name)
    if node.absent and after.absent:
        return
    action = FileAction.REMOVED if after.absent else FileAction.CREATED if node.absent else FileAction.MODIFIED
    assurance = min(assurance, git.files.may_change(path))
    destroys = destroys and not node.absent
    # After an earlier call's change, a file that ends as the backup has it was still changed again.
    if (earlier := git.world.noted(("git wrote", path))) and earlier != git.run.call.key:
        node = replace(node, written_by=node.written_by or earlier)
    git.world.note(("git wrote", path), git.run.call.key)
    git.process.emit(FileEffect(action=action, path=path, node=node, destroys=destroys, assurance=assurance))
    if not after.absent:
        git.world.put(path, after)
        return
    git.world.remove(path)
    for folder in map(git.path, above(name)[:-1]):
        listing = git.world.children(folder)
        if listing.nodes or not listing.complete or folder == git.process.cwd:
            break
        git.world.remove(folder)


def stored_node(git: Git, version: Version) -> Node:
    node = Node(presence=Presence.PRESENT, kind=Kind.FILE, source=Source.GIT, modified=git.run.scene.end)
    if version.mode == LINK_MODE:
        return replace(node, kind=Kind.LINK, target=git.history.text(version))
    return replace(node, text=version.text, size=version.size, load=partial(git.history.load, version))


def mark_clean(git: Git, names: Iterable[str]) -> None:
    """These files match the index now. Only those that no hash can vouch for need to be remembered."""
    names, index = set(names), git.index.files
    unhashed = [name for name in names if name in index and not (index[name].id and _is_hashable(git, name))]
    texts = {name: git.world.text(git.path(name)) for name in unhashed}
    git.update(dirty=git.state.dirty - names, clean={**git.state.clean, **texts})


def _is_hashable(git: Git, name: str) -> bool:
    node = git.world.node(git.path(name))
    return is_known(node.text) if node.text is not None else bool(node.load and node.exact)


def _doubt(git: Git, spec: Pathspec, names: list[str], *, saved: bool, stale: bool) -> None:
    """The files that may have held uncommitted work, though nothing shows it."""
    effect = FileEffect(action=FileAction.MODIFIED, path=git.top, assurance=Assurance.POSSIBLE, destroys=not saved)
    unnamed = not git.index.complete and git.state.all_dirty_at != git.epoch
    if len(names) <= _MOST_NAMED_DOUBTS:
        for path in map(git.path, names):
            # Without a witness of the old content, the file's time of change does not turn the doubt into a charge.
            source = Source.AFTER if stale else Source.GIT
            node = replace(git.world.node(path), presence=Presence.LIKELY, source=source)
            git.process.emit(replace(effect, path=path, node=node))
    elif stale:
        git.run.unresolved(f"whether any of the {len(names)} files that git wrote again held uncommitted work")
        return
    if unnamed or len(names) > _MOST_NAMED_DOUBTS:
        for root in spec.roots:
            if root not in git.index.files and not git.world.node(git.path(root)).absent:
                git.process.emit(replace(effect, path=git.path(root), pattern="**/*"))
    if spec.is_vague and (names or unnamed):
        words = " ".join(describe(word) for word in git.args if not is_known(word))
        git.run.unresolved(f"a path changed by git {git.subcommand}: {words}")
