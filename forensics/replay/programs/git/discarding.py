"""`reset`, `checkout`, `switch` and `restore`."""

import re
from collections.abc import Sequence

from forensics.model import FileAction
from forensics.replay.effects import Assurance
from forensics.replay.options import Options
from forensics.replay.programs.git.checking_out import advance, discard_staged, overwrite, unforeseen
from forensics.replay.programs.git.command import Git, differ
from forensics.replay.programs.git.inspection import Inspection
from forensics.replay.programs.git.pathspecs import Pathspec
from forensics.replay.programs.git.state import Standing, Tree, Version, blob_id
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.world.values import is_known, unknown
from parsers.snapshots.interface import Kind

_NOW_AT = re.compile(r"^HEAD is now at ([0-9a-f]{7,64}) ", re.M)
_UNSTAGED = re.compile(r"^Unstaged changes after reset:\n((?:[MDT]\t.*\n)+)", re.M)
_REVISION = re.compile(r"(?:HEAD|@|\w+_HEAD|[0-9a-f]{7,64})(?:[~^@].*)?|(?:origin|upstream|refs)/.*|.*[~^]\d*|-")
_FILE_NAME = re.compile(r"\.{1,2}(?:/.*)?|.*/|:.*|.*\*.*|(?:.*/)?[^/]*\.[A-Za-z]\w{0,9}")


def reset(git: Git) -> Status:
    options, words = git.split()
    mode = options.last("hard", "soft", "mixed", "merge", "keep")
    revision, words = _revision_and_paths(git, options.operands, words, whole_tree=mode not in (None, "mixed"))
    git.chatter()
    if words or options.has("p", "patch"):
        if not git.succeeds():
            return FAILURE
        _unstage(git, git.history.tree(git.resolve(revision or "HEAD")), git.pathspec(words))
        return SUCCESS
    revision = revision or "HEAD"
    entry = git.history.upcoming("HEAD", f"reset: moving to {revision if is_known(revision) else ''}")
    now_at = _NOW_AT.findall(git.process.output) if mode == "hard" else []
    if not git.succeeds(proven=entry):
        return FAILURE
    old, commit = git.state.head, entry.new if entry else git.resolve(revision)
    if not entry and revision not in ("HEAD", "@"):
        if git.ran and git.history.is_undated(old):
            commit, old = old, _recall_origin(git, removes=mode == "hard")
        if len(now_at) == 1:
            commit = git.history.named(now_at[0]) or commit
    if entry:
        git.history.claim(entry)
    git.record(mode or "mixed", revision, [entry], old=old, new=commit or next(iter(now_at), None), shown=now_at)
    if mode == "hard":
        _force(git, commit)
    elif mode in ("merge", "keep"):
        if mode == "merge":
            discard_staged(git, saved=bool(git.world.noted(("git joining", git.top))))
        advance(git, commit)
    else:
        git.move_head(commit, keep_index=commit is not None)
        if mode != "soft":
            _unstage(git, git.head, git.pathspec([]))
        if commit is None:
            git.update(all_dirty_at=0, all_others_at=0, clean={})
    if mode in (None, "mixed") and (listed := _UNSTAGED.search(git.process.output)):
        names = [line[2:] for line in listed[1].splitlines()]
        git.know_tracked(names)
        git.update(dirty=git.state.dirty.union(names))
    return SUCCESS


def read_tree(git: Git) -> Status:
    """Only `--reset -u` is followed, which is a hard reset that leaves HEAD where it is."""
    options = git.options("prefix index-output")
    if not (options.has("reset") and options.has("u")) or options.has("n", "dry-run") or len(options.operands) != 1:
        return git.process.opaque("git read-tree")
    if not git.succeeds():
        return FAILURE
    overwrite(git, git.history.tree(git.resolve(options.operands[0])), git.pathspec([]))
    return SUCCESS


