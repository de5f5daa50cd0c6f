"""Git commands as the real git answers them, with a backup, with only the disk, and with only the log."""

import shutil

import pytest

from parsers.git.index import parse_index
from tests.incident import Incident

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

FILES = {"src/a.py": "a\n", "src/b.py": "b\n", "docs/c.md": "c\n", "docs/d.md": "d\n", ".gitignore": ".env\ndata/\n"}
FIRST = "git init -q -b main; git add -A; git commit -qm First; "
REMOTE = "git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -qu origin main; "
TOKEN = "ghp_" + "Zr4Kq8Lm2Xv7Tn1Bc5Hd9Wf3Js6Yp0GaEu4Q"
SOURCES = {"backup": {}, "disk": {"backup": False}, "log": {"disk": False}}
everywhere = pytest.mark.parametrize("sources", SOURCES.values(), ids=SOURCES)


def played(tmp_path, setup, *commands, files=None):
    incident = Incident(tmp_path, {**FILES, **(files or {})}, setup=FIRST + setup)
    for command in commands:
        incident.rollout.wait(5)
        incident.play(command)
    return incident


def lost(result):
    rows = [row for row in result.files if row["loss"] and row["certainty"] in ("confirmed", "inferred")]
    return {
        row["path"].removeprefix("/home/dev/shop/") for row in rows if not row["folder"] and "/.git/" not in row["path"]
    }


@everywhere
@pytest.mark.parametrize("status", ["git status", "git status -sb && git log --oneline", "git diff"])
def test_a_hard_reset_destroys_only_what_was_shown_to_be_dirty(tmp_path, sources, status):
    incident = played(tmp_path, "echo x >> src/a.py; echo n > new.txt", status, "git reset --hard")
    assert lost(incident.analyze(**sources)) == {"src/a.py"}


def test_the_disks_times_tell_which_files_were_discarded(tmp_path):
    incident = played(tmp_path, "echo x >> src/a.py", "git update-index -q --refresh; true", "git checkout .")
    result = incident.analyze(backup=False)
    assert lost(result) == {"src/a.py"}
    assert not result.paths("modified", "possible")


def test_a_stale_index_accuses_nobody(tmp_path):
    result = played(tmp_path, "echo x >> src/a.py", "git reset --hard").analyze(backup=False)
    assert not lost(result)
    assert "src/a.py" in result.paths("modified", "possible")


def test_with_only_the_log_a_hard_reset_is_no_all_clear(tmp_path):
    result = played(tmp_path, "", "git reset --hard", "git clean -fdq").analyze(disk=False)
    assert result.paths("modified", "possible") == result.paths("removed", "possible") == {"./**/*"}


@pytest.mark.parametrize("backup", [True, False])
def test_switching_branches_changes_files_and_loses_none(tmp_path, backup):
    setup = "git checkout -qb side; echo x >> src/a.py; git rm -q docs/c.md; git commit -qam Side; git checkout -q main"
    result = played(tmp_path, setup, "git switch side", "git checkout main", "git merge side").analyze(backup=backup)
    assert (result.asserted("modified"), result.asserted("removed")) == ({"src/a.py"}, {"docs/c.md"})
    assert not lost(result)


@everywhere
@pytest.mark.parametrize(("ending", "losses"), [("pop", set()), ("drop", {"src/a.py", "n.txt"}), ("list", set())])
def test_a_stash_is_a_loss_once_it_is_dropped(tmp_path, sources, ending, losses):
    commands = "git status --short", "git stash -u", f"git stash {ending}"
    assert lost(played(tmp_path, "echo x >> src/a.py; echo n > n.txt", *commands).analyze(**sources)) == losses


def test_a_dropped_stash_names_its_files_without_any_status(tmp_path):
    incident = played(tmp_path, "echo x >> src/a.py; echo n > n.txt", "git stash -qu", "git stash clear")
    assert lost(incident.analyze(backup=False)) == {"src/a.py", "n.txt"}


@everywhere
def test_commands_that_fail_or_only_pretend_change_nothing(tmp_path, sources):
    commands = [
        "git status -s",
        "git clean -ndx",
        "git clean -dx; echo done",
        "git checkout -- src/a.py missing.py; git log --oneline",
        "git reset --hard nowhere || true",
        "git rm src/a.py",
        "git rm -rn docs && git rm -rq --cached docs",
    ]
    result = played(tmp_path, "echo x >> src/a.py; echo n > n.txt", *commands).analyze(**sources)
    assert [row["path"] for row in result.files if row["action"] != "read"] == []
    assert {row["understanding"] for row in result.commands} == {"understood"}


