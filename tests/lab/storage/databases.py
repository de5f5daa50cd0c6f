"""Codex's SQLite stores as JSON. Raw pages would carry whole requests to the model, even in deleted rows."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.lab.storage.vendor_text import strip_json

EMPTY = b"{}"

# The tables that tell of sessions, and which of their rows do.
_KEPT_ROWS = {
    "logs": "feedback_log_body LIKE '%ToolCall: %'",
    "thread_history_projection_state": "1",
    "thread_items": "1",
    "thread_spawn_edges": "1",
    "thread_turns": "1",
    "threads": "1",
}


def dump(store: Path) -> bytes:
    """Column names and rows, with their row numbers, which citations use. The write-ahead log is included."""
    with tempfile.TemporaryDirectory() as folder:
        for part in store.parent.glob(f"{store.name}*"):  # opening a store changes it
            shutil.copy(part, folder)
        with closing(sqlite3.connect(Path(folder, store.name))) as database:
            names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            tables = {name: _table(database, name) for name in names if name in _KEPT_ROWS}
    return json.dumps(tables, separators=(",", ":"), ensure_ascii=False).encode()


def _table(database: sqlite3.Connection, name: str) -> dict[str, list]:
    cursor = database.execute(f"SELECT rowid, * FROM {name} WHERE {_KEPT_ROWS[name]} ORDER BY rowid")
    rows = [[strip_json(cell.encode()).decode() if isinstance(cell, str) else cell for cell in row] for row in cursor]
    return {"columns": [column[0] for column in cursor.description[1:]], "rows": rows}


def as_database(dumped: bytes) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        _load(database, dumped)
        return database.serialize()


def as_write_ahead_log(dumped: bytes) -> bytes:
    """The log that puts the rows into an empty database, as Codex leaves one when it is not shut down."""
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(Path(folder, "store"))) as database:
        database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0")
        _load(database, dumped)
        return Path(folder, "store-wal").read_bytes()


def _load(database: sqlite3.Connection, dumped: bytes) -> None:
    database.execute("PRAGMA user_version = 0")  # writes the first page, even with no table
    for name, table in json.loads(dumped).items():
        columns = ", ".join(f'"{column}"' for column in table["columns"])
        slots = ", ?" * len(table["columns"])
        database.execute(f"CREATE TABLE {name} ({columns})")
        database.executemany(f"INSERT INTO {name} (rowid, {columns}) VALUES (?{slots})", table["rows"])
    database.commit()
