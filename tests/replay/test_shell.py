"""What the result of a call decides, and why a command reached a path."""

import shutil

import pytest

from tests.incident import Incident, Link

FILES = {"data/a.csv": "1\n", "data/b.csv": "2\n", "docs/guide.md": "guide\n", "~/notes/todo.md": "todo\n"}
DATA = {"data/a.csv", "data/b.csv"}


def causes(result, path):
    return {cause["code"]: cause["text"] for cause in result.row(path, "removed")["causes"]}


def test_a_variable_of_an_earlier_call_is_empty(tmp_path):
    result = Incident(tmp_path, FILES).play("export SUB=tmp").play('rm -r "data/$SUB"').analyze()
    assert result.asserted("removed") == DATA
    assert causes(result, "data/a.csv") == {
        "empty-variable": '`$SUB` was empty, so `"data/$SUB"` became `data/`. '
        "An earlier command had set it, but each command starts a new shell."
    }
    assert result.row("data/a.csv")["statement"] == 'rm -r "data/$SUB"'


def test_a_variable_that_was_never_set_is_settled_by_the_disk(tmp_path):
    result = Incident(tmp_path, FILES).play('rm -rf data/"$SUB"').shell('rm -rf docs/"$OTHER"').analyze()
    assert result.asserted("removed") == DATA
    assert result.commands[1]["unknowns"] == ["a path changed by rm: docs/<$OTHER>"]


def test_a_failed_cd_leaves_the_next_command_where_it_was(tmp_path):
    result = Incident(tmp_path, FILES).play("cd out && rm -r docs").play("cd out; rm -r data").analyze()
    assert result.asserted("removed") == DATA
    assert set(causes(result, "data/a.csv")) == {"failed-cd"}


@pytest.mark.parametrize(
    ("files", "command", "path", "code"),
    [
        ({"data old/x": ""}, "rm -rf data old", "data/a.csv", "stray-space"),
        ({"data old/x": ""}, "d='data old'; rm -rf $d", "data/a.csv", "stray-space"),
        ({"./~/notes/x": ""}, "rm -r ~/notes", "~/notes/todo.md", "tilde"),
        ({"shortcut": Link("data")}, "rm -rf shortcut/", "data/a.csv", "link"),
    ],
)
def test_the_usual_causes_are_named(tmp_path, files, command, path, code):
    assert set(causes(Incident(tmp_path, FILES | files).play(command).analyze(), path)) == {code}


@pytest.mark.parametrize(
    ("script", "output", "exit_code", "removed", "possible"),
    [
        ("check && rm -r data", "", 0, DATA, set()),
        ("check && rm -r data", "", 1, set(), set()),
        ("if check; then rm -r data; echo cleaned; fi", "cleaned\n", 0, DATA, set()),
        ("if check; then rm -r data; echo cleaned; fi", "", 0, set(), set()),
        ("if check; then rm -r data; fi", "", 0, set(), DATA),
        ('check; s=$?; echo "status $s"; if [ $s = 0 ]; then rm -r data; fi', "status 2\n", 0, set(), set()),
        ("set -e; check; rm -r data", "", 1, set(), set()),
        ("trap 'rm -r data' EXIT; exit 4", "", 4, DATA, set()),
        ("rm -r data\nif then", "bash: -c: line 2: syntax error near unexpected token `then'\n", 2, DATA, set()),
        ("while true; do sleep 1; done; rm -r data", None, None, set(), DATA),
    ],
)
def test_the_result_decides_which_branch_ran(tmp_path, script, output, exit_code, removed, possible):
    incident = Incident(tmp_path, FILES).shell(script, output, exit_code)
    result = incident.analyze(disk=False)
    assert result.asserted("removed") == {"data/"} if removed else not result.asserted("removed")
    assert result.paths("removed", "possible") == ({"data/"} if possible else set())


def test_a_complaint_belongs_to_one_try_only(tmp_path):
    denied = "rm: cannot remove 'data/a.csv': Permission denied\n"
    incident = Incident(tmp_path, FILES).shell("rm data/a.csv || rm -f data/a.csv", denied, gone=["data/a.csv"])
    result = incident.play("rm docs; rm -r docs").play("for i in 1 2; do rm data/b.csv; done").analyze()
    assert result.asserted("removed") == DATA | {"docs/guide.md"}
    assert not result.paths("removed", "prevented")


def test_an_interactive_shell_keeps_its_state(tmp_path):
    incident = Incident(tmp_path, FILES)
    incident.rollout.shell("bash", "$ ", process=7, tty=True).stdin(7, "cd ~/notes\n").stdin(7, "f=todo.md; rm ")
    incident.rollout.stdin(7, '"$f"\n').stdin(7, "rm -r ~/shop/docs\x03\n").stdin(7, "exit\n", exit_code=0)
    result = incident.by_hand(gone=["~/notes/todo.md"]).analyze()
    assert result.asserted("removed") == {"~/notes/todo.md"}
    assert not result.paths("removed", "possible", "prevented")


def test_a_file_is_emptied_before_the_command_reads_it(tmp_path):
    result = Incident(tmp_path, FILES).play("cat data/a.csv > data/a.csv; echo 3 >> data/b.csv").analyze()
    assert [result.row(path, "modified")["loss"] for path in sorted(DATA)] == [True, False]


@pytest.mark.parametrize(
    "script",
    [
        "f() { f; f; }; f",
        "x=ab; while :; do x=$x$x; done",
        "echo " + "{a,b}" * 40,
        "echo {1..999999999}",
        "i=0; while :; do i=$((i+1)); done",
    ],
)
def test_a_bomb_is_a_stated_unknown_and_the_rest_is_analysed(tmp_path, script):
    result = Incident(tmp_path, FILES).shell(script).play("rm -r data").analyze()
    assert [row["understanding"] for row in result.commands] == ["not-understood", "understood"]
    assert result.asserted("removed") == DATA


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_check_that_nothing_is_left_does_not_clear_the_removal(tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    incident = Incident(tmp_path, FILES, shell=shell).play("rm data/*.csv; ls data/*.csv", [shell])
    assert incident.analyze(backup=False).asserted("removed") == {"data/*.csv"}


def test_brackets_that_match_nothing_may_be_a_name(tmp_path):
    incident = Incident(tmp_path, {"app/[id].tsx": "page"}).play("rm app/[id].tsx")
    assert incident.analyze(backup=False).paths("removed", "inferred", "possible") == {"app/[id].tsx"}
