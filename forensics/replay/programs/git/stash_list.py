"""The list of stashes, those from before the session too, so that a dropped one can be named."""

import re
from dataclasses import replace

from forensics.replay.programs.git.command import Git
from parsers.light import light

_LISTED = re.compile(r"^stash@\{(\d{1,4})\}: (.*?)\r?$", re.M)


@light
class _Entry:
    subject: str | None = None
    commit: str | None = None
    applied: bool = False


def learn(git: Git) -> None:
    """From the output of `git stash list`. In a call that also changes the list, it may be that of another moment."""
    seen = git.process.seen
    if not (seen and seen.alone) and (not git.to_log or git.run.call.text.count("stash") > 1):
        return
    listed = _LISTED.findall(seen.text if seen and seen.alone else git.process.output)
    known = _entries(git, len(listed))
    if [int(number) for number, _ in listed] == list(range(len(listed))):
        _keep(git, [replace(each, subject=subject) for each, (_, subject) in zip(known, listed, strict=False)])
        git.world.note(("git stashes listed", git.top), git.to_log)


def push(git: Git, commit: str | None) -> None:
    _keep(git, [_Entry(commit=commit), *_entries(git)])


def apply(git: Git, number: int | None) -> None:
    if number is not None:
        entries = _entries(git, number + 1)
        entries[number] = replace(entries[number], applied=True)
        _keep(git, entries)


def drop(git: Git, verb: str, target: str, number: int | None, commit: str | None, *, shown: bool) -> None:
    """The operation is `forced` if the stash had not been applied."""
    entries = _entries(git, 0 if number is None else number + 1)
    gone = _Entry() if number is None else entries.pop(number)
    _keep(git, entries)
    unapplied = verb == "drop" and not gone.applied
    git.record(verb, target, message=gone.subject, old=commit or gone.commit, forced=unapplied, shown=shown)


def clear(git: Git) -> None:
    """One operation for each known stash, and one with no target for any others."""
    for number, each in enumerate(_entries(git)):
        git.record("clear", f"stash@{{{number}}}", message=each.subject, old=each.commit, forced=not each.applied)
    git.record("clear", forced=not git.world.noted(("git stashes listed", git.top)))
    _keep(git, [])


def _entries(git: Git, at_least: int = 0) -> list[_Entry]:
    known = list(git.world.noted(("git stashes", git.top), ()))
    return known + [_Entry()] * (at_least - len(known))


def _keep(git: Git, entries: list[_Entry]) -> None:
    git.world.note(("git stashes", git.top), tuple(entries))
