"""Unified diffs, plain or git's, wherever they stand in a program's output: https://git-scm.com/docs/diff-format

diff --git a/app.py b/app.py
index 3b18e51..a042389 100644
--- a/app.py
+++ b/app.py
@@ -1 +1 @@
-old
+new
"""

import re
from collections import deque
from collections.abc import Sequence

from parsers.languages.hunks import MarkedLines
from parsers.languages.shell.escapes import unescape
from parsers.lazy import lazy_regex
from parsers.light import light_by_name

_STARTS = lazy_regex(r"^(?:diff --(?:git|cc) |--- |Binary files )", re.MULTILINE)
_HUNK_HEADER = lazy_regex(r"@@ -([0-9]{1,12})(?:,([0-9]{1,12}))? \+([0-9]{1,12})(?:,([0-9]{1,12}))? @@")
_GIT_FIELD = lazy_regex(
    r"(index|(?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index) (.+)"
)
_IDS = lazy_regex(r"([0-9a-f]+)\.\.([0-9a-f]+)")
_EMPTY_BLOBS = ("e69de29", "473a0f4")  # under SHA-1 and SHA-256
_BINARY = lazy_regex(r"Binary files (?=.* differ$)(.+?) and (.+) differ$|GIT binary patch")
_QUOTED = lazy_regex(r'"((?:[^"\\]|\\.)*+)"')
_GIT_PREFIX = lazy_regex(r"^[abciow12]/")  # the other letters come from `diff.mnemonicPrefix`
_COLOUR = lazy_regex(r"\x1b\[[0-9;]*m")
_COLOURED_HEADER = lazy_regex(r"\x1b\[[0-9;]*m(?:diff --git |@@ -)")
_CRLF_HEADER = lazy_regex(r"^(?:diff --git |@@ -).*\r$", re.MULTILINE)
_LINE = lazy_regex(r"[^\n]*\n|[^\n]+")


@light_by_name
class Hunk(MarkedLines):
    """Each line has its line end, unless the file lacks it."""

    old_start: int
    new_start: int
    complete: bool = True


@light_by_name
class FileDiff:
    old_path: str | None  # None for a new file
    new_path: str | None  # None for a deleted file
    old_id: str | None = None  # git's blob id, as far as it was printed
    new_id: str | None = None
    hunks: tuple[Hunk, ...] = ()
    complete: bool = True  # False if binary or visibly cut. A cut between two hunks shows only against `new_id`
    copied: bool = False  # the file at `old_path` stays


def parse_diff(text: str) -> tuple[FileDiff, ...]:
    text = _as_written(text)
    if not (first := _STARTS.search(text)):
        return ()
    lines = _lines(text[first.start() :])
    diffs = []
    while lines:
        if lines[0].startswith("diff --git "):
            diffs.append(_git_diff(lines))
        elif names := _take_names(lines):
            if lines and _HUNK_HEADER.match(lines[0]):
                diffs.append(_plain_diff(*names, _take_hunks(lines)))
        elif (line := lines.popleft()).startswith("diff --cc "):  # a merge: no two sides to apply
            path = _unquoted(line.removeprefix("diff --cc "))
            diffs.append(FileDiff(old_path=path, new_path=path, complete=False))
        elif (binary := _BINARY.match(line)) and binary[1]:
            diffs.append(_plain_diff(binary[1], binary[2], ()))
    return tuple(diffs)


def parse_hunks(text: str) -> tuple[Hunk, ...]:
    """The hunks of one file. Anything before the first is passed over."""
    lines = _lines(_as_written(text))
    while lines and not _HUNK_HEADER.match(lines[0]):
        lines.popleft()
    return _take_hunks(lines)


def apply_diff(old: str, hunks: Sequence[Hunk], *, reverse: bool = False) -> str | None:
    """The other side of the diff, or None unless every hunk is whole and fits exactly where it says."""
    lines = _LINE.findall(old)
    result: list[str] = []
    cursor = 0
    for hunk in hunks:
        before, after = (hunk.new_lines, hunk.old_lines) if reverse else (hunk.old_lines, hunk.new_lines)
        # An empty range is numbered by the line above it.
        start = (hunk.new_start if reverse else hunk.old_start) - bool(before)
        if not hunk.complete or not cursor <= start <= len(lines) or lines[start : start + len(before)] != before:
            return None
        result += lines[cursor:start] + after
        cursor = start + len(before)
    result += lines[cursor:]
    return "".join(result) if all(line.endswith("\n") for line in result[:-1]) else None


def _as_written(text: str) -> str:
    """Without what a terminal adds. Only the headers can tell that from a file's own escapes and CRLFs."""
    if _COLOURED_HEADER.search(text):
        text = _COLOUR.sub("", text)
    return text.replace("\r\n", "\n") if "\r" in text and _CRLF_HEADER.search(text) else text


