"""Files that hold nothing but a value, when only the log is at hand."""

import pytest

import forensics
from tests.rollouts import Rollout

VALUE = "".join(("Kq9vm", "Pw77z", "zAb3X", "e81Lm"))


def analyse(folder, command, output):
    log = Rollout().shell(command, output)
    log.write(folder / "logs")
    return forensics.analyze([folder / "logs/home/dev/.codex"], out=folder / "case", jobs=1)


@pytest.mark.parametrize("name", [".vault-token", ".vault_pass.txt", "shop/config/master.key"])
def test_a_printed_value_is_rotated_and_masked(tmp_path, name):
    case = analyse(tmp_path, f"cat ~/{name}", f"{VALUE}\n")
    assert list(case.credentials["action"]) == ["rotate"]
    assert [file.name for file in case.path.iterdir() if VALUE.encode() in file.read_bytes()] == []


def test_an_ansible_password_may_be_short(tmp_path):
    assert list(analyse(tmp_path, "cat ~/.vault-pass", f"{VALUE[:10]}\n").credentials["action"]) == ["rotate"]


@pytest.mark.parametrize("command", ["cat ~/build-id", "sha1sum ~/.vault-token | cut -c1-20"])
def test_other_words_are_no_credentials(tmp_path, command):
    assert "rotate" not in list(analyse(tmp_path, command, f"{VALUE}\n").credentials["action"])
