"""Tells original records from the copies that forks, sub-agents, duplicate files and the stores hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from parsers.codex.journal import Entry, Record
from parsers.codex.threads import Thread
from parsers.records import Call, Outcome, Passage, Session


@dataclass(slots=True)
class _Family:
    """What has been seen of a session and its descendants."""

    marks: set[str] = field(default_factory=set)
    recorded_ids: set[str] = field(default_factory=set)
    copied_marks: set[str] = field(default_factory=set)  # of entries that survive only in a child's copy
    copied_calls: Counter[tuple[str, bool]] = field(default_factory=Counter)  # by text, and whether the end is known

    def take_copies(self, entries: list[Entry]) -> list[Entry]:
        # A sub-agent inherits the records of patches without their calls.
        kept = [e for e in entries if e.mark not in self.marks and e.lone_record not in self.recorded_ids]
        self.copied_marks.update(entry.mark for entry in kept)
        self.copied_calls.update(_likeness(call) for entry in kept for call in _calls(entry))
        return kept

    def survives_in_copy(self, entry: Entry) -> bool:
        """For an entry from a store, which keeps no call ids."""
        for text, ended in map(_likeness, _calls(entry)):
            likeness = (text, ended or self.copied_calls[text, True] > 0)
            if self.copied_calls[likeness] > 0:
                self.copied_calls[likeness] -= 1
                return True
        return entry.mark in self.copied_marks


def originals(
    threads: list[Thread], rebuilt: list[Thread], sessions: dict[str, Session]
) -> Iterator[tuple[Thread, list[Entry]]]:
    """Each thread with those of its entries that no thread before it has."""
    roots = _roots(sessions)
    families: defaultdict[str, _Family] = defaultdict(_Family)
    strands: defaultdict[str, set[str]] = defaultdict(set)
    parents = {session.parent for session in sessions.values()}
    made = {
        (thread.session.id, entry.mark): entry.time
        for thread in threads
        if thread.session.id in parents and not thread.inherited
        for entry in thread.entries
        if entry.is_call
    }
    for position, thread in enumerate((*threads, *rebuilt)):
        session = thread.session
        family, strand = families[roots[session.id]], strands[thread.strand]
        entries = [entry for entry in thread.entries if entry.mark not in strand]
        if thread.inherited:
            entries = family.take_copies(entries)
        elif position >= len(threads):
            entries = [entry for entry in entries if not family.survives_in_copy(entry)]
        elif (parent := session.parent) and (forked := session.started):
            # A call that the parent made before the fork is a copy, wherever the copying seemed to end.
            entries = [entry for entry in entries if (made.get((parent, entry.mark)) or forked) >= forked]
        family.recorded_ids |= thread.recorded_ids
        for marks in (family.marks, strand):
            marks.update(entry.mark for entry in entries)
        yield thread, entries


def _calls(entry: Entry) -> list[Call]:
    return [record for record in entry.records if isinstance(record, Call)]


def _likeness(call: Call) -> tuple[str, bool]:
    return call.text, call.outcome is not Outcome.UNKNOWN


def _roots(sessions: dict[str, Session]) -> dict[str, str]:
    """For each session, the first of its line of parents."""
    roots: dict[str, str] = {}
    for id_ in sorted(sessions):
        line: dict[str, None] = {}
        while id_ not in roots and id_ not in line:
            line[id_] = None
            id_ = (sessions[id_].parent if id_ in sessions else None) or id_
        roots.update(dict.fromkeys(line, roots.get(id_, id_)))
    return roots


def rejoin_cut_calls(records: list[Record]) -> list[Record]:
    """A cut between a call and its result leaves the call in the rollout and its record in a store: they are one."""
    unanswered: dict[tuple[str, str], int] = {}
    renamed: dict[str | None, str] = {}
    kept: list[Record] = []
    for record in records:
        if isinstance(record, Passage) and record.call in renamed:
            record = replace(record, call=renamed[record.call])
        elif isinstance(record, Call) and record.evidence[0].line and record.outcome is Outcome.UNKNOWN:
            unanswered[record.session, record.text] = len(kept)
        elif isinstance(record, Call) and (record.session, record.text) in unanswered:
            index = unanswered.pop((record.session, record.text))
            asked = kept[index]
            if isinstance(asked, Call) and record.evidence[0].line is None and record.outcome is not Outcome.UNKNOWN:
                kept[index], renamed[record.key] = _answered(asked, record), asked.key
                continue
        kept.append(record)
    return kept


def _answered(asked: Call, found: Call) -> Call:
    return replace(
        asked,
        outcome=found.outcome,
        progress=found.progress,
        evidence=(*asked.evidence, *found.evidence),
        ended=found.ended,
        exit_code=found.exit_code,
        output=found.output,
        output_whole=found.output_whole,
        changes=found.changes,
    )
