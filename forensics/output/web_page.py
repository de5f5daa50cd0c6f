"""What `report.html` needs beyond the digest: links to cited lines, and the data that its script draws."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

import orjson
from markupsafe import Markup

from forensics.model import CommandRow, FileAction, FileRow, GitRow, MessageRow, Recovery, RecoveryState, row_id
from forensics.output.changes import Meaning
from forensics.output.codec import map_text
from forensics.output.digest import Digest, Step
from forensics.output.events import Event
from forensics.output.inert import shorten, visible, visible_lines
from forensics.output.names import full_citation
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
        label = label if isinstance(label, Markup) else visible(label)
        return Markup('<a class="cite" href="#evidence" data-line="{}">{}</a>').format(number, label)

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
        lost = [row for meaning in _LOSSES for row in case.changes[meaning].rows]
        tree = [self._leaf(row) for row in lost[:_TREE_ROWS]]
        data = {
            "key": row_id("case", *(session.id for session in case.tables.sessions)),
            "lines": [self._line(cited) for cited in self._linked],
            "tree": tree,
            "lost": len(lost),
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
            "overwritten": row.action is FileAction.MODIFIED,
            "state": recovery and _state(recovery),
            "source": recovery and recovery.source,
            "line": self._linked.setdefault(row.evidence[0], len(self._linked)) if row.evidence else None,
        }

    def _picture(self, steps: Sequence[Step]) -> dict[str, object] | None:
        """All dated events, counted by lane and slot. A mark leads to a row of the table, a harmful one if it can."""
        placed = list(self._placed())
        if not placed:
            return None
        start, end = min(event.time for _, event, _ in placed), max(event.time for _, event, _ in placed)
        shown = {step.event.row.id for step in steps}
        slots: dict[str, dict[int, list[tuple[bool, str]]]] = defaultdict(lambda: defaultdict(list))
        for lane, event, harm in placed:
            ids = (event.row.id, event.command.id if event.command else "")
            slots[lane][_slot(event.time, start, end)].append((harm, next((id for id in ids if id in shown), "")))
        lanes = [
            {"name": lane, "marks": [(slot, len(found), *max(found)) for slot, found in slots[lane].items()]}
            for lane in sorted(slots, key=lambda lane: lane in ("Git", "Disk"))
        ]
        return {"start": start, "end": end, "slots": _SLOTS, "lanes": lanes}

    def _placed(self) -> Iterator[tuple[str, Event, bool]]:
        case = self._case
        lost = {row.id: row.command for meaning in _LOSSES for row in case.changes[meaning].rows}
        harmful = set(lost.values())
        harmful |= {leak.command.id for leak in case.leaks if leak.command and leak.exposure.certainty.asserted}
        harmful |= self.orphaning
        involved = {case.commands[id].session for id in harmful if id in case.commands}
        ranked = sorted((row.id for row in reversed(case.tables.sessions)), key=lambda id: id not in involved)
        lanes = {id: f"Session {case.names.session(id)}" for id in ranked[:_SESSION_LANES]}
        for event in case.events:
            row = event.row
            if not event.dated:
                continue
            if isinstance(row, (CommandRow, MessageRow)):
                yield lanes.get(row.session, "Other sessions"), event, row.id in harmful
            elif isinstance(row, GitRow):
                yield "Git", event, row.command in self.orphaning
            elif isinstance(row, FileRow) and row.action is not FileAction.READ and row.certainty.asserted:
                yield "Disk", event, row.id in lost


def _state(recovery: Recovery) -> str:
    if recovery.on_disk:
        return "back"
    return "older" if recovery.older and recovery.state is RecoveryState.NONE else recovery.state


def _slot(time: datetime, start: datetime, end: datetime) -> int:
    return round((time - start) / (end - start) * (_SLOTS - 1)) if end > start else 0
