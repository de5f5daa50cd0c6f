"""The cmdlets that read and write what a file holds."""

import csv
import hashlib
import io
import re
from collections.abc import Mapping
from contextlib import suppress

from forensics.replay.extents import EVERY_LINE, Extent
from forensics.replay.powershell.cmdlets import drives, operations
from forensics.replay.powershell.cmdlets.targets import (
    FILTERS,
    LITERAL,
    expand,
    full_name,
    givens,
    native,
    other_drive,
    pretends,
    spelled,
    targets,
)
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.rendering import render, unrolled
from forensics.replay.powershell.shell import ScriptError
from forensics.replay.powershell.streaming import left_unread
from forensics.replay.powershell.values import (
    Value,
    collapse,
    derived,
    is_doubtful,
    lines,
    record,
    to_text,
)
from forensics.replay.status import Odds
from forensics.world.values import decoded, is_known, unknown

_LINE_END = re.compile(r"\r?\n")
_HASHES = ("sha1", "sha256", "sha384", "sha512", "md5")


def _in_bytes(call: Invocation) -> bool:
    return call.switch("AsByteStream") or call.text("Encoding").lower() == "byte"


def get_content(call: Invocation) -> None:
    if drive := other_drive(call.text("Path") or call.text("LiteralPath")):
        call.emit(*drives.get_value(call, *drive))
        return
    words = call.named_paths()
    is_single = call.input is None and len(words) == 1 and not any(given.wild for given in givens(call))
    for word in targets(call):
        content = call.process.files.read(word)
        if content is None:
            continue
        if _in_bytes(call):
            call.emit(operations.as_bytes(content))
            continue
        text = decoded(content)
        if is_single and not {"Tail", "Delimiter", "Stream"} & set(call.bound):
            text = _learn(call, word, text)
        call.emit(*_part(call, text))
    if not call.emitted and call.input is None and not is_single and len(words) == 1:
        call.process.fail(Odds.UNKNOWN)  # a wildcard that matches nothing is an error, and an empty file is none


def _part(call: Invocation, text: str) -> list[Value]:
    if call.switch("Raw"):
        return [text] if text else []
    if not {"TotalCount", "Tail", "Delimiter"} & set(call.bound):
        return lines(text)
    head, tail = call.integer("TotalCount"), call.integer("Tail")
    if not is_known(text) or (head is None and tail is None):
        return [unknown("a part of a file", text)]
    found = lines(text)
    return found[max(len(found) - tail, 0) :] if tail is not None else found[: head if (head or 0) >= 0 else None]


def _learn(call: Invocation, word: str, expected: str) -> str:
    """Lines are printed with the system's own ends, so only `-Raw` shows a file's exact text."""
    process, count, raw = call.process, call.integer("TotalCount"), call.switch("Raw")
    path = process.files.path(word)
    if not path or ("TotalCount" in call and (count or 0) < 1):
        return expected
    if not raw:
        process.extent = Extent(path=path, spans=(range(1, count + 1),) if count else EVERY_LINE)
    seen = process.seen
    if not seen or not seen.exact or not seen.text or "\ufffd" in seen.text:
        return expected
    text = seen.text
    if call.shell.legacy and "Encoding" not in call:
        with suppress(UnicodeError):  # 5.1 reads UTF-8 in the system's code page
            text = text.encode("cp1252").decode()
    text = text.removesuffix(call.shell.newline) if raw else text
    printed = lines(text)
    if count and len(printed) > count:
        return expected
    whole = not count or len(printed) < count
    if is_known(expected) and lines(expected)[:count] == printed:
        ends = [each.end() for each in _LINE_END.finditer(expected)]
        text = expected if whole or len(ends) < len(printed) else expected[: ends[len(printed) - 1]]
    if expected == process.files.content(path):  # and not what a byte order mark made of it
        process.files.shown(path, text, reaches_end=whole)
    return text if whole or not is_known(expected) else expected


def _line_end(call: Invocation) -> str:
    return "" if call.switch("NoNewline") else call.shell.newline


def set_content(call: Invocation) -> None:
    if call.input == [] or "Stream" in call:
        return  # with no input, it never opens the file
    values = unrolled(call.values("Value"))
    if _in_bytes(call):
        content = operations.from_bytes(values[0] if len(values) == 1 else values)
    else:
        content = "".join(_as_line(each) + _line_end(call) for each in values)
    if drive := other_drive(call.text("Path") or call.text("LiteralPath")):
        drives.set_value(call, *drive, content.rstrip("\r\n"))
        return
    for word in targets(call, piped=False):
        if not pretends(call, call.name.replace("-", " "), word):
            operations.write(call, word, content, append=call.name == "Add-Content")


def _as_line(value: Value) -> str:
    return (
        derived("a line that may be there", to_text(value))
        if is_doubtful(value) and not isinstance(value, str)
        else to_text(value)
    )


def clear_content(call: Invocation) -> None:
    process = call.process
    for word in targets(call):
        if process.files.node(word).absent and not process.witnessed:
            process.fail(Odds.LIKELY)
        elif "Stream" not in call and not pretends(call, "Clear Content", word):
            operations.write(call, word, "")


