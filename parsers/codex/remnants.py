"""What a home's stores still hold of rollouts that were deleted or shortened."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from parsers.codex.fields import from_json, id_time, integer, mapping, string, text_parts, unix_time
from parsers.codex.headers import Header, header_of
from parsers.codex.homes import Home, Traces, log_body, log_time, prompt_time
from parsers.codex.items import execution_of
from parsers.codex.stores import Row, Stores, open_stores
from parsers.codex.threads import Thread, ThreadReader
from parsers.light import light_by_name
from parsers.records import Actor, Citation, Gap, GapKind, KeepText

_LOGGED_CALL = re.compile(r"(?:^|: )ToolCall: (\S+) ?(.*?)(?: ?thread_id=\S{1,99})?\Z", re.DOTALL)
_PROFILES = ("disabled", "managed", "external")
_LOG_SLACK = timedelta(seconds=0.25)
_CLOCK_SLACK = timedelta(seconds=2)


@light_by_name
class _Beyond:
    """Of one session, all that lies beyond its rollouts."""

    state: Row | None
    longer: Citation | None  # a store that has seen more records than the rollout has
    calls: list[Row]
    prompts: list[Row]


def remnants(
    home: Home, known: Mapping[str, Sequence[Thread]], damaged: set[str | None], keep: KeepText
) -> Iterator[Thread | Gap]:
    """`known` has the threads that were read from rollouts, by session."""
    with open_stores(home.local, home.original, home.copies) as stores:
        for session in sorted(home.traces.keys() | (known.keys() & damaged)):
            threads = known.get(session, ())
            trace = _beyond(home.traces.get(session, Traces()), threads)
            rows = [*filter(None, [trace.state]), *trace.calls, *trace.prompts]
            short = trace.longer or next((citation for citation, _ in (*trace.calls, *trace.prompts)), None)
            citation = short if threads else rows[0][0] if rows else short
            if not citation and not (threads and session in damaged):
                continue
            header = _header(session, trace, citation or threads[0].session.citation)
            thread = _rebuild(stores, header, trace, threads, keep)
            if thread.records or not threads:
                yield thread
            if citation:
                lost = "is shorter than it was" if threads else "is missing"
                found = "Part of it was rebuilt from" if thread.records else "Nothing more of it is in"
                message = f"The rollout of session {session} {lost}. {found} Codex's other stores."
                yield Gap(kind=GapKind.MISSING, message=message, citation=citation, session=session)
        yield from stores.gaps


def _beyond(traces: Traces, threads: Sequence[Thread]) -> _Beyond:
    end = max((thread.session.ended for thread in threads if thread.session.ended), default=None)

    def is_later(time: datetime | None, slack: timedelta) -> bool:
        return not threads or bool(time and end and time > end + slack)

    state, longer = traces.state, None
    if state and not (threads or any(map(state[1].get, ("first_user_message", "title", "tokens_used")))):
        state = None  # it was opened, and never used
    if traces.projection and traces.records > max(map(_next_ordinal, threads), default=0):
        longer = traces.projection[0]
    # Renaming or archiving a session updates its row too, so a later time alone shows nothing.
    elif state and threads and threads[0].ends_mid_turn and not traces.archived:
        longer = state[0] if is_later(traces.updated, _CLOCK_SLACK) else None
    return _Beyond(
        state=state,
        longer=longer,
        calls=[row for row in traces.calls if is_later(log_time(row[1]), _LOG_SLACK)],
        prompts=[row for row in traces.prompts if is_later(prompt_time(row[1]), _CLOCK_SLACK)],
    )


def _next_ordinal(thread: Thread) -> int:
    return 0 if thread.last_ordinal is None else thread.last_ordinal + 1


def _header(session: str, trace: _Beyond, citation: Citation) -> Header:
    citation, state = trace.state or (citation, {})
    git = {
        "commit_hash": state.get("git_sha"),
        "branch": state.get("git_branch"),
        "repository_url": state.get("git_origin_url"),
    }
    created = unix_time(state.get("created_at_ms"), 1000) or unix_time(state.get("created_at")) or id_time(session)
    return header_of({**state, "git": git}, citation, created, session)


def _rebuild(stores: Stores, header: Header, trace: _Beyond, threads: Sequence[Thread], keep: KeepText) -> Thread:
    session = header.session.id
    reader = ThreadReader(header, keep, suffix="+stores")
    if trace.state:
        citation, state = trace.state
        policy = from_json(state.get("sandbox_policy")) or state.get("sandbox_policy")
        name = "permission_profile" if mapping(policy).get("type") in _PROFILES else "sandbox_policy"
        reader.apply_settings({name: policy, "approval_policy": state.get("approval_mode")})
        if not threads:
            reader.begin_turn("", citation, header.session.started)

    items = list(stores.rows("thread_history", "thread_items", "WHERE thread_id = ? ORDER BY rollout_ordinal", session))
    recorded = {id_ for thread in threads for id_ in thread.recorded_ids}
    persons_own = {
        call.text for thread in threads for entry in thread.entries for call in entry.calls if call.actor is Actor.USER
    }
    unread_from = max(map(_next_ordinal, threads), default=0)
    times: list[datetime | None] = []
    for citation, row in items:
        item = mapping(from_json(row.get("item_json")))
        time = unix_time(row.get("started_at_ms") or row.get("created_at_ms"), 1000)
        ended = unix_time(row.get("completed_at_ms"), 1000) or time
        if execution := execution_of(item, reader.setting, citation, time, ended):
            # The person's own command is also a message, which has no id to know it by.
            read = (integer(row.get("rollout_ordinal")) or 0) < unread_from and execution.request.text in persons_own
            if execution.id not in recorded and not (execution.by_user and read):
                reader.calls.adopt(execution, reader.setting)
                times.append(ended)
        elif (integer(row.get("rollout_ordinal")) or 0) >= unread_from and item.get("type") in (
            "userMessage",
            "agentMessage",
        ):
            role = "user" if item["type"] == "userMessage" else "assistant"
            reader.message(role, "\n".join(text_parts(item.get("content", item.get("text")))), citation, time)
            times.append(time)
    times += _read_logged(reader, trace, only_input=bool(items))
    for citation, row in trace.prompts:
        if not reader.journal.was_sent(text := string(row.get("text"))):
            times.append(prompt_time(row))
            reader.message("user", text, citation, times[-1])
    if trace.state and not threads:
        citation, state = trace.state
        if (text := string(state.get("first_user_message"))) and not reader.journal.was_sent(text):
            times.append(header.session.started)
            reader.message("user", text, citation, times[-1])

    thread = reader.finish()
    entries = sorted(thread.entries, key=lambda entry: entry.time.timestamp() if entry.time else 0)
    last = max(filter(None, times), default=None)
    return replace(thread, session=replace(thread.session, ended=last), entries=tuple(entries), records=len(times))


def _read_logged(reader: ThreadReader, trace: _Beyond, *, only_input: bool) -> Iterator[datetime | None]:
    """The diagnostic log has what was asked for, and nothing of how it ended. Typed input has no item."""
    for citation, row in trace.calls:
        match = _LOGGED_CALL.search(log_body(row).rstrip())
        if match and match[2] and (match[1] == "write_stdin" or not only_input):
            reader.calls.ask(match[1], match[2], "", reader.setting, citation, log_time(row))
            yield log_time(row)
