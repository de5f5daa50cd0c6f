"""Whether one git command failed. Git's errors do not begin with its name, so their wording tells whose they are."""

import re

from forensics.replay.process import Process
from forensics.replay.status import LIKELY_FAILURE, LIKELY_SUCCESS, UNDECIDED, Odds, Status
from forensics.replay.streams import Errors

_INDEX = "add rm mv commit reset checkout restore switch stash merge pull rebase cherry-pick revert am"
_NETWORK = "push pull fetch clone ls-remote"
# Each wording, with the subcommands that use it. A group holds a word that the command must have been given.
_WORDINGS = {
    r"pathspec '(.*)' did not match": "add rm commit checkout restore reset stash",
    r"(?:ambiguous argument|bad revision|Could not parse object) '(.*)'": "reset diff log show rev-parse",
    r"invalid reference: (.*)": "checkout switch restore worktree",
    r"[Aa] branch named '(.*)' already exists": "checkout switch branch worktree",
    r"branch '(.*)' (?:not found|is not fully merged)|Cannot delete branch": "branch",
    r"would be overwritten by checkout|is already (?:checked out|used by worktree)": "checkout switch worktree",
    r"would be overwritten by merge|Not possible to fast-forward|divergent branches": "merge pull stash cherry-pick",
    r"cannot (?:pull with )?rebase|could not apply|invalid upstream": "rebase pull cherry-pick revert",
    r"unrelated histories|not something we can merge": "merge pull",
    r"contains modified or untracked|is not a working tree|is a main working|locked working tree": "worktree",
    r"following files? ha(?:s|ve) |not removing '": "rm",
    r"bad source|not under version control|destination exists": "mv",
    r"clean\.requireForce": "clean",
    r"patch failed|does not apply|corrupt patch|No valid patches|unrecognized input": "apply am",
    r"is not a valid reference|is not a stash|could not restore untracked": "stash",
    r"unable to auto-detect email|empty ident|failed to write commit|unmerged files": "commit",
    r"failed to push|src refspec|has no upstream branch|No configured push": "push",
    r"unable to access|Could not read from remote|not appear to be a git|Authentication failed": _NETWORK,
    r"could not read (?:Username|Password)|repository '.*' (?:not found|does not exist)": _NETWORK,
    r"already exists and is not an empty": "clone",
    r"remote \S+ already exists|No such remote": "remote",
    r"does not have any commits|does not exist in|exists on disk, but not in": "log show cat-file",
    r"no upstream configured|Needed a single revision": "log rev-parse",
    r"No names found|No tags can describe": "describe",
    r"index\.lock|index file": _INDEX,
}
_OWNERS = [(re.compile(wording), owners.split()) for wording, owners in _WORDINGS.items()]
_EVERY_COMMAND = re.compile(r"not a git repository|dubious ownership")
_ERROR = re.compile(r"^(?:fatal|error): [^\r\n]{1,2000}", re.M)


def expected_status(process: Process, subcommand: str) -> Status:
    """An error counts against the first command that could have printed it."""
    if process.context.errors is Errors.HIDDEN:
        return LIKELY_SUCCESS
    taken: set[int] = process.run.memory.setdefault("git errors", set())
    unowned, own = False, dict[str, int]()
    for error in _ERROR.finditer(process.output):
        found = next(((match, owners) for wording, owners in _OWNERS if (match := wording.search(error[0]))), None)
        if error.start() in taken:
            continue
        if found is None:
            if _EVERY_COMMAND.search(error[0]) and not process.run.memory.get("git made a repository"):
                own.setdefault("", error.start())
            unowned = True
        elif subcommand in found[1]:
            word = next(filter(None, found[0].groups()), "")
            if any(word in each for each in process.args):
                own.setdefault(error[0], error.start())
    if (own and subcommand not in ("init", "clone")) or set(own) - {""}:
        taken.update(own.values())
        return LIKELY_FAILURE
    if unowned:
        return UNDECIDED
    return Status(True, Odds.WITNESSED) if process.witnessed else LIKELY_SUCCESS
