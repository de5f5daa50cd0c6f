"""The running Node process, as its modules share it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from forensics.replay import environment
from forensics.replay.process import Process
from forensics.replay.programs.node.traces import file_errors
from forensics.replay.programs.node.values import Foreign, callback_in, from_script, to_script
from forensics.replay.streams import Errors
from forensics.replay.uncertainty import perhaps_if
from forensics.world.values import unknown
from parsers.languages import javascript as js
from parsers.languages.javascript import (
    OTHER_KEYS,
    UNDEFINED,
    HostObject,
    Machine,
    Promise,
    Reach,
    Throw,
    Unknown,
    Value,
)

Function = Callable[..., Value]


class Environment(dict[str, Value]):
    """`process.env`. A variable that the script has not set is looked up when it is asked for."""

    def __init__(self, process: Process) -> None:
        super().__init__()
        self._process, self._sourced = process, ""
        self.add({environment.SOURCED: None, **process.context.env})

    def add(self, variables: Mapping[str, str | None]) -> None:
        self._sourced += variables.get(environment.SOURCED) or ""
        self.update({name: to_script(text) for name, text in variables.items() if text is not None and name[0] != "="})
        rest = environment.listing(self._hidden).strip()
        if rest:
            self[OTHER_KEYS] = to_script(rest)

    @property
    def _hidden(self) -> dict[str, str | None]:
        unset = {name: text for name, text in self._process.context.env.items() if text is None or name[0] == "="}
        return {**unset, environment.SOURCED: self._sourced}

    def get(self, key: str, default: Value = None) -> Value:
        if key in self or key == OTHER_KEYS:
            return super().get(key, default)
        text = environment.look_up(self._process.run, self._hidden, key)
        return UNDEFINED if text is None else to_script(text, kind=None)

    def for_child(self, given: Value = None) -> dict[str, str | None]:
        variables = given if isinstance(given, dict) else self
        own = {name: from_script(value) for name, value in variables.items() if name != OTHER_KEYS}
        return {**self._hidden, **own}


class Runtime:
    def __init__(self, process: Process) -> None:
        self.process, self.cwd, self.env = process, process.cwd, Environment(process)
        self.complaints = file_errors(process.output)
        self.unmodelled: list[str] = []  # what was handed to code that is not modelled
        self.handles_rejections = False
        self.said_to_fail = False  # an operation met an error that the output holds

    def may_catch(self, run: Machine) -> bool:
        """A promise is settled as it is made, before it can be told who will handle its rejection."""
        return bool(run.guards or (run.tasks and self.handles_rejections))

    @contextmanager
    def acting(self, run: Machine) -> Iterator[Process]:
        """A process for one operation. Where the script may catch an error, the output need not show it."""
        outer = self.process
        context = outer.child_context(cwd=self.cwd)
        if context.errors is Errors.SHOWN and self.may_catch(run):
            context = replace(context, errors=Errors.FILTERED)
        process = Process(outer.run, context, outer.name)
        process.complaints = self.complaints
        outer.run.step()
        with perhaps_if(outer.run, run.reach is not Reach.CERTAIN):
            yield process

    def print(self, run: Machine, text: str) -> None:
        sure = run.reach is Reach.CERTAIN
        self.process.print(text if sure else unknown("what the script may have printed", text))

    def module(self, name: str, members: Mapping[str, Value]) -> HostObject:
        """Calling any other member makes the script opaque."""
        return HostObject(dict(members), missing=lambda key: foreign(name))


def foreign(name: str) -> Unknown:
    return Unknown(frozenset({Foreign(name)}))


def nothing(run: Machine, *_: Value) -> Value:
    return UNDEFINED


def promised(function: Function) -> Function:
    return lambda run, *arguments: _settled(run, partial(function, run, *arguments))


def _settled(run: Machine, action: Callable[[], Value]) -> Promise:
    promise = run.task(action)
    promise.awaited = True
    return promise


def with_callback(function: Function) -> Function:
    def call(run: Machine, *arguments: Value) -> Value:
        callback = callback_in(arguments)

        def guarded() -> Value:
            run.guards += 1  # until the task ends: its error goes to the callback
            return function(run, *arguments[: -1 if callback else None])

        outcome = _settled(run, guarded)
        if callback and outcome.rejected:
            run.call(callback, outcome.value)
        elif callback:
            run.call(callback, outcome.may_reject, outcome.value)
        return UNDEFINED

    return call


def failure(code: str) -> Throw:
    return Throw(js.ErrorObject(name="Error", code=code, message=Unknown(kind="string")))


def stream(content: Value) -> dict[str, Value]:
    """A readable stream, all of which is there at once."""

    def pipe(run: Machine, target: Value = UNDEFINED, *_: Value) -> Value:
        run.call(target.get("end", Unknown()) if isinstance(target, dict) else target, content)
        return target

    def on(run: Machine, event: Value = UNDEFINED, callback: Value = None, *_: Value) -> Value:
        if event in ("data", "end", "close") and callable(callback):
            run.call(callback, *[content] * (event == "data"))
        return own

    own = {"content": content, "pipe": pipe, "on": on, "once": on, "setEncoding": nothing, "resume": nothing}
    return own
