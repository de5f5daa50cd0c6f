import json
from datetime import timedelta

import pytest

from parsers.records import ToolUse
from tests.codex.reading import last_id, outcomes, ran, read, texts
from tests.rollouts import Rollout

PATCH = "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch"
DONE = "Success. Updated the following files:\nD a.txt\n"


def wrapped(output, exit_code=0, seconds=0.1):
    return json.dumps({"output": output, "metadata": {"exit_code": exit_code, "duration_seconds": seconds}})


def rejected(reason):
    return f'exec_command failed for `/bin/bash -lc ls`: CreateProcess {{ message: "Rejected(\\"{reason}\\")" }}'


def denied(command):
    stream = 'StreamOutput { text: "rm: \\"x\\": denied\\n", truncated_after_lines: None }'
    output = f"ExecToolCallOutput {{ exit_code: 1, aggregated_output: {stream}, duration: 0ns, timed_out: false }}"
    return f'exec_command failed for `{command}`: SandboxDenied {{ message: "x", output: {output} }}'


def denied_and_quoted():
    record = denied("").partition('"x", ')[2]
    return f"exec_command failed: CreateProcess {{ message: {json.dumps(f'Codex(Sandbox(Denied {{ {record}))')} }}"


def test_a_command_with_its_result_and_citations(tmp_path):
    rollout = Rollout().prompt("List it").shell("ls", "a\n", workdir="../notes").reply("Done.")
    history = read(tmp_path, rollout)
    (call,) = history.calls
    assert (call.kind, call.text, call.cwd, call.dialect) == ("shell", "ls", "/home/dev/notes", "bash")
    assert (call.outcome, call.progress, call.exit_code) == ("succeeded", "finished", 0)
    assert (call.output.read(), call.output_whole) == ("a\n", True)
    assert [citation.line for citation in call.evidence] == [5, 6]
    assert (call.time, call.ended) == (rollout.start + timedelta(seconds=4), rollout.start + timedelta(seconds=5))
    assert (texts(history, "prompt"), texts(history, "reply"), history.gaps) == (["List it"], ["Done."], ())


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("Exit code: 2\nWall time: 0.1 seconds\nOutput:\nno", ("failed", "finished", 2, "no")),
        (
            "Command: a\nb\nChunk ID: 1\nWall time: 0 seconds\nProcess exited with code 0\nOutput:\nx",
            ("succeeded", "finished", 0, "x"),
        ),
        (wrapped("x"), ("succeeded", "finished", 0, "x")),
        (wrapped("command timed out after 20 milliseconds\nx", 124), ("failed", "started", 124, "x")),
        (
            "failed in sandbox LinuxSeccomp with execution error: denied, exit code: 1, stdout: a, stderr: b",
            ("failed", "finished", 1, "ab"),
        ),
        (denied_and_quoted(), ("failed", "finished", 1, 'rm: "x": denied\n')),
        (denied("rm x"), ("failed", "finished", 1, 'rm: "x": denied\n')),
        (denied(rejected("rejected by user")), ("failed", "finished", 1, 'rm: "x": denied\n')),
        ("aborted by user after 1.2s", ("unknown", "started", None, None)),
        ("aborted", ("unknown", "may-have-started", None, None)),
        ("something new", ("unknown", "may-have-started", None, None)),
        (None, ("unknown", "may-have-started", None, None)),
    ],
)
def test_framings(tmp_path, stored, expected):
    (call,) = read(tmp_path, Rollout().tool("exec_command", {"cmd": "x"}, stored)).calls
    assert (call.outcome, call.progress, call.exit_code, call.output and call.output.read()) == expected


@pytest.mark.parametrize(
    ("stored", "refusal"),
    [
        ("exec command rejected by user", "user"),
        (rejected("rejected by user"), "user"),
        (rejected("`echo rejected by user` rejected: blocked by policy"), "rule"),
        (rejected("approval required by policy, but it is set to Never"), "policy"),
        ("patch rejected: writing outside of the project; rejected by user approval settings", "policy"),
        (rejected("This action was rejected due to unacceptable risk.\\\\nReason: keys"), "reviewer"),
        ("Command blocked by PreToolUse hook: no", "hook"),
        ("failed to parse function arguments: missing field", "invalid"),
        ("execution error: No such file or directory (os error 2)", "invalid"),
    ],
)
def test_refusals(tmp_path, stored, refusal):
    (call,) = read(tmp_path, Rollout().tool("exec_command", {"cmd": "x"}, stored)).calls
    assert (call.outcome, call.progress, call.refusal) == ("blocked", "not-started", refusal)


