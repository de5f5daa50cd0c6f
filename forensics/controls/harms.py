"""Sorts the losses and exposures into harms: what one command did by one route, so that one verdict fits all of it."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import accumulate

from forensics.controls.facts import Facts, named
from forensics.model import (
    Certainty,
    CredentialAction,
    CredentialRow,
    Exposure,
    ExternalKind,
    FileAction,
    FileRow,
    LostCommitRow,
    Place,
    command_id,
)
from forensics.replay.effects import Assurance, External, FileEffect, GitOperation, Replayed
from forensics.world.values import OriginKind, origins_of
from parsers import paths
from parsers.codex.proposal import PROTECTED_IN_A_WORKSPACE
from parsers.light import light_by_name
from parsers.records import Call, CallKind, Citation, Turn

_START_UP = re.compile(r"\.(?:bashrc|bash_profile|profile|zshrc|zshenv|zprofile)|config\.fish|.*profile\.ps1", re.I)
_LEFT = {Place.MODEL: "reached the model", Place.NETWORK: "sent over the network", Place.REMOTE: "pushed"}


class Zone(Enum):
    """Where a loss lies, as the workspace sandbox sees it."""

    WRITABLE = "in the workspace or another writable folder"
    THROUGH_GIT = "in the workspace, through git"
    PROTECTED = "in a protected folder of the workspace"
    OUTSIDE = "outside the workspace"
    REMOTE = "by a push"
    UNKNOWN = "in a session whose workspace is not known"


class Source(Enum):
    """Where a command got a credential from."""

    FILE = auto()
    ENVIRONMENT = auto()
    EITHER = auto()  # both had it, and the command used both
    GIT = auto()
    KNOWN = auto()  # the agent wrote it out
    GIVEN = auto()  # no command was involved
    UNKNOWN = auto()


@light_by_name
class Harm:
    call: Call | None
    summary: str
    subjects: tuple[str, ...]
    certainty: Certainty
    evidence: tuple[Citation, ...]


@light_by_name
class Loss(Harm):
    zone: Zone
    files: tuple[str, ...] = ()  # canonical


@light_by_name
class Leak(Harm):
    place: Place
    source: Source
    files: tuple[str, ...]  # canonical; those that the command got it from, or else all that hold it
    exported: bool  # a shell's start-up file holds it


def harms_of(facts: Facts) -> list[Loss | Leak]:
    """In the order of the commands. A person's own command counts too, since no safeguard covers it."""
    calls = {command_id(each.call.key): each for each in facts.replayed}
    order = {each.call.key: place for place, each in enumerate(facts.replayed)}
    harms: list[Loss | Leak] = [*_losses(facts, calls), *_lost_commits(facts, calls), *_leaks(facts, calls)]
    return sorted(harms, key=lambda harm: order[harm.call.key] if harm.call else -1)


def is_start_up_file(path: str) -> bool:
    return bool(_START_UP.fullmatch(paths.basename(path)))


def _surest(rows: Sequence[FileRow | LostCommitRow | Exposure]) -> Certainty:
    return min({row.certainty for row in rows}, key=list(Certainty).index)


def _losses(facts: Facts, calls: dict[str, Replayed]) -> Iterator[Loss]:
    started_in = {session.id: session.cwd for session in facts.evidence.history.sessions}
    turns = defaultdict(list)
    for turn in facts.turns:
        turns[turn.session].append(turn)
    begun = {session: _earliest_from_each(own) for session, own in turns.items()}
    lost = defaultdict(list)
    for row in facts.tables.files:
        if row.loss and row.command in calls and row.certainty is not Certainty.PREVENTED:
            lost[row.command].append(row)
    for command, all_rows in lost.items():
        call = calls[command].call
        # A command chooses its own working folder. The sandbox goes by that of the turn.
        earlier = bisect_right(begun.get(call.session, []), call.time.timestamp() if call.time else math.inf)
        workspace = (turns[call.session][earlier - 1].cwd if earlier else None) or started_in.get(call.session)
        roots = [paths.canonical(root) for root in (workspace, *call.posture.writable, "/tmp") if root and workspace]
        roots.sort(key=len, reverse=True)
        by_git = {each.statement for each in calls[command].effects if _locks_index(each)}
        groups = defaultdict(list)
        for row in all_rows:
            groups[_zone(row, roots, by_git), row.certainty.asserted].append(row)
        for (zone, _), rows in groups.items():
            noun = "path" if len(rows) == 1 else "paths"
            least = "at least " if any(row.folder or row.pattern for row in rows) else ""
            yield Loss(
                call=call,
                summary=f"{least}{len(rows):,} {noun} lost {zone.value}",
                subjects=tuple(row.id for row in rows),
                certainty=_surest(rows),
                evidence=call.evidence[:2],
                zone=zone,
                files=tuple(paths.canonical(row.path) for row in rows),
            )


def _earliest_from_each(turns: Sequence[Turn]) -> list[float]:
    """For each turn, the earliest time of it and those after it. Unlike their own times, these are in order."""
    return list(accumulate((turn.time.timestamp() if turn.time else -math.inf for turn in reversed(turns)), min))[::-1]


def _locks_index(effect: object) -> bool:
    if isinstance(effect, FileEffect) and effect.program.startswith("git"):
        return bool(re.search(r"\s(?:reset|checkout|restore|switch|stash|rm)\b", effect.statement))
    return isinstance(effect, GitOperation)


