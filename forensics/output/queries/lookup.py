"""Finds a row by its id or by a line that it cites, with the rows around it."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

from forensics.errors import ForensicsError
from forensics.model import CommandRow, CredentialRow, ExcerptRow, MessageRow
from forensics.output.digest import Digest, read_digest
from forensics.output.digest.selection import Focus, Parsed
from forensics.output.stored.manifest import ROW_TYPES
from parsers.light import light, light_by_name
from parsers.records import Citation

_LINE = re.compile(r"(?:(?P<log>.+):L?|L)(?P<line>\d{1,12})", re.IGNORECASE)
_SHORTEST = 4
_NEIGHBOURS = 2
_FIRST = ("commands", "messages", "sessions", "turns")  # what a line is, before what follows from it


@light
class Entry:
    table: str
    row: Any


@light_by_name
class Shown:
    entry: Entry
    excerpts: list[ExcerptRow]  # what the lines that it cites say
    command: CommandRow | None  # that caused it
    prompt: MessageRow | None
    before: list[Entry]
    after: list[Entry]
    related: list[Entry]  # the rows that name it, or that cite the line asked for


def digest_around(folder: Path, asked: str) -> Digest:
    """With the rows that `asked` may mean. Once that is settled, also with its session's talk and its effects."""
    line = _LINE.fullmatch(asked.strip())
    number, short = line and int(line["line"]), _short(asked.strip())

    def may_fit(row: Parsed) -> bool:
        if line:
            return any(cited.get("line") == number for cited in row["evidence"])
        return short in row["id"] if len(short) >= _SHORTEST else bool(short == row["id"])

    case = read_digest(folder, Focus(messages=may_fit, commands=may_fit, files=may_fit))
    row = _find(asked, _entries(case), case)[0].row
    anchor = case.commands.get(getattr(row, "command", None) or "") or row
    session = getattr(anchor, "session", anchor.id)

    def near(other: Parsed) -> bool:
        return other.get("session") == session or other.get("command") == row.id or may_fit(other)

    return read_digest(folder, Focus(messages=near, commands=near, files=near))


def look_up(asked: str, case: Digest) -> Shown:
    entries = _entries(case)
    entry, *others = _find(asked, entries, case)
    row = entry.row
    command = case.commands.get(getattr(row, "command", None) or "")
    cited = set(_citations(row))
    anchor = command or row
    before, after = _around(anchor, case)
    related = {(each.table, each.row.id): each for each in others + [e for e in entries if row.id in _names(e.row)]}
    return Shown(
        entry=entry,
        excerpts=[each for each in case.tables.excerpts if cited.intersection(each.evidence)],
        command=command,
        prompt=case.prompt_before(anchor) if isinstance(anchor, CommandRow) else None,
        before=before,
        after=after,
        related=[each for each in related.values() if each.table != "excerpts"],
    )


def _entries(case: Digest) -> list[Entry]:
    tables = sorted(ROW_TYPES, key=lambda table: _FIRST.index(table) if table in _FIRST else len(_FIRST))
    return [Entry(table, row) for table in tables for row in getattr(case.tables, table)]


def _find(asked: str, entries: list[Entry], case: Digest) -> list[Entry]:
    """The row that is meant, and then any others that cite the same line."""
    line = _LINE.fullmatch(asked := asked.strip())
    return _citing(line["log"], int(line["line"]), entries, case) if line else [_named(asked, entries)]


def _short(asked: str) -> str:
    return asked.lower().removeprefix("[secret:").removesuffix("]")


def _named(asked: str, entries: list[Entry]) -> Entry:
    short = _short(asked)
    found = [each for each in entries if each.row.id.lower() == short]
    if not found and len(short) >= _SHORTEST:
        ids = ((each, each.row.id.lower()) for each in entries)
        found = [
            each
            for each, id in ids
            if id.startswith(short) or id.endswith(short) or id.partition("-")[2].startswith(short)
        ]
    if not found:
        raise ForensicsError(
            f"No row has the id {asked!r}. Give at least {_SHORTEST} characters of an id, or a line such as L27."
        )
    if len(found) > 1:
        examples = ", ".join(each.row.id for each in found[:3])
        raise ForensicsError(f"{asked!r} fits {len(found)} rows, such as {examples}. Give more of the id.")
    return found[0]


def _citing(log: str | None, line: int, entries: list[Entry], case: Digest) -> list[Entry]:
    def fits(cited: Citation) -> bool:
        if cited.line != line:
            return False
        if not log:
            return case.names.in_log(cited)
        return cited.file.endswith(log) or PureWindowsPath(cited.file).name.partition(".")[0].endswith(log)

    found = [(each, cited) for each in entries for cited in _citations(each.row) if fits(cited)]
    if not found:
        raise ForensicsError(f"No row cites line {line}. Give a line as the report spells it, or a row's id.")
    places = sorted({case.names.citation(cited) for _, cited in found})
    if len(places) > 1:
        raise ForensicsError(f"Line {line} is cited in {len(places)} logs. Name one, such as {', '.join(places[:3])}.")
    return [found[0][0], *(each for each, _ in found if each is not found[0][0])]


def _citations(row: Any) -> list[Citation]:
    parts: list[Any] = [row, *row.exposures, *row.copies] if isinstance(row, CredentialRow) else [row]
    return [cited for part in parts for cited in part.evidence]


def _names(row: Any) -> list[str | None]:
    """The ids of the rows that it refers to."""
    if isinstance(row, CredentialRow):
        return [*(each.command for each in row.exposures), *(each.command for each in row.copies)]
    return [getattr(row, "command", None), getattr(row, "session", None), *getattr(row, "subjects", ())]


def _around(row: object, case: Digest) -> tuple[list[Entry], list[Entry]]:
    if not isinstance(row, (CommandRow, MessageRow)):
        return [], []
    said = [e.row for e in case.logged if isinstance(e.row, (CommandRow, MessageRow)) and e.session == row.session]
    place = said.index(row)
    entries = [Entry("commands" if isinstance(each, CommandRow) else "messages", each) for each in said]
    return entries[max(place - _NEIGHBOURS, 0) : place], entries[place + 1 : place + 1 + _NEIGHBOURS]
