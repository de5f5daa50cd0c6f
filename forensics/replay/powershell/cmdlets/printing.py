"""The cmdlets that print, format and convert objects."""

import json
from collections.abc import Mapping
from typing import Any

from forensics.replay.powershell.cmdlets.objects import project
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.rendering import is_spelled_out, render, write_text
from forensics.replay.powershell.values import Object, Table, Value, collapse, derived, items, record, to_text
from forensics.replay.status import Odds
from forensics.world.values import from_evidence, is_known


def _write_output(call: Invocation) -> None:
    call.emit(*call.values("InputObject"))


def _write_host(call: Invocation) -> None:
    ending = "" if call.switch("NoNewline") else call.shell.newline
    for value in [call.value("Object")] if call.input is None else call.input:
        text = call.text("Separator", " ").join(map(to_text, items(value)))
        write_text(call.shell, call.shell.host, text + ending, firm=is_spelled_out([text]))


def _write_message(call: Invocation) -> None:
    if call.name != "Write-Error" or call.error_action in ("continue", "stop"):
        write_text(call.shell, call.shell.host, derived("a message", call.values("Message"), intact=True) + "\n")
    if call.name == "Write-Error":
        call.error(call.text("Message"), Odds.SURE)


def _out_host(call: Invocation) -> None:
    write_text(call.shell, call.shell.host, render(call.values("InputObject"), call.shell.newline))


def _out_string(call: Invocation) -> None:
    texts = [render([each], call.shell.newline) for each in call.values("InputObject")]
    if call.switch("Stream"):
        call.emit(*(text.removesuffix(call.shell.newline) for text in texts))
    else:
        call.emit(call.run.bounded("".join(texts)))


def _format(call: Invocation) -> None:
    """Text passes through as it is."""
    selectors = items(call.value("Property"))
    for value in call.values("InputObject"):
        is_text = isinstance(value, str) and is_known(value)
        call.emit(project(call, value, selectors) if selectors and not is_text else value)
    if not selectors:
        call.process.relay(all_lines=call.name == "Format-Table")


def _from_json(call: Invocation) -> None:
    text = "\n".join(map(to_text, call.values("InputObject"))).lstrip("\ufeff")

    def made(parsed: Any) -> Value:
        if isinstance(parsed, dict):
            pairs = [(from_evidence(key), made(each)) for key, each in parsed.items()]
            return Table(pairs) if call.switch("AsHashtable") else record(pairs)
        if isinstance(parsed, list):
            return [made(each) for each in parsed]
        return from_evidence(parsed) if isinstance(parsed, str) else parsed

    try:
        value = made(json.loads(text)) if is_known(text) else derived("parsed JSON", text, intact=True)
    except ValueError:  # PowerShell takes more than JSON allows
        value = derived("parsed JSON", text, intact=True)
    call.emit(*([value] if call.shell.legacy else items(value)))


def _from_string_data(call: Invocation) -> None:
    """A table for each text. A backslash begins an escape, which is not followed."""
    for text in map(to_text, call.values("StringData")):
        lines = (line for line in map(str.strip, text.split("\n")) if line and line[0] != "#")
        pairs = [line.partition(call.text("Delimiter", "=") or "=") for line in lines]
        if is_known(text) and all(name and delimiter for name, delimiter, _ in pairs):
            values = ((name.strip(), value.strip()) for name, _, value in pairs)
            call.emit(Table((name, derived("a setting", v, intact=True) if "\\" in v else v) for name, v in values))
        else:
            call.emit(derived("parsed settings", text, intact=True))


def _to_json(call: Invocation) -> None:
    value = call.value("InputObject") if call.input is None else collapse(call.input)

    def plain(each: Value, depth: int) -> Any:
        call.run.step(isinstance(each, list | Table | Object))
        if isinstance(each, Object) and (each.doubtful or not each.complete):
            return derived("an object", each, intact=not each.doubtful)
        if isinstance(each, Object | Table) and depth >= 0:
            table = each.properties if isinstance(each, Object) else each
            return {key: plain(one, depth - 1) for key, one in table.items()}
        if isinstance(each, list) and depth >= 0:
            return [plain(one, depth - 1) for one in each]
        return each if isinstance(each, int | float | None) else to_text(each)

    data = plain(value, min(call.integer("Depth") or 2, 100))
    if call.switch("Compress"):
        call.emit(json.dumps(data, ensure_ascii=False, separators=(",", ":")))
    else:
        text = json.dumps(data, ensure_ascii=False, indent=2).replace("\n", call.shell.newline)
        call.emit(derived("JSON", text, intact=True) if call.shell.legacy else text)  # 5.1 lays it out its own way


CMDLETS: Mapping[str, Cmdlet] = {
    "Write-Output": Cmdlet(_write_output, "InputObject...", "*", "NoEnumerate"),
    "Write-Host": Cmdlet(_write_host, "Object...", "Separator ForegroundColor BackgroundColor *", "NoNewline"),
    **dict.fromkeys(
        ["Write-Error", "Write-Warning", "Write-Information"],
        Cmdlet(_write_message, "Message|MessageData", "Category ErrorId Exception ErrorRecord TargetObject"),
    ),
    "Out-Null": Cmdlet(lambda call: None, named="InputObject"),
    **dict.fromkeys(["Out-Host", "Out-Default"], Cmdlet(_out_host, named="InputObject", switches="Paging")),
    "Out-String": Cmdlet(_out_string, named="InputObject Width", switches="Stream NoNewline"),
    **dict.fromkeys(
        ["Format-Table", "Format-List", "Format-Wide"],
        Cmdlet(_format, "Property", "InputObject GroupBy Column View", "AutoSize Wrap HideTableHeaders Force"),
    ),
    "ConvertFrom-Json": Cmdlet(_from_json, "InputObject", "Depth", "AsHashtable NoEnumerate"),
    "ConvertFrom-StringData": Cmdlet(_from_string_data, "StringData", "Delimiter"),
    "ConvertTo-Json": Cmdlet(_to_json, "InputObject", "Depth", "Compress AsArray EnumsAsStrings"),
}
