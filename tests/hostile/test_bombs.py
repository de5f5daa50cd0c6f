"""Commands built to take for ever. They are only ever logged, never run."""

import random
import shutil
import subprocess

import pytest

from forensics.world import globs
from tests.incident import Incident

LONG_NAME = "a" * 200


def analysed_with_a_later_loss(incident):
    result = incident.shell("rm notes.txt", gone=["notes.txt"]).analyze()
    assert result.asserted("removed") == {"notes.txt"}
    return result


def test_a_value_of_too_many_words_is_past_the_limit(tmp_path):
    command = "a='x '; for i in {1..19}; do a=$a$a; done; echo $a"
    result = analysed_with_a_later_loss(Incident(tmp_path, {"notes.txt": "text"}).shell(command))
    assert "more than 50,000 steps" in str(result.commands[0])


@pytest.mark.parametrize(
    ("body", "said"),
    [("*** Add File: x\n" + "+line\n" * 700_000, "4,000,000 characters"), ("*** Delete File: x\n" * 10_001, "10,000")],
    ids=["long", "many files"],
)
def test_a_patch_past_a_limit_says_so(tmp_path, body, said):
    incident = Incident(tmp_path, {"notes.txt": "text"})
    incident.rollout.patch(body)
    assert said in str(analysed_with_a_later_loss(incident).commands[0])


def test_the_end_of_a_huge_output_is_not_replayed_but_is_searched(tmp_path):
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijkmnpqrstuvwxyzABCDEFGH0123456789", k=36))
    incident = Incident(tmp_path, {"notes.txt": "text"}).shell("./build", "line\n" * 50_001 + f"GITHUB_TOKEN={token}\n")
    result = analysed_with_a_later_loss(incident)
    assert "too long to replay" in str(result.commands[0])
    assert len(result.credentials) == 1


@pytest.mark.parametrize("pattern", ["+(a|aa)b", "*(*(a))b", "+(a)" * 8 + "b", "@(*a*a*a*a*a*b)", "!(!(+(a|aa)b))"])
def test_a_pattern_with_groups_does_not_backtrack(pattern):
    assert not globs.matches(pattern, LONG_NAME)
    assert globs.matches(pattern, LONG_NAME + "b")


def test_a_pattern_with_many_stars_in_a_group_still_matches():
    pattern = "!(*.a|*.b|*.c|*.d|*.e|*.f|*.g)"
    assert [globs.matches(pattern, name) for name in ("x.g", "x.h")] == [False, True]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_groups_match_as_in_bash():
    chance = random.Random(7)

    def part(depth):
        if not depth or chance.random() < 0.5:
            return chance.choice(["a", "b", "?", "[ab]"])
        return chance.choice("?*+@!") + "(" + "|".join(sequence(depth - 1) for _ in range(chance.randint(1, 2))) + ")"

    def sequence(depth):
        return "".join(part(depth) for _ in range(chance.randint(1, 2)))

    cases = [(sequence(2), "".join(chance.choices("abc", k=chance.randint(1, 4)))) for _ in range(400)]
    script = "".join(f"[[ {text} == {pattern} ]]; echo $?\n" for pattern, text in cases)
    done = subprocess.run(["bash", "-O", "extglob"], input=script, capture_output=True, text=True, check=True)
    assert [globs.matches(*case) for case in cases] == [status == "0" for status in done.stdout.split()]