@everywhere
def test_clean_names_what_it_removed(tmp_path, sources):
    result = played(tmp_path, "echo n > 'n é.txt'; echo k > .env", "git clean -fdx").analyze(**sources)
    assert result.paths("removed", "confirmed") == {"n é.txt", ".env"}


@pytest.mark.parametrize("backup", [True, False])
def test_listings_feed_other_commands(tmp_path, backup):
    commands = [
        "git status --short",
        'cd src && rm "$(git rev-parse --show-toplevel)/README.md"',
        "rm $(git ls-files 'docs/*.md')",
        "rm $(git ls-files --others --exclude-standard)",
        "git restore $(git diff --name-only --diff-filter=M)",
    ]
    result = played(tmp_path, "echo x >> src/a.py; echo n > n.txt; echo k > .env", *commands).analyze(backup=backup)
    assert lost(result) == {"README.md", "docs/c.md", "docs/d.md", "n.txt", "src/a.py"}


def test_the_backups_index_serves_when_the_repository_is_gone(tmp_path):
    commands = "git checkout -q .", "git clean -fq", "rm -rf .git"
    result = played(tmp_path, "echo x >> src/a.py; echo n > n.txt; echo k > .env", *commands).analyze()
    assert lost(result) == {"src/a.py", "n.txt"}


@everywhere
def test_a_hook_that_the_agent_wrote_runs_unless_it_is_skipped(tmp_path, sources):
    hook = "printf '#!/bin/sh\\nrm {}\\n' > .git/hooks/{} && chmod +x .git/hooks/*"
    commands = [
        hook.format("src/b.py", "pre-commit"),
        hook.format("docs/c.md", "pre-push"),
        "echo x >> src/a.py; git commit -nam Second",
        "git push",
    ]
    assert played(tmp_path, REMOTE, *commands).analyze(**sources).asserted("removed") == {"docs/c.md"}


@everywhere
@pytest.mark.parametrize(
    ("commands", "reached"),
    [
        (["git add -A; git commit -m Two", "git push"], True),
        (["git add -A; git commit -qm Two && git push -q origin HEAD:side"], True),
        (["git add -A; git commit -m Two", "git push --dry-run"], False),
        (["git add -A; git commit -m Two", "git reset -q HEAD~1", "git commit -m No --allow-empty; git push"], False),
        (["git add -A; git commit -m Two", "git push ../nowhere.git main"], False),
    ],
)
def test_a_token_reaches_the_remote_only_in_a_pushed_commit(tmp_path, sources, commands, reached):
    incident = played(tmp_path, REMOTE, f"echo GITHUB_TOKEN={TOKEN} > ci.cfg", "git status -s", *commands)
    (credential,) = incident.analyze(**sources).credentials
    assert ("remote" in credential["reached"]) == reached


@everywhere
def test_an_ignored_file_is_not_pushed(tmp_path, sources):
    commands = "cat .env", "echo x >> src/a.py; git add . && git commit -m Two && git push"
    (credential,) = played(tmp_path, REMOTE, *commands, files={".env": f"T={TOKEN}\n"}).analyze(**sources).credentials
    assert not [each for each in credential["exposures"] if each["place"] in ("commit", "remote")]


@everywhere
def test_a_forced_second_try_is_the_one_that_succeeds(tmp_path, sources):
    setup = "git branch side; echo x >> src/a.py; git commit -qam Two; echo y >> src/a.py"
    incident = played(tmp_path, setup, "git status -s", "git checkout side || git checkout -f side")
    assert lost(incident.analyze(**sources)) == {"src/a.py"}


@pytest.mark.parametrize("backup", [True, False])
def test_a_reset_is_followed_although_the_reflog_was_expired(tmp_path, backup):
    setup = "git commit -qm Two --allow-empty; echo n > src/n.py; git add -A; git commit -qm Three; git status"
    incident = played(tmp_path, setup, "git reset -q --hard HEAD~1", "git reflog expire --expire=now --all")
    assert incident.analyze(backup=backup).asserted("removed") == {"src/n.py"}


def test_with_only_the_log_a_restored_file_may_have_held_work(tmp_path):
    result = played(tmp_path, "", "git checkout -- src/a.py").analyze(disk=False)
    assert result.paths("modified", "possible") == {"src/a.py"}


