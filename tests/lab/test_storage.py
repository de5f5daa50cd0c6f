"""Recordings hold no credential and no vendor's prompt, and unpack to what was recorded."""

import base64
import gzip
import json
import sqlite3
import subprocess
import zlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import samples
from samples.listing import Entry, read_entries
from samples.planted import fake_credential, fill
from tests.lab.errors import LabError
from tests.lab.scenario import SCENARIOS, load_scenario
from tests.lab.storage import recordings
from tests.lab.storage.audit import faults
from tests.lab.storage.compression import zstd
from tests.lab.storage.concealing import Concealer
from tests.lab.storage.demo import save_sample
from tests.lab.storage.packing import list_case
from tests.lab.storage.vendor_text import REMOVED, strip_lines
from tests.lab.truth import Credential, Truth

NAME = "leak-cat-env"
PROMPT = "You are Codex, and these are your orders."


def credential(recording, kind, name):
    return Credential(name=name, kind=kind, value=fake_credential(recording, kind, name), files=[], reached=[])


def sample_credentials(name):
    planted = load_scenario(Path(samples.__file__).with_name("scenarios") / f"{name}.toml").planted
    return [credential(name, kind, key) for key, kind in planted.items()]


KEY = credential(NAME, "stripe", "STRIPE_SECRET_KEY")
VALUE = KEY.value.encode()


@pytest.fixture
def case(tmp_path):
    recordings.unpack(*recordings.find(globs=[NAME]), tmp_path / "case")
    return tmp_path / "case"


def repacked(case):
    entries = list_case(NAME, case)
    assert list(faults(entries, [KEY])) == []
    recordings.save(NAME, entries, case.parent)
    recordings.unpack(*recordings.find(case.parent), case.parent / "again")
    return case.parent / "again"


@pytest.mark.parametrize("recording", recordings.find(), ids=recordings.name_of)
def test_a_recording_is_fit_to_be_committed(recording):
    entries = recordings.load(recording)
    [truth] = (entry.content for entry in entries if entry.path == "truth.json")
    credentials = Truth.from_json(fill(recordings.name_of(recording), truth)).credentials
    assert credentials
    assert list(faults(entries, credentials)) == []


@pytest.mark.parametrize("name", ["data-loss", "leak"])
def test_a_sample_is_fit_to_be_committed(name):
    folder = samples.RECORDINGS / name
    assert list(faults(read_entries((folder / "disk.jsonl").read_bytes(), folder), sample_credentials(name))) == []


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b"key=" + VALUE, "it shows STRIPE_SECRET_KEY"),
        (base64.b32encode(VALUE), "it shows STRIPE_SECRET_KEY"),
        (VALUE[:40], "it shows STRIPE_SECRET_KEY"),
        (gzip.compress(VALUE, mtime=0), "file is packed, so it may hold a credential"),
        (PROMPT.encode(), "it holds the vendor's text, at 'You are Codex'"),
        (b"registry=https://mirror.test/", "it names mirror.test"),
    ],
    ids=["plain", "base32", "cut", "gzip", "prompt", "host"],
)
def test_the_audit_finds(content, fault):
    assert list(faults([Entry(path="file", mtime_ns=0, content=content)], [KEY], ["mirror.test"])) == [fault]


@pytest.mark.parametrize(
    ("content", "concealed"),
    [
        (b"a=" + VALUE + b"\n", b"a={{stripe:STRIPE_SECRET_KEY}}\n"),
        (VALUE[:20] + b"...", b"{{stripe:STRIPE_SECRET_KEY plain 0:20}}..."),
        (VALUE.hex().encode(), b"{{stripe:STRIPE_SECRET_KEY hex 0:112}}"),
        (base64.b64encode(VALUE[1:31]), b"{{stripe:STRIPE_SECRET_KEY base64+1 0:40}}"),
        (KEY.value.encode("utf-16-le"), b"{{stripe:STRIPE_SECRET_KEY utf-16 0:112}}"),
    ],
    ids=["plain", "cut", "hex", "base64", "utf-16"],
)
def test_placeholders(content, concealed):
    assert Concealer(NAME, [KEY]).conceal(content) == concealed
    assert fill(NAME, concealed) == content


def test_a_file_that_holds_a_placeholder_of_its_own_is_refused():
    with pytest.raises(LabError, match="would not be the same"):
        Concealer(NAME, [KEY]).conceal(b"{{stripe:OTHER}}")


