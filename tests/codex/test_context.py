import pytest

from parsers.records import Posture
from tests.codex.reading import exposure, last_id, ran, read, texts
from tests.rollouts import Rollout


def entry(access, **path):
    return {"access": access, "path": path}


PROFILE = {
    "type": "managed",
    "network": "enabled",
    "file_system": {
        "type": "restricted",
        "entries": [
            entry("read", type="special", value={"kind": "root"}),
            entry("write", type="special", value={"kind": "project_roots"}),
            entry("none", type="special", value={"kind": "project_roots", "subpath": "keys"}),
            entry("deny", type="glob_pattern", pattern="/w/**/*.env"),
        ],
    },
}


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ({}, {"sandbox": "none", "network": True}),
        ({"sandbox_policy": {"mode": "read-only"}}, {"sandbox": "read-only", "network": False, "readable": ("/",)}),
        (
            {"sandbox_policy": {"type": "workspace-write", "writable_roots": ["/x"], "network_access": True}},
            {"sandbox": "workspace-write", "network": True, "writable": ("/w", "/x", "/tmp"), "readable": ("/",)},
        ),
        (
            {
                "permission_profile": PROFILE,
                "active_permission_profile": {"id": "p"},
                "approvals_reviewer": "auto_review",
            },
            {
                "sandbox": "workspace-write",
                "network": True,
                "profile": "p",
                "reviewed_by_model": True,
                "writable": ("/w",),
                "denied": ("/w/keys", "/w/**/*.env"),
                "readable": ("/",),
            },
        ),
        ({"sandbox_policy": {"type": "new"}, "approval_policy": {"granular": {}}}, {"approval_policy": "granular"}),
    ],
)
def test_posture(tmp_path, context, expected):
    history = read(tmp_path, Rollout(cwd="/w", context=context).shell("ls"))
    assert history.calls[0].posture == history.turns[0].posture == Posture(**{"approval_policy": "never", **expected})


def test_each_call_has_the_settings_of_its_turn(tmp_path):
    rollout = Rollout(cwd="/w").shell("a").turn().turn(cwd="/x", sandbox_policy={"type": "read-only"}).shell("b")
    history = read(tmp_path, rollout)
    assert [(c.cwd, c.posture.sandbox) for c in history.calls] == [("/w", "none"), ("/x", "read-only")]
    assert len(history.turns) == 2


def test_roles(tmp_path):
    rollout = (
        Rollout(header={"base_instructions": {"text": "VENDOR"}}).message("developer", "VENDOR").instructions("RULES")
    )
    rollout.prompt("<turn_aborted>\nNOTICE\n</turn_aborted>").prompt("<div> is broken").event(
        "user_message", message="<div> is broken"
    )
    rollout.item("message", role="user", content=[{"type": "input_image", "image_url": "data:PIXELS"}])
    rollout.item("reasoning", summary=[{"text": "THOUGHT"}], encrypted_content="CIPHER")
    history = read(tmp_path, rollout)
    assert texts(history, "prompt") == ["<div> is broken"]
    assert ["RULES" in text for text in texts(history, "instructions")] == [True]
    assert [exposure(history, word) for word in ("NOTICE", "THOUGHT", "VENDOR", "PIXELS", "CIPHER")] == [
        "sent",
        "sent",
        None,
        None,
        None,
    ]


def test_output_that_the_model_saw_cut(tmp_path):
    rollout = Rollout().shell("cat a", "Total output lines: 3\n\nfirst\n…9 tokens truncated…last\n")
    history = read(tmp_path, ran(rollout, "cat a", "first\nMIDDLE\nlast\n", id=last_id(rollout)))
    (call,) = history.calls
    assert (call.output.read(), call.output_whole) == ("first\nMIDDLE\nlast\n", True)
    assert (exposure(history, "MIDDLE"), exposure(history, "first")) == ("stored", "sent")


def test_cut_output_is_not_whole(tmp_path):
    assert not read(tmp_path, Rollout().shell("cat a", "a\n[... omitted 5 of 9 lines ...]\nb")).calls[0].output_whole


def test_an_output_stored_twice_is_one_passage(tmp_path):
    rollout = Rollout().shell("ls", "a\n")
    assert texts(read(tmp_path, ran(rollout, "ls", "a\n", id=last_id(rollout))), "output") == ["a\n"]


def test_tool_text_is_decoded(tmp_path):
    rollout = Rollout().tool("mcp__a__b", {"body": "x\nIN"}, '[{"type":"text","text":"x\\nOUT"}]')
    history = read(tmp_path, rollout)
    assert (texts(history, "call"), texts(history, "output")) == (["body: x\nIN"], ["x\nOUT"])


@pytest.mark.parametrize(("version", "expected"), [("0.77.0", "stored"), ("0.120.0", "sent"), ("0.177.3", "stored")])
def test_some_releases_send_the_remote_address(tmp_path, version, expected):
    rollout = Rollout(version=version, header={"git": {"repository_url": "https://example.com/a.git"}})
    assert exposure(read(tmp_path, rollout), "example.com") == expected


def test_ghost_commits(tmp_path):
    ghost = {"id": "abc", "preexisting_untracked_files": ["a"], "preexisting_untracked_dirs": ["b"]}
    (checkpoint,) = read(tmp_path, Rollout(cwd="/w").item("ghost_snapshot", ghost_commit=ghost)).checkpoints
    assert (checkpoint.commit, checkpoint.cwd, checkpoint.untracked) == ("abc", "/w", ("a", "b"))
