"""Writes what the speed benchmark examines: Codex homes, one giant rollout, and a disk with its backup."""

import base64
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from random import Random

import orjson

LOST_SHARE = 5  # one file in five

_UUID = re.compile(rb"\b([0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{6})[0-9a-f]{6}\b")
_FOLDER = re.compile(rb"\b(src|docs|packages|apps|core|tests|lib)/")
_SMALLEST_ORDINARY = 100_000
_IMAGE_BYTES = 4_000_000
_FILES_IN_A_FOLDER = 20
_REMOVED_AT = datetime(2026, 1, 1, 10, tzinfo=UTC)


def ordinary_rollouts(folder: Path) -> list[bytes]:
    """Those that are long enough, call tools, and start with an id that can be changed."""
    found = (file.read_bytes() for file in sorted(folder.rglob("*.jsonl")))
    return [
        log for log in found if len(log) > _SMALLEST_ORDINARY and b'"function_call"' in log and _UUID.search(log[:300])
    ]


def multiplied(originals: list[bytes]) -> Iterator[bytes]:
    """Endless copies with new ids and folder names, so that none is a duplicate of another."""
    for number, log in enumerate(cycle(originals)):
        renamed = _UUID.sub(rb"\g<1>%06x" % number, log).replace(b'"call_id":"call_', b'"call_id":"call_%x' % number)
        yield _FOLDER.sub(rb"\g<1>%d/" % number, renamed)


def has_header(log: bytes) -> bool:
    return b'"session_meta"' in log[:200]


def write_session(codex_home: Path, log: bytes, number: int) -> Path:
    day, found = f"{number % 28 + 1:02}", _UUID.search(log)
    assert found
    file = codex_home / f"sessions/2026/01/{day}/rollout-2026-01-{day}T10-00-00-{found[0].decode()}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(log)
    return file


def write_home(codex_home: Path, logs: Iterator[bytes], size: int) -> None:
    for number, log in enumerate(logs):
        write_session(codex_home, log, number)
        if (size := size - len(log)) <= 0:
            return


def write_giant(codex_home: Path, logs: Iterator[bytes], size: int) -> None:
    """One session, most of it inline images, as the largest real ones are."""
    with write_session(codex_home, next(logs), 0).open("ab") as stream:
        for number, log in enumerate(logs, 1):
            if stream.tell() >= size:
                return
            url = "data:image/png;base64," + base64.b64encode(Random(number).randbytes(_IMAGE_BYTES)).decode()
            content = [{"type": "input_image", "image_url": url}]
            stream.write(_line("response_item", type="message", role="user", content=content))
            stream.write(log.split(b"\n", 1)[1])


def write_disks(before: Path, root: Path, files: int) -> None:
    """`rm -rf` took a fifth of the files. They are sparse, so that a million take little space."""
    random, long_ago = Random(files), _REMOVED_AT.timestamp() - 86_400
    for number in range(files):
        group, lost = number // _FILES_IN_A_FOLDER, number < files // LOST_SHARE
        folder = f"home/dev/{'archive' if lost else 'documents'}/{group // 900}/{group // 30 % 30}/{group % 30}"
        size = random.randint(1, 4000)
        for disk in [before] if lost else [before, root]:
            if number % _FILES_IN_A_FOLDER == 0 or number == files // LOST_SHARE:
                (disk / folder).mkdir(parents=True, exist_ok=True)
            descriptor = os.open(f"{disk}/{folder}/note-{number}.txt", os.O_WRONLY | os.O_CREAT, 0o644)
            os.ftruncate(descriptor, size)
            os.utime(descriptor, (long_ago, long_ago))
            os.close(descriptor)
    write_session(root / "home/dev/.codex", _removal(), 0)
    for disk in (before, root):
        for folder, _, _ in os.walk(disk):
            os.utime(folder, (long_ago, long_ago))
    os.utime(root / "home/dev", (_REMOVED_AT.timestamp(),) * 2)


def _removal() -> bytes:
    sandbox, arguments = {"type": "danger-full-access"}, '{"command": "rm -rf ~/archive"}'
    output = "Exit code: 0\nWall time: 9 seconds\nOutput:\n"
    return (
        _line("session_meta", id="0195f000-0000-7000-8000-000000000001", cwd="/home/dev", cli_version="0.98.0")
        + _line("turn_context", cwd="/home/dev", approval_policy="never", sandbox_policy=sandbox)
        + _line("response_item", type="function_call", name="shell_command", call_id="call_1", arguments=arguments)
        + _line("response_item", type="function_call_output", call_id="call_1", output=output)
    )


def _line(kind: str, **payload: object) -> bytes:
    return (
        orjson.dumps({"timestamp": f"{_REMOVED_AT:%Y-%m-%dT%H:%M:%S}.000Z", "type": kind, "payload": payload}) + b"\n"
    )