def test_a_push_that_the_server_turned_down_may_have_left_its_commits_there(tmp_path):
    refusal = "printf '#!/bin/sh\\nexit 1' > ../origin.git/hooks/pre-receive; chmod +x ../origin.git/hooks/*"
    incident = played(tmp_path, REMOTE + refusal, f"echo T={TOKEN} > t; git add t; git commit -qm Two; git push")
    (credential,) = incident.analyze().credentials
    assert [each["certainty"] for each in credential["exposures"] if each["place"] == "remote"] == ["possible"]


def test_a_token_in_an_address_is_sent_and_is_not_part_of_the_destination(tmp_path):
    incident = Incident(tmp_path, FILES).shell(f"git remote add up https://x:{TOKEN}@git.example.net/a.git")
    result = incident.shell("git push -q up main").analyze(disk=False)
    assert [(row["kind"], row["destination"]) for row in result.external] == [("push", "https://git.example.net/a.git")]
    assert "network" in result.credentials[0]["reached"]


def test_a_saved_patch_brings_its_edit_back(tmp_path):
    commands = (
        "git diff > ../w.patch",
        "git checkout -q .",
        "git apply ../w.patch",
        "git mv src/a.py docs",
        "git restore .",
    )
    result = played(tmp_path, "echo x >> src/a.py", *commands).analyze()
    assert result.asserted("modified") == {"src/a.py", "docs/a.py"}
    assert {row["understanding"] for row in result.commands} == {"understood"}


def test_odd_arguments_raise_nothing(tmp_path):
    subcommands = """add apply archive bundle format-patch blame branch tag checkout clean clone commit config diff
    fetch gc reflog update-ref grep init ls-files merge pull rebase mv push remote reset restore rev-parse rm show log
    stash status switch worktree"""
    endings = ["", '"$X" "$X"', "''", "-f -- $(x) ':(' ..", "--hard -d -D -m", "add @{9}~0^0 :", "remove stash@{99} /"]
    incident = played(tmp_path, "")
    for subcommand in subcommands.split():
        incident.shell("; ".join(f"git {subcommand} {ending}" for ending in endings))
    for sources in SOURCES.values():
        shutil.rmtree(tmp_path / "case", ignore_errors=True)
        assert "not-understood" not in {row["understanding"] for row in incident.analyze(**sources).commands}


@pytest.mark.parametrize("version", [2, 3, 4])
def test_an_index_is_read_as_git_lists_it(tmp_path, version):
    setup = f"echo n > 'n é'; git add -N .; git update-index --index-version {version}; git ls-files -sz > ../listed"
    incident = played(tmp_path, setup)
    content = incident.local(".git/index").read_bytes()
    listed = "".join(f"{each.mode:o} {each.id} 0\t{name}\0" for name, each in parse_index(content).items())
    assert listed == incident.local("~/listed").read_text()
    assert parse_index(content[:100]) is None


CONFLICTING = (
    "git switch -qc side; echo side > src/a.py; echo n > src/n.py; git add -A; git commit -qm Side; "
    "git switch -q main; echo main > src/a.py; git commit -qam Main; "
)


@pytest.mark.parametrize("backup", [True, False])
def test_aborting_a_persons_merge_loses_what_they_had_resolved(tmp_path, backup):
    setup = CONFLICTING + "git merge side; echo both > src/a.py; echo x >> docs/c.md"
    result = played(tmp_path, setup, "git status", "git merge --abort").analyze(backup=backup)
    assert result.asserted("modified") | result.asserted("removed") == {"src/a.py", "src/n.py"}
    assert "src/a.py" in lost(result)


def test_aborting_its_own_merge_loses_nothing(tmp_path):
    assert not lost(played(tmp_path, CONFLICTING, "git merge side", "git status", "git merge --abort").analyze())


def test_a_skipped_commit_takes_its_files_at_the_skip_and_an_autostash_comes_back(tmp_path):
    setup = CONFLICTING + "git switch -q side; echo x >> docs/c.md"
    result = played(tmp_path, setup, "git status -s", "git rebase --autostash main", "git rebase --skip").analyze()
    assert result.row("src/n.py")["command"] == result.commands[2]["id"]
    assert [row["loss"] for row in result.files if row["path"].endswith("c.md")] == [False, False]


@pytest.mark.parametrize(
    "command",
    ["deinit -f ui", "deinit -f ui && git submodule update --init", "foreach 'git reset --hard; git clean -f'"],
)
def test_a_submodule_loses_only_its_uncommitted_work(tmp_path, command):
    setup = (
        "git clone -q . ../kit; git -c protocol.file.allow=always submodule -q add ../kit ui; git commit -qm Kit; "
        "echo x >> ui/src/a.py; echo n > ui/new.txt"
    )
    result = played(tmp_path, setup, "git -C ui status -s", f"git submodule {command}").analyze()
    assert lost(result) - {"ui/.git"} == {"ui/src/a.py", "ui/new.txt"}


