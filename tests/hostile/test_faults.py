"""Commands that are killed outright, or run out of disk, at one moment after another."""

import os
import shutil
import signal
import sys
import tempfile
from itertools import count
from pathlib import Path

import pytest

from forensics.cli import main
from forensics.evidence.new_file import UNFINISHED, new_file
from forensics.parts import planning
from forensics.recovery.folder import Folder, Outcome
from forensics.replay.programs import PROGRAMS
from tests.incident import Incident

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")
pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forks without starting a new program"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

STRIDE = int(os.environ.get("FAULT_STRIDE", "0"))  # 1 tries every moment
ANALYZE = ("analyze", "--root", "disk", "--out", "out/case", "--jobs", "1")
COLLECT = ("collect", "--root", "disk", "--out", "out/laptop.zip")
RECOVER = ("recover", "case", "--to", "out")
NOTES = {f"notes/{name}.txt": f"A line of {name}.\n" * 300 for name in ("a", "b")}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    incident = Incident(tmp_path_factory.mktemp("faults"), NOTES).shell("cat notes/a.txt", NOTES["notes/a.txt"])
    return incident.shell("rm -r notes", gone=["notes"])


@pytest.fixture(autouse=True)
def evidence_stays_intact(made, private_home, monkeypatch):
    monkeypatch.chdir(made.folder)
    for name in ("temporary", "out"):
        shutil.rmtree(name, ignore_errors=True)
        Path(name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(made.folder / "temporary"))
    if not Path("case").exists():
        made.analyze()
    evidence = tree("disk"), tree("before"), tree("case")
    yield
    assert (tree("disk"), tree("before"), tree("case")) == evidence


