"""Times a command, and the least that any program would have to do with the same input."""

import hashlib
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_FLOOR_TRIES = 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # with those of its children
    megabytes: float  # the peak of its largest process. Linux gives at least the size of the one that started it


def measure(command: Sequence[str | Path], environment: Mapping[str, str], statuses: Container[int] = (0,)) -> Cost:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - start
        if process.returncode not in statuses:
            errors.seek(0)
            complaint = errors.read().decode(errors="replace")[-2000:]
            sys.exit(f"{shlex.join(map(str, command))} ended with status {process.returncode}:\n{complaint}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT / 1e6)


def floor(codex_home: Path) -> float:
    """The seconds that one core takes to read, hash and parse every line."""

    def read() -> None:
        for file in codex_home.rglob("*.jsonl"):
            digest = hashlib.sha256()
            with file.open("rb", buffering=1 << 20) as stream:
                for line in stream:
                    digest.update(line)
                    orjson.loads(line)

    return _best(read)


def plain_walk(*tops: Path) -> float:
    """The seconds that one core takes to list every folder and to ask for the size and time of every entry."""

    def walk() -> None:
        folders = list(map(str, tops))
        while folders:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)

    return _best(walk)


def _best(work: Callable[[], None]) -> float:
    """A slow yardstick would flatter every ratio."""
    times = []
    for _ in range(_FLOOR_TRIES):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
