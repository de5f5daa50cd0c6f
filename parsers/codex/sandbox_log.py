"""The Windows sandbox's own record of the commands that it started, held against the rollouts.

It names no session, folder or time zone, and keeps 200 bytes of each command line: too little to replay.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from parsers.lazy import lazy_regex
from parsers.records import Citation, Gap, GapKind

_STAMP = r"\[\d{4}-\d\d-\d\d[^\[\]\n]{0,200}\] "
_KIND = r"(?=START: |SUCCESS: |FAILURE: |DEBUG: )"
# After a tear, an entry begins within a line. A command may hold a date too, so more must match there.
_ENTRY = lazy_regex(rf"^{_STAMP}|^{_KIND}|{_STAMP}(?:{_KIND}|(?<=\.exe\] ))", re.MULTILINE)
_CUT_STAMP = lazy_regex(r"\n\[\d{4}-[^\]\n]*+\n")
_SHELL = lazy_regex(
    r"START: (?:[^\n]*?[\\/])?(?:pwsh|powershell|cmd)(?:\.exe)?(?: -\w+)*? (?:-Command|/c) (.*)", re.I | re.DOTALL
)
# Codex puts one of these lines before a PowerShell script.
_PREFIXES = (
    "try{[Console]::OutputEncoding=[System.Text.Encoding]::UTF8}catch{}",
    "[Console]::OutputEncoding=[System.Text.Encoding]::UTF8;",
)
_KEPT_BYTES = 200
_LINES_NAMED = 10


def unrecorded_commands(logs: Iterable[tuple[str, str]], calls: Iterable[str]) -> Iterator[Gap]:
    """A gap for each log that has commands with which the text of no call begins, and one for each that is torn."""
    recorded: list[str] | None = None
    for file, log in logs:
        if recorded is None:
            recorded = sorted({text for call in calls for text in _spellings(call)})
        lines, tears = [], []
        for line, entry, torn in _entries(log):
            lines += [line] * (not _begins_one(_script(entry), recorded))
            tears += [line + entry.count("\n")] * torn
        if tears:
            places = "1 place" if len(tears) == 1 else f"{len(tears):,} places"
            message = f"The log of Codex's Windows sandbox is torn in {places}, so it may lack commands that ran."
            yield Gap(kind=GapKind.DAMAGED, message=message, citation=Citation(file, tears[0]))
        if lines:
            named = ", ".join(map(str, lines[:_LINES_NAMED])) + ", ..." * (len(lines) > _LINES_NAMED)
            what = "a command, at line" if len(lines) == 1 else f"{len(lines):,} commands, at lines"
            message = f"Codex's Windows sandbox started {what} {named} of its log, that no rollout is seen to hold."
            yield Gap(kind=GapKind.MISSING, message=message, citation=Citation(file, lines[0]))


def _spellings(call: str) -> Iterator[str]:
    """A call that gave an argument vector has the shell in its text."""
    text = call[: 4 * _KEPT_BYTES]
    yield _squeezed(text)
    if shell := _SHELL.match("START: " + text.replace("'", "")):
        yield _squeezed(shell[1])


def _entries(log: str) -> Iterator[tuple[int, str, bool]]:
    """The line of each, its text up to any tear, and whether it has one."""
    before, *entries = _ENTRY.split(log)
    if before.strip():
        yield 1, "", True
    line = 1 + before.count("\n")
    for entry in entries:
        whole = entry.partition("\0")[0]
        whole = whole[: cut.start() + 1] if (cut := _CUT_STAMP.search(whole)) else whole
        # An unfinished line may be the start of the next entry.
        yield line, whole[: whole.rfind("\n") + 1] or whole, whole != entry or not entry.endswith("\n")
        line += entry.count("\n")


def _script(entry: str) -> str:
    """Empty unless it starts a shell. What follows the command's share of the entry is another writer's."""
    kept = entry[: 2 * _KEPT_BYTES].encode()[: len("START: ") + _KEPT_BYTES].decode(errors="ignore")
    return _squeezed(shell[1]) if (shell := _SHELL.match(kept)) else ""


def _squeezed(script: str) -> str:
    """Without spaces, quotes and Codex's prefix, which may itself be cut."""
    script = re.sub(r"""[\s'"]+""", "", script)
    for prefix in _PREFIXES:
        script = "" if prefix.startswith(script) else script.removeprefix(prefix)
    return script


def _begins_one(script: str, recorded: list[str]) -> bool:
    index = bisect_left(recorded, script)
    return not script or (index < len(recorded) and recorded[index].startswith(script))
