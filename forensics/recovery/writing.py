"""Lays recovered files out in a folder, with a manifest."""

import errno
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.model import FileAction
from forensics.recovery.folder import APART, Folder, Outcome, names_for, plain_name
from forensics.recovery.found import Found
from forensics.recovery.salvage import Lost, Salvage
from parsers import paths
from parsers.light import light_by_name
from parsers.room import is_full

_FATAL = (errno.EROFS, errno.EACCES, errno.EIO)


@light_by_name
class Item:
    """A line of the manifest."""

    path: str | None
    kind: str  # `whole`, `partial`, `older`, `later`, `unnamed`, `link` or `none`
    file: str | None = None  # relative to the folder
    outcome: str | None = None  # an `Outcome`, or `unreadable`
    source: str | None = None
    where: str | None = None
    proven: bool = False
    on_disk: bool = False
    sha256: str | None = None
    command: str | None = None
    certainty: str | None = None


@light_by_name
class Written:
    items: list[Item]  # masked
    manifest: Path
    left_out: Sequence[str] = ()  # stores that have changed since the analysis


def write_files(
    salvage: Salvage,
    to: Path,
    chosen: Sequence[str],
    mask: Callable[[str], str],
    *,
    dry_run: bool,
    is_evidence: Callable[[Path], bool],
) -> Written:
    files = _choose(salvage.files, chosen)
    folder = Folder(to, dry_run=dry_run, is_evidence=is_evidence)
    try:
        items = [*_write_lost(folder, files)]
        for blob, found in salvage.unnamed.items() if not chosen else ():
            items.append(_write(folder, Item(path=None, kind="unnamed"), found, [APART, "unnamed", blob], blob))
        items = [_masked(each, mask) for each in items]
        manifest = "".join(json.dumps(asdict(each)) + "\n" for each in items).encode()
        names = (f"manifest{f'-{number}' * (number > 1)}.jsonl" for number in count(1))
        name = next(name for name in names if folder.put([APART, name], manifest) is not Outcome.IN_THE_WAY)
    except OSError as error:
        if is_full(error):
            advice = "Free some space and run this again for the rest, or give --to a folder on another disk."
            raise ForensicsError(f"The disk that holds {to} is full. {advice}") from None
        reason = error.strerror or f"{APART} holds a link, or something else that is in the way"
        raise ForensicsError(f"Cannot write beneath {to} ({reason}). Give --to another place.") from None
    return Written(items=items, manifest=to / APART / name)


def _masked(item: Item, mask: Callable[[str], str]) -> Item:
    path, file, where = (text and mask(text) for text in (item.path, item.file, item.where))
    return replace(item, path=path, file=file, where=where)


def _choose(files: Sequence[Lost], chosen: Sequence[str]) -> list[Lost]:
    if not chosen:
        return [each for each in files if _is_wanted(each)]
    for name in chosen:
        if not any(_is_named(each, name) for each in files):
            raise ForensicsError(f"No removed or changed file is known at {name}. --dry-run without a path lists them.")
    return [each for each in files if any(_is_named(each, name) for name in chosen)]


def _is_wanted(lost: Lost) -> bool:
    """An edit that no command explains is probably the person's, and must not be undone by copying the folder back."""
    row = lost.row
    if row.command is None:
        return row.action is FileAction.REMOVED
    if row.regenerable:
        return lost.recovery.source not in (None, "backup")
    return row.certainty.asserted or not lost.recovery.on_disk


def _is_named(lost: Lost, name: str) -> bool:
    """By an absolute path, or by any run of whole names in it."""
    if name.startswith("/") or paths.is_windows(name):
        return paths.is_within(lost.path, paths.canonical(name))
    name = name.replace("\\", "/") if paths.is_windows(lost.path) else name
    return f"{paths.canonical(name.removeprefix('~/'))}/" in f"{lost.path}/"


def _write_lost(folder: Folder, files: Sequence[Lost]) -> Iterator[Item]:
    losses: dict[str, int] = {}
    for lost in files:
        number = losses[lost.path] = losses.get(lost.path, 0) + 1
        row, survival = lost.row, lost.survival
        item = Item(path=paths.native(lost.path), kind="none", command=row.command, certainty=row.certainty)
        names = names_for(lost.path)
        if survival.whole:
            item = replace(item, on_disk=lost.recovery.on_disk)
            parts = {"whole" if number == 1 else "later": survival.whole}
        else:
            parts = {kind: it for kind, it in (("partial", survival.partial), ("older", survival.other)) if it}
        if not survival.whole and not survival.partial:
            yield replace(item, kind="link", where=lost.link) if lost.link else item
        for kind, found in parts.items():
            shelf = [] if kind == "whole" else [APART, kind if number == 1 else f"{kind}-{number}"]
            yield _write(folder, replace(item, kind=kind), found, names and [*shelf, *names], lost.path, shelf[1:])


def _write(
    folder: Folder, item: Item, found: Found, names: list[str] | None, path: str, shelf: Sequence[str] = ()
) -> Item:
    item = replace(item, source=found.source, where=found.where)
    if (content := found.load()) is None:
        return replace(item, outcome="unreadable")
    outcome = None
    try:
        outcome = folder.put(names, content, executable=found.executable) if names else None
    except OSError as error:
        if error.errno in _FATAL or is_full(error):
            raise
    if not names or not outcome:
        names = [APART, *shelf, "renamed", plain_name(path)]
        outcome = folder.put(names, content, executable=found.executable)
    digest = hashlib.sha256(content).hexdigest()
    return replace(item, file="/".join(names), outcome=outcome, proven=found.proven, sha256=digest)
