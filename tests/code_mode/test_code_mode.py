"""Scripts, with what they printed, against the calls that must be reported."""

import json

import pytest

from parsers.codex.code_mode import CodeMode, Evaluation, NestedCall, RecordedResult
from parsers.records import Progress

RUN = "const run = cmd => tools.exec_command({cmd});\n"
REFUSED = 'exec_command failed: CreateProcess { message: "Rejected(\\"rejected by user\\")" }'
MARKS = {Progress.FINISHED: "", Progress.STARTED: "~", Progress.MAY_HAVE_STARTED: "?", Progress.NOT_STARTED: "!"}


def calls(script, printed=(), error=None, finished=True, recorded=()):
    return CodeMode().evaluate(RUN + script, printed, error, finished, recorded).calls


def brief(found):
    """`!` did not start, `?` may have started, `~` was last seen running."""
    return [MARKS[call.progress] + call.arguments.get("cmd", call.tool) for call in found]


def results(found):
    return [(call.exit_code, call.output) for call in found]


def result(output, **fields):
    return json.dumps({"chunk_id": "a1", "wall_time_seconds": 0.5, **fields, "output": output})


def record(command, output="", exit_code=0):
    return RecordedResult("exec_command", command, output, exit_code)


def test_a_completed_script_does_not_give_an_exit_code():
    script = 'const r = await tools.exec_command({cmd: "ls", "workdir": "/w"}); text(r.output);'
    expected = NestedCall("exec_command", {"cmd": "ls", "workdir": "/w"}, True, Progress.FINISHED, None, "a\n", True)
    assert CodeMode().evaluate(script, ["a\n"], None, True) == Evaluation((expected,), None)


@pytest.mark.parametrize(
    ("printing", "printed", "expected"),
    [
        ("text(r)", [result("a\n", exit_code=2)], (2, "a\n", True)),
        ("text(JSON.stringify(r, null, 2))", [result("a\n", exit_code=0)], (0, "a\n", True)),
        ("text({name: 'x', ...r})", [result("a", exit_code=1, name="x")], (1, "a", True)),
        ("text({code: r.exit_code, out: r.output})", ['{"code":3,"out":"a"}'], (3, "a", True)),
        ("text(`exit=${r.exit_code}\\n${r.output}`)", ["exit=1\na\nb\n"], (1, "a\nb\n", True)),
        ("text(`x: ${JSON.stringify(r)}`)", ["x: " + result("a", exit_code=0)], (0, "a", True)),
        ("text(r.output); text(r.exit_code)", ["a", "4"], (4, "a", True)),
        ("text(r.output.trim())", ["a"], (None, "a", False)),
        ("text(r.output.slice(0, 3))", ["abc"], (None, "abc", False)),
        ("text(r.output.slice(0, 300))", ["abc"], (None, "abc", True)),
        ("text(r.output.length)", ["3"], (None, None, False)),
        ("text(r.output || '(none)')", ["a"], (None, "a", True)),
        ("text(r?.output ?? r)", ["a"], (None, "a", True)),
        ("text(typeof r === 'string' ? r : r.output)", ["a"], (None, "a", True)),
        ("text(r.exit_code === 0 ? 'ok' : 'bad')", ["ok"], (0, None, False)),
        ("text(`${r.exit_code ?? 'running'}: ${r.output}`)", ["1: a: b"], (1, "a: b", True)),
        ("text(r.output); if (r.session_id) text(`id ${r.session_id}`)", ["a"], (None, "a", True)),
        (
            "text(r.output)",
            ["Warning: truncated output (original token count: 9)\n\na…5 tokens truncated…b"],
            (None, "a…5 tokens truncated…b", False),
        ),
    ],
)
def test_results_are_recovered_from_prints(printing, printed, expected):
    (call,) = calls(f'const r = await run("x"); {printing}', printed)
    assert (call.progress, call.exit_code, call.output, call.output_whole) == (Progress.FINISHED, *expected)


def test_outputs_that_cannot_be_told_apart_are_not_attributed():
    found = calls('const a = await run("a"), b = await run("b"); text(a.output + "\\n" + b.output)', ["1\n2\n3"])
    assert results(found) == [(None, None), (None, None)]


def test_concurrent_prints_are_attributed_only_by_their_markers():
    script = 'await Promise.all(["a", "b"].map(async c => { const r = await run(c); text(%s); }))'
    assert results(calls(script % "r.output", ["2", "1"])) == [(None, None), (None, None)]
    assert results(calls(script % "`${c}: ${r.output}`", ["b: 2", "a: 1"])) == [(None, "1"), (None, "2")]


def test_a_process_that_is_still_running():
    (call,) = calls('text(await run("serve"))', [result("up", session_id=7)])
    assert (call.progress, call.process_id, call.exit_code) == (Progress.STARTED, 7, None)


