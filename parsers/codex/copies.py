"""Tells original records from the copies that forks, sub-agents, duplicate files and the stores hold."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from parsers.codex.fields import from_json
from parsers.codex.items import REDACTED, is_patch_of
from parsers.codex.journal import Entry, Record
from parsers.codex.threads import Thread
from parsers.records import Call, CallKind, Outcome, Passage, Progress, Session

_CALLS_COMPARED = 256  # how far back the call of a stored record is looked for


@dataclass(slots=True)
class _Family:
    """What has been seen of a session and its descendants."""

    marks: set[str] = field(default_factory=set)
    recorded_ids: set[str] = field(default_factory=set)
    lone_texts: set[str] = field(default_factory=set)  # of records whose call was lost
    copied_marks: set[str] = field(default_factory=set)  # of entries that survive only in a child's copy
    copied_calls: Counter[tuple[str, bool]] = field(default_factory=Counter)  # by text, and whether the end is known

    def take_copies(self, entries: list[Entry]) -> list[Entry]:
        # A sub-agent inherits the records of patches without their calls.
        kept = [e for e in entries if e.mark not in self.marks and e.lone_record not in self.recorded_ids]
        kept = [e for e in kept if not (e.calls and all(call.text in self.lone_texts for call in e.calls))]
        self.copied_marks.update(entry.mark for entry in kept)
        self.copied_calls.update(_likeness(call) for entry in kept for call in entry.calls)
        return kept

    def survives_in_copy(self, entry: Entry) -> bool:
        """For an entry from a store, which keeps no call ids."""
        for text, ended in map(_likeness, entry.calls):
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
        if not thread.inherited:
            family.lone_texts.update(call.text for entry in entries if entry.lone_record for call in entry.calls)
        for marks in (family.marks, strand):
            marks.update(entry.mark for entry in entries)
        yield thread, entries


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
    """Damage can leave a call in the rollout and Codex's record of it only in a store: they are one."""
    recent: defaultdict[str, deque[tuple[int, Call]]] = defaultdict(lambda: deque(maxlen=_CALLS_COMPARED))
    renamed: dict[str | None, Call] = {}
    kept: list[Record] = []
    for record in records:
        if isinstance(record, Passage) and record.call in renamed:
            asked = renamed[record.call]
            # Where the rollout has the result, it shows what the model was given, and the store adds nothing to that.
            record = replace(record, call=asked.key, sent=record.sent and asked.progress is not Progress.FINISHED)
        elif isinstance(record, Call) and record.evidence[0].line:
            recent[record.session].append((len(kept), record))
        elif isinstance(record, Call) and record.outcome is not Outcome.UNKNOWN:
            same = [(index, asked) for index, asked in recent[record.session] if _is_record_of(asked, record)]
            if same:
                index, asked = min(same, key=lambda pair: (pair[1].outcome is not Outcome.UNKNOWN, -pair[0]))
                recent[record.session].remove((index, asked))
                kept[index], renamed[record.key] = _answered(asked, record), asked
                continue
        kept.append(record)
    return kept


def _is_record_of(asked: Call, found: Call) -> bool:
    answered_before = asked.ended and found.time and asked.ended < found.time
    if answered_before and (asked.outcome is not Outcome.UNKNOWN or asked.progress is Progress.FINISHED):
        return False
    if found.changes:  # the text of a patch's record is made from its changes
        return is_patch_of(asked.text, (change.path for change in found.changes))
    if asked.kind is not found.kind or (asked.kind is CallKind.TOOL and asked.tool != found.tool):
        return False
    if asked.text == found.text or not asked.text_known:
        return True
    if asked.kind is CallKind.TOOL:
        return from_json(asked.text) == from_json(found.text)
    first, *others = found.text.split(REDACTED)
    return bool(others) and asked.text.startswith(first) and asked.text.endswith(others[-1])


def _answered(asked: Call, found: Call) -> Call:
    if not asked.text_known:
        asked = replace(asked, text=found.text, text_known=found.text_known, cwd=found.cwd, use=found.use)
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
