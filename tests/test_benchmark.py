"""The speed benchmark's input must be real work: read without gaps, and understood."""

import json
from importlib import import_module
from itertools import islice
from pathlib import Path

import pytest

import forensics


@pytest.fixture(autouse=True)
def benchmarks_on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")


def table(case, name):
    return [json.loads(line) for line in (case / f"{name}.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("tool", ["shell", "exec_command", "exec", "shell_command"])
def test_generated_sessions_are_read_and_understood(tmp_path, tool):
    logs = import_module("sessions").generated_sessions(seed=1)
    log = next(log for log in logs if f'"name":"{tool}"'.encode() in log and 300_000 < len(log) < 600_000)
    import_module("inputs").write_session(tmp_path / "codex", log, 0)
    forensics.analyze(tmp_path / "codex", out=tmp_path / "case", jobs=1)

    commands = table(tmp_path / "case", "commands")
    assert table(tmp_path / "case", "gaps") == []
    assert len(commands) == log.count(b'_call_output"')
    builds = ("npm", "pnpm", "npx", "cargo", "go")
    assert [
        row["text"] for row in commands if row["understanding"] != "understood" and row["text"].split()[0] not in builds
    ] == []


def test_a_seed_gives_one_history_of_distinct_sessions():
    first, second = (list(islice(import_module("sessions").generated_sessions(seed=2), 5)) for _ in range(2))
    assert (first == second, len(set(first))) == (True, 5)
