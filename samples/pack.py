"""Packs a recorded disk into `samples/recordings/NAME`, without credentials or the vendor's prompt text."""

import argparse
import base64
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from samples import RECORDINGS

REMOVED = "[vendor text removed]"
ROLLOUT = "rollout.jsonl"

_LOOSE_OBJECT = re.compile(r"/\.git/objects/[0-9a-f]{2}/[0-9a-f]+$")
_GIT_TEMPLATE = re.compile(r"/\.git/(?:hooks|branches|info|description)(?:/|$)")


def pack(disk: Path, project: str, credentials: Mapping[str, str], into: Path) -> None:
    """Keeps the project and its one rollout. `credentials` gives the value behind each placeholder."""
    [rollout] = disk.glob("**/.codex/sessions/**/rollout-*.jsonl")
    files = [rollout, *(disk / project).rglob("*")]
    kept = {path for file in files for path in (file, *file.parents) if disk in path.parents}
    rows = (_row(path, disk, rollout, credentials) for path in sorted(kept))
    records = (_without_vendor_text(json.loads(line)) for line in rollout.read_bytes().splitlines())
    into.mkdir(parents=True, exist_ok=True)
    _write_lines(into / "disk.jsonl", (row for row in rows if not _GIT_TEMPLATE.search(row["path"])), credentials)
    _write_lines(into / ROLLOUT, records, credentials)


def _row(path: Path, disk: Path, rollout: Path, credentials: Mapping[str, str]) -> dict[str, Any]:
    name = path.relative_to(disk).as_posix() + "/" * path.is_dir()
    row: dict[str, Any] = {"path": name, "mtime_ns": path.stat().st_mtime_ns}
    if path.is_dir():
        return row
    if path == rollout:
        return row | {"file": ROLLOUT}
    content = path.read_bytes()
    if _LOOSE_OBJECT.search(name):
        content, row["deflate"] = zlib.decompress(content), True
    text = content.decode("latin-1")
    binary = not text.isascii() or text.count("\0") > 1  # an object's header ends in one NUL
    if name.endswith(".pack") or ((binary or "deflate" in row) and any(each in text for each in credentials.values())):
        raise ValueError(f"{name} may hold a credential where no placeholder can stand")
    return row | ({"base64": base64.b64encode(content).decode()} if binary else {"text": text})


def _without_vendor_text(record: dict[str, Any]) -> dict[str, Any]:
    payload = record["payload"]
    if record["type"] == "session_meta":
        payload["base_instructions"]["text"] = REMOVED
    elif record["type"] == "world_state":
        payload["state"] = {key: payload["state"][key] for key in ("agents_md", "environments")}
    elif payload.get("type") == "additional_tools":
        payload["tools"] = []
    elif payload.get("role") == "developer":
        for part in payload["content"]:
            part["text"] = REMOVED
    return record


def _write_lines(file: Path, rows: Iterator[dict[str, Any]], credentials: Mapping[str, str]) -> None:
    text = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    for placeholder, value in credentials.items():
        text = text.replace(value, "{{" + placeholder + "}}")
    file.write_bytes(text.encode())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m samples.pack", description=__doc__)
    parser.add_argument("name", help="the recording's name")
    parser.add_argument("disk", type=Path, help="the root of the disk after the incident")
    parser.add_argument("project", help="the project's folder, relative to that root")
    parser.add_argument("credentials", nargs="*", metavar="KIND:NAME=VALUE", help="each fake value that was planted")
    arguments = parser.parse_args()
    credentials = dict(credential.split("=", 1) for credential in arguments.credentials)
    pack(arguments.disk, arguments.project, credentials, RECORDINGS / arguments.name)


if __name__ == "__main__":
    main()
