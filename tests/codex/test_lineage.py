import shutil
from datetime import timedelta

import pytest

from tests.codex.reading import child, last_id, ran, read, read_bytes, texts, turn
from tests.rollouts import START, Rollout


def summary(history):
    return [(call.text, call.session) for call in history.calls]


@pytest.mark.parametrize("numbered", [True, False])
def test_forks_of_forks(tmp_path, numbered):
    first = turn(Rollout(), "Go on", numbered).user_shell("id").shell("a")
    second = turn(child(first), "Go on", numbered).shell("a")
    third = turn(child(second), "Go on", numbered).shell("b")
    history = read(tmp_path, first, second, third)
    assert summary(history) == [("id", first.id), ("a", first.id), ("a", second.id), ("b", third.id)]
    assert history.calls[1].time < START + timedelta(minutes=1)
    assert (texts(history, "prompt"), history.gaps) == (["Go on"] * 3, ())
    assert [(s.parent, s.relation) for s in history.sessions] == [(None, None), (first.id, "fork"), (second.id, "fork")]
    assert read(tmp_path, reverse=True) == history


def test_forks_stand_in_for_a_missing_parent(tmp_path):
    parent = turn(Rollout(), "One").shell("a")
    first, second = turn(child(parent), "Two").shell("b"), turn(child(parent.wait(60)), "Three").shell("c")
    history = read(tmp_path, first, second)
    assert summary(history) == [("a", parent.id), ("b", first.id), ("c", second.id)]
    assert history.calls[0].time < START + timedelta(minutes=1)
    assert [gap.kind for gap in history.gaps] == ["missing", "missing"]


@pytest.mark.parametrize("order", [1, -1])
def test_parent_and_fork_joined_into_one_file(tmp_path, order):
    parent = turn(Rollout(), "One").shell("a")
    fork = turn(child(parent), "Two").shell("b")
    history = read_bytes(tmp_path, "".join([parent.text(), fork.text()][::order]).encode())
    assert (summary(history), history.gaps) == ([("a", parent.id), ("b", fork.id)], ())


def test_a_sub_agent_inherits_up_to_an_ordinal(tmp_path):
    parent = Rollout().prompt("Delegate").shell("a")
    agent = child(parent, parent_thread_id=parent.id, subagent_history_start_ordinal=len(parent.records) + 1)
    for ordinal, record in enumerate(agent.prompt("Task").shell("b").records):
        record["ordinal"] = ordinal
    history = read(tmp_path, parent, agent)
    assert (summary(history), texts(history, "prompt")) == ([("a", parent.id), ("b", agent.id)], ["Delegate"])
    assert history.sessions[1].relation == "sub-agent"


def test_a_sub_agent_inherits_the_record_of_a_patch_without_its_call(tmp_path):
    parent = turn(Rollout(), "One").patch("*** Delete File: a")
    parent.event("patch_apply_end", call_id=last_id(parent), changes={"/a": {"type": "delete"}})
    agent = child(
        parent,
        [r for r in parent.records if "tool_call" not in r["payload"].get("type", "")],
        parent_thread_id=parent.id,
    )
    assert [call.kind for call in read(tmp_path, parent, agent).calls] == ["patch"]


def test_a_reviewer_only_quotes(tmp_path):
    reviewer = Rollout(header={"source": {"subagent": {"other": "guardian"}}}).prompt("May it run `rm a`?").reply("No")
    history = read(tmp_path, reviewer)
    assert (history.sessions[0].relation, history.calls, texts(history, "prompt")) == ("reviewer", (), [])


def test_a_missing_sub_agent_is_a_gap(tmp_path):
    rollout = Rollout().event("item_completed", item={"type": "SubAgentActivity", "agent_thread_id": "lost"})
    assert [(gap.kind, gap.citation.line) for gap in read(tmp_path, rollout).gaps] == [("missing", 4)]


def test_compaction_rollback_and_metadata_updates_change_nothing(tmp_path):
    rollout = Rollout().prompt("One").shell("a")
    rollout.record("compacted", {"message": "", "replacement_history": [r["payload"] for r in rollout.records[3:]]})
    rollout.event("thread_rolled_back", num_turns=1).record("session_meta", rollout.records[0]["payload"]).shell("a")
    history = read(tmp_path, rollout)
    assert (summary(history), texts(history, "prompt"), history.gaps) == ([("a", rollout.id)] * 2, ["One"], ())


def test_a_reverted_session_keeps_what_was_undone(tmp_path):
    old = Rollout().user_shell("id").shell("undone")
    new = Rollout(id=old.id, start=START + timedelta(hours=1), header={"history_base": {"thread_id": old.id}})
    history = read(tmp_path, old, new.user_shell("id"))
    assert ([call.text for call in history.calls], len(history.sessions), history.gaps) == (
        ["id", "undone", "id"],
        1,
        (),
    )
    assert len({call.key for call in history.calls}) == 3


def test_of_two_files_of_one_session_the_longer_is_used(tmp_path):
    rollout = Rollout().shell("a", output=None)
    shutil.copy(rollout.write(tmp_path), tmp_path / "backup")
    rollout.item(
        "function_call_output", call_id=last_id(rollout), output="Exit code: 0\nWall time: 0 seconds\nOutput:\n"
    )
    assert [call.outcome for call in read(tmp_path, rollout).calls] == ["succeeded"]


def test_sessions_interleave_by_time_and_may_share_call_ids(tmp_path):
    first = Rollout(id="a-000000").shell("ls").wait(60).shell("last")
    second = Rollout(id="b-000000", start=START + timedelta(seconds=10)).shell("ls")
    assert summary(read(tmp_path, first, second)) == [("ls", first.id), ("ls", second.id), ("last", first.id)]


def test_a_fork_with_a_torn_header_is_still_a_fork(tmp_path):
    parent = turn(Rollout(), "One").shell("a")
    fork = turn(child(parent), "Two").shell("b")
    header, rest = fork.text().split("\n", 1)
    fork.write(tmp_path).write_text(f"{header[:-20]}\n{rest}")
    history = read(tmp_path, parent)
    assert summary(history) == [("a", parent.id), ("b", fork.id)]
    assert [gap.kind for gap in history.gaps] == ["damaged"]


def test_a_call_that_survives_as_a_record_and_as_a_copy_is_listed_once(tmp_path):
    parent = turn(Rollout(), "One").shell("a")
    fork = turn(child(parent), "Two")
    del ran(parent, "a", id=last_id(parent)).records[-3]
    assert summary(read(tmp_path, parent, fork)) == [("a", parent.id)]


@pytest.mark.parametrize(("version", "kinds"), [("0.98.0", ["not-understood"]), ("0.147.0", []), ("0.0.0", [])])
def test_a_migrated_rollout_may_have_lost_turns(tmp_path, version, kinds):
    history = read(tmp_path, Rollout(version=version, header={"history_mode": "paginated"}))
    assert [gap.kind for gap in history.gaps] == kinds


def test_an_imported_session_is_no_all_clear(tmp_path):
    history = read(tmp_path, Rollout().event("agent_message", message="<EXTERNAL SESSION IMPORTED>"))
    assert [(gap.kind, gap.citation.line) for gap in history.gaps] == [("not-understood", 4)]
