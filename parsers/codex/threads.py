"""Reads the records of one thread, in order, keeping track of its folder, shell and permissions."""

from dataclasses import replace
from datetime import datetime

from parsers.codex.calls import Calls
from parsers.codex.fields import (
    Json,
    flatten,
    integer,
    mapping,
    sequence,
    string,
    strings,
    text_parts,
    unescape,
    unix_time,
)
from parsers.codex.headers import Header, header_of
from parsers.codex.items import execution_of
from parsers.codex.journal import Entry, Journal
from parsers.codex.places import resolve
from parsers.codex.posture import environment_settings, posture_of
from parsers.codex.tools import Setting, tool_name
from parsers.lazy import lazy_regex
from parsers.light import light_by_name
from parsers.records import CallKind, Checkpoint, Citation, GapKind, HeldText, KeepText, Relation, Role, Session, Turn

# Records that say nothing of what ran, or only repeat a record that is read.
_SKIPPED = lazy_regex(
    r"token_count|token_usage_record|user_message|agent_(?:message|reasoning\w*)"
    r"|additional_tools|dynamic_tools_updated|tool_search_(?:call|output)|configuration_update|security_risk_score"
    r"|inter_agent_communication_metadata|compaction\w*|context_compact\w+|(?:entered|exited)_review_mode|state"
    r"|thread_(?:rolled_back|name_updated)|undo_completed|image_generation_(?:call|end)|guardian_assessment|collab_\w+"
    r"|sub_agent_activity|dynamic_tool_call_request|\w+_(?:begin|delta)|item_started|exec_command_end"
    r"|UserMessage|AgentMessage|Reasoning|Plan|HookPrompt|ContextCompaction|(?:Entered|Exited)ReviewMode|ImageGeneration"
    r"|CollabAgentToolCall|SubAgentActivity|FunctionCallOutput|Extension|CommandExecution|DynamicToolCall"
)
_TEXT_ONLY = frozenset(
    {"inter_agent_communication", "retained_context", "realtime_item", "thread_goal_updated", "error", "warning"}
)
_TURN_IS_OPEN = {
    "task_started": True,
    "turn_started": True,
    "task_complete": False,
    "turn_complete": False,
    "turn_aborted": False,
}
_COMMONEST = ("token_count", "agent_reasoning", "agent_message", "user_message")
_INSTRUCTIONS = lazy_regex(r"\s*(?:# AGENTS\.md instructions|<user_instructions>)")
_INJECTED = lazy_regex(
    r"\s*(?:</?image\b|<(?=[\w ]*+>)(?:skill>|\w+[_ ]\w)|Warning: (?:apply_patch|The maximum number))"
)
_IMPORTED = "<EXTERNAL SESSION IMPORTED>"
_BYTES_PER_TOKEN = 4
_HISTORY_ALLOWANCE = 1.2


@light_by_name
class Thread:
    """One session's share of a file."""

    session: Session
    strand: str
    entries: tuple[Entry, ...]
    inherited: bool  # a fork's or a sub-agent's copy of its parent's history
    base: str | None
    children: tuple[tuple[str, Citation], ...]
    recorded_ids: frozenset[str]
    last_ordinal: int | None
    ends_mid_turn: bool
    records: int


