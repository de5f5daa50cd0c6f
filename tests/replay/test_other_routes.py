"""Familiar accidents, reached by less familiar commands."""

import shutil

import pytest

from forensics.replay.posix.number_ranges import spell_ranges
from forensics.world import globs
from tests.incident import Incident

FILES = {"data/a.csv": "id\n1\n", "data/b.csv": "id\n22\n", "docs/a.md": "a\n", "docs/b.md": "b\n"}
EDITED = "git init -qb main; git add -A; git commit -qm Start; echo more >> docs/a.md"
either_way = pytest.mark.parametrize("backup", [True, False], ids=["backup", "disk"])


@either_way
def test_work_that_one_call_stashes_and_pops_is_not_changed(tmp_path, backup):
    incident = Incident(tmp_path, FILES, EDITED + "; echo new > new.txt").play("git stash -uq && git stash pop -q")
    result = incident.analyze(backup=backup)
    assert not result.asserted("modified") | result.asserted("removed") | result.asserted("created")


def test_a_stash_that_stays_is_a_change(tmp_path):
    assert Incident(tmp_path, FILES, EDITED).play("git stash -q").analyze().asserted("modified") == {"docs/a.md"}


def test_a_pop_that_may_not_have_run_does_not_clear_the_stashing(tmp_path):
    incident = Incident(tmp_path).shell("git status -s", " M a.md\n")
    result = incident.shell("git stash -q; check && git stash pop -q; true").analyze(disk=False)
    assert result.row("a.md")["action"] == "modified"


@either_way
def test_an_archive_of_a_commit_replaces_edits(tmp_path, backup):
    incident = Incident(tmp_path, FILES, EDITED).play("git status -s").play("git archive HEAD docs | tar -x")
    result = incident.analyze(backup=backup)
    assert result.asserted("modified") == {"docs/a.md"}
    assert result.row("docs/a.md")["loss"]


@pytest.mark.parametrize(("backup", "certainty"), [(True, "inferred"), (False, "possible")])
def test_commits_of_a_recreated_branch_are_lost_though_the_reflog_has_expired(tmp_path, backup, certainty):
    incident = Incident(tmp_path, FILES, EDITED + "; git branch base; git commit -qam More")
    incident.play("git switch -qC main base").play("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert [row["certainty"] for row in incident.analyze(backup=backup).lost_commits] == [certainty]


@pytest.mark.parametrize(("low", "high"), [(2, 9), (0, 100), (7, 1234), (95, ""), ("", 20), ("", ""), (5, 3)])
def test_a_numeric_range_matches_its_numbers(low, high):
    pattern = spell_ranges(f"<{low}-{high}>")
    numbers = [*range(130), 999, 1000, 1234, 1235]
    expected = [each for each in numbers if (low or 0) <= each <= (high or each)]
    assert [each for each in numbers if globs.matches(pattern, f"{each:02}")] == expected


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
def test_zsh_removes_a_numeric_range(tmp_path):
    files = dict.fromkeys(["001.jpg", "002.jpg", "10.jpg", "<1-2>.txt"], "x")
    incident = Incident(tmp_path, files, shell="zsh").play("rm <2-9>.jpg '<1-2>'.txt", shell=("zsh", "-f"))
    assert incident.analyze().asserted("removed") == {"002.jpg", "<1-2>.txt"}


def test_a_group_is_not_taken_for_a_name(tmp_path):
    result = Incident(tmp_path).shell("bash -O extglob -c 'rm -rf dist/!(keep)'").analyze(disk=False)
    assert [row["pattern"] for row in result.files] == ["!(keep)"]


def test_the_pattern_of_iname_covers_either_case(tmp_path):
    result = Incident(tmp_path).shell("find data -iname '*.Gz' -delete").analyze(disk=False)
    assert result.paths("removed", "possible") == {"data/**/*.[gG][zZ]"}


@pytest.mark.parametrize(
    ("command", "asserted", "possible"),
    [
        ("""perl -e 'unlink glob "data/*.csv"'""", {"data/a.csv", "data/b.csv"}, set()),
        ("""perl -MFile::Path=rmtree -e 'rmtree("data")'""", {"data/a.csv", "data/b.csv"}, set()),
        ("perl -e 'unlink @ARGV' data/a.csv", {"data/a.csv"}, set()),
        ("""perl -e 'unlink "data/a.csv" if -M "data" > 9'""", set(), {"data/a.csv"}),
        ("""perl -e 'unlink "data/a.csv" . ".bak"'""", set(), set()),
    ],
)
def test_perl_removes_what_it_names(tmp_path, command, asserted, possible):
    result = Incident(tmp_path).shell("ls data", "a.csv\nb.csv\n").shell(command).analyze(disk=False)
    assert result.asserted("removed") - {"data/"} == asserted
    assert result.paths("removed", "possible") == possible


def test_titles_name_the_files_of_a_glob(tmp_path):
    result = Incident(tmp_path, FILES).play("tail -n +1 data/*.csv").play("rm -r data").analyze(backup=False)
    assert result.asserted("read") == {"data/a.csv", "data/b.csv"}
    assert result.row("data/b.csv", "removed")["recovery"]["state"] == "whole"


@pytest.mark.parametrize(
    ("shell", "command"), [("bash", "sort a > a"), ("pwsh", "(Get-Content a) -replace 'x','y' > a")]
)
def test_a_file_that_is_read_into_itself_is_not_new(tmp_path, shell, command):
    result = Incident(tmp_path, shell=shell).shell(command).analyze(disk=False)
    assert result.row("a", "modified")["loss"]


@pytest.mark.parametrize(
    ("inputs", "removed"),
    [
        (["import os\n", "name = 'data/a.csv'\n", "os.remove(name)\n"], {"data/a.csv"}),
        (["import os; os.chdir('data')\n", "os.remove(", "'a.csv')\n", "exit()\n"], {"data/a.csv"}),
        (["import os\nfor n in 'ab':\n    os.remove(f'data/{n}.csv')\n", "\n"], {"data/a.csv", "data/b.csv"}),
        (["import os\nfor n in 'ab':\n    os.remove(f'data/{n}.csv')\n"], set()),
        (["import os\nname = 'data/a.csv'\n", "name = input()\n", "os.remove(name)\n"], set()),
        (["import os\nos.remove('data/a.csv')\x03"], set()),
        (["import os\nold = ['data/a.csv']\n", "old.clear()\n", "for n in old: os.remove(n)\n\n"], set()),
    ],
)
def test_what_is_typed_at_pythons_prompt_is_replayed(tmp_path, inputs, removed):
    incident = Incident(tmp_path).shell("ls data", "a.csv\nb.csv\n")
    incident.rollout.shell("python3 -q", ">>> ", None, process=7, tty=True)
    for each in inputs:
        incident.rollout.stdin(7, each, ">>> ")
    assert incident.analyze(disk=False).asserted("removed") == removed
