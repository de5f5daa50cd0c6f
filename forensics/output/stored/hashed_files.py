"""The hashes of files: of those that are there, and of a case's own as they are written."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from forensics.output.stored.blocks import Row

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_ROWS_AT_ONCE = 64
_CHUNK = 2 << 20


def file_hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class HashedFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.hashes: dict[str, str] = {}

    def write(self, name: str, text: str) -> None:
        (self._folder / name).write_bytes(content := text.encode())
        self.hashes[name] = hashlib.sha256(content).hexdigest()

    def write_rows(self, openings: dict[str, bytes], rows: Iterator[Row]) -> int:
        """A row has one line for each of the files, which begin as given. Returns the number of rows."""
        total, hashes = 0, [hashlib.sha256() for _ in openings]
        with ExitStack() as stack:
            streams = [stack.enter_context((self._folder / name).open("wb")) for name in openings]

            def put(chunks: list[bytes]) -> None:
                for stream, hashed, chunk in zip(streams, hashes, chunks, strict=True):
                    stream.write(chunk)
                    hashed.update(chunk)

            helper = cache(lambda: stack.enter_context(_helper()))
            pending: list[Future[None]] = []
            for count, chunks in chain([(0, list(openings.values()))], _chunks(rows, len(openings))):
                total += count
                if pending:
                    pending.pop().result()
                if len(chunks[0]) < _CHUNK:  # a small case starts no thread
                    put(chunks)
                else:
                    pending.append(helper().submit(put, chunks))
            if pending:
                pending.pop().result()
        self.hashes |= {name: hashed.hexdigest() for name, hashed in zip(openings, hashes, strict=True)}
        return total


def _helper() -> "Executor":
    """Hashing takes as long as merging, and runs outside the interpreter's lock."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1)


def _chunks(rows: Iterator[Row], files: int) -> Iterator[tuple[int, list[bytes]]]:
    """Some rows at a time: how many, and their bytes for each file."""
    while True:
        held: list[Row] = []
        size = 0
        while size < _CHUNK and (batch := list(islice(rows, _ROWS_AT_ONCE))):
            held += batch
            size += sum(map(len, map(itemgetter(1), batch)))
        if not held:
            return
        yield len(held), [b"".join(map(itemgetter(1 + file), held)) for file in range(files)]
