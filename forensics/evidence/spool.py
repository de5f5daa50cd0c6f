"""A private temporary folder, and the texts kept in it. They hold credentials, so it must never be left behind."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.evidence.leftovers import hold, remove_stale
from parsers.records import HeldText, Text
from parsers.room import is_full

_PREFIX = "rollout-forensics-spool-"
_HELD_CHARACTERS = 200  # a handle takes about as much memory
_REMEMBERED_TEXTS = 200_000


@dataclass(frozen=True, slots=True)
class SpooledText:
    """Equal texts have equal handles, whichever process stored them."""

    digest: bytes
    file: str = field(compare=False, repr=False)
    offset: int = field(compare=False, repr=False)
    size: int = field(compare=False)

    def read(self) -> str:
        with open(self.file, "rb", 0) as file:  # noqa: PTH123 - building a Path would double the cost of a read
            file.seek(self.offset)
            return file.read(self.size).decode(errors="surrogatepass")

    def __reduce__(self) -> tuple[type["SpooledText"], tuple[bytes, str, int, int]]:
        # Millions cross from the workers, and the default for frozen slots is several times slower.
        return SpooledText, (self.digest, self.file, self.offset, self.size)


class Spool:
    """One process's append-only file of texts."""

    def __init__(self, folder: Path) -> None:
        self._descriptor, self._file = tempfile.mkstemp(dir=folder, prefix="texts-")
        self._size = 0
        self._stored: dict[bytes, SpooledText] = {}

    def __reduce__(self) -> tuple[type["Spool"], tuple[Path]]:
        """A process that is handed a spool starts its own beside it."""
        return Spool, (Path(self._file).parent,)

    def keep(self, text: str) -> Text:
        if len(text) <= _HELD_CHARACTERS:
            return HeldText(text)
        data = text.encode(errors="surrogatepass")
        digest = hashlib.sha256(data).digest()[:16]
        if (handle := self._stored.get(digest)) is None:
            if len(self._stored) >= _REMEMBERED_TEXTS:
                self._stored.clear()
            handle = self._stored[digest] = SpooledText(digest, self._file, self._size, len(data))
            self._append(memoryview(data))
        return handle

    def close(self) -> None:
        os.close(self._descriptor)

    def _append(self, data: memoryview) -> None:
        self._size += len(data)
        try:
            while data:
                data = data[os.write(self._descriptor, data) :]
        except OSError as error:
            raise _no_room(error) from None


@contextmanager
def private_folder() -> Iterator[Path]:
    """A folder that only this user can enter. Those that killed runs left behind are removed first."""
    lock = ExitStack()
    try:
        remove_stale(Path(tempfile.gettempdir()), _PREFIX)
        folder = hold(lambda: Path(tempfile.mkdtemp(prefix=_PREFIX)), lock)
    except OSError as error:
        raise _no_room(error) from None
    try:
        with lock:
            yield folder
    except OSError as error:
        if is_full(error):
            raise _no_room(error) from None
        raise
    finally:
        try:
            shutil.rmtree(folder, ignore_errors=True)
        except KeyboardInterrupt:  # it may come just as the work has ended
            shutil.rmtree(folder, ignore_errors=True)
            raise


def _no_room(error: OSError) -> ForensicsError:
    return ForensicsError(
        f"The temporary folder cannot be written to ({error.strerror}). Free some space, or set TMPDIR to another disk."
    )
