"""One way that a script could have run: the host that stands in for Codex's tools and checks each print."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial

from parsers.codex.code_mode.printed import NUMBER_FIELDS, Facts, Mismatch, explain
from parsers.codex.code_mode.records import Evidence, RecordedResult
from parsers.codex.framing import is_cut
from parsers.languages.javascript import (
    NOT,
    UNDEFINED,
    Exit,
    Host,
    HostObject,
    Label,
    Machine,
    Node,
    Promise,
    Reach,
    Result,
    Unknown,
    Value,
    stringify,
)
from parsers.light import light_by_name

COMMAND_KEYS = {"exec_command": "cmd", "shell_command": "command", "shell": "command"}
PROCESS_TOOLS = ("exec_command", "write_stdin")
_STEPS_PER_CALL = 100  # each call is then replayed as a command
_THROWS = "throws"
_UNLABELLED = "condition"
_SILENT = ("audio", "generatedImage", "image", "notify", "yield_control")
_FRAME = re.compile(r"\n +at [^\n]{0,200}?\.m?js:(\d{1,9}):")
_CUT_SCRIPT_OUTPUT = re.compile(r"(?:Warning: truncated output[^\n]*\n|Total output lines: \d+\n)+\n?")


class Restart(Exception):
    """A print has revealed a value that the trial was about to guess."""


@light_by_name
class Plan:
    choices: dict[Label, bool] = field(default_factory=dict)
    facts: Facts = field(default_factory=dict)  # by label; the label of a call's result starts with the call's key
    guesses: bool = True  # take one branch of each unknown condition, rather than both
    reads_prints: bool = True
    ordered: bool = True  # prints were made in the order of evaluation
    trusts_records: bool = True  # the script was given exactly what the rollout recorded

    @property
    def throws(self) -> int:
        return sum(taken for key, taken in self.choices.items() if key[0] == _THROWS)


@dataclass(slots=True, eq=False, kw_only=True)
class Attempt:
    """A call of a tool, as one trial saw it."""

    key: Hashable
    chain: tuple[tuple[int, int], ...]  # where it was called, and where the functions around it were
    tool: str | Unknown
    arguments: Value
    reach: Reach
    after_throw: bool
    promises: tuple[Promise, ...] = ()  # its own, and those of the tasks around it
    record: RecordedResult | None = None
    threw: bool = False
    returned: bool = False  # later evidence shows that the script got past it

    @property
    def command(self) -> Value:
        if isinstance(self.arguments, dict) and self.tool in COMMAND_KEYS:
            return self.arguments.get(COMMAND_KEYS[self.tool])
        return None


class Trial(Host):
    def __init__(self, evidence: Evidence, plan: Plan, visits_unreached: bool = False) -> None:
        self.evidence, self.plan, self.visits_unreached = evidence, plan, visits_unreached
        self.result = Result()
        self.facts = dict(plan.facts)
        self.choices = dict(plan.choices)
        self.alternatives: list[Plan] = []
        self.attempts: list[Attempt] = []
        self.stored: dict[str, Value] = {}
        self.unused_records = list(evidence.recorded)
        self.unread = list(evidence.printed or ())
        self.learned: set[Hashable] = set()  # the calls of which a print has revealed something new
        self.overlapped = False  # concurrent tasks printed, so their order cannot be relied on
        self.printed_in_task = False
        self._machine: Machine | None = None
        self._ordered = plan.ordered
        self._prints: list[str | Unknown] = []
        self._prints_counted = True
        self._unconfirmed: list[Attempt] = []
        self._visits: Counter[Hashable] = Counter()
        # Codex joins the prints of a script into one when it cuts them.
        self._cut = any(_CUT_SCRIPT_OUTPUT.match(text) or text.startswith("[omitted ") for text in self.unread)

    @property
    def steps(self) -> int:
        machine = self._machine  # a trial that was broken off has no result
        return self.result.steps or (machine.most_steps - machine.steps_left if machine else 0)

    def next_plan(self) -> Plan:
        """The same run, knowing from the start what this trial has learned. That renumbers unlabelled conditions."""
        choices = {key: taken for key, taken in self.choices.items() if key[0] != _UNLABELLED}
        return replace(self.plan, choices=choices, facts=self.facts)

    def lookup(self, name: str) -> Value:
        match name:
            case "tools":
                return HostObject(missing=lambda tool: partial(self._call_tool, tool))
            case "text":
                return self._print
            case "store":
                return self._store
            case "load":
                return self._load
            case "exit":
                return _exit
            case "ALL_TOOLS":
                return Unknown(kind="object")
            case "globalThis":
                return HostObject(missing=lambda key: (isinstance(key, str) and self.lookup(key)) or Unknown())
        return (lambda run, *_: UNDEFINED) if name in _SILENT else None

    def recall(self, label: Label) -> Value:
        return self.facts.get(label)

    def decide(self, run: Machine, condition: Unknown) -> bool | None:
        if not self.plan.guesses:
            return None
        self._machine = run
        if condition.origins & self.learned:
            raise Restart
        if (label := condition.label) is None:
            return self._choose(self._numbered(_UNLABELLED))
        negated = False
        while label[-1] == NOT:
            label, negated = label[:-1], not negated
        taken = self._choose(label)
        match label:
            case (call, "exit_code", ("===" | "==", "number", code)) if taken:
                self.learn({(call, "exit_code"): code})
        return taken != negated

    def fails(self, run: Machine, node: Node) -> bool:
        if not self.plan.guesses:
            return False
        self._machine = run
        parses = node.text.startswith("JSON.parse") and bool(run.sites) and run.sites[-1] is node
        name = "SyntaxError" if parses else "ReferenceError" if node.type == "identifier" else "TypeError"
        error = self.evidence.error or ""
        frame = _FRAME.search(error)
        # A first line of options may have been taken off before the script ran.
        first = node.line - self.evidence.script.lstrip().startswith("// @exec")
        is_here = not frame or first <= int(frame[1]) <= node.line + node.text.count("\n")
        if (error.startswith(name) and is_here) or (self.evidence.catches and name != "TypeError"):
            return self._choose((_THROWS, self._numbered((node.start, node.end))))
        return False

    def _numbered(self, place: Hashable) -> Label:
        self._visits[place] += 1
        return place, self._visits[place]

    def _choose(self, key: Label) -> bool:
        if key not in self.choices:
            self.alternatives.append(replace(self.plan, choices=self.choices | {key: True}, facts=dict(self.facts)))
            self.choices[key] = False
        return self.choices[key]

    def _call_tool(self, tool: str | Unknown, run: Machine, arguments: Value = UNDEFINED, *_: Value) -> Promise:
        self._machine = run
        run.spend(_STEPS_PER_CALL)
        run.known(arguments)
        if isinstance(tool, Unknown):
            run.note("calls a tool whose name it computes")
        chain = tuple((site.start, site.end) for site in run.sites)
        attempt = Attempt(
            key=self._numbered((chain, run.reach is Reach.NEVER)),
            chain=chain,
            tool=tool,
            arguments=dict(arguments) if isinstance(arguments, dict) else arguments,
            reach=run.reach,
            after_throw=run.after_throw,
        )
        self.attempts.append(attempt)
        if run.reach is Reach.NEVER:
            return Promise(Unknown())
        self._find_record(attempt)
        promise = Promise(self._result(attempt))
        if self._could_throw(attempt):
            reason = self._part(attempt, "error")
            if not self.plan.guesses or run.reach is Reach.POSSIBLE:
                promise.may_reject = Unknown() if self.evidence.catches else None
            elif self._choose((_THROWS, attempt.key)):
                attempt.threw, promise = True, Promise(reason, rejected=True)
        attempt.promises = (promise, *run.tasks)
        self._unconfirmed.append(attempt)
        return promise

    def _could_throw(self, attempt: Attempt) -> bool:
        code = attempt.record.exit_code if attempt.record else None
        if code is not None and (code == 0 or (code > 0 and attempt.tool in PROCESS_TOOLS)):
            return False
        return self.evidence.catches or (self.evidence.error is not None and not any(a.threw for a in self.attempts))

    def _find_record(self, attempt: Attempt) -> None:
        attempt.record = next((record for record in self.unused_records if self._is_record_of(attempt, record)), None)
        if attempt.record:
            self.unused_records.remove(attempt.record)
            if isinstance(attempt.command, Unknown):
                attempt.arguments[COMMAND_KEYS[str(attempt.tool)]] = attempt.record.command
            if attempt.reach is Reach.CERTAIN:
                self._confirm()

    def _is_record_of(self, attempt: Attempt, record: RecordedResult) -> bool:
        if attempt.tool not in COMMAND_KEYS or record.tool not in COMMAND_KEYS or record.command is None:
            return attempt.tool == record.tool
        if isinstance(attempt.command, Unknown):
            # A command that is spelt out in the script belongs to another call.
            spelt_out = any(f"{quote}{record.command}{quote}" in self.evidence.script for quote in "\"'`")
            return not spelt_out and explain(attempt.command, record.command) is not None
        return bool(attempt.command == record.command)

    def _part(self, attempt: Attempt, name: str, kind: str | None = None) -> Value:
        known = self.facts.get((attempt.key, name))
        return Unknown(frozenset({attempt.key}), kind, (attempt.key, name)) if known is None else known

    def _result(self, attempt: Attempt) -> Value:
        if attempt.tool == "apply_patch":
            return {}
        if attempt.tool not in PROCESS_TOOLS:
            return self._part(attempt, "result", "string" if attempt.tool in COMMAND_KEYS else None)
        result = {name: self._part(attempt, name) for name in ("chunk_id", *(name for (name,) in NUMBER_FIELDS))}
        result["output"] = self._part(attempt, "output", "string")
        if (record := attempt.record) and self.plan.trusts_records and not self._may_be_typed_into(attempt):
            if record.exit_code is not None:
                result["exit_code"] = record.exit_code
            if record.output is not None and not is_cut(record.output):
                result["output"] = record.output
        if isinstance(result["exit_code"], int):
            result["session_id"] = UNDEFINED
        return result

    def _may_be_typed_into(self, attempt: Attempt) -> bool:
        """Its record shows how it ended, but the script was handed a process that was still running."""
        has_terminal = isinstance(attempt.arguments, dict) and attempt.arguments.get("tty") is True
        return has_terminal and "write_stdin" in self.evidence.script

    def _confirm(self) -> None:
        for attempt in self._unconfirmed:
            attempt.returned = attempt.promises[0].awaited and attempt.reach is Reach.CERTAIN
        self._unconfirmed = [attempt for attempt in self._unconfirmed if not attempt.promises[0].awaited]

    def _print(self, run: Machine, value: Value = UNDEFINED, *_: Value) -> Value:
        self._machine = run
        if run.reach is Reach.NEVER or not self.plan.reads_prints or self.evidence.printed is None:
            return UNDEFINED
        if run.reach is Reach.POSSIBLE:
            self._ordered = self._prints_counted = False
            return UNDEFINED
        self.printed_in_task |= bool(run.tasks)
        self.overlapped |= run.concurrent and bool(self._prints)
        expected = run.text(stringify(run, value) if isinstance(value, list | dict) else value)
        self._prints.append(expected)
        if not self._cut and (self.unread or self.evidence.finished):
            self._read(run, expected)
        return UNDEFINED

    def _read(self, run: Machine, expected: str | Unknown) -> None:
        candidates = self.unread[:1] if self._ordered else self.unread
        fits = {text: facts for text in candidates if (facts := explain(expected, run.charge(text))) is not None}
        run.spend(len(candidates))
        if not fits and (self._ordered or self.evidence.finished):
            raise Mismatch
        if len(fits) == 1 and (self._ordered or self.evidence.finished):
            text, facts = fits.popitem()
            self.unread.remove(text)
            self.learn(facts)
            self._confirm()

    def learn(self, facts: Facts) -> None:
        for label, value in facts.items():
            if self.facts.get(label) is None:
                self.facts[label] = value
                self.learned.add(label[0])
            elif self.facts[label] != value:
                raise Mismatch

    def check_prints(self) -> None:
        """At the end: everything that was printed must be accounted for."""
        printed = self.evidence.printed
        if printed is None or not self.plan.reads_prints or not self._prints_counted:
            return
        if not self._cut:
            if len(self._prints) < len(printed) or (self.evidence.finished and len(self._prints) > len(printed)):
                raise Mismatch
        elif len(self._prints) == len(printed) > 1 and self._ordered:  # only the output of a command was cut
            for expected, text in zip(self._prints, printed, strict=True):
                if (facts := explain(expected, text)) is None:
                    raise Mismatch
                self.learn(facts)
        elif len(self._prints) == len(printed) == 1:
            self.learn(explain(self._prints[0], _CUT_SCRIPT_OUTPUT.sub("", printed[0], count=1)) or {})

    def _store(self, run: Machine, key: Value = UNDEFINED, value: Value = UNDEFINED, *_: Value) -> Value:
        run.change(self.stored)
        if isinstance(name := run.text(key), str):
            self.stored[name] = _detached(run, value)
        else:
            self.stored |= dict.fromkeys({*self.evidence.stored, *self.stored}, Unknown())
        return UNDEFINED

    def _load(self, run: Machine, key: Value = UNDEFINED, *_: Value) -> Value:
        """A key that was not seen being stored is unknown: the log may begin after that."""
        name = run.text(key)
        if isinstance(name, Unknown):
            return Unknown()
        value = self.stored.get(name, self.evidence.stored.get(name, Unknown()))
        return _detached(run, value)


def _detached(run: Machine, value: Value) -> Value:
    """A copy for another script, in which the labels of this one mean nothing."""

    def copy(item: Value) -> Value:
        if isinstance(item, Unknown):
            return Unknown(kind=item.kind, pieces=tuple(map(copy, item.pieces)), source=item.source)
        if isinstance(item, dict):
            return {key: copy(inner) for key, inner in item.items()}
        return [copy(inner) for inner in item] if isinstance(item, list) else item

    run.known(value)
    return copy(value)


def _exit(run: Machine, *_: Value) -> Value:
    raise Exit
