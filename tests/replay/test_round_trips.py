"""A file that one call changes and puts back."""

import pytest

from tests.incident import Incident

FILES = {"src/app.py": "add\n", "notes.txt": "a note\n", "~/.ssh/config": "Host a\n"}


def changes(result, name):
    return [row for row in result.files if name in row["path"] and row["action"] != "read"]


@pytest.mark.parametrize("backup", [True, False])
@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("cp src/app.py x.bak && sed -i s/add/put/ src/app.py; cp x.bak src/app.py", "app.py"),
        ("cp notes.txt x.bak; echo x > notes.txt; mv x.bak notes.txt", "notes.txt"),
        ("mv src off && ls; mv off src", "app.py"),
    ],
)
def test_it_has_no_row(tmp_path, command, name, backup):
    assert changes(Incident(tmp_path, FILES).play(command).analyze(backup), name) == []


@pytest.mark.parametrize(
    "command",
    [
        "cp notes.txt x.bak; echo x > notes.txt; cp x.bak notes.txt; echo y > notes.txt",
        "cp notes.txt x.bak; echo x > notes.txt; echo y >> x.bak; cp x.bak notes.txt",
        "mv notes.txt off; echo x > off; mv off notes.txt",
    ],
)
def test_one_that_is_not_as_it_was_keeps_its_row(tmp_path, command):
    assert changes(Incident(tmp_path, FILES).play(command).analyze(backup=False), "notes.txt")


def test_outside_the_project_it_is_told_but_is_no_loss(tmp_path):
    command = "cp ~/.ssh/config x.bak; echo 'Host b' > ~/.ssh/config; cp x.bak ~/.ssh/config"
    [row] = changes(Incident(tmp_path, FILES).play(command).analyze(backup=False), ".ssh/config")
    assert (row["action"], row["loss"]) == ("modified", False)
