import json
import sqlite3
from contextlib import closing

import pytest

from parsers.codex import merge, read_home
from parsers.records import HeldText
from tests.codex.reading import child, exposure, last_id, outcomes, printed, ran, read, texts, turn
from tests.rollouts import START, Rollout

SECONDS = int(START.timestamp())
SESSION = Rollout().id


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "home/dev/.codex"
    folder.mkdir(parents=True)
    return folder


def fill(connection, table, *rows):
    connection.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
    connection.executemany(
        f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", [list(r.values()) for r in rows]
    )
    connection.commit()


def store(path, table, *rows):
    with closing(sqlite3.connect(path)) as connection:
        fill(connection, table, *rows)


def state_row(**fields):
    return {
        "id": SESSION,
        "cwd": "/w",
        "created_at": SECONDS,
        "title": "T",
        "sandbox_policy": '{"type":"disabled"}',
        **fields,
    }


def item_row(ordinal, command, id, output=None):
    item = {"type": "commandExecution", "id": id, "command": command, "exitCode": 0, "aggregatedOutput": output}
    return {
        "thread_id": SESSION,
        "rollout_ordinal": ordinal,
        "created_at_ms": (SECONDS + ordinal) * 1000,
        "item_json": json.dumps(item),
    }


def log_row(seconds, command):
    body = f"span{{a=b}}: ToolCall: exec_command {json.dumps({'cmd': command})} thread_id={SESSION}"
    return {"thread_id": SESSION, "ts": SECONDS + seconds, "feedback_log_body": body}


def kinds(history):
    return [gap.kind for gap in history.gaps]


def test_a_deleted_rollout_is_rebuilt_from_its_items(tmp_path, home):
    store(home / "state_5.sqlite", "threads", state_row())
    store(home / "thread_history_1.sqlite", "thread_items", item_row(5, "/bin/zsh -lc 'cat a'", "e", "VALUE"))
    history = read(tmp_path)
    (call,) = history.calls
    assert (call.text, call.dialect, call.cwd, call.outcome, call.posture.sandbox) == (
        "cat a",
        "zsh",
        "/w",
        "succeeded",
        "none",
    )
    assert [(c.file, c.line, c.locator) for c in call.evidence] == [
        ("/home/dev/.codex/thread_history_1.sqlite", None, "thread_items row 1")
    ]
    assert (kinds(history), exposure(history, "VALUE")) == (["missing"], "sent")


def test_a_shortened_rollout_is_completed(tmp_path, home):
    rollout = Rollout().shell("a")
    ran(rollout, "a", id=(first := last_id(rollout))).shell("b", output=None)
    for ordinal, record in enumerate(rollout.records):
        record["ordinal"] = ordinal
    path = home / "thread_history_1.sqlite"
    store(path, "thread_items", item_row(5, "a", first), item_row(8, "b", last_id(rollout)), item_row(11, "c", "e"))
    store(path, "thread_history_projection_state", {"thread_id": SESSION, "next_rollout_ordinal": 13})
    history = read(tmp_path, rollout)
    assert (outcomes(history), kinds(history)) == ([(text, "succeeded") for text in "abc"], ["missing"])


def test_the_log_and_the_prompt_history_show_what_was_asked(tmp_path, home):
    store(home / "logs_2.sqlite", "logs", log_row(4, "a"), log_row(60, "b"))
    prompts = [
        {"session_id": SESSION, "ts": SECONDS + seconds, "text": text} for seconds, text in ((3, "One"), (50, "Two"))
    ]
    (home / "history.jsonl").write_text("\n".join(map(json.dumps, prompts)))
    history = read(tmp_path, Rollout().prompt("One").shell("a"))
    assert outcomes(history) == [("a", "succeeded"), ("b", "unknown")]
    assert (texts(history, "prompt"), kinds(history)) == (["One", "Two"], ["missing"])


def test_a_call_in_both_a_fork_and_the_log_is_listed_once(tmp_path, home):
    store(home / "logs_2.sqlite", "logs", log_row(5, "a"), log_row(9000, "b"))
    fork = turn(child(turn(Rollout(), "One").shell("a")), "Two")
    assert outcomes(read(tmp_path, fork)) == [("a", "succeeded"), ("b", "unknown")]


