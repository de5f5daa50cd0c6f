"""Commands built to take for ever. They are only ever logged, never run."""

import gzip
import json
import random
import shutil
import subprocess
import tarfile

import pytest

import forensics
from forensics.credentials import inventory
from forensics.replay import limits
from forensics.world import globs
from parsers.codex.code_mode import budget, session
from parsers.snapshots import compression
from tests.incident import Incident, Result
from tests.rollouts import Rollout

LONG_NAME = "a" * 200
TOKEN = "ghp_" + "".join(random.Random(1).choices("abcdefghijkmnpqrstuvwxyzABCDEFGH0123456789", k=36))
ENDLESS = "node -e 'let i = 0; for (;;) i++'"
NOTES = {"notes.txt": "text"}


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(limits, "MOST_STEPS", 2_000)
    monkeypatch.setattr(limits, "RESERVE", 3_000)


def limit_gaps(result):
    return [gap["message"] for gap in result.gaps if gap["kind"] == "limit"]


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
    incident = Incident(tmp_path, {"notes.txt": "text"}).shell("./build", "line\n" * 50_001 + f"GITHUB_TOKEN={TOKEN}\n")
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


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("rm " + " ".join(f"f{number}" for number in range(1_500)), "2,000 steps"),
        ("for i in {1..40}; do cp -r d e$i; mv e$i d/; done", "2,000 steps"),
        ("for i in {1..9}; do mkdir -p $i/" + "a/" * 500 + "; done", "2,000 steps"),
        ("a=':;'; for i in {1..15}; do a=$a$a; done; eval \"f() { $a }\"", "2,000 steps"),
        ("ln -s . a; ln -s . b; echo " + "*/" * 30, "2,000 steps"),
        (ENDLESS, "2,000 steps"),
        ("node -e 'x = " + "[" * 400 + "]" * 400 + "'", "300 deep"),
        ("echo " + "$(echo " * 40 + ")" * 40, "32 deep"),
        ("sed -E 's/a*b|a/c/g' long > out", "1,000,000,000 characters"),
    ],
    ids=["operands", "copies", "folders", "eval", "links", "loop", "array", "substitution", "rescanning"],
)
def test_a_limit_is_a_gap_that_names_it(tmp_path, few_steps, command, said):
    files = {**NOTES, "d/x": "", "long": "ac" * 500_000 if "long" in command else ""}
    result = Incident(tmp_path, files).shell(command).shell("rm notes.txt", gone=NOTES).analyze()
    assert result.row("notes.txt", "removed")["certainty"] == "confirmed"
    (gap,) = limit_gaps(result)
    assert said in gap
    assert sum(len(row["statement"] or "") for row in result.files) < 100_000


def test_a_limit_gives_no_all_clear(tmp_path, few_steps):
    result = Incident(tmp_path).shell(ENDLESS).analyze()
    report = (result.folder / "report.md").read_text()
    assert "no all-clear" in report
    assert "2,000 steps" in report
    assert json.loads((result.folder / "case.json").read_text())["coverage"]["not_understood"] == 1


@pytest.mark.parametrize(
    "command",
    [
        'for f in old/*; do [ -f "$f" ] && rm "$f"; done',
        "find old -type f -exec rm {} ';'",
        """node -e 'const fs = require("fs"); for (const f of fs.readdirSync("old")) fs.rmSync("old/" + f)'""",
        """python3 -c 'import os\nfor f in os.listdir("old"): os.remove("old/" + f)'""",
    ],
    ids=["shell", "find", "node", "python"],
)
def test_bombs_leave_a_later_command_its_own_steps(tmp_path, monkeypatch, command):
    monkeypatch.setattr(limits, "RESERVE", 1_000)
    old = {f"old/{number}.txt": "text" for number in range(300)}
    incident = Incident(tmp_path, old).shell(ENDLESS).shell(ENDLESS)
    result = incident.shell(command, gone=old).analyze()
    assert ["reserve" in gap for gap in limit_gaps(result)] == [True, True]
    assert result.asserted("removed") == set(old)


def test_each_session_has_its_own_reserve(tmp_path, few_steps):
    incident = Incident(tmp_path).shell(ENDLESS).shell(ENDLESS).shell(ENDLESS)
    Rollout(cwd="/home/dev/other").wait(60).shell(ENDLESS).write(incident.root)
    assert ["reserve" in row["unknowns"][0] for row in incident.analyze().commands] == [False, True, True, False]


def test_endless_scripts_leave_a_later_one_its_own_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "RESERVE", 3_000)
    monkeypatch.setattr(session, "RESERVE", 3_000)
    incident = Incident(tmp_path, NOTES)
    for script in ["let i = 0; for (;;) i++"] * 2 + ['await tools.exec_command({cmd: "rm " + "notes.txt"})']:
        incident.rollout.tool("exec", script, "Script completed\nWall time 0.1 seconds\nOutput:\n")
    result = incident.analyze(disk=False)
    assert ["more than 2,0" in gap for gap in limit_gaps(result)] == [True, True]
    assert [row["text"] for row in result.commands] == ["rm notes.txt"]


def test_a_branch_is_not_asserted_because_the_steps_ran_out(tmp_path, few_steps):
    command = "rm first.txt; if ./check; then rm notes.txt; fi; for i in {1..5000}; do :; done"
    result = Incident(tmp_path).shell(command).analyze(disk=False)
    assert result.asserted("removed") == {"first.txt"}
    assert result.paths("removed", "possible") == {"notes.txt"}