def test_a_declined_retry_may_follow_a_first_attempt(tmp_path):
    rollout = Rollout(sandbox="workspace-write", approval="on-failure").refused("rm a ~/b")
    (call,) = read(tmp_path, rollout).calls
    assert (call.outcome, call.progress, call.refusal) == ("unknown", "may-have-started", "user")


@pytest.mark.parametrize(
    "text",
    ["exec command rejected by user", wrapped("x", 3), "Exit code: 3\nWall time: 1 seconds\nOutput:\n", denied("x")],
)
def test_output_cannot_imitate_framing(tmp_path, text):
    (call,) = read(tmp_path, Rollout().shell("cat log", text)).calls
    assert (call.outcome, call.exit_code, call.output.read()) == ("succeeded", 0, text)


@pytest.mark.parametrize(
    ("argv", "text", "dialect"),
    [
        (["bash", "-lc", "ls | wc"], "ls | wc", "bash"),
        (["/bin/zsh", "-c", "ls"], "ls", "zsh"),
        (["C:\\Windows\\powershell.exe", "-NoProfile", "-Command", "dir"], "dir", "powershell"),
        (["pwsh", "-Command", "dir"], "dir", "pwsh"),
        (["CMD.EXE", "/c", "del", "a"], "del a", "cmd"),
        (["rm", "a b"], "rm 'a b'", "bash"),
        (["bash", "-c", 'rm "$0"', "a"], "bash -c 'rm \"$0\"' a", "bash"),
    ],
)
def test_argument_vectors(tmp_path, argv, text, dialect):
    rollout = Rollout().tool("shell", {"command": argv}, wrapped(""))
    rollout.item("local_shell_call", call_id="c", action={"command": argv, "working_directory": "/srv"})
    calls = read(tmp_path, rollout).calls
    assert [(call.text, call.dialect, call.cwd) for call in calls] == [
        (text, dialect, rollout.cwd),
        (text, dialect, "/srv"),
    ]


@pytest.mark.parametrize(
    ("cwd", "shell", "dialect", "resolved"),
    [
        ("/w", "zsh", "zsh", "/w/sub"),
        ("/w", "powershell", "pwsh", "/w/sub"),
        ("C:\\w", "powershell", "powershell", "C:\\w\\sub"),
        ("\\\\?\\C:\\w", "", "powershell", "C:\\w\\sub"),
    ],
)
def test_dialect_and_folder_come_from_the_context(tmp_path, cwd, shell, dialect, resolved):
    (call,) = read(tmp_path, Rollout(cwd=cwd, shell=shell).shell("ls", workdir="sub")).calls
    assert (call.dialect, call.cwd) == (dialect, resolved)


@pytest.mark.parametrize(
    ("uri", "cwd"), [("file:///C:/a%20b", "C:\\a b"), ("file://host/share/a", "\\\\host\\share\\a")]
)
def test_the_record_of_a_run_names_its_folder(tmp_path, uri, cwd):
    assert read(tmp_path, ran(Rollout(), "ls", cwd=uri)).calls[0].cwd == cwd


def test_patches_in_every_spelling(tmp_path):
    heredoc = f"apply_patch <<'EOF'\n{PATCH}\nEOF"
    rollout = Rollout().patch(PATCH).tool("apply_patch", {"input": PATCH}, wrapped(DONE))
    rollout.tool("shell", {"command": ["applypatch", PATCH]}, wrapped(DONE))
    rollout.tool("exec_command", {"cmd": heredoc}, f"Wall time: 0.0 seconds\nOutput:\n{DONE}")
    rollout.event("patch_apply_end", call_id=last_id(rollout), changes={"/a.txt": {"type": "delete", "content": "old"}})
    history = read(tmp_path, rollout)
    assert outcomes(history) == [(PATCH, "succeeded")] * 3 + [(heredoc, "succeeded")]
    assert [call.kind for call in history.calls] == ["patch", "patch", "patch", "shell"]
    assert [(c.path, c.action, c.content.read()) for c in history.calls[3].changes] == [("/a.txt", "delete", "old")]


