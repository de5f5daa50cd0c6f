"""What a real process says and leaves behind when it is stopped, or runs out of disk or memory."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.incident import Incident
from tests.rollouts import Rollout

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or /dev/full")

ANALYZE = ("analyze", "--root", "disk", "--out", "case")

# `when` acts at an audit event, so that the product runs unpatched.
PROGRAM = """
import os, resource, signal, sys
from signal import SIGHUP, SIGINT, SIGTERM, raise_signal
from forensics.cli import main

signal.signal(SIGINT, signal.default_int_handler)
signal.signal(SIGHUP, signal.SIG_DFL)

def when(event, text, action, times=1):
    def hook(name, arguments):
        nonlocal times
        if name == event and times and text in str(arguments[0]):
            times -= 1
            action()
    sys.addaudithook(hook)

def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

{arrangement}
sys.exit(main())
"""


@pytest.fixture
def incident(tmp_path):
    (tmp_path / "temporary").mkdir()
    incident = Incident(tmp_path).shell("cat notes.txt", "A line of the notes.\n" * 500)
    incident.rollout.write(incident.root)
    return incident


def start(folder, arrangement="", arguments=ANALYZE, stdout=subprocess.PIPE):
    command = [sys.executable, "-B", "-c", PROGRAM.format(arrangement=arrangement), *arguments]
    environment = os.environ | {"TMPDIR": str(folder / "temporary"), "PYTHONUNBUFFERED": ""}
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=stdout, stderr=subprocess.PIPE, text=True)


def ending(process, folder):
    """The status and stderr, of a run that must have printed no result and left nothing."""
    out, err = process.communicate(timeout=120)
    assert not out
    assert sorted(os.listdir(folder)) == ["before", "disk", "temporary"]  # noqa: PTH208
    assert list((folder / "temporary").iterdir()) == []
    return process.returncode, err


@pytest.mark.parametrize(
    ("name", "event", "text", "word"),
    [
        ("SIGINT", "import", "forensics.evidence", "interrupted"),
        ("SIGHUP", "open", ".jsonl", "hung up"),
        ("SIGTERM", "open", "report.html", "terminated"),
    ],
)
def test_a_signal_ends_any_stage_with_one_line(incident, tmp_path, name, event, text, word):
    process = start(tmp_path, f"when({event!r}, {text!r}, lambda: raise_signal({name}))")
    assert ending(process, tmp_path) == (128 + signal.Signals[name], f"forensics: {word}\n")


def test_more_of_ctrl_c_does_not_spoil_the_clean_up(incident, tmp_path):
    arrangement = """
def interrupt():
    when("os.remove", "", lambda: raise_signal(SIGINT), times=-1)
    raise_signal(SIGINT)
when("open", "report.html", interrupt)
import atexit; atexit.register(raise_signal, SIGINT)
"""
    assert ending(start(tmp_path, arrangement), tmp_path) == (130, "forensics: interrupted\n")


def test_ctrl_c_as_the_work_ends_still_removes_the_spool(incident, tmp_path):
    process = start(tmp_path, "when('os.remove', 'texts-', lambda: raise_signal(SIGINT))")
    assert process.communicate() == ("", "forensics: interrupted\n")
    assert list((tmp_path / "temporary").iterdir()) == []


def test_a_signal_that_a_finalizer_swallows_is_not_lost(incident, tmp_path):
    arrangement = """
import time
class Doomed:
    def __del__(self):
        raise_signal(SIGTERM)
