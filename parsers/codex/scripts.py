"""Code mode: the calls that a script made, from Codex's records of them and from evaluating the script."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from parsers.codex.drafts import Draft, Processes
from parsers.codex.fields import unescape
from parsers.codex.framing import Result, command_result, ended, error_result, script_result, unwrap_printed
from parsers.codex.items import Execution, is_patch_of
from parsers.codex.journal import Entry, Journal, Span, unsent_spans
from parsers.codex.tools import Request, Setting, request_of, written_text
from parsers.light import light
from parsers.records import CallKind, Citation, GapKind, Outcome, Progress, Refusal, Role, Sandbox

if TYPE_CHECKING:  # most sessions hold no script, and need not wait for the JavaScript evaluator
    from parsers.codex.code_mode import CodeMode, NestedCall, RecordedResult

_RUNS_SOMETHING = re.compile(r"tools\.(?:exec_command|shell_command|apply_patch)\(")
_CALLS_COMPARED = 64  # when finding whose output a printed text is
_OPENING = 80  # characters by which an output is recognised once it has been cut


@light
class _Printed:
    text: str
    unsent_span: Span | None
    citation: Citation
    time: datetime | None


@dataclass(slots=True, kw_only=True, eq=False)
class Script:
    entry: Entry
    call_id: str | None
    source: str
    setting: Setting
    printed: list[str] | None = None
    shown: list[_Printed] = field(default_factory=list)
    executions: list[Execution] = field(default_factory=list)
    commands: deque[Draft] = field(default_factory=lambda: deque(maxlen=_CALLS_COMPARED))  # those that may have started
    error: str | None = None
    finished: bool = False
    last_result: tuple[Citation, datetime | None] | None = None


@dataclass(slots=True)
class _Step:
    request: Request
    nested: "NestedCall | None" = None
    execution: Execution | None = None


class Scripts:
    def __init__(self, journal: Journal, processes: Processes, drafts: list[Draft]) -> None:
        self._journal, self._processes, self._drafts = journal, processes, drafts
        self._open: list[Script] = []
        self._cells: dict[str, Script] = {}

    @cached_property
    def _code_mode(self) -> "CodeMode":
        from parsers.codex.code_mode import CodeMode

        return CodeMode()

    def begin(self, entry: Entry, call_id: str | None, source: str, setting: Setting) -> Script:
        self._open.append(Script(entry=entry, call_id=call_id, source=source, setting=setting))
        return self._open[-1]

    def in_cell(self, cell: str) -> Script | None:
        return self._cells.get(cell)

    def claim(self, execution: Execution) -> bool:
        """Gives a record to the script that was running when it started. Nothing else links the two."""
        started = execution.started
        running = [
            s for s in self._open[-_CALLS_COMPARED:] if not (started and s.entry.time and started < s.entry.time)
        ]
        if not running:
            return False
        naming = [
            script for script in running if len(running) > 1 and execution.request.text in unescape(script.source)
        ]
        (naming or running)[-1].executions.append(execution)
        return True

    def answer(
        self, script: Script, parts: list[str], budget: int | None, citation: Citation, time: datetime | None
    ) -> bool:
        """Takes in an output of `exec` or `wait`. False if the script is already settled."""
        if script not in self._open:
            return False
        result = script_result(parts)
        texts = result.printed if result.error is None else [*result.printed, result.error]
        for text, span in zip(texts, unsent_spans(texts, budget), strict=True):
            decode = unescape if text is result.error else unwrap_printed
            script.shown.append(_Printed(decode(text), span and _decoded_span(text, span, decode), citation, time))
        script.last_result = citation, time
        if result.framed:
            script.printed = [*(script.printed or ()), *result.printed]
            script.error, script.finished = result.error, result.finished
        if result.cell:
            self._cells[result.cell] = script
        elif result.framed or error_result("".join(parts)) != Result():  # else it is a notice from a running script
            self._settle(script)
        return True

    def finish(self) -> None:
        for script in self._open[:]:
            self._settle(script)

    def _settle(self, script: Script) -> None:
        self._open.remove(script)
        recorded = [_recorded(execution) for execution in script.executions]
        evaluation = self._code_mode.evaluate(script.source, script.printed, script.error, script.finished, recorded)
        steps = _steps(evaluation.calls, script)
        source = unescape(script.source)
        outputs: list[tuple[str, str]] = []
        for index, step in enumerate(steps):
            if (made := self._make(script, step, index, source)) is not None:
                outputs.append(made)
        if not steps and _RUNS_SOMETHING.search(script.source):
            self._list_script_itself(script, understood=evaluation.problem is None)
        if evaluation.problem:
            message = f"A script was not wholly understood, so it may have made other calls: {evaluation.problem}"
            kind = GapKind.LIMIT if evaluation.past_limit else GapKind.NOT_UNDERSTOOD
            self._journal.gap(script.entry, kind, message.rstrip(".") + ".")
        entry = script.entry
        only = outputs[0][0] if len({key for key, _ in outputs}) == 1 else None
        self._journal.passage(entry, Role.CALL, source, entry.citation, entry.time, call=only)
        for position, printed in enumerate(script.shown):
            near = outputs[max(0, position - _CALLS_COMPARED // 2) :][:_CALLS_COMPARED]
            for key, text in _by_call(printed, near):
                self._journal.passage(
                    entry,
                    Role.OUTPUT,
                    text,
                    printed.citation,
                    printed.time,
                    call=key or only,
                    unsent_span=printed.unsent_span,
                )
        script.printed, script.shown, script.executions = None, [], []

    def _make(self, script: Script, step: _Step, index: int, source: str) -> tuple[str, str] | None:
        """Adds the step's call. Unless it was never reached, returns the key of the output's owner, and the output."""
        request, nested, execution = step.request, step.nested, step.execution
        citation, time = script.last_result or (script.entry.citation, None)
        result = _result(nested, request) if nested else Result()
        if _was_refused(step, script):
            result = Result(outcome=Outcome.BLOCKED, progress=Progress.NOT_STARTED)
        draft = None if request.is_poll else self._draft(script, request, index)
        if draft and nested and (written := written_text(request, nested.arguments)) not in source:
            # It was computed, so the model need not have seen it.
            entry = script.entry
            self._journal.passage(entry, Role.CALL, written, entry.citation, entry.time, call=draft.key, sent=False)
        if request.kind is CallKind.INPUT:
            if draft:
                self._processes.attach(draft, script.commands)
            draft = self._processes.answer(request, draft, result, citation, time, script.commands)
        elif draft and execution:
            output = execution.result.output or ""
            shown = any(output in each.text for each in script.shown[:_CALLS_COMPARED] if not each.unsent_span)
            draft.confirm(execution, self._journal, shown=shown)
            if execution.result.progress is Progress.NOT_STARTED:
                draft.refusal = result.refusal
            result = execution.result
        elif draft:
            draft.add_result(result, self._journal, citation, time)
            self._processes.watch(draft, result.process)
        if draft and request.kind is CallKind.SHELL and result.progress is not Progress.NOT_STARTED:
            script.commands.append(draft)
        return (draft.key, result.output or "") if draft and result.outcome is not Outcome.NOT_RUN else None

    def _draft(self, script: Script, request: Request, index: int) -> Draft:
        draft = Draft(
            entry=script.entry,
            key=f"{self._journal.key(script.entry)}/{index}",
            call_id=script.call_id,
            request=request,
            posture=script.setting.posture,
            time=script.entry.time,
            evidence=[script.entry.citation],
        )
        self._drafts.append(draft)
        return draft

    def _list_script_itself(self, script: Script, *, understood: bool) -> None:
        """A script that names a command is listed even if no call could be found in it."""
        request = Request(kind=CallKind.TOOL, tool="exec", text=script.source, cwd=script.setting.cwd)
        draft = self._draft(script, request, 0)
        if (script.error or "").startswith("SyntaxError") and not script.printed:
            draft.outcome, draft.progress, draft.refusal = Outcome.BLOCKED, Progress.NOT_STARTED, Refusal.INVALID
        elif understood:
            draft.outcome, draft.progress = Outcome.NOT_RUN, Progress.NOT_STARTED


def _recorded(execution: Execution) -> "RecordedResult":
    from parsers.codex.code_mode import RecordedResult

    request, result = execution.request, execution.result
    command = request.text if request.kind is CallKind.SHELL else None
    return RecordedResult(tool=request.tool, command=command, output=result.output, exit_code=result.exit_code)


def _steps(calls: tuple["NestedCall", ...], script: Script) -> list[_Step]:
    """The evaluated calls in their order, each with its record if it has one; then the other records."""
    steps = []
    for nested in calls:
        if request := request_of(nested.tool, nested.arguments, script.setting):
            steps.append(_Step(request if nested.arguments_known else replace(request, text_known=False), nested))
    by_text: defaultdict[str, deque[_Step]] = defaultdict(deque)
    for step in sorted(steps, key=_unlikelihood):
        by_text[step.request.text].append(step)
    unmatched = []
    for execution in script.executions:
        same = by_text[execution.request.text]
        if same:
            step = next((step for step in same if step.request.cwd == execution.request.cwd), same[0])
            same.remove(step)
            step.execution = execution
        else:
            unmatched.append(execution)
    free = sorted((step for step in steps if step.execution is None), key=_unlikelihood)
    position = 0
    for execution in unmatched:
        if match := next((step for step in free if _could_be(step.request, execution)), None):
            free.remove(match)
            match.execution = execution
            position = steps.index(match) + 1
        else:  # a further round of a loop belongs after the round before it
            position = position or len(steps)
            steps.insert(position, _Step(execution.request, None, execution))
            position += 1
    return steps


def _unlikelihood(step: _Step) -> int:
    """Of several calls that a record could belong to, it is the one shown to have run."""
    nested = step.nested
    if nested is None or nested.progress is Progress.NOT_STARTED:
        return 2
    return 1 if nested.error is not None or nested.progress is Progress.MAY_HAVE_STARTED else 0


def _could_be(request: Request, execution: Execution) -> bool:
    ran = execution.request
    if ran.kind is CallKind.PATCH and request.text_known:
        return is_patch_of(request.text, (change.path for change in execution.changes))
    if ran.kind is CallKind.TOOL:
        return request.tool.replace("-", "_") == ran.tool.replace("-", "_")
    return request.kind is ran.kind and not request.text_known


def _was_refused(step: _Step, script: Script) -> bool:
    """The script caught an error and dropped it. Only a sandbox lets a command run and leave no record."""
    return (
        step.request.tool == "exec_command"
        and step.execution is None
        and step.nested is not None
        and step.nested.error == ""
        and script.setting.posture.sandbox is Sandbox.NONE
        and any(execution.request.kind is CallKind.SHELL for execution in script.executions)
    )


def _result(nested: "NestedCall", request: Request) -> Result:
    if nested.error is not None:
        result = command_result(nested.error.removeprefix("Error: "))
        if result != Result():
            return result
        if nested.progress is Progress.NOT_STARTED:
            return Result(outcome=Outcome.BLOCKED, progress=Progress.NOT_STARTED)
        return (
            Result(outcome=Outcome.FAILED, progress=nested.progress) if request.kind is not CallKind.SHELL else result
        )
    if nested.progress is Progress.NOT_STARTED:
        return Result(outcome=Outcome.NOT_RUN, progress=Progress.NOT_STARTED)
    if nested.progress is Progress.FINISHED and request.kind in (CallKind.PATCH, CallKind.TOOL):
        return Result(
            outcome=Outcome.SUCCEEDED, progress=Progress.FINISHED, output=nested.output
        )  # or it would have thrown
    result = ended(nested.exit_code, nested.output or "", process=nested.process_id)
    return replace(
        result,
        progress=nested.progress if result.progress is Progress.FINISHED else result.progress,
        output=None if nested.output is None else result.output,
        whole=result.whole and nested.output_whole and nested.output is not None,
    )


def _decoded_span(text: str, span: Span, decode: Callable[[str], str]) -> Span:
    """Where a stretch of a printed text lies once that is decoded."""
    length = len(decode(text))
    # A result in JSON loses its other fields only when it is whole, so each beginning of it is longer by those.
    surplus = max(0, len(decode(text[: -len('"}')])) - length)
    start, end = (min(max(len(decode(text[:cut])) - surplus, 0), length) for cut in span)
    return min(start, end), end


def _by_call(printed: _Printed, outputs: list[tuple[str, str]]) -> list[tuple[str | None, str]]:
    """A printed text, divided among the calls whose output it holds."""
    text = printed.text
    if same := [key for key, output in outputs if output == text]:
        return [(same[0], text)]
    starts = {text.find(output[:_OPENING]): (key, output) for key, output in reversed(outputs) if output.strip()}
    found = sorted((start, *owner) for start, owner in starts.items() if start >= 0)
    if len(found) < 2 or printed.unsent_span:
        return [(found[0][1] if len(found) == 1 else None, text)]
    pieces: list[tuple[str | None, str]] = []
    position = 0
    for start, key, output in found[:-1]:
        if start >= position and output.endswith("\n") and text.startswith(output, start):
            pieces.append((key, text[position : start + len(output)]))
            position = start + len(output)
    owners = [key for start, key, _ in found if start >= position]
    return [*pieces, (owners[0] if len(owners) == 1 else None, text[position:])]
