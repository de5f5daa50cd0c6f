"""Joins the calls of a thread with their outputs and with Codex's own records of them."""

import re
from datetime import datetime, timedelta

from parsers.codex.drafts import Draft, Processes
from parsers.codex.fields import flatten, from_json, mapping, string, text_parts
from parsers.codex.framing import command_result, ended, tool_result, unwrap_printed
from parsers.codex.items import REDACTED, Execution
from parsers.codex.journal import Entry, Journal, unsent_spans
from parsers.codex.scripts import Script, Scripts
from parsers.codex.tools import WEB_TOOL, Request, Setting, request_of, written_text
from parsers.light import light
from parsers.records import Actor, CallKind, Citation, GapKind, Outcome, Posture, Progress, Role, Sandbox

_USER_COMMAND = re.compile(
    r"<user_shell_command>\s*<command>(?>\n?(?P<command>.*?)\n?</command>\s*<result>\s*"
    r"Exit code: (?P<code>-?\d{1,10})\nDuration: (?P<seconds>\d{1,9}(?:\.\d+)?) seconds\nOutput:\n)"
    r"(?P<output>.*)</result>",
    re.DOTALL,
)
_UNSANDBOXED = Posture(sandbox=Sandbox.NONE, network=True)
_USUAL_BUDGET_BYTES = 48_000  # 1.2 times 10,000 tokens of 4 bytes
_ROUNDING_SECONDS = 0.05
_NODE_TOOLS = ("js_repl", "mcp__node_repl__js")


@light
class _Asked:
    entry: Entry
    request: Request | None = None
    draft: Draft | None = None
    script: Script | None = None


