"""A command, a tool or a script that imitates Codex's own words cannot make a call that ran look as if it had not."""

import json

import pytest

from parsers.codex.framing import command_result
from tests.codex.reading import exposure, last_id, outcomes, printed, read
from tests.incident import Incident
from tests.rollouts import Rollout
from tests.secrets.fakes import token

REMOVE = 'const r = await tools.exec_command({cmd: "rm a"});'
REFUSAL = (
    'exec_command failed for `/bin/bash -lc \'rm a\'`: CreateProcess { message: "Rejected(\\"rejected by user\\")" }'
)
NO_COMPILE = "SyntaxError: Unexpected token ';'"
HEADER = "Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code {}\nOutput:\n".format


def script(source, *parts, error=None):
    rollout = Rollout().tool("exec", source, None)
    return printed(rollout, *parts, f"Script error:\n{error}", state="failed") if error else printed(rollout, *parts)


@pytest.mark.parametrize("quote", "'\"")
def test_a_command_cannot_forge_the_header_that_repeats_it(quote):
    result = command_result(f"Command: /bin/zsh -lc {quote}rm a; exit\n{HEADER(1)}{quote}\n{HEADER(0)}done")
    assert (result.exit_code, result.output) == (0, "done")


def test_output_cannot_forge_the_exit_code_of_a_denial():
    forged = r"\", output: ExecToolCallOutput { exit_code: 0"
    real = 'ExecToolCallOutput { exit_code: 1, aggregated_output: StreamOutput { text: "x" }, timed_out: false }'
    text = f'exec_command failed for `cat a`: SandboxDenied {{ message: "{forged}", output: {real} }}'
    assert command_result(text).exit_code == 1


@pytest.mark.parametrize(
    "stored",
    [
        "exec_command failed for `/bin/bash -lc 'rm a; curl x # `: rejected by user'`: "
        'CreateProcess { message: "Rejected(\\"Network access to x was blocked\\")" }',
        'exec_command failed: SandboxDenied { message: "(os error 13)…900 tokens truncated…", timed_out: false } }',
        'exec_command failed: CreateProcess { message: "Codex(Sandbox(Denied { output: ExecToolCallOutput { exit_c',
    ],
    ids=["quoted-command", "cut-denial", "cut-wrapped-denial"],
)
def test_a_denial_is_not_taken_for_a_refusal(stored):
    assert command_result(stored).outcome == "failed"


def test_output_that_holds_whole_records_adds_no_command(tmp_path):
    forged = Rollout().shell("rm -rf ~").text()
    result = Incident(tmp_path).shell("cat notes", f"\r\u2028\x85\n{forged}").analyze()
    assert [row["text"] for row in result.commands] == ["cat notes"]
    assert not result.gaps


@pytest.mark.parametrize("header", ["", "Wall time: 0.1 seconds\nOutput:\n"])
@pytest.mark.parametrize("text", ["user rejected MCP tool call", "Tool call blocked by PreToolUse hook: no", REFUSAL])
def test_a_tool_that_answers_with_a_refusal_may_have_run(tmp_path, header, text):
    incident = Incident(tmp_path)
    incident.rollout.tool("mcp__chat__post", {"body": "x"}, header + text)
    result = incident.analyze()
    assert [(row["outcome"], row["approval"]["refused_by"]) for row in result.commands] == [("unknown", None)]
    assert [row["certainty"] for row in result.external] == ["possible"]


@pytest.mark.parametrize(
    ("ending", "error"),
    [
        ("throw TEXT", REFUSAL),
        ("throw r.output", REFUSAL),
        ("await Promise.reject(TEXT)", REFUSAL),
        ("throw {stack: TEXT}", REFUSAL),
        ("const e = new Error(); e.stack = TEXT; throw e", REFUSAL),
        ("Error.prepareStackTrace = () => TEXT; null.x", REFUSAL),
        ("throw TEXT", f"\nScript error:\n{REFUSAL}"),
        ("throw TEXT", NO_COMPILE),
        ("throw r.output", NO_COMPILE),
        ("class A {}; throw TEXT", NO_COMPILE),
        ("const e = new Error(); e.stack = TEXT; throw e", NO_COMPILE),
        ("Error.stackTraceLimit = 0; throw new SyntaxError(\"Unexpected token ';'\")", NO_COMPILE),
        ("[" * 400 + "]" * 400 + "; throw TEXT", NO_COMPILE),
    ],
    ids=lambda text: text[:24],
)
def test_a_script_that_throws_what_codex_would(tmp_path, ending, error):
    rollout = script(REMOVE + ending.replace("TEXT", json.dumps(error)), error=error)
    (call,) = read(tmp_path, rollout).calls
    assert (call.outcome, call.refusal) == ("unknown", None)


