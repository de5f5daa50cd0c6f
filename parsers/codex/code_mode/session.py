"""The scripts of one session."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from parsers.codex.code_mode.budget import RESERVE, Budget
from parsers.codex.code_mode.forgery import means_of_forgery
from parsers.codex.code_mode.printed import Mismatch
from parsers.codex.code_mode.records import Evaluation, Evidence, RecordedResult
from parsers.codex.code_mode.search import could_throw_the_error, explanations, run
from parsers.codex.code_mode.sites import call_sites
from parsers.codex.code_mode.trial import Restart, Trial
from parsers.codex.code_mode.verdict import conclude
from parsers.languages.javascript import NotUnderstood, PastLimit, Unknown, Value, parse
from parsers.records import Progress

_CATCHES = re.compile(r"\bcatch\s*[({]|\.(?:allSettled|any|race|then)\s*\(|\bfinally\s*\{")


class CodeMode:
    """Evaluates the scripts of one session, in order, and keeps the values that they `store`."""

    def __init__(self) -> None:
        self._stored: dict[str, Value] = {}
        self._reserve = RESERVE

    def evaluate(
        self,
        script: str,
        printed: Sequence[str] | None,
        error: str | None,
        finished: bool,
        recorded: Sequence[RecordedResult] = (),
    ) -> Evaluation:
        """`printed` holds the script's text items, or None if it has no result; `error` is what ended it."""
        try:
            program = parse(script)
        except NotUnderstood as problem:
            self._forget()
            sites = tuple(call_sites(script, None, Progress.MAY_HAVE_STARTED))
            return Evaluation(sites, f"The script {problem}.", isinstance(problem, PastLimit))
        evidence = Evidence(
            script=script,
            program=program,
            printed=printed,
            error=error,
            finished=printed is not None and (finished or error is not None),
            recorded=recorded,
            stored=self._stored,
            catches=bool(_CATCHES.search(script)),
            budget=Budget(len(script), len(recorded) + len(printed or ()), self._reserve),
        )
        forgery = means_of_forgery(script, program) if program.valid else None
        if _is_compile_error(error) and not printed and not recorded and not forgery:
            if not program.valid or not could_throw_the_error(evidence):
                return Evaluation(tuple(call_sites(script, program, Progress.NOT_STARTED)))
            forgery = "may itself have thrown what reads like an error of syntax"
        if forgery:
            evidence = replace(evidence, printed=None, error=None, finished=False)
        trials = explanations(evidence)
        first = trials[0]
        calls = conclude(trials, _survey(first))
        self._reserve = evidence.budget.reserve_left()
        self._keep_stored(trials)
        if first.result.stopped:
            self._forget()
            reached = {attempt.chain[-1][0] for attempt in first.attempts if attempt.chain}
            calls += call_sites(script, program, Progress.MAY_HAVE_STARTED, reached)
        problems = dict.fromkeys(problem for trial in trials for problem in trial.result.problems)
        if forgery:
            problems[f"{forgery}, so its result was not relied on"] = None
        if not first.plan.reads_prints:
            problems["printed something that its text does not explain"] = None
        if not problems and not all(call.arguments_known for call in calls):
            problems["computes an argument from a value that the log does not hold"] = None
        said = f"The script {'; it '.join(list(problems)[-3:])}." if problems else None
        return Evaluation(tuple(calls), said, first.result.past_limit)

    def _keep_stored(self, trials: list[Trial]) -> None:
        sure = trials[0].evidence.finished and (trials[0].plan.guesses or trials[0].evidence.error is None)
        for key in {key for trial in trials for key in trial.stored}:
            values = [trial.stored.get(key, Unknown()) for trial in trials]
            self._stored[key] = values[0] if sure and all(value == values[0] for value in values[1:]) else Unknown()

    def _forget(self) -> None:
        """After a script that may have stored anything."""
        self._stored.clear()


def _is_compile_error(error: str | None) -> bool:
    return error is not None and error.startswith("SyntaxError") and "JSON" not in error and "\n    at " not in error


def _survey(trial: Trial) -> Trial:
    """The same run, with a visit to the code that it passed over."""
    if trial.result.skipped and not trial.result.stopped:
        with suppress(Mismatch, Restart):
            plan = replace(trial.plan, choices=trial.choices)
            return run(Trial(trial.evidence, plan, visits_unreached=True))
    return trial
