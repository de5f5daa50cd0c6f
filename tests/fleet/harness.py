"""Runs `forensics fleet` in this process, and Dask's own programs beside it."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from forensics.cli import main

ROLL_UP = [
    "fleet.json",
    "report.md",
    "checklist.md",
    *(f"{table}.jsonl" for table in ("machines", "credentials", "settings", "findings")),
]
_ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_IDLING = {"DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s", "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
_RECORD_TRAFFIC = """
import os
from distributed.comm import tcp

def dask_setup(scheduler):
    log, send, receive = open(os.environ["TRAFFIC"], "ab", 0), tcp.to_frames, tcp.from_frames

    async def to_frames(*args, **kwargs):
        frames = await send(*args, **kwargs)
        log.write(b"".join(frames))
        return frames

    async def from_frames(frames, *args, **kwargs):
        log.write(b"".join(frames))
        return await receive(frames, *args, **kwargs)

    tcp.to_frames, tcp.from_frames = to_frames, from_frames
"""


class Result(NamedTuple):
    status: int
    out: str
    err: str


def forensics(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([str(each) for each in arguments])
    return Result(status, out.getvalue(), err.getvalue())


def rows(out, table):
    return [json.loads(line) for line in (out / f"{table}.jsonl").read_bytes().splitlines()]


def roll_up_files(out):
    return {name: (out / name).read_bytes() for name in ROLL_UP}


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)
    return result


class Cluster:
    """A real `dask scheduler`, which records all that it sends and receives, and real `dask worker`s."""

    def __init__(self, folder):
        self.folder, self.traffic, self.log = folder, folder / "traffic", folder / "log"
        self.processes = []
        self._file = folder / "scheduler.json"
        (folder / "record_traffic.py").write_text(_RECORD_TRAFFIC)
        self.scheduler = self._start("scheduler", "--port", "0", "--preload", folder / "record_traffic.py")

    @property
    def address(self):
        until(lambda: self._file.exists() and self._file.read_text().rstrip().endswith("}"))
        return json.loads(self._file.read_text())["address"]

    def add_worker(self, *options):
        return self._start("worker", "--memory-limit", "0", "--local-directory", self.folder, *options)

    def close(self):
        for process in reversed(self.processes):
            process.kill()
            process.wait()

    def _start(self, program, *options):
        command = [Path(sys.executable).with_name("dask"), program, *_ON_LOOPBACK, "--scheduler-file", self._file]
        with self.log.open("ab") as log:
            environment = os.environ | _IDLING | {"TRAFFIC": str(self.traffic)}
            process = subprocess.Popen([*command, *options], stdout=log, stderr=log, cwd=self.folder, env=environment)
        self.processes.append(process)
        return process
