"""What a Codex home holds beside its rollouts. It is read once, and can be shared out by session."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from parsers.codex.fields import Json, integer, string, unix_time
from parsers.codex.places import resolve
from parsers.codex.stores import Row, Stores, open_stores
from parsers.light import light_by_name
from parsers.records import Gap, SourceFile


@dataclass(slots=True)
class Traces:
    """What the stores say of one session."""

    state: Row | None = None
    projection: Row | None = None  # how many records of the rollout a store has seen
    calls: list[Row] = field(default_factory=list)
    prompts: list[Row] = field(default_factory=list)

    @property
    def cwd(self) -> str | None:
        return resolve(string(self.state[1].get("cwd")), None) if self.state else None

    @property
    def updated(self) -> datetime | None:
        row = self.state[1] if self.state else {}
        return unix_time(row.get("updated_at_ms"), 1000) or unix_time(row.get("updated_at"))

    @property
    def archived(self) -> bool:
        return bool(self.state and self.state[1].get("archived"))

    @property
    def records(self) -> int:
        return (self.projection and integer(self.projection[1].get("next_rollout_ordinal"))) or 0

    @property
    def extent(self) -> object:
        """All that decides whether a rollout is shorter than it was. It holds no text."""
        last_call = max(filter(None, (log_time(row) for _, row in self.calls)), default=None)
        last_prompt = max(filter(None, (prompt_time(row) for _, row in self.prompts)), default=None)
        return self.updated, self.archived, self.records, last_call, last_prompt


@light_by_name
class Home:
    local: Path
    original: str
    copies: Path  # the private folder with the copies of its stores
    traces: Mapping[str, Traces]  # by session
    sandbox_logs: tuple[tuple[str, str], ...] = ()  # the cited path and the text of each
    gaps: tuple[Gap, ...] = ()
    sources: tuple[SourceFile, ...] = ()

    def only(self, sessions: Iterable[str]) -> "Home":
        """Without what concerns the home as a whole."""
        traces = {session: self.traces[session] for session in sessions if session in self.traces}
        return replace(self, traces=traces, sandbox_logs=(), gaps=(), sources=())


def read_home(local: Path, original: str, scratch: Path) -> Home:
    """The copies of its stores stay beneath `scratch`, which must be private."""
    copies = Path(tempfile.mkdtemp(prefix="stores-", dir=scratch))
    with open_stores(local, original, copies) as stores:
        return Home(
            local=local,
            original=original,
            copies=copies,
            traces=_traces(stores),
            sandbox_logs=tuple(stores.sandbox_logs()),
            gaps=tuple(stores.gaps),
            sources=tuple(stores.sources),
        )


def log_body(row: Json) -> str:
    return string(row.get("feedback_log_body") or row.get("message"))


def log_time(row: Json) -> datetime | None:
    return unix_time((integer(row.get("ts")) or 0) + (integer(row.get("ts_nanos")) or 0) / 1e9)


def prompt_time(row: Json) -> datetime | None:
    return unix_time(row.get("ts"))


def _traces(stores: Stores) -> dict[str, Traces]:
    traces: defaultdict[str, Traces] = defaultdict(Traces)
    for citation, row in stores.rows("state", "threads"):
        traces[string(row.get("id"))].state = citation, row
    for citation, row in stores.rows("thread_history", "thread_history_projection_state"):
        traces[string(row.get("thread_id"))].projection = citation, row
    for citation, row in stores.rows("logs", "logs", "WHERE thread_id IS NOT NULL ORDER BY rowid"):
        if "ToolCall: " in log_body(row):
            traces[string(row.get("thread_id"))].calls.append((citation, row))
    for citation, row in stores.prompts():
        if not string(row.get("text")).startswith("/"):
            traces[string(row.get("session_id"))].prompts.append((citation, row))
    return {session: each for session, each in traces.items() if session}
