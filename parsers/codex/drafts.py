"""A call whose results are still coming in, and the processes that outlive their calls."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from parsers.codex.framing import Result
from parsers.codex.items import Execution
from parsers.codex.journal import Entry, JoinedText, Journal
from parsers.codex.tools import Request
from parsers.records import (
    Actor,
    Call,
    CallKind,
    Citation,
    Outcome,
    Posture,
    Progress,
    RecordedChange,
    Refusal,
    Role,
    Sandbox,
    Text,
)

_INTERRUPT = "\x03"


@dataclass(slots=True, kw_only=True, eq=False)
class Draft:
    entry: Entry
    key: str
    call_id: str | None
    request: Request
    posture: Posture
    time: datetime | None
    evidence: list[Citation]
    actor: Actor = Actor.AGENT
    outcome: Outcome = Outcome.UNKNOWN
    progress: Progress = Progress.MAY_HAVE_STARTED
    exit_code: int | None = None
    refusal: Refusal | None = None
    ended: datetime | None = None
    follows: "Draft | None" = None
    last_input: "Draft | None" = None
    interrupted: bool = False
    confirmed: bool = False  # Codex's own record of the run was seen
    chunks: list[Text] = field(default_factory=list)  # the output as the model's calls returned it
    chunks_whole: bool = True
    recorded: Text | None = None  # the output in Codex's own record
    recorded_whole: bool = False
    changes: tuple[RecordedChange, ...] = ()

    def add_result(self, result: Result, journal: Journal, citation: Citation, time: datetime | None) -> None:
        self.add_output(result, journal, citation, time)
        self.refusal = result.refusal or self.refusal
        if not self.confirmed:
            self._set_state(result)
        elif result.exit_code is not None:
            self.exit_code = result.exit_code
            self.interrupted |= result.progress is Progress.STARTED

    def add_output(self, result: Result, journal: Journal, citation: Citation, time: datetime | None) -> None:
        self._cite(citation, time)
        if result.output is not None:
            self.chunks.append(journal.keep(result.output))
        self.chunks_whole &= result.whole

    def confirm(self, execution: Execution, journal: Journal, *, shown: bool = False) -> None:
        """Takes in Codex's own record, which outranks the rest. Its text is not what the model was given."""
        result, ran = execution.result, execution.request
        self.confirmed, self.refusal = True, result.refusal or self.refusal
        self._cite(execution.citation, execution.ended)
        self._set_state(result)
        if ran.kind is CallKind.SHELL is self.request.kind:
            if (ran.cwd, ran.dialect) != (self.request.cwd, self.request.dialect) and ran.text == self.request.text:
                self.request = replace(self.request, cwd=ran.cwd, dialect=ran.dialect)
        elif ran.use and not self.request.use:
            self.request = replace(self.request, use=ran.use)
        if not self.request.text_known:
            self.request = replace(
                self.request, text=ran.text, cwd=ran.cwd, dialect=ran.dialect, use=ran.use, text_known=ran.text_known
            )
        if result.output is not None:
            self.recorded, self.recorded_whole = journal.keep(result.output), result.whole
        self.changes = tuple(
            RecordedChange(
                path=change.path,
                action=change.action,
                content=None if change.content is None else journal.keep(change.content),
                moved_to=change.moved_to,
            )
            for change in execution.changes
        )
        stored = [change.content for change in execution.changes if change.action != "add"]
        for text in stored if shown else [result.output, *stored]:
            journal.passage(
                self.entry, Role.OUTPUT, text or "", execution.citation, execution.ended, call=self.key, sent=False
            )

    def call(self, session: str) -> Call:
        request = self.request
        outcome, progress = self._final_state()
        output, whole = self._output()
        return Call(
            key=self.key,
            session=session,
            kind=request.kind,
            tool=request.tool,
            text=request.text,
            outcome=outcome,
            progress=progress,
            evidence=tuple(dict.fromkeys(self.evidence)),
            call_id=self.call_id,
            actor=self.actor,
            time=self.time,
            ended=self.ended,
            cwd=request.cwd,
            dialect=request.dialect,
            exit_code=self.exit_code,
            output=output,
            output_whole=whole
            and progress is Progress.FINISHED
            and request.kind is not CallKind.INPUT
            and not self.last_input,
            text_known=request.text_known,
            follows=self.follows.key if self.follows else None,
            interactive=request.interactive,
            elsewhere=request.elsewhere,
            posture=self.posture,
            asked_to_escalate=request.escalated,
            refusal=self.refusal,
            changes=self.changes,
            use=request.use,
        )

    def _cite(self, citation: Citation, time: datetime | None) -> None:
        self.evidence.append(citation)
        self.ended = time or self.ended

    def _set_state(self, result: Result) -> None:
        self.outcome, self.progress = result.outcome, result.progress
        if result.exit_code is not None:
            self.exit_code = result.exit_code

    def _final_state(self) -> tuple[Outcome, Progress]:
        if self.interrupted and self.progress is Progress.FINISHED and self.outcome is not Outcome.SUCCEEDED:
            return self.outcome, Progress.STARTED
        # Under `on-failure` the question comes after a first attempt inside the sandbox.
        asked_afterwards = self.posture.approval_policy == "on-failure" and self.posture.sandbox is not Sandbox.NONE
        if asked_afterwards and self.refusal is Refusal.USER and self.request.kind is CallKind.SHELL:
            return Outcome.UNKNOWN, Progress.MAY_HAVE_STARTED
        return self.outcome, self.progress

    def _output(self) -> tuple[Text | None, bool]:
        returned_whole = bool(self.chunks) and self.chunks_whole
        prefer_returned = returned_whole and (len(self.chunks) == 1 and self.request.kind is not CallKind.SHELL)
        if self.recorded is not None and not prefer_returned and (self.recorded_whole or not returned_whole):
            return self.recorded, self.recorded_whole
        if not self.chunks:
            return None, False
        return self.chunks[0] if len(self.chunks) == 1 else JoinedText(tuple(self.chunks)), returned_whole