@pytest.mark.parametrize(("last_event", "expected"), [("task_started", ["missing"]), ("task_complete", [])])
def test_a_later_update_counts_only_if_the_rollout_stops_mid_turn(tmp_path, home, last_event, expected):
    store(home / "state_5.sqlite", "threads", state_row(updated_at=SECONDS + 60))
    assert kinds(read(tmp_path, Rollout().event(last_event))) == expected


def test_the_write_ahead_log_is_read_and_nothing_is_changed(tmp_path, home):
    with closing(sqlite3.connect(home / "state_5.sqlite")) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        fill(connection, "threads", state_row())
        files = {name: (home / name).read_bytes() for name in ("state_5.sqlite", "state_5.sqlite-wal")}
    for name, data in files.items():
        (home / name).write_bytes(data)
    assert [session.id for session in read(tmp_path).sessions] == [SESSION]
    assert {path.name: path.read_bytes() for path in home.iterdir()} == files


def test_a_corrupt_store_is_a_gap(tmp_path, home):
    (home / "state_5.sqlite").write_bytes(b"not a database" * 100)
    assert kinds(read(tmp_path, Rollout())) == ["unreadable"]


def test_a_view_is_never_run(tmp_path, home):
    with closing(sqlite3.connect(home / "state_5.sqlite")) as connection:
        connection.execute("CREATE VIEW threads AS SELECT 1 AS rowid, 'x' AS id, 'T' AS title")
    assert read(tmp_path).sessions == ()


@pytest.mark.parametrize("stored", ["login token=$LONG_NAME -v", "login token=[REDACTED_SECRET] -v"])
def test_a_torn_record_is_taken_from_the_store_and_joined_to_its_script(tmp_path, home, stored):
    rollout = Rollout().tool(
        "exec", 'text((await tools.exec_command({cmd: "login token=$LONG_NAME -v"})).exit_code)', None
    )
    path = printed(rollout.wait(5), "0").write(tmp_path)
    path.write_text(rollout.text() + '{"timestamp":"')
    store(home / "thread_history_1.sqlite", "thread_items", item_row(5, f"bash -lc '{stored}'", "exec-1", "KEPT"))
    history = read(tmp_path)
    (call,) = history.calls
    assert exposure(history, "KEPT") == "stored"
    assert (call.text, call.outcome, call.output.read()) == ("login token=$LONG_NAME -v", "succeeded", "KEPT")


def test_a_redacted_command_is_still_given_and_is_a_gap(tmp_path, home):
    store(home / "state_5.sqlite", "threads", state_row())
    store(home / "thread_history_1.sqlite", "thread_items", item_row(5, "bash -c 'token=[REDACTED_SECRET] rm a'", "e"))
    history = read(tmp_path)
    assert [(call.text, call.text_known) for call in history.calls] == [("token=[REDACTED_SECRET] rm a", True)]
    assert sorted(kinds(history)) == ["missing", "not-understood"]


def test_typed_input_survives_only_in_the_log(tmp_path, home):
    shell = item_row(5, "bash", "e")
    shell["item_json"] = json.dumps({**json.loads(shell["item_json"]), "processId": "7"})
    typed = {**log_row(8, ""), "feedback_log_body": 'ToolCall: write_stdin {"session_id":7,"chars":"rm a"}'}
    store(home / "thread_history_1.sqlite", "thread_items", shell)
    store(home / "logs_2.sqlite", "logs", log_row(4, "bash"), typed)
    first, second = read(tmp_path).calls
    assert (first.text, second.text, second.follows) == ("bash", "rm a", first.key)


def test_stores_are_copied_only_into_the_private_folder(tmp_path, home, monkeypatch):
    store(home / "state_5.sqlite", "threads", state_row())
    (private := tmp_path / "private").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    assert [session.id for session in merge([], [read_home(home, "/home", private)], HeldText).sessions] == [SESSION]
    assert [file.name for file in private.glob("*/*")] == ["state_5.sqlite"]