class Calls:
    def __init__(self, journal: Journal) -> None:
        self.recorded_ids: set[str] = set()
        self._journal = journal
        self._drafts: list[Draft] = []
        self._processes = Processes(journal)
        self._scripts = Scripts(journal, self._processes, self._drafts)
        self._asked: dict[str, _Asked] = {}
        self._user_command: Draft | None = None  # one that has only its message, or only its record, so far

    def ask(
        self, tool: str, arguments: object, call_id: str, setting: Setting, citation: Citation, time: datetime | None
    ) -> Draft | None:
        """`arguments` is an object, its JSON, or the raw text of a script or a patch."""
        entry = self._journal.entry(f"{call_id} {tool} {arguments}", citation, time, is_call=bool(call_id))
        if tool == "exec" and isinstance(arguments, str):
            self._asked[call_id] = _Asked(entry, script=self._scripts.begin(entry, call_id or None, arguments, setting))
            return None
        arguments = parsed if isinstance(parsed := from_json(arguments), dict) else arguments
        request = request_of(tool, arguments, setting)
        draft = (
            self._draft(entry, request, call_id or None, setting.posture) if request and not request.is_poll else None
        )
        if draft and draft.request.kind is CallKind.INPUT:
            self._processes.attach(draft)
        if tool in _NODE_TOOLS:
            self._journal.gap(entry, GapKind.NOT_UNDERSTOOD, "JavaScript ran in a Node process, and was not replayed.")
        script = self._scripts.in_cell(str(mapping(arguments).get("cell_id"))) if tool == "wait" else None
        self._asked[call_id] = _Asked(entry, request, draft, script)
        key = draft.key if draft else None
        self._journal.passage(entry, Role.CALL, written_text(request, arguments), citation, time, call=key)
        return draft

    def search(self, action: object, call_id: str, setting: Setting, citation: Citation, time: datetime | None) -> None:
        """A search on the provider's side, which has no output."""
        if draft := self.ask(WEB_TOOL, action, call_id, setting, citation, time):
            draft.outcome, draft.progress = Outcome.SUCCEEDED, Progress.FINISHED

    def answer(
        self, call_id: str, output: object, budget: int | None, citation: Citation, time: datetime | None
    ) -> None:
        """`budget` is how many bytes of an output reach the model, where the log says."""
        parts = text_parts(output) or text_parts(mapping(output).get("content"))
        asked = self._asked.get(call_id)
        if asked is None:
            asked = _Asked(self._journal.entry(f"output {call_id}", citation, time))
            self._journal.gap(
                asked.entry, GapKind.MISSING, "An output is on record, but the call that it answers is not."
            )
        if asked.script and self._scripts.answer(asked.script, parts, budget or _USUAL_BUDGET_BYTES, citation, time):
            return
        text, request, owner = "\n".join(parts), asked.request, asked.draft
        result = tool_result(text) if request is None or request.kind is CallKind.TOOL else command_result(text)
        if request and request.kind is CallKind.INPUT:
            owner = self._processes.answer(request, owner, result, citation, time)
        elif owner:
            owner.add_result(result, self._journal, citation, time)
            self._processes.watch(owner, result.process)
            _backdate(owner, result.seconds, time)
        shown = text if result.output is None else result.output if request else unwrap_printed(result.output)
        span = None if budget is None else unsent_spans([shown], budget)[0]
        key = owner.key if owner else None
        self._journal.passage(asked.entry, Role.OUTPUT, shown, citation, time, call=key, unsent_span=span)

    def record(self, execution: Execution, setting: Setting) -> None:
        self.recorded_ids.add(execution.id)
        asked = self._asked.get(execution.id) if execution.id else None
        if execution.by_user:
            self._by_user(execution.request, execution.citation, execution.started, recorded=True).confirm(
                execution, self._journal
            )
        elif draft := (asked and asked.draft) or self._processes.numbered(execution):
            draft.confirm(execution, self._journal)
        elif self._scripts.claim(execution):
            return
        elif draft := self._processes.named(execution):
            draft.confirm(execution, self._journal)
        elif execution.request.tool == WEB_TOOL and not execution.id.startswith("exec-"):  # it repeats a search call
            entry = self._journal.entry(execution.id, execution.citation, execution.ended)
            self._journal.passage(entry, Role.OUTPUT, execution.result.output or "", entry.citation, entry.time)
        else:
            self.adopt(execution, setting)

    def adopt(self, execution: Execution, setting: Setting) -> None:
        """A record with no call. What the model was given of its output is unknown, so all of it counts as sent."""
        request, time = execution.request, execution.started or execution.ended
        entry = self._journal.entry(f"record {execution.id}", execution.citation, time)
        entry.lone_record = execution.id or None
        draft = self._draft(entry, request, None, _UNSANDBOXED if execution.by_user else setting.posture)
        draft.actor = Actor.USER if execution.by_user else Actor.AGENT
        draft.confirm(execution, self._journal, shown=True)
        self._processes.watch(draft, execution.process)
        if REDACTED in request.text and execution.citation.line is None:
            message = "Codex's store hides part of a command, which may have been a credential or its variable."
            self._journal.gap(entry, GapKind.NOT_UNDERSTOOD, message)
        self._asked[execution.id] = _Asked(entry, request, draft)
        written = flatten(from_json(request.text)) if request.kind is CallKind.TOOL else request.text
        self._journal.passage(entry, Role.CALL, written, entry.citation, time, call=draft.key)
        self._journal.passage(
            entry, Role.OUTPUT, execution.result.output or "", entry.citation, execution.ended, call=draft.key
        )

    def user_command(self, text: str, setting: Setting, citation: Citation, time: datetime | None) -> bool:
        """Takes in a message if it reports the person's own `!command`."""
        match = _USER_COMMAND.match(text)
        if match is None:
            return False
        request = Request(
            kind=CallKind.SHELL, tool="user_shell", text=match["command"], cwd=setting.cwd, dialect=setting.dialect()
        )
        draft = self._by_user(request, citation, time, recorded=False)
        result = ended(int(match["code"]), match["output"].removesuffix("\n"))
        draft.add_result(result, self._journal, citation, time)
        _backdate(draft, float(match["seconds"]), time)
        self._journal.passage(draft.entry, Role.CALL, request.text, citation, time, call=draft.key)
        self._journal.passage(draft.entry, Role.OUTPUT, string(result.output), citation, time, call=draft.key)
        return True

    def finish(self) -> None:
        self._scripts.finish()
        for draft in reversed(self._drafts):  # each call goes before the passages that refer to it
            draft.entry.records.insert(0, draft.call(self._journal.session))

    def _by_user(self, request: Request, citation: Citation, time: datetime | None, *, recorded: bool) -> Draft:
        draft, self._user_command = self._user_command, None
        if draft is None or draft.request.text != request.text or draft.confirmed == recorded:
            entry = self._journal.entry(f"! {request.text}", citation, time)
            request = Request(
                kind=CallKind.SHELL, tool="user_shell", text=request.text, cwd=request.cwd, dialect=request.dialect
            )
            draft = self._user_command = self._draft(entry, request, None, _UNSANDBOXED)
            draft.actor = Actor.USER
        return draft

    def _draft(self, entry: Entry, request: Request, call_id: str | None, posture: Posture) -> Draft:
        key = self._journal.key(entry)
        draft = Draft(
            entry=entry,
            key=key,
            call_id=call_id,
            request=request,
            posture=posture,
            time=entry.time,
            evidence=[entry.citation],
        )
        self._drafts.append(draft)
        return draft


def _backdate(draft: Draft, seconds: float, answered: datetime | None) -> None:
    """Some releases write a call's line only once it has ended."""
    if answered and draft.time and (answered - draft.time).total_seconds() < seconds - _ROUNDING_SECONDS:
        draft.time = answered - timedelta(seconds=seconds + _ROUNDING_SECONDS)
