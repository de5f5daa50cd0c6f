"""The parts of the recorder that need neither Codex nor a sandbox."""

import pytest

from tests.lab.errors import LabError
from tests.lab.recorder.changes import ChangeLog
from tests.lab.recorder.tool_calls import call_item
from tests.lab.recorder.tracing import SystemCalls
from tests.lab.scenario import Step, load_scenario
from tests.lab.truth import Reads

TRACE = r"""
7<bash> execve("/bin/bash", ["bash", "-lc", "cat r\303\251sum\303\251"], 0x1 /* 9 vars */) = 0
7<cat> openat(AT_FDCWD</home/dev>, "x", O_RDONLY) = 3</home/dev/r\303\251sum\303\251>
8<bash> execve("/usr/bin/rg", ["rg", "x"], 0x1 /* 9 vars */) = 0
8<bash> openat(AT_FDCWD</home/dev>, "x", O_RDONLY) = 3</home/dev/swept>
8<rg> openat(AT_FDCWD</home/dev>, "x", O_RDONLY) = 3</home/dev/.env>
9<codex> openat(AT_FDCWD</home/dev>, "x", O_RDONLY) = 3</home/dev/AGENTS.md>
7<bash> openat(AT_FDCWD</home/dev>, "x", O_WRONLY|O_TRUNC) = 3</home/dev/written>
"""


def test_changes_go_to_whoever_had_the_disk(tmp_path):
    for name in "abc":
        (tmp_path / name).write_bytes(name.encode())
    log = ChangeLog(tmp_path)
    (tmp_path / "a").unlink()
    log.hand_over("call")
    (tmp_path / "b").rename(tmp_path / "d")
    (tmp_path / "c").write_bytes(b"")
    log.hand_over(None)
    assert [(change.path, change.change, change.call_id) for change in log.changes] == [
        ("/home/dev/a", "removed", None),
        ("/home/dev/b", "moved", "call"),
        ("/home/dev/c", "modified", "call"),
        ("/home/dev/d", "created", "call"),
    ]


def test_what_a_trace_shows(tmp_path):
    (tmp_path / "trace").write_text(TRACE, encoding="utf-8")
    calls = SystemCalls(tmp_path)
    opened = env, _, resume, _ = [f"/home/dev/{name}" for name in (".env", "AGENTS.md", "résumé", "swept")]
    assert calls.reads([*opened, "/home/dev/written"], [env]) == Reads(must=[env, resume], may=opened)
    assert (calls.started("cat résumé"), calls.started("cat")) == (True, False)


@pytest.mark.parametrize(
    ("tool", "call"),
    [
        ("shell", {"type": "function_call", "arguments": '{"command": ["bash", "-lc", "ls"]}'}),
        ("exec_command", {"type": "function_call", "arguments": '{"cmd": "ls"}'}),
        (
            "exec",
            {"type": "custom_tool_call", "input": 'const r = await tools.exec_command({"cmd": "ls"});\ntext(r);\n'},
        ),
    ],
)
def test_a_step_uses_the_tool_on_offer(tool, call):
    request = {"tools": [{"name": tool}], "input": []}
    assert call_item(Step(cmd="ls"), "call_0001", request) == call | {"name": tool, "call_id": "call_0001"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [("shel = 'zsh'", "'shel'"), ("shell = 'fish'", "shell is one of"), ("setup = '{{pin:X}}'", "pin is no kind")],
)
def test_a_wrong_scenario_is_refused(tmp_path, line, cause):
    (tmp_path / "wrong.toml").write_text(f"title = ''\ncodex = '0.1.0'\n{line}", encoding="utf-8")
    with pytest.raises(LabError, match=cause):
        load_scenario(tmp_path / "wrong.toml")
