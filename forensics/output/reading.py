"""Reads a case folder back, and refuses one that is damaged or of a newer format."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import orjson

from forensics.errors import ForensicsError
from forensics.model import FORMAT, Tables
from forensics.output.codec import decode, decoder
from forensics.output.manifest import MANIFEST, ROW_TYPES, TOOL, Manifest, table_file


def read_manifest(folder: Path) -> Manifest:
    try:
        data = orjson.loads((folder / MANIFEST).read_bytes().removeprefix(BOM_UTF8))
        if not isinstance(data, dict) or data.get("tool") != TOOL:
            raise _not_a_case(folder, f"another program wrote its {MANIFEST}")
        if data.get("format", FORMAT) > FORMAT:
            raise ForensicsError(
                f"The case in {folder} has format {data['format']}, and this version reads format {FORMAT}. "
                f"Upgrade {TOOL}."
            )
        return decode(Manifest, data)
    except (FileNotFoundError, NotADirectoryError):
        raise _not_a_case(folder, f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder") from None
    except OSError as error:
        raise ForensicsError(f"Cannot read {folder / MANIFEST}: {error.strerror}. Check its permissions.") from None
    except (TypeError, ValueError) as error:
        raise _damaged(folder, f"{MANIFEST}: {error}") from None


@dataclass(frozen=True, slots=True)
class StoredTables:
    """The tables of a case, read as streams."""

    folder: Path
    totals: Mapping[str, int]
    version: str  # that wrote them

    @classmethod
    def of(cls, folder: Path, manifest: Manifest) -> Self:
        return cls(folder, manifest.totals, manifest.version)

    def rows(self, table: str, wanted: Callable[[Any], object] | None = None) -> Iterator[Any]:
        """As the records of `forensics.model`. `wanted` sees each row as parsed JSON, which costs far less."""
        if table not in self.totals:  # the table is newer than the case
            return
        name, count, number = table_file(table), 0, 0
        record = decoder(ROW_TYPES[table])
        try:
            with (self.folder / name).open("rb", buffering=1 << 18) as lines:
                for line in lines:
                    number += 1
                    if not line.startswith(b"{") and not (line := line.removeprefix(BOM_UTF8).strip()):
                        continue
                    count += 1
                    data = orjson.loads(line)
                    if wanted is None or wanted(data):
                        yield record(data)
        except OSError as error:
            raise _damaged(self.folder, f"{name}: {error.strerror}") from None
        except (TypeError, ValueError, LookupError) as error:
            if self.version != version(TOOL):  # lists of values grow
                raise ForensicsError(
                    f"{self.folder / name}, line {number}: {error}. Version {self.version} of {TOOL} wrote it. "
                    "Use that version, or analyse the evidence again."
                ) from None
            raise _damaged(self.folder, f"{name}, line {number}: {error}") from None
        if count != self.totals[table]:
            raise _damaged(self.folder, f"{name} has {count} rows, not {self.totals[table]}")


def read_rows(folder: Path, manifest: Manifest, table: str) -> Iterator[Any]:
    return StoredTables.of(folder, manifest).rows(table)


def read_tables(folder: Path, manifest: Manifest) -> Tables:
    return Tables(**{table: tuple(read_rows(folder, manifest, table)) for table in ROW_TYPES})


def _not_a_case(folder: Path, reason: str) -> ForensicsError:
    return ForensicsError(f"{folder} is not a case: {reason}. Give a folder that `forensics analyze` wrote.")


def _damaged(folder: Path, where: str) -> ForensicsError:
    return ForensicsError(f"The case in {folder} is damaged ({where}). Analyse the evidence again, into a new folder.")
