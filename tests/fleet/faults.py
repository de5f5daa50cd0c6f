"""Loaded as `sitecustomize` by the processes that the tests start. A file in $FAULTS, named after a machine or a
worker's process id, says what goes wrong in its analysis."""

import json
import os
import signal
import sys
import tempfile
import time
import types
from pathlib import Path


def run(request, out):
    """Stands in for the analysis, and leaves a spool and half a case as that would."""
    secret = os.environ["PLANTED"]
    Path(tempfile.gettempdir(), "spool").write_text(secret)
    out.mkdir()
    (out / "commands.jsonl").write_text("{")
    print(secret, flush=True)
    print(secret, file=sys.stderr, flush=True)
    if kind.endswith("once"):
        fault.unlink()
    with fault.with_suffix(".reached").open("a") as reached:
        print(os.getpid(), os.getppid(), file=reached)
    if kind == "bug":
        raise ValueError(secret)
    if kind == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if kind == "kill-worker":
        while fault.with_name("collected").exists():  # until that neighbour is under way
            time.sleep(0.05)
        os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(60)


sys.modules.update(numpy=None, pandas=None)  # the extra lacks them, and Dask would take a second to import them

if "forensics.fleet.examine" in " ".join(sys.orig_argv):
    for name in (Path(json.loads(sys.orig_argv[-1])["entry"]).stem, str(os.getppid())):
        if (file := Path(os.environ["FAULTS"], name)).exists():
            fault, kind = file, file.read_text()
            sys.modules["forensics.pipeline"] = types.SimpleNamespace(run=run)
