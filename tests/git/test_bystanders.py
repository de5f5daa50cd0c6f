"""What a person does in git while a command of the agent's is running stays the person's."""

import shutil

import pytest

from tests.incident import Incident

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
SETUP = "git init -q -b main; for n in 1 2; do echo $n > $n.txt; git add -A; git commit -qm $n; done"


@pytest.mark.parametrize(
    ("person", "agent", "expected"),
    [
        ("git reset -q --hard HEAD~1", "git reset -q", ["reset: moving to HEAD~1", "reset: moving to HEAD"]),
        ("git commit -qm Mine --allow-empty", "git commit -qm Fix --allow-empty", ["commit: Mine", "commit: Fix"]),
    ],
)
def test_a_like_command_at_the_same_time(tmp_path, person, agent, expected):
    incident = Incident(tmp_path, setup=SETUP).play("ls")
    moment = incident.rollout.wait(5).now.timestamp() + 0.5
    incident._dated(moment, lambda: incident._run(person, ["bash"], moment))
    rows = [row for row in incident.play(agent).analyze(backup=False).git if row["ref"] == "HEAD"]
    assert [(row["message"], row["attribution"]) for row in rows] == list(
        zip(expected, ["other", "command"], strict=True)
    )
