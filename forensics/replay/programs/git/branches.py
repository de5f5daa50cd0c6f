"""The commands that make and delete branches, tags and repositories."""

import re

from forensics.replay.programs.git.command import Git
from forensics.replay.programs.git.listing import print_branch
from forensics.replay.programs.git.state import State, Tree
from forensics.replay.status import FAILURE, SUCCESS, Status
from forensics.world.values import is_known
from parsers import paths

_DELETED = re.compile(r"^Deleted (?:remote-tracking )?(?:branch|tag) '?([^\s']+)'? \(was ([0-9a-f]+)\)", re.M)
_LISTING = ("l", "list", "a", "all", "r", "v", "merged", "no-merged", "contains", "points-at", "u", "set-upstream-to")


def branch(git: Git) -> Status:
    """Also `tag`."""
    is_tag = git.subcommand == "tag"
    options = git.options("sort format u" + " m message F" * is_tag)
    prefix, names = "refs/tags/" if is_tag else "refs/heads/", options.operands
    if options.has("show-current"):
        print_branch(git)
        return git.expected()
    git.chatter()
    if options.has("d", "D", "delete"):
        expected, said = git.expected(), dict(_DELETED.findall(git.process.output))
        went, forced = bool(said) or git.run.decide(expected), options.has("D", "f", "force")
        for name in dict.fromkeys(names if went else ()):
            if name in said or (expected.ok and not said):
                old = git.history.named(said[name]) or said[name] if name in said else git.history.value(prefix + name)
                git.record("delete", name, old=old, forced=forced, shown=name in said)
                git.history.move(prefix + name, None)
        for name in sorted(said.keys() - set(names)) if not all(map(is_known, names)) else ():
            git.record("delete", name, old=git.history.named(said[name]) or said[name], forced=forced, shown=True)
        return expected if said else SUCCESS if went else FAILURE
    if not names or (options.has(*_LISTING) and not (is_tag and options.has("a"))):
        return git.expected()
    if not git.succeeds():
        return FAILURE
    forced = options.has("f", "force", "M", "C")
    if not is_tag and options.has("m", "M", "move", "c", "C", "copy"):
        source, name = names[0] if names[1:] else git.state.branch, names[-1]
        commit = git.resolve(source or "HEAD")
        if source == git.state.branch and options.has("m", "M", "move"):
            git.update(branch=name)
        verb = "rename"
    else:
        name, commit, verb = names[0], git.resolve(names[1] if names[1:] else "HEAD"), "create"
    entry = git.history.upcoming(prefix + name, "branch: ", "Branch: ")
    git.record(verb, name, [entry], old=git.history.value(prefix + name), new=commit, forced=forced)
    if entry:
        git.history.claim(entry)
    else:
        git.history.move(prefix + name, commit)
    return SUCCESS


def init(git: Git) -> Status:
    options = git.options("b initial-branch template object-format separate-git-dir ref-format")
    git.chatter()
    if not git.succeeds() or not (top := git.files.path(next(iter(options.operands), "."))):
        return FAILURE
    marker, output = paths.join(top, ".git"), git.process.output
    git.run.memory["git made a repository"] = True
    made = Git(git.process, "init", [], {}, top)
    is_old = git.world.node(marker).exists or (not git.world.node(marker).absent and made.history.value("HEAD"))
    if "Reinitialized existing" in output or (is_old and "Initialized empty" not in output) or options.has("bare"):
        return SUCCESS
    git.files.make_folder(top, parents=True, exist_ok=True)
    git.world.remove(marker)
    git.world.make_folder(marker)
    git.world.make_folder(paths.join(marker, "hooks"))
    git.world.note(("git refs", top), {})
    head = made.history.invent(Tree(complete=True))
    made.history.move("HEAD", head)
    git.world.note(("git", top), State(head=head, branch=options.value("b", "initial-branch")))
    made.record()
    return SUCCESS


def housekeeping(git: Git) -> Status:
    """`gc`, `prune`, `reflog`, `update-ref` and their like, which change only what is in `.git`."""
    options = git.options("m n")
    git.chatter()
    verb, operands = "", options.operands
    if git.subcommand == "reflog":
        verb, *operands = operands or [""]
    reads = git.subcommand == "reflog" and verb not in ("expire", "delete", "drop")
    if reads or options.has("dry-run") or (git.subcommand == "symbolic-ref" and len(operands) < 2):
        return git.expected()
    if not git.succeeds():
        return FAILURE
    old = new = None
    if git.subcommand == "update-ref" and operands:
        verb, old = "delete" * options.has("d"), git.history.value(operands[0])
        new = git.resolve(operands[1]) if operands[1:] and not verb else None
        if operands[0] in ("HEAD", f"refs/heads/{git.state.branch}"):
            git.move_head(new or git.history.invent(Tree(complete=bool(verb))), keep_index=True)
        else:
            git.history.move(operands[0], new)
    at_once = any(value in ("now", "all") for _, value in options.given) or git.subcommand == "prune"
    git.record(verb, next(iter(operands), None), message=options.value("m"), old=old, new=new, forced=at_once)
    return SUCCESS
