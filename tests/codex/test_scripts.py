import json

import pytest

from tests.codex.reading import exposure, gaps, outcomes, printed, ran, read
from tests.rollouts import Rollout


def script(source, rollout=None):
    return (rollout or Rollout()).tool("exec", source, None)


def result(output, **fields):
    return json.dumps({"chunk_id": "1", **fields, "output": output}, separators=(",", ":"))


def test_records_are_joined_to_the_calls_of_the_script(tmp_path):
    rollout = script(
        'const r = await tools.exec_command({cmd: "test -e a"});\n'
        'if (r.exit_code === 0) await tools.exec_command({cmd: "rm a"}); else await tools.exec_command({cmd: "rm b"});'
    )
    history = read(tmp_path, printed(ran(ran(rollout, "test -e a", exit_code=1), "rm b")))
    assert sorted(outcomes(history)) == [("rm a", "not_run"), ("rm b", "succeeded"), ("test -e a", "failed")]
    assert {(call.call_id, call.evidence[0].line) for call in history.calls} == {
        (rollout.records[3]["payload"]["call_id"], 4)
    }
    assert history.gaps == ()


def test_without_records_a_completed_script_shows_no_exit_code(tmp_path):
    rollout = printed(
        script('for (const f of ["a", "b"]) text((await tools.exec_command({cmd: `cat ${f}`})).output);'), "1", "2"
    )
    calls = read(tmp_path, rollout).calls
    assert [(c.text, c.outcome, c.progress, c.output.read()) for c in calls] == [
        ("cat a", "unknown", "finished", "1"),
        ("cat b", "unknown", "finished", "2"),
    ]


def test_errors_are_refusals_or_failures(tmp_path):
    refusal = 'Script error:\nexec_command failed: CreateProcess { message: "Rejected(\\"rejected by user\\")" }'
    rollout = printed(script('await tools.exec_command({cmd: "rm a"});'), refusal, state="failed")
    failure = "Script error:\nExit code: 1\nWall time: 1 seconds\nOutput:\nno"
    printed(script('await tools.shell_command({command: "rm b"});', rollout), failure, state="failed")
    assert outcomes(read(tmp_path, rollout)) == [("rm a", "blocked"), ("rm b", "failed")]


def test_a_record_supplies_a_command_that_cannot_be_computed(tmp_path):
    rollout = printed(ran(script("await tools.exec_command({cmd: `rm ${Math.random()}`});"), "rm 0.5"))
    (call,) = read(tmp_path, rollout).calls
    assert (call.text, call.text_known, call.outcome) == ("rm 0.5", True, "succeeded")


def test_a_long_command_belongs_to_the_script_that_started_it(tmp_path):
    rollout = printed(script('text(await tools.exec_command({cmd: "make"}));'), result("a", session_id=7))
    script('text(await tools.write_stdin({session_id: 7, chars: ""}));', rollout)
    history = read(tmp_path, printed(ran(rollout, "make", "ab", process_id="7"), result("b", exit_code=0)))
    (call,) = history.calls
    assert (call.evidence[0].line, call.outcome, call.output.read()) == (4, "succeeded", "ab")
    assert {passage.call for passage in history.passages if passage.role == "output"} == {call.key}


def test_a_running_cell_is_continued_by_wait(tmp_path):
    source = 'text(await tools.exec_command({cmd: "make"}));'
    rollout = Rollout().tool("exec", source, "Script running with cell ID 3\nWall time 10.0 seconds\nOutput:\n")
    printed(rollout.tool("wait", {"cell_id": "3"}, None), result("ok", exit_code=0))
    assert outcomes(read(tmp_path, rollout)) == [("make", "succeeded")]


