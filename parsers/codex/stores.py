"""The SQLite stores and the prompt history of a Codex home. Opening a store changes it, so only copies are opened."""

import errno
import hashlib
import re
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from parsers import paths
from parsers.codex.detect import PROMPTS_NAME, STORE_NAME
from parsers.codex.fields import Json
from parsers.codex.lines import LogFile
from parsers.plain_files import plain_blocks
from parsers.records import Citation, Gap, GapKind, SourceFile
from parsers.room import is_full
from parsers.text import wide_encoding

Row = tuple[Citation, Json]

_SANDBOX = re.compile(r"\.sandbox", re.IGNORECASE)
_SANDBOX_LOG = re.compile(r"sandbox.*\.log", re.IGNORECASE)
_LARGEST_LOG = 128_000_000
_COPY_CANNOT_GROW = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")


class Stores:
    def __init__(self, home: Path, original: str, scratch: Path, stack: ExitStack) -> None:
        self.gaps: list[Gap] = []
        self.sources: list[SourceFile] = []
        self._home, self._original, self._scratch, self._stack = home, original, scratch, stack
        self._connections: dict[str, sqlite3.Connection | None] = {}
        self._listed = self._listing(home, original)
        found = sorted(filter(None, map(STORE_NAME.fullmatch, self._listed)), key=lambda match: int(match[2]))
        self._names = {match[1].lower(): match[0] for match in found}

    def rows(self, store: str, table: str, clause: str = "", *values: object) -> Iterator[Row]:
        """From the newest version of a store. Columns vary by release, and a table that it lacks has no rows."""
        name = self._names.get(store)
        if name is None or (connection := self._connect(name)) is None:
            return
        cited = self._cite(name)
        try:
            if connection.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", [table]).fetchone():
                cursor = connection.execute(f"SELECT rowid, * FROM {table} {clause}", values)
                columns = [column[0] for column in cursor.description[1:]]
                for number, *row in cursor:
                    yield Citation(cited, locator=f"{table} row {number}"), dict(zip(columns, row, strict=True))
        except sqlite3.Error as error:
            self._unreadable(cited, error)

    def prompts(self) -> Iterator[Row]:
        for name in filter(self._is_plain_file, filter(PROMPTS_NAME.fullmatch, self._listed)):
            file = LogFile(self._home / name, self._cite(name))
            yield from ((citation, record) for citation, record in file.records() if isinstance(record, dict))
            self.gaps += file.gaps
            self.sources.append(file.source())

    def sandbox_logs(self) -> Iterator[tuple[str, str]]:
        """The cited path and the text of each log that the Windows sandbox keeps."""
        for name in self._sandbox_log_names():
            local, cited = self._home / name, self._cite(name)
            try:
                if not self._is_plain_file(name):
                    continue
                if local.stat().st_size > _LARGEST_LOG:
                    self._unreadable(cited, f"it is larger than {_LARGEST_LOG // 10**6} MB")
                    continue
                data = b"".join(plain_blocks(local))
            except OSError as error:
                self._unreadable(cited, error)
                continue
            digest = hashlib.sha256(data).hexdigest()
            self.sources.append(SourceFile(path=cited, local_path=str(local), sha256=digest, size=len(data)))
            yield cited, data.decode(wide_encoding(data) or "utf-8", "replace").replace("\ufeff", "")

    def _sandbox_log_names(self) -> Iterator[str]:
        for folder in filter(_SANDBOX.fullmatch, self._listed):
            if self._is(folder, stat.S_IFDIR):
                names = self._listing(self._home / folder, self._cite(folder))
                yield from (f"{folder}/{name}" for name in names if _SANDBOX_LOG.fullmatch(name))

    def _listing(self, folder: Path, cited: str) -> list[str]:
        try:
            return sorted(entry.name for entry in folder.iterdir())
        except OSError as error:
            self._unreadable(cited, error)
            return []

    def _cite(self, name: str) -> str:
        separator = "\\" if paths.is_windows(self._original) else "/"
        return re.sub(r"[\\/]$", "", self._original) + separator + name.replace("/", separator)

    def _is_plain_file(self, name: str) -> bool:
        return self._is(name, stat.S_IFREG)

    def _is(self, name: str, kind: int) -> bool:
        """Anything else of that name is a gap. A link could lead out of the evidence."""
        try:
            found = stat.S_IFMT((self._home / name).lstat().st_mode)
        except FileNotFoundError:
            return False
        except OSError as error:
            self._unreadable(self._cite(name), error)
            return False
        if found != kind:
            self._unreadable(self._cite(name), "it is a link" if found == stat.S_IFLNK else "it is of the wrong kind")
        return found == kind

    def _connect(self, name: str) -> sqlite3.Connection | None:
        if name not in self._connections:
            self._connections[name] = None
            try:
                if self._is_plain_file(name):
                    if not (self._scratch / name).exists():
                        self._copy(name, name)
                        for each in self._listed:
                            if each.lower() == f"{name}-wal".lower() and self._is_plain_file(each):
                                self._copy(each, f"{name}-wal")
                    connection = self._stack.enter_context(closing(sqlite3.connect(self._scratch / name)))
                    connection.text_factory = lambda data: data.decode(errors="replace")
                    connection.execute("PRAGMA temp_store = MEMORY")  # or a large sort spills outside `scratch`
                    self._connections[name] = connection
            except (OSError, sqlite3.Error) as error:
                self._unreadable(self._cite(name), error)
        return self._connections[name]

    def _copy(self, name: str, copy_name: str) -> None:
        local = self._home / name
        with (self._scratch / copy_name).open("w+b") as copy:
            copy.writelines(plain_blocks(local))
            copy.seek(0)
            digest = hashlib.file_digest(copy, "sha256").hexdigest()
            self.sources.append(
                SourceFile(path=self._cite(name), local_path=str(local), sha256=digest, size=copy.tell())
            )

    def _unreadable(self, file: str, cause: object) -> None:
        if isinstance(cause, OSError) and is_full(cause):
            raise cause
        if getattr(cause, "sqlite_errorname", None) in _COPY_CANNOT_GROW:
            raise OSError(errno.ENOSPC, str(cause))
        message = (
            f"It could not be read, so deleted sessions may go unnoticed: {getattr(cause, 'strerror', None) or cause}."
        )
        self.gaps.append(Gap(kind=GapKind.UNREADABLE, message=message, citation=Citation(file)))


@contextmanager
def open_stores(home: Path, original: str, copies: Path) -> Iterator[Stores]:
    """A store that is in the folder `copies` already is not copied again."""
    with ExitStack() as stack:
        yield Stores(home, original, copies, stack)
