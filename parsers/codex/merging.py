"""Puts rollouts together: each action once, at its original time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from parsers.codex.journal import Entry, Record
from parsers.codex.remnants import remnants
from parsers.codex.rollout import Rollout
from parsers.codex.stores import open_stores
from parsers.codex.threads import Thread
from parsers.records import Call, Checkpoint, Gap, GapKind, History, KeepText, Outcome, Passage, Session, Turn

_EARLIEST = datetime.min.replace(tzinfo=UTC)


def merge(rollouts: Sequence[Rollout], homes: Sequence[tuple[Path, str]], keep: KeepText) -> History:
    sources = [rollout.source for rollout in rollouts]
    gaps = [gap for rollout in rollouts for gap in rollout.gaps]
    threads = sorted((thread for rollout in rollouts for thread in rollout.threads), key=_preference)
    known: defaultdict[str, list[Thread]] = defaultdict(list)
    for thread in threads:
        if not thread.inherited:
            known[thread.session.id].append(thread)

    rebuilt: list[Thread] = []
    damaged = {gap.session for gap in gaps if gap.kind in (GapKind.DAMAGED, GapKind.MISSING)}
    for local, original in sorted(set(homes), key=lambda home: (home[1], home[0])):
        with open_stores(local, original) as stores:
            for found in remnants(stores, known, damaged, keep):
                if isinstance(found, Gap):
                    gaps.append(found)
                else:
                    rebuilt.append(found)
            gaps += stores.gaps
            sources += stores.sources
    present = {
        *known,
        *(thread.session.id for thread in rebuilt),
        *(id_ for rollout in rollouts for id_ in rollout.ids[1:]),
    }
    gaps += _missing_relatives(threads, present)

    sessions = _sessions([*threads, *rebuilt])
    records = _without_repeats_from_stores(_in_order(_once(threads, rebuilt, sessions), sessions))
    gaps += (record for record in records if isinstance(record, Gap))
    return History(
        sources=tuple(sorted(set(sources), key=lambda source: (source.path, source.local_path))),
        sessions=tuple(sorted(sessions.values(), key=lambda session: (session.started or _EARLIEST, session.id))),
        turns=tuple(record for record in records if isinstance(record, Turn)),
        calls=tuple(record for record in records if isinstance(record, Call)),
        passages=tuple(record for record in records if isinstance(record, Passage)),
        checkpoints=tuple(record for record in records if isinstance(record, Checkpoint)),
        gaps=tuple(sorted(set(gaps), key=_place)),
    )


def _preference(thread: Thread) -> tuple[bool, int, str, int]:
    """Originals before copies, and of two files of one session the longer. `x.jsonl` sorts before `x.jsonl.zst`."""
    citation = thread.session.citation
    return thread.inherited, -thread.records, citation.file, citation.line or 0


def _place(gap: Gap) -> tuple[str, int, str, str, str]:
    return gap.citation.file, gap.citation.line or 0, gap.citation.locator or "", gap.message, gap.session or ""


def _sessions(threads: list[Thread]) -> dict[str, Session]:
    sessions: dict[str, Session] = {}
    for thread in sorted(threads, key=lambda thread: thread.strand != thread.session.id):
        first = sessions.setdefault(thread.session.id, thread.session)
        if (thread.session.ended or _EARLIEST) > (first.ended or _EARLIEST):
            sessions[first.id] = replace(first, ended=thread.session.ended)
    return sessions


def _missing_relatives(threads: list[Thread], present: set[str]) -> Iterator[Gap]:
    for thread in threads:
        session = thread.session
        wanted = [(child, "a sub-agent", citation) for child, citation in thread.children]
        if not thread.inherited:
            wanted += [(id_, "the parent", session.citation) for id_ in {session.parent, thread.base} if id_]
        for id_, relation, citation in wanted:
            if id_ not in present:
                message = f"The rollout of session {id_}, {relation} of this one, is not in the evidence."
                yield Gap(kind=GapKind.MISSING, message=message, citation=citation, session=session.id)


def _once(
    threads: list[Thread], rebuilt: list[Thread], sessions: dict[str, Session]
) -> Iterator[tuple[Thread, list[Entry]]]:
    """Each thread with those of its entries that are not copies."""
    families = _families(sessions)
    in_strand: defaultdict[str, set[str]] = defaultdict(set)
    in_family: defaultdict[str, set[str]] = defaultdict(set)
    originals: dict[tuple[str, str], datetime] = {}
    for thread in threads:
        if not thread.inherited:
            originals.update({(thread.session.id, e.mark): e.time or _EARLIEST for e in thread.entries if e.is_call})
    for thread in (*threads, *rebuilt):
        session = thread.session
        family, strand = in_family[families[session.id]], in_strand[thread.strand]
        seen = family if thread.inherited else strand
        entries = [entry for entry in thread.entries if entry.mark not in seen]
        if session.parent and session.started:  # the parent made these before the fork, wherever the copy seemed to end
            entries = [
                e for e in entries if originals.get((session.parent, e.mark), session.started) >= session.started
            ]
        for marks in (family, strand):
            marks.update(entry.mark for entry in entries)
        yield thread, entries


def _families(sessions: dict[str, Session]) -> dict[str, str]:
    """For each session, the first of its line of parents."""
    roots: dict[str, str] = {}
    for id_ in sorted(sessions):
        line: dict[str, None] = {}
        while id_ not in roots and id_ not in line:
            line[id_] = None
            id_ = (sessions[id_].parent if id_ in sessions else None) or id_
        roots.update(dict.fromkeys(line, roots.get(id_, id_)))
    return roots


def _in_order(threads: Iterator[tuple[Thread, list[Entry]]], sessions: dict[str, Session]) -> list[Record]:
    """By time, session and line. Within a thread the lines decide, since clocks can step back."""
    timed: list[tuple[datetime, str, int, Entry]] = []
    for thread, entries in threads:
        time = sessions[thread.session.id].started or _EARLIEST
        for entry in entries:
            time = max(time, entry.time or time)
            timed.append((time, thread.session.id, len(timed), entry))
    return [record for *_, entry in sorted(timed) for record in entry.records]


def _without_repeats_from_stores(records: list[Record]) -> list[Record]:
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