def test_a_patch_takes_its_recorded_changes(tmp_path):
    rollout = script('await tools.apply_patch("*** Begin Patch\\n*** Delete File: a\\n*** End Patch");')
    rollout.event(
        "item_completed",
        item={"type": "FileChange", "id": "exec-1", "changes": {"/a": {"type": "delete", "content": "OLD"}}},
    )
    history = read(tmp_path, printed(rollout))
    assert [(call.kind, call.changes[0].content.read()) for call in history.calls] == [("patch", "OLD")]
    assert exposure(history, "OLD") == "stored"


def test_only_what_is_printed_is_sent_and_it_is_decoded(tmp_path):
    rollout = script('await tools.exec_command({cmd: "cat a"}); text([await tools.exec_command({cmd: "cat b"})]);')
    ran(ran(rollout, "cat a", "HIDDEN"), "cat b", "x\nSHOWN")
    history = read(tmp_path, printed(rollout, "[" + result("x\nSHOWN", exit_code=0) + "]"))
    assert (exposure(history, "HIDDEN"), exposure(history, "\nSHOWN")) == ("stored", "sent")


def test_one_printed_text_is_divided_among_its_calls(tmp_path):
    rollout = script(
        'const a = await tools.exec_command({cmd: "a"}), b = await tools.exec_command({cmd: "b"});'
        "text(a.output + b.output);"
    )
    history = read(tmp_path, printed(ran(ran(rollout, "a", "one\n"), "b", "two\n"), "one\ntwo\n"))
    owners = [(passage.call, passage.text.read()) for passage in history.passages if passage.role == "output"]
    assert owners == [(history.calls[0].key, "one\n"), (history.calls[1].key, "two\n")]


def test_the_middle_of_a_long_print_is_stored_but_not_sent(tmp_path):
    rollout = script('text((await tools.exec_command({cmd: "cat a"})).output);')
    text = "FIRST" + "é" * 500 + "MIDDLE" + "é" * 500 + "LAST"
    history = read(tmp_path, printed(rollout, text, metadata={"fallback_token_limit_override": 100}))
    assert [exposure(history, word) for word in ("FIRST", "MIDDLE", "LAST")] == ["sent", "stored", "sent"]


def test_a_script_that_is_not_understood_is_a_gap(tmp_path):
    history = read(tmp_path, printed(script("eval(load('x'))")))
    assert gaps(history) == [("not-understood", 4)]


def test_polls_with_an_unprinted_number_are_not_calls(tmp_path):
    source = """let r = await tools.exec_command({cmd: "make", yield_time_ms: Date.now() % 9});
    while (r.session_id) r = await tools.write_stdin({session_id: r.session_id, chars: ""});
    text(r.output);"""
    history = read(tmp_path, printed(script(source), "built"))
    (call,) = history.calls
    assert (call.text, call.text_known, history.gaps) == ("make", True, ())
    assert [passage.call for passage in history.passages if passage.role == "output"] == [call.key]


@pytest.mark.parametrize("recorded", [True, False])
def test_input_follows_the_process_that_its_script_started(tmp_path, recorded):
    rollout = script("""const r = await tools.exec_command({cmd: "bash", tty: true, workdir: "/srv"});
    if (r.session_id) await tools.write_stdin({session_id: r.session_id, chars: "rm a; exit\\n"});""")
    shell, typed = read(tmp_path, printed(ran(rollout, "bash", cwd="file:///srv") if recorded else rollout)).calls
    assert (typed.text_known, typed.progress) == (True, "may-have-started")
    assert (typed.follows, typed.cwd) == (shell.key, "/srv")


@pytest.mark.parametrize(("sandbox", "outcome"), [("danger-full-access", "blocked"), ("workspace-write", "unknown")])
def test_a_dropped_error_is_a_refusal_unless_a_sandbox_could_have_caused_it(tmp_path, sandbox, outcome):
    source = 'try { await tools.exec_command({cmd: "a"}); } catch { await tools.exec_command({cmd: "b"}); }'
    rollout = printed(ran(script(source, Rollout(sandbox=sandbox)), "b"))
    assert outcomes(read(tmp_path, rollout)) == [("a", outcome), ("b", "succeeded")]
