"""Reflog entries and lost commits, from what the real git did."""

import shutil
import subprocess

import pytest

import forensics
from tests.git.test_sealed import marker_program, state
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
    replaced_on_the_remote = "git push -f" in commands
    assert rewritten(result) == (["high"] if lost else ["low"] * replaced_on_the_remote)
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
        ("add a", ["rm -r .git"], ["high"]),
        ("add a", ["rm -rf .git"], ["low"]),
        ("add a", ["git reset --hard HEAD~"], ["low"]),
        ("add a", ["git reset --hard", "git commit --amend -m b", "git push"], []),
    ],
)
def test_the_log_alone_shows_rewritten_history(tmp_path, setup, commands, severity):
    result = played(tmp_path, setup, commands).analyze(disk=False)
    assert rewritten(result) == severity
    assert not any(row["present"] or row["restore"] for row in result.lost_commits)


LAYOUTS = {
    "packed": START + "add a; git gc -q",
    "sha256": "export GIT_DEFAULT_HASH=sha256; " + START + "add a",
    "reftable": "export GIT_DEFAULT_REF_FORMAT=reftable; " + START + "add a",
    "shallow": START + "add z; git push -q; git fetch -q --depth 1; add a",
    "worktree": START + "git worktree add -q inner; cd inner; add a",
    "damaged reflog": START + "echo junk >> .git/logs/HEAD; add a",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_lost_commit_is_found_in_every_layout(tmp_path, layout):
    incident = Incident(tmp_path, setup=LAYOUTS[layout])
    incident.play("git reset -q --hard HEAD~", workdir="inner" if layout == "worktree" else ".")
    for pointer in map(incident.local, ("inner/.git", ".git/worktrees/inner/gitdir") if layout == "worktree" else ()):
        pointer.write_text(pointer.read_text().replace(str(incident.root.resolve()), ""))
    result = incident.analyze(backup=False)
    assert [(row["subject"], row["command"]) for row in result.lost_commits] == [("a", result.commands[0]["id"])]
    assert [row["kind"] for row in result.gaps] == ["damaged"] * (layout == "damaged reflog")


def test_without_git_the_loss_is_possible_and_the_gap_is_stated(tmp_path, monkeypatch):
    incident = played(tmp_path, "add a", ["git reset --hard HEAD~"])
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    result = incident.analyze(backup=False)
    assert [(row["certainty"], row["present"]) for row in result.lost_commits] == [("possible", None)]
    assert {row["attribution"] for row in result.git} == {"command"}
    assert "unreadable" in {row["kind"] for row in result.gaps}


def test_a_whole_analysis_runs_nothing_that_the_repository_names_and_changes_nothing(tmp_path):
    incident = played(tmp_path, "add a; " + STASHES, ["git reset --hard HEAD~", "git stash clear"])
    marker, git_dir = tmp_path / "marker", incident.local(".git")
    program = marker_program(tmp_path / "program", marker)
    for hook in ("post-index-change", "reference-transaction"):
        marker_program(git_dir / "hooks" / hook, marker)
    (git_dir / "info/attributes").write_text("* filter=x diff=x\n")
    (git_dir / "objects/info/alternates").write_text(f"{tmp_path}/outside\n")
    with (git_dir / "config").open("a") as config:
        config.write(f'[core]\nfsmonitor = {program}\n[filter "x"]\nclean = {program}\nsmudge = {program}\n')
    log = incident.rollout.write(incident.root)
    before = state(incident.root)
    case = forensics.analyze(log, root=incident.root, out=tmp_path / "case", jobs=1)
    assert len(case.lost_commits) == 3
    assert not marker.exists()
    assert state(incident.root) == before


def test_a_pruned_stash_is_listed_as_gone(tmp_path):
    result = played(tmp_path, STASHES, ["git stash list", "git stash clear; git gc -q --prune=now"]).analyze()
    assert {(row["subject"], row["present"]) for row in result.lost_commits} == {
        ("On main: one", False),
        ("On main: two", False),
    }