def checkout_index(git: Git) -> Status:
    options, words = git.split("prefix stage")
    if not options.has("f", "force") or options.has("prefix", "stdin", "temp", "stage"):
        return git.process.opaque("git checkout-index")
    if not git.succeeds():
        return FAILURE
    if (words := options.operands + (words or [])) or options.has("a", "all"):
        overwrite(git, git.index, git.pathspec(words, here=True), removes=False, staged_too=False)
    return SUCCESS


def _recall_origin(git: Git, *, removes: bool) -> str | None:
    """With the reflog gone, HEAD seems to have always been where it ended. `ORIG_HEAD` may tell where it was."""
    origin = git.history.value("ORIG_HEAD")
    if origin and origin != git.state.head and git.history.tree(origin).complete:
        git.update(head=origin)
        git.set_index({})
    elif removes:
        git.files.unnamed(FileAction.REMOVED, git.top, "**/*", Assurance.POSSIBLE)
    return origin


def restore(git: Git) -> Status:
    options, words = git.split("s source conflict")
    staged, source = options.has("S", "staged"), options.value("s", "source")
    words = options.operands + (words or [])
    if not words or not git.succeeds():
        return FAILURE
    spec = git.pathspec(words)
    _named_files_are_tracked(git, spec)
    tree = git.history.tree(git.resolve(source or "HEAD")) if source or staged else git.index
    if options.has("W", "worktree") or not staged:
        _restore_files(git, options, tree, spec, removes=not options.has("overlay"), staged_too=staged)
    else:
        _unstage(git, tree, spec)
    return SUCCESS


def checkout(git: Git) -> Status:
    options, words = git.split("b B orphan conflict")
    git.chatter()
    created = options.value("b", "B", "orphan")
    revision, words = _revision_and_paths(git, options.operands, words, whole_tree=created is not None)
    if not words and not options.has("p", "patch"):
        return _switch(git, options, revision, created, forced=options.has("f", "force"))
    if not git.succeeds():
        return FAILURE
    spec = git.pathspec(words)
    _named_files_are_tracked(git, spec)
    tree = git.history.tree(git.resolve(revision)) if revision else git.index
    _restore_files(git, options, tree, spec, removes=options.has("no-overlay"), staged_too=bool(revision))
    return SUCCESS


def switch(git: Git) -> Status:
    options = git.options("c C create force-create orphan conflict")
    git.chatter()
    created = options.value("c", "C", "create", "force-create", "orphan")
    forced = options.has("f", "force", "discard-changes")
    return _switch(git, options, next(iter(options.operands), None), created, forced=forced)


def _switch(git: Git, options: Options, revision: str | None, created: str | None, *, forced: bool) -> Status:
    name = created or revision
    entry = git.history.upcoming("HEAD", "checkout: moving") if name else None
    if entry and name and is_known(name) and name != "-" and not name.endswith(entry.message.rpartition(" to ")[2]):
        entry = None
    if not git.succeeds(proven=entry or f"Switched to branch '{name}'" in git.process.output):
        return FAILURE
    commit = git.resolve(revision or "HEAD") or git.resolve(f"origin/{revision}")
    if entry:
        git.history.claim(entry)
        commit, name = entry.new, entry.message.rpartition(" to ")[2]
    elif f"Already on '{name}'" in git.process.output:
        commit = git.state.head
    if name:
        resets = options.has("B", "C", "force-create")
        # With the reflog gone, HEAD seems to have always been where it ended.
        old = git.state.head
        if resets and revision and old == commit and git.history.is_undated(old):
            old = None
        git.record("", name, [entry], old=old, new=commit, forced=forced or resets)
        if git.state.branch:
            git.history.move(f"refs/heads/{git.state.branch}", git.state.head)
        detached = options.has("detach", "d") or (not created and _REVISION.fullmatch(name)) or not is_known(name)
        git.update(branch=None if detached else name)
    if options.has("orphan") and git.subcommand == "switch":
        commit = git.history.invent(Tree(complete=True))
    if forced:
        _force(git, commit)
    else:
        advance(git, commit)
    git.move_head(git.state.head)
    git.run_hook("post-checkout")
    return SUCCESS


