"""Each content that a path held, from one change to the next, with what the log shows of it."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from forensics.model import Certainty, FileAction, FileRow, command_id
from forensics.recovery.lines import Lines
from forensics.replay.effects import Assurance, Effect, FileEffect, GitOperation, Replayed, Shown, Uncommitted
from parsers import paths
from parsers.languages import patch
from parsers.languages.errors import ParseError
from parsers.records import Actor, Call, CallKind

_NO_LINES = Lines()


@dataclass(eq=False)
class CallFacts:
    """What many files of one call ask about."""

    replayed: Replayed

    @cached_property
    def output(self) -> str:
        return self.replayed.call.output.read() if self.replayed.call.output else ""

    @cached_property
    def operations(self) -> list[GitOperation]:
        return [effect for effect in self.replayed.effects if isinstance(effect, GitOperation)]

    @cached_property
    def patched(self) -> list[patch.FilePatch]:
        call = self.replayed.call
        texts = [call.text] if call.kind is CallKind.PATCH else _patches_in(call.text)
        try:
            return [each for text in texts for each in patch.parse_patch(text)]
        except ParseError:
            return []


def _patches_in(script: str) -> Iterator[str]:
    for rest in script.split("*** Begin Patch")[1:]:
        body, end, _ = rest.partition("\n*** End Patch")
        if end:
            yield f"*** Begin Patch{body}{end}"


class Moment(NamedTuple):
    step: int  # counts effects, through all calls
    call: CallFacts

    @property
    def replayed(self) -> Replayed:
        return self.call.replayed

    @property
    def cited(self) -> str:
        citation = self.replayed.call.evidence[0]
        return f"{citation.file}:{citation.line or citation.locator}"


@dataclass(eq=False, slots=True)
class Version:
    path: str
    born: Moment | None = None  # None where no command wrote it
    ended: Moment | None = None
    change: FileEffect | None = None  # that ended it
    origin: "Version | None" = None  # the person's file that the agent made it from, or put it in place of
    own: bool = False  # the agent wrote it
    next: "Version | None" = None
    copies: list["Version"] = field(default_factory=list)
    shown: list[tuple[Moment, Shown | Uncommitted]] = field(default_factory=list)
    _lines: Lines | None = None

    def spans(self, step: int) -> bool:
        return (self.born.step if self.born else -1) < step <= (self.ended.step if self.ended else math.inf)

    @property
    def uncommitted(self) -> list[tuple[Moment, Uncommitted]]:
        return [(moment, each) for moment, each in self.shown if isinstance(each, Uncommitted)]

    @property
    def lines(self) -> Lines:
        if not self.shown:
            return _NO_LINES
        if self._lines is not None:
            return self._lines
        lines = self._lines = Lines()
        for moment, each in self.shown:
            if isinstance(each, Shown):
                text = each.text.replace("\r\n", "\n") if moment.replayed.call.interactive else each.text
                lines.add_text(each.first_line, text, reaches_end=each.reaches_end)
            else:
                for hunk in each.hunks:
                    lines.add_text(hunk.new_start, "".join(hunk.new_lines), reaches_end=False)
        return lines

    @property
    def staged(self) -> bool:
        """The last status that named it showed the index and the working file to be the same."""
        line = re.compile(rf"^([ AMR][ M]) (?:.*[/ \"])?{re.escape(paths.basename(self.path))}\"?\r?$", re.MULTILINE)
        codes = [code for moment, _ in self.uncommitted for code in line.findall(moment.call.output)]
        return bool(codes) and codes[-1][1] == " "

    def unstaged_after(self, staging: Moment) -> bool:
        """A later call's status showed edits on top of what was staged."""
        name = rf"(?:.*[/ \"])?{re.escape(paths.basename(self.path))}\"?\r?$"
        short, long = rf"^[AMR]M {name}", rf"^Changes not staged for commit:\r?\n(?:[ \t].*\n)*?\tmodified: {name}"
        later = (each.call for each, _ in self.uncommitted if each.step > staging.step)
        return any(re.search(f"{short}|{long}", call.output, re.M) for call in later if call is not staging.call)


class Change(NamedTuple):
    row: FileRow
    version: Version  # what to bring back. For a folder or a pattern it only tells the moment


