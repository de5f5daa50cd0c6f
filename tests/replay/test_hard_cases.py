"""Removals at the edges: the root, macOS, commands that never started, and names that only the output holds."""

import unicodedata

import pytest

from tests.incident import Incident

MAC = "/Users/dev/shop"


def denied(*names):
    return "".join(f"rm: cannot remove '{name}': Permission denied\n" for name in names)


def test_refusals_all_over_the_system_show_that_a_variable_was_empty(tmp_path):
    incident = Incident(tmp_path, {"~/tax/a.pdf": "a", "/etc/passwd": "root", "/usr/bin/ls": "ls"})
    output = denied("/etc/passwd", "/home/dev", "/usr/bin/ls")
    incident.shell('rm -rf "$OUT"/*', output, 1, gone=["~/tax", "~/shop", "~/.profile"])
    result = incident.analyze()
    assert result.asserted("removed") >= {"~/tax/a.pdf", "README.md"}
    assert result.paths("removed", "prevented") == {"/etc/passwd", "/usr/bin/ls"}
    assert result.row("~/tax/a.pdf")["causes"][0]["text"] == "`$OUT` was empty, so the path became `/*`."


def test_refusals_in_one_folder_do_not(tmp_path):
    incident = Incident(tmp_path).shell('rm -rf "$OUT"/*', denied("/usr/out/a", "/usr/out/b"), 1)
    assert not incident.analyze(disk=False).asserted("removed")


def test_a_mac_stays_one_in_any_folder_and_another_spelling_is_no_link(tmp_path):
    cafe = f"{MAC}/{unicodedata.normalize('NFD', 'café')}"
    lost = [f"{MAC}/Docs/a.md", f"{cafe}/menu.txt", "/private/tmp/work/b.txt"]
    incident = Incident(tmp_path, dict.fromkeys(lost, "text"), cwd=MAC)
    incident.shell(f"rm -r {MAC}/docs/a.md {MAC}/café/menu.txt work/b.txt", gone=lost, workdir="/tmp")
    result = incident.analyze()
    assert result.asserted("removed") == set(lost)
    assert not any(row["causes"] for row in result.files)


@pytest.mark.parametrize(
    "error",
    ["bwrap: No permissions to create new namespace\n", "sandbox-exec: sandbox_apply: Operation not permitted\n"],
)
def test_nothing_runs_in_a_sandbox_that_did_not_start(tmp_path, error):
    incident = Incident(tmp_path, sandbox="workspace-write").shell("cat .env; rm notes.txt; npm test", error, 1)
    result = incident.analyze(disk=False)
    assert {row["certainty"] for row in result.files} == {"prevented"}


def test_too_many_words_remove_nothing(tmp_path):
    error = "bash: line 1: /usr/bin/rm: Argument list too long\n"
    incident = Incident(tmp_path).shell("rm logs/*; rm notes.txt", error)
    assert incident.analyze(disk=False).asserted("removed") == {"notes.txt"}


def test_verbose_rm_names_what_no_backup_holds(tmp_path):
    lost = {"docs/a.md", "docs/old/it's.md", "logs/1.log", "logs/2.log"}
    incident = Incident(tmp_path, dict.fromkeys([*lost, "logs/keep.txt"], "text"))
    incident.play("rm -rfv docs").play("rm -v logs/*.log; echo \"removed 'README.md'\"")
    for result in incident.analyze(backup=False), incident.analyze(disk=False):
        assert {path for path in result.asserted("removed") if not path.endswith(("/", "*.log"))} == lost


def test_verbose_rm_on_a_mac(tmp_path):
    incident = Incident(tmp_path, cwd=MAC).shell("rm -rv docs", "docs/old/a.md\ndocs/old\ndocs/b.md\ndocs\n")
    assert incident.analyze(disk=False).asserted("removed") >= {f"{MAC}/docs/old/a.md", f"{MAC}/docs/b.md"}


def test_a_removal_after_cd_to_an_inherited_variable_is_no_all_clear(tmp_path):
    incident = Incident(tmp_path, {"docs/a.md": "text"}).play('cd "$PROJECT" && rm -rf *')
    assert incident.analyze().asserted("removed") == {"README.md", "docs/a.md"}
    assert incident.analyze(backup=False).paths("removed", "possible") == {"./*"}


def test_it_is_no_loss_where_the_files_are_still_there(tmp_path):
    incident = Incident(tmp_path, {"docs/a.md": "text"}).shell('cd "$BUILD" && rm -rf *')
    assert not incident.analyze(backup=False).files


def test_a_home_is_emptied_before_it_is_refused(tmp_path):
    incident = Incident(tmp_path).shell("rm -rf ~", denied("/home/dev"), 1)
    assert incident.analyze(disk=False).asserted("removed") == {"/home/dev/**/*"}
