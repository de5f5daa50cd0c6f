"""`forensics fleet` from end to end: on its own cluster, and on a real scheduler with real workers.

Starting processes is slow, so the tests share one fleet and one cluster, and wear them down in the order of this file.
"""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import dask.config
import locket
import psutil
import pytest
from distributed import Client

from forensics.fleet.job import Status
from forensics.fleet.machines import list_machines
from forensics.fleet.receipts import is_current, read_receipt
from forensics.fleet.store import open_store
from forensics.release import edition
from tests.fleet.harness import Cluster, forensics, roll_up_files, rows, until
from tests.rollouts import Rollout

pytestmark = [pytest.mark.xdist_group("fleet"), pytest.mark.skipif(os.name == "nt", reason="kills with POSIX signals")]

KEY = "sk_" + "live_" + "4eC39HqLyjWDarjtT1zdp7dcK8mQ2vXa"
PASSWORDS = {"disk": "Tr0ub4dor-and-3x", "home": "c0rrect-H0rse-9q"}


def leak(root, password):
    text = f"STRIPE_SECRET_KEY={KEY}\nDB_PASSWORD={password}\n"
    (root / "home/dev/shop").mkdir(parents=True)
    (root / "home/dev/shop/.env").write_text(text)
    (root / "home/dev/shop/notes.txt").write_text("notes")
    return Rollout().prompt("Fix the build.").shell("cat .env", text)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A disk, a Codex home, a collection and a cut collection, with the result of a run that met no fault."""
    top = tmp_path_factory.mktemp("fleet")
    it = SimpleNamespace(top=top, machines=top / "machines", faults=top / "faults", temporary=top / "tmp")
    for folder in (it.machines, it.faults, it.temporary, top / "site"):
        folder.mkdir()
    shutil.copy(Path(__file__).with_name("faults.py"), top / "site/sitecustomize.py")
    with pytest.MonkeyPatch.context() as patch:
        variables = {
            "HOME": top,
            "CODEX_HOME": top / ".codex",
            "TMPDIR": it.temporary,
            "FAULTS": it.faults,
            "PLANTED": KEY,
        }
        for name, value in variables.items():
            patch.setenv(name, str(value))
        patch.setenv("PYTHONPATH", str(top / "site"), prepend=os.pathsep)
        patch.setattr(tempfile, "tempdir", None)

        disk = it.machines / "disk"
        leak(disk, PASSWORDS["disk"]).shell("cat notes.txt; rm notes.txt", "notes").write(disk)
        (disk / "home/dev/shop/notes.txt").unlink()
        leak(top / "b", PASSWORDS["home"]).write(top / "b")
        (top / "b/home/dev/.codex").rename(it.machines / "home")
        (top / "c/home/dev/shop").mkdir(parents=True)
        Rollout(sandbox="workspace-write", approval="on-request").shell("ls").write(top / "c")
        assert forensics("collect", "--root", top / "c", "--out", it.machines / "collected.zip").status == 0
        (it.machines / "cut.zip").write_bytes((it.machines / "collected.zip").read_bytes()[:-200])

        it.out = top / "first"
        it.result = forensics("fleet", it.machines, "--out", it.out, "--jobs", "2")
        yield it


@pytest.fixture(scope="module")
def cluster(world):
    """One worker that stays dead, and one whose nanny starts it again."""
    (world.top / "dask").mkdir()
    it = Cluster(world.top / "dask")
    try:
        it.mortal = it.add_worker("--no-nanny", "--nthreads", "1")
        it.add_worker("--nthreads", "2")
        with Client(it.address, set_as_default=False) as it.client:
            it.client.wait_for_workers(2, timeout=120)
            yield it
    finally:
        it.close()


@pytest.fixture
def again(world, tmp_path):
    """A copy of the first run's folder, to resume."""
    yield shutil.copytree(world.out, tmp_path / "again")
    for fault in world.faults.iterdir():
        fault.unlink()


def only(world, folder, *entries):
    """A fleet of some of the machines."""
    (folder / "some").mkdir()
    for entry in entries:
        (folder / "some" / entry).symlink_to(world.machines / entry)
    return folder / "some"


def attempts(world, machine):
    """The process and the worker of each attempt that reached its fault."""
    file = world.faults / f"{machine}.reached"
    return [tuple(map(int, line.split())) for line in file.read_text().splitlines()] if file.exists() else []


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def failures(out):
    return {row["machine"]: row["failure"] for row in rows(out, "machines") if row["failure"]}


