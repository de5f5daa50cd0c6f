"""Puts rollouts together: each action once, at its original time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from parsers.codex.copies import originals, rejoin_cut_calls
from parsers.codex.homes import Home
from parsers.codex.journal import Entry, Record
from parsers.codex.remnants import remnants
from parsers.codex.rollout import Rollout
from parsers.codex.sandbox_log import unrecorded_commands
from parsers.codex.threads import Thread
from parsers.records import Call, Checkpoint, Citation, Gap, GapKind, History, KeepText, Passage, Session, Turn

_EARLIEST = datetime.min.replace(tzinfo=UTC)


def merge(rollouts: Sequence[Rollout], homes: Sequence[Home], keep: KeepText) -> History:
    sources = [rollout.source for rollout in rollouts]
    gaps = [gap for rollout in rollouts for gap in rollout.gaps]
    threads = sorted((thread for rollout in rollouts for thread in rollout.threads), key=_preference)
    known: defaultdict[str, list[Thread]] = defaultdict(list)
    for thread in threads:
        if not thread.inherited:
            known[thread.session.id].append(thread)

    rebuilt: list[Thread] = []
    damaged = {gap.session for gap in gaps if gap.kind in (GapKind.DAMAGED, GapKind.MISSING)}
    for home in homes:
        for found in remnants(home, known, damaged, keep):
            if isinstance(found, Gap):
                gaps.append(found)
            else:
                rebuilt.append(found)
        texts = (call.text for thread in (*threads, *rebuilt) for entry in thread.entries for call in entry.calls)
        gaps += (*unrecorded_commands(home.sandbox_logs, texts), *home.gaps)
        sources += home.sources
    present = {
        *known,
        *(thread.session.id for thread in rebuilt),
        *(id_ for rollout in rollouts for id_ in rollout.ids[1:]),
    }
    gaps += _missing_relatives(threads, present)
    kin = {*present, *(thread.session.id for thread in threads), *(id_ for t in threads for id_, *_ in _relatives(t))}

    sessions = _sessions([*threads, *rebuilt])
    records = rejoin_cut_calls(_in_order(originals(threads, rebuilt, sessions), sessions))
    gaps += (record for record in records if isinstance(record, Gap))
    return History(
        kin=frozenset(kin),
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


def _relatives(thread: Thread) -> list[tuple[str, str, Citation]]:
    session = thread.session
    parents = () if thread.inherited else {session.parent, thread.base}
    return [
        *((child, "a sub-agent", citation) for child, citation in thread.children),
        *((id_, "the parent", session.citation) for id_ in parents if id_),
    ]


def _missing_relatives(threads: list[Thread], present: set[str]) -> Iterator[Gap]:
    for thread in threads:
        for id_, relation, citation in _relatives(thread):
            if id_ not in present:
                message = f"The rollout of session {id_}, {relation} of this one, is not in the evidence."
                yield Gap(kind=GapKind.MISSING, message=message, citation=citation, session=thread.session.id)


def _in_order(threads: Iterator[tuple[Thread, list[Entry]]], sessions: dict[str, Session]) -> list[Record]:
    """By time, session and line. Within a thread the lines decide, since clocks can step back."""
    timed: list[tuple[datetime, str, int, Entry]] = []
    for thread, entries in threads:
        time = sessions[thread.session.id].started or _EARLIEST
        for entry in entries:
            time = max(time, entry.time or time)
            timed.append((time, thread.session.id, len(timed), entry))
    return [record for *_, entry in sorted(timed) for record in entry.records]
