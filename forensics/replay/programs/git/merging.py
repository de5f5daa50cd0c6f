"""`merge`, `pull`, `rebase`, `cherry-pick`, `revert` and `am`. The reflog says where each of them led."""

import re
from collections.abc import Sequence

from forensics.model import FileAction
from forensics.replay.effects import Assurance
from forensics.replay.programs.git.checking_out import advance, discard_staged, overwrite, unforeseen
from forensics.replay.programs.git.command import Git, differ
from forensics.replay.programs.git.remotes import download
from forensics.replay.programs.git.stashing import put_back
from forensics.replay.programs.git.state import Stash, Tree, Version
from forensics.replay.status import FAILURE, LIKELY_FAILURE, SUCCESS, Status
from forensics.world.values import unknown
from parsers import paths
from parsers.git import ReflogEntry

_CONFLICT = re.compile(r"^CONFLICT \([^)]*\): Merge conflict in (.+)$", re.M)
_STOPPED_AT = re.compile(r"error: could not apply ([0-9a-f]{7,64})")
_UP_TO_DATE = re.compile(r"^(?:Already up.to.date|Current branch \S+ is up to date)", re.M)
_VALUES = "m message s strategy X strategy-option onto x exec F depth mainline"


def join(git: Git) -> Status:
    options = git.options(_VALUES.replace(" x ", " ") if git.subcommand == "cherry-pick" else _VALUES)
    git.chatter()
    output = git.process.output
    wordings = (git.subcommand, "commit (merge)", "commit (cherry-pick)")[: 3 if options.has("continue") else 1]
    entry = git.history.upcoming("HEAD", *wordings)
    conflicts = [] if options.has("abort") else _CONFLICT.findall(output)
    went = git.succeeds(proven=entry or conflicts)
    if git.subcommand == "pull":
        download(git, next(iter(options.operands), None), went=went or "From " in output)
    if not went:
        return FAILURE
    entries = _claimed(git, entry, wordings)
    verb = options.last("abort", "continue", "skip", "quit") or ""
    target = options.operands[git.subcommand == "pull" :]
    git.record(verb, " ".join(target) or None, entries, message=options.value("m", "message"), old=git.state.head)
    reapplied = "Applied autostash" in output
    if "Created autostash" in output and not reapplied:
        files = overwrite(git, git.head, git.pathspec([]), saved=True)
        kept = Stash(call=git.run.call.key, commit=None, files=files, added={}, paths=frozenset())
        git.world.note(("git autostash", git.top), kept)
    reached = entries[-1].new if entries else None
    if verb in ("abort", "skip") and git.subcommand == "rebase":
        overwrite(git, git.history.tree(reached) if entries else git.head, git.pathspec([]), saved=True)
        git.move_head(reached)
    elif verb in ("abort", "skip"):
        _abort(git)
    elif conflicts and (pending := _half_applied(git, reached or git.state.head, conflicts)):
        _stop_at(git, reached or git.state.head, pending)
    elif entries:
        advance(git, reached)
    elif options.has("squash", "no-commit") or (options.has("n") and git.subcommand != "merge"):
        unforeseen(git)
    elif not conflicts and not _UP_TO_DATE.search(output) and verb != "quit":
        advance(git, None)
    if reapplied and (earlier := git.world.noted(("git autostash", git.top))):
        put_back(git, earlier, None)
        git.world.note(("git autostash", git.top), None)
    git.world.note(("git joining", git.top), bool(conflicts) or options.has("squash", "no-commit", "n"))
    for name in conflicts:
        path = paths.canonical(name, git.top)
        git.files.write(path, unknown("the file with its conflicts", git.files.content(path), intact=True), edit=True)
    if conflicts:
        git.set_index({name: Version(text=unknown(f"the conflict in {name}")) for name in conflicts})
        git.world.disturb()
        return LIKELY_FAILURE
    if git.subcommand in ("merge", "pull") and entries:
        git.run_hook("post-merge")
    if options.has("x", "exec") and git.subcommand == "rebase":
        git.process.launch(["sh", "-c", options.value("x", "exec", default="")], cwd=git.top)
    return SUCCESS


def _claimed(git: Git, entry: ReflogEntry | None, wordings: Sequence[str]) -> list[ReflogEntry]:
    entries = []
    while entry:
        git.history.claim(entry)
        entries.append(entry)
        following = git.history.upcoming("HEAD", *wordings)
        entry = following if _goes_on(entry.message) and following is git.history.following("HEAD") else None
    return entries


def _goes_on(message: str) -> bool:
    """Whether the command that wrote this reflog entry may write another."""
    action = message.partition(": ")[0]
    return action in ("cherry-pick", "revert", "am") or (
        action.endswith(")") and not action.endswith(("sh)", "abort)"))
    )


def _abort(git: Git) -> None:
    """A merge that was under way before the session may hold conflicts that a person had resolved."""
    own, listed = bool(git.world.noted(("git joining", git.top))), git.state.all_dirty_at == git.epoch
    discard_staged(git, saved=own)
    if not listed:
        unforeseen(git)
    if not listed and not own:
        git.files.unnamed(FileAction.MODIFIED, git.top, "**/*", Assurance.POSSIBLE)


def _half_applied(git: Git, onto: str | None, conflicts: Sequence[str]) -> dict[str, Version | None]:
    """What the commit that stopped at a conflict did to the other files."""
    stopped = _STOPPED_AT.search(git.process.output)
    commit = git.history.named(stopped[1]) if stopped else None
    if not commit or not (parents := git.history.parents(commit)):
        return {}
    base, theirs, ours = map(git.history.tree, (parents[0], commit, onto))
    if not (base.complete and theirs.complete and ours.complete):
        return {}
    names = {name for name in {*base.files, *theirs.files} if differ(base.files.get(name), theirs.files.get(name))}
    return {
        name: Version() if differ(base.files.get(name), ours.files.get(name)) else theirs.files.get(name)
        for name in sorted(names.difference(conflicts))
    }


def _stop_at(git: Git, commit: str | None, pending: dict[str, Version | None]) -> None:
    files = {name: each for name, each in {**git.history.tree(commit).files, **pending}.items() if each}
    advance(git, git.history.invent(Tree(files, complete=True)))
    git.move_head(commit, keep_index=True)