class ThreadReader:
    def __init__(self, header: Header, keep: KeepText, *, inherited: bool = False, suffix: str = "") -> None:
        self.header, self.inherited = header, inherited
        self.setting = Setting(cwd=header.session.cwd)
        self.last_ordinal: int | None = None
        self.journal = Journal(header.session.id, header.strand + suffix, keep)
        self.calls = Calls(self.journal)
        self._children: dict[str, Citation] = {}
        self.unknown_types: set[str] = set()
        self._turn: tuple[object, ...] = ()
        self._context: tuple[Json, Setting] | None = None
        self._in_turn = False
        self._budget: int | None = None
        self._ended: datetime | None = None
        self._records = 0
        session = header.session
        self._say(
            Role.METADATA, session.repository_url or "", session.citation, session.started, sent=header.sends_remote
        )
        self._say(Role.INSTRUCTIONS, header.instructions, session.citation, session.started)
        if header.was_migrated:
            message = "Codex converted this rollout to a newer format, which drops any turn that was rolled back."
            self._gap(GapKind.NOT_UNDERSTOOD, message, session.citation, session.started)

    def read(self, kind: str, payload: Json, line: Json, citation: Citation, time: datetime | None) -> None:
        self._records += 1
        self._ended = time or self._ended
        if kind == "event_msg":
            if (name := payload.get("type")) not in _COMMONEST:
                self._event(string(name), payload, citation, time)
            elif payload.get("message") == _IMPORTED:
                self._note_import(citation, time)
        elif kind == "response_item":
            self._item(string(payload.get("type")), payload, line, citation, time)
        elif kind == "turn_context":
            self._turn_context(payload, citation, time)
        elif kind == "world_state":
            environments = mapping(mapping(mapping(payload.get("state")).get("environments")).get("environments"))
            self.apply_settings({"shell": mapping(environments.get("local")).get("shell")})
        elif kind == "compacted":
            self._say(Role.CONTEXT, string(payload.get("message")), citation, time)
            for item in map(mapping, sequence(payload.get("replacement_history"))):
                for text in text_parts(item.get("content")) if item.get("role") == "user" else ():
                    self._say(Role.CONTEXT, text, citation, time)
        else:
            self._other(kind, payload, citation, time)

    def fragment(self, text: str, citation: Citation) -> None:
        stored_only = '"event_msg"' in text[:100]
        self._say(Role.CONTEXT, unescape(text), citation, self._ended, sent=not stored_only)

    def apply_settings(self, settings: Json) -> None:
        old = self.setting
        cwd = resolve(string(settings.get("cwd")), old.cwd)
        stated = settings.keys() & {"sandbox_policy", "permission_profile", "file_system_sandbox_policy"}
        posture = posture_of(settings, cwd) if stated else old.posture
        posture = old.posture if posture == old.posture else posture  # one object, however many calls refer to it
        self.setting = Setting(cwd=cwd, shell=string(settings.get("shell")) or old.shell, posture=posture)
        policy = mapping(settings.get("truncation_policy"))
        if (limit := integer(policy.get("limit")) or 0) > 0:
            self._budget = int(limit * _HISTORY_ALLOWANCE * (_BYTES_PER_TOKEN if policy.get("mode") == "tokens" else 1))

    def begin_turn(self, turn_id: str, citation: Citation, time: datetime | None) -> None:
        cwd, posture = self.setting.cwd, self.setting.posture
        if (turn_id, cwd, posture) != self._turn:
            self._turn = (turn_id, cwd, posture)
            turn = Turn(session=self.journal.session, citation=citation, time=time, cwd=cwd, posture=posture)
            self.journal.entry(f"turn {turn_id}", citation, time).records.append(turn)

    def message(self, role: str, text: str, citation: Citation, time: datetime | None) -> None:
        with_person = self.header.session.relation in (None, Relation.FORK)
        if role == "assistant":
            self._say(Role.REPLY if with_person else Role.CONTEXT, text, citation, time)
        elif text.startswith("<environment_context>"):
            settings = environment_settings(text)
            self.apply_settings(settings)
            if "sandbox_policy" in settings:
                self.begin_turn("", citation, time)
            self._say(Role.CONTEXT, text, citation, time)
        elif role != "user":
            if text != self.header.vendor_text and not text.startswith("<model_switch>"):
                self._say(Role.CONTEXT, text, citation, time)
        elif _INSTRUCTIONS.match(text):
            self._say(Role.INSTRUCTIONS, text, citation, time)
        elif not self.calls.user_command(text, self.setting, citation, time):
            self._say(Role.PROMPT if with_person and not _is_injected(text) else Role.CONTEXT, text, citation, time)

    def finish(self) -> Thread:
        self.calls.finish()
        session = self.header.session
        return Thread(
            session=replace(session, ended=self._ended, cwd=session.cwd or self.setting.cwd),
            strand=self.journal.strand,
            entries=self.journal.entries(),
            inherited=self.inherited,
            base=self.header.base,
            children=tuple(self._children.items()),
            recorded_ids=frozenset(self.calls.recorded_ids),
            last_ordinal=self.last_ordinal,
            ends_mid_turn=self._in_turn,
            records=self._records,
        )

    def _say(self, role: Role, text: str, citation: Citation, time: datetime | None, *, sent: bool = True) -> None:
        if text and (role in (Role.PROMPT, Role.REPLY) or not self.journal.was_sent(text)):
            entry = self.journal.entry(text, citation, time)
            self.journal.passage(entry, role, text, citation, time, sent=sent)

    def _gap(self, kind: GapKind, message: str, citation: Citation, time: datetime | None) -> None:
        self.journal.gap(self.journal.entry(message, citation, time), kind, message)

    def _turn_context(self, context: Json, citation: Citation, time: datetime | None) -> None:
        if (context, self.setting) != self._context:  # some releases repeat it before each request
            self.apply_settings(context)
            self._context = context, self.setting
            self.begin_turn(string(context.get("turn_id")), citation, time)
            self._say(Role.INSTRUCTIONS, string(context.get("developer_instructions")), citation, time)

    def _item(self, kind: str, item: Json, line: Json, citation: Citation, time: datetime | None) -> None:
        call_id = string(item.get("call_id") or item.get("id"))
        if kind in ("function_call", "custom_tool_call"):
            tool = tool_name(string(item.get("name")), string(item.get("namespace")))
            self.calls.ask(tool, item.get("arguments", item.get("input")), call_id, self.setting, citation, time)
        elif kind in ("function_call_output", "custom_tool_call_output", "local_shell_call_output"):
            tokens = "metadata" in line and integer(mapping(line["metadata"]).get("fallback_token_limit_override"))
            budget = tokens * _BYTES_PER_TOKEN if tokens and tokens > 0 else self._budget
            self.calls.answer(call_id, item.get("output"), budget, citation, time)
        elif kind == "message":
            origins = mapping(item.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
            for text in text_parts(item.get("content")) if origins != ["model.base_instructions"] else ():
                self.message(string(item.get("role")), text, citation, time)
        elif kind in ("reasoning", "agent_message"):
            texts = [*text_parts(item.get("summary")), *text_parts(item.get("content"))]
            self._say(Role.CONTEXT, "\n".join(texts), citation, time)
        elif kind == "local_shell_call":
            self.calls.ask("local_shell", item.get("action"), call_id, self.setting, citation, time)
        elif kind == "web_search_call":
            self.calls.search(item.get("action") or {}, call_id, self.setting, citation, time)
        elif kind == "ghost_snapshot":
            self._checkpoint(mapping(item.get("ghost_commit")), citation, time)
        else:
            self._other(kind, item, citation, time)

    def _event(self, kind: str, event: Json, citation: Citation, time: datetime | None) -> None:
        if kind in _TURN_IS_OPEN:
            self._in_turn = _TURN_IS_OPEN[kind]
            return
        if kind == "thread_settings_applied":
            self.apply_settings(mapping(event.get("thread_settings")))
            return
        item = mapping(event.get("item")) if kind == "item_completed" else event
        if item.get("type") == "AgentMessage" and text_parts(item.get("content")) == [_IMPORTED]:
            self._note_import(citation, time)
        if child := string(item.get("agent_thread_id") or item.get("new_thread_id")):
            self._children.setdefault(child, citation)
        started = unix_time(event.get("started_at_ms"), 1000)
        ended = unix_time(event.get("completed_at_ms"), 1000) or time
        execution = execution_of(item, self.setting, citation, started, ended)
        if execution is None:
            self._other(string(item.get("type")), item, citation, time)
            return
        self.calls.record(execution, self.setting)
        request = execution.request
        if request.kind is CallKind.SHELL and self.setting.shell == "powershell" and request.dialect == "pwsh":
            self.apply_settings({"shell": "pwsh"})  # the context calls both of them `powershell`

    def _note_import(self, citation: Citation, time: datetime | None) -> None:
        message = "The session up to here was imported from another agent, whose commands were not replayed."
        self._gap(GapKind.NOT_UNDERSTOOD, message, citation, time)

    def _checkpoint(self, ghost: Json, citation: Citation, time: datetime | None) -> None:
        commit = string(ghost.get("id"))
        untracked = (
            *strings(ghost.get("preexisting_untracked_files")),
            *strings(ghost.get("preexisting_untracked_dirs")),
        )
        checkpoint = Checkpoint(
            session=self.journal.session,
            commit=commit,
            citation=citation,
            cwd=self.setting.cwd,
            time=time,
            untracked=untracked,
        )
        if commit:
            self.journal.entry(f"checkpoint {commit}", citation, time).records.append(checkpoint)

    def _other(self, kind: str, payload: Json, citation: Citation, time: datetime | None) -> None:
        if _SKIPPED.fullmatch(kind):
            return
        self._say(Role.CONTEXT, flatten(payload), citation, time, sent=kind in _TEXT_ONLY)
        if kind not in _TEXT_ONLY and kind not in self.unknown_types:
            self.unknown_types.add(kind)
            named = f"of the unknown type `{kind[:60]}`" if kind else "with no type"
            message = f"Records {named} were only searched for credentials. This is the first."
            self._gap(GapKind.UNKNOWN_RECORD, message, citation, time)


def is_unknown(kind: str, payload: Json) -> bool:
    """Only a reader knows the types that it handles, so one is given this record alone."""
    nowhere = Citation("")
    reader = ThreadReader(header_of({}, nowhere, None, ""), HeldText)
    reader.read(kind, payload, {}, nowhere, None)
    return bool(reader.unknown_types)


def _is_injected(text: str) -> bool:
    """Codex puts its own notices, each inside one tag, into the person's messages."""
    return bool(_INJECTED.match(text)) and (text.rstrip().endswith(">") or text.startswith("Warning"))