def tree(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def leftovers():
    return [*Path("temporary").iterdir(), *Path("out").rglob(".*forensics-*")]


def forked(arguments, hook):
    """The status of a command that runs unpatched, but for an audit hook."""
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            sys.addaudithook(hook)
            os._exit(main(arguments))
        finally:
            os._exit(99)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def kills(arguments, stride):
    """Kills a run before its first change to a disk, another before a later one, and so on until one finishes."""
    step = STRIDE or stride
    for moment in count(step // 2, step):
        changes = count()

        def hook(event, details, moment=moment, changes=changes):
            writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")) and next(changes) == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        if (status := forked(arguments, hook)) != -signal.SIGKILL:
            assert (status, moment >= step) == (0, True)
            return
        yield


def cut_short(arguments, size, fatal, skipped=0):
    """Once `skipped` files are written, none can grow past `size`. If `fatal`, the process dies in mid-write."""
    files = count()

    def hook(event, details):
        opens = event == "open" and str(details[0]).startswith(os.path.realpath("out")) and details[2] & os.O_EXCL
        if opens and next(files) == skipped:
            sys.stderr = os.fdopen(writer, "w")  # a pipe has no limit
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatal else signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    reader, writer = os.pipe()
    status = forked(arguments, hook)
    os.close(writer)
    with os.fdopen(reader) as messages:
        return status, messages.read()


def test_a_killed_analysis_keeps_the_earlier_case_and_a_sound_cache(monkeypatch, private_home):
    monkeypatch.setattr(planning, "SMALLEST_SPLIT", 0)
    assert main(ANALYZE) == 0
    tables = {name: content for name, content in tree("out/case").items() if name.endswith(".jsonl")}
    assert tree(private_home / ".cache")
    shutil.rmtree(private_home / ".cache")
    for _ in kills(ANALYZE, 89):
        assert not Path("out/case/case.json").exists() or main(["verify", "out/case"]) == 0
        assert main(ANALYZE) == 0
        assert tables.items() <= tree("out/case").items()
        assert not [*leftovers(), *(private_home / ".cache").rglob("tmp*")]
        shutil.rmtree(private_home / ".cache")


def test_a_killed_collection_is_whole_or_absent():
    assert main([*COLLECT[:-1], "out/earlier.zip"]) == 0
    for _ in kills(COLLECT, 5):
        assert Path(COLLECT[-1]).exists() or main(COLLECT) == 0
        assert main(["verify", COLLECT[-1]]) == main(["verify", "out/earlier.zip"]) == 0
        Path(COLLECT[-1]).unlink()
    assert not leftovers()


def test_half_a_collection_is_refused_and_then_removed():
    assert cut_short(COLLECT, 500, True, skipped=1)[0] == -signal.SIGXFSZ  # the second is its listing
    (half,) = Path("out").iterdir()
    assert (half.stat().st_size, half.stat().st_mode & 0o077) == (500, 0)
    assert main(["verify", str(half)]) != 0
    assert main(["analyze", str(half), "--out", "other"]) == 2
    assert main(COLLECT) == 0
    assert not leftovers()


def test_a_killed_recovery_is_finished_by_the_next():
    assert main([*RECOVER[:-1], "whole"]) == 0
    whole = tree("whole/home")
    assert sorted(whole.values()) == sorted(text.encode() for text in NOTES.values())
    for _ in kills(RECOVER, 7):
        assert {pair for pair in tree("out/home").items() if UNFINISHED not in pair[0]} <= whole.items()
        assert main(RECOVER) == 0
        assert (tree("out/home"), leftovers()) == (whole, [])
        shutil.rmtree("out")


@pytest.mark.parametrize("fatal", [True, False])
def test_half_a_recovered_file_never_has_its_name(fatal):
    status, message = cut_short(RECOVER, 500, fatal, skipped=1)
    assert status == (-signal.SIGXFSZ if fatal else 2)
    assert fatal or (message.startswith("forensics: The disk that holds out is full.") and not leftovers())
    assert [file.name for file in Path("out").rglob("*.txt")] == ["a.txt"]
    assert main(RECOVER) == 0
    assert tree("out/home/dev/shop") == {name: text.encode() for name, text in NOTES.items()}


def test_a_second_recovery_still_tells_apart_names_that_lead_to_one_file():
    """As names that differ only in case do, on most disks of macOS and Windows."""
    Path("out/Notes").write_bytes(b"first")
    Path("out/notes").hardlink_to("out/Notes")
    folder = Folder(Path("out"), dry_run=False)
    assert folder.put(["Notes"], b"first") is Outcome.THERE
    with pytest.raises(FileExistsError):
        folder.put(["notes"], b"second")


@pytest.mark.parametrize(
    ("arguments", "skipped"),
    [
        (COLLECT[:-2], 1),
        (("snapshot", "before"), 0),
        (("report", "case"), 0),
        (("export", "case", "--format", "csv"), 0),
    ],
)
def test_a_full_disk_is_named_and_nothing_is_left(arguments, skipped):
    expected = "forensics: The disk that holds out/new is full. Give --out a file on another disk.\n"
    assert cut_short([*arguments, "--out", "out/new"], 100, False, skipped) == (2, expected)
    assert (tree("out"), leftovers()) == ({}, [])


def test_a_file_that_another_run_is_writing_is_left_alone():
    with new_file(Path("out/slow")) as (file, _):
        file.write(b"all of it")
        assert main(["report", "case", "--out", "out/report.md"]) == 0
    assert Path("out/slow").read_bytes() == b"all of it"


def test_a_killed_list_of_sessions_leaves_nothing_for_long():
    def hook(event, details):
        if event == "open" and str(details[0]).endswith("report.html"):
            os.kill(os.getpid(), signal.SIGKILL)

    assert forked(["sessions", "--root", "disk"], hook) == -signal.SIGKILL
    assert leftovers()
    assert main([*RECOVER, "--dry-run"]) == 0
    assert not leftovers()


def test_a_bug_in_the_replay_costs_one_command(tmp_path, monkeypatch):
    def broken(process):
        process.files.remove("kept.txt")
        raise ValueError("what the evidence said")

    monkeypatch.setitem(PROGRAMS, "broken", broken)
    incident = Incident(tmp_path, {"kept.txt": "a", "notes.txt": "b"}).shell("broken")
    with pytest.warns(RuntimeWarning, match="ValueError at test_faults"):
        result = incident.shell("rm *.txt", gone=["kept.txt", "notes.txt"]).analyze()
    assert [row["understanding"] for row in result.commands] == ["not-understood", "understood"]
    assert result.asserted("removed") == {"kept.txt", "notes.txt"}
    assert "what the evidence said" not in str(result.commands)
