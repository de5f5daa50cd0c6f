"""Where everything is known, the evaluator must give the answers of real Node."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from parsers.languages.javascript import UNDEFINED, Host, evaluate, stringify

NODE = shutil.which("node")
pytestmark = pytest.mark.skipif(NODE is None, reason="node is not installed")

RUNNER = """
const AsyncFunction = (async () => {}).constructor;
(async () => {
  const results = [];
  for (const snippet of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
    const lines = [];
    await new AsyncFunction("out", snippet)((...values) => { lines.push(JSON.stringify(values)); });
    results.push(lines);
  }
  console.log(JSON.stringify(results));
})();
"""


class Printer(Host):
    def __init__(self):
        self.lines = []

    def lookup(self, name):
        return self.out if name == "out" else None

    def out(self, run, *values):
        self.lines.append(stringify(run, list(values)))
        return UNDEFINED


def differences(snippets):
    node = subprocess.run(
        [NODE, "-e", RUNNER], input=json.dumps(snippets), capture_output=True, encoding="utf-8", check=True
    )
    for snippet, expected in zip(snippets, json.loads(node.stdout), strict=True):
        host = Printer()
        result = evaluate(snippet, host)
        if host.lines != expected or result.problems or result.thrown:
            yield snippet, expected, host.lines, result.problems


def test_snippets():
    snippets = Path(__file__).with_name("snippets.txt").read_text(encoding="utf-8").splitlines()
    assert list(differences(snippets)) == []


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(["0", "1", "-2", "2.5", '""', '"3"', '"a b"', "true", "null", "undefined", "[]", '[1, "x"]'])
    a, b, c = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    operator = rng.choice(["+", "-", "*", "%", "<", ">=", "==", "!=", "===", "&&", "||", "??", "|"])
    method = rng.choice(["slice", "substring", "substr", "indexOf", "split", "replace", "startsWith", "at", "padEnd"])
    forms = [f"({a} {operator} {b})", f"({a} ? {b} : {c})", f"`${{{a}}}-${{{b}}}`", f"(!{a})", f"[{a}, {b}].join({c})"]
    return rng.choice([*forms, forms[0], f"String({a}).{method}({b}, {c})"])


def test_random_expressions():
    rng = random.Random(1)
    assert list(differences([f"out({random_expression(rng, 3)})" for _ in range(1500)])) == []
