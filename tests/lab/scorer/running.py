"""Runs the command line on a case folder, in this process and with an empty home folder."""

import io
import os
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from forensics.cli import main
from tests.lab.scorer.attempt import Attempt
from tests.lab.scorer.places import with_forward_slashes
from tests.lab.truth import Truth


def run_product(case: Path, work: Path, *, blind: bool, recover: bool) -> Attempt:
    disk, backup = case / "disk", None if blind else case / "before"
    home, out, recovered = work / "home", work / "out", work / "recovered"
    analyze = ["analyze", "--root", disk, "--out", out, "--jobs", "1", "--no-cache"]
    calls = [[*analyze, "--before", backup] if backup else analyze]
    if recover:
        calls.append(["recover", out, "--to", recovered])

    home.mkdir(parents=True)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    console = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    state = _state_of(disk)
    with mock.patch.dict(os.environ, environment, clear=True), redirect_stdout(console), redirect_stderr(console):
        statuses = tuple(main([str(word) for word in call]) for call in calls)
    return Attempt(
        truth=Truth.from_json(with_forward_slashes((case / "truth.json").read_bytes())),
        disk=disk,
        backup=backup,
        out=out,
        recovered=recovered if recover else None,
        printed=console.buffer.getvalue(),
        statuses=statuses,
        disk_is_unchanged=_state_of(disk) == state,
    )


def _state_of(disk: Path) -> dict[Path, tuple[int, bytes | None]]:
    return {
        path: (path.lstat().st_mtime_ns, path.read_bytes() if path.is_file() and not path.is_symlink() else None)
        for path in disk.rglob("*")
    }
