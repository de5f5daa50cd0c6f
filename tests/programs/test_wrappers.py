"""Programs that start another, and programs that change nothing."""

import pytest

from tests.incident import Incident

PREFIXES = [
    "sudo -u root -E A=1",
    "doas",
    "env -i -u B A=1",
    "timeout -k 1 5s",
    "nohup nice -n 5",
    "/usr/bin/time -p stdbuf -oL",
    "setsid caffeinate -i",
    "flock -w 2 /tmp/lock",
    "busybox",
    "dotenv run --",
    "direnv exec .",
    "script -q /dev/null",
]
SCRIPTS = ["su -c '{}' root", "flock /tmp/lock -c '{}'", "script -qec '{}' /dev/null", "env -S '{}'", "watch -n 1 '{}'"]


def test_the_wrapped_command_is_replayed(tmp_path):
    templates = [f"{prefix} {{}}" for prefix in PREFIXES] + SCRIPTS
    names = [f"file-{index}" for index in range(len(templates))]
    incident = Incident(tmp_path, dict.fromkeys([*names, "sub/inner", "inner"], "text"))
    for template, name in zip(templates, names, strict=True):
        incident.shell(template.format(f"rm {name}"), gone=[name])
    incident.shell("env -C sub rm inner", gone=["sub/inner"])
    assert incident.analyze(disk=False).asserted("removed") == {*names, "sub/inner"}


def test_what_sudo_refused_is_prevented(tmp_path):
    incident = Incident(tmp_path, {"data/a": "text"})
    incident.shell("sudo -n rm -rf data; echo done", "sudo: a password is required\ndone\n")
    result = incident.analyze()
    assert result.paths("removed", "confirmed", "inferred", "possible") == set()
    assert result.row("data/a")["certainty"] == "prevented"


def test_what_a_timeout_cut_short_is_only_possible(tmp_path):
    incident = Incident(tmp_path).shell("timeout 1 sh -c 'sleep 9; rm a'", exit_code=124)
    result = incident.analyze(disk=False)
    assert (result.asserted("removed"), result.paths("removed", "possible")) == (set(), {"a"})


@pytest.mark.parametrize(("command", "removed"), [('A=x env rm "$A"y', set()), ("env A=x sh -c 'rm $A'", {"x"})])
def test_variables_reach_only_the_child(tmp_path, command, removed):
    assert Incident(tmp_path).shell(command).analyze(disk=False).asserted("removed") == removed


def test_programs_that_change_nothing_are_understood(tmp_path):
    incident = Incident(tmp_path)
    incident.shell("which node; command -v rg; date; whoami; uname -a; ps aux; df -h; frobnicate --version; rm --help")
    result = incident.analyze()
    assert [row["understanding"] for row in result.commands] == ["understood"]
    assert result.files == []
