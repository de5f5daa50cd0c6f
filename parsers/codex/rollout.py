"""Reads one rollout file, and finds where each thread in it begins.

    {"timestamp": "...", "ordinal": 0, "type": "session_meta", "payload": {"id": "...", "cwd": "..."}}
    {"timestamp": "...", "ordinal": 1, "type": "response_item", "payload": {"type": "function_call", ...}}

Before release 0.32 a line is the bare payload. The definitions are in `codex-rs/protocol` of github.com/openai/codex.
"""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from parsers.codex.fields import Json, id_time, integer, iso_time, mapping, string, unix_time
from parsers.codex.headers import Header, header_of, torn_header
from parsers.codex.lines import Fragment, LogFile
from parsers.codex.threads import Thread, ThreadReader, is_unknown
from parsers.light import light_by_name
from parsers.records import Citation, Gap, GapKind, KeepText, Relation, Session, SourceFile

MAX_GAPS = 200
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PAUSE = timedelta(seconds=0.5)  # copied lines are written in one burst
_LINES_PER_REPORT = 256
_HEADER_BYTES = 1 << 16
_HEADER_DELAY = timedelta(minutes=1)


@light_by_name
class Rollout:
    source: SourceFile
    threads: tuple[Thread, ...]
    gaps: tuple[Gap, ...]
    ids: tuple[str, ...]  # those in the file's name, by which other rollouts refer to it


def read_rollout(path: Path, original: str, keep: KeepText, on_read: Callable[[int], None] | None = None) -> Rollout:
    """`on_read` is told how many bytes of the file have been read so far."""
    ids = tuple(_UUID.findall(re.split(r"[\\/]", original)[-1]))
    file = LogFile(path, original)
    splitter = _Splitter(ids[0] if ids else original, keep, file.gaps)
    for citation, record in file.records():
        splitter.read(record, citation)
        if on_read and not (citation.line or 0) % _LINES_PER_REPORT:
            on_read(file.bytes_read)
    threads = splitter.finish()
    gaps = file.gaps
    if not threads and not gaps:
        gaps.append(Gap(kind=GapKind.MISSING, message="The rollout is empty.", citation=Citation(original)))
    if len(gaps) > MAX_GAPS:
        message = f"From here on, {len(gaps) - MAX_GAPS:,} more places are damaged, missing or repaired."
        worst = next((gap for gap in gaps[MAX_GAPS:] if gap.kind is not GapKind.REPAIRED), gaps[MAX_GAPS])
        limits = [gap for gap in gaps[MAX_GAPS:] if gap.kind is GapKind.LIMIT]
        gaps = [*gaps[:MAX_GAPS], replace(gaps[MAX_GAPS], kind=worst.kind, message=message), *limits]
    own = {thread.session.id for thread in threads if not thread.inherited}
    session = own.pop() if len(own) == 1 else None
    return Rollout(
        source=file.source(), threads=threads, gaps=tuple(replace(gap, session=session) for gap in gaps), ids=ids
    )


def first_session(path: Path, original: str) -> Session | None:
    """The session that a rollout begins with, as far as its first record tells."""
    with closing(LogFile(path, original, _HEADER_BYTES).records()) as records:
        citation, record = next(records, (None, None))
    kind, payload = _unwrap(record) if isinstance(record, dict) else ("", {})
    return header_of(payload, citation, None, original).session if citation and kind == "session_meta" else None