def _deliver(call: Invocation, content: str) -> None:
    """To the one file that the parameters name."""
    if "FilePath" in call:
        call.bound["Path"] = call.value("FilePath")
    words = [word for given in givens(call, piped=False) for word in expand(call, given)]
    if len(words) != 1:
        raise ScriptError("The wildcard path did not resolve to one file.")
    word, append = words[0], call.switch("Append")
    if pretends(call, "Output to File", word):
        return
    if not append and call.name != "Tee-Object" and (left := left_unread(call.process, word)) is not None:
        content = left
    refuses = call.switch("NoClobber") and not append and not operations.is_free(call, word)
    if refuses or not operations.write(call, word, content, append=append):
        call.check()


def out_file(call: Invocation) -> None:
    _deliver(call, render(call.values("InputObject"), _line_end(call)))


def tee_object(call: Invocation) -> None:
    values = call.values("InputObject")
    if "Variable" in call:
        call.shell.scopes[-1].variables[call.text("Variable")] = collapse(values)
    else:
        _deliver(call, render(values, call.shell.newline))
    call.process.relay(all_lines=True)
    call.emit(*values)


def export(call: Invocation) -> None:
    _deliver(call, derived(f"what {call.name} wrote", call.values("InputObject"), intact=True))


def import_csv(call: Invocation) -> None:
    delimiter = call.text("Delimiter", ",")
    for word in targets(call):
        if (text := operations.read_text(call, word)) is None:
            continue
        rows = None
        if is_known(text + delimiter) and len(delimiter) == 1 and not call.switch("UseCulture"):
            body = text.partition("\n")[2] if text.startswith("#") else text
            with suppress(csv.Error, ValueError):
                rows = list(filter(None, csv.reader(io.StringIO(body, newline=""), delimiter=delimiter)))
        if rows is None:
            call.emit(unknown("the rows of a file", text, intact=True))
        elif rows:
            header = call.texts("Header") or rows.pop(0)
            call.emit(*(record(zip(header, row, strict=False)) for row in rows))


def import_data(call: Invocation) -> None:
    for word in targets(call):
        if (text := operations.read_text(call, word)) is not None:
            call.emit(unknown(f"what {call.name} read", text, intact=True))


def get_file_hash(call: Invocation) -> None:
    algorithm = call.text("Algorithm", "SHA256").lower()
    for word in targets(call) if "InputStream" not in call else ():
        if not call.process.files.node(word).is_folder and (content := call.process.files.read(word)) is not None:
            digest = unknown("a hash")
            if is_known(content) and algorithm in _HASHES and call.process.files.node(word).text is None:
                digest = hashlib.new(algorithm, content.encode(errors="surrogateescape")).hexdigest().upper()
            path = native(call, full_name(call, word))
            call.emit(record({"Algorithm": algorithm.upper(), "Hash": digest, "Path": path}))


def start_transcript(call: Invocation) -> None:
    if name := call.text("Path") or call.text("LiteralPath"):
        append = call.switch("Append") or call.switch("NoClobber")
        operations.write(call, spelled(call, name), unknown("a transcript"), append=append)
    call.emit(unknown("where the transcript is"))


_SETTING = Cmdlet(set_content, "Path Value", f"{FILTERS} Encoding Stream", "PassThru Force NoNewline AsByteStream")
_NO_CLOBBER = "Force Append NoClobber|NoOverwrite"
CMDLETS: Mapping[str, Cmdlet] = {
    "Get-Content": Cmdlet(
        get_content,
        "Path",
        f"{FILTERS} ReadCount TotalCount|First|Head Tail|Last Delimiter Encoding Stream",
        "Raw Force Wait AsByteStream",
    ),
    "Set-Content": _SETTING,
    "Add-Content": _SETTING,
    "Clear-Content": Cmdlet(clear_content, "Path", f"{FILTERS} Stream", "Force"),
    "Out-File": Cmdlet(out_file, "FilePath|Path Encoding", f"{LITERAL} Width InputObject", f"{_NO_CLOBBER} NoNewline"),
    "Tee-Object": Cmdlet(tee_object, "FilePath|Path", f"{LITERAL} InputObject Variable Encoding", "Append"),
    "Export-Csv": Cmdlet(
        export,
        "Path Delimiter",
        f"{LITERAL} InputObject Encoding QuoteFields|QF UseQuotes|UQ",
        f"{_NO_CLOBBER} UseCulture IncludeTypeInformation|ITI NoTypeInformation|NTI NoHeader",
    ),
    "Export-Clixml": Cmdlet(export, "Path", f"{LITERAL} InputObject Encoding Depth", _NO_CLOBBER),
    "Import-Csv": Cmdlet(import_csv, "Path Delimiter", f"{LITERAL} Header Encoding", "UseCulture"),
    "Import-Clixml": Cmdlet(import_data, "Path", f"{LITERAL} Skip First", "IncludeTotalCount"),
    "Import-PowerShellDataFile": Cmdlet(import_data, "Path", LITERAL, "SkipLimitCheck"),
    "Get-FileHash": Cmdlet(get_file_hash, "Path Algorithm", f"{LITERAL} InputStream"),
    "Start-Transcript": Cmdlet(
        start_transcript, "Path", f"{LITERAL} OutputDirectory", f"{_NO_CLOBBER} IncludeInvocationHeader"
    ),
}
