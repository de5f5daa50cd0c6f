"""A private file that gets its name only once it is whole, and never takes another's."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from forensics.errors import ForensicsError
from forensics.evidence.leftovers import hold, remove_stale
from forensics.evidence.request import real
from parsers.room import is_full

UNFINISHED = ".forensics-unfinished-"


@contextmanager
def new_file(out: Path) -> Iterator[tuple[IO[bytes], Path]]:
    """The file that `--out` names, with its path for the time being. Leftovers of killed runs beside it go first."""
    with explained(out):
        _refuse_if_taken(out)
        remove_stale(folder := real(out.parent), UNFINISHED)
        with unfinished(folder / out.name) as (file, partial):
            yield file, partial
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def unfinished(target: Path) -> Iterator[tuple[IO[bytes], Path]]:
    with ExitStack() as stack:
        files: list[IO[bytes]] = []

        def make() -> Path:
            descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=UNFINISHED)
            stack.callback(Path(name).unlink, missing_ok=True)
            files.append(stack.enter_context(os.fdopen(descriptor, "w+b")))
            return Path(name)

        partial = hold(make, stack)
        with files[-1] as file:
            yield file, partial
        _refuse_if_taken(target)
        partial.rename(target)


@contextmanager
def explained(out: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError:
        raise ForensicsError(f"{out} already exists. Give --out the name of a new file.") from None
    except OSError as error:
        if is_full(error):
            raise ForensicsError(f"The disk that holds {out} is full. Give --out a file on another disk.") from None
        raise ForensicsError(f"{out} cannot be written ({error.strerror}). Give --out another place.") from None


def _refuse_if_taken(path: Path) -> None:
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
