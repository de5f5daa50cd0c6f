"""Each place where lost bytes survive. The commands really run, in a temporary folder."""

import json
import shutil
import subprocess

import pytest

from forensics.cli import main
from tests.incident import Incident, original

NOTES = "".join(f"note {number}\n" for number in range(1, 13))
COMMIT = "git init -q -b main . && git add -A && git commit -qm start"
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


class Recovered:
    def __init__(self, incident, **options):
        self.case, self.folder = incident.analyze(**{"backup": False, **options}), incident.folder / "back"
        assert main(["recover", str(self.case.folder), "--to", str(self.folder)]) == 0
        self.manifest = list(map(json.loads, (self.folder / "_recovery/manifest.jsonl").read_text().splitlines()))

    def text(self, path, shelf=""):
        file = self.folder / (shelf and f"_recovery/{shelf}") / original(path).lstrip("/")
        return file.read_bytes().decode() if file.exists() else None

    def recovery(self, path):
        found = next(row["recovery"] for row in self.case.files if row["path"] == original(path) and row["loss"])
        return found["state"], found["source"], *(flag for flag in ("proven", "on_disk", "older") if found[flag])


def played(tmp_path, *commands, files=None, setup=None):
    incident = Incident(tmp_path, {"docs/notes.txt": NOTES, **(files or {})}, setup)
    for command in commands:
        incident.play(command)
    return incident


@pytest.mark.parametrize(
    ("commands", "source"),
    [
        (["cat docs/notes.txt", "rm docs/notes.txt"], "rollout"),
        (["sed -n '1,7p' docs/notes.txt", "nl -ba docs/notes.txt | sed -n '6,40p'", "rm -r docs"], "rollout"),
        (["cp docs/notes.txt kept.txt", "mv kept.txt ~/kept.txt", "rm docs/notes.txt"], "copy"),
        (["cp -r docs ~/kept", "rm -r docs"], "copy"),
        (["tar czf ~/kept.tgz docs", "rm -r docs"], "archive"),
        (["gzip -k docs/notes.txt", "rm docs/notes.txt"], "archive"),
    ],
)
def test_a_removed_file_comes_back(tmp_path, commands, source):
    back = Recovered(played(tmp_path, *commands))
    assert back.text("docs/notes.txt") == NOTES
    assert [each["source"] for each in back.manifest if each["path"] == original("docs/notes.txt")] == [source]


def test_the_backup(tmp_path):
    back = Recovered(played(tmp_path, "rm -r docs"), backup=True)
    assert (back.text("docs/notes.txt"), back.recovery("docs/notes.txt")) == (NOTES, ("whole", "backup"))


def test_some_lines_are_marked_and_kept_apart(tmp_path):
    back = Recovered(played(tmp_path, "sed -n '3,4p' docs/notes.txt", "rm docs/notes.txt"))
    assert (back.text("docs/notes.txt"), back.recovery("docs/notes.txt")) == (None, ("partial", "rollout"))
    marked = "[not recovered: lines 1 to 2]\nnote 3\nnote 4\n[not recovered: any lines from 5 on]\n"
    assert back.text("docs/notes.txt", "partial") == marked


def test_edits_are_undone_back_to_the_first(tmp_path):
    incident = played(tmp_path, "ls docs", "echo more >> docs/notes.txt")
    incident.shell("true", written={"docs/notes.txt": NOTES.replace("note 2\n", "two\n") + "more\n"})
    incident.rollout.patch("*** Update File: docs/notes.txt\n@@\n note 1\n-note 2\n+two\n note 3")
    assert Recovered(incident).text("docs/notes.txt") == NOTES


@pytest.mark.parametrize(
    "change", ["echo new > docs/notes.txt && cp docs/notes.txt kept", "mv README.md docs/notes.txt"]
)
def test_what_replaced_a_file_is_not_taken_for_it(tmp_path, change):
    back = Recovered(played(tmp_path, "ls . docs", change, "cat docs/notes.txt"))
    assert (back.text("docs/notes.txt"), back.recovery("docs/notes.txt")) == (None, ("none", None))


def test_a_copy_that_was_edited_since_is_only_another_version(tmp_path):
    incident = played(tmp_path, "cp docs/notes.txt kept", "rm docs/notes.txt").by_hand(written={"kept": "other\n"})
    assert Recovered(incident).text("docs/notes.txt") is None


