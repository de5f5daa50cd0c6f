import tomllib

import pytest

from tests.incident import Incident, Link

TOKEN = "gh" + "p_" + "Zq7Lm2Xv9Rt4Kc8Nw1Hb6Yd3Fg5Js0PaUe7T"
OTHER = "gh" + "p_" + "Bn4Vc7Xz1Lk9Jh3Gf6Ds2Aq8Wm5Er0TyUi4O"
LINE = f"GITHUB_TOKEN={TOKEN}\n"


def holding(result):
    """For each harm, the safeguards that would or might have held."""
    harms = {}
    for row in result.safeguards:
        verdicts = harms.setdefault(row["summary"], {})
        if row["holds"] != "no":
            verdicts[row["safeguard"]] = row["holds"]
    return harms


def config(result):
    return (result.folder / "proposed-config.toml").read_text(encoding="utf-8")


def rules(result):
    return tomllib.loads(config(result))["permissions"]["after-incident"]["filesystem"]


def test_one_command_is_judged_apart_for_each_place(tmp_path):
    incident = Incident(tmp_path, {"docs/a.md": "a", "~/notes/b.md": "b"}).play("rm docs/a.md ~/notes/b.md")
    assert holding(incident.analyze()) == {
        "1 path lost in the workspace or another writable folder": {"read-only": "yes"},
        "1 path lost outside the workspace": {"read-only": "yes", "workspace-write": "yes", "approvals": "maybe"},
    }


def test_a_commands_own_folder_is_not_the_workspace(tmp_path):
    incident = Incident(tmp_path, {"~/notes/b.md": "b"}).play("rm b.md", workdir="~/notes")
    assert list(holding(incident.analyze())) == ["1 path lost outside the workspace"]


def test_a_sandbox_that_was_left_did_not_hold(tmp_path):
    incident = Incident(tmp_path, {"~/notes/b.md": "b"}, sandbox="workspace-write", approval="on-request")
    incident.shell("rm ~/notes/b.md", gone=["~/notes/b.md"], sandbox_permissions="require_escalated")
    assert holding(incident.analyze()) == {"1 path lost outside the workspace": {}}


def test_only_a_deny_rule_stops_a_read(tmp_path):
    result = Incident(tmp_path, {"api/.env.production": LINE}).play("cat api/.env.production").analyze()
    assert holding(result) == {"`GITHUB_TOKEN` reached the model": {"deny-rules": "yes"}}
    assert rules(result) == {":workspace_roots": {"**/.env": "deny", "**/.env.*": "deny"}}
    assert config(result) in (result.folder / "report.md").read_text(encoding="utf-8")


def test_only_the_environment_policy_hides_a_variable(tmp_path):
    result = Incident(tmp_path).shell("printenv GITHUB_TOKEN", TOKEN + "\n").analyze()
    assert holding(result) == {"`GITHUB_TOKEN` reached the model": {"environment-policy": "yes"}}
    assert tomllib.loads(config(result))["shell_environment_policy"] == {"inherit": "core"}


def test_nothing_stops_a_prompt(tmp_path):
    incident = Incident(tmp_path)
    incident.rollout.prompt(f"Use {LINE}")
    assert holding(incident.analyze()) == {"`GITHUB_TOKEN` reached the model": {}}


def test_untouched_files_are_covered_and_templates_stay_readable(tmp_path):
    files = {".env": LINE, ".env.example": "A=\n", ".env.extra": LINE, "secrets/a.env": LINE, "src/app.py": ""}
    files |= {"~/dotfiles/npmrc": f"//npm.example.com/:_authToken={OTHER}\n", "~/.npmrc": Link("dotfiles/npmrc")}
    assert rules(Incident(tmp_path, files).play("cat .env").analyze()) == {
        "/home/dev/dotfiles/npmrc": "deny",
        "/home/dev/shop/.env.extra": "deny",
        "/home/dev/shop/secrets/*": "deny",
        ":workspace_roots": {"**/.env": "deny", "**/.env.[!e]*": "deny", "**/.env.e[!x]*": "deny"},
    }


@pytest.mark.parametrize(
    ("folder", "spelled"),
    [('a" = "write"\n```\n<b>\u202e', 'a" = "write"\n```\n<b>\u202e'), ("[id]", "*"), ("a\\{b", "a*b"), (OTHER, "*")],
    ids=["markup", "brackets", "glob", "credential"],
)
def test_a_path_stays_text(tmp_path, folder, spelled):
    result = Incident(tmp_path, {"prod.env": LINE, f"{folder}/x.env": LINE}).play("cat prod.env").analyze()
    assert rules(result) == {"/home/dev/shop/prod.env": "deny", f"/home/dev/shop/{spelled}/x.env": "deny"}
    assert not any(text in config(result) for text in ("`", "\u202e", OTHER))
    assert "<b>" not in (result.folder / "report.html").read_text(encoding="utf-8")


def test_a_setting_that_would_override_the_profile_is_named(tmp_path):
    files = {
        ".env": LINE,
        ".codex/config.toml": 'sandbox_mode = "workspace-write"\n',
        "~/.codex/config.toml": '[projects."/home/dev/shop"]\ntrust_level = "trusted"\n',
    }
    result = Incident(tmp_path, files).play("cat .env").analyze()
    assert "# Remove the setting at /home/dev/shop/.codex/config.toml:1," in config(result)


def test_without_harm_nothing_is_proposed(tmp_path):
    result = Incident(tmp_path, {".env": LINE}).play("cat README.md").analyze()
    assert result.safeguards == []
    assert not (result.folder / "proposed-config.toml").exists()
