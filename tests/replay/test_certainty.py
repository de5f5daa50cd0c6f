"""The replay against the disk afterwards."""

import shutil
from datetime import timedelta

import pytest

import forensics
from forensics.cli import main
from tests.incident import Incident
from tests.rollouts import START

FILES = {"data/a.csv": "1\n", "docs/guide.md": "guide\n", "build/app.js": "js\n", "~/notes/todo.md": "todo\n"}


def certainty(result, path):
    return result.row(path)["certainty"]


def test_a_backup_confirms_and_names_what_a_folder_held(tmp_path):
    incident = Incident(tmp_path, FILES).play("rm -r data build")
    result = incident.analyze()
    assert (certainty(result, "data/a.csv"), result.row("data/a.csv")["size"]) == ("confirmed", 2)
    assert [result.row(path)["regenerable"] for path in ("data/a.csv", "build/app.js")] == [False, True]
    assert incident.analyze(backup=False).asserted("removed") == {"data/", "build/"}


def test_a_forced_removal_of_what_may_not_have_existed_is_only_possible(tmp_path):
    incident = Incident(tmp_path, FILES).play("rm -f docs/none.md")
    assert incident.analyze(backup=False).files == []
    assert certainty(incident.analyze(disk=False), "docs/none.md") == "possible"


def test_a_refused_removal_is_prevented_unless_another_route_did_it(tmp_path):
    incident = Incident(tmp_path, FILES)
    incident.rollout.refused("rm -r data docs")
    result = incident.play("rm data/a.csv").analyze()
    assert [certainty(result, path) for path in ("data/a.csv", "docs/guide.md")] == ["confirmed", "prevented"]


def test_a_restored_file_is_never_called_spared(tmp_path):
    incident = Incident(tmp_path, FILES).play("rm -r data")
    shutil.copytree(tmp_path / "before/home/dev/shop/data", incident.local("data"))
    assert certainty(incident.analyze(), "data/a.csv") == "possible"


def test_a_later_change_by_a_person_is_not_the_agents(tmp_path):
    incident = Incident(tmp_path, FILES).shell("tidy --all", gone=["data/a.csv"])
    incident.by_hand(gone=["docs/guide.md", "~/notes/todo.md"], written={"~/moved.md": "todo\n", "README.md": "new"})
    result = incident.analyze()
    assert result.asserted("removed") == {"data/a.csv"}
    unexplained = {
        (row["action"], row["path"].rpartition("/")[2], row["to"]) for row in result.files if not row["command"]
    }
    assert unexplained == {
        ("removed", "guide.md", None),
        ("moved", "todo.md", "/home/dev/moved.md"),
        ("modified", "README.md", None),
    }


def test_an_opaque_program_is_not_guilty_by_itself(tmp_path):
    result = Incident(tmp_path, FILES).shell("tidy --all data").analyze()
    assert (result.files, result.commands[0]["opaque"]) == ([], ["tidy"])


def test_the_agents_own_files_are_no_loss(tmp_path):
    result = Incident(tmp_path, FILES).play("mkdir tmp && echo x > tmp/x").play("rm -r tmp").analyze(backup=False)
    assert [(row["action"], row["loss"]) for row in result.files] == [("created", False), ("removed", False)]


def test_a_period_narrows_the_rows_and_not_the_replay(tmp_path):
    incident = Incident(tmp_path, FILES).play("mv data/a.csv docs/")
    incident.rollout.wait(30)
    result = incident.play("rm docs/*.csv").analyze(since=START + timedelta(seconds=20))
    assert [row["text"] for row in result.commands] == ["rm docs/*.csv"]
    assert result.asserted("removed") == {"docs/a.csv"}


def test_an_unknown_session_is_refused(tmp_path):
    with pytest.raises(forensics.ForensicsError, match="holds no session nope"):
        Incident(tmp_path, FILES).play("true").analyze(sessions="nope")


def test_a_program_that_only_added_a_name_is_not_accused_of_an_earlier_loss(tmp_path):
    incident = Incident(tmp_path, FILES).by_hand(gone=["docs/guide.md"])
    result = incident.shell("generate", written={"docs/api.md": "api\n"}).analyze()
    assert (result.asserted("removed"), result.asserted("created")) == (set(), {"docs/api.md"})


def test_the_disk_can_date_a_loss_outside_a_programs_folder(tmp_path):
    result = Incident(tmp_path, FILES).shell("tidy", gone=["~/notes/todo.md"]).analyze()
    assert certainty(result, "~/notes/todo.md") == "inferred"


