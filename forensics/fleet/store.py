"""The output folder. Attempts write in folders of their own, and only the command moves a result into place.

So an attempt that died halfway, or that lives on where the scheduler cannot see it, spoils nothing.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import locket

from forensics.errors import ForensicsError
from forensics.fleet.job import AttemptFolder, Status
from forensics.fleet.machines import Machine
from forensics.output.stored.destination import CLUTTER, check_destination, edited_name, staged
from forensics.output.stored.hashed_files import file_hash
from forensics.output.stored.manifest import TOOL
from forensics.output.stored.reading import NewerCaseError, read_manifest
from parsers.format_number import format_problem

FORMAT = 1
MANIFEST = "fleet.json"
_LOCK = ".fleet-lock"


class Store:
    def __init__(self, out: Path) -> None:
        self.out, self.work = out, out / ".work"

    def case(self, machine: Machine) -> Path:
        return self.out / "cases" / machine.folder

    def receipt(self, machine: Machine) -> Path:
        return self.out / ".receipts" / f"{machine.folder}.json"

    def failure(self, machine: Machine) -> Path:
        return self.out / "failures" / f"{machine.folder}.txt"

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))

    def begin(self) -> AttemptFolder:
        attempt = AttemptFolder(self.new_folder())
        attempt.lease.touch()
        return attempt

    def finish(self, machine: Machine, attempt: AttemptFolder, status: Status) -> None:
        attempt.lease.unlink(missing_ok=True)
        self.failure(machine).unlink(missing_ok=True)
        if status is Status.ANALYSED:
            self._put_case(attempt.case, self.case(machine))
            _move(attempt.receipt, self.receipt(machine))
        elif attempt.failure.exists():
            _move(attempt.failure, self.failure(machine))
        shutil.rmtree(attempt.path, ignore_errors=True)

    def put_roll_up(self, folder: Path) -> None:
        """The manifest leaves first and arrives last, so that a mixture never passes for a roll-up."""
        written = {}
        with suppress(ValueError, LookupError, TypeError):
            written = dict(_earlier_manifest(self.out)["outputs"])
        (self.out / MANIFEST).unlink(missing_ok=True)
        for new in sorted(folder.iterdir(), key=lambda file: file.name == MANIFEST):
            old = self.out / new.name
            if old.exists() and file_hash(old) not in (written.get(old.name), file_hash(new)):  # a ticked checklist
                old.rename(edited_name(old))
            new.chmod(0o600)
            new.replace(old)

    def _put_case(self, new: Path, place: Path) -> None:
        try:
            check_destination(place)
        except ForensicsError:  # it may hold a person's notes
            names = (self.out / "damaged" / f"{place.name}-{number}" for number in count(1))
            _move(place, next(name for name in names if not os.path.lexists(name)))
        if not place.exists():
            _move(new, place)
            return
        with staged(place) as folder:
            for file in list(new.iterdir()):
                file.rename(folder / file.name)


@contextmanager
def open_store(out: Path) -> Iterator[Store]:
    """Takes a new or empty folder, or that of an earlier run, for this run alone."""
    store = Store(out)
    try:
        if out.exists():
            _require_resumable(out)
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as stack:
            stack.enter_context(locket.lock_file(str(out / _LOCK), timeout=0))
            stack.callback(shutil.rmtree, store.work, ignore_errors=True)
            shutil.rmtree(store.work, ignore_errors=True)  # which also stops the attempts of a run that was killed
            store.work.mkdir(mode=0o700, exist_ok=True)
            yield store
    except locket.LockError:
        raise ForensicsError(f"Another run is writing to {out}. Wait for it, or give --out another folder.") from None
    except OSError as error:
        raise ForensicsError(
            f"Cannot write {out}: {error.strerror}. Put that right and run again: finished cases are kept."
        ) from None


def _require_resumable(out: Path) -> None:
    manifest = _earlier_manifest(out)
    if manifest and (problem := format_problem(manifest, FORMAT)):
        raise ForensicsError(f"The roll-up in {out} {problem} It was left alone.")
    if not manifest and not (out / _LOCK).exists() and any(each.name not in CLUTTER for each in out.iterdir()):
        raise ForensicsError(
            f"{out} holds something other than a fleet's results, and was left alone. Give --out a new or empty folder."
        )
    for case in out.glob("cases/*"):
        try:
            read_manifest(case)
        except NewerCaseError as error:
            raise ForensicsError(f"{error} The results were left alone.") from None
        except ForensicsError:  # a damaged one is set aside when its machine is analysed
            continue


def _earlier_manifest(out: Path) -> dict[str, Any]:
    """Empty where a run did not get as far, or the file is damaged. The roll-up is then simply made again."""
    with suppress(FileNotFoundError, ValueError):
        manifest = json.loads((out / MANIFEST).read_bytes())
        if isinstance(manifest, dict) and manifest.get("tool") == TOOL:
            return manifest
    return {}


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(mode=0o700, exist_ok=True)
    source.replace(target)