def test_polling_follows_the_printed_results():
    script = """let r = await run("make"); text(r);
    while (r.session_id) { r = await tools.write_stdin({session_id: r.session_id, chars: ""}); text(r); }"""
    found = calls(script, [result("a", session_id=7), result("b", session_id=7), result("c", exit_code=2)])
    assert results(found) == [(None, "a"), (None, "b"), (2, "c")]
    assert found[2].arguments == {"session_id": 7, "chars": ""}


BRANCH = 'const r = await run("test"); if (r.exit_code === 0) { await run("a"); %s } else { await run("b"); %s }'
EACH = 'for (const c of ["a", "b", "c"]) '


@pytest.mark.parametrize(
    ("script", "printed", "expected"),
    [
        ('function unused() { run("a"); } // run("b")\ntext("run(1)")', ["run(1)"], []),
        ('if (false) await run("a"); else await run("b")', [], ["!a", "b"]),
        (BRANCH % ("", ""), [], ["test", "?a", "?b"]),
        (BRANCH % ('text("yes")', 'text("no")'), ["no"], ["test", "!a", "b"]),
        (BRANCH % ("", 'text("no")'), [], ["test", "!b", "a"]),
        (BRANCH % ("", "") + "text(r.exit_code)", ["1"], ["test", "!a", "b"]),
        ('if ((await run("a")).exit_code) { text("stop"); exit(); } await run("b")', ["stop"], ["a", "!b"]),
        ('if ((await run("a")).exit_code) throw new Error("x"); await run("b")', [], ["a", "b"]),
        (EACH + 'if (c !== "b") await run(c)', [], ["a", "c"]),
        (EACH + "{ const r = await run(c); text(r.output); if (r.exit_code) break; }", ["", ""], ["a", "b"]),
        (
            'const r = await run("ls"); text(r.output);'
            'for (const f of r.output.trim().split("\\n")) await run(`rm ${f}`)',
            ["a\nb\n"],
            ["ls", "rm a", "rm b"],
        ),
        (
            'const dir = (await run("pwd")).output.trim(); await run(`rm ${dir}/x`); text(dir)',
            ["/w"],
            ["pwd", "rm /w/x"],
        ),
        ('for (const f of (await run("ls")).output.split("\\n")) await run(`rm ${f}`)', [], ["ls", "?rm ${f}"]),
        ('try { await run("a"); } catch { await run("b"); }', [], ["?a", "?b"]),
        ('try { await run("a"); text("ok"); } catch { await run("b"); }', ["ok"], ["a", "!b"]),
        ('try { await run("a"); text("ok"); } catch (e) { text(String(e)); await run("b"); }', [REFUSED], ["!a", "b"]),
        ('try { text((await run("a")).output); } catch (e) { text(`E: ${e.message ?? e}`); }', ["fine"], ["a"]),
        ('run("a"); ["b"].forEach(async c => { await run(c); })', [], ["?a", "?b"]),
        ('async function main() { await run("a"); await run("b"); } await main()', [], ["a", "b"]),
        ('await run("a").then(() => run("b")).then(r => text(r.output))', ["x"], ["a", "b"]),
        (
            'const {exec_command: go} = tools; await go({cmd: "a"}); await tools["exec_command"]({cmd: "b"})',
            [],
            ["a", "b"],
        ),
        ('await run("a"); await run("a")', [], ["a", "a"]),
    ],
)
def test_which_calls_ran(script, printed, expected):
    assert brief(calls(script, printed)) == expected


@pytest.mark.parametrize(
    ("script", "printed", "error", "expected"),
    [
        ('await run("a"); throw new Error("x"); await run("b")', [], "Error: x\n    at exec_main.mjs:2:7", ["a", "!b"]),
        (EACH + "text((await run(c)).output)", [""], REFUSED, ["a", "!b", "!c"]),
        (EACH + "await run(c)", [], REFUSED, ["?a", "?b", "!c"]),
        (EACH + "await run(c)", [], 'exec_command failed for `/bin/bash -lc b`: Rejected("no")', ["a", "!b", "!c"]),
        (
            'await Promise.all(["a", "b"].map(run))',
            [],
            'exec_command failed for `/bin/bash -lc b`: Rejected("no")',
            ["?a", "!b"],
        ),
        (
            'const r = await run("a");\nJSON.parse(r.output);\nawait run("b");\nJSON.parse(r.output)',
            [],
            "SyntaxError: not valid JSON\n    at exec_main.mjs:3:6",
            ["a", "!b"],
        ),
        (
            'await run("a");\nconsole.log(1);\nawait run("b")',
            [],
            "ReferenceError: console is not defined\n    at exec_main.mjs:3:1",
            ["a", "!b"],
        ),
        (
            'const r = await run("a");\nr.stdout.trim();\nawait run("b")',
            [],
            "TypeError: Cannot read\n    at exec_main.mjs:3:1",
            ["a", "!b"],
        ),
        (
            'const r = await run("a"); if (r.exit_code) throw new Error(`bad: ${r.output}`); await run("b")',
            [],
            "Error: bad: x",
            ["a", "!b"],
        ),
        ('await run("a"); await run("b")', [], "RangeError: out of memory", ["?a", "?b"]),
    ],
)
def test_where_a_failed_script_stopped(script, printed, error, expected):
    assert brief(calls(script, printed, error)) == expected


