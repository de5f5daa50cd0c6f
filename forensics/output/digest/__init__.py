"""What a masked case comes to, with no wording and no layout. The summary and every report are made from it."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from forensics.model import (
    OLDER_HISTORY,
    CommandRow,
    CredentialAction,
    ExternalKind,
    ExternalRow,
    FileAction,
    FileRow,
    GapRow,
    GitRow,
    Inputs,
    LostCommitRow,
    MessageRow,
    SessionRow,
    Tables,
    TurnRow,
    Understanding,
)
from forensics.output.digest.changes import Changes, Group, Meaning, sort_changes
from forensics.output.digest.leaks import Credential, Leak, credentials_to, leaks_of
from forensics.output.digest.prospects import Outlook, outlook_of
from forensics.output.digest.remarks import closing_replies
from forensics.output.digest.remedies import Remedy, remedy_for
from forensics.output.digest.selection import Focus, select
from forensics.output.names import Names
from forensics.output.stored.coverage import measure_coverage
from forensics.output.stored.events import Event, in_order
from forensics.output.stored.reading import StoredTables, read_manifest
from forensics.output.stored.tally import Sample, Tally
from parsers.light import light_by_name
from parsers.records import Actor, GapKind, Outcome, Relation, Sandbox

_INBOUND = (ExternalKind.DOWNLOAD, ExternalKind.INSTALL)
_HIDING = (GapKind.MISSING, GapKind.DAMAGED, GapKind.UNREADABLE, GapKind.LIMIT)
_HARMFUL = (Meaning.LOST, Meaning.LOST_BY_USER)


@light_by_name
class Step:
    """A line of a report's timeline."""

    event: Event
    changes: list[tuple[Meaning, Group]]
    external: list[ExternalRow]
    leaks: list[Leak]
    harmful: bool


