"""Finding the runs of a script that fit the evidence."""

import heapq
import re
from dataclasses import replace
from itertools import count

from parsers.codex.code_mode.printed import Mismatch, explain
from parsers.codex.code_mode.records import Evidence
from parsers.codex.code_mode.trial import COMMAND_KEYS, Attempt, Plan, Restart, Trial
from parsers.languages.javascript import ErrorObject, Reach, Unknown, Value, evaluate, is_known, to_text

MAX_TRIALS = 300
_ENOUGH_TRIALS = 32  # after these, runs that need two more exceptions than the simplest one are not tried
_STACK = re.compile(r"\n +at [^\n]*")
_LANGUAGE_ERROR = re.compile(r"\w*Error\b")
_NOT_ALPHANUMERIC = re.compile(r"\\+[nrt]?|[\W_]")
_TOOL_IN_ERROR = re.compile(r"(exec_command|apply_patch|write_stdin) (?:verification )?failed|(patch) rejected")


class _Undecidable(Exception):
    """There are too many runs to try, or one of them cannot be evaluated."""


def explanations(evidence: Evidence) -> list[Trial]:
    """Every run that fits. Where they cannot be listed, a single trial that follows all branches at once."""
    if evidence.printed is not None:
        try:
            for trusts_records in (True, False) if evidence.recorded else (True,):
                trials, concurrent = _search(evidence, Plan(trusts_records=trusts_records))
                if concurrent:
                    trials, _ = _search(evidence, Plan(trusts_records=trusts_records, ordered=False))
                if trials:
                    return _likeliest(evidence, trials)
        except _Undecidable:
            pass
    return [_without_guesses(evidence)]


def could_throw_the_error(evidence: Evidence) -> bool:
    """Of an error with no stack. The language's own errors have one, unless the script never compiled."""
    if run(Trial(evidence, Plan(guesses=False, reads_prints=False))).result.problems:
        return True
    try:
        thrown = [trial.result.thrown for trial in _search(evidence, Plan(ordered=False))[0]]
    except _Undecidable:
        return True
    return any(each and not _gets_a_stack(each.value) for each in thrown)


def _gets_a_stack(thrown: Value) -> bool:
    if isinstance(thrown, Unknown):
        return thrown.kind == "object" and not thrown.origins  # raised by the language itself
    return isinstance(thrown, ErrorObject) and "stack" not in thrown


def run(trial: Trial) -> Trial:
    budget = trial.evidence.budget
    try:
        trial.result = evaluate(trial.evidence.program, trial, budget.for_one_trial)
    finally:
        budget.left -= trial.steps
    return trial


def _search(evidence: Evidence, first: Plan) -> tuple[list[Trial], bool]:
    """The trials that fit, and whether the order of the prints may not be the order of evaluation."""
    serial = count(1)
    queue = [(0, 0, first)]
    fitting: list[Trial] = []
    concurrent = False
    for tried in range(MAX_TRIALS):
        if not queue or (tried > _ENOUGH_TRIALS and fitting and queue[0][0] > fitting[0].plan.throws + 1):
            return fitting, concurrent and not fitting
        trial = Trial(evidence, heapq.heappop(queue)[2])
        again = False
        try:
            if run(trial).result.stopped:
                raise _Undecidable
            _check_ending(trial)
            trial.check_prints()
            if not (again := _would_improve(trial)):
                fitting.append(trial)
        except Restart:
            again = True
        except Mismatch:
            concurrent |= trial.printed_in_task
        if trial.overlapped and first.ordered:
            return [], True
        if evidence.budget.ends_the_search:
            break
        for plan in [*trial.alternatives, *([trial.next_plan()] if again else [])]:
            heapq.heappush(queue, (plan.throws, -next(serial), plan))
    raise _Undecidable


def _would_improve(trial: Trial) -> bool:
    """Whether evaluating again, with what the prints revealed, could give another result."""
    return bool(trial.learned) and bool(
        trial.choices
        or trial.stored
        or any(attempt.reach is Reach.POSSIBLE or not is_known(attempt.arguments) for attempt in trial.attempts)
    )