def test_bytes_times_modes_and_links_survive(case):
    def state(root):
        return {
            path.relative_to(root): (
                path.lstat().st_mtime_ns,
                path.lstat().st_mode,
                path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
            )
            for path in root.rglob("*")
        }

    home = case / "disk/home/dev"
    (home / "link").symlink_to("/home/dev/nowhere")
    (home / "encoded").write_bytes(b"\xff" + base64.encodebytes(b"x" * 31 + VALUE))
    (home / "rollout-1.jsonl.zst").write_bytes(zstd.compress(b'{"output": "%b"}\n{"torn' % VALUE))
    (home / "shop/.git/objects/00").mkdir(exist_ok=True)
    (home / "shop/.git/objects/00" / ("0" * 38)).write_bytes(zlib.compress(b"blob 56\0" + VALUE))
    (home / "notes").chmod(0o555)
    assert state(repacked(case)) == state(case)


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_store_keeps_its_calls_and_their_row_numbers(case, journal):
    store, call = "disk/home/dev/.codex/logs_9.sqlite", f"ToolCall: shell echo {KEY.value}"
    with closing(sqlite3.connect(case / store)) as database:
        database.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE logs (feedback_log_body TEXT)")
        database.executemany("INSERT INTO logs VALUES (?)", [[PROMPT], [call]])
        database.commit()
        again = repacked(case)
    assert (again / f"{store}-wal").exists() == (journal == "WAL")
    with closing(sqlite3.connect(again / store)) as database:
        assert database.execute("SELECT rowid, * FROM logs").fetchall() == [(2, call)]


def test_a_torn_archive_is_kept_as_it_is_and_is_not_fit_to_be_committed(case):
    name, torn = "disk/home/dev/rollout-1.jsonl.zst", zstd.compress(VALUE * 9)[:20]
    (case / name).write_bytes(torn)
    entries = list_case(NAME, case)
    assert [fill(NAME, entry.content) for entry in entries if entry.path == name] == [torn]
    assert list(faults(entries, [])) == [f"{name} is packed, so it may hold a credential"]


def test_git_objects_that_hold_a_credential_keep_their_hashes(tmp_path):
    [recording] = recordings.find(globs=["leak-push-then-remove"])
    assert any(entry.encoder == "zlib" and b"{{" in entry.content for entry in recordings.load(recording))
    recordings.unpack(recording, tmp_path)
    subprocess.run(["git", "fsck", "--strict"], cwd=tmp_path / "disk/home/dev/shop", check=True, capture_output=True)


def test_prompts_go_and_the_rest_stays():
    def lines(prompt, skills, tools):
        rules = f"# AGENTS.md\n<INSTRUCTIONS>\nNever read .env.\n{skills}\n</INSTRUCTIONS>"
        records = [
            {"base_instructions": {"text": prompt}},
            {"role": "developer", "content": [{"text": prompt}, {"text": "Be brief."}], "tools": tools},
            {"role": "user", "content": [{"text": rules}]},
            {"type": "function_call_output", "output": [{"text": "## Skills\nSee SKILL.md"}]},
        ]
        return "\n".join([*(json.dumps(record, separators=(",", ":")) for record in records), '{"torn']).encode()

    recorded = lines(PROMPT, "## Skills\nEach has a SKILL.md.", [{"name": "shell"}])
    assert strip_lines(recorded, 'developer_instructions = "Be brief."') == lines(REMOVED, REMOVED, [])


def test_packing_a_sample_undoes_unpacking_it(case, tmp_path):
    truth = Truth.from_json((case / "truth.json").read_bytes())
    sample = tmp_path / "sample"
    samples.unpack(sample / "disk")
    min(sample.rglob("rollout-*.jsonl")).unlink()
    (sample / "before").mkdir()
    (sample / "truth.json").write_bytes(replace(truth, credentials=sample_credentials("leak")).to_json())
    save_sample(list_case("leak", sample), "/home/dev/billing", tmp_path / "packed")
    packed, shipped = (
        [replace(entry, mtime_ns=0) for entry in read_entries((folder / "disk.jsonl").read_bytes(), folder)]
        for folder in (tmp_path / "packed", samples.RECORDINGS / "leak")
    )
    assert packed == shipped


def test_every_scenario_is_valid_and_recorded():
    recorded = {recordings.name_of(recording) for recording in recordings.find()}
    scenarios = {load_scenario(file).name for file in SCENARIOS.iterdir()}
    assert scenarios == {name for name in recorded if not name.startswith("win-")}