when("import", "forensics.evidence", lambda: [Doomed() and None, [time.sleep(0.1) for _ in range(600)]])
"""
    assert ending(start(tmp_path, arrangement), tmp_path) == (143, "forensics: terminated\n")


def test_nohup_is_respected(incident, tmp_path):
    arrangement = "signal.signal(SIGHUP, signal.SIG_IGN); when('open', '.jsonl', lambda: raise_signal(SIGHUP))"
    process = start(tmp_path, arrangement)
    assert (process.communicate()[1], process.returncode) == ("", 0)


def test_a_closed_pipe_is_quiet(incident, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(tmp_path, arguments=["export", "--schema"], stdout=writer)
    os.close(writer)
    assert ending(process, tmp_path) == (141, "")


@linux_only
@pytest.mark.parametrize("arguments", [["--version"], ["export", "--schema"]])
def test_no_room_for_the_output(incident, tmp_path, arguments):
    with Path("/dev/full").open("wb") as full:
        status, err = ending(start(tmp_path, arguments=arguments, stdout=full), tmp_path)
    assert (status, err.count("\n")) == (2, 1)
    assert err.startswith("forensics: No room to write (No space left on device).")


def assert_no_temporary_room(folder, arrangement, arguments=ANALYZE):
    status, err = ending(start(folder, arrangement, arguments), folder)
    assert (status, err.count("\n")) == (2, 1)
    assert "temporary folder" in err
    assert err.endswith("Free some space, or set TMPDIR to another disk.\n")


@pytest.mark.parametrize("size", [0, 5000])
def test_no_room_for_the_spool(incident, tmp_path, size):
    assert_no_temporary_room(tmp_path, f"limit_files({size})")


def test_no_room_for_a_store_is_not_taken_for_damage(incident, tmp_path):
    with closing(sqlite3.connect(incident.local("~/.codex/state_5.sqlite"))) as store:
        store.execute("CREATE TABLE padding AS SELECT zeroblob(3000000)")
    assert_no_temporary_room(tmp_path, "limit_files(2_000_000)")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_no_room_for_the_view_of_a_repository_is_not_taken_for_damage(tmp_path):
    (tmp_path / "temporary").mkdir()
    incident = Incident(tmp_path, setup="git init -q && git add . && git commit -qm first").play("rm README.md")
    incident.rollout.write(incident.root)
    assert_no_temporary_room(tmp_path, "when('os.mkdir', 'objects', lambda: limit_files(0))")


def test_no_room_for_the_case(incident, tmp_path):
    status, err = ending(start(tmp_path, "when('open', 'report.html', lambda: limit_files(0))"), tmp_path)
    assert (status, err) == (2, "forensics: The disk that holds case is full. Give --out a folder on another disk.\n")


@linux_only
def test_out_of_memory(incident, tmp_path):
    incident.rollout.shell("cat big.txt", "words " * 8_000_000).write(incident.root)
    arrangement = """
import forensics.pipeline
def limit_memory():
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 30_000_000
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
when("open", ".jsonl", limit_memory)
"""
    status, err = ending(start(tmp_path, arrangement), tmp_path)
    assert (status, err.count("\n"), err.startswith("forensics: Out of memory.")) == (2, 1, True)


@pytest.fixture
def large(incident):
    """Enough, in two workspaces, for two workers."""
    for name in ("blog", "wiki"):
        Rollout(cwd=f"/home/dev/{name}").shell("cat big.txt", f"{name} words\n" * 450_000).write(incident.root)
    return (*ANALYZE, "--jobs", "2")


def frozen_workers(parent):
    """Both, stopped so that the run cannot end by itself."""
    found = set()
    while len(found) < 2:
        assert parent.poll() is None
        time.sleep(0.01)
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_child = f"\nPPid:\t{parent.pid}\n" in (folder / "status").read_text(errors="replace")
                is_worker = is_child and b"serve()" in (folder / "cmdline").read_bytes()
                if is_worker and b"orjson" in (folder / "maps").read_bytes():  # by now its parent has noted it
                    os.kill(int(folder.name), signal.SIGSTOP)
                    found.add(int(folder.name))
    return sorted(found)


@linux_only
def test_a_signal_ends_the_workers_too(large, tmp_path):
    workers = frozen_workers(process := start(tmp_path, arguments=large))
    process.send_signal(signal.SIGTERM)
    assert ending(process, tmp_path) == (143, "forensics: terminated\n")
    assert not any(Path(f"/proc/{worker}").exists() for worker in workers)


@linux_only
def test_a_killed_worker_ends_the_run(large, tmp_path):
    one, other = frozen_workers(process := start(tmp_path, arguments=large))
    os.kill(one, signal.SIGKILL)
    os.kill(other, signal.SIGCONT)
    status, err = ending(process, tmp_path)
    assert (status, err.count("\n"), "lack of memory" in err) == (2, 1, True)
    assert not Path(f"/proc/{other}").exists()


def test_no_room_in_a_worker(large, tmp_path):
    assert_no_temporary_room(tmp_path, "limit_files(2_000_000)", large)
