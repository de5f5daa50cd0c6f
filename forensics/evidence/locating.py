"""From a request to the rollout files and Codex homes to read, each with its original path."""

import os
import re
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.evidence.homes import (
    ROLLOUT_ENDINGS,
    SESSION_FOLDERS,
    find_homes,
    has_rollout_name,
    homes_out_of_reach,
    is_codex_home,
)
from forensics.evidence.request import NoHomeError, Request, own_codex_home, real, require
from parsers import codex, paths
from parsers.light import light, light_by_name
from parsers.records import Citation, Gap, GapKind, HeldText
from parsers.snapshots.disk import DiskStore
from parsers.snapshots.folder import LIVE, FolderSnapshot
from parsers.snapshots.interface import Entry, Kind
from parsers.snapshots.traversal import resolve

_NOT_SEARCHED = frozenset({".git", "node_modules"})
_NOT_SEARCHED_IN_A_HOME = _NOT_SEARCHED | {".tmp", "cache", "packages", "plugins", "skills", "tmp", "worktrees"}
_PACKED = re.compile(r"\.(?:gz|bz2|xz|lz4|zip|7z|rar|tar|tgz|tar\.zst)\Z", re.IGNORECASE)
_LOG_NAME = re.compile(r"rollout|codex|session|\.jsonl\.", re.IGNORECASE)
_IS_PACKED = "This file is an archive or is compressed, so any session in it is left out."
_IS_LOCKED = "This folder cannot be read, so any sessions in it are left out."
_LEADS_OUT = "This link leads out of the evidence, or nowhere, and was not followed."
_IS_NO_ROLLOUT = "This file lies among the sessions, but does not begin like a rollout, and was not read."
_SAMPLED_ROLLOUT_BYTES = 64 << 20  # a sample is held in memory


@light
class RolloutFile:
    local: Path
    original: str  # native
    size: int


@light_by_name
class Located:
    rollouts: tuple[RolloutFile, ...]
    homes: tuple[tuple[Path, str], ...]  # each local folder with its native original path
    gaps: tuple[Gap, ...]


def locate(request: Request, disk: FolderSnapshot | None) -> Located:
    finder = _Finder(disk)
    for path in request.evidence:
        finder.add_evidence(path)
    if disk and not request.evidence:
        for home in _home_folders(request, disk):
            finder.add_folder(home)
        if not request.of_this_machine:
            finder.add_out_of_reach(disk, [original for original, _ in request.disk_maps])
        if not finder.homes and not finder.rollouts:
            raise ForensicsError(_refusal(*finder.unreadable[0])) if finder.unreadable else _nothing_on_disk(request)
    return finder.result()


def _home_folders(request: Request, disk: FolderSnapshot) -> list[Path]:
    """The local folders of the Codex homes to read when no evidence is named."""
    own = [real(own_codex_home())] if request.root == LIVE or request.of_this_machine else []
    own = [home for home in own if os.path.isdir(home)]  # noqa: PTH112 - `Path.is_dir` raises without permission
    if request.of_this_machine:
        return own
    found = find_homes(disk, [original for original, _ in request.disk_maps])
    return list(dict.fromkeys(own + [local for home in found if (local := disk.local(home))]))


def _nothing_on_disk(request: Request) -> NoHomeError:
    if request.of_this_machine:
        problem = f"There are no Codex logs in {own_codex_home()}."
        return NoHomeError(problem, "Name a Codex home or a rollout, or set CODEX_HOME.")
    problem = f"No Codex home was found beneath {request.root or 'the folders given with --map'}."
    return NoHomeError(problem, "Name the home or its rollouts too: forensics analyze PATH ...")


def _refusal(path: Path, why: str) -> str:
    if why == _IS_NO_ROLLOUT:
        return f"{path}: {why} Give the file as Codex wrote it."
    next_steps = {_IS_PACKED: "Unpack it, and give the result.", _LEADS_OUT: "Give a copy of what it leads to."}
    return f"{path}: {why} {next_steps.get(why, 'Check its permissions, or give a readable copy.')}"