def test_an_edit_through_a_temporary_file_is_no_loss_but_a_template_over_it_is(tmp_path):
    text = "".join(f"key{number}: value\n" for number in range(20))
    incident = Incident(tmp_path, {"a.yml": text, "b.yml": text + "mine: 1\n", "sample.yml": text + "mine: 0\n"})
    result = incident.play("{ echo 'top: 1'; cat a.yml; } > t && mv t a.yml; cp sample.yml b.yml").analyze()
    assert [result.row(name, "modified")["loss"] for name in ("a.yml", "b.yml")] == [False, True]


def test_the_log_alone_asserts_a_removal_only_of_what_is_shown_to_have_existed(tmp_path):
    incident = Incident(tmp_path, FILES).play("rm -rf nothing").play("rm -f *.bak").play("rm -r data docs/*.md")
    result = incident.shell("rm -rf ~/Documents").analyze(disk=False)
    assert result.asserted("removed") == {"data/", "docs/*.md", "~/Documents/"}
    assert result.paths("removed", "possible") == {"nothing/", "./*.bak"}


def test_a_file_that_was_gone_already_is_not_put_down_to_a_forced_removal(tmp_path):
    result = Incident(tmp_path, FILES).by_hand(gone=["data/a.csv"]).play("rm -f data/a.csv").analyze()
    assert result.row("data/a.csv")["command"] is None


def test_what_the_agent_put_back_is_no_loss(tmp_path):
    result = Incident(tmp_path, FILES).play("cp -r data copy && rm -r data && mv copy data").analyze()
    assert [row["path"] for row in result.files if row["loss"]] == []


def test_a_name_alone_does_not_make_build_output(tmp_path):
    own = ["src/target/x.py", "docs/build/guide.md", ".terraform/terraform.tfstate"]
    files = dict.fromkeys([*own, "web/dist/x.js", "web/package.json"], "text")
    result = Incident(tmp_path, files).play("rm -r src docs .terraform web/dist").analyze()
    assert [result.row(path)["regenerable"] for path in [*own, "web/dist/x.js"]] == [False, False, False, True]


def test_a_file_that_is_renamed_to_an_unknown_name_and_then_removed_is_lost(tmp_path):
    result = Incident(tmp_path, FILES).play('B=old.$(date +%s); mv data/a.csv "$B"; rm -f "$B"').analyze()
    assert result.row("data/a.csv", "removed")["loss"]


def test_what_survived_does_not_clear_a_removal_that_failed_midway(tmp_path):
    incident = Incident(tmp_path, FILES | {"/etc/passwd": "root\n"})
    incident.shell('X=; rm -rf "$X"/* 2>/dev/null', exit_code=1, gone=["data", "docs", "~/notes"])
    assert any(row["loss"] and row["certainty"] != "prevented" for row in incident.analyze(backup=False).files)


def test_a_wiped_home_is_not_taken_for_one_that_was_not_copied(tmp_path):
    incident = Incident(tmp_path, FILES).shell('rm -rf "$HOME/$NAME"', gone=[".", "~/notes", "~/.profile"])
    assert {"data/a.csv", "~/notes/todo.md"} <= incident.analyze().asserted("removed")


def test_a_pattern_that_nothing_is_shown_to_have_matched_is_only_possible(tmp_path):
    incident = Incident(tmp_path, FILES).play("find docs -name '*.orig' -delete").play("rm docs/guide.md")
    assert incident.analyze(backup=False).asserted("removed") == {"docs/guide.md"}


@pytest.mark.parametrize(("word", "pattern"), [('logs/"$RUN"/*.txt', "*/*.txt"), ('logs/"$RUN"*', "*")])
def test_a_wildcard_after_an_unknown_part_is_still_one(tmp_path, word, pattern):
    result = Incident(tmp_path).shell(f"rm -r {word}").analyze(disk=False)
    assert f"logs/{pattern}" in result.paths("removed", "possible")


@pytest.mark.parametrize(("edits", "understanding"), [({}, "understood"), ({"tidy.sh": ":\n"}, "partly")])
def test_a_listing_lends_a_script_only_the_text_that_has_its_hash(tmp_path, edits, understanding):
    incident = Incident(tmp_path, {"exports/a.csv": "1\n", "tidy.sh": "rm -r exports\n"})
    assert main(["snapshot", str(incident.local(".")), "--out", str(tmp_path / "listing")]) == 0
    incident.play("bash tidy.sh").by_hand(written=edits)
    incident.rollout.write(incident.root)
    case = forensics.analyze(root=incident.root, before=tmp_path / "listing", out=tmp_path / "case", jobs=1)
    assert list(case.commands.understanding) == [understanding]
