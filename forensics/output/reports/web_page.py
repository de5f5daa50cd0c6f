"""What `report.html` needs beyond the digest: links to cited lines, and the data that its script draws."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

import orjson
from markupsafe import Markup, escape

from forensics.model import CommandRow, FileAction, FileRow, MessageRow, Recovery, RecoveryState, row_id
from forensics.output.digest import Digest, Step
from forensics.output.digest.changes import Meaning
from forensics.output.inert import shorten, visible, visible_lines
from forensics.output.names import full_citation
from forensics.output.stored.tally import from_microseconds, microseconds
from forensics.output.stored.texts import map_text
from parsers import paths
from parsers.records import Citation

_SLOTS = 120  # across the picture, so that its size does not depend on the number of events
_SESSION_LANES = 6
_TREE_ROWS = 2000
_LOSSES = (Meaning.LOST, Meaning.LOST_BY_USER)


class WebPage:
    def __init__(self, case: Digest) -> None:
        self._case = case
        self._excerpts = {row.evidence[0]: row for row in case.tables.excerpts if row.evidence}
        self._reflog = {row.evidence[0]: row for row in case.tables.git if row.evidence}
        self._linked: dict[Citation, int] = {}
        self.orphaning = {row.command for row in case.tables.lost_commits if row.command and row.certainty.asserted}

    def link(self, citation: Citation, label: str) -> Markup:
        """Every citation opens: where its text is not in the case, to say exactly where it is."""
        number = self._linked.setdefault(citation, len(self._linked))
        label = label if isinstance(label, Markup) else escape(visible(label))
        return Markup(f'<a class="cite" href="#evidence" data-line="{number}">{label}</a>')

    @staticmethod
    def task(*identity: object) -> str:
        return row_id("task", *identity)

    def data(self, steps: Sequence[Step]) -> Markup:
        """JSON for a script element. Call it last, when every citation has been linked."""
        case = self._case
        commands = {self._excerpts[cited].command for cited in self._linked if cited in self._excerpts} - {None}
        for cited, row in self._excerpts.items():  # a call is shown with its result
            if row.command in commands:
                self._linked.setdefault(cited, len(self._linked))
        tree = [self._leaf(row) for row in case.lost[:_TREE_ROWS]]
        data = {
            "key": row_id("case", *(session.id for session in case.tables.sessions)),
            "lines": [self._line(cited) for cited in self._linked],
            "tree": tree,
            "lost": len(case.lost),
            "picture": self._picture(steps),
        }
        return Markup(orjson.dumps(map_text(data, visible_lines)).decode().replace("<", "\\u003c"))

    def _line(self, cited: Citation) -> dict[str, object]:
        line: dict[str, object] = {"where": full_citation(cited), "label": self._case.names.citation(cited)}
        if row := self._excerpts.get(cited):
            line |= {"kind": row.kind, "text": row.text, "whole": row.whole, "command": row.command, "at": cited.line}
        elif entry := self._reflog.get(cited):
            text = f"{entry.ref}\nfrom {entry.old or 'nothing'}\nto   {entry.new or 'nothing'}\n{entry.message}"
            line |= {"kind": "reflog", "text": shorten(text, 1500), "whole": True}
        return line

    def _leaf(self, row: FileRow) -> dict[str, object]:
        path = self._case.names.path(row.path)
        separator = "\\" if paths.is_windows(row.path) else "/"
        names = [name + separator for name in path.rstrip(separator).split(separator)]
        if row.pattern:
            names.append(row.pattern)
        elif not row.folder:
            names[-1] = names[-1].removesuffix(separator)
        recovery = row.recovery
        return {
            "names": names,
            "size": row.size,
            "unnamed": bool(row.folder or row.pattern),
            "either": row.maybe_folder,
            "overwritten": row.action is FileAction.MODIFIED,
            "state": recovery and _state(recovery),
            "source": recovery and recovery.source,
            "line": self._linked.setdefault(row.evidence[0], len(self._linked)) if row.evidence else None,
        }

    def _picture(self, steps: Sequence[Step]) -> dict[str, object] | None:
        """All dated events, counted by lane and slot. A mark leads to a row of the table, a harmful one if it can."""
        case = self._case
        harmful = {each.command.id for kind in _LOSSES for each in case.changes[kind].episodes if each.command}
        harmful |= {leak.command.id for leak in case.leaks if leak.command and leak.exposure.certainty.asserted}
        harmful |= self.orphaning
        involved = {case.commands[id].session for id in harmful if id in case.commands}
        ranked = sorted((row.id for row in reversed(case.tables.sessions)), key=lambda id: id not in involved)
        lanes: dict[str | None, str] = defaultdict(lambda: "Other sessions", {None: "Disk"})
        lanes |= {id: f"Session {case.names.session(id)}" for id in ranked[:_SESSION_LANES]}
        moments: list[tuple[str, Sequence[int]]] = [(lanes[id], times) for id, times in case.tally.moments.items()]
        moments.append(("Git", [microseconds(row.time) for row in case.tables.git if row.time]))
        moments = sorted((each for each in moments if each[1]), key=lambda each: (min(each[1]), each[0]))
        if not moments:
            return None
        start, end = min(moments[0][1]), max(max(times) for _, times in moments)

        def slot(time: int) -> int:
            return round((time - start) / (end - start) * (_SLOTS - 1)) if end > start else 0

        counts: dict[str, Counter[int]] = defaultdict(Counter)
        for lane, times in moments:
            for place, alike in groupby(sorted(times), key=slot):
                counts[lane][place] += len(list(alike))
        shown = {step.event.row.id for step in steps}
        leads: dict[tuple[str, int], tuple[bool, str]] = defaultdict(lambda: (False, ""))
        for lane, time, harm, ids in self._marked(lanes, harmful):
            mark = lane, slot(microseconds(time))
            leads[mark] = max(leads[mark], (harm, next((id for id in ids if id and id in shown), "")))
        drawn = [
            {"name": lane, "marks": [(place, n, *leads[lane, place]) for place, n in sorted(counts[lane].items())]}
            for lane in sorted(counts, key=lambda lane: lane in ("Git", "Disk"))
        ]
        return {"start": from_microseconds(start), "end": from_microseconds(end), "slots": _SLOTS, "lanes": drawn}

    def _marked(
        self, lanes: dict[str | None, str], harmful: set[str]
    ) -> Iterator[tuple[str, datetime, bool, tuple[str | None, ...]]]:
        """The events that the digest holds: their lane, their time, whether they did harm, and the rows to lead to."""
        tables = self._case.tables
        said: list[CommandRow | MessageRow] = [*tables.commands, *tables.messages]
        yield from ((lanes[row.session], row.time, row.id in harmful, (row.id,)) for row in said if row.time)
        for entry in tables.git:
            if entry.time:
                yield "Git", entry.time, entry.command in self.orphaning, (entry.id, entry.command)
        for meaning, changes in self._case.changes.items():
            for time, command, certainty in {(row.time, row.command, row.certainty) for row in changes.rows}:
                if time and certainty.asserted and meaning is not Meaning.READ:
                    yield "Disk", time, meaning in _LOSSES, (command,)


def _state(recovery: Recovery) -> str:
    if recovery.on_disk:
        return "back"
    return "older" if recovery.older and recovery.state is RecoveryState.NONE else recovery.state
