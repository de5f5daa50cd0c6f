import random
import subprocess

import pytest

from parsers.git.ignore import IgnoreRules, wildmatch
from tests.git.machine import GIT


@pytest.mark.parametrize(
    ("pattern", "path", "with_pathname", "without"),
    [
        ("*.py", "a.py", True, True),
        ("*.py", "src/a.py", False, True),
        ("a?b", "a/b", False, True),
        ("a[!x]b", "a/b", False, True),
        ("**/a", "a", True, False),
        ("a/**/b", "a/x/y/b", True, True),
        ("a/**", "a/x/y", True, True),
        ("a/**", "a", False, False),
        ("a**b", "a/b", False, True),
        ("[]-a]", "^", True, True),
        ("[[:digit:]x]", "7", True, True),
        ("[[:nope:]]", "n", False, False),
        ("[a", "[a", False, False),
        (r"\*", "*", True, True),
        (r"\*", "a", False, False),
        ("a\\", "a\\", False, False),
        ("?", "é", False, False),
        ("*", "line\nbreak", True, True),
    ],
)
def test_wildmatch(pattern, path, with_pathname, without):
    assert (wildmatch(pattern, path), wildmatch(pattern, path, pathname=False)) == (with_pathname, without)


def test_patterns_that_would_backtrack_for_ever():
    assert not wildmatch("*a" * 60 + "*b", "a" * 250)
    assert not wildmatch("*a" * 60 + "*b", "a/" * 250, pathname=False)
    assert not wildmatch("**/*a*/" * 60 + "b", "aaa/" * 250 + "c")


def test_the_last_rule_decides_in_a_file_saved_on_windows():
    rules = IgnoreRules.parse("\ufeff*.log\r\n\r\n# note\r\n!keep.log  \r\nbuild/\r\n/top\r\n")
    asked = [("x/a.log", False), ("keep.log", False), ("build", False), ("x/build", True), ("x/top", False)]
    assert [rules.verdict(*each) for each in asked] == [True, False, None, True, None]


def test_random_rules_agree_with_git(machine):
    rng = random.Random(7)
    names = ["a", "b", "ab", "a.b", "ba", "é", "a b", "#a", "!a", "[a]", "-", "A1"]
    parts = ["a", "b", "a", "b", ".", "*", "*", "?", "/", "/", "/**/", "/**", "é", " ", "\\ ", "\\#", "\\!", "\\["]
    parts += ["[ab]", "[!a]", "[^b]", "[a-c]", "[c-a]", "[]a]", "[a-]", "[[:upper:]]", "[\\]]", "[", "]", "?**", "#"]
    machine.git("init")
    expected = {}
    for case in range(300):
        lines = [
            rng.choice(["", "", "!"])
            + rng.choice(["", "", "**/", "*"])
            + "".join(rng.choices(parts, k=rng.randint(1, 3)))
            for _ in range(6)
        ]
        machine.write({f"{case}/.gitignore": "\n".join(lines)})
        rules = IgnoreRules.parse("\n".join(lines))
        for top in rng.sample(names, 4):
            steps, verdict = [top, *rng.choices(names, k=rng.randint(0, 3))], None
            (machine.project / str(case)).joinpath(*steps[:-1]).mkdir(parents=True, exist_ok=True)
            for depth in range(1, len(steps) + 1):
                verdict = verdict or rules.verdict("/".join(steps[:depth]), depth < len(steps))
                expected["/".join([str(case), *steps[:depth]])] = verdict
    command = [GIT, "-c", "core.ignoreCase=false", "check-ignore", "--stdin", "-z", "--verbose", "--non-matching"]
    answer = subprocess.run(command, cwd=machine.project, input="\0".join(expected).encode(), capture_output=True)
    fields = answer.stdout.decode().split("\0")
    actual = {path: rule[0] != "!" if rule else None for rule, path in zip(fields[2::4], fields[3::4], strict=True)}
    assert set(actual.values()) == {True, False, None}
    assert expected == actual