def _lines(text: str) -> deque[str]:
    return deque(text.removesuffix("\n").split("\n"))


def _plain_diff(old: str, new: str, hunks: tuple[Hunk, ...]) -> FileDiff:
    if old.startswith(("a/", "/dev/null")) and new.startswith(("b/", "/dev/null")):
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
    return FileDiff(
        old_path=None if old == "/dev/null" else old,
        new_path=None if new == "/dev/null" else new,
        hunks=hunks,
        complete=bool(hunks) and hunks[-1].complete,
    )


def _git_diff(lines: deque[str]) -> FileDiff:
    old, new = _header_names(lines.popleft().removeprefix("diff --git "))
    prefixed = old != new
    fields = {}
    while lines and (field := _GIT_FIELD.fullmatch(lines[0])):
        fields[field[1]] = field[2]
        lines.popleft()
    binary = bool(lines and _BINARY.match(lines[0]) and lines.popleft())
    names = _take_names(lines)
    if names and "/dev/null" not in names:
        old, new = names
    if prefixed:
        old, new = _GIT_PREFIX.sub("", old), _GIT_PREFIX.sub("", new)
    for kind in ("rename", "copy"):
        if f"{kind} from" in fields and f"{kind} to" in fields:
            old, new = _unquoted(fields[f"{kind} from"]), _unquoted(fields[f"{kind} to"])
    added = "new file mode" in fields or (names is not None and names[0] == "/dev/null")
    deleted = "deleted file mode" in fields or (names is not None and names[1] == "/dev/null")
    ids = _IDS.match(fields.get("index", ""))
    hunks = _take_hunks(lines)
    return FileDiff(
        old_path=None if added else old,
        new_path=None if deleted else new,
        old_id=ids[1] if ids and ids[1].strip("0") else None,
        new_id=ids[2] if ids and ids[2].strip("0") else None,
        hunks=hunks,
        complete=hunks[-1].complete if hunks else not (binary or names) and _needs_no_hunks(fields, ids),
        copied="copy to" in fields,
    )


def _needs_no_hunks(fields: dict[str, str], ids: re.Match[str] | None) -> bool:
    """Whether the header alone tells all: an empty file came or went, or only a name or a mode changed."""
    if ids:
        return all(not blob.strip("0") or blob.startswith(_EMPTY_BLOBS) for blob in ids.groups())
    if "similarity index" in fields:
        return fields["similarity index"] == "100%" and ("rename to" in fields or "copy to" in fields)
    return "new mode" in fields


def _header_names(both: str) -> tuple[str, str]:
    """Spaces in a name are not quoted. But the two names are alike, unless later lines spell them out."""
    if quoted := _QUOTED.match(both):
        return _unquoted(quoted[0]), _unquoted(both[quoted.end() + 1 :])
    middle = len(both) // 2
    if both[middle : middle + 1] == " " and both[2:middle] == both[middle + 3 :]:
        return both[:middle], both[middle + 1 :]
    old, separator, new = both.partition(" b/" if " b/" in both else " ")
    return old, _unquoted(separator[1:] + new)


def _take_names(lines: deque[str]) -> tuple[str, str] | None:
    if len(lines) < 2 or not (lines[0].startswith("--- ") and lines[1].startswith("+++ ")):
        return None
    old, new = (_unquoted(lines.popleft()[4:].partition("\t")[0]) for _ in range(2))
    return old, new


def _unquoted(name: str) -> str:
    quoted = _QUOTED.fullmatch(name)
    return unescape(quoted[1], "ansi-c") if quoted else name


def _take_hunks(lines: deque[str]) -> tuple[Hunk, ...]:
    """It stops at a hunk that is cut, since those after a cut may belong to another file."""
    hunks: list[Hunk] = []
    while lines and (header := _HUNK_HEADER.match(lines[0])) and (not hunks or hunks[-1].complete):
        lines.popleft()
        hunks.append(_take_hunk(header, lines))
    return tuple(hunks)


def _take_hunk(header: re.Match[str], lines: deque[str]) -> Hunk:
    old_start, old_left, new_start, new_left = map(int, header.groups("1"))
    body = []
    while lines:
        line = lines[0] or " "  # editors and mailers strip the space of a blank line
        in_old, in_new = line[0] in " -", line[0] in " +"
        if not (in_old or in_new) or in_old > old_left or in_new > new_left:
            break
        lines.popleft()
        old_left, new_left = old_left - in_old, new_left - in_new
        unterminated = lines and lines[0].startswith("\\ ") and lines.popleft()
        body.append(line if unterminated else f"{line}\n")
    return Hunk(old_start=old_start, new_start=new_start, lines=tuple(body), complete=old_left == new_left == 0)
