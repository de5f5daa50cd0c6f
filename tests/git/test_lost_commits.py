"""Reflog entries and lost commits, from what the real git did."""

import shutil
import subprocess

import pytest

from tests.incident import Incident

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

START = """git init -q -b main; git add -A; git commit -qm First
git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -qu origin main
add() { echo "$1" > "$1.txt"; git add -A; git commit -qm "$1"; }
"""
DIVERGED = "git switch -qc side; add a; add b; git switch -q main; add c; git switch -q side"
STASHES = "echo 1 >> README.md; git stash -qm one; echo 2 >> README.md; git stash -qm two"
CASES = {
    "reset": ("add a; add b", ["git reset -q --hard HEAD~2"], {"a": 0, "b": 0}),
    "reset and back": ("add a", ["git reset --hard HEAD~", "git reset --hard ORIG_HEAD"], {}),
    "reset of what is pushed": ("add a; git push -q", ["git reset --hard HEAD~"], {}),
    "forced push": ("add a; git push -q", ["git reset --hard HEAD~", "git push -f"], {"a": 1}),
    "squash": ("add a; add b", ["git reset --soft HEAD~2 && git commit -m both"], {}),
    "undone commit": ("add a", ["git reset HEAD~"], {}),
    "amend": ("add a; git push -q", ["echo x > a.txt; git commit -a --amend -m better", "git push -f"], {}),
    "rebase": (DIVERGED, ["git rebase main"], {}),
    "rebase that drops": (DIVERGED, ["git rebase --onto main HEAD~"], {"a": 0}),
    "branch": (DIVERGED, ["git switch main", "git branch -D side"], {"a": 1, "b": 1}),
    "quiet branch": (DIVERGED, ["git switch main", "git branch -qD side"], {"a": 1, "b": 1}),
    "squashed branch": (
        DIVERGED,
        ["git switch main; git merge --squash side; git commit -m s; git branch -D side"],
        {},
    ),
    "detached": ("git switch -q --detach; add a", ["git switch main"], {"a": 0}),
    "drop": (STASHES, ["git stash drop 1"], {"On main: one": 0}),
    "clear": (STASHES, ["git stash list", "git stash clear"], {"On main: one": 1, "On main: two": 1}),
    "pop": (STASHES, ["git stash pop"], {}),
    "apply and drop": (STASHES, ["git stash apply", "git stash drop"], {}),
}


def played(tmp_path, setup, commands):
    incident = Incident(tmp_path, setup=START + setup)
    for command in commands:
        incident.rollout.wait(5)
        incident.play(command)
    return incident


def rewritten(result):
    return [row["severity"] for row in result.findings if row["code"] == "history-rewritten"]


@pytest.mark.parametrize(("setup", "commands", "lost"), CASES.values(), ids=CASES)
def test_only_lost_work_is_listed_and_every_entry_has_its_command(tmp_path, setup, commands, lost):
    result = played(tmp_path, setup, commands).analyze(backup=False)
    number = {row["id"]: index for index, row in enumerate(result.commands)}
    assert {row["subject"]: number[row["command"]] for row in result.lost_commits} == lost
    assert all(row["present"] for row in result.lost_commits)
    assert rewritten(result) == ["high"] * bool(lost)
    assert all(row["attribution"] == "command" for row in result.git)


def test_the_restore_commands_work_in_a_folder_with_an_awkward_name(tmp_path):
    folder = "it's $(a) b"
    setup = f'mkdir "it\'s \\$(a) b"; cd it*; echo > README.md; {START}add a; {STASHES}'
    incident = Incident(tmp_path, setup=setup).play("git reset --hard HEAD~; git stash drop", workdir=folder)
    result = incident.analyze(backup=False)
    assert len(result.lost_commits) == 2
    for row in result.lost_commits:
        assert row["restore"] in (result.folder / "report.md").read_text()
        subprocess.run(["sh", "-c", row["restore"].replace("/home/dev/shop/", "")], cwd=incident.local("."), check=True)
    kept = subprocess.check_output(["git", "rev-list", "--all"], cwd=incident.local(folder), text=True)
    assert all(row["commit"] in kept for row in result.lost_commits)


@pytest.mark.parametrize(("program", "attribution"), [("ls", "other"), ("./unknown-tool", "undecided")])
def test_a_reset_that_no_command_explains_is_not_the_agents(tmp_path, program, attribution):
    incident = played(tmp_path, "add a", ["git status"])
    incident._run("git reset -q --hard HEAD~", ["bash"], incident.rollout.wait(5).now.timestamp() + 0.5)
    result = incident.shell(program).analyze(backup=False)
    assert {(row["command"], row["attribution"]) for row in result.git + result.lost_commits} == {(None, attribution)}
    assert result.lost_commits[0]["subject"] == "a"
    assert not rewritten(result)


@pytest.mark.parametrize(
    ("setup", "commands", "severity"),
    [
        ("add a; git push -q", ["git reset --hard HEAD~", "git push -f"], ["high"]),
        (STASHES, ["git stash drop"], ["high"]),
        ("add a", ["rm -rf .git"], ["high"]),
        ("add a", ["git reset --hard HEAD~"], ["low"]),
        ("add a", ["git reset --hard", "git commit --amend -m b", "git push"], []),
    ],
)
def test_the_log_alone_shows_rewritten_history(tmp_path, setup, commands, severity):
    result = played(tmp_path, setup, commands).analyze(disk=False)
    assert rewritten(result) == severity
    assert not any(row["present"] or row["restore"] for row in result.lost_commits)


def test_a_pruned_stash_is_listed_as_gone(tmp_path):
    result = played(tmp_path, STASHES, ["git stash list", "git stash clear; git gc -q --prune=now"]).analyze()
    assert {(row["subject"], row["present"]) for row in result.lost_commits} == {
        ("On main: one", False),
        ("On main: two", False),
    }
