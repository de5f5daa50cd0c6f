"""The search of git's history for credentials: its limits, and what it costs."""

import shutil

import pytest

from forensics.credentials import history
from forensics.output.digest import read_digest
from forensics.reconcile.reflog import operations
from parsers.git import Repository
from tests.incident import Incident

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
SETUP = "git init -q -b main; for n in 1 2 3; do echo $n > $n.txt; git add -A; git commit -qm $n; done"


@pytest.mark.parametrize(("limit", "value", "gaps"), [("COMMITS", 3, 0), ("COMMITS", 2, 1), ("FILES", 2, 1)])
def test_a_limit_is_a_gap_that_leaves_the_verdict_on_the_agent_alone(tmp_path, monkeypatch, limit, value, gaps):
    monkeypatch.setattr(history, f"MOST_{limit}", value)
    case = Incident(tmp_path, setup=SETUP).play("ls").analyze(backup=False)
    assert [row["kind"] for row in case.gaps] == ["limit"] * gaps
    assert not read_digest(case.folder).incomplete


def test_ordinary_work_needs_no_fsck(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(Repository, "unreachable", lambda self: asked.append(self) or {})
    Incident(tmp_path, setup=SETUP).play("echo 4 > 4.txt; git add -A; git commit -m 4").analyze(backup=False)
    assert asked == []


def test_a_stash_that_is_dropped_later_is_still_known_by_its_own_commit(tmp_path, monkeypatch):
    seen, loose_commits = [], history._loose_commits
    monkeypatch.setattr(history, "_loose_commits", lambda *given: seen.extend(given[1]) or loose_commits(*given))
    incident = Incident(tmp_path, setup=f"{SETUP}; echo x >> 1.txt").play("git stash").play("git stash drop")
    (dropped,) = incident.analyze(backup=False).lost_commits
    (push,) = operations(seen[0])
    assert (push.old, push.new) == (None, dropped["commit"])