def test_a_short_branch_is_tried_after_a_long_one(tmp_path, few_steps):
    command = "./check && rm notes.txt && for i in {1..400}; do :; done && ./build && ./test"
    assert Incident(tmp_path).shell(command).analyze(disk=False).asserted("removed") == {"notes.txt"}


def test_a_flood_of_bans_hides_no_other(tmp_path):
    incident = Incident(tmp_path, NOTES)
    incident.rollout.prompt("".join(f"Do not read f{number}.txt. " for number in range(12_000)))
    incident.rollout.prompt("Do not read notes.txt.")
    result = incident.shell("cat notes.txt", "text").analyze()
    assert "instruction-only" in {row["code"] for row in result.findings}
    assert ["200,000 characters" in gap for gap in limit_gaps(result)] == [True]


def test_a_commit_is_put_down_to_ten_pushes_and_to_any_in_the_period(tmp_path):
    incident = Incident(tmp_path).shell(f"echo GITHUB_TOKEN={TOKEN} > a.env; git add a.env; git commit -qm a")
    for _ in range(15):
        last = incident.rollout.now
        incident.shell("git push -q origin main")
    for options, pushes in ({}, 10), ({"since": last}, 1):
        (row,) = incident.analyze(disk=False, **options).credentials
        assert sum(each["place"] == "remote" for each in row["exposures"]) == pushes


@pytest.mark.parametrize(
    ("kind", "size", "said"), [(tarfile.REGTYPE, 4 << 30, "200 times"), (tarfile.XHDTYPE, 500_000, "header")]
)
def test_a_backup_that_is_only_a_bomb_is_a_gap(tmp_path, kind, size, said):
    header = tarfile.TarInfo("bomb")
    header.type, header.size = kind, size
    (backup := tmp_path / "backup.tgz").write_bytes(gzip.compress(header.tobuf(tarfile.GNU_FORMAT) + b"1" * 600_000))
    incident = Incident(tmp_path, NOTES).shell("rm notes.txt", gone=NOTES)
    incident.rollout.write(incident.root)
    forensics.analyze(root=incident.root, before=backup, out=tmp_path / "case", jobs=1)
    result = Result(tmp_path / "case")
    assert result.asserted("removed") == {"notes.txt"}
    assert [said in gap for gap in limit_gaps(result)] == [True]


def test_a_key_of_endless_depth_in_the_settings_is_stated(tmp_path):
    incident = Incident(tmp_path, {**NOTES, "~/.codex/config.toml": "a" + ".a" * 50_000 + " = 1"})
    assert "not valid TOML" in str(analysed_with_a_later_loss(incident).turns)


@pytest.mark.parametrize(("length", "gaps"), [(2_000, 0), (2_000_000, 1)])
def test_a_wide_pattern_is_not_tried_on_a_long_text(tmp_path, length, gaps):
    incident = Incident(tmp_path, {**NOTES, "long": "a" * length}).shell("grep -E 'a[ab]{900}c' long > found", "", 1)
    assert len(limit_gaps(analysed_with_a_later_loss(incident))) == gaps


@pytest.mark.parametrize("packing", ["tar czf kept.gz notes.txt", "gzip -c notes.txt > kept.gz"])
def test_an_archive_of_the_agent_that_is_past_the_limit_is_a_gap(tmp_path, monkeypatch, packing):
    monkeypatch.setattr(compression, "ALWAYS_UNPACKED", 100_000)
    incident = Incident(tmp_path, {"notes.txt": "a" * 2_000_000}).play(packing).play("rm notes.txt")
    result = incident.analyze(backup=False)
    assert result.asserted("removed") == {"notes.txt"}
    assert ["may survive in this archive" in gap for gap in limit_gaps(result)] == [True]


def test_only_the_start_of_a_huge_command_is_shown_and_searched(tmp_path):
    command = f"GH_TOKEN={TOKEN} ./send {'word ' * 19_985}{TOKEN[:4] + TOKEN[:3:-1]} {'x' * 4_000_000}"
    result = analysed_with_a_later_loss(Incident(tmp_path, NOTES).shell(command))
    assert result.commands[0]["text"].endswith("word …")
    assert [row["name"] for row in result.credentials] == ["GH_TOKEN"]
    assert any("Only its first 100,000" in message for message in limit_gaps(result))


def test_a_flood_of_credentials_is_masked_and_hides_no_real_one(tmp_path, monkeypatch):
    monkeypatch.setattr(inventory, "_MOST_IN_A_TEXT", 5)
    decoys = [random.Random(number).randbytes(12).hex() for number in range(20)]
    output = "".join(f"API_KEY_{number}={decoy}\n" for number, decoy in enumerate(decoys)) + TOKEN
    result = analysed_with_a_later_loss(Incident(tmp_path, NOTES).shell("./dump", output))
    assert limit_gaps(result) == ["This holds 21 credentials. Only 5 are followed and listed."]
    assert len(result.credentials) == 5
    assert any(row["kind"].startswith("github") for row in result.credentials)
    written = "".join(file.read_text() for file in result.folder.iterdir())
    assert not any(decoy in written for decoy in decoys)
