"""How certain one effect on a file is, and why."""

from typing import NamedTuple

from forensics.model import Certainty, FileAction
from forensics.reconcile.aftermath import Aftermath, is_during, is_earlier
from forensics.reconcile.worth import is_temporary
from forensics.replay.effects import Assurance, FileEffect, Replayed
from forensics.world.nodes import Presence, Source
from parsers import paths
from parsers.records import Outcome
from parsers.snapshots.interface import Kind

CONFIRMED, INFERRED, POSSIBLE, PREVENTED = Certainty
BY_ASSURANCE = {
    Assurance.SHOWN: CONFIRMED,
    Assurance.FOLLOWS: INFERRED,
    Assurance.POSSIBLE: POSSIBLE,
    Assurance.PREVENTED: PREVENTED,
}
_IN_EVERY_HOME = frozenset(["Desktop", "Documents", "Downloads", "Pictures", "Library", "AppData", ".config"])


class Verdict(NamedTuple):
    certainty: Certainty
    basis: str
    action: FileAction | None = None  # where the disk tells it better than the replay could


class Claim(NamedTuple):
    replayed: Replayed
    effect: FileEffect
    verdict: Verdict


_FROM_THE_LOG = {
    Assurance.SHOWN: Verdict(CONFIRMED, "The log records it."),
    Assurance.FOLLOWS: Verdict(INFERRED, "It follows from the command and its result."),
    Assurance.POSSIBLE: Verdict(POSSIBLE, "The log does not show whether this part of the command took effect."),
    Assurance.PREVENTED: Verdict(PREVENTED, "The output shows that it was refused."),
}


def judge(effect: FileEffect, replayed: Replayed, disk: Aftermath, *, superseded: bool) -> Verdict | None:
    """None where nothing happened. `superseded`: a later command changed the path, so the disk speaks of that one."""
    from_log = _FROM_THE_LOG[effect.assurance]
    if effect.assurance is Assurance.PREVENTED:
        blocked = replayed.call.outcome is Outcome.BLOCKED
        return Verdict(PREVENTED, "The command was refused before it started.") if blocked else from_log
    if effect.action is FileAction.READ:
        return from_log
    if effect.pattern:
        return _on_unnamed(effect, replayed, disk, from_log)
    if effect.action in (FileAction.REMOVED, FileAction.MOVED):
        return _removal(effect, replayed, disk, from_log, superseded)
    if effect.action is FileAction.MODIFIED and not effect.node.witnessed:
        return _write_to_unknown(effect, replayed, disk, from_log)
    return from_log if superseded else _write(effect, replayed, disk, from_log)


def _removal(
    effect: FileEffect, replayed: Replayed, disk: Aftermath, from_log: Verdict, superseded: bool
) -> Verdict | None:
    entry, existed = disk.entry(effect.path), effect.node.exists
    follows = effect.assurance >= Assurance.FOLLOWS
    if not superseded and disk.is_gone(effect.path, replayed):
        folder = disk.nearest_folder(effect.path)
        if is_earlier(folder, replayed) and effect.node.source is Source.BEFORE and effect.program == "rm":
            return None  # it had gone between the backup and the command
        if follows and effect.node.witnessed:
            return Verdict(CONFIRMED, "It was there before the command, and is gone from the disk.")
        pinned = is_during(folder, replayed)
        if existed or (follows and (pinned or (effect.folder and not is_earlier(folder, replayed)))):
            return Verdict(INFERRED, "The command could have removed it, and it is gone from the disk.")
    elif not superseded and entry and effect.assurance is not Assurance.SHOWN:
        if entry.kind is Kind.FOLDER:
            if is_earlier(entry, replayed) or any(disk.survivors(effect.path, None, replayed)):
                return _contradicted(effect, replayed, disk)
        elif is_earlier(entry, replayed):
            return _contradicted(effect, replayed, disk)
    # A folder that was made again since says nothing of the one before it, but the times allow that there was one.
    presumed = effect.folder and (disk.covers(effect.path) or _is_always_there(effect.path, replayed))
    if effect.assurance is Assurance.FOLLOWS and not existed and not presumed:
        return Verdict(POSSIBLE, "The command removed it if it was there, which nothing shows.")
    return from_log


def _is_always_there(path: str, replayed: Replayed) -> bool:
    places = [paths.canonical(folder) for folder in (replayed.call.cwd, replayed.home) if folder]
    standard = paths.parent(path) == replayed.home and paths.basename(path) in _IN_EVERY_HOME
    return standard or any(paths.is_within(place, path) for place in places)


