"""The moments at which a ref let go of a commit, by the reflogs and by the log."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from forensics.model import Attribution, Certainty, CommitKind
from forensics.reconcile.reflog import Written, operations
from forensics.replay.effects import Assurance, GitOperation, Replayed
from parsers.light import light_by_name
from parsers.records import Citation

_KEEPS_HISTORY = ("commit:", "commit (initial)", "commit (merge)", "merge ", "clone:", "revert:", "cherry-pick:")
_BACKWARDS = re.compile(r".*(?:[~^]\d*|@\{\d+\})")
_LEFT_BEHIND = re.compile(r"^Warning: you are leaving \d+ commits? behind.*\n.*\n\n +([0-9a-f]{7,64}) ", re.M)
_RESETS_BRANCH = re.compile(r"\b(?:checkout|switch)(?: +-\S+){0,9} +(?:-[fq]*[BC]|--force-create)\b")
_SWITCHES = ("checkout", "switch")


@light_by_name
class Departure:
    repository: str  # its working tree
    kind: CommitKind = CommitKind.COMMIT
    ref: str | None
    old: str | None  # perhaps abbreviated
    new: str | None = None
    subject: str | None = None
    time: datetime | None
    call: Replayed | None
    attribution: Attribution = Attribution.COMMAND
    how: str  # a phrase
    amends: bool = False
    keeps_files: bool = False  # the changes stayed in the working files
    from_remote: bool = False  # it counts even if a local branch has the commit
    unchecked: Certainty | None = None  # of the loss where git's objects cannot tell; None if nothing suggests one
    evidence: tuple[Citation, ...]


def departures(written: Sequence[Written], replayed: Sequence[Replayed]) -> list[Departure]:
    """In order of time."""
    found = [*_in_log(replayed), *_in_reflogs(written)]
    order = {each.call.key: index for index, each in enumerate(replayed)}

    def moment(each: Departure) -> tuple[float, int]:
        if each.call:
            return each.call.start or 0, order[each.call.call.key]
        return each.time.timestamp() + 0.999 if each.time else 0, 0

    return sorted(found, key=moment)


def _in_reflogs(written: Sequence[Written]) -> Iterator[Departure]:
    for each in written:
        entry, call = each.entry, each.call if each.attribution is Attribution.COMMAND else None
        pushed = entry.message == "update by push"
        if not entry.old or entry.old == entry.new or entry.message.startswith(_KEEPS_HISTORY):
            continue
        if entry.ref == "refs/stash" or (entry.ref.startswith("refs/remotes/") and not pushed):
            continue
        resets = [it for it in operations(call) if it.subcommand.startswith("reset")] if call else []
        modes = {it.subcommand for it in resets if it.new == entry.new and entry.message.startswith("reset:")}
        yield Departure(
            repository=each.repository.work_tree,
            ref=entry.ref,
            old=entry.old,
            new=entry.new,
            time=entry.time,
            call=call,
            attribution=each.attribution,
            how="a forced push" if pushed else _action(entry.message),
            amends=entry.message.startswith("commit (amend)"),
            keeps_files=bool(modes) and modes <= {"reset soft", "reset mixed"},
            from_remote=pushed,
            evidence=(*(call.call.evidence[:2] if call else ()), entry.citation),
        )


def _action(message: str) -> str:
    word = message.partition(":")[0].partition(" ")[0]
    return f"a {word}" if word in ("reset", "rebase", "checkout", "pull") else "a move of the ref"


def _in_log(replayed: Sequence[Replayed]) -> Iterator[Departure]:
    """What leaves no reflog entry, or has none in the evidence."""
    rewritten: set[str] = set()  # repositories with a commit that was amended, rebased or squashed
    for each in replayed:
        for operation in operations(each):
            name = operation.subcommand
            if name in ("commit amend", "reset soft", "reset mixed") or name.startswith(("rebase", "filter-")):
                rewritten.add(operation.repository)
            if not operation.entries or name.startswith(("push", "reset")):
                yield from _of_operation(each, operation, after_rewrite=operation.repository in rewritten)


def _of_operation(call: Replayed, operation: GitOperation, *, after_rewrite: bool) -> Iterator[Departure]:
    name, target, old, new = operation.subcommand, operation.target or "", operation.old, operation.new
    happened = Certainty.INFERRED if operation.assurance >= Assurance.FOLLOWS else Certainty.POSSIBLE
    moved = bool(old and new and not old.startswith(new) and not new.startswith(old))
    kind, ref, unchecked = CommitKind.COMMIT, None, None
    if name in ("stash drop", "stash clear") and operation.forced:
        kind, ref, how = CommitKind.STASH, "refs/stash", f"`git {name}`"
        unchecked = happened if target else Certainty.POSSIBLE
    elif name in ("branch delete", "tag delete", "update-ref delete"):
        prefix = {"branch delete": "refs/heads/", "tag delete": "refs/tags/"}.get(name, "")
        ref, how = prefix + target, "deleting the ref"
        unchecked = Certainty.POSSIBLE if operation.forced and name == "branch delete" else None
    elif name in ("push", "push delete") and operation.forced:
        ref, how = f"refs/remotes/{target}", "a forced push" if name == "push" else "deleting it on the remote"
        shown = name == "push" and operation.assurance is Assurance.SHOWN and not after_rewrite
        unchecked = happened if shown else Certainty.POSSIBLE
    elif name.startswith("reset"):
        ref, how = "HEAD", "a reset"
        discards = name in ("reset hard", "reset keep", "reset merge") and (moved or _BACKWARDS.fullmatch(target))
        unchecked = Certainty.POSSIBLE if discards else None
    elif name in _SWITCHES and (left := _LEFT_BEHIND.search(call.call.output.read() if call.call.output else "")):
        ref, how, old, unchecked = "HEAD", "a checkout", left[1], happened
    elif name in _SWITCHES and _RESETS_BRANCH.search(operation.statement) and (moved or (new and not old)):
        ref, how, unchecked = "HEAD", "a move of the ref", Certainty.POSSIBLE
    elif name in (*_SWITCHES, "branch create", "branch rename", "update-ref") and moved:
        ref, how = "HEAD" if name in _SWITCHES else target, "a move of the ref"
        unchecked = Certainty.POSSIBLE if name == "branch create" else None
    elif name in ("filter-branch", "filter-repo"):
        ref, how, unchecked = "HEAD", f"`git {name}`", Certainty.POSSIBLE
    elif name == "rebase skip":
        ref, how, old, unchecked = "HEAD", "a rebase", None, Certainty.POSSIBLE
    else:
        return
    yield Departure(
        repository=operation.repository,
        kind=kind,
        ref=ref,
        old=old,
        new=new,
        subject=operation.message if kind is CommitKind.STASH else None,
        time=call.call.time,
        call=call,
        how=how,
        keeps_files=name in ("reset soft", "reset mixed"),
        from_remote=name == "push",
        unchecked=unchecked,
        evidence=(*call.call.evidence[:2], *operation.entries),
    )