def _without_guesses(evidence: Evidence) -> Trial:
    plan = Plan(guesses=False)
    for _ in range(_ENOUGH_TRIALS):
        trial = Trial(evidence, plan)
        try:
            if not run(trial).result.stopped:
                trial.check_prints()
        except Mismatch:
            break
        if trial.overlapped and plan.ordered:
            plan = Plan(guesses=False, ordered=False)
        elif trial.result.stopped or not _would_improve(trial):
            return trial
        else:
            plan = trial.next_plan()
    return run(Trial(evidence, replace(plan, facts={}, reads_prints=False)))


def _check_ending(trial: Trial) -> None:
    error, thrown = trial.evidence.error, trial.result.thrown
    if error is None or thrown is None:
        if error is not None or (thrown and trial.evidence.finished):
            raise Mismatch
        return
    if attempt := _thrower(trial, thrown.value):
        if not _could_say(attempt, error):
            raise Mismatch
        trial.facts[attempt.key, "error"] = error
    elif error and (facts := explain(_message(thrown.value), _STACK.sub("", error))) is not None:
        trial.learn(facts)
    elif error:
        raise Mismatch


def _message(thrown: Value) -> str | Unknown:
    """Codex reports the `stack` of whatever has one, which a script can set."""
    return Unknown(kind="string") if isinstance(thrown, dict) and "stack" in thrown else to_text(thrown)


def _thrower(trial: Trial, reason: Value) -> Attempt | None:
    label = reason.label if isinstance(reason, Unknown) else None
    return next((attempt for attempt in trial.attempts if label == (attempt.key, "error")), None)


def _could_say(attempt: Attempt, error: str) -> bool:
    if named := _TOOL_IN_ERROR.match(error):
        return attempt.tool == (named[1] or "apply_patch") or ("patch" in named[0] and _may_hold_patch(attempt))
    if "cannot ask for escalated permissions" in error[:200] and isinstance(attempt.arguments, dict):
        return "sandbox_permissions" in attempt.arguments
    return not _LANGUAGE_ERROR.match(error)


def _may_hold_patch(attempt: Attempt) -> bool:
    """Codex treats a command that only calls `apply_patch` as the patch itself."""
    command = attempt.command
    return attempt.tool in COMMAND_KEYS and (not isinstance(command, str) or "*** Begin Patch" in command)


def _likeliest(evidence: Evidence, trials: list[Trial]) -> list[Trial]:
    """Keep the runs that account for the most records, and whose failed command is the one that the error quotes.

    A quotation tells which call failed, but not that one did: a script or a command may have written it.
    """
    if len(trials) == 1:
        return trials
    commands_recorded = any(record.tool in COMMAND_KEYS for record in evidence.recorded)

    def doubt(trial: Trial) -> tuple[int, int, int]:
        unrecorded = sum(a.tool in COMMAND_KEYS and not (a.record or a.threw) for a in trial.attempts)
        quoted = sum(_quoted_length(a, trial.facts.get((a.key, "error"))) for a in trial.attempts if a.threw)
        return len(trial.unused_records), -quoted, unrecorded if commands_recorded and evidence.error else 0

    least = min(map(doubt, trials))
    throws = min(_failed_calls(trial) for trial in trials if doubt(trial) == least)

    def is_simpler(trial: Trial) -> bool:
        unused, _, unrecorded = doubt(trial)
        return _failed_calls(trial) < throws and (unused, unrecorded) <= (least[0], least[2])

    return [trial for trial in trials if doubt(trial) == least or is_simpler(trial)]


def _failed_calls(trial: Trial) -> int:
    return sum(attempt.threw for attempt in trial.attempts)


def _quoted_length(attempt: Attempt, error: Value) -> int:
    """How much of the error is this call's command. Layers of quoting are ignored."""
    if not isinstance(attempt.command, str) or not isinstance(error, str):
        return 0
    command = _NOT_ALPHANUMERIC.sub("", attempt.command.replace("\n", "\\n"))
    quotation = error[error.find("`") + 1 : max(0, error.rfind("`"))].partition("` rejected")[0]
    ends = (_NOT_ALPHANUMERIC.sub("", part) for part in (quotation, quotation.partition("`: ")[0]))
    return len(command) if any(text.endswith(command) for text in ends) else 0