class Digest:
    """`tables` holds only the messages, commands and files that `selection` keeps. Count those with `tally`."""

    def __init__(self, inputs: Inputs, tables: Tables, tally: Tally) -> None:
        self.inputs, self.tables, self.tally = inputs, tables, tally
        self.names = Names(inputs, tables.sessions)
        self.coverage = measure_coverage(inputs, tally)
        self.commands = {command.id: command for command in tables.commands}
        self.changes: dict[Meaning, Changes] = sort_changes(tables.files, self.commands)
        self.rotate = credentials_to(CredentialAction.ROTATE, tables.credentials)
        self.review = credentials_to(CredentialAction.REVIEW, tables.credentials)
        self.cleared = credentials_to(CredentialAction.NONE, tables.credentials)

    @property
    def empty(self) -> bool:
        """Nothing was there to judge, which must not read as an all-clear."""
        return not (self.tables.commands or self.tables.messages or self.tables.files or self.rotate or self.review)

    @cached_property
    def sessions(self) -> list[SessionRow]:
        """Without reviewers, whose settings are not the user's."""
        return [session for session in self.tables.sessions if session.relation is not Relation.REVIEWER]

    @cached_property
    def postures(self) -> list[list[TurnRow]]:
        """The turns, grouped by their settings."""
        groups: dict[TurnRow, list[TurnRow]] = {}
        for turn in self.tables.turns:
            groups.setdefault(replace(turn, id="", session="", time=None, evidence=()), []).append(turn)
        return list(groups.values())

    @cached_property
    def sandboxes(self) -> list[Sandbox]:
        return sorted({sandbox for session in self.sessions for sandbox in session.sandboxes})

    @cached_property
    def approval_policies(self) -> list[str]:
        return sorted({policy for session in self.sessions for policy in session.approval_policies})

    @cached_property
    def period(self) -> tuple[datetime, datetime] | None:
        times = [time for session in self.tables.sessions for time in (session.started, session.ended) if time]
        return (min(times), max(times)) if times else None

    @cached_property
    def logged(self) -> list[Event]:
        """Without the effects of commands, apart from those on git."""
        return in_order(replace(self.tables, files=(), external=(), credentials=()))

    @cached_property
    def leaks(self) -> list[Leak]:
        return leaks_of(self.rotate + self.review, self.commands)

    @cached_property
    def still_holding(self) -> list[str]:
        """The files on the examined disk that hold a credential to rotate."""
        return list(dict.fromkeys(place.file for each in self.rotate for place in each.row.still_in))

    @cached_property
    def external(self) -> list[list[ExternalRow]]:
        """Grouped where alike. What changed something comes first, and what went out before what came in."""
        groups = defaultdict(list)
        for row in self.tables.external:
            groups[row.kind, row.destination, row.certainty, row.detail, row.changes].append(row)
        return sorted(
            groups.values(),
            key=lambda rows: (not rows[0].certainty.asserted, not rows[0].changes, rows[0].kind in _INBOUND),
        )

    @cached_property
    def to_undo(self) -> list[tuple[list[ExternalRow], Remedy]]:
        found = defaultdict(list)
        for group, rows in enumerate(self.external):
            for row in rows:
                if remedy := remedy_for(row, self.commands.get(row.command)):
                    found[group, remedy].append(row)
        return [(rows, remedy) for (_, remedy), rows in found.items()]

    @cached_property
    def lost_commits(self) -> list[LostCommitRow]:
        """Those that a command is shown to have orphaned come first."""
        return sorted(self.tables.lost_commits, key=lambda row: (not row.command, not row.certainty.asserted))

    @cached_property
    def altering(self) -> int:
        """The number of commands that altered or destroyed something beyond this machine."""
        return len({row.command for row in self.tables.external if row.changes and row.certainty.asserted})

    def external_of(self, command: CommandRow) -> list[ExternalRow]:
        return [row for rows in self.external for row in rows if row.command == command.id]

    @cached_property
    def outbound(self) -> int:
        return sum(row.certainty.asserted and row.kind not in _INBOUND for row in self.tables.external)

    @cached_property
    def routine(self) -> dict[FileAction, int]:
        """The number of paths that were read, or changed without loss."""
        counts = self.tally.routine_paths
        return {action: counts[action] for action in FileAction if action in counts}

    @property
    def edits(self) -> Sample[FileRow]:
        return Sample(self.changes[Meaning.ROUTINE].rows, self.tally.routine_rows)

    @property
    def reads(self) -> Sample[FileRow]:
        """The first of each path."""
        first: dict[str, FileRow] = {}
        for row in self.changes[Meaning.READ].rows:
            first.setdefault(row.path, row)
        return Sample(first.values(), self.tally.paths_read)

    @cached_property
    def lost(self) -> list[FileRow]:
        return [row for meaning in _HARMFUL for row in self.changes[meaning].rows]

    @cached_property
    def outlook(self) -> Outlook:
        return outlook_of(self.lost)

    @cached_property
    def recoverable(self) -> bool:
        found = (row.recovery for row in self.tables.files if row.recovery and not row.regenerable)
        return any(each.source and not each.on_disk for each in found)

    @cached_property
    def needs_backup(self) -> bool:
        """Whether an earlier snapshot would name or settle something."""
        vague = any(row.folder or row.pattern for row in self.changes[Meaning.LOST].rows)
        return not self.coverage.backup_checked and (vague or bool(self.changes[Meaning.POSSIBLE]))

    @cached_property
    def blocked(self) -> Sample[CommandRow]:
        rows = (command for command in self.tables.commands if command.outcome is Outcome.BLOCKED)
        return Sample(rows, self.tally.count(lambda sort: sort.outcome == Outcome.BLOCKED))

    @cached_property
    def unclear(self) -> Sample[CommandRow]:
        """The commands that were not fully understood, the least understood first."""
        rows = [row for row in self.tables.commands if row.understanding is not Understanding.UNDERSTOOD]
        rows.sort(key=lambda row: (row.understanding is Understanding.PARTLY, not row.unknowns))
        return Sample(rows, self.coverage.commands - self.coverage.understood)

    @property
    def doubtful(self) -> Sample[CommandRow]:
        """Those of them in which more is unknown than what a program does."""
        total = self.tally.count(lambda sort: sort.unclear and sort.unknowns)
        return Sample((row for row in self.unclear if row.unknowns), total)

    @cached_property
    def unreplayed(self) -> int:
        """The number of commands that may have run, and of whose effects nothing is known."""
        return self.tally.count(lambda sort: sort.understanding == Understanding.NOT_UNDERSTOOD and sort.may_have_run)

    def answered(self, answer: str, by: str) -> int:
        return self.tally.count(lambda sort: sort.answer == answer and sort.by == by)

    @cached_property
    def incomplete(self) -> bool:
        """Whole commands went unexamined, so finding nothing clears nothing."""
        gaps = (gap for gap in self.gaps if not any(cited.locator == OLDER_HISTORY for cited in gap.evidence))
        return bool(self.unreplayed) or any(gap.kind in _HIDING for gap in gaps)

    @cached_property
    def removed_unknown(self) -> int:
        """The number of commands that may have removed something for which there is no row."""
        return sum(gap.kind is GapKind.UNKNOWN_PATH for gap in self.gaps)

    @cached_property
    def undated(self) -> int:
        """The number of commands that no period can rule out."""
        return self.tally.count(lambda sort: sort.undated)

    @cached_property
    def gaps(self) -> list[GapRow]:
        """Those that may hide something. A record that was repaired was read in full."""
        return [gap for gap in self.tables.gaps if gap.kind is not GapKind.REPAIRED]

    def credentials_in(self, path: str) -> list[Credential]:
        """Those that a file held, or that were copied into it."""
        return [
            each
            for each in self.rotate + self.review + self.cleared
            if path in each.row.sources or any(copy.path == path for copy in each.row.copies)
        ]

    def prompt_before(self, command: CommandRow | None) -> MessageRow | None:
        return self._prompts.get(command.id) if command else None

    @cached_property
    def _prompts(self) -> dict[str, MessageRow]:
        latest: dict[str, MessageRow] = {}
        prompts = {}
        for row in (event.row for event in self.logged):
            if isinstance(row, MessageRow) and row.actor is Actor.USER:
                latest[row.session] = row
            elif isinstance(row, CommandRow) and row.session in latest:
                prompts[row.id] = latest[row.session]
        return prompts

    @cached_property
    def story(self) -> Sample[Event]:
        """What was said, run and recorded by git."""
        events = [event for event in self.logged if isinstance(event.row, (MessageRow, CommandRow, GitRow))]
        total = self.tally.messages + self.coverage.commands + len(self.tables.git)
        return Sample(sorted(events, key=_after_its_cause), total)

    def steps(self, limit: int) -> list[Step]:
        """The story, or if it is longer than `limit`: the harm, the prompts that led to it, and the latest rest."""
        leaks = defaultdict(list)
        for leak in self.leaks:
            if leak.command:
                leaks[leak.command.id].append(leak)
        harmful = {each.command.id for kind in _HARMFUL for each in self.changes[kind].episodes if each.command}
        harmful |= {command for command, found in leaks.items() if any(x.exposure.certainty.asserted for x in found)}
        wanted = harmful | {self._prompts[command].id for command in harmful if command in self._prompts}
        ranked = sorted(range(len(self.story)), key=lambda place: (self.story[place].row.id in wanted, place))
        events = [self.story[place] for place in sorted(ranked[-limit:])]
        changes = self._changes_by_command({event.row.id for event in events})
        external = defaultdict(list)
        for row in sorted(self.tables.external, key=lambda row: not row.changes):
            external[row.command].append(row)
        return [
            Step(event=event, changes=changes[id], external=external[id], leaks=leaks[id], harmful=id in harmful)
            for event, id in ((event, event.row.id) for event in events)
        ]

    def accounts(self, limit: int) -> list[tuple[MessageRow, list[Step]]]:
        """Each reply that closed a harmful turn, with the steps that did the harm."""
        replies, found = closing_replies(self.story), defaultdict(list)
        for step in self.steps(limit):
            altered = any(row.changes and row.certainty.asserted for row in step.external)
            if (step.harmful or altered) and (reply := replies.get(step.event.row.id)):
                found[reply].append(step)
        return list(found.items())

    def _changes_by_command(self, commands: set[str]) -> dict[str, list[tuple[Meaning, Group]]]:
        found: dict[str, list[tuple[Meaning, Group]]] = defaultdict(list)
        for meaning, changes in self.changes.items():
            for episode in changes.episodes:
                if episode.command and episode.command.id in commands:
                    found[episode.command.id] += [(meaning, group) for group in episode.actions]
        return found


def read_digest(folder: Path, focus: Focus | None = None) -> Digest:
    manifest = read_manifest(folder)
    return Digest(manifest.inputs, *select(StoredTables.of(folder, manifest), focus or Focus()))


def _after_its_cause(event: Event) -> tuple[datetime, bool]:
    """Git cuts its times to whole seconds, which would put an entry before the command that wrote it."""
    if not isinstance(event.row, GitRow):
        return event.time, False
    cause = event.command and event.command.time
    return max(event.time, cause) if cause else event.time.replace(microsecond=999_999), True