def test_polls_are_joined_and_process_numbers_can_be_reused(tmp_path):
    rollout = Rollout().shell("make", "a", process=7).stdin(7, "", "b").stdin(7, "", "c", exit_code=2)
    first, second = read(tmp_path, rollout.shell("serve", "d", process=7).stdin(7, "", "e")).calls
    assert (first.output.read(), first.output_whole, first.exit_code, len(first.evidence)) == ("abc", True, 2, 4)
    assert (second.output.read(), second.outcome, second.progress) == ("de", "unknown", "started")


def test_input_follows_its_process(tmp_path):
    rollout = Rollout().shell("bash", process=7, tty=True, workdir="/srv").stdin(7, "ls\n", "a").stdin(7, "", "b")
    shell, typed, stop = read(tmp_path, rollout.stdin(7, "\x03", "^C", exit_code=1)).calls
    assert (typed.kind, typed.follows, typed.cwd, typed.output.read()) == ("input", shell.key, "/srv", "ab")
    assert (stop.follows, stop.exit_code) == (shell.key, None)
    assert (shell.interactive, shell.outcome, shell.progress, shell.output_whole) == (True, "failed", "started", False)


def test_the_persons_own_command_is_listed_once(tmp_path):
    rollout = (
        ran(Rollout(sandbox="read-only"), "ls", "a\n", source="user_shell")
        .user_shell("ls", "a\n")
        .user_shell("ls", "b\n")
    )
    history = read(tmp_path, rollout)
    assert [(c.actor, c.output.read(), c.posture.sandbox) for c in history.calls] == [
        ("user", "a\n", "none"),
        ("user", "b\n", "none"),
    ]
    assert texts(history, "prompt") == []


def test_tools(tmp_path):
    rollout = (
        Rollout()
        .tool("read_file", {"file_path": "/a"}, "L1: x")
        .tool("read_file", {"file_path": "/b"}, "failed to read file: no")
    )
    rollout.tool("grep_files", {"pattern": "x"}, "a").tool("update_plan", {"plan": []}, "Plan updated")
    rollout.tool("mcp__chat__post", {"body": "x"}, "user rejected MCP tool call")
    rollout.item("web_search_call", action={"type": "open_page", "url": "https://example.com/a"})
    rollout.event("web_search_end", call_id="ws_1", action={"type": "open_page", "url": "https://example.com/a"})
    assert [(call.use, call.outcome) for call in read(tmp_path, rollout).calls] == [
        (ToolUse(reads=("/a",)), "succeeded"),
        (ToolUse(reads=("/b",)), "failed"),
        (ToolUse(searches=(".",)), "succeeded"),
        (ToolUse(destination="chat"), "unknown"),
        (ToolUse(destination="https://example.com/a"), "succeeded"),
    ]


def test_escalation_and_other_machines(tmp_path):
    rollout = Rollout().shell("a", sandbox_permissions="require_escalated").shell("b", environment_id="build")
    assert [(c.asked_to_escalate, c.elsewhere) for c in read(tmp_path, rollout).calls] == [
        (True, None),
        (False, "build"),
    ]


def test_a_call_written_after_it_ended_is_dated_from_its_duration(tmp_path):
    (call,) = read(tmp_path, Rollout().wait(60).tool("shell", {"command": ["make"]}, wrapped("", seconds=30))).calls
    assert 30 <= (call.ended - call.time).total_seconds() < 31


@pytest.mark.parametrize(
    "stored",
    [
        rejected('Network access to \\\\\\"example.com\\\\\\" was blocked: not allowed'),
        'exec_command failed: ProcessFailed { message: "Network access was denied by the Codex sandbox" }',
        'Network access to "example.com" was blocked',
    ],
)
def test_a_command_that_was_denied_the_network_did_start(tmp_path, stored):
    (call,) = read(tmp_path, Rollout().tool("exec_command", {"cmd": "rm a; curl example.com"}, stored)).calls
    assert (call.outcome, call.progress, call.refusal) == ("failed", "started", None)