class _Finder:
    def __init__(self, disk: FolderSnapshot | None) -> None:
        self.rollouts: dict[Path, int] = {}  # with their sizes
        self.homes: set[Path] = set()
        self.unreadable: list[tuple[Path, str]] = []  # each with a sentence that says why
        self._disk = disk
        self._visited: set[Path] = set()
        self._recognised = 0
        self._on_windows: dict[Path, bool] = {}

    def add_evidence(self, named: Path) -> None:
        path = self._follow(Path(os.path.abspath(named)))  # noqa: PTH100 - `resolve` would follow links out
        next_step = "Give a rollout file, a folder of them or a Codex home."
        if path is None:
            raise ForensicsError(f"The evidence {named} does not exist, or is a link that leads out. {next_step}")
        require(path, "The evidence", next_step)
        recognised, gaps = self._recognised, len(self.unreadable)
        if path.is_dir():
            self._visited.clear()  # an earlier argument may have held this one
            self.add_folder(path)
            problem = "holds no Codex rollout or store. Give a Codex home, such as ~/.codex, or a folder of rollouts."
        else:
            self._add_file(path, path.stat().st_size, expected=has_rollout_name(path.name), report=True)
            problem = "is not a Codex rollout. Give a file from the sessions folder of a Codex home, or the home."
        if self._recognised > recognised or (len(self.unreadable) > gaps and self._recognised):
            return
        raise ForensicsError(_refusal(*self.unreadable[gaps]) if len(self.unreadable) > gaps else f"{named} {problem}")

    def add_folder(self, top: Path) -> None:
        stack = [top]
        while stack:
            folder = stack.pop()
            if folder in self._visited:
                continue
            self._visited.add(folder)
            if (entries := DiskStore(folder).listing("")) is None:
                self._gap(folder, _IS_LOCKED)
                continue
            if codex.is_home(folder) if folder == top else is_codex_home(folder):
                self.homes.add(folder)
                self._recognised += 1
            skipped = _NOT_SEARCHED_IN_A_HOME if folder in self.homes else _NOT_SEARCHED
            for name in sorted(entries.keys() - skipped):
                if subfolder := self._add_entry(folder / name, entries[name], top):
                    stack.append(subfolder)

    def add_out_of_reach(self, disk: FolderSnapshot, mapped: list[str]) -> None:
        for path in homes_out_of_reach(disk, mapped):
            if local := disk.local(path):
                self._gap(local, _IS_LOCKED)
            elif folder := disk.local(paths.parent(path)):
                self._gap(folder / paths.basename(path), _LEADS_OUT)

    def result(self) -> Located:
        files = (RolloutFile(local, self._original(local), size) for local, size in self.rollouts.items())
        return Located(
            rollouts=tuple(sorted(files, key=lambda file: file.original)),
            homes=tuple((home, self._original(home)) for home in sorted(self.homes)),
            gaps=tuple(
                Gap(kind=GapKind.UNREADABLE, message=message, citation=Citation(self._original(path)))
                for path, message in dict.fromkeys(self.unreadable)
            ),
        )

    def _add_entry(self, path: Path, entry: Entry, top: Path) -> Path | None:
        """Takes in a file, or returns a folder to look through."""
        expected = has_rollout_name(path.name)
        matters = expected or path.name == ".codex" or not SESSION_FOLDERS.isdisjoint(path.parts[-4:])
        if entry.kind is Kind.LINK:
            target = self._follow(path, top) if matters else None
            found = target and DiskStore(target.parent).lookup("", target.name)
            if not target or not found or found.kind is Kind.LINK:
                if matters:
                    self._gap(path, _LEADS_OUT)
                return None
            path, entry = target, found
        if entry.kind is Kind.FILE:
            self._add_file(path, entry.size or 0, expected=expected, report=matters or path.suffix in ROLLOUT_ENDINGS)
        elif entry.kind is Kind.OTHER and matters:
            self._gap(path, "This is a pipe, a socket or a device, and was not opened.")
        return path if entry.kind is Kind.FOLDER else None

    def _add_file(self, path: Path, size: int, *, expected: bool, report: bool) -> None:
        """A file that is named like a rollout is read whatever it holds, so that its damage is reported."""
        if not os.access(path, os.R_OK):
            if report:
                self._gap(path, "This file cannot be read, so any session in it is left out.")
        elif _PACKED.search(path.name) and (report or _LOG_NAME.search(path.name)):
            self._gap(path, _IS_PACKED)
        elif expected or codex.is_rollout(path):
            self.rollouts[path] = size
            self._recognised += 1
        elif size and self._is_among_sessions(path):
            self._gap(path, _IS_NO_ROLLOUT)

    def _is_among_sessions(self, path: Path) -> bool:
        """Whether its name and place are those of a rollout that someone renamed."""
        name = path.name.lower()
        named = name.startswith("rollout-") or (name.endswith(ROLLOUT_ENDINGS) and not name.startswith("."))
        return named and any(each.name in SESSION_FOLDERS and each.parent in self.homes for each in path.parents)

    def _follow(self, path: Path, bounds: Path | None = None) -> Path | None:
        """Where a path leads. Links stay on the disk that it lies on, or failing that, within `bounds`."""
        for base in reversed(path.parents):
            if self._disk and (originals := self._disk.originals(real(base))):
                target = resolve(self._disk, paths.join(originals[-1], path.relative_to(base).as_posix()))
                return self._disk.local(target) if target and self._disk.entry(target) else None
        return real(path) if bounds is None or real(path).is_relative_to(bounds) else None

    def _gap(self, path: Path, message: str) -> None:
        self.unreadable.append((path, message))

    def _original(self, local: Path) -> str:
        originals = self._disk.originals(local) if self._disk else []
        if len(originals) > 1 and not self._is_from_windows(local, originals[-1]):
            originals.reverse()
        return paths.native(originals[0]) if originals else str(local)

    def _is_from_windows(self, local: Path, as_posix: str) -> bool:
        """`ROOT/Users/a` may come from macOS or from Windows. The user's own sessions tell which."""
        beneath_user = len(paths.split(as_posix)[1]) - 2
        user = local.parents[beneath_user - 1] if beneath_user > 0 else local
        if user not in self._on_windows:
            own = sorted((size, path) for path, size in self.rollouts.items() if path.is_relative_to(user))
            own = [(size, path) for size, path in own if size <= _SAMPLED_ROLLOUT_BYTES]
            folder = next((cwd for _, path in own if (cwd := _working_folder(path))), None)
            self._on_windows[user] = paths.is_windows(folder) if folder else os.path.lexists(user / "AppData")
        return self._on_windows[user]


def _working_folder(rollout: Path) -> str | None:
    history = codex.merge([codex.read_rollout(rollout, str(rollout), HeldText)], (), HeldText)
    return next((session.cwd for session in history.sessions if session.cwd), None)