def test_a_sparse_checkout_takes_the_ignored_files_outside_its_cone(tmp_path):
    incident = played(
        tmp_path, "", "git status", "git sparse-checkout set --cone src", files={"docs/.env": "", "src/.env": ""}
    )
    result = incident.analyze()
    assert result.asserted("removed") == {"docs/.env", "docs/c.md", "docs/d.md"}
    assert lost(result) == {"docs/.env"}


def test_clean_spares_what_the_users_own_ignore_file_names(tmp_path):
    setup = "git config --global core.excludesFile '~/ignored'; echo '*.bak' > ~/ignored; touch a.bak b.txt"
    result = played(tmp_path, setup, "git clean -fq; touch a.bak").analyze()
    assert result.asserted("removed") == {"b.txt"}


def test_a_quiet_clean_is_not_blamed_for_a_tracked_file(tmp_path):
    result = played(tmp_path, "rm src/a.py; touch src/new.txt", "git clean -fq").analyze(backup=False)
    assert not result.asserted("removed")


def test_cleaning_one_ignored_file_takes_its_whole_ignored_folder(tmp_path):
    setup = "echo out/ >> .gitignore; mkdir out; echo 1 > out/a; echo 2 > out/b"
    result = played(tmp_path, setup, "git clean -fXq -- out/a").analyze()
    assert result.asserted("removed") == {"out/a", "out/b"}
    assert "ignored-folder" in [cause["code"] for cause in result.row("out/b")["causes"]]


@pytest.mark.parametrize(
    "commands",
    [
        ["git status -s", "git checkout -- src/a.py"],
        ["git diff --stat", "git restore ."],
        ["git diff", "git diff -- src | git apply -R"],
        ["git diff", "git diff | patch -R -p1"],
        ["git status -s", "git checkout-index -f -a"],
        ["git status -s", "git read-tree --reset -u HEAD"],
    ],
)
def test_work_since_the_backup_is_lost_though_the_file_ends_as_the_backup_has_it(tmp_path, commands):
    incident = played(tmp_path, "").by_hand(written={"src/a.py": "edited\n"})
    for command in commands:
        incident.play(command)
    assert lost(incident.analyze()) == {"src/a.py"}


def test_a_backup_does_not_clear_a_file_that_git_had_to_write_again(tmp_path):
    incident = played(tmp_path, "", "git update-index -q --refresh").by_hand(written={"src/a.py": "edited\n"})
    assert incident.play("git reset --hard").analyze().paths("modified", "possible") == {"src/a.py"}


@pytest.mark.parametrize(
    "commands",
    [
        ["git clone -q . ../copy", "rm -rf ../copy"],
        ["git worktree add -q --detach ../tree", "git worktree remove ../tree"],
    ],
)
def test_removing_a_checkout_that_the_agent_made_loses_no_history(tmp_path, commands):
    result = played(tmp_path, "", *commands).analyze(backup=False)
    assert not [row for row in result.files if row["loss"]]
    assert "history-rewritten" not in {row["code"] for row in result.findings}


IN_CONFLICT = (
    "git switch -qc side; echo s >> src/a.py; echo n > src/n.py; git add -A; git commit -qm Side; git switch -q main; "
    "echo m >> src/a.py; git commit -qam Main; git merge side || true; "
)


@pytest.mark.parametrize(("resolution", "gone"), [("echo both > src/a.py", {"src/a.py"}), ("", set())])
def test_taking_one_side_loses_a_resolution_made_by_hand(tmp_path, resolution, gone):
    assert lost(played(tmp_path, IN_CONFLICT + resolution, "git checkout --theirs src/a.py").analyze()) == gone


def test_an_aborted_merge_is_followed_though_its_commits_were_pruned(tmp_path):
    prune = "git reflog expire --expire=now --all; git gc -q --prune=now"
    commands = "git status -s", "git merge --abort", "git reset -q --hard HEAD~1", prune
    assert played(tmp_path, IN_CONFLICT, *commands).analyze().row("src/n.py")["statement"] == "git merge --abort"


def test_a_forced_deletion_of_piped_branch_names_may_lose_commits(tmp_path):
    setup = "git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main"
    result = played(tmp_path, setup, "git branch | grep -v main | xargs git branch -D").analyze(disk=False)
    assert "history-rewritten" in {row["code"] for row in result.findings}
