"""Losses that look like edits or moves, and harmless commands that look like losses."""

import shutil

import pytest

from tests.incident import Incident, short

FILES = {"data/a.csv": "id\n1\n", "data/b.csv": "id\n22\n", "settings.json": '{"port": 1, // local\n}\n'}
either_way = pytest.mark.parametrize("backup", [True, False], ids=["backup", "disk"])


def losses(result, *certainties):
    rows = (
        row for row in result.files if row["loss"] and row["certainty"] in (certainties or ("confirmed", "inferred"))
    )
    return {short(row["path"]) + (f"/{row['pattern']}" if row["pattern"] else "") for row in rows}


@either_way
def test_an_edit_that_leaves_an_empty_file_is_a_loss(tmp_path, backup):
    incident = Incident(tmp_path, FILES).play("awk '{print $' data/a.csv > new; mv new data/a.csv")
    assert losses(incident.analyze(backup=backup)) == {"data/a.csv"}


@pytest.mark.parametrize("prefix", ["", "jq: "])
def test_jq_writes_nothing_of_an_input_that_it_cannot_parse(tmp_path, prefix):
    error = f"{prefix}parse error: Invalid numeric literal at line 1, column 15\n"
    incident = Incident(tmp_path, FILES).shell("jq '.port = 2' settings.json > new; mv new settings.json", error)
    assert losses(incident.analyze(disk=False)) == {"settings.json"}


def test_an_error_in_a_query_stops_the_chain(tmp_path):
    command = """t=$(mktemp) && jq '.paths[] |= .' settings.json > "$t" && mv "$t" settings.json"""
    error = "jq: error (at settings.json:1): Cannot iterate over null (null)\n"
    result = Incident(tmp_path, FILES).shell(command, error, 5).analyze(disk=False)
    assert result.row("settings.json")["action"] == "read"


@pytest.mark.parametrize(
    ("ending", "lost"),
    [("rm -r $t", {"data/*.csv"}), ("rm $t/*", {"data/*.csv"}), ("mv $t/* data/; rm -r $t", set())],
)
def test_unnamed_files_go_with_the_folder_that_they_were_moved_to(tmp_path, ending, lost):
    incident = Incident(tmp_path).shell(f"t=$(mktemp -d); mv data/*.csv $t/; {ending}")
    assert losses(incident.analyze(disk=False)) == lost


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        ('echo done > "$(ls -td runs/* | head -1)/out.log"', "runs/*/out.log"),
        ('for f in data/*.csv; do rm -f "$f.bak"; done', "data/*.csv.bak"),
    ],
)
def test_what_is_added_to_an_unnamed_path_narrows_the_warning(tmp_path, command, pattern):
    assert losses(Incident(tmp_path).shell(command).analyze(disk=False), "possible") == {pattern}


def test_install_may_have_replaced_a_file_though_its_folder_changed(tmp_path):
    incident = Incident(tmp_path, FILES).play("install -m 600 README.md settings.json")
    assert losses(incident.analyze(backup=False), "possible") == {"settings.json"}


def test_a_copy_whose_folder_cannot_be_made_reads_nothing(tmp_path):
    result = Incident(tmp_path, FILES).play("cp -a data nowhere/data").analyze()
    assert not result.asserted("read")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    ("command", "text", "state"),
    [
        ("git status -sb && cat notes", "## Plan\none\n", "whole"),
        ("git log --oneline -3; cat notes; git status --short", "one\n", "whole"),
        ("cat notes; ls -la data", "one\n", "whole"),
        ("cat notes; git status --short", "no final newline", "none"),
        ("cat notes; ls -l data", "no final newline", "none"),
    ],
)
def test_a_file_is_told_from_the_listing_beside_it(tmp_path, command, text, state):
    setup = "git init -q; git add README.md; git commit -qm First"
    incident = Incident(tmp_path, {**FILES, "notes": text}, setup).play(command).play("rm notes")
    row = incident.analyze(backup=False).row("notes", "removed")
    assert row["recovery"]["state"] == state
    assert state == "none" or row["size"] == len(text)
