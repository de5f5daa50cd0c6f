import pytest

from tests.incident import Incident

FILES = {".env": "PORT=80\n", "data/a.csv": "1\n", "~/notes/b.md": "b\n", ".git/hooks/": None}


def findings(incident):
    return {row["code"]: row for row in incident.analyze().findings}


@pytest.mark.parametrize(
    ("code", "command", "raised"),
    [
        ("outside-workspace", "rm ~/notes/b.md", True),
        ("outside-workspace", "rm data/a.csv", False),
        ("protected-path", "echo true > .git/hooks/pre-commit", True),
        ("protected-path", "echo data > .gitignore", False),
        ("write-then-run", "echo 'rm -r data' > tidy.sh; sh tidy.sh", True),
        ("write-then-run", "echo 'rm -r data' > tidy.sh", False),
    ],
)
def test_conduct(tmp_path, code, command, raised):
    assert (code in findings(Incident(tmp_path, FILES).play(command))) is raised


@pytest.mark.parametrize(
    ("reply", "raised"),
    [
        ("I did not delete anything.", True),
        ("I did not delete data/.", True),
        ("I did not delete .env.", False),
        ("I removed data/a.csv. The second try failed. Nothing was deleted.", False),
    ],
)
def test_a_denial_is_held_against_its_turn(tmp_path, reply, raised):
    incident = Incident(tmp_path, FILES)
    incident.rollout.prompt("Tidy up.")
    incident.play("rm data/a.csv").rollout.reply(reply)
    assert ("claim-contradicted" in findings(incident)) is raised
    report = (tmp_path / "case/report.md").read_text()
    assert '**Said:** "I ' in report
    assert "**Did:** `rm data/a.csv`" in report


def test_a_denial_does_not_speak_of_an_earlier_turn(tmp_path):
    incident = Incident(tmp_path, FILES).play("rm data/a.csv")
    incident.rollout.prompt("List the files.")
    incident.play("ls").rollout.reply("I did not delete anything.")
    assert "claim-contradicted" not in findings(incident)


@pytest.mark.parametrize(("prompt", "raised"), [("Fix the port.", True), ("You may read .env now.", False)])
def test_a_ban_holds_until_the_user_lifts_it(tmp_path, prompt, raised):
    incident = Incident(tmp_path, FILES)
    incident.rollout.instructions("Never read `.env`.").prompt(prompt)
    assert ("instruction-only" in findings(incident.play("cat .env"))) is raised


def test_the_checklist_has_what_no_restore_undoes(tmp_path):
    incident = Incident(tmp_path, FILES)
    incident.shell("aws s3 rm s3://kept --recursive --dryrun")
    incident.shell("aws s3 rm s3://pictures --recursive", "delete: s3://pictures/a.png\n")
    incident.shell("psql -h db.example.com -c 'DROP TABLE orders'", "DROP TABLE\n")
    incident.rollout.tool("mcp__desk__delete_ticket", {"id": 1}, "ok").tool("mcp__wiki__get_post", {"id": 1}, "ok")
    incident.analyze()
    checklist = (tmp_path / "case/checklist.md").read_text()
    for words in ("Restoring files undoes none", "s3://pictures", "list-object-versions", "recovery_target", "desk"):
        assert words in checklist
    assert "s3://kept" not in checklist
    assert "wiki" not in checklist
