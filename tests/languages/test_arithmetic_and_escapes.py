import os
import random
import shutil
import subprocess
import sys

import pytest

from parsers.languages.errors import LimitError, ParseError
from parsers.languages.shell.arithmetic import evaluate
from parsers.languages.shell.escapes import unescape


def run_bash(script):
    if sys.platform != "linux" or not shutil.which("bash"):
        pytest.skip("needs a recent bash")
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
    output = subprocess.run(["bash"], input=script.encode(), capture_output=True, env=environment).stdout
    return output.decode(errors="surrogateescape")


def calculate(expression, variables):
    return evaluate(expression, lambda name: variables.get(name, ""), variables.__setitem__, unknown="?")


def random_expression(rng, depth):
    if not depth:
        return rng.choice(
            ["0", "1", "7", "017", "0xfF", "36#Z", "64#_A", "9223372036854775807", "a", "b", "c", "a++", "--b", "unset"]
        )
    left, middle, right = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    binary = rng.choice("+ - * / % << >> < <= > >= == != & ^ | && || ,".split(" "))  # noqa: SIM905
    assignment = rng.choice(["=", "+=", "*=", "<<=", "^="])
    return rng.choice(
        [f"{left} {binary} {right}"] * 4
        + [f"({left})", f"{rng.choice('-+!~')} {left}", f"{left} ? {middle} : {right}", f"(a {assignment} {left})"]
        + [f"{left} ** 3"]
    )


def test_arithmetic_agrees_with_bash():
    rng = random.Random(1)
    expressions = [random_expression(rng, 4) for _ in range(1500)] + ["", "1--2", "1 ++ 2", "2**3**2", "-7/2", "-7%2"]
    script = "".join(f'a=3 b=-5 c=a+1\nlet "r = ({e or 0})" 1 && echo $r $a $b || echo error\n' for e in expressions)
    for expression, expected in zip(expressions, run_bash(script).splitlines(), strict=True):
        variables = {"a": "3", "b": "-5", "c": "a+1"}
        try:
            result = f"{calculate(expression, variables)} {variables['a']} {variables['b']}"
        except ParseError:
            result = "error"
        assert result == expected, expression


def test_an_element_is_named_with_its_index_worked_out():
    variables = {"i": "1", "a[2]": "5"}
    assert calculate("a[i + 1] += 2", variables) == 7
    assert variables == {"i": "1", "a[2]": "7"}


@pytest.mark.parametrize(
    ("expression", "result", "n"),
    [
        ("u + 1", None, "1"),
        ("n = u", None, "?"),
        ("u && n++", None, "?"),
        ("u ? 1 / 0 : 2", None, "1"),
        ("0 && (n = u)", 0, "1"),
        ("n += 2\ud800\ud801", None, "?"),
        ("1 \ud800 2", None, "1"),
        ("a[u]", None, "1"),
    ],
)
def test_what_is_unknown_spreads_no_further_than_it_must(expression, result, n):
    variables = {"u": None, "n": "1"}
    assert (calculate(expression, variables), variables["n"]) == (result, n)


@pytest.mark.parametrize("expression", ["1 +", "(1", "1 2", "08", "1#0", "1.5", "1 / 0", "2 ** -1", "1 = 2", "é", "²"])
def test_invalid_arithmetic(expression):
    with pytest.raises(ParseError, match="invalid arithmetic"):
        calculate(expression, {})


@pytest.mark.parametrize("expression", ["(" * 999, "!" * 999, "a[" * 999, "2**" * 999, "1+" * 9999, "loop", "v0"])
def test_arithmetic_is_bounded(expression):
    doubling = {f"v{level}": f"v{level + 1} + v{level + 1}" for level in range(18)}
    with pytest.raises(LimitError):
        calculate(expression, {"loop": "loop", **doubling})


@pytest.mark.parametrize(
    ("style", "command"), [("ansi-c", "printf %s $'{}'"), ("echo", "echo -ne '{}'"), ("printf", "printf '{}'")]
)
def test_escapes_agree_with_bash(style, command):
    rng = random.Random(1)
    pieces = r"\n \e \\ \" \? \q \0 \101 \0101 \8 \x41 \xg \xc3\xa9 \xff \u00e9z \U0001F389 \uz \cA z é".split()  # noqa: SIM905
    texts = ["".join(rng.choices(pieces, k=3)) for _ in range(300)]
    output = run_bash("".join(f"{command.format(text)}; printf '<end>'\n" for text in texts))
    assert [unescape(text, style) for text in texts] == output.split("<end>")[:-1]


def test_a_byte_before_a_broken_escape():
    assert unescape(r"\x2e\xn", "ansi-c") == r".\xn"


def test_an_escape_cannot_forge_a_surrogate():
    assert unescape(r"\ud800\UFFFFFFFF", "ansi-c") == "\ufffd\ufffd"
