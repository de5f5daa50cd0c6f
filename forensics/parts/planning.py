"""A first guess at the parts of a history, from the first line of each rollout. The analysis may join some later."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

from forensics.errors import ForensicsError
from forensics.evidence.locating import RolloutFile
from forensics.evidence.site import Site
from forensics.reconcile.narrowing import session_named
from parsers import codex, paths
from parsers.light import light_by_name
from parsers.records import Session

T = TypeVar("T")

SMALLEST_SPLIT = 4 << 20  # bytes of logs; less takes only a moment


@light_by_name
class Piece:
    """Sessions that are sure to belong together. A part is one piece or several."""

    name: str  # changes when a rollout comes, goes or grows, or the stores learn of more than it holds
    rollouts: tuple[RolloutFile, ...]
    sessions: tuple[str, ...]


@light_by_name
class Plan:
    pieces: tuple[Piece, ...]
    sessions: tuple[Session, ...]  # as their first lines have them
    chosen: tuple[str, ...]  # the full ids of those that `--session` names


def plan(site: Site) -> Plan | None:
    """None where the history is better analysed as a whole. An earlier snapshot is compared with the disk just once."""
    if site.size < SMALLEST_SPLIT or site.request.before:
        return None
    firsts = {file: codex.first_session(file.local, file.original) for file in site.rollouts}
    sessions = tuple(filter(None, firsts.values()))
    with_logs = {session.id for session in sessions}
    without_logs = {id: each.cwd for home in site.homes for id, each in home.traces.items() if id not in with_logs}
    try:
        chosen = tuple(session_named(name, {*with_logs, *without_logs}) for name in site.request.sessions)
    except ForensicsError:
        return None  # it may lie further down a file
    workspace = _Workspaces(sessions).key
    members: list[tuple[RolloutFile | None, str | None, list[Hashable]]] = [
        (file, each.id, [each.id, each.parent or each.id, workspace(each.cwd)]) if each else (file, None, [None])
        for file, each in firsts.items()
    ]
    members += ((None, id, [id, workspace(cwd)]) for id, cwd in without_logs.items())
    pieces = (
        _piece(site, [file for file, _, _ in group if file], {id for _, id, _ in group if id})
        for group in grouped(members, sharing(keys for _, _, keys in members))
    )
    return Plan(pieces=tuple(pieces), sessions=sessions, chosen=chosen) if sessions else None


class _Workspaces:
    def __init__(self, sessions: Sequence[Session]) -> None:
        self._in_git = {paths.canonical(each.cwd) for each in sessions if each.cwd and each.commit}
        self.key = cache(self._key)

    def _key(self, cwd: str | None) -> Hashable:
        """Folders within a project are that project's. Any other folder, such as a home, may hold many."""
        if cwd is None:
            return None
        folders = list(paths.upwards(paths.canonical(cwd)))
        return ("workspace", next((folder for folder in reversed(folders) if folder in self._in_git), folders[0]))


def _piece(site: Site, rollouts: Sequence[RolloutFile], ids: set[str]) -> Piece:
    sessions = tuple(sorted(ids))
    extents = [(id, home.traces[id].extent) for home in site.homes for id in sessions if id in home.traces]
    name = hashlib.sha256(ascii((rollouts, extents)).encode()).hexdigest()
    return Piece(name=name, rollouts=tuple(rollouts), sessions=sessions)


def site_of(site: Site, pieces: Sequence[Piece]) -> Site:
    """The evidence of one part, to be read by one process."""
    return replace(
        site,
        request=replace(site.request, jobs=1),
        rollouts=tuple(sorted((file for each in pieces for file in each.rollouts), key=lambda file: file.original)),
        homes=tuple(home.only(id for each in pieces for id in each.sessions) for home in site.homes),
        gaps=(),
        whole=False,
    )


def size_of(pieces: Iterable[Piece]) -> int:
    return sum(file.size for each in pieces for file in each.rollouts)


def sharing(keys: Iterable[Iterable[Hashable]]) -> Iterator[tuple[int, int]]:
    """Links between the places in a sequence that have a key in common."""
    first: dict[Hashable, int] = {}
    for place, own in enumerate(keys):
        yield from ((first[key], place) for key in own if first.setdefault(key, place) != place)


def grouped(items: Sequence[T], links: Iterable[tuple[int, int]]) -> list[list[T]]:
    """The items that links between their places connect, each group and all groups in the order given."""
    leader = list(range(len(items)))

    def leader_of(place: int) -> int:
        while leader[place] != place:
            leader[place] = leader[leader[place]]
            place = leader[place]
        return place

    for one, other in links:
        leader[leader_of(one)] = leader_of(other)
    groups = defaultdict(list)
    for place, item in enumerate(items):
        groups[leader_of(place)].append(item)
    return list(groups.values())