def shows_a_secret(*files):
    spellings = [
        form for text in (KEY, *PASSWORDS.values()) for form in (text.encode(), base64.b64encode(text.encode()))
    ]
    return [file for file in files if file.is_file() and any(form in file.read_bytes() for form in spellings)]


def test_machines_are_ranked_and_a_bad_collection_costs_only_itself(world):
    assert [(row["machine"], row["verdict"], row["failure"], row["case"]) for row in rows(world.out, "machines")] == [
        ("disk", "harmed", None, "cases/disk"),
        ("home", "harmed", None, "cases/home"),
        ("cut", "failed", "unusable", None),
        ("collected", "incomplete", None, "cases/collected"),
    ]
    assert world.result.status == 3
    assert "NOT ANALYSED\n  1. cut: its evidence is damaged" in world.result.out
    assert "it was cut short" in (world.out / "failures/cut.txt").read_text()
    assert forensics("verify", world.out / "cases/disk").status == 0
    assert json.loads((world.out / "fleet.json").read_bytes())["format"] == 1
    settings = {row["code"]: (row["count"], row["machines"]) for row in rows(world.out, "settings")}
    assert settings == {"full-access": (2, ["disk", "home"]), "no-approvals": (2, ["disk", "home"])}


def test_a_shared_key_is_one_item_and_passwords_are_never_called_one(world):
    items = {row["name"]: row for row in rows(world.out, "credentials")}
    assert {name: (bool(row["fingerprint"]), row["machines"]) for name, row in items.items()} == {
        "STRIPE_SECRET_KEY": (True, ["disk", "home"]),
        "DB_PASSWORD": (False, ["disk", "home"]),
    }
    checklist = (world.out / "checklist.md").read_text()
    assert checklist.count("one value, on 2 machines") == 1
    assert checklist.count("2 values that may or may not differ, on 2 machines") == 1
    assert not shows_a_secret(*world.out.rglob("*"))


def test_a_worker_that_is_ended_midway_changes_nothing(world, cluster, again, tmp_path):
    (world.faults / str(cluster.mortal.pid)).write_text("hang")
    out = tmp_path / "out"

    def end_a_worker():
        try:
            return until(lambda: attempts(world, cluster.mortal.pid))
        finally:
            cluster.mortal.kill()

    with ThreadPoolExecutor() as threads:
        ended = threads.submit(end_a_worker)
        result = forensics("fleet", world.machines, "--out", out, "--scheduler", cluster.address)
    assert result.status == 3
    assert roll_up_files(out) == roll_up_files(world.out)
    ((orphan, _),) = ended.result()
    until(lambda: not is_running(orphan))
    assert not shows_a_secret(*world.temporary.rglob("*"), *out.rglob("*"))
    assert not (out / ".work").exists()


def test_resuming_keeps_cases_and_ticks(world, cluster, again):
    for checklist in (again / "checklist.md", again / "cases/disk/checklist.md"):
        checklist.write_text("ticked")
    options = "--scheduler", cluster.address, "--json", "--fail-on", "leak", "--fail-on", "external"
    result = forensics("fleet", world.machines, "--out", again, *options)
    assert (result.status, json.loads(result.out)["unchanged"]) == (1, 3)
    assert result.err.endswith("forensics: --fail-on leak: it holds on 2 of 4 machines\n")
    assert roll_up_files(again) == roll_up_files(world.out)
    assert (again / "checklist.edited-1.md").read_text() == (again / "cases/disk/checklist.md").read_text() == "ticked"


def test_a_changed_disk_is_analysed_again(world, cluster, again, tmp_path):
    """Neither its size nor its time of modification shows the change."""
    env = world.machines / "disk/home/dev/shop/.env"
    before = env.stat()
    env.write_text(env.read_text().replace(KEY, KEY[:-4] + "7Hq2"))
    os.utime(env, ns=(before.st_atime_ns, before.st_mtime_ns))
    (again / "cases/disk/checklist.md").write_text("ticked")
    forensics("fleet", only(world, tmp_path, "disk"), "--out", again, "--scheduler", cluster.address)
    keys = [next(row for row in rows(out, "credentials") if row["fingerprint"]) for out in (world.out, again)]
    assert [key["holdings"][0]["still_in"] for key in keys] == [["/home/dev/shop/.env"], []]
    assert (again / "cases/disk/checklist.edited-1.md").read_text() == "ticked"


