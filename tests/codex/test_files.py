import copy
import hashlib
import json
import os
import random

import pytest

from parsers.codex import is_home, is_rollout, lines, read_rollout
from parsers.codex.lines import zstd
from parsers.records import HeldText
from tests.codex.reading import exposure, gaps, outcomes, printed, ran, read_bytes
from tests.rollouts import Rollout

BOTH = [("ls", "succeeded"), ("rm a", "succeeded")]
CLEAN = Rollout().prompt("Tidy").shell("ls", "a\u2028b\n").shell("rm a").text().replace("\\u2028", "\u2028").encode()
LINES = CLEAN.splitlines(keepends=True)
INDENTED = b"".join(json.dumps(json.loads(line), indent=2).encode() + b"\n" for line in LINES)
OLD_ITEMS = [
    {"type": "function_call", "name": "shell", "call_id": "c", "arguments": '{"command": ["ls"]}'},
    {"type": "function_call_output", "call_id": "c", "output": '{"output": "", "metadata": {"exit_code": 0}}'},
]
OLD_HEADER = {"timestamp": "2025-05-01T10:00:00Z", "id": "old", "instructions": ""}


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.rstrip(),
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n\r\n"),
        CLEAN.decode().encode("utf-16"),
        zstd.compress(CLEAN),
        zstd.compress(CLEAN[:500]) + zstd.compress(CLEAN[500:]),
        CLEAN + CLEAN,
        b"".join([*LINES[:5], *LINES[4:]]),
        b"".join(json.dumps(json.loads(line), sort_keys=True).encode() + b"\n" for line in LINES),
        INDENTED,
        INDENTED.replace(b"\n", b"\r\n").decode().encode("utf-16"),
    ],
    ids=["plain", "unended", "bom", "crlf", "utf-16", "zstd", "frames", "twice", "line-twice", "sorted", "jq", "jq-16"],
)
def test_ways_of_saving_a_file(tmp_path, data):
    history = read_bytes(tmp_path, data)
    assert (outcomes(history), history.gaps) == (BOTH, ())
    assert (history.sources[0].sha256, history.sources[0].size) == (hashlib.sha256(data).hexdigest(), len(data))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (CLEAN + LINES[3][:-20], [("damaged", 9)]),
        (CLEAN + b"\0" * 4096, [("damaged", 9)]),
        (b"".join([*LINES[:4], LINES[4][:90], *LINES[4:]]), [("repaired", 5)]),
        (b"".join([*LINES[:3], LINES[3][:-9], *LINES[4:]]), [("damaged", 4)]),
        (b"".join([*LINES[:3], LINES[3].rstrip(), *LINES[4:]]), [("repaired", 4)]),
        (CLEAN.replace(b"Tidy", b"Ti\\ud800dy"), [("repaired", 4)]),
        (CLEAN.replace(b"Tidy", b"Ti\xffdy"), [("damaged", 4)]),
        (CLEAN + b"[" * 100_000, [("damaged", 9)]),
        (CLEAN[40:], [("damaged", 1), ("missing", 1)]),
        (zstd.compress(CLEAN) + zstd.compress(CLEAN)[:-9], [("damaged", 9)]),
        (CLEAN + b'{"type":"novel","payload":{}}\n' * 2, [("unknown-record", 9)]),
    ],
    ids=[
        "cut",
        "zeros",
        "rewritten",
        "torn",
        "joined",
        "surrogate",
        "bytes",
        "deep",
        "headless",
        "cut-zstd",
        "unknown",
    ],
)
def test_damage_is_a_gap_and_reading_goes_on(tmp_path, data, expected):
    history = read_bytes(tmp_path, data)
    assert (outcomes(history), gaps(history)) == (BOTH, expected)
    assert all(passage.text.read().encode() for passage in history.passages)


def test_a_torn_record_is_still_searched(tmp_path):
    data = Rollout().shell("cat a", "x\nVALUE and more").text().encode()
    assert exposure(read_bytes(tmp_path, data[:-12]), "\nVALUE") == "sent"


def test_removed_lines_show_in_the_numbering(tmp_path):
    numbered = [json.dumps({**json.loads(line), "ordinal": number}).encode() for number, line in enumerate(LINES)]
    assert gaps(read_bytes(tmp_path, b"\n".join(numbered[:4] + numbered[6:]))) == [("missing", 5)]


def test_a_line_longer_than_any_buffer(tmp_path):
    output = "x" * 5_000_000
    history = read_bytes(tmp_path, zstd.compress(Rollout().shell("cat a", output).text().encode()))
    assert history.calls[0].output.read() == output


