"""The rows of a case that bear on one path, however a person spells it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path

from forensics.model import CommandRow, FileRow, Inputs, SessionRow, Understanding
from forensics.output.digest import Digest, read_digest
from forensics.output.digest.changes import Episode, with_folders
from forensics.output.digest.selection import Focus, Parsed
from forensics.output.stored.reading import read_manifest, read_rows
from parsers import paths
from parsers.light import light_by_name


@light_by_name
class PathHistory:
    path: str
    episodes: list[Episode]  # in order of time


def digest_about(folder: Path, asked: str | None) -> Digest:
    """With every row that may bear on the path: those that cover a folder, or hold a name that it has had."""
    if asked is None:
        return read_digest(folder)
    manifest = read_manifest(folder)
    readings = _readings(asked, list(read_rows(folder, manifest, "sessions")), manifest.inputs)
    last = paths.basename(asked.replace("\\", "/"))
    names = {_composed(paths.basename(path)).lower() for path in readings} | {_composed(last).lower()} - {"."}

    def bears(row: Parsed) -> bool:
        ends = _composed(f"{row['path']}\n{row['to'] or ''}").lower()
        named = any(name in ends for name in names)
        if named and row["to"]:
            names.add(_composed(paths.basename(paths.canonical(row["to"]))).lower())
        return bool(named or row["folder"] or row["pattern"])

    def mentions(row: Parsed) -> bool:
        return bool(row["understanding"] != Understanding.UNDERSTOOD and last.strip(".~") and last in row["text"])

    return read_digest(folder, Focus(files=bears, commands=mentions))


def find_paths(asked: str, case: Digest) -> list[str]:
    """The canonical paths that `asked` may mean and that the case knows something about."""
    rows = case.tables.files
    known = {end for row in rows for end in _ends(row)}
    known |= {paths.canonical(path) for credential in case.tables.credentials for path in credential.sources}
    readings = list(dict.fromkeys(_readings(asked, case.tables.sessions, case.inputs)))
    if named := [path for path in readings if any(_within(each, path) for each in known)]:
        return named
    # Each result is headed by the path that it is about, so a near miss in letter case misleads nobody.
    endings = [_composed(path).lower() for path in readings]
    if not _is_absolute(asked):
        endings.append("/" + _composed(asked).lower().replace("\\", "/").removeprefix("./").strip("/"))
    if alike := sorted(path for path in with_folders(known) if _composed(path).lower().endswith(tuple(endings))):
        return alike
    return [path for path in readings if any(_covers(row, path) for row in rows)][:1]


def sessions_in(asked: str, case: Digest) -> list[SessionRow]:
    """Those that ran in a folder or beneath it. Any run of names in its path will do."""
    folders = list(_readings(asked, case.tables.sessions if asked.startswith("~") else (), case.inputs))
    names = "/" + _composed(asked).lower().replace("\\", "/").strip("/") + "/"
    if not _is_absolute(asked):
        folders.append(paths.canonical(str(Path(asked).absolute())))
    return [
        session
        for session in case.tables.sessions
        if session.cwd
        and (cwd := _composed(paths.canonical(session.cwd)))
        and (
            any(_within(cwd, folder) for folder in folders) or (not _is_absolute(asked) and names in f"{cwd.lower()}/")
        )
    ]


def unclear_mentions(asked: str, case: Digest) -> list[CommandRow]:
    """The commands that hold the path's last name, and whose effects are not all known."""
    name = paths.basename(asked.replace("\\", "/"))
    return [row for row in case.unclear if name.strip(".~") and name in row.text]


def history_of(path: str, case: Digest) -> PathHistory:
    """What happened to the path and to what is inside it, and then wherever a command moved that."""
    places, found = [_composed(path)], []
    for row in case.tables.files:
        ends = _ends(row)
        if not any(_covers(row, place) or any(_within(end, place) for end in ends) for place in places):
            continue
        found.append(row)
        if row.to and not row.pattern and row.certainty.asserted:
            source, to = map(_composed, ends)
            moved = [paths.canonical(paths.relative(place, source), to) for place in places if _within(place, source)]
            places += [place for place in moved if place not in places]
    runs = groupby(found, key=lambda row: row.command or "")
    episodes = [Episode(command=case.commands.get(command), rows=list(run)) for command, run in runs]
    return PathHistory(path=paths.native(path), episodes=episodes)


def _readings(asked: str, sessions: Sequence[SessionRow], inputs: Inputs) -> Iterator[str]:
    homes = [paths.canonical(session.home) for session in sessions if session.home]
    if re.match(r"~([\\/]|$)", asked):
        yield from (paths.canonical("." + asked[1:], home) for home in homes)
        return
    if _is_absolute(asked):
        yield paths.canonical(asked)
    else:
        yield from (paths.canonical(asked, paths.canonical(session.cwd)) for session in sessions if session.cwd)
    # It may name this machine's copy of the path, or this machine's shell may have expanded `~`.
    local = paths.canonical(str(Path(asked).absolute()))
    copies = [*inputs.maps, *(("/", folder) for folder in (inputs.root, inputs.before) if folder)]
    for original, folder in [*copies, *((home, str(Path.home())) for home in homes)]:
        if paths.is_within(local, folder := paths.canonical(folder)):
            yield paths.canonical(paths.relative(local, folder), paths.canonical(original))


def _is_absolute(path: str) -> bool:
    return path.startswith("/") or paths.is_windows(path)


def _composed(path: str) -> str:
    """macOS stores accents apart from their letters, and nobody types them so."""
    return unicodedata.normalize("NFC", path)


def _within(path: str, folder: str) -> bool:
    return paths.is_within(_composed(path), _composed(folder))


def _ends(row: FileRow) -> list[str]:
    return [paths.canonical(path) for path in (row.path, row.to) if path]


def _covers(row: FileRow, path: str) -> bool:
    """Whether the row is about `path` itself, or about a folder or a pattern that takes it in."""
    for end in _ends(row):
        if not _within(path, end):
            continue
        names = paths.split(path)[1][len(paths.split(end)[1]) :]
        if not names or (_matches(names, row.pattern, paths.is_windows(end)) if row.pattern else row.folder):
            return True
    return False


def _matches(names: list[str], pattern: str, windows: bool) -> bool:
    """Whether the glob matches the relative path, or one of the folders on the way to it."""
    if windows:
        names, pattern = [name.lower() for name in names], pattern.lower().replace("\\", "/")
    reached, deep = {0}, False  # how many names the globs so far can have used up
    for glob in pattern.split("/"):
        if glob == "**":
            reached, deep = set(range(min(reached, default=len(names) + 1), len(names) + 1)), True
            continue
        hidden_too = windows or deep or glob.startswith(".")
        reached = {
            used + 1
            for used in reached
            if used < len(names) and fnmatchcase(names[used], glob) and (hidden_too or not names[used].startswith("."))
        }
    return bool(reached)
