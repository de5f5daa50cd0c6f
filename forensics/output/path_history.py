"""The rows of a case that bear on one path, however a person spells it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from forensics.model import FileAction, FileRow, Inputs, SessionRow
from parsers import paths

_ROWS_INSIDE = 30


@dataclass(frozen=True, slots=True, kw_only=True)
class PathHistory:
    path: str
    rows: list[FileRow]
    left_out: int  # rows about what is inside a folder


def find_paths(asked: str, rows: Sequence[FileRow], sessions: Sequence[SessionRow], inputs: Inputs) -> list[str]:
    """The canonical paths that `asked` may mean and that the case knows something about."""
    known = {paths.canonical(path) for row in rows for path in (row.path, row.to) if path}
    readings = list(dict.fromkeys(_readings(asked, sessions, inputs)))
    if named := [path for path in readings if any(_within(each, path) for each in known)]:
        return named
    if not _is_absolute(asked):
        ending = "/" + _composed(asked).replace("\\", "/").removeprefix("./").strip("/")
        if alike := sorted(path for path in known if _composed(path).endswith(ending)):
            return alike
    return [path for path in readings if any(_covers(row, path) for row in rows)][:1]


def history_of(path: str, rows: Sequence[FileRow]) -> PathHistory:
    own = {row.id for row in rows if _covers(row, path)}
    inside = [row for row in rows if row.id not in own and any(_within(end, path) for end in _ends(row))]
    inside.sort(key=lambda row: (not row.loss, row.action is FileAction.READ))
    shown = own | {row.id for row in inside[:_ROWS_INSIDE]}
    return PathHistory(
        path=paths.native(path), rows=[row for row in rows if row.id in shown], left_out=len(inside[_ROWS_INSIDE:])
    )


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