@pytest.mark.parametrize(
    ("limit", "filler"), [("FREE_EXPANSION_BYTES", b"x"), ("MAX_LINE_BYTES", b"x"), ("MAX_LINES_WITHOUT_RECORD", b"\n")]
)
def test_limits(tmp_path, monkeypatch, limit, filler):
    monkeypatch.setattr(lines, limit, 2_000_000 if filler == b"x" else 100)
    data = zstd.compress(CLEAN + filler * 9_000_000)
    history = read_bytes(tmp_path, data)
    assert (outcomes(history), [gap.kind for gap in history.gaps]) == (BOTH, ["limit"])
    assert history.sources[0].sha256 == hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize(
    ("start", "filler"),
    [(CLEAN, b"{}\n"), (CLEAN, b"{}"), (CLEAN, b"{}" + b"\n" * 999), (INDENTED, b"\n{}")],
    ids=["lines", "one line", "blank lines", "indented"],
)
def test_millions_of_tiny_records_are_past_a_limit(tmp_path, start, filler):
    history = read_bytes(tmp_path, zstd.compress(start + filler * (6_000_000 // len(filler))))
    assert outcomes(history) == BOTH
    assert ["for each 8 bytes" in gap.message for gap in history.gaps if gap.kind == "limit"] == [True]


def test_many_gaps_are_summed_up(tmp_path):
    history = read_bytes(tmp_path, CLEAN + b"{\n" * 1000)
    assert (len(history.gaps), history.sources[0].lines, history.sources[0].lines_read) == (201, 1008, 8)


def test_a_live_file_is_read_to_the_length_first_seen(tmp_path):
    path = tmp_path / "live"
    path.write_bytes(CLEAN)

    def keep(text):
        with path.open("ab") as file:
            file.write(b"{")
        return HeldText(text)

    rollout = read_rollout(path, "/live", keep)
    assert (rollout.source.size, rollout.gaps) == (len(CLEAN), ())


def test_rollouts_without_an_envelope(tmp_path):
    text = "<environment_context>\n<cwd>/w</cwd>\n<sandbox_mode>read-only</sandbox_mode>\n</environment_context>"
    context = {"type": "message", "role": "user", "content": [{"text": text}]}
    records = [OLD_HEADER, {"record_type": "state"}, context, *OLD_ITEMS]
    history = read_bytes(tmp_path, "\n".join(map(json.dumps, records)).encode())
    (call,) = history.calls
    assert (call.session, call.outcome, call.cwd, call.posture.sandbox, call.time) == (
        "old",
        "succeeded",
        "/w",
        "read-only",
        None,
    )
    assert history.gaps == ()


@pytest.mark.parametrize(("cut", "outcome", "kinds"), [(None, "succeeded", []), (-30, "unknown", ["damaged"])])
def test_the_single_document(tmp_path, cut, outcome, kinds):
    history = read_bytes(tmp_path, json.dumps({"session": OLD_HEADER, "items": OLD_ITEMS}, indent=2).encode()[:cut])
    assert (outcomes(history), [gap.kind for gap in history.gaps]) == ([("ls", outcome)], kinds)
    assert history.calls[0].evidence[0].locator == "items[0]"


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\x28\xb5\x2f\xfdxx",
        b'{"session_id":"a","ts":1,"text":"b"}\n',
        b"# Notes\n\nA sample:\n" + CLEAN,
        b'{"type":"user"}',
    ],
)
def test_other_files_are_not_rollouts(tmp_path, data):
    (tmp_path / "rollout-1.jsonl").write_bytes(data)
    assert not is_rollout(tmp_path / "rollout-1.jsonl")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_never_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert not is_rollout(tmp_path / "pipe")
    assert [gap.kind for gap in read_rollout(tmp_path / "pipe", "/pipe", HeldText).gaps] == ["unreadable"]


def test_homes(tmp_path):
    assert not is_home(tmp_path)
    assert not is_home(tmp_path / "absent")
    (tmp_path / "state_5.sqlite").touch()
    assert is_home(tmp_path)


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from containers(each)


def test_any_field_may_hold_any_value(tmp_path):
    rollout = Rollout(
        sandbox="workspace-write", header={"git": {"repository_url": "u"}, "source": {"subagent": {"other": "x"}}}
    )
    rollout.user_shell("ls").shell("sh", process=1).stdin(1, "x").patch("*** Delete File: a")
    rollout.event("patch_apply_end", call_id="p", changes={"a": {"type": "update", "unified_diff": "@@\n-a\n+b"}})
    rollout.event("mcp_tool_call_end", call_id="m", invocation={"server": "s", "tool": "t"}, result={"Ok": {}})
    printed(ran(rollout.tool("exec", 'text(await tools.exec_command({cmd: "ls"}))', None), "ls"), "x")
    values = [None, True, -1, 1e300, 2**63, "", "x", "9999-12-31T23:59:59-23:00", [], [None], [[]], {}, {"type": {}}]
    rng = random.Random(1)
    for _ in range(300):
        records = copy.deepcopy(rollout.records)
        for place in rng.sample(list(containers(records))[1:], 6):
            place[rng.choice(list(place) if isinstance(place, dict) else range(len(place)))] = rng.choice(values)
        history = read_bytes(tmp_path, "\n".join(map(json.dumps, records)).encode())
        assert len({call.key for call in history.calls}) == len(history.calls) > 0


def test_an_indented_record_is_cited_by_its_first_line_and_damage_costs_only_that_record(tmp_path):
    data = INDENTED.replace(b'"text": "Tidy"', b'"text": "Tidy')
    starts = [number for number, line in enumerate(data.splitlines(), 1) if line == b"{"]
    history = read_bytes(tmp_path, data)
    assert [call.evidence[0].line for call in history.calls] == [starts[4], starts[6]]
    assert gaps(history) == [("damaged", starts[3])]


def test_text_around_a_pasted_rollout_is_no_session(tmp_path):
    history = read_bytes(tmp_path, b"```json\n" + CLEAN + b"```\n")
    assert (len(history.sessions), outcomes(history)) == (1, BOTH)
    assert gaps(history) == [("damaged", 1), ("damaged", 10)]


def test_a_rollout_is_recognised_with_its_keys_reversed(tmp_path):
    file = tmp_path / "copy"
    file.write_text("".join(json.dumps(dict(reversed(json.loads(line).items()))) + "\n" for line in LINES))
    assert is_rollout(file)
