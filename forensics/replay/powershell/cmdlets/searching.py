"""`Select-String`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from forensics.replay.powershell.cmdlets import operations
from forensics.replay.powershell.cmdlets.items import Item
from forensics.replay.powershell.cmdlets.targets import LITERAL, full_name, native, targets
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.patterns import compiled
from forensics.replay.powershell.values import Object, Table, Value, derived, lines, to_text, truth
from forensics.replay.programs.finding.text_search import MOST_TEXT_SEARCHED
from forensics.replay.regexes import Pattern, is_searchable
from forensics.replay.status import likely
from forensics.world.values import is_known, unknown
from parsers import paths
from parsers.secrets.files import is_credential_file

_TYPE = "Microsoft.PowerShell.Commands.MatchInfo"


def select_string(call: Invocation) -> None:
    patterns = [re.escape(each) if call.switch("SimpleMatch") else each for each in call.texts("Pattern")]
    either = "|".join(f"(?:{each})" for each in patterns)
    pattern = compiled(either, ignore_case=not call.switch("CaseSensitive"))
    found: list[Value] = []
    left = MOST_TEXT_SEARCHED
    for path, text in _inputs(call):
        if left > 0 or is_credential_file(path):
            found += _matches(call, pattern, path, text)
        else:
            found.append(_unknown_match(path, ""))
        left -= len(text)
    if call.switch("Quiet"):
        call.emit(call.run.decide(likely(truth(found))))
    else:
        call.emit(*(each.get("Line") if call.switch("Raw") and isinstance(each, Object) else each for each in found))


def _inputs(call: Invocation) -> Iterator[tuple[str, str]]:
    """Each file's path and text. The path is empty for the text that was piped."""
    values = call.values("InputObject")
    if {"Path", "LiteralPath"} & set(call.bound) or any(isinstance(each, Item) for each in values):
        for word in targets(call):
            if call.process.files.node(word).is_folder:
                continue
            if (text := operations.read_text(call, word, swept=call.input is not None)) is not None:
                yield full_name(call, word), text
    else:
        yield "", "".join(_searched_text(each) + "\n" for each in values)


def _searched_text(value: Value) -> str:
    return derived("an object", value) if isinstance(value, Object) and value.text is None else to_text(value)


def _matches(call: Invocation, pattern: Pattern | None, path: str, text: str) -> Iterator[Value]:
    all_lines = [to_text(line) for line in lines(text)]
    call.run.step(len(all_lines) >> 9)
    if pattern is None or not is_searchable(text):
        yield _unknown_match(path, text)
        return
    reach = [int(each) if each.isdecimal() and len(each) < 9 else 0 for each in call.texts("Context")] or [0]
    for index, line in enumerate(all_lines):
        if bool(pattern.search(line)) == call.switch("NotMatch"):
            continue
        before, after = all_lines[max(index - reach[0], 0) : index], all_lines[index + 1 : index + 1 + reach[-1]]
        call.run.step((len(before) + len(after)) >> 4)
        hits = list(pattern.finditer(line))[: None if call.switch("AllMatches") else 1]
        context: dict[str, Value] = {"PreContext": [*before], "PostContext": [*after]}
        properties: dict[str, Value] = {
            "Path": native(call, path) or "InputStream",
            "Filename": paths.basename(path) or "InputStream",
            "LineNumber": index + 1,
            "Line": line,
            "Matches": [_match(each) for each in hits],
            "Context": Object("MatchInfoContext", Table(context)),
        }
        inside = is_known(path) and paths.is_within(path, call.shell.cwd)
        place = native(call, paths.relative(path, call.shell.cwd) if inside else path)
        own = f"{place}:{index + 1}:{line}" if path else line
        shown = unknown("a line that matched", "\n".join([*before, own, *after]), intact=True)
        yield Object(
            _TYPE, Table(properties), text=f"{native(call, path)}:{index + 1}:{line}" if path else line, shown=shown
        )
        if call.switch("List"):
            return


def _match(hit: Any) -> Object:
    groups: list[Value] = [_group(each or "") for each in (hit.group(0), *hit.groups())]
    return Object("Text.RegularExpressions.Match", Table({"Value": hit.group(0), "Groups": groups}), text=hit.group(0))


def _group(text: str) -> Object:
    return Object("Text.RegularExpressions.Group", Table({"Value": text}), text=text)


def _unknown_match(path: str, text: str) -> Object:
    line = unknown("the lines that matched", text)
    properties = Table({"Path": paths.native(path), "Filename": paths.basename(path)})
    properties.update(dict.fromkeys(["Line", "Matches", "Context"], line))
    return Object(_TYPE, properties, text=line, shown=line, doubtful=True)


CMDLETS: Mapping[str, Cmdlet] = {
    "Select-String": Cmdlet(
        select_string,
        "Pattern Path",
        f"{LITERAL} InputObject Include Exclude Encoding Context Culture",
        "SimpleMatch CaseSensitive Quiet List NoEmphasis NotMatch AllMatches Raw",
    )
}