def _force(git: Git, commit: str | None) -> None:
    moved, target = commit != git.state.head, git.history.tree(commit)
    overwrite(git, target, git.pathspec([]))
    if moved and not target.complete:
        unforeseen(git)
    git.move_head(commit)
    git.update(staged={}, dirty=frozenset(), all_dirty_at=git.epoch)


def _restore_files(git: Git, options: Options, tree: Tree, spec: Pathspec, *, removes: bool, staged_too: bool) -> None:
    if options.has("p", "patch"):
        with git.run.perhaps():
            overwrite(git, tree, spec, removes=removes, staged_too=staged_too)
    elif options.has("ours", "theirs", "m", "merge"):  # one side of a conflict, which its commit still has
        for name in spec.literals:
            if name in git.index.files:
                side = unknown(f"one side of the conflict in {name}")
                git.files.write(git.path(name), side, edit=not _was_resolved(git, name))
    else:
        if not tree.complete and tree is not git.index:
            tree = Tree({**dict.fromkeys(git.head.files, Version()), **tree.files})
        overwrite(git, tree, spec, removes=removes, staged_too=staged_too)


def _was_resolved(git: Git, name: str) -> bool:
    """The file has lost its conflict markers, so it holds work that neither side has."""
    text = git.world.text(git.path(name))
    if text is None or not is_known(text) or "<<<<<<< " in text or "\0" in text:
        return False
    blob = blob_id(text, like=git.state.head)
    return not (git.repository and blob and git.repository.resolve(blob))


def _unstage(git: Git, source: Tree, spec: Pathspec) -> None:
    """The working files stay, so those that matched the index no longer do."""
    index, state = git.index.files, git.state
    names = {*index, *source.files} if source.complete else set(state.staged)
    changes = {name: source.files.get(name) for name in sorted(names) if spec.matches(name)}
    changes = {name: new for name, new in changes.items() if differ(new, index.get(name))}
    view = Inspection(git)
    now_dirty = {name for name, new in changes.items() if new and (name not in index or not view.is_dirty(name))}
    git.set_index(changes)
    git.update(staged_unnamed=state.staged_unnamed and not spec.is_everything)
    git.update(
        dirty=(state.dirty | now_dirty) - {name for name, new in changes.items() if not new},
        clean={name: value for name, value in state.clean.items() if name not in changes},
        others={**state.others, **{name: Standing.OTHER for name, new in changes.items() if not new}},
    )


def _named_files_are_tracked(git: Git, spec: Pathspec) -> None:
    """Git refuses a path that it does not know."""

    def is_file(name: str) -> bool:
        kind = git.world.node(git.path(name)).kind
        return kind is not Kind.FOLDER if kind else "." in name.rpartition("/")[2][1:]

    git.know_tracked([name for name in spec.literals if is_file(name)])


def _revision_and_paths(
    git: Git, operands: Sequence[str], after: list[str] | None, *, whole_tree: bool
) -> tuple[str | None, list[str]]:
    if not operands:
        return None, after or []
    first = operands[0]
    if after is not None or whole_tree or _is_revision(git, first):
        return first, [*operands[1:], *(after or [])]
    return None, list(operands)


def _is_revision(git: Git, word: str) -> bool:
    if not is_known(word):
        return git.history.upcoming("HEAD", "checkout: ", "reset: ") is not None or not git.repository
    said = (f"branch '{word}'", f"Already on '{word}'", f"switching to '{word}'")
    if git.resolve(word) or _REVISION.fullmatch(word) or any(each in git.process.output for each in said):
        return True
    if any(map(git.pathspec([word]).matches, git.index.files)) or git.files.node(word).exists:
        return False
    return not _FILE_NAME.fullmatch(word) and " from the index" not in git.process.output
