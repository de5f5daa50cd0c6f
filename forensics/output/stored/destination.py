"""Puts a case in place whole or not at all, and harms nothing that was there.

A new folder appears by one rename. An existing one may be a mount point, or hold a person's notes, so it stays
and its files are exchanged. `case.json` leaves first and arrives last: a mixture never passes for a case.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.output.stored.hashed_files import file_hash
from forensics.output.stored.manifest import MANIFEST
from forensics.output.stored.reading import NewerCaseError, read_manifest
from parsers.room import is_full

_WORK = ".forensics-writing"
_SHARING_VIOLATION = 32  # Windows cannot rename a file that a spreadsheet has open
CLUTTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"})
_IGNORED = {_WORK, *CLUTTER}


def check_destination(out: Path) -> None:
    """Refuses an `out` that cannot be written, or that holds anything but a case. Changes nothing."""
    with _explained(out):
        nearest = next(folder for folder in (out, *out.absolute().parents) if os.path.lexists(folder))
        if not nearest.is_dir():
            raise ForensicsError(f"{nearest} is not a folder. Give --out a new or empty folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise ForensicsError(f"No permission to write in {nearest}. Give --out another folder.")
        if nearest != out or _half_exchanged(out / _WORK) or all(file.name in _IGNORED for file in out.iterdir()):
            return
        try:
            read_manifest(out)
        except NewerCaseError as error:
            raise NewerCaseError(f"{error} It was left alone.") from None
        except ForensicsError:
            raise ForensicsError(
                f"{out} holds something other than a case that this release can read, and was left alone. "
                "Give --out a new or empty folder."
            ) from None


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A private, empty folder to write a case into. If the block ends well, its files become those of `out`."""
    with _explained(out):
        exists = out.exists()
        work = out / _WORK if exists else out.with_name(f".{out.name}{_WORK}")
        _clear(work)
        check_destination(out)
        new = work / "new"
        try:
            work.mkdir(mode=0o700, parents=True)
            new.mkdir(mode=0o700)
            yield new
            for file in new.iterdir():
                make_private_and_durable(file)
            if exists:
                _exchange(out, work)
            else:
                new.rename(out)
        finally:
            try:
                _clear(work)
            except KeyboardInterrupt:  # it may come just as the work has ended
                _clear(work)
                raise


def edited_files(out: Path) -> list[str]:
    """The names under which a person's edits to earlier cases were kept."""
    return sorted(file.name for file in out.glob("*.edited-*"))


def make_private_and_durable(file: Path) -> None:
    file.chmod(0o600)
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())


def _exchange(out: Path, work: Path) -> None:
    written = read_manifest(out).outputs if (out / MANIFEST).exists() else {}
    arriving = _manifest_last(file.name for file in (work / "new").iterdir())
    obsolete = (file.name for file in out.iterdir() if file.name in written)  # it would pass for part of the new case
    leaving = [out / name for name in reversed(_manifest_last({*arriving, *obsolete})) if os.path.lexists(out / name)]
    (work / "edited").mkdir()
    (work / "old").mkdir()
    for file in leaving:
        if file.name == MANIFEST or (file.is_file() and file_hash(file) == written.get(file.name)):
            file.rename(work / "old" / file.name)
        else:  # a ticked checklist, a report that someone has filled in
            kept = edited_name(file)
            (work / "edited" / file.name).write_text(kept.name, encoding="utf-8")  # so that this too can be undone
            file.rename(kept)
    for name in arriving:
        (work / "new" / name).rename(out / name)


def edited_name(file: Path) -> Path:
    names = (file.with_name(f"{file.stem}.edited-{number}{file.suffix}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _half_exchanged(work: Path) -> bool:
    return (work / "old").is_dir() and (work / "new" / MANIFEST).exists()


def _clear(work: Path) -> None:
    """Removes a temporary folder, after undoing an exchange that it shows to be unfinished."""
    if _half_exchanged(work):
        out, new, old = work.parent, work / "new", work / "old"
        for file in list(out.iterdir()):
            if file.name in read_manifest(new).outputs and not (new / file.name).exists():
                file.rename(new / file.name)
        for note in (work / "edited").iterdir():
            if (kept := note.read_text(encoding="utf-8")) in edited_files(out):
                (out / kept).rename(out / note.name)
        for name in _manifest_last(file.name for file in old.iterdir()):
            (old / name).rename(out / name)
        old.rmdir()
    if work.exists():
        shutil.rmtree(work)


def _manifest_last(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name == MANIFEST, name))


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_full(error):
            raise ForensicsError(f"The disk that holds {out} is full. Give --out a folder on another disk.") from None
        if getattr(error, "winerror", None) == _SHARING_VIOLATION:
            raise ForensicsError(f"{error.filename} is open in another program. Close it, and run again.") from None
        raise ForensicsError(f"Cannot write {out}: {error.strerror or error}. Give --out another folder.") from None