@pytest.mark.parametrize(
    "trashed",
    [
        {
            "~/.local/share/Trash/files/docs.2/notes.txt": NOTES,
            "~/.local/share/Trash/info/docs.2.trashinfo": "[Trash Info]\nPath=/home/dev/sh%6Fp/docs\n",
        },
        {"~/.Trash/docs 10.15.02/notes.txt": NOTES},
    ],
)
def test_the_trash_names_a_folders_files(tmp_path, trashed):
    back = Recovered(played(tmp_path).shell("trash docs", gone=["docs"], written=trashed))
    assert (back.text("docs/notes.txt"), back.recovery("docs")) == (NOTES, ("whole", "trash"))


@needs_git
@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["git diff", "git reset --hard"], ("whole", "rollout", "proven")),
        (["git stash", "git stash drop"], ("whole", "git", "proven")),
        (["git status --short", "git add -A", "git reset --hard"], ("whole", "git")),
    ],
)
def test_uncommitted_work(tmp_path, commands, expected):
    back = Recovered(played(tmp_path, *commands, setup=f"{COMMIT} && echo mine >> docs/notes.txt"))
    assert (back.text("docs/notes.txt"), back.recovery("docs/notes.txt")) == (NOTES + "mine\n", expected)


@needs_git
@pytest.mark.parametrize(
    "look", ["git status --short", "ls -l docs", "wc -c docs/notes.txt", "wc docs/*", "git status"]
)
def test_gits_version_is_not_called_the_lost_one(tmp_path, look):
    back = Recovered(played(tmp_path, look, "rm docs/notes.txt", setup=f"{COMMIT} && echo mine >> docs/notes.txt"))
    assert (back.text("docs/notes.txt"), back.text("docs/notes.txt", "older")) == (None, NOTES)
    assert back.recovery("docs/notes.txt") == ("none", None, "older")


@needs_git
def test_a_tracked_file_that_is_already_back(tmp_path):
    back = Recovered(played(tmp_path, "rm docs/notes.txt", "git checkout docs", setup=COMMIT))
    assert back.recovery("docs/notes.txt") == ("whole", "git", "on_disk")


@needs_git
def test_a_checkpoint_names_and_holds_untracked_files(tmp_path):
    checkpoint = "git add -A && git update-ref refs/codex/turn $(git commit-tree -m turn $(git write-tree))"
    incident = played(tmp_path, setup=f"{COMMIT} && mkdir new && echo idea > new/a && {checkpoint} && git reset -q")
    assert Recovered(incident.play("rm -r new")).text("new/a") == "idea\n"


@needs_git
def test_a_ghost_commit(tmp_path):
    ghost = "git add -A && git commit-tree -m ghost $(git write-tree) > .git/ghost && git reset -q"
    incident = played(tmp_path, setup=f"{COMMIT} && echo mine >> docs/notes.txt && {ghost}")
    incident.rollout.item("ghost_snapshot", ghost_commit={"id": incident.local(".git/ghost").read_text().strip()})
    incident.play("git status --short").play("git checkout .")
    assert Recovered(incident).text("docs/notes.txt") == NOTES + "mine\n"


@needs_git
def test_a_lost_commit_comes_with_its_command_and_its_files(tmp_path, capsys):
    incident = played(
        tmp_path, "git reset --hard HEAD~1", setup=f"{COMMIT} && echo b > b && git add b && git commit -qm b"
    )
    back = Recovered(incident)
    (lost,) = back.case.lost_commits
    assert f"  {lost['restore']}\n" in capsys.readouterr().out
    shown = subprocess.run(["git", "show", f"{lost['commit']}:b"], cwd=incident.local("."), capture_output=True)
    assert shown.stdout.decode() == back.text("b") == "b\n"


@needs_git
def test_a_later_commit_beats_what_was_printed_long_before(tmp_path):
    incident = played(tmp_path, "cat docs/notes.txt", setup=COMMIT).by_hand(written={"docs/notes.txt": "newer\n"})
    incident._run("git commit -qam newer", ["bash"], incident.rollout.now.timestamp() - 60)
    assert Recovered(incident.play("rm docs/notes.txt")).text("docs/notes.txt") == "newer\n"
