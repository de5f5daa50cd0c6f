"""A case folder, as Python sees it."""

from dataclasses import asdict
from datetime import datetime
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from forensics.output.stored.codec import encode, field_types, without_none
from forensics.output.stored.events import in_order
from forensics.output.stored.manifest import ROW_TYPES
from forensics.output.stored.reading import StoredTables, intact_output, read_manifest, read_tables
from forensics.output.stored.timeline import timeline_frame

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_DTYPES: dict[object, str] = {
    str: "string",
    int: "Int64",
    float: "Float64",
    bool: "boolean",
    datetime: "datetime64[us, UTC]",
}


def _table(name: str) -> "cached_property[DataFrame]":
    def read(case: "Case") -> "DataFrame":
        import pandas as pd

        rows = list(StoredTables.of(case.path, case._manifest).rows(name, keep_unknown=True))
        columns = field_types(ROW_TYPES[name]).items()
        return pd.DataFrame({column: _series([getattr(row, column) for row in rows], hint) for column, hint in columns})

    read.__doc__ = f"The rows of `{name}.jsonl`."
    return cached_property(read)


def _series(values: list[Any], hint: Any) -> "Series[Any]":
    import pandas as pd

    kind = without_none(hint)
    if isinstance(kind, type) and issubclass(kind, Enum):
        names = [None if value is None else str(value) for value in values]
        categories = dict.fromkeys([*map(str, kind), *(name for name in names if name is not None)])
        return pd.Series(pd.Categorical(names, categories=list(categories)))
    if kind in _DTYPES:
        return pd.Series(values, dtype=_DTYPES[kind])
    return pd.Series(orjson.loads(encode(values)), dtype=object)  # lists and dicts, as in the file


class Case:
    """A finished analysis, made only by `analyze` and `load`. Each table is a DataFrame, read on first use."""

    def __init__(self, path: Path) -> None:
        self._manifest = read_manifest(path)
        self._path = path.absolute()

    def __repr__(self) -> str:
        return f"Case({str(self.path)!r})"

    @property
    def path(self) -> Path:
        """The case folder."""
        return self._path

    @property
    def coverage(self) -> dict[str, Any]:
        """How much was read and understood, as in `case.json`. Hold an empty table against it."""
        return asdict(self._manifest.coverage)

    sessions = _table("sessions")
    turns = _table("turns")
    messages = _table("messages")
    commands = _table("commands")
    files = _table("files")
    credentials = _table("credentials")
    external = _table("external")
    findings = _table("findings")
    safeguards = _table("safeguards")
    git = _table("git")
    lost_commits = _table("lost_commits")
    canaries = _table("canaries")
    gaps = _table("gaps")
    excerpts = _table("excerpts")

    @cached_property
    def timeline(self) -> "DataFrame":
        """The rows of `timeline.jsonl`."""
        import pandas as pd

        stored = intact_output(self.path, self._manifest, "timeline.jsonl")
        if not stored:
            return timeline_frame(in_order(read_tables(self.path, self._manifest)))
        with stored.open("rb") as lines:
            frame = pd.DataFrame(map(orjson.loads, lines), columns=timeline_frame([]).columns, dtype="string")
        times = list(map(datetime.fromisoformat, frame["datetime"]))
        return frame.assign(datetime=pd.Series(times, dtype=_DTYPES[datetime]))