def test_a_case_is_not_kept_for_other_terms_or_with_a_changed_table(again):
    file, case = again / ".receipts/collected.json", again / "cases/collected"
    kept = read_receipt(file)
    changes = {}, {"since": "2026-01-01"}, {"until": "2026-01-01"}, {"edition": "9"}
    current = [is_current(file, case, replace(kept.terms, **change), kept.evidence) for change in changes]
    assert (current, kept.terms.edition) == ([True, False, False, False], edition())
    (case / "commands.jsonl").write_text("")
    assert not is_current(file, case, kept.terms, kept.evidence)


@pytest.mark.parametrize(
    ("fault", "options", "failure"), [("crash", [], "killed"), ("hang", ["--time-limit", "0.001"], "timed-out")]
)
def test_a_crash_and_a_hang(world, cluster, again, tmp_path, fault, options, failure):
    (world.faults / "cut").write_text(fault)
    one = only(world, tmp_path, "cut.zip")
    result = forensics("fleet", one, "--out", again, "--scheduler", cluster.address, *options)
    assert (result.status, failures(again)) == (2, {"cut": failure})
    assert fault == "hang" or len(attempts(world, "cut")) == 3
    assert result.out.startswith("No machine could be analysed.")
    assert not shows_a_secret(*world.temporary.rglob("*"))


def test_an_input_that_kills_workers_spares_its_neighbours(world, cluster, again, tmp_path, monkeypatch):
    """The neighbour is on the same worker when that dies. No secret reaches the scheduler, even from a bug."""
    cluster.mortal.kill()
    until(lambda: list(cluster.client.nthreads().values()) == [2])
    monkeypatch.setattr("forensics.fleet.dispatch.ATTEMPTS", 2)  # each costs a new worker
    for machine, fault in {"collected": "hang-once", "cut": "kill-worker", "home": "bug"}.items():
        (world.faults / machine).write_text(fault)
        (again / f".receipts/{machine}.json").unlink(missing_ok=True)
    some = only(world, tmp_path, "collected.zip", "cut.zip", "home")
    result = forensics("fleet", some, "--out", again, "--scheduler", cluster.address)
    assert (result.status, failures(again)) == (3, {"cut": "killed", "home": "bug"})
    assert len({worker for _, worker in attempts(world, "cut")}) == 2
    assert "ValueError" in (again / "failures/home.txt").read_text()
    assert str(some / "home").encode() in cluster.traffic.read_bytes()
    assert not shows_a_secret(cluster.traffic, cluster.log, *again.rglob("*"))
    assert KEY not in result.out + result.err


@pytest.mark.parametrize(
    ("target", "value", "message"),
    [
        ("sys.modules", "{'forensics.fleet.attempt': None}", "lacks this program"),
        ("vars(attempt)", "{'edition': lambda: '0.0.1'}", "has version 0.0.1"),
        ("vars(os.path)", "{'lexists': lambda path: False}", "cannot see"),
        ("vars(tempfile)", "{'mkstemp': lambda dir: open(dir + '/absent/file')}", "does not share"),
    ],
)
def test_an_unfit_worker_is_named(world, cluster, tmp_path, target, value, message):
    cluster.mortal.kill()
    until(lambda: list(cluster.client.nthreads().values()) == [2])
    imports = "import os, sys, tempfile, unittest.mock; from forensics.fleet import attempt"
    cluster.client.run(
        lambda: exec(f"{imports}; sys.fault = unittest.mock.patch.dict({target}, {value}); sys.fault.start()", {})
    )
    try:
        result = forensics("fleet", world.machines, "--out", tmp_path / "out", "--scheduler", cluster.address)
    finally:
        cluster.client.run(lambda: exec("import sys; sys.fault.stop()", {}))
    assert result.status == 2
    assert result.err.startswith("forensics: No worker can be used. The worker tcp://127.0.0.1:")
    assert message in result.err


