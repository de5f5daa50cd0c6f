"""Giving a command's arguments to its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from forensics.replay.powershell.invocation import Cmdlet
from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.values import Table, Value, items, truth
from forensics.world.values import unknown

COMMON = Cmdlet(
    lambda call: None,
    named="""ErrorAction|ea WarningAction|wa InformationAction|infa ProgressAction|proga ErrorVariable|ev
        WarningVariable|wv InformationVariable|iv OutVariable|ov OutBuffer|ob PipelineVariable|pv""",
    switches="Verbose|vb Debug|db WhatIf|wi Confirm|cf",
)


class BindingError(ScriptError):
    def __init__(self, message: str, word: str) -> None:
        super().__init__(message)
        self.word = word  # which PowerShell's own message would hold


@dataclass(frozen=True, slots=True)
class Argument:
    value: Value = None
    option: str = ""  # with its dash
    attached: bool = False  # the option has its value: `-Confirm:$false`
    verbatim: bool = False  # what follows `--%`
    spelling: str = ""  # of a bare word, an option or a list

    def words(self) -> list[Value]:
        """As `$args` holds it."""
        return [self.option + ":", self.value] if self.attached else [self.option or self.value]


@dataclass(frozen=True, slots=True)
class Declared:
    name: str
    spellings: tuple[str, ...]  # in lower case
    switch: bool = False
    positional: bool = False
    remaining: bool = False
    common: bool = False


@cache
def declared_by(cmdlet: Cmdlet) -> tuple[Declared, ...]:
    found = []
    for kind, text in enumerate([cmdlet.positional, cmdlet.named, cmdlet.switches]):
        for entry in text.split():
            names = entry.removesuffix("...").split("|")
            spellings = tuple(map(str.lower, names))
            found.append(Declared(names[0], spellings, kind == 2, kind == 0, entry.endswith("..."), cmdlet is COMMON))
    return (*found, *(() if cmdlet is COMMON else declared_by(COMMON)))


def bind(declared: Sequence[Declared], arguments: Sequence[Argument], *, strict: bool) -> tuple[Table, list[Value]]:
    """The parameters' values and, unless it is `strict`, the arguments that none of them took."""
    bound, loose, waiting, ended = Table(), list[tuple[Value, bool]](), list(reversed(arguments)), False
    while waiting:
        argument = waiting.pop()
        if argument.spelling == "--" and not ended:
            ended = True
        elif ended or not argument.option:
            loose += [(word, True) for word in argument.words()]
        elif (parameter := _named(declared, argument.option[1:])) is None:
            if strict and not any(each.name == "*" for each in declared):
                raise BindingError("A parameter cannot be found that matches the name.", argument.option[1:])
            loose += [(word, strict) for word in argument.words()]
        elif parameter.switch:
            answer = truth(argument.value) if argument.attached else True
            bound[parameter.name] = unknown("a condition") if answer is None else answer
        elif argument.attached:
            bound[parameter.name] = argument.value
        elif not waiting or (waiting[-1].option and _named(declared, waiting[-1].option[1:])):
            raise BindingError("Missing an argument for a parameter.", parameter.name)
        else:
            bound[parameter.name] = waiting.pop().words()[0]
    free = [each for each in declared if each.positional and each.name not in bound]
    free = [each for each in free if each.name != "Path" or "LiteralPath" not in bound]
    rest: list[Value] = []
    for at, (value, has_position) in enumerate(loose):
        if has_position and free and free[0].remaining:
            bound[free[0].name] = [x for each, _ in loose[at:] for x in items(each)] if loose[at + 1 :] else value
            break
        if has_position and free:
            bound[free.pop(0).name] = value
        elif strict:
            raise BindingError("A positional parameter cannot be found.", "ositional")
        else:
            rest.append(value)
    return bound, rest


def _named(declared: Sequence[Declared], word: str) -> Declared | None:
    key = word.lower()
    fitting = [each for each in declared if key in each.spellings][:1]
    fitting = fitting or [each for each in declared if any(name.startswith(key) for name in each.spellings)]
    # A command's own parameter wins over a common one.
    fitting = [each for each in fitting if not each.common] or fitting
    if fitting[1:]:
        raise BindingError("The parameter name is ambiguous.", word)
    return fitting[0] if fitting else None
