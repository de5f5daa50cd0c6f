"""What the settings files say for a session, as the evidence has them now."""

from collections import defaultdict
from dataclasses import replace
from datetime import timedelta

from forensics.evidence import Evidence
from parsers import paths
from parsers.codex.layers import read_settings
from parsers.records import Session
from parsers.settings import Configured
from parsers.snapshots.interface import Snapshot

__all__ = ["Configured", "Settings", "configured"]

_CLOCK_SLACK = timedelta(seconds=2)


class Settings:
    """For many sessions. Those that share a home and a workspace share one reading of the files."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._profiles: defaultdict[str, set[str]] = defaultdict(set)
        for turn in evidence.history.turns:
            self._profiles[turn.session].add(turn.posture.profile or "")
        self._read: dict[tuple[str | None, str | None, frozenset[str]], Configured] = {}
        self._sessions: dict[str, Configured] = {}

    def of(self, session: Session) -> Configured:
        if session.id not in self._sessions:
            self._sessions[session.id] = self._load(session)
        return self._sessions[session.id]

    def _load(self, session: Session) -> Configured:
        log = paths.canonical(session.citation.file)
        home = max((each for each in self._evidence.codex_homes if paths.is_within(log, each)), key=len, default=None)
        if home is None and "/.codex/" in log:
            home = log.partition("/.codex/")[0] + "/.codex"
        key = (home, session.cwd and paths.canonical(session.cwd), frozenset(self._profiles[session.id]))
        if key not in self._read:
            self._read[key] = read_settings(self._disks(home), *key)
        found, end = self._read[key], session.ended or session.started
        layers = (
            replace(layer, changed_since=bool(end and layer.modified and layer.modified > end + _CLOCK_SLACK))
            for layer in found.layers
        )
        return replace(found, layers=tuple(layers))

    def _disks(self, home: str | None) -> list[Snapshot]:
        evidence = self._evidence
        disks = [disk for disk in (evidence.after,) if disk]
        if home in evidence.codex_homes and home and not any(disk.entry(home) for disk in disks):
            disks.append(evidence.home_folders)
        return disks or [disk for disk in (evidence.before,) if disk]


def configured(evidence: Evidence, session: Session) -> Configured:
    return Settings(evidence).of(session)