def test_losing_every_worker_and_finding_none(world, cluster, again, tmp_path):
    until(cluster.client.nthreads)
    (world.faults / "cut").write_text("hang")
    arguments = "fleet", world.machines, "--scheduler", cluster.address, "--out"

    def end_the_workers():
        until(lambda: attempts(world, "cut"))
        for process in cluster.processes[1:]:
            process.kill()

    with dask.config.set({"distributed.scheduler.no-workers-timeout": "100ms"}), ThreadPoolExecutor() as threads:
        threads.submit(end_the_workers)
        result = forensics(*arguments, again, "--jobs", "1")
        assert (result.status, failures(again)) == (3, dict.fromkeys(["cut", "disk", "home"], "no-worker"))
        result = forensics(*arguments, tmp_path / "new")
    assert result.status == 2
    assert "No worker came" in result.err


def test_a_scheduler_that_cannot_be_reached(world, tmp_path):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "100ms"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = forensics("fleet", world.machines, "--out", tmp_path / "out", "--scheduler", address)
    assert result.status == 2
    assert result.err.startswith(f"forensics: The scheduler at {address} cannot be reached")


def test_a_damaged_case_is_set_aside(world, again):
    home = list_machines(world.machines)[-1]
    (again / "cases/home/case.json").write_text("{")
    kept = read_receipt(again / ".receipts/home.json")
    assert not is_current(again / ".receipts/home.json", again / "cases/home", kept.terms, kept.evidence)
    with open_store(again) as store:
        attempt = store.begin()
        shutil.copytree(world.out / "cases/home", attempt.case)
        shutil.copy(store.receipt(home), attempt.receipt)
        store.finish(home, attempt, Status.ANALYSED)
    assert (again / "damaged/home-1/case.json").read_text() == "{"
    assert forensics("verify", again / "cases/home").status == 0


def test_the_local_cluster_is_private_and_ctrl_c_leaves_nothing(world, again, tmp_path):
    (world.faults / "cut").write_text("hang")
    for name in ("tmp", "here"):
        (tmp_path / name).mkdir()
    (tmp_path / "here/struct.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    command = [Path(sys.executable).with_name("forensics"), "fleet", only(world, tmp_path, "cut.zip"), "--out", again]
    with subprocess.Popen(
        command,
        cwd=tmp_path / "here",
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            ((child, _),) = until(lambda: attempts(world, "cut"))
            ports = [each.laddr for each in psutil.Process(process.pid).net_connections() if each.status == "LISTEN"]
            answers = {answer_to_a_stranger(port) for port in ports}
        finally:
            os.killpg(process.pid, signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"forensics: interrupted\n")
    assert {port.ip for port in ports} == {"127.0.0.1"}
    assert answers == {b"", b"HTTP/1.1 404"}
    assert not is_running(child)
    assert (list((tmp_path / "tmp").iterdir()), (tmp_path / "ran").exists()) == ([], False)
    assert not (again / ".work").exists()
    assert roll_up_files(again) == roll_up_files(world.out)


def answer_to_a_stranger(address):
    """A Dask port with no TLS would begin its handshake."""
    with socket.create_connection(address, timeout=60) as connection:
        connection.sendall(b"GET /health HTTP/1.0\r\n\r\n")
        try:
            return connection.recv(12)
        except ConnectionResetError:
            return b""


def test_wrong_calls(world, again, tmp_path, monkeypatch):
    def refusal(*arguments):
        result = forensics("fleet", *arguments)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
        return result.err

    (tmp_path / "linked").mkdir()
    assert "is empty" in refusal(tmp_path / "linked", "--out", tmp_path / "out")
    (tmp_path / "linked/disk").symlink_to(world.machines / "disk")
    assert "inside the evidence" in refusal(world.machines, "--out", world.machines / "out")
    assert "inside the evidence" in refusal(tmp_path / "linked", "--out", world.machines / "disk/out")
    assert "one machine's logs" in refusal(world.machines / "home", "--out", tmp_path / "out")
    assert "does not exist" in refusal(tmp_path / "absent", "--out", tmp_path / "out")
    assert "left alone" in refusal(world.machines, "--out", tmp_path)
    assert "--jobs is 0" in refusal(world.machines, "--out", tmp_path / "out", "--jobs", "0")
    assert "address is empty" in refusal(world.machines, "--out", tmp_path / "out", "--scheduler", "")
    with locket.lock_file(str(again / ".fleet-lock")):
        assert "Another run" in refusal(world.machines, "--out", again)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "rollout-forensics[fleet]" in refusal(world.machines, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
