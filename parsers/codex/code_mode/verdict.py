"""From the trials that fit the evidence to one account of each call."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace

from parsers.codex import framing
from parsers.codex.code_mode.printed import AS_TEXT
from parsers.codex.code_mode.records import NestedCall
from parsers.codex.code_mode.trial import COMMAND_KEYS, PROCESS_TOOLS, Attempt, Trial
from parsers.languages.javascript import OTHER_KEYS, UNDEFINED, Label, Perhaps, Reach, Unknown, Value, is_known
from parsers.records import Progress

_EXCERPTS = ("slice", "substr", "substring", "trim", "trimEnd", "trimStart")

# What ran is known without these.
_INCIDENTAL = ("session_id", "yield_time_ms", "timeout_ms", "max_output_tokens", "justification", "prefix_rule")


def conclude(trials: list[Trial], survey: Trial) -> list[NestedCall]:
    """`survey` is the first trial again, with the calls that it did not reach."""
    accounts = [dict(_account(trial)) for trial in trials]
    if len(trials) == 1 and survey is trials[0]:
        return list(accounts[0].values())
    reached = {attempt.chain for trial in trials for attempt in trial.attempts}
    unreached: dict[Hashable, NestedCall] = {}
    order: list[Hashable] = []
    for identity, attempt, call in _identified(survey):
        if attempt.reach is not Reach.NEVER:
            order.append(identity)
        elif call.arguments_known and (attempt.after_throw or attempt.chain not in reached):
            # A branch that a loop took for some elements says nothing about the others.
            unreached[identity] = call
            order.append(identity)
    order = list(dict.fromkeys(order))
    for account in accounts:
        _interleave(order, list(account))
    calls = []
    for identity in order:
        if any(identity in account for account in accounts):
            calls.append(_agreed([account.get(identity) for account in accounts]))
        elif identity in unreached:
            calls.append(unreached[identity])
    return calls


def _interleave(order: list[Hashable], others: list[Hashable]) -> None:
    present = set(order)
    for index, identity in enumerate(others):
        if identity not in present:
            order.insert(order.index(others[index - 1]) + 1 if index else 0, identity)


def _agreed(views: list[NestedCall | None]) -> NestedCall:
    first = next(view for view in views if view)
    started = {view.progress if view else Progress.NOT_STARTED for view in views}
    if all(view == first for view in views):
        return first
    if len(started) == 1:
        progress = first.progress
    else:
        progress = Progress.STARTED if started <= {Progress.STARTED, Progress.FINISHED} else Progress.MAY_HAVE_STARTED

    def shared(name: str) -> Value:
        return (
            getattr(first, name)
            if all(view and getattr(view, name) == getattr(first, name) for view in views)
            else None
        )

    return replace(
        first,
        progress=progress,
        exit_code=shared("exit_code"),
        output=shared("output"),
        output_whole=shared("output") is not None and bool(shared("output_whole")),
        process_id=shared("process_id"),
        error=shared("error"),
    )


def _identified(trial: Trial) -> Iterator[tuple[Hashable, Attempt, NestedCall]]:
    """Each attempt as a call that has not started, under a name that is the same in every trial."""
    seen: Counter[Hashable] = Counter()
    for attempt in trial.attempts:
        call = bare_call(attempt.tool, attempt.arguments, Progress.NOT_STARTED)
        name = (attempt.chain, call.tool, repr(call.arguments))
        if attempt.reach is Reach.CERTAIN:
            seen[name] += 1
        yield (name, seen[name] or 1), attempt, call


def bare_call(tool: str | Unknown, arguments: Value, progress: Progress) -> NestedCall:
    name = tool if isinstance(tool, str) else tool.describe()
    if isinstance(arguments, dict) and (name in COMMAND_KEYS or name in PROCESS_TOOLS):
        arguments = {key: value for key, value in arguments.items() if key not in _INCIDENTAL or is_known(value)}
    known = isinstance(tool, str) and is_known(arguments)
    if isinstance(arguments, Unknown) and name in COMMAND_KEYS:
        arguments = {COMMAND_KEYS[name]: arguments}
    elif isinstance(arguments, dict) and OTHER_KEYS in arguments and name in COMMAND_KEYS:
        arguments = {COMMAND_KEYS[name]: Unknown()} | arguments
    return NestedCall(name, {} if arguments is UNDEFINED else _plain(arguments), known, progress)


def _plain(value: Value) -> object:
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items() if item is not UNDEFINED and key != OTHER_KEYS}
        case list():
            return [_plain(item) for item in value]
        case Perhaps():
            return Unknown().describe()
        case Unknown():
            return _plain(value.describe())
        case str() if not value.isascii():
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value if isinstance(value, str | int | float) else None


def _account(trial: Trial) -> Iterator[tuple[Hashable, NestedCall]]:
    facts: dict[Hashable, dict[Label, Value]] = {}
    for label, value in trial.facts.items():
        facts.setdefault(label[0], {})[label[1:]] = value
    evidence, waiting = trial.evidence, True
    followed = trial.plan.guesses or (evidence.error is None and not evidence.catches)
    told: set[Hashable] = set()
    for identity, attempt, call in _identified(trial):
        if identity in told and not attempt.record:
            continue
        told.add(identity)
        known = facts.get(attempt.key, {})
        certain = attempt.reach is Reach.CERTAIN
        awaited = evidence.finished and followed and all(promise.awaited for promise in attempt.promises)
        got_past = attempt.returned and (trial.plan.guesses or not evidence.catches)
        if attempt.threw:
            call = _failed(call, known)
        elif attempt.record or known or (certain and (awaited or got_past)):
            call = _returned(call, attempt, known)
        elif waiting and certain and not evidence.finished and evidence.printed is not None:
            call, waiting = replace(call, progress=Progress.STARTED), False
        else:
            call = replace(call, progress=Progress.MAY_HAVE_STARTED)
        yield identity, call


def _failed(call: NestedCall, known: dict[Label, Value]) -> NestedCall:
    messages = (text for label, text in known.items() if label[0] == "error" and isinstance(text, str))
    message = max((text for text in messages if text != "undefined"), key=len, default="")
    return replace(_with_result(call, framing.command_result(message.removeprefix("Error: "))), error=message)


def _returned(call: NestedCall, attempt: Attempt, known: dict[Label, Value]) -> NestedCall:
    record, framed = attempt.record, known.get(("result",))
    if record and record.exit_code is not None and record.output is not None:
        result = framing.ended(record.exit_code, record.output)
        return replace(_with_result(call, result), process_id=_integer(known.get(("session_id",))))
    if attempt.tool in COMMAND_KEYS and isinstance(framed, str) and framing.command_result(framed).output is not None:
        return _with_result(call, framing.command_result(framed))
    exit_code = _integer(known.get(("exit_code",)))
    if record:
        exit_code = record.exit_code if exit_code is None else exit_code
    elif attempt.tool in ("apply_patch", "shell_command"):  # these throw when they fail
        exit_code = 0
    output, whole = _output(known, "output" if attempt.tool in PROCESS_TOOLS else "result")
    if output is None and record and record.output is not None:
        output, whole = record.output, True
    result = framing.ended(exit_code, output or "", process=_integer(known.get(("session_id",))))
    call = _with_result(call, result)
    if exit_code is None and known.get(("exit_code",)) is UNDEFINED:
        call = replace(call, progress=Progress.STARTED)
    return replace(call, output=None if output is None else call.output, output_whole=whole and result.whole)


def _output(known: dict[Label, Value], name: str) -> tuple[str | None, bool]:
    """The output, or the part of it that was printed, and whether that is all of it."""
    part = None
    for label, text in known.items():
        match label:
            case (first, *steps) if first == name and isinstance(text, str):
                if steps in ([], [AS_TEXT]):
                    return text, True
                match steps:
                    case [("slice" | "substring", 0, int(limit))] if (
                        len(text.encode("utf-16-le", "replace")) < 2 * limit
                    ):
                        return text, True
                if all(isinstance(step, tuple) and step[0] in _EXCERPTS for step in steps):
                    part = max(part or "", text, key=len)
    return part, False


def _integer(value: Value) -> int | None:
    return value if type(value) is int else None


def _with_result(call: NestedCall, result: framing.Result) -> NestedCall:
    return replace(
        call,
        progress=result.progress,
        exit_code=result.exit_code,
        output=result.output,
        output_whole=result.whole,
        process_id=result.process,
    )