class Lineage:
    def __init__(self, replayed: Sequence[Replayed], rows: Iterable[FileRow], includes: Callable[[Call], bool]) -> None:
        """Changes by a call that `includes` leaves out are taken as the person's."""
        self.changes: list[Change] = []
        self.effects: list[tuple[Moment, Effect]] = []
        self.starts: list[Moment] = []  # of each call
        self.written: dict[int, Version] = {}  # by the step that wrote it
        self._current: dict[str, Version] = {}
        self._includes = includes
        self._step = 0
        by_command: dict[str | None, list[FileRow]] = defaultdict(list)
        for row in rows:
            if row.action is not FileAction.READ and row.certainty is not Certainty.PREVENTED:
                by_command[row.command].append(row)
        for each in replayed:
            self._follow(each, by_command.get(command_id(each.call.key), ()))
        for row in by_command[None]:
            if row.loss:
                self.changes.append(Change(row, Version(paths.canonical(row.path))))

    def _follow(self, replayed: Replayed, rows: Sequence[FileRow]) -> None:
        named: dict[str, list[FileRow]] = defaultdict(list)
        for row in rows:
            if not row.folder and not row.pattern:
                named[paths.canonical(row.path)].append(row)
        facts = CallFacts(replayed)
        self.starts.append(self._tick(facts))
        read: dict[str, Version] = {}  # by content, which a copy writes again
        reached = set()
        for effect in replayed.effects:
            if effect.assurance is Assurance.PREVENTED:
                continue
            moment = self._tick(facts)
            self.effects.append((moment, effect))
            if isinstance(effect, (Shown, Uncommitted)):
                self._at(effect.path).shown.append((moment, effect))
            elif not isinstance(effect, FileEffect) or effect.folder or effect.pattern:
                continue
            elif effect.action is FileAction.READ:
                if effect.content:
                    read[effect.content] = self._at(effect.path)
            elif effect.path in named:
                reached.add(effect.path)
                self._change(moment, effect, named[effect.path], read.get(effect.content or ""))
        for path in sorted(named.keys() - reached):  # found by comparing disks, and put down to this call
            row = named[path][0]
            effect = FileEffect(action=row.action, path=path, to=row.to and paths.canonical(row.to))
            self._change(self._tick(facts), effect, named[path], None)
        last = self._tick(facts)
        for row in rows:
            if (row.folder or row.pattern) and row.action in (FileAction.REMOVED, FileAction.MODIFIED):
                self.changes.append(Change(row, Version(paths.canonical(row.path), ended=last)))

    def _change(self, moment: Moment, effect: FileEffect, rows: Sequence[FileRow], source: Version | None) -> None:
        call = moment.replayed.call
        included = self._includes(call)
        by_agent = included and call.actor is Actor.AGENT
        row = next((row for row in rows if row.action is effect.action), rows[0]) if rows[1:] else rows[0]
        old = self._current.pop(effect.path, None) or Version(effect.path)
        old.ended, old.change = moment, effect
        is_new = FileAction.CREATED in (row.action, effect.action)
        is_own = old.own or (effect.node.made_by_agent and not old.born)
        origin = old.origin or (None if is_new or (is_own and not row.loss) else old)
        if origin and included and not is_new and (by_agent or row.loss):
            self.changes.append(Change(row, origin))
        place = effect.to if effect.action is FileAction.MOVED else effect.path
        if effect.action is FileAction.REMOVED or not place:
            if not row.certainty.asserted:
                self._current[effect.path] = Version(effect.path, born=moment, origin=origin, own=is_own)
            return
        new = Version(place, born=moment, origin=origin if by_agent else None, own=by_agent)
        if effect.action is FileAction.MOVED:
            old.copies.append(new)
            if replaced := self._current.get(place):
                replaced.ended = moment
        else:
            old.next = new
            if source:
                source.copies.append(new)
        self._current[place] = self.written[moment.step] = new

    def _at(self, path: str) -> Version:
        if path not in self._current:
            self._current[path] = Version(path)
        return self._current[path]

    def _tick(self, call: CallFacts) -> Moment:
        self._step += 1
        return Moment(self._step, call)
