"""What the evaluator says where it cannot know, and where it must stop."""

import random
from pathlib import Path

import pytest

from parsers.languages.javascript import UNDEFINED, Exit, Host, HostObject, Reach, Unknown, evaluate, origins_of


class Recorder(Host):
    """Offers `u` (unknown), `s` (an unknown string), `act(value)`, `risky()`, `quit()` and the module `tool`."""

    def __init__(self):
        self.values, self.acts = [], []

    def lookup(self, name):
        return {
            "u": Unknown(frozenset({"u"})),
            "s": Unknown(frozenset({"s"}), "string"),
            "act": self.act,
            "risky": lambda run, *_: run.may_throw(Unknown()),
            "quit": self.quit,
        }.get(name)

    def module(self, run, name):
        return HostObject({"act": self.act}) if name == "tool" else super().module(run, name)

    def act(self, run, value=UNDEFINED, *_):
        self.values.append(value)
        text = run.text(value)
        mark = {Reach.CERTAIN: "", Reach.POSSIBLE: "?", Reach.NEVER: "!"}[run.reach]
        self.acts.append(mark + (text if isinstance(text, str) else text.describe()))
        return UNDEFINED

    def quit(self, run, *_):
        raise Exit


@pytest.mark.parametrize(
    ("script", "acts"),
    [
        ('act(`rm ${u.dir}/a` + "b")', ["rm ${u.dir}/ab"]),
        ('act(["rm", s, "x"].join(" "))', ["rm ${s} x"]),
        ("act(`\n rm ${s} x\n`.trim())", ["rm ${s} x"]),
        ('if (u) act("a"); else act("b"); act("c")', ["?a", "?b", "c"]),
        ('let x = "a", y = "k"; if (u) { x = "b"; y = "k"; } act(x); act(y)', ["${x}", "k"]),
        ('let x = "a"; if (u) x = "b"; else act(x)', ["?a"]),
        ('function f() { if (u) return; act("a"); } f(); act("b")', ["?a", "b"]),
        ('let x = "a"; function f() { if (u) return; x = "b"; } f(); act(x)', ["${x}"]),
        ('if (u) throw 1; act("a")', ["?a"]),
        ('if (u) quit(); act("a")', ["?a"]),
        ('try { quit(); } finally { act("a"); }', []),
        ('for (const x of ["a", "b"]) { if (u) continue; act(x); } act("c")', ["?a", "?b", "c"]),
        ('for (const x of ["a", "b"]) { act(x); if (u) break; } act("c")', ["a", "?b", "c"]),
        ('for (const x of u) act("rm " + x); act("c")', ["?rm ${x}", "c"]),
        ('for (let i = 0; i < u; i++) act("f" + i)', ["?f0", "?f${i}"]),
        ('u.split("\\n").filter(Boolean).forEach(x => act("rm " + x))', ["?rm ${x}"]),
        (
            'const all = ["a"]; if (u) all.push("b"); all.forEach(x => act(x)); act(all.length)',
            ["a", "?b", "${all.length}"],
        ),
        ('["a", "b"].filter(x => u.has(x)).map(x => act(x))', ["?a", "?b"]),
        (
            'try { act("a"); risky(); act("b"); } catch { act("c"); } finally { act("d"); } act("e")',
            ["a", "?b", "?c", "d", "e"],
        ),
        ('try { act("a"); } catch { act("b"); }', ["a"]),
        ('(async () => risky())().then(() => act("a"), () => act("b"))', ["?a", "?b"]),
        ('(u ? () => act("a") : () => act("b"))()', ["?a", "?b"]),
        ('({x() { act("a"); }})[s]()', ["?a"]),
        ('switch (u) { case 1: act("a"); break; default: act("b"); } act("c")', ["?a", "?b", "c"]),
        ('act({a: "x", ...u}.a); act({...u, a: "x"}.a)', ['${{a: "x", ...u}.a}', "x"]),
        ('act(/(?<=a)b/.test("ab"))', ['${/(?<=a)b/.test("ab")}']),
        ('act(/(a+)+$/.test("a".repeat(5000) + "b"))', ["false"]),
        ('function never() { act("a"); } // act("b")\n"act(1)"', []),
        ('require("tool").act("a"); (await import("tool")).act("b")', ["a", "b"]),
        ('import t, {act as b} from "tool"; import * as n from "tool"; t.act(1); b(2); n.act(3)', ["1", "2", "3"]),
    ],
)
def test_acts(script, acts):
    host = Recorder()
    assert evaluate(script, host).problems == ()
    assert host.acts == acts


@pytest.mark.parametrize(
    "expression",
    ["u.a[0].b()", "`${u}`.slice(1)", "JSON.stringify({a: [u]})", "JSON.parse(u).x", "[u].join()", "u * 2", "[...u]"],
)
def test_origins_survive(expression):
    host = Recorder()
    evaluate(f"act({expression})", host)
    assert origins_of(*host.values) == {"u"}


def test_unreached_code_is_shown_on_request_and_changes_nothing():
    host = Recorder()
    host.visits_unreached = True
    result = evaluate('let x = "a"; if (false) { x = "b"; act(x); } act(x); throw 7; act("c")', host)
    assert host.acts == ["!b", "a", "!c"]
    assert result.thrown.value == 7


def test_what_is_not_modelled_is_stated_and_evaluation_goes_on():
    host = Recorder()
    result = evaluate('require("other").go(); mystery(); act("a")', host)
    assert result.problems == ("loads the module other, which is not modelled", "uses mystery, which is not modelled")
    assert (result.stopped, host.acts) == (False, ["a"])


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("while (true) {}", "steps"),
        ("for (;;) try { throw 1 } catch {}", "steps"),
        ("function f() { f(); } f()", "nest"),
        ('let x = "x".repeat(9e6); for (;;) x += x', "builds a value"),
        ("let x = s; for (;;) x += x", "steps"),
        ('"x".repeat(1e12)', "builds a value"),
        ("Array(1e9).fill(0)", "builds a value"),
        ("const a = []; a.push(a); JSON.stringify(a)", "builds a value"),
        ("let a = []; for (let i = 0; i < 60; i++) a = [a, a]; `${a}`", "steps|builds a value"),
        ("(" * 5000 + "1" + ")" * 5000, "nested"),
        ("1;" * 3_000_000, "longer"),
        ("const = ;", "not valid"),
        ("class A {}", "class declaration on line 1"),
    ],
    ids=lambda value: value[:30],
)
def test_limits_end_in_a_stated_problem(script, problem):
    result = evaluate(script, Recorder(), steps=30_000)
    assert result.stopped
    assert any(words in result.problems[-1] for words in problem.split("|"))


def test_mangled_scripts_never_raise():
    rng = random.Random(2)
    snippets = Path(__file__).with_name("snippets.txt").read_text(encoding="utf-8").splitlines()
    fillers = ["u", "s", "null", "[]", "{}", "NaN", "-1", "1e99", "act", "[...u]", "/a/g", "new Set(u)", "`${s}a`"]
    evaluated = 0
    for _ in range(1000):
        script = rng.choice(snippets).replace("out(", "act(")
        for _ in range(3):
            script = script.replace(rng.choice(["1", "2", "3", '"a"', '"b"', "[]", "null"]), rng.choice(fillers), 2)
        evaluated += not evaluate(script, Recorder(), steps=3000).stopped
    assert evaluated > 500
