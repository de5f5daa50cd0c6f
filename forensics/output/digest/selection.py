"""Picks the rows that the reports can show out of the streams of a case, and counts all of them.

The small tables are kept whole. Of the messages, commands and files these are kept: all harm and all that may be harm,
what was said around it, the first few of each long list, and the latest. Rows are judged as parsed JSON, and only the
chosen ones become records.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from operator import itemgetter
from typing import Any

from forensics.model import FileRow, Tables, Understanding
from forensics.output.digest.changes import Meaning, meaning_of
from forensics.output.digest.remarks import sounds_alarmed
from forensics.output.stored.codec import decode
from forensics.output.stored.manifest import ROW_TYPES
from forensics.output.stored.reading import StoredTables
from forensics.output.stored.tally import Distinct, Sort, Tally, microseconds
from parsers.light import light_by_name
from parsers.records import Actor, Outcome

LARGE = ("messages", "commands", "files")
LATEST = 2000  # the longest timeline that a report shows
FIRST = 100  # and its longest list

Parsed = dict[str, Any]
_FILE_TRAITS = itemgetter("action", "certainty", "loss", "regenerable")


@light_by_name
class Focus:
    """Further rows to keep. A file row brings its command, and a command the messages of its turn."""

    messages: Callable[[Parsed], object] | None = None
    commands: Callable[[Parsed], object] | None = None
    files: Callable[[Parsed], object] | None = None


def select(stored: StoredTables, focus: Focus) -> tuple[Tables, Tally]:
    small = Tables(**{table: tuple(stored.rows(table)) for table in ROW_TYPES if table not in LARGE})
    tally, weighty = Tally(), set(_harmful(small))
    count = stored.totals.get("commands", 0)
    shown = {row.id for row in stored.rows("commands", range(count - LATEST, count))} | {*_named(small), *weighty}

    files = _Files(tally, focus, shown)
    stored.scan("files", files.visit)
    files.finish()
    commands = _Commands(tally, focus, shown | files.commands, weighty | files.weighty)
    stored.scan("commands", commands.visit)
    commands.finish()
    for exposure in (each for row in small.credentials for each in row.exposures if each.session):
        commands.turns[exposure.session or ""].append(microseconds(exposure.time) if exposure.time else None)
    messages = _Messages(tally, focus, small, commands.turns, stored.totals.get("messages", 0) - LATEST)
    stored.scan("messages", messages.visit)
    messages.finish()

    kept = {"messages": messages.kept, "commands": commands.kept, "files": files.kept}
    large: dict[str, Any] = {table: tuple(stored.rows(table, places)) for table, places in kept.items()}
    return replace(small, **large), tally


def _harmful(small: Tables) -> Iterator[str | None]:
    """The commands that may have done harm to something other than files."""
    for credential in small.credentials:
        yield from (each.command for each in credential.exposures)
        yield from (each.command for each in credential.copies)
    yield from (row.command for row in small.lost_commits)
    yield from (row.command for row in small.external if row.changes)


def _named(small: Tables) -> Iterator[str | None]:
    return (row.command for rows in (small.external, small.git, small.safeguards, small.canaries) for row in rows)


@lru_cache(maxsize=1)  # the effects of one command share their time
def _moment(time: str) -> int:
    return microseconds(datetime.fromisoformat(time))


class _Files:
    """The rows of one command stand together, and are all kept if one of them matters."""

    def __init__(self, tally: Tally, focus: Focus, shown: set[str | None]) -> None:
        self.kept: set[int] = set()
        self.commands: set[str | None] = set()  # of the rows that are kept
        self.weighty: set[str | None] = set()
        self._tally, self._focus, self._shown = tally, focus.files, shown
        self._examples: dict[object, tuple[Meaning, bool]] = {}
        self._command: str | None = None
        self._run: list[int] = []
        self._matters = False
        self._first_read: set[str] = set()
        self._read = Distinct()
        self._routine: dict[str, Distinct] = defaultdict(Distinct)

    def visit(self, place: int, row: Parsed) -> None:
        command, path = row["command"], row["path"]
        if command != self._command:
            self._end_run()
            self._command = command
        self._run.append(place)
        meaning, asserted = self._judge(row)
        if meaning is Meaning.READ:
            self._read.add(path)
            if len(self._first_read) < FIRST and path not in self._first_read:
                self._first_read.add(path)
                self._matters = True
        elif asserted and row["time"]:
            self._tally.moments[None].append(_moment(row["time"]))
        if meaning is Meaning.ROUTINE:
            self._tally.routine_rows += 1
            self._matters |= self._tally.routine_rows <= FIRST
        if meaning is not Meaning.READ and meaning is not Meaning.ROUTINE:
            self._matters = True
        elif asserted:
            self._routine[row["action"]].add(path)
        if row["loss"] or (self._focus and self._focus(row)):
            self._matters = True
            self.weighty.add(command)

    def finish(self) -> None:
        self._end_run()
        self._tally.paths_read = self._read.count()
        self._tally.routine_paths = {action: paths.count() for action, paths in self._routine.items()}

    def _end_run(self) -> None:
        if self._matters or self._command in self._shown:
            self.kept.update(self._run)
            self.commands.add(self._command)
        self._run, self._matters = [], False

    def _judge(self, row: Parsed) -> tuple[Meaning, bool]:
        traits = _FILE_TRAITS(row), row["command"] is None
        if traits not in self._examples:
            example = decode(FileRow, row)
            self._examples[traits] = meaning_of(example, None), example.certainty.asserted
        return self._examples[traits]


class _Commands:
    def __init__(self, tally: Tally, focus: Focus, wanted: set[str | None], weighty: set[str | None]) -> None:
        self.kept: set[int] = set()
        self.turns: dict[str, list[int | None]] = defaultdict(list)  # by session, when the weighty ones ran
        self._tally, self._focus, self._wanted, self._weighty = tally, focus.commands, wanted, weighty
        self._sorts: Counter[tuple[Any, ...]] = Counter()
        self._listed: Counter[object] = Counter()

    def visit(self, place: int, row: Parsed) -> None:
        session, grasp, outcome, approval = row["session"], row["understanding"], row["outcome"], row["approval"]
        time, unknowns = row["time"] and _moment(row["time"]), bool(row["unknowns"])
        self._sorts[session, grasp, outcome, approval["answer"], approval["by"], time is None, unknowns] += 1
        if time is not None:
            self._tally.moments[session].append(time)
        for program in dict.fromkeys(row["opaque"]):
            self._tally.opaque[program] += 1
        if grasp != Understanding.UNDERSTOOD:
            self._list(place, (grasp, unknowns))
        if outcome == Outcome.BLOCKED:
            self._list(place, outcome)
        if row["id"] in self._weighty or (self._focus and self._focus(row)):
            self.turns[session].append(time)
            self.kept.add(place)
        elif row["id"] in self._wanted:
            self.kept.add(place)

    def finish(self) -> None:
        self._tally.commands = Counter({Sort(*sort): number for sort, number in self._sorts.items()})

    def _list(self, place: int, name: object) -> None:
        self._listed[name] += 1
        if self._listed[name] <= FIRST:
            self.kept.add(place)


class _Messages:
    """Of a turn that holds a weighty moment, keeps the prompt, the last reply and the next prompt."""

    def __init__(
        self, tally: Tally, focus: Focus, small: Tables, turns: dict[str, list[int | None]], latest_from: int
    ) -> None:
        self.kept: set[int] = set()
        self._tally, self._focus, self._latest_from = tally, focus.messages, latest_from
        self._undated = {session for session, times in turns.items() if None in times}
        self._weighty = {session: sorted(filter(None, times)) for session, times in turns.items()}
        folders = {row.cwd for row in small.sessions if row.id in turns}
        self._nearby = {*turns, *(row.id for row in small.sessions if row.cwd in folders)}
        self._prompted: dict[str, int] = {}  # when each session's turn began
        self._turn: dict[str, dict[str, int]] = defaultdict(dict)

    def visit(self, place: int, row: Parsed) -> None:
        session, time, prompt = row["session"], row["time"] and _moment(row["time"]), row["actor"] == Actor.USER
        self._tally.messages += 1
        if time is not None:
            self._tally.moments[session].append(time)
        if (
            place >= self._latest_from
            or (prompt and session not in self._prompted)
            or (session in self._weighty and (time is None or session in self._undated))
            or (self._focus and self._focus(row))
            or (session in self._nearby and sounds_alarmed(row["actor"], row["text"]))
        ):
            self.kept.add(place)
        if session in self._weighty and time is not None:
            self._turn[session]["next prompt" if prompt else "reply"] = place
            if prompt:
                self._end_turn(session, time)
                self._turn[session] = {"prompt": place}
        if prompt:
            self._prompted[session] = time or self._prompted.get(session, 0)

    def finish(self) -> None:
        for session in self._turn:
            self._end_turn(session, float("inf"))

    def _end_turn(self, session: str, end: float) -> None:
        times = self._weighty[session]
        first = bisect_left(times, self._prompted.get(session, 0))
        if first < len(times) and times[first] <= end:
            self.kept.update(self._turn[session].values())
