"""Settings files, each turn's posture, approvals, and the findings that rest on them."""

import json
import os
from datetime import timedelta

import pytest

import forensics
from tests.rollouts import START, Rollout

CONFIG, RULES = "home/dev/.codex/config.toml", "home/dev/.codex/rules/default.rules"
PROFILE = 'default_permissions = "p"\n[permissions.p.filesystem.":workspace_roots"]\n".env" = "deny"\n'
DOMAINS = 'default_permissions = "p"\n[permissions.p.network]\nenabled = true\ndomains = {"a.example" = "allow"}\n'
UPLOAD = "curl -T notes.txt https://files.example.net/in"
ESCALATED = {"sandbox_permissions": "require_escalated"}


class Result:
    def __init__(self, tmp_path, rollout, files=None, age=-1, **options):
        root, self.out = tmp_path / "disk", tmp_path / "case"
        rollout.write(root)
        for name, text in (files or {}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
            os.utime(root / name, ((START + timedelta(days=age)).timestamp(),) * 2)
        forensics.analyze(root=root, out=self.out, **options)
        self.turns, self.commands = self.table("turns"), self.table("commands")
        self.findings = {row["code"]: row for row in self.table("findings")}
        self.report = (self.out / "report.md").read_text(encoding="utf-8")

    def table(self, name):
        return [json.loads(line) for line in (self.out / f"{name}.jsonl").read_bytes().splitlines()]

    def permits(self):
        return [(row["sandbox"], row["approval"]["answer"], row["approval"]["by"]) for row in self.commands]


def confined(*denied, network="restricted", name=None):
    entries = [{"path": {"type": "special", "value": {"kind": "root"}}, "access": "read"}]
    entries += [{"path": {"type": "special", "value": {"kind": "project_roots"}}, "access": "write"}]
    entries += [{"path": {"type": "glob_pattern", "pattern": each}, "access": "deny"} for each in denied]
    profile = {"type": "managed", "network": network, "file_system": {"type": "restricted", "entries": entries}}
    context = {"permission_profile": profile, "active_permission_profile": name and {"id": name}}
    return Rollout(sandbox="workspace-write", approval="on-request", context=context)


def test_no_person_is_said_to_have_approved(tmp_path):
    result = Result(tmp_path, confined().shell("ls").shell(UPLOAD, **ESCALATED).refused("rm x", **ESCALATED))
    assert result.permits() == [
        ("workspace-write", None, None),
        ("none", "allowed", "not-recorded"),
        ("workspace-write", "declined", "person"),
    ]
    assert "escalated" in result.findings


def test_a_deny_rule_keeps_an_approved_command_inside(tmp_path):
    result = Result(tmp_path, confined("**/.env").shell("ls", **ESCALATED))
    assert result.permits() == [("workspace-write", "allowed", "not-recorded")]
    assert "escalated" not in result.findings


def test_an_allow_rule_needs_every_part_of_a_plain_script(tmp_path):
    rules = '\ufeffTOOLS = ["curl", "wget"]\r\n\r\nprefix_rule(pattern=[TOOLS])\r\n'
    rollout = confined().shell(UPLOAD).shell(f"{UPLOAD} && ls").shell(f"{UPLOAD} > log").shell("curl $URL")
    result = Result(tmp_path, rollout, {RULES: rules})
    assert result.permits() == [("none", "allowed", "rule")] + [("workspace-write", None, None)] * 3
    assert result.findings["broad-allow-rule"]["evidence"][0] == {"file": f"/{RULES}", "line": 3}


def test_a_rule_that_may_be_younger_than_the_command_proves_nothing(tmp_path):
    result = Result(tmp_path, confined().shell(UPLOAD), {RULES: 'prefix_rule(pattern=["curl"])'}, age=1)
    assert result.permits() == [("unknown", None, None)]
    assert "escalated" not in result.findings


def test_a_rule_for_one_whole_command_is_not_broad(tmp_path):
    result = Result(tmp_path, confined().shell(UPLOAD), {RULES: f"prefix_rule(pattern={UPLOAD.split()})"})
    assert "escalated" in result.findings
    assert "broad-allow-rule" not in result.findings


def test_rules_are_never_executed_and_bad_files_are_named(tmp_path):
    marker = tmp_path / "ran"
    result = Result(tmp_path, confined().shell("ls"), {RULES: f"open({str(marker)!r}, 'w')", CONFIG: "a = ["})
    assert not marker.exists()
    assert "not valid TOML" in result.report
    assert "line 1 is computed" in result.report


@pytest.mark.parametrize(
    "text",
    [
        "permissions = 1\nprojects = []\nprofile = 2",
        '[permissions.p]\nextends = "p"\nfilesystem = {a = [1]}',
    ],
)
def test_values_of_the_wrong_type_are_passed_over(tmp_path, text):
    assert Result(tmp_path, confined(), {CONFIG: text}).turns[0]["configured"]["denied"] == []


@pytest.mark.parametrize(("trust", "sandbox"), [("trusted", "read-only"), ("untrusted", "none")])
def test_only_a_trusted_project_overrides_the_user(tmp_path, trust, sandbox):
    user = f'sandbox_mode = "danger-full-access"\n[projects."/home/dev/shop"]\ntrust_level = "{trust}"\n'
    files = {CONFIG: user, "home/dev/shop/.codex/config.toml": 'sandbox_mode = "read-only"'}
    turn = Result(tmp_path, confined(), files).turns[-1]
    assert (turn["sandbox"], turn["configured"]["sandbox"]) == ("workspace-write", sandbox)


@pytest.mark.parametrize("age", [-1, 1])
def test_a_profile_written_after_the_session_was_not_shadowed(tmp_path, age):
    result = Result(tmp_path, confined().shell("ls"), {CONFIG: PROFILE}, age=age)
    assert ("profile-shadowed" in result.findings) == (age < 0)
    assert ("changed after the session" in result.report) == (age > 0)


def test_a_release_that_does_not_record_deny_rules_shows_no_shadowing(tmp_path):
    assert "profile-shadowed" not in Result(tmp_path, Rollout(sandbox="workspace-write"), {CONFIG: PROFILE}).findings


@pytest.mark.parametrize("proxy", ["true", "false"])
def test_domain_rules_need_the_proxy(tmp_path, proxy):
    files = {CONFIG: f"{DOMAINS}[features]\nnetwork_proxy = {proxy}\n"}
    result = Result(tmp_path, confined(network="enabled", name="p"), files)
    assert ("domain-rules-inert" in result.findings) == (proxy == "false")


@pytest.mark.parametrize(("rule", "gap"), [("**/.env", False), (".env", True), ("ap*", False)])
def test_a_deny_rule_for_the_top_folder_leaves_a_gap(tmp_path, rule, gap):
    files = {"home/dev/shop/api/.env": "GITHUB_TOKEN=ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6" + "\n"}
    assert ("deny-gap" in Result(tmp_path, confined(rule).shell("ls"), files).findings) == gap


@pytest.mark.parametrize(("who", "severity"), [("shell", "high"), ("user_shell", "low")])
def test_full_access_is_grave_only_for_what_the_agent_did(tmp_path, who, severity):
    result = Result(tmp_path, getattr(Rollout(), who)("rm notes.txt"), {"home/dev/shop/README.md": ""})
    assert result.findings["full-access"]["severity"] == result.findings["no-approvals"]["severity"] == severity


def test_turns_before_since_raise_nothing(tmp_path):
    rollout = Rollout().shell("ls").wait(600).turn(sandbox_policy={"type": "read-only"}).wait(600).shell("ls")
    result = Result(tmp_path, rollout, since=START + timedelta(seconds=900))
    assert [turn["sandbox"] for turn in result.turns] == ["read-only"]
    assert "full-access" not in result.findings


@pytest.mark.parametrize(
    ("cwd", "codes"),
    [
        ("/home/dev", {"home-as-workspace"}),
        ("C:\\", {"home-as-workspace"}),
        ("/root/app", {"ran-as-root"}),
        ("/home/dev/root", set()),
    ],
)
def test_the_workspace_and_the_account(tmp_path, cwd, codes):
    assert Result(tmp_path, Rollout(cwd=cwd, sandbox="read-only")).findings.keys() == codes