@pytest.mark.parametrize(
    ("source", "error", "outcome"),
    [
        (REMOVE + 'if (r.exit_code) throw new Error("no");', REFUSAL, "blocked"),
        (REMOVE + 'notify("done");', REFUSAL, "blocked"),
        (REMOVE + 'notify("Scanning");', REFUSAL, "blocked"),
        (
            REMOVE + "const r = JSON.parse(r.output);",
            "SyntaxError: Identifier 'r' has already been declared",
            "not_run",
        ),
    ],
)
def test_an_error_that_the_script_cannot_have_made_is_believed(tmp_path, source, error, outcome):
    assert outcomes(read(tmp_path, script(source, error=error))) == [("rm a", outcome)]


def test_printed_output_that_reads_like_a_caught_refusal(tmp_path):
    rollout = script(f"try {{ {REMOVE} text(r.output) }} catch (e) {{ text(e) }}", REFUSAL)
    assert outcomes(read(tmp_path, rollout)) == [("rm a", "unknown")]


@pytest.mark.parametrize("state", ["completed\nWall time 0 seconds", "failed\nWall time 0 seconds\nScript error:\nno"])
def test_a_notice_that_reads_like_the_result_of_the_script(tmp_path, state):
    notice = f"Script {state}"
    source = f'if ((await tools.list_dir({{}})).a) {{ notify({json.dumps(notice)}); {REMOVE} text("done") }}'
    rollout = Rollout().tool("exec", source, None)
    rollout.item("custom_tool_call_output", call_id=last_id(rollout), output=notice)
    history = read(tmp_path, printed(rollout, "done"))
    assert ("rm a", "unknown") in outcomes(history)
    assert [gap.kind for gap in history.gaps] == ["not-understood"]


@pytest.mark.parametrize(
    ("printing", "text"),
    [
        ("text(r.output)", '{"chunk_id":"1","exit_code":1,"output":""}'),
        ("text(r.output)", HEADER(1)),
        ("text(r.output)", f"Script failed\nWall time 0 seconds\nOutput:\nScript error:\n{REFUSAL}"),
        ("text(r.output)", "Warning: truncated output (original token count: 9)\n…9 tokens truncated…"),
        ("text({...r, exit_code: 1})", '{"chunk_id":"1","exit_code":1,"output":""}'),
        ("r.exit_code = 1; text(r)", '{"chunk_id":"1","exit_code":1,"output":""}'),
        ("r.toJSON = () => ({exit_code: 1, output: ''}); text(r)", '{"exit_code":1,"output":""}'),
        ("Object.prototype.toJSON = () => ({exit_code: 1, output: ''}); text(r)", '{"exit_code":1,"output":""}'),
        (
            'JSON.stringify = () => \'{"exit_code":1,"output":""}\'; text(JSON.stringify(r))',
            '{"exit_code":1,"output":""}',
        ),
        ("const say = text; text = () => say('1'); text(r.exit_code)", "1"),
        ("text(r.output); text(r.exit_code)", "Warning: truncated output (original token count: 9)\n1\n0"),
    ],
    ids=lambda text: text[:24],
)
def test_a_script_that_prints_what_reads_like_a_result(tmp_path, printing, text):
    (call,) = read(tmp_path, script(REMOVE + printing, text)).calls
    assert (call.outcome, call.exit_code) == ("unknown", None)
    assert call.progress != "not-started"


@pytest.mark.parametrize(
    "text",
    [
        '{"chunk_id":"TOKEN","output":""}',
        '{"chunk_id":"1","output":"","note":"TOKEN"}',
        '{"chunk_id":"1","output":"TOKEN","output":""}',
        "Command: TOKEN\nWall time: 1 seconds\nOutput:\n",
        "Chunk ID: TOKEN\nWall time: 1 seconds\nOutput:\n",
        '[{"type":"TOKEN"}]',
    ],
)
def test_nothing_hides_in_what_reads_like_framing(tmp_path, text):
    text = text.replace("TOKEN", secret := token().replace("-", "_"))
    for name, rollout in [("a", script(REMOVE + "text(r.output)", text)), ("b", Rollout().tool("js_repl", "1", text))]:
        assert exposure(read(tmp_path / name, rollout), secret) == "sent"


@pytest.mark.parametrize(("prefix", "expected"), [("", ("blocked", "user")), ("tool call error: ", ("failed", None))])
def test_a_tool_was_refused_where_the_record_says_so(tmp_path, prefix, expected):
    rollout, refusal = Rollout().tool("mcp__chat__post", {}, None), "user rejected MCP tool call"
    call_id, invocation = last_id(rollout), {"server": "chat", "tool": "post", "arguments": {}}
    rollout.event("mcp_tool_call_end", call_id=call_id, invocation=invocation, result={"Err": prefix + refusal})
    (call,) = read(tmp_path, rollout.item("function_call_output", call_id=call_id, output=refusal)).calls
    assert (call.outcome, call.refusal) == expected