class Processes:
    """Commands that were not seen to end. Codex's numbers for them can be used again."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._numbered: dict[int, Draft] = {}
        self._unconfirmed: dict[str, Draft] = {}
        self._last_terminal: Draft | None = None
        self._numbers: dict[Draft, int] = {}

    def watch(self, draft: Draft, number: int | None) -> None:
        if number is not None:
            self._numbered[number], self._numbers[draft] = draft, number
        if (
            draft.request.kind is CallKind.SHELL
            and draft.exit_code is None
            and draft.progress is not Progress.NOT_STARTED
        ):
            self._unconfirmed[draft.request.text] = draft
            if draft.request.interactive:
                self._last_terminal = draft

    def numbered(self, execution: Execution) -> Draft | None:
        """The command, last seen running, whose end this is."""
        draft = self._numbered.get(execution.process) if execution.process is not None else None
        same = draft and (draft.request.text == execution.request.text or not draft.request.text_known)
        return draft if draft and same and not draft.confirmed else None

    def named(self, execution: Execution) -> Draft | None:
        """The same, for a command whose number no script printed."""
        draft = self._unconfirmed.pop(execution.request.text, None)
        return draft if draft and not draft.confirmed else None

    def target(self, request: Request, beside: Sequence[Draft] = ()) -> Draft | None:
        """The process that a poll or input is for. `beside` has the commands that the same script started."""
        if request.process in self._numbered:
            return self._numbered[request.process]
        candidates = [draft for draft in beside if draft.request.interactive or request.is_poll]
        if request.process is None and candidates:
            return candidates[-1] if len(candidates) == 1 or not request.is_poll else None
        terminal = self._last_terminal
        has_number = terminal in self._numbers and self._numbered[self._numbers[terminal]] is terminal
        return None if has_number else terminal

    def attach(self, typed: Draft, beside: Sequence[Draft] = ()) -> None:
        if process := self.target(typed.request, beside):
            started = process.request
            typed.follows = process
            typed.posture = process.posture
            typed.request = replace(
                typed.request, cwd=started.cwd, dialect=started.dialect, elsewhere=started.elsewhere
            )

    def answer(
        self,
        request: Request,
        typed: Draft | None,
        result: Result,
        citation: Citation,
        time: datetime | None,
        beside: Sequence[Draft] = (),
    ) -> Draft | None:
        """Takes in the result of a poll or of input, and returns the call that its output belongs to."""
        process = self.target(request, beside)
        delivered = result.progress in (Progress.STARTED, Progress.FINISHED)
        if typed:
            # The exit code is the process's. It says nothing of the line that was typed.
            own = Result(progress=Progress.FINISHED, output=result.output) if delivered else result
            typed.add_result(own, self._journal, citation, time)
        if process is None or not delivered:
            return typed
        if typed:
            process.last_input = typed
            process.interrupted = _INTERRUPT in request.text
        elif process.last_input:
            process.last_input.add_output(result, self._journal, citation, time)
        if result.exit_code is None:
            process.add_output(result, self._journal, citation, time)
            if process.exit_code is None:
                process.progress = Progress.STARTED
        else:
            process.add_result(result, self._journal, citation, time)
        return process.last_input or process
