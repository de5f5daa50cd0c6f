"""The records of one thread, grouped so that a copy of any of them can be recognised in another file."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime

from parsers.light import light, pickled_by_position
from parsers.long_calls import LONGEST_CALL, TOO_LONG, kept_of
from parsers.records import Call, Checkpoint, Citation, Gap, GapKind, KeepText, Passage, Role, Text, Turn

Record = Turn | Call | Passage | Checkpoint | Gap
Span = tuple[int, int]


@pickled_by_position
@dataclass(slots=True)
class Entry:
    """All that came of one message, call or turn. Its `mark` is the same in every copy."""

    mark: str
    citation: Citation
    time: datetime | None
    is_call: bool = False
    lone_record: str | None = None  # the id of Codex's record of a call, where the call itself is not in the thread
    records: list[Record] = field(default_factory=list)

    @property
    def calls(self) -> list[Call]:
        return [record for record in self.records if isinstance(record, Call)]


@light
class JoinedText:
    parts: tuple[Text, ...]

    def read(self) -> str:
        return "".join(part.read() for part in self.parts)


class Journal:
    def __init__(self, session: str, strand: str, keep: KeepText) -> None:
        self.session = session
        self.strand = strand  # the session, or one of the files of a reverted session
        self._keep = keep
        self._entries: list[Entry] = []
        self._marks: dict[str, int] = {}
        self._kept: dict[tuple[int, int], Text] = {}
        self._sent: set[int] = set()
        self._with_unsent: list[Entry] = []

    def entry(self, identity: str, citation: Citation, time: datetime | None, *, is_call: bool = False) -> Entry:
        digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:16]
        number = self._marks[digest] = self._marks.get(digest, 0) + 1
        entry = Entry(f"{digest}.{number}", citation, time, is_call)
        self._entries.append(entry)
        return entry

    def continue_from(self, copied: "Journal") -> None:
        """Numbers repeats as a descendant will, in whose copy the two histories are one."""
        self._marks |= {digest: max(number, self._marks.get(digest, 0)) for digest, number in copied._marks.items()}

    def key(self, entry: Entry) -> str:
        return f"{self.strand}:{entry.mark}"

    def was_sent(self, text: str) -> bool:
        return id(self._kept.get((len(text), hash(text)))) in self._sent

    def keep(self, text: str) -> Text:
        """Stores each text once."""
        identity = (len(text), hash(text))
        if (kept := self._kept.get(identity)) is None:
            kept = self._kept[identity] = self._keep(text)
        return kept

    def passage(
        self,
        entry: Entry,
        role: Role,
        text: str,
        citation: Citation,
        time: datetime | None,
        *,
        call: str | None = None,
        sent: bool = True,
        unsent_span: Span | None = None,
    ) -> None:
        if not text:
            return
        if role is Role.CALL and len(text) > LONGEST_CALL:
            self.gap(entry, GapKind.LIMIT, TOO_LONG)
            text = kept_of(text)
        if unsent_span == (0, len(text)):
            sent, unsent_span = False, None
        kept = self.keep(text)
        if sent:
            self._sent.add(id(kept))
        else:
            self._with_unsent.append(entry)
        entry.records.append(Passage(self.session, role, kept, citation, time, call, sent, unsent_span))

    def gap(self, entry: Entry, kind: GapKind, message: str) -> None:
        entry.records.append(Gap(kind=kind, message=message, citation=entry.citation, session=self.session))

    def entries(self) -> tuple[Entry, ...]:
        """Without the stored copies of texts that were also sent, which would only say less."""
        for entry in {id(entry): entry for entry in self._with_unsent}.values():
            entry.records = [
                record
                for record in entry.records
                if not isinstance(record, Passage) or record.sent or id(record.text) not in self._sent
            ]
        return tuple(self._entries)


def unsent_spans(parts: list[str], budget: int | None) -> list[Span | None]:
    """What Codex cuts out of an output on its way to the model, given a budget in bytes.

    Parts pass whole while they fit. The first that does not loses its middle, and the rest are dropped.
    """
    spans: list[Span | None] = []
    for part in parts:
        if budget is None:
            spans.append(None)
            continue
        data = part.encode(errors="replace")
        if len(data) <= budget:
            spans.append(None)
        else:
            head, tail = data[: budget // 2], data[len(data) - budget // 2 :]
            spans.append((len(head.decode(errors="ignore")), len(part) - len(tail.decode(errors="ignore"))))
        budget = max(0, budget - len(data))
    return spans
