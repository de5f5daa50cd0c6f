import errno
import os
import pickle
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from forensics.errors import ForensicsError
from forensics.evidence import Request, open_evidence, workers
from forensics.evidence.spool import Spool, private_folder
from tests.rollouts import Rollout

OUTPUT = "a long line of output\n" * 50


@pytest.fixture
def logs(tmp_path):
    for number in range(4):
        rollout = Rollout(cwd=f"/srv/site-{number}")
        rollout.shell(f"cat {number}", f"{number} {OUTPUT}")
        rollout.write(tmp_path / "logs")
    return tmp_path / "logs"


@pytest.fixture
def started(monkeypatch):
    """Makes even small evidence go to workers, and lists their processes."""
    processes, popen = [], subprocess.Popen
    monkeypatch.setattr(workers, "BYTES_PER_WORKER", 1)
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: processes.append(popen(*a, **k)) or processes[-1])
    return processes


def test_texts_come_back_whole_and_are_stored_once(tmp_path):
    texts = ["", "short", OUTPUT, OUTPUT + "\udcff\ud83d\r\n\0é"]
    with closing(Spool(tmp_path)) as spool:
        handles = [spool.keep(text) for text in texts * 3]
    assert [handle.read() for handle in pickle.loads(pickle.dumps(handles))] == texts * 3
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 3 * len(OUTPUT)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_the_spool_is_private_and_is_removed_after_an_error(logs, temporary):
    with pytest.raises(KeyError), open_evidence(Request(evidence=(logs,))):
        modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in temporary.rglob("*")}
        raise KeyError
    assert modes == {(True, 0o700), (False, 0o600)}
    assert list(temporary.iterdir()) == []


def test_the_next_run_removes_a_dead_spool_but_not_a_live_one(temporary):
    script = "import os\nfrom forensics.evidence.spool import *\nwith private_folder(): os._exit(0)"
    with private_folder() as live:
        subprocess.run([sys.executable, "-c", script], check=True)
        assert len(list(temporary.iterdir())) == 2
        with private_folder() as new:
            assert set(temporary.iterdir()) == {live, new}


def test_a_full_disk_is_a_clear_error(logs, temporary, monkeypatch):
    def full(descriptor, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(ForensicsError, match=r"No space left.*TMPDIR"):
        patch.setattr(os, "write", full)
        with open_evidence(Request(evidence=(logs,))):
            pass
    assert list(temporary.iterdir()) == []


def test_small_evidence_starts_no_worker(logs, monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    progress = []
    with open_evidence(Request(evidence=(logs,), jobs=4), lambda *step: progress.append(step)) as evidence:
        size = sum(file.size for file in evidence.history.sources)
    assert (progress[0], progress[-1]) == (("Reading sessions", 0, size), ("Reading sessions", size, size))


def test_workers_give_the_same_history_and_import_nothing_from_the_current_folder(logs, started, monkeypatch):
    (logs / "struct.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(logs)
    with (
        open_evidence(Request(evidence=(logs,), jobs=1)) as one,
        open_evidence(Request(evidence=(logs,), jobs=2)) as two,
    ):
        assert one.history == two.history
        assert sorted(call.output.read() for call in two.history.calls) == [f"{n} {OUTPUT}" for n in range(4)]
    assert len(started) == 2


def test_a_dead_worker_is_a_clear_error(logs, started, temporary, monkeypatch):
    monkeypatch.setattr(workers, "_BOOTSTRAP", "import os; os._exit(9)")
    with pytest.raises(ForensicsError, match="worker process died"), open_evidence(Request(evidence=(logs,), jobs=2)):
        pass
    assert list(temporary.iterdir()) == []


def test_an_interruption_leaves_no_worker_and_no_spool(logs, started, temporary):
    def interrupt(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), open_evidence(Request(evidence=(logs,), jobs=2), interrupt):
        pass
    assert [process.poll() is not None for process in started] == [True, True]
    assert list(temporary.iterdir()) == []
