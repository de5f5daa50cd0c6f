"""A bounded abstract evaluator for JavaScript. It executes nothing: every effect is a call into a `Host`.

    class Files(Host):
        def module(self, run, name):
            return HostObject({"rmSync": self.remove}) if name == "fs" else super().module(run, name)

        def remove(self, run, path=UNDEFINED, *_):
            print(path, run.reach)
            return UNDEFINED

    evaluate('for (const f of ["a", "b"]) require("fs").rmSync(f + ".log")', Files())

Values
    `str`, `int`, `float`, `bool`, `None` (null), `UNDEFINED`, `list` and `dict` are themselves. A function is any
    callable `(run: Machine, *arguments) -> Value`, and must accept any number of arguments. A `HostObject` is an
    object whose unlisted members are unknown. A `Promise` is settled when it is made.

Unknown values
    `Unknown(origins)` is a value like any other, and all that is computed from it carries its origins (`origins_of`).
    A string that is known in part keeps its `pieces`, and `describe()` spells it out. A list may hold `Perhaps(item)`
    for an element that may be absent, and a dict may hold `OTHER_KEYS` for properties of unknown name. `is_known`
    says whether a value is free of all three. A `label` names one exact value, so that the host can recognise it, or
    a property or test of it, when it comes back.

Inside a host's function
    `run.reach` says whether the call is certain or only possible, and `run.sites[-1]` is its syntax. `run.call` calls
    back into the script, `run.perhaps` does so under doubt, and `run.text` is `String(value)`. Call `run.change`
    before altering a list or dict. Raise `Throw` (or `error(name, message)`) for an exception, call `run.may_throw`
    for one that may happen, and raise `Exit` to end the script. `run.note` states a problem and goes on.

Branches
    Where a condition is unknown and `Host.decide` has no answer, both branches are followed and their states merged.
    A loop of unknown length is followed once or twice. Asynchronous code runs to its end where it is started, so the
    order of effects is not to be trusted while `run.concurrent` is true.

Limits
    Source size, nesting, steps, call depth and the size of values are bounded. Passing a bound, invalid syntax, a
    class, a generator or an accessor stops the evaluation with a stated problem. Regular expressions run on RE2; one
    that needs look-around or a back-reference gives an unknown result.
"""

from parsers.languages.javascript.expressions import Scope
from parsers.languages.javascript.host import Host
from parsers.languages.javascript.library.json import stringify
from parsers.languages.javascript.machine import MAX_STEPS, Machine, Reach
from parsers.languages.javascript.operators import NOT
from parsers.languages.javascript.signals import Exit, Signal, Throw, error
from parsers.languages.javascript.statements import Interpreter
from parsers.languages.javascript.syntax import Node, Program, parse
from parsers.languages.javascript.values import (
    OTHER_KEYS,
    UNDEFINED,
    ErrorObject,
    HostObject,
    Label,
    NotUnderstood,
    PastLimit,
    Perhaps,
    Promise,
    Unknown,
    Value,
    concatenate,
    is_known,
    origins_of,
    to_text,
    truth,
)
from parsers.light import light_by_name

__all__ = [
    "MAX_STEPS",
    "NOT",
    "OTHER_KEYS",
    "UNDEFINED",
    "ErrorObject",
    "Exit",
    "Host",
    "HostObject",
    "Label",
    "Machine",
    "Node",
    "NotUnderstood",
    "PastLimit",
    "Perhaps",
    "Program",
    "Promise",
    "Reach",
    "Result",
    "Throw",
    "Unknown",
    "Value",
    "concatenate",
    "error",
    "evaluate",
    "is_known",
    "origins_of",
    "parse",
    "stringify",
    "to_text",
    "truth",
]


@light_by_name
class Result:
    problems: tuple[str, ...] = ()  # each completes the sentence "The script ..."
    stopped: bool = False  # the last problem ended the evaluation, so later effects are missing
    past_limit: bool = False  # and that problem is a limit
    thrown: Throw | None = None  # the exception that ended the script
    skipped: bool = False  # some code may have been passed over
    steps: int = 0


def evaluate(script: str | Program, host: Host, steps: int = MAX_STEPS) -> Result:
    run = Interpreter(host, steps)
    thrown, stop, past_limit = None, [], False
    try:
        program = parse(script) if isinstance(script, str) else script
        if not program.valid:
            raise NotUnderstood("is not valid JavaScript")
        run.evaluate(program.root, Scope())
    except Signal as signal:
        thrown = signal if isinstance(signal, Throw) and not run.escapes else None
    except NotUnderstood as problem:
        stop, past_limit = [str(problem)], isinstance(problem, PastLimit)
    except RecursionError:
        stop, past_limit = ["is nested too deeply"], True
    return Result(
        problems=(*run.problems, *stop),
        stopped=bool(stop),
        past_limit=past_limit,
        thrown=thrown,
        skipped=run.skipped,
        steps=steps - run.steps_left,
    )