def test_a_refusal_is_given_to_the_call_that_threw():
    script = 'await run("a"); await tools.apply_patch("*** Begin Patch")'
    command, patch = calls(script, [], "patch rejected by user")
    assert (command.progress, command.error) == (Progress.FINISHED, None)
    assert patch == NestedCall(
        "apply_patch", "*** Begin Patch", True, Progress.NOT_STARTED, error="patch rejected by user"
    )


def test_shell_command_returns_framed_text_and_throws_on_failure():
    script = 'text(await tools.shell_command({command: "a"})); text(await tools.shell_command({command: "b"}))'
    framed = "Exit code: {}\nWall time: 1 seconds\nOutput:\n{}"
    assert results(calls(script, [framed.format(0, "x")], framed.format(1, "y"))) == [(0, "x"), (1, "y")]


def test_all_settled_with_one_refusal():
    script = """const all = await Promise.allSettled([..."abcdefgh"].map(run));
    for (const r of all) text(r.status === "fulfilled" ? r.value : `failed: ${r.reason}`);"""
    printed = [result("", exit_code=0)] * 8
    printed[2] = f"failed: {REFUSED}"
    assert brief(calls(script, printed)) == ["a", "b", "!c", *"defgh"]


def test_too_many_branches_still_give_the_unconditional_calls():
    script = (
        'let bad = 0; for (let i = 0; i < 20; i++) if ((await run("t" + i)).exit_code) bad++; if (bad) await run("x")'
    )
    assert brief(calls(script)) == [*(f"t{index}" for index in range(20)), "?x"]


def test_a_script_without_an_ending():
    script = EACH + "text((await run(c)).output)"
    assert brief(calls(script, ["1"], finished=False)) == ["a", "~b", "?c"]
    assert brief(calls(script, None, finished=False)) == ["?a", "?b", "?c"]


def test_records_decide_branches_and_loops():
    assert brief(calls(BRANCH % ("", ""), recorded=[record("b"), record("test", exit_code=1)])) == ["test", "!a", "b"]
    loop = 'for (const f of (await run("ls")).output.trim().split("\\n")) await run(`rm ${f}`)'
    assert brief(calls(loop, recorded=[record("ls", "a\n"), record("rm a")])) == ["ls", "rm a"]


def test_a_caught_refusal_leaves_no_record():
    first, second = calls('try { await run("a"); } catch { await run("b"); }', recorded=[record("b")])
    assert (first.error, first.exit_code, second.exit_code) == ("", None, 0)


def test_a_record_may_hold_more_than_the_script_was_given():
    found = calls('text(await run("a"))', [result("1", session_id=7)], recorded=[record("a", "12", 3)])
    assert [(call.exit_code, call.output, call.process_id) for call in found] == [(3, "12", 7)]


def test_values_are_stored_between_scripts():
    session = CodeMode()
    session.evaluate(
        RUN + 'const r = await run("pwd"); store("at", {dir: r.output}); text(r.output)', ["/w"], None, True
    )
    later = session.evaluate(RUN + 'await run(`rm ${load("at").dir} ${load("lost")}`)', [], None, True)
    assert brief(later.calls) == ['rm /w ${load("lost")}']
    assert not later.calls[0].arguments_known
    assert later.problem == "The script computes an argument from a value that the log does not hold."


def test_unexplained_prints_are_not_attributed():
    evaluation = CodeMode().evaluate(RUN + 'text((await run("a")).output)', ["x", "y"], None, True)
    assert (brief(evaluation.calls), results(evaluation.calls)) == (["a"], [(None, None)])
    assert evaluation.problem == "The script printed something that its text does not explain."


@pytest.mark.parametrize("obstacle", ["class A {}", "while (true) {}", "const = ;"])
def test_no_call_site_is_lost(obstacle):
    script = f"{obstacle}\nawait tools.exec_command({{cmd: `rm ${{dir}}`}});\nawait tools.apply_patch(patch);"
    evaluation = CodeMode().evaluate(script, [], None, True)
    assert evaluation.problem
    assert evaluation.calls == (
        NestedCall("exec_command", {"cmd": "rm ${dir}"}, False, Progress.MAY_HAVE_STARTED),
        NestedCall("apply_patch", "${patch}", False, Progress.MAY_HAVE_STARTED),
    )


def test_a_script_that_did_not_compile_ran_nothing():
    script = 'await tools.exec_command({cmd: "a"}); text(;'
    assert brief(CodeMode().evaluate(script, [], "SyntaxError: Unexpected token ';'", True).calls) == ["!a"]
