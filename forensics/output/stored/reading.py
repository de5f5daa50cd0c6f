"""Reads a case folder back, and refuses one that is damaged or of a newer format."""

import os
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Container, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self

import orjson

from forensics.errors import ForensicsError
from forensics.model import FORMAT, Tables
from forensics.output.stored.codec import UnknownValueError, decode, row_decoder
from forensics.output.stored.hashed_files import file_hash
from forensics.output.stored.manifest import MANIFEST, ROW_TYPES, TOOL, Manifest, table_file
from parsers.format_number import format_problem, is_newer
from parsers.light import light
from parsers.plain_files import open_plain
from parsers.text import wide_encoding

_OPENING = ord("{")


class NewerCaseError(ForensicsError):
    """The case is not damaged, and must be left as it is."""


def read_manifest(folder: Path) -> Manifest:
    try:
        with _open(folder / MANIFEST) as file:
            data = orjson.loads(_in_utf8(file.read(), folder / MANIFEST))
        if not isinstance(data, dict) or data.get("tool") != TOOL:
            raise _not_a_case(folder, f"another program wrote its {MANIFEST}")
        if problem := format_problem(data, FORMAT):
            raise (NewerCaseError if is_newer(data, FORMAT) else ForensicsError)(f"The case in {folder} {problem}")
        return decode(Manifest, data)
    except (FileNotFoundError, NotADirectoryError):
        raise _not_a_case(folder, f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder") from None
    except OSError as error:
        raise ForensicsError(f"Cannot read {folder / MANIFEST}: {error.strerror}. Check its permissions.") from None
    except (TypeError, ValueError) as error:
        raise _damaged(folder, f"{MANIFEST}: {error}") from None


@light
class StoredTables:
    """The tables of a case, read as streams."""

    folder: Path
    totals: Mapping[str, int]
    version: str  # that wrote them
    held: Tables | None = None  # the same rows, where they are still in memory

    @classmethod
    def of(cls, folder: Path, manifest: Manifest) -> Self:
        return cls(folder, manifest.totals, manifest.version)

    def rows(self, table: str, places: Container[int] | None = None, *, keep_unknown: bool = False) -> Iterator[Any]:
        """As the records of `forensics.model`. Given `places`, counted from 0, no other row is even parsed."""
        if self.held:
            return (row for place, row in enumerate(getattr(self.held, table)) if places is None or place in places)
        record: Callable[[object], Any] = row_decoder(ROW_TYPES[table], keep_unknown=keep_unknown)
        return self._read(table, lambda _, data: record(data), places)

    def scan(self, table: str, visit: Callable[[int, Any], None]) -> None:
        """Shows `visit` each row's place, and the row as parsed JSON, which costs far less than a record."""
        deque(self._read(table, visit, None), maxlen=0)

    def _read(self, table: str, take: Callable[[int, Any], Any], places: Container[int] | None) -> Iterator[Any]:
        if table not in self.totals:  # the table is newer than the case
            return
        name, count, number = table_file(table), 0, 0
        try:
            with _open(self.folder / name) as lines:
                for line in lines:
                    number += 1
                    if line[0] != _OPENING and not (line := _in_utf8(line, self.folder / name).strip()):
                        continue
                    if places is None or count in places:
                        yield take(count, orjson.loads(line))
                    count += 1
        except OSError as error:
            raise _damaged(self.folder, f"{name}: {error.strerror}") from None
        except UnknownValueError as error:  # to guess its meaning could accuse or clear wrongly
            raise ForensicsError(
                f"{self.folder / name}, line {number}: this release does not know the value {str(error)[:80]!r}. "
                f"Version {self.version} of {TOOL} wrote it. Upgrade, or analyse the evidence again."
            ) from None
        except (TypeError, ValueError, LookupError) as error:
            raise _damaged(self.folder, f"{name}, line {number}: {error}") from None
        if count != self.totals[table]:
            raise _damaged(self.folder, f"{name} has {count} rows, not {self.totals[table]}")


def read_rows(folder: Path, manifest: Manifest, table: str) -> Iterator[Any]:
    return StoredTables.of(folder, manifest).rows(table)


def read_tables(folder: Path, manifest: Manifest) -> Tables:
    return Tables(**{table: tuple(read_rows(folder, manifest, table)) for table in ROW_TYPES})


def intact_output(folder: Path, manifest: Manifest, name: str) -> Path | None:
    """A file of the case, unless it is gone or has changed: a spreadsheet may have saved over it."""
    file = folder / name
    try:
        return file if file.is_file() and file_hash(file) == manifest.outputs.get(name) else None
    except OSError:
        return None


def command_ids(folder: Path) -> set[str]:
    ids: set[str] = set()
    StoredTables.of(folder, read_manifest(folder)).scan("commands", lambda _, row: ids.add(row["id"]))
    return ids


def _open(file: Path) -> BinaryIO:
    """A case may be reached through links, but a pipe in it would never end."""
    return open_plain(Path(os.path.realpath(file)), buffering=1 << 18)


def _in_utf8(data: bytes, file: Path) -> bytes:
    if wide_encoding(data):
        raise ForensicsError(f"{file} was saved again as UTF-16. Save it as UTF-8, or analyse the evidence again.")
    return data.removeprefix(BOM_UTF8)


def _not_a_case(folder: Path, reason: str) -> ForensicsError:
    return ForensicsError(f"{folder} is not a case: {reason}. Give a folder that `forensics analyze` wrote.")


def _damaged(folder: Path, where: str) -> ForensicsError:
    return ForensicsError(f"The case in {folder} is damaged ({where}). Analyse the evidence again, into a new folder.")
