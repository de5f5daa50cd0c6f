"""`submodule` and `sparse-checkout`, which empty and fill whole folders of the working tree."""

import re
from collections.abc import Sequence

from forensics.model import FileAction
from forensics.replay.effects import Assurance
from forensics.replay.programs.git.checking_out import advance, overwrite, place, took_unnamed
from forensics.replay.programs.git.command import Git
from forensics.replay.programs.git.inspection import Changed, Inspection
from forensics.replay.programs.git.pathspecs import above
from forensics.replay.programs.git.state import SUBMODULE_MODE, Standing, Tree
from forensics.replay.programs.git.worktrees import spare_the_committed
from forensics.replay.status import FAILURE, SUCCESS, UNDECIDED, Status
from forensics.world.values import is_known

_CLEARED = re.compile(r"^Cleared directory '(.+)'\r?$", re.M)
_ENTERED = re.compile(r"^Entering '(.+)'\r?$", re.M)
_CHECKED_OUT = re.compile(r"^Submodule path '(.+)': checked out '([0-9a-f]{40,64})'", re.M)
_PLAIN_FOLDER = re.compile(r"[^-/!*?\[][^*?\[]*")


def submodule(git: Git) -> Status:
    at = next((index for index, word in enumerate(git.args) if not word.startswith("-")), 0)
    verb, output, options = "".join(git.args[at : at + 1]), git.process.output, git.options("j jobs depth reference")
    told = git.to_log and not options.has("q", "quiet")
    if verb == "foreach" and (names := _named(git, _ENTERED.findall(output)) or ([] if told else _listed(git, []))):
        words = git.args[at + 1 :]
        words = words[next((index for index, word in enumerate(words) if not word.startswith("-")), len(words)) :]
        argv = words if len(words) > 1 else ["sh", "-c", *words]
        git.chatter()
        went = all(git.run.decide(git.process.launch(argv, cwd=git.path(name))) for name in names)
        return SUCCESS if went else FAILURE
    checked_out = {name: commit for path, commit in _CHECKED_OUT.findall(output) if (name := git.name(path))}
    forced = options.has("f", "force")
    if verb == "deinit":
        git.chatter()
        cleared = _named(git, _CLEARED.findall(output))
        if not git.succeeds(proven=cleared):
            return FAILURE
        names = cleared or ([] if told else _listed(git, options.operands[1:]))
        for name in names:
            _clear(git, name, checked_out.get(name), forced=forced)
        return SUCCESS if names or told else git.process.opaque("git submodule")
    if verb == "update" and told and "Cloning into" not in output and not options.has("merge", "rebase", "remote"):
        git.chatter()
        if not git.succeeds(proven=checked_out):
            return FAILURE
        for name, commit in checked_out.items():
            inner = _inner(git, name)
            if forced:
                overwrite(inner, inner.history.tree(commit), inner.pathspec([]))
                inner.move_head(commit)
            advance(inner, commit)
        git.record(verb)
        return SUCCESS
    git.record(verb)
    return git.process.opaque("git submodule")


def _named(git: Git, printed: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(git.name, printed))))


def _listed(git: Git, words: Sequence[str]) -> list[str]:
    spec = git.pathspec(words)
    return [name for name, each in git.index.files.items() if each.mode == SUBMODULE_MODE and spec.matches(name)]


def _inner(git: Git, name: str) -> Git:
    inner = Git(git.process, git.subcommand, [], {}, git.path(name))
    if not git.run.memory.get(("git cleared", inner.top)):
        inner.catch_up()
    return inner


def _clear(git: Git, name: str, refilled_with: str | None, *, forced: bool) -> None:
    """Where the same call checks the submodule out again, only the difference is a change."""
    inner, first = _inner(git, name), len(git.run.effects)
    git.run.memory["git cleared", inner.top] = True
    target = inner.history.tree(refilled_with) if refilled_with else Tree(complete=True)
    view, everything = Inspection(inner), inner.pathspec([])
    if not inner.index.complete or not target.complete:
        inner.know_tracked([each for each, sure in view.others(everything, Standing.TRACKED) if sure])
        git.files.remove(inner.top, recursive=True, force=True)
        git.world.make_folder(inner.top)
        spare_the_committed(git, inner.top, first, forced=forced)
        return
    for other, _ in list(view.others(everything, Standing.OTHER)):
        if other not in target.files and view.changed(other) is not Changed.BEFORE:
            git.files.remove(inner.path(other), force=True)
    if view.unlisted:
        took_unnamed(inner, everything, saved=False)
    overwrite(inner, target, everything)
    if refilled_with:
        inner.move_head(refilled_with)


def sparse_checkout(git: Git) -> Status:
    """In cone mode, a folder that leaves the cone loses its ignored files too, unless it holds other work."""
    options = git.options()
    verb, *words = options.operands or [""]
    is_cone = not options.has("no-cone", "stdin") and git.setting("core.sparsecheckoutcone") != "false"
    plain = all(is_known(word) and _PLAIN_FOLDER.fullmatch(word) for word in words)
    if verb != "set" or not is_cone or not plain or not git.index.complete:
        git.process.opaque("git sparse-checkout")
        return UNDECIDED
    git.chatter()
    if not git.succeeds():
        return FAILURE
    cones = set(_named(git, words))
    ancestors = {"", *(folder for cone in cones for folder in above(cone))}
    leaving: dict[str, list[str]] = {}
    for name, version in git.index.files.items():
        outside = [folder for folder in above(name) if folder not in ancestors]
        if outside and not cones.intersection(above(name)) and version.mode != SUBMODULE_MODE:
            leaving.setdefault(min(outside, key=len), []).append(name)
    for folder, names in leaving.items():
        _leave_cone(git, folder, names)
    return SUCCESS


def _leave_cone(git: Git, folder: str, tracked: Sequence[str]) -> None:
    view, spec = Inspection(git), git.pathspec([f":(top,literal){folder}"])
    if git.world.node(git.path(folder)).absent:
        return
    staying = {name for name in tracked if view.changed(name) is Changed.BEFORE or view.is_dirty(name)}
    ignored = list(view.others(spec, Standing.IGNORED))
    if not staying and not any(view.others(spec, Standing.UNTRACKED)):
        for name, sure in ignored:
            if view.changed(name) is not Changed.BEFORE:
                git.files.remove(
                    git.path(name), force=True, assurance=Assurance.FOLLOWS if sure else Assurance.POSSIBLE
                )
        if any(each == folder or folder in above(each) for each in view.unlisted):
            git.files.unnamed(FileAction.REMOVED, git.path(folder), "**/*", Assurance.POSSIBLE)
    for name in tracked:
        if name not in staying:
            place(git, name, None, uncommitted=False)