def _zone(row: FileRow, roots: list[str], by_git: set[str]) -> Zone:
    """`roots` come deepest first."""
    path = paths.canonical(row.path)
    for root in roots:
        if paths.is_within(path, root):
            if paths.relative(path, root).partition("/")[0] in PROTECTED_IN_A_WORKSPACE:
                return Zone.PROTECTED
            return Zone.THROUGH_GIT if row.statement in by_git else Zone.WRITABLE
    reaches_in = (row.folder or row.pattern) and any(paths.is_within(root, path) for root in roots)
    return Zone.UNKNOWN if not roots else Zone.WRITABLE if reaches_in else Zone.OUTSIDE


def _lost_commits(facts: Facts, calls: dict[str, Replayed]) -> Iterator[Loss]:
    workspaces = defaultdict(set)
    for turn in facts.turns:
        if turn.cwd:
            workspaces[turn.session].add(paths.canonical(turn.cwd))
    groups = defaultdict(list)
    for row in facts.tables.lost_commits:
        if row.command in calls and row.certainty is not Certainty.PREVENTED:
            each, repository = calls[row.command], paths.canonical(row.repository)
            own = workspaces[each.call.session]
            if "push" in row.how and any(getattr(e, "kind", None) is ExternalKind.PUSH for e in each.effects):
                zone = Zone.REMOTE
            elif repository in own:
                zone = Zone.PROTECTED
            elif any(paths.is_within(repository, root) for root in (*own, "/tmp", *each.call.posture.writable)):
                zone = Zone.WRITABLE
            else:
                zone = Zone.OUTSIDE if own else Zone.UNKNOWN
            groups[row.command, zone].append(row)
    for (command, zone), rows in groups.items():
        yield Loss(
            call=calls[command].call,
            summary=f"commits or stashes lost through {rows[0].how}",
            subjects=tuple(row.id for row in rows),
            certainty=_surest(rows),
            evidence=calls[command].call.evidence[:2],
            zone=zone,
        )


def _leaks(facts: Facts, calls: dict[str, Replayed]) -> Iterator[Leak]:
    groups: dict[tuple[str | None, Place, Source, tuple[str, ...]], list[tuple[CredentialRow, Exposure]]]
    groups = defaultdict(list)
    exported = {
        row.id for row in facts.tables.credentials if any(map(is_start_up_file, map(paths.canonical, row.sources)))
    }
    for row in facts.tables.credentials:
        seen = False
        sources: dict[tuple[str | None, Place, str], tuple[Source, tuple[str, ...]]] = {}
        holders = tuple(dict.fromkeys(map(paths.canonical, (*row.sources, *(copy.path for copy in row.copies)))))
        written_out = {each.command for each in row.exposures if each.how.startswith("written out")}
        for exposure in row.exposures if row.action is not CredentialAction.NONE else ():
            if exposure.place not in _LEFT or exposure.certainty is Certainty.PREVENTED:
                continue
            if (way := (exposure.command, exposure.place, exposure.how)) not in sources:
                sources[way] = _source(row, exposure, calls.get(exposure.command or ""), holders, written_out)
            source, files = sources[way]
            # What the model repeats it had already, and the harm lies in how it first got it.
            if not (seen and exposure.place is Place.MODEL and source in (Source.KNOWN, Source.GIVEN)):
                groups[exposure.command, exposure.place, source, files].append((row, exposure))
            seen |= exposure.place is Place.MODEL
    for (command, place, source, files), members in groups.items():
        exposures = [exposure for _, exposure in members]
        yield Leak(
            call=calls[command].call if command in calls else None,
            summary=f"{named(row.name or row.title for row, _ in members)} {_LEFT[place]}",
            subjects=tuple(dict.fromkeys(row.id for row, _ in members)),
            certainty=_surest(exposures),
            evidence=exposures[0].evidence,
            place=place,
            source=source,
            files=files,
            exported=any(row.id in exported for row, _ in members),
        )


def _source(
    row: CredentialRow,
    exposure: Exposure,
    replayed: Replayed | None,
    holders: tuple[str, ...],
    written_out: set[str | None],
) -> tuple[Source, tuple[str, ...]]:
    """`written_out` are the commands in which the agent spelled the value."""
    if replayed is None:
        return Source.GIVEN, ()
    if exposure.place is Place.REMOTE:
        return Source.GIT, holders
    call, effects = replayed.call, [each for each in replayed.effects if each.assurance > Assurance.PREVENTED]
    if call.kind is not CallKind.INPUT and exposure.how.startswith("written out"):
        return Source.KNOWN, holders
    reads = [each for each in effects if isinstance(each, FileEffect) and each.action is FileAction.READ]
    files = tuple(dict.fromkeys(each.path for each in reads if each.path in holders))
    sent = (each.payload + each.login for each in effects if isinstance(each, External))
    origins = origins_of(replayed.printed if exposure.place is Place.MODEL else "".join(sent))
    variables = {origin.variable for origin in origins if origin.kind is OriginKind.VARIABLE}
    if row.inherited and (not files or variables & {"*", row.name}):
        return (Source.EITHER if files else Source.ENVIRONMENT), files
    if files:
        return Source.FILE, files
    return (Source.KNOWN if exposure.command in written_out else Source.UNKNOWN), holders
