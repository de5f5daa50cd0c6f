"""Stores the part of a case that `forensics demo` ships: one project and one rollout, as readable text."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from samples.listing import Entry
from tests.lab.storage.recordings import json_lines, row_of

_ROLLOUT = "rollout.jsonl"


def save_sample(entries: Sequence[Entry], project: str, folder: Path) -> None:
    # Without modes, since Windows would not let the next demo remove git's read-only objects.
    disk = [
        replace(entry, path=entry.path.removeprefix("disk/"), mode=None)
        for entry in entries
        if entry.path.startswith("disk/home/")
    ]
    [rollout] = (entry for entry in disk if "/.codex/sessions/" in entry.path and entry.path.endswith(".jsonl"))
    rows = []
    for entry in disk:
        if entry is rollout:
            rows.append(row_of(replace(entry, content=b"")) | {"file": _ROLLOUT})
        elif rollout.path.startswith(entry.path) or f"/{entry.path}".startswith(f"{project}/"):
            rows.append(row_of(entry))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "disk.jsonl").write_bytes(json_lines(rows))
    (folder / _ROLLOUT).write_bytes(rollout.content)
