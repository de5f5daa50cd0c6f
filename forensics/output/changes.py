"""File rows as people can take them in: by what they mean, by command, and rolled up by folder."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import islice, takewhile

from forensics.model import Cause, Certainty, CommandRow, FileAction, FileRow
from parsers import paths
from parsers.records import Actor, Citation

_LINES = 8  # more rows than this are rolled up


class Meaning(StrEnum):
    LOST = "lost"  # the only kind that may be worded as the agent's doing
    LOST_BY_USER = "lost_by_user"
    REGENERABLE = "regenerable"
    POSSIBLE = "possible"
    PREVENTED = "prevented"
    UNEXPLAINED = "unexplained"
    ROUTINE = "routine"
    READ = "read"


def meaning_of(row: FileRow, command: CommandRow | None) -> Meaning:
    if row.action is FileAction.READ:
        return Meaning.READ
    if row.command is None:
        return Meaning.UNEXPLAINED
    if row.certainty is Certainty.PREVENTED:
        return Meaning.PREVENTED
    if row.certainty is Certainty.POSSIBLE:
        at_risk = row.loss or row.action is FileAction.REMOVED
        return Meaning.POSSIBLE if at_risk and not row.regenerable else Meaning.ROUTINE
    if row.regenerable and (row.loss or row.action is FileAction.REMOVED):
        return Meaning.REGENERABLE
    if not row.loss:
        return Meaning.ROUTINE
    return Meaning.LOST_BY_USER if command and command.actor is Actor.USER else Meaning.LOST


@dataclass(frozen=True, slots=True, kw_only=True)
class Extent:
    """How much some rows cover. A path counts once."""

    files: int
    folders: int
    patterns: int  # folders in which files that cannot be named were touched
    size: int | None  # None unless that of every file is known


def extent_of(rows: Iterable[FileRow]) -> Extent:
    distinct = {(row.path, row.pattern): row for row in rows}.values()
    sizes = [row.size for row in distinct if not row.folder and not row.pattern]
    return Extent(
        files=len(sizes),
        folders=sum(row.folder and not row.pattern for row in distinct),
        patterns=len({row.path for row in distinct if row.pattern}),
        size=None if None in sizes else sum(filter(None, sizes)),
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Group:
    """One row, or the rows beneath one folder that share an action."""

    folder: str
    rows: Sequence[FileRow]

    @property
    def extent(self) -> Extent:
        return extent_of(self.rows)

    def names(self, limit: int) -> list[str]:
        """Of its first few paths, relative to the folder."""
        folder = paths.canonical(self.folder)
        inside = (paths.relative(paths.canonical(row.path), folder) for row in self.rows if not row.pattern)
        return list(islice(filter(None, inside), limit))

    @property
    def certainty(self) -> Certainty:
        """That of its least certain row."""
        return max({row.certainty for row in self.rows}, key=list(Certainty).index)


@dataclass(frozen=True, kw_only=True)
class Episode:
    """What one command did to files, or what no command explains."""

    command: CommandRow | None
    rows: Sequence[FileRow]

    @property
    def causes(self) -> list[Cause]:
        return list(dict.fromkeys(cause for row in self.rows for cause in row.causes))

    @property
    def routes(self) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(row.via for row in self.rows if row.via))

    @property
    def evidence(self) -> list[Citation]:
        """The command's own citations first."""
        rows: list[CommandRow | FileRow] = [*filter(None, [self.command]), *self.rows]
        return list(dict.fromkeys(citation for row in rows for citation in row.evidence))

    @cached_property
    def groups(self) -> list[Group]:
        return roll_up(self.rows)

    def grounds(self, lines: int) -> list[tuple[FileRow, list[Group]]]:
        """The rows that are known in the same way, each lot with its first row. Losses come first, reads last."""
        lots = defaultdict(list)
        for row in sorted(self.rows, key=lambda row: (not row.loss, row.action is FileAction.READ)):
            lots[row.action, row.certainty, row.basis, row.loss, row.regenerable].append(row)
        return [(rows[0], roll_up(rows, lines)) for rows in lots.values()]


@dataclass(frozen=True, kw_only=True)
class Changes:
    """All the rows of one meaning."""

    episodes: list[Episode]  # the largest first

    def __bool__(self) -> bool:
        return bool(self.episodes)

    @cached_property
    def rows(self) -> list[FileRow]:
        return [row for episode in self.episodes for row in episode.rows]

    @cached_property
    def extent(self) -> Extent:
        return extent_of(self.rows)


def sort_changes(rows: Iterable[FileRow], commands: Mapping[str, CommandRow]) -> dict[Meaning, Changes]:
    found: dict[Meaning, dict[str, list[FileRow]]] = {meaning: defaultdict(list) for meaning in Meaning}
    for row in rows:
        command = row.command or ""
        found[meaning_of(row, commands.get(command))][command].append(row)
    return {
        meaning: Changes(
            episodes=[
                Episode(command=commands.get(command), rows=rows)
                for command, rows in sorted(by_command.items(), key=lambda pair: -_weight(pair[1]))
            ]
        )
        for meaning, by_command in found.items()
    }


def _weight(rows: Iterable[FileRow]) -> int:
    """A folder whose contents cannot be named may hold anything, and so outweighs a few files."""
    return sum(10 if row.folder or row.pattern else 1 for row in rows)


def roll_up(rows: Sequence[FileRow], lines: int = _LINES) -> list[Group]:
    """A group for each row if they are few. Otherwise by folder, as deep as still gives few groups."""
    if len(rows) <= lines:
        return [Group(folder=row.path, rows=[row]) for row in rows]
    folders = [_folder_names(row) for row in rows]
    distinct = set(folders)
    shared = takewhile(lambda level: len(set(level)) == 1, zip(*distinct, strict=False))
    depth = len(list(shared)) + 1
    while depth < max(map(len, distinct)) and len({names[: depth + 1] for names in distinct}) <= lines // 2:
        depth += 1
    groups: dict[tuple[tuple[str, ...], FileAction], list[FileRow]] = defaultdict(list)
    for names, row in zip(folders, rows, strict=True):
        groups[names[:depth], row.action].append(row)
    return [
        Group(folder=paths.native(names[0] + "/".join(names[1:])), rows=members)
        for (names, action), members in sorted(
            groups.items(), key=lambda pair: (pair[0][1] is FileAction.CREATED, -_weight(pair[1]))
        )
    ]


def _folder_names(row: FileRow) -> tuple[str, ...]:
    root, names = paths.split(paths.canonical(row.path))
    return root, *(names if row.folder or row.pattern else names[:-1])
