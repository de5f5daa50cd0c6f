"""Short spellings of paths, times and citations, for people."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from functools import cache
from pathlib import PureWindowsPath

from forensics.model import Inputs, SessionRow
from parsers import paths
from parsers.records import Citation


def full_citation(citation: Citation) -> str:
    return _located(citation.file, citation)


def _located(file: str, citation: Citation) -> str:
    if citation.line is not None:
        return f"{file}:{citation.line}"
    return f"{file} ({citation.locator})" if citation.locator else file


class Names:
    def __init__(self, inputs: Inputs, sessions: Sequence[SessionRow], zone: tzinfo = UTC) -> None:
        self.zone = zone
        days = {time.astimezone(zone).date() for row in sessions for time in (row.started, row.ended) if time}
        self.one_day = len(days) == 1  # so that a time needs no date
        homes = {session.home for session in sessions if session.home}
        self.home = homes.pop() if len(homes) == 1 else None  # `~` must mean one folder
        logs = [file.path for file in inputs.files if file.lines]
        self.only_log = logs[0] if len(logs) == 1 else None
        self._logs = set(logs)
        self._short_name = cache(_short_name)

    def path(self, path: str) -> str:
        if self.home and path.startswith(self.home) and path[len(self.home) :][:1] in ("", *_separators(path)):
            return "~" + path[len(self.home) :]
        return path

    @staticmethod
    def session(id: str) -> str:
        """As citations name its log. Ids begin with the time, and a log that has lost its id goes by its path."""
        return PureWindowsPath(id).name if "/" in id or "\\" in id else id[-8:]

    def in_log(self, citation: Citation) -> bool:
        return citation.file in self._logs and citation.line is not None

    def citation(self, citation: Citation, previous: Citation | None = None) -> str:
        if not self.in_log(citation):
            return _located(self.path(citation.file), citation)
        if citation.file in (self.only_log, previous and previous.file):
            return f"L{citation.line}"
        return f"{self._short_name(citation.file)}:L{citation.line}"


def _short_name(log: str) -> str:
    """The names of rollouts are long, and differ at the end."""
    name = PureWindowsPath(log).name
    stem = name.partition(".")[0]
    return name if len(stem) <= 24 else stem[-8:]


def _separators(path: str) -> str:
    return "\\/" if paths.is_windows(path) else "/"