def _failed_midway(effect: FileEffect, replayed: Replayed, disk: Aftermath) -> bool:
    return replayed.call.exit_code != 0 and disk.changed_beneath(effect.path, replayed)


def _contradicted(effect: FileEffect, replayed: Replayed, disk: Aftermath) -> Verdict | None:
    if effect.folder and _failed_midway(effect, replayed, disk):
        return Verdict(POSSIBLE, "Some of it is still on the disk, but it lost or gained names while the command ran.")
    if effect.assurance is Assurance.POSSIBLE:
        return None
    if not effect.folder and disk.is_untouched(effect.path, replayed):
        return Verdict(PREVENTED, "The disk shows it unchanged since before the command.")
    return Verdict(
        POSSIBLE, "It follows from the command, but the disk has it with an older time. It may have been restored."
    )


def _on_unnamed(effect: FileEffect, replayed: Replayed, disk: Aftermath, from_log: Verdict) -> Verdict | None:
    if effect.action is FileAction.CREATED:
        return from_log
    if survivor := next(disk.survivors(effect.path, effect.pattern, replayed), None):
        # Without `-r`, rm leaves the folders that match.
        would_have_gone = effect.causes or paths.parent(survivor) == effect.path
        takes_all = effect.program == "rm" and not effect.selected
        ruled_out = effect.assurance is Assurance.POSSIBLE and takes_all and would_have_gone
        if ruled_out and not _failed_midway(effect, replayed, disk):
            return None
        chose = effect.selected and effect.action is FileAction.REMOVED
        if chose and disk.is_untouched(survivor, replayed) and disk.kept_every_name(effect.path, replayed):
            return None
        return Verdict(POSSIBLE, "Some files that match are still on the disk. Others may have been there.")
    if effect.assurance is Assurance.POSSIBLE:
        return from_log
    if not (effect.matched or effect.pattern in ("*", "**/*") or disk.changed_beneath(effect.path, replayed)):
        return Verdict(POSSIBLE, "The command reached whatever matched. Nothing shows that anything did.")
    return Verdict(INFERRED, "The command reached whatever matched. The evidence cannot name all that did.")


def _write_to_unknown(effect: FileEffect, replayed: Replayed, disk: Aftermath, from_log: Verdict) -> Verdict | None:
    """The replay could not tell whether a file was there already."""
    folder = disk.entry(paths.parent(effect.path))
    if is_earlier(disk.entry(effect.path), replayed) and not effect.keeps_time:
        return _contradicted(effect, replayed, disk)
    unlinks_first = effect.program in ("install", "ginstall")  # so its folder changes either way
    if is_during(folder, replayed) and effect.node.presence < Presence.LIKELY and not unlinks_first:
        return Verdict(from_log.certainty, "Its folder gained a name while the command ran.", FileAction.CREATED)
    in_workspace = paths.is_within(effect.path, paths.canonical(replayed.call.cwd or "/"))
    if folder is None and (in_workspace or is_temporary(effect.path) or not effect.destroys):
        return Verdict(from_log.certainty, "Nothing shows that a file was there before.", FileAction.CREATED)
    return Verdict(POSSIBLE, "The command wrote it. Whether that replaced an earlier file is not known.")


def _write(effect: FileEffect, replayed: Replayed, disk: Aftermath, from_log: Verdict) -> Verdict | None:
    entry = disk.entry(effect.path)
    if entry is None:
        return from_log
    is_first_change = effect.action is FileAction.MODIFIED and not effect.node.written_by
    is_comparable = is_first_change and not disk.had_left_the_backup(effect.path, effect.node)
    differs = disk.differs(effect.path) if is_comparable else None
    if differs is False and (is_during(entry, replayed) or effect.keeps_time):
        return None  # written again as it was
    if is_during(entry, replayed):
        if effect.assurance is Assurance.POSSIBLE:
            return Verdict(INFERRED, "The command could have written it, and it changed while the command ran.")
        return Verdict(CONFIRMED, "The file's time of change falls within the command.")
    if differs and effect.assurance >= Assurance.FOLLOWS:
        return Verdict(CONFIRMED, "It differs from the earlier snapshot.")
    if is_earlier(entry, replayed) and not effect.keeps_time and effect.assurance is not Assurance.SHOWN:
        return _contradicted(effect, replayed, disk)
    return from_log
