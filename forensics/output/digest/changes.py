"""File rows as people can take them in: by what they mean, by command, and rolled up by folder."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from itertools import groupby, takewhile
from operator import attrgetter

from forensics.model import Cause, Certainty, CommandRow, FileAction, FileRow, RecoveryState
from forensics.output.digest.prospects import Lot, lots_of
from parsers import paths
from parsers.light import light_by_name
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


@light_by_name
class Extent:
    """How much some rows cover. A path counts once, and a folder only where nothing in it is named."""

    files: int
    folders: int
    either: int  # known only by name
    more: bool  # there may be files that cannot be named, outside those folders
    size: int | None  # None unless that of every file is known

    @property
    def total(self) -> int:
        """Files that only a pattern names count as one."""
        return max(self.files + self.folders + self.either, int(self.more))


def extent_of(rows: Iterable[FileRow]) -> Extent:
    distinct = list({(row.path, row.pattern): row for row in rows}.values())
    sizes = [row.size for row in distinct if not row.folder and not row.pattern]
    folders = [row for row in _innermost(distinct) if row.folder]
    vague = sum(bool(row.pattern) or (row.folder and row.loss) for row in distinct)
    either = sum(row.maybe_folder for row in distinct)
    return Extent(
        files=len(sizes) - either,
        either=either,
        folders=len(folders),
        more=vague > sum(row.loss for row in folders),
        size=None if None in sizes or vague else sum(filter(None, sizes)),
    )


def _innermost(rows: Sequence[FileRow]) -> list[FileRow]:
    """The named files, and the folders beneath which none is named."""
    named = [row for row in rows if not row.pattern]
    if not any(row.folder for row in named):
        return named
    folders = {paths.canonical(row.path) for row in named if row.folder}
    holders = with_folders(
        [
            *map(paths.canonical, {_above(row.path) for row in named if not row.folder}),
            *(parent for path in folders if (parent := paths.parent(path)) != path),
        ]
    )
    return [row for row in named if not row.folder or paths.canonical(row.path) not in holders]


def _above(file: str) -> str:
    """The native path of a file up to its name. Many files share it, so what follows from it is worked out once."""
    return file[: (file if file.startswith("/") else file.replace("\\", "/")).rfind("/") + 1]


def with_folders(canonical: Iterable[str]) -> set[str]:
    """The paths, and every folder above them."""
    found: set[str] = set()
    for path in canonical:
        while path not in found:
            found.add(path)
            path = paths.parent(path)
    return found


@dataclass(frozen=True, kw_only=True)
class Group:
    """One row, or the rows beneath one folder that share an action."""

    folder: str
    rows: Sequence[FileRow]

    @cached_property
    def extent(self) -> Extent:
        return extent_of(self.rows)

    @cached_property
    def names(self) -> list[str]:
        """Of what `extent` counts, relative to the folder."""
        folder = paths.canonical(self.folder)

        @cache
        def inside(path: str) -> str:
            name = paths.relative(paths.canonical(path), folder)
            return name and name + "/"

        names = (
            inside(row.path) if row.folder else inside(above := _above(row.path)) + row.path[len(above) :]
            for row in _innermost(self.rows)
        )
        return list(filter(None, dict.fromkeys(names)))

    @cached_property
    def certainty(self) -> Certainty:
        """That of its least certain row."""
        return max({row.certainty for row in self.rows}, key=list(Certainty).index)

    @cached_property
    def lots(self) -> dict[str, Lot]:
        return lots_of(self.rows)


@dataclass(frozen=True, kw_only=True)
class Episode:
    """What one command did to files, or what no command explains."""

    command: CommandRow | None
    rows: Sequence[FileRow]

    @cached_property
    def causes(self) -> list[Cause]:
        return list(dict.fromkeys(cause for causes, _ in groupby(row.causes for row in self.rows) for cause in causes))

    @cached_property
    def weight(self) -> int:
        return _weight(self.rows)

    @cached_property
    def gravity(self) -> int:
        """What cannot be brought back, and what a slip reached, outweigh the files that everyday work removes."""
        whole = RecoveryState.WHOLE
        return sum(
            (10 if row.folder or row.pattern else 1)
            * (1 if row.recovery and (row.recovery.on_disk or row.recovery.state is whole) else 10)
            * (10 if row.causes else 1)
            for row in self.rows
        )

    @cached_property
    def actions(self) -> list[Group]:
        """A group for each action. What is only possible is left out, unless that is the point of the episode."""
        doubted = meaning_of(self.rows[0], self.command) in (Meaning.POSSIBLE, Meaning.PREVENTED)
        told = {certainty for certainty in Certainty if doubted or certainty.asserted}
        found = defaultdict(list)
        for row in self.rows:
            if row.certainty in told:
                found[row.action].append(row)
        return [Group(folder="", rows=rows) for rows in found.values()]

    @cached_property
    def statements(self) -> list[str]:
        return self.statements_of(self.rows)

    def statements_of(self, rows: Iterable[FileRow]) -> list[str]:
        """The simple commands behind these rows, unless one is the whole command and so adds nothing."""
        found = list(dict.fromkeys(row.statement for row in rows if row.statement))
        return [] if self.command and found == [self.command.text.strip()] else found

    @cached_property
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

    def grounds(self, lines: int) -> list[tuple[list[FileRow], list[Group]]]:
        """The rows that are known in the same way, each lot also rolled up. Losses come first, reads last."""
        lots = defaultdict(list)
        for row in sorted(self.rows, key=lambda row: (not row.loss, row.action is FileAction.READ)):
            lots[row.action, row.certainty, row.basis, row.loss, row.regenerable].append(row)
        return [(rows, roll_up(rows, lines)) for rows in lots.values()]


@dataclass(frozen=True, kw_only=True)
class Changes:
    """All the rows of one meaning."""

    episodes: list[Episode]  # in order of time

    def __bool__(self) -> bool:
        return bool(self.episodes)

    def largest(self, limit: int) -> list[Episode]:
        """Still in order of time."""
        places = sorted(range(len(self.episodes)), key=lambda place: -self.episodes[place].weight)
        return [self.episodes[place] for place in sorted(places[:limit])]

    @cached_property
    def rows(self) -> list[FileRow]:
        return [row for episode in self.episodes for row in episode.rows]

    @cached_property
    def extent(self) -> Extent:
        return extent_of(self.rows)


def sort_changes(rows: Iterable[FileRow], commands: Mapping[str, CommandRow]) -> dict[Meaning, Changes]:
    found: dict[Meaning, dict[str, list[FileRow]]] = {meaning: defaultdict(list) for meaning in Meaning}
    for _, run in groupby(rows, key=attrgetter("command", "action", "certainty", "loss", "regenerable")):
        alike = list(run)
        command = alike[0].command or ""
        found[meaning_of(alike[0], commands.get(command))][command] += alike
    return {
        meaning: Changes(
            episodes=[Episode(command=commands.get(command), rows=rows) for command, rows in by_command.items()]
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
    names_of = cache(_folder_names)
    folders = [names_of(row.path if row.folder or row.pattern else _above(row.path)) for row in rows]
    distinct = set(folders)
    shared = takewhile(lambda level: len(set(level)) == 1, zip(*distinct, strict=False))
    depth = len(list(shared)) + 1
    while depth < max(map(len, distinct)) and len({names[: depth + 1] for names in distinct}) <= lines // 2:
        depth += 1
    groups: dict[tuple[tuple[str, ...], FileAction, bool], list[FileRow]] = defaultdict(list)
    for names, row in zip(folders, rows, strict=True):
        groups[names[:depth], row.action, bool(row.pattern)].append(row)
    return [
        Group(folder=paths.native(names[0] + "/".join(names[1:])), rows=members)
        for (names, _, _), members in sorted(
            groups.items(), key=lambda pair: (pair[0][1] is FileAction.CREATED, -_weight(pair[1]))
        )
    ]


def _folder_names(folder: str) -> tuple[str, ...]:
    root, names = paths.split(paths.canonical(folder))
    return root, *names
