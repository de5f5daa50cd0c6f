"""The static members of .NET's types. Those that only compute are here; the rest are with the cmdlets."""

import math
import re
from collections.abc import Callable, Mapping

from forensics.replay.powershell import casts, members, operators, patterns
from forensics.replay.powershell.cmdlets import (
    archives,
    dotnet_files,
    dotnet_text,
    http_client,
    web,
)
from forensics.replay.powershell.cmdlets.failures import heeding_exceptions
from forensics.replay.powershell.invocation import StaticMember
from forensics.replay.powershell.parsing import parse_block
from forensics.replay.powershell.rendering import write_text
from forensics.replay.powershell.shell import Shell
from forensics.replay.powershell.values import Table, Value, derived, items, record, to_number, to_text, truth
from forensics.world.values import is_known

# By type and member, in lower case and without `System.`: ("io.file", "delete"). A constructor is `new`.
STATIC_MEMBERS: Mapping[tuple[str, str], StaticMember] = {
    **{key: heeding_exceptions(key[1], member) for key, member in {**archives.MEMBERS, **dotnet_files.MEMBERS}.items()},
    **dotnet_text.MEMBERS,
    **http_client.MEMBERS,
    **web.MEMBERS,
}
_PURE_TYPE = re.compile(
    r"string|char|math|regex|guid|date\w+|timespan|timezoneinfo|u?int\d*|long|double|bool|byte\[?\]?|uri|version|array"
    r"|enum|console|convert|bitconverter|io\.path|random|(?:text|security|globalization|collections|threading)\..*"
    r"|net\.(?:servicepointmanager|webutility)|web\.httputility|diagnostics\.stopwatch|management\.automation\.language.*"
)
_ENUMERATION = re.compile(r".*(?:comparison|options?|attributes|mode|access|share|target|folder|level|type|color)")
_MATH: Mapping[str, Callable[..., int | float]] = {
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "abs": lambda number, *_: abs(number),
    "floor": lambda number, *_: math.floor(number),
    "ceiling": lambda number, *_: math.ceil(number),
    "round": lambda number, digits=0, *_: round(number, min(abs(int(digits)), 15)),
}


def static(shell: Shell, owner: str, name: str, arguments: list[Value] | None) -> Value:
    """`arguments` is None for a property."""
    owner, key = owner.lower().removeprefix("system."), name.lower()
    # A script may have shortened the name with `using namespace`.
    if member := STATIC_MEMBERS.get((owner, key)) or STATIC_MEMBERS.get((f"io.{owner}", key)):
        return members.invoke(shell, name, member, arguments or [])
    if arguments is None:
        if _ENUMERATION.fullmatch(owner):
            return name
        return "" if (owner, key) == ("string", "empty") else derived(f"[{owner}]::{name}")
    first, second, third, *_ = [*arguments, None, None, None]
    text = to_text(first)
    match owner.removeprefix("text.regularexpressions."), key:
        case "string", "isnullorempty" | "isnullorwhitespace":
            return operators.condition(truth(text.strip() if key.endswith("space") else text), negated=True)
        case "string", "join":
            return operators.join(shell, text, [each for argument in arguments[1:] for each in items(argument)])
        case "string", "format":
            return shell.run.bounded(patterns.formatted(text, arguments[1:]))
        case "regex", "escape" if is_known(text):
            return re.sub(r"[\\*+?|{\[()^$.# ]", r"\\\g<0>", text)
        case "regex", "replace" if isinstance(third, str) and not arguments[3:]:
            return patterns.replace(text, to_text(second), third, ignore_case=False)
        case "regex", "ismatch" if not arguments[2:]:
            return operators.apply(shell, "-cmatch", text, second)
        case "math", _ if key in _MATH and arguments and None not in (numbers := [*map(to_number, arguments)]):
            return _MATH[key](*numbers)
        case "array", "reverse" | "sort" if isinstance(first, list):
            return members.call(shell, first, "sort" if arguments[1:] else key, arguments[1:])
        case "scriptblock", "create":
            return parse_block(shell, text)
        case "console", "write" | "writeline":
            write_text(shell, shell.host, text + shell.newline * (key == "writeline"))
            return None
        case "psobject" | "pscustomobject", "new":
            return record(())
        case _, "new" if casts.is_list_type(owner):
            return list(first) if isinstance(first, list) else []
        case _, "new" if "hashtable" in owner or "dictionary" in owner:
            return Table()
    if not _PURE_TYPE.fullmatch(owner):
        shell.unresolved(f"the .NET method [{owner}]::{name}")
    return derived(f"the result of [{owner}]::{name}", *arguments)