class _Splitter:
    """A file holds one thread, after any copy of its parent's history. Files that were joined hold several."""

    def __init__(self, fallback_id: str, keep: KeepText, gaps: list[Gap]) -> None:
        self._fallback_id, self._keep, self._gaps = fallback_id, keep, gaps
        self._threads: list[Thread] = []
        self._own: ThreadReader | None = None
        self._copy: ThreadReader | None = None
        self._ancestors: set[str | None] = set()
        self._at_header = False
        # Damage and unknown records, which begin no session.
        self._preamble: list[tuple[Json | Fragment, Citation]] = []
        self._previous: Json | None = None
        self._ordinal: int | None = None
        self._stamp: object = None
        self._time: datetime | None = None
        self._written: datetime | None = None
        self._copied_turn_time: datetime | None = None

    def read(self, record: Json | Fragment, citation: Citation) -> None:
        if isinstance(record, Fragment):
            if self._own is None and (header := torn_header(record.text, citation, self._fallback_id)):
                self._header(header)
            self._ordinal = None
            if reader := self._copy or self._own:
                reader.fragment(record.text, citation)
            else:
                self._preamble.append((record, citation))
            return
        if record == self._previous and "timestamp" in record:  # a write that was tried again
            return
        self._previous = record
        kind, payload = _unwrap(record)
        if (stamp := record.get("timestamp")) != self._stamp:  # records are written in bursts, and then share a time
            self._stamp, self._time = stamp, iso_time(stamp)
        time = self._time
        ordinal = integer(record["ordinal"]) if "ordinal" in record else None
        if kind == "session_meta":
            self._header(header_of(payload, citation, time, self._fallback_id))
        elif self._own is None and is_unknown(kind, payload):
            self._preamble.append((record, citation))
        else:
            own = self._own or self._reader(citation, time)
            if self._copy and self._copy_is_over(own.header, payload, time, ordinal):
                self._end_copy()
            if self._copy:
                self._copy.read(kind, payload, record, citation, self._original_time(payload))
            else:
                own.read(kind, payload, record, citation, time)
            self._at_header = False
        if ordinal is not None and self._own:
            if self._ordinal is not None and ordinal > self._ordinal + 1:
                message = f"The records are numbered, and {ordinal - self._ordinal - 1:,} are missing before this one."
                self._gaps.append(Gap(kind=GapKind.MISSING, message=message, citation=citation))
            self._ordinal = self._own.last_ordinal = ordinal
        self._written = time

    def finish(self) -> tuple[Thread, ...]:
        if self._preamble:
            self._reader(self._preamble[0][1], None)
        self._end_thread()
        return tuple(self._threads)

    def _reader(self, citation: Citation, time: datetime | None) -> ThreadReader:
        if self._own is None:
            citation = self._preamble[0][1] if self._preamble else citation
            self._own = self._begin(header_of({}, citation, time, self._fallback_id))
            self._gaps.append(
                Gap(kind=GapKind.MISSING, message="The start of the rollout is missing.", citation=citation)
            )
        return self._own

    def _begin(self, header: Header) -> ThreadReader:
        reader = ThreadReader(header, self._keep)
        for record, citation in self._preamble:
            if isinstance(record, Fragment):
                reader.fragment(record.text, citation)
            else:
                reader.read(*_unwrap(record), record, citation, iso_time(record.get("timestamp")))
        self._preamble.clear()
        return reader

    def _header(self, header: Header) -> None:
        own, id_ = self._own, header.session.id
        if own and id_ == own.header.session.id and header.written != own.header.written and not header.base:
            return  # an update of the metadata
        if own and self._at_header and _precedes(header, own.header) and not self._copy:
            self._copy = ThreadReader(header, self._keep, inherited=True)
            self._copied_turn_time = None
            if own.header.session.parent is None:  # early forks do not name their parent
                own.header = replace(
                    own.header, session=replace(own.header.session, parent=id_, relation=Relation.FORK)
                )
        elif not (self._copy and (self._at_header or id_ in self._ancestors)):
            self._end_thread()
            self._own, self._ordinal, self._at_header = self._begin(header), None, True
            self._ancestors.clear()
            return
        self._ancestors.add(id_)

    def _copy_is_over(self, own: Header, payload: Json, time: datetime | None, ordinal: int | None) -> bool:
        if own.own_from is not None and ordinal is not None:
            return ordinal >= own.own_from
        created = id_time(own.session.id) or own.session.started
        if created and (turn_began := id_time(payload.get("turn_id"))):
            self._copied_turn_time = turn_began
            return turn_began >= created
        return self._copied_turn_time is None and bool(time and self._written and time - self._written > _PAUSE)

    def _original_time(self, payload: Json) -> datetime | None:
        """A copied line bears the time of the copying, but its content may show when it was made."""
        created = mapping(payload.get("internal_chat_message_metadata_passthrough")).get("create_time")
        return unix_time(created) or id_time(payload.get("id")) or self._copied_turn_time

    def _end_copy(self) -> None:
        if self._copy and self._own:
            self._threads.append(self._copy.finish())
            self._own.journal.continue_from(self._copy.journal)
            self._own.setting = replace(self._copy.setting, cwd=self._own.setting.cwd or self._copy.setting.cwd)
        self._copy = None

    def _end_thread(self) -> None:
        self._end_copy()
        if self._own:
            self._threads.append(self._own.finish())


def _unwrap(record: Json) -> tuple[str, Json]:
    """The type and the payload of a line, with or without its envelope."""
    kind, payload = record.get("type"), record.get("payload")
    if isinstance(kind, str) and isinstance(payload, dict):
        return kind, payload
    kind = string(kind)
    if "payload" in record:
        return kind, mapping(payload)
    if kind:
        return "response_item", record
    if "id" in record and "timestamp" in record:
        return "session_meta", record
    return string(record.get("record_type")), record


def _precedes(header: Header, own: Header) -> bool:
    """Whether a header that directly follows a file's own was copied from a parent."""
    if header.session.id == own.session.id:
        return False
    if header.session.id == own.session.parent:
        return True
    older = header.session.started and own.session.started and header.session.started < own.session.started
    return bool(
        older and header.written and own.written and timedelta(0) <= header.written - own.written < _HEADER_DELAY
    )
