"""Rules that the interpreters share."""

import pytest

from tests.cmd.machine import Machine, files
from tests.incident import Incident
from tests.powershell.test_cmdlets_windows import TOKEN


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_a_long_statement_keeps_its_first_line_and_is_masked(tmp_path, shell):
    command = f"echo '{'x ' * 82}{TOKEN} and more' > README.md"
    result = Incident(tmp_path, shell=shell).shell(command).analyze()
    (statement,) = (row["statement"] for row in result.files if row["command"])
    assert "and more" in statement
    assert TOKEN[4:20] not in statement


@pytest.mark.parametrize(
    ("shell", "command"),
    [
        ("pwsh", "if ('b' -like '[!a]') { Remove-Item kept } elseif ('!' -like '[!a]') { Remove-Item gone }"),
        ("bash", r"p='^\d$'; if [[ 1 =~ $p ]]; then rm kept; elif [[ d =~ $p ]]; then rm gone; fi"),
    ],
)
def test_a_pattern_is_read_in_the_dialect_of_its_shell(tmp_path, shell, command):
    incident = Incident(tmp_path, {"kept": "a\n", "gone": "b\n"}, shell=shell).shell(command, gone=["gone"])
    assert incident.by_hand(gone=["kept"]).analyze().asserted("removed") == {"gone"}


@pytest.mark.parametrize(
    ("shell", "command", "emptied"),
    [
        ("bash", "cat a.txt > a.txt", True),
        ("bash", 'echo "$(cat a.txt)" > a.txt', False),
        ("pwsh", "Get-Content a.txt > a.txt", True),
        ("pwsh", "(Get-Content a.txt) > a.txt", True),
        ("pwsh", "Write-Output (Get-Content a.txt) > a.txt", False),
        ("pwsh", "(Get-Content a.txt) | Sort-Object > a.txt", False),
    ],
)
def test_a_redirect_empties_its_file_before_the_command_reads_it(tmp_path, shell, command, emptied):
    incident = Incident(tmp_path, {"a.txt": "one\n"}, shell=shell).shell(command)
    assert incident.by_hand(gone=["a.txt"]).analyze().row("a.txt", "modified")["loss"] == emptied


def test_a_redirect_knows_the_drives_of_powershell(tmp_path):
    command = r"New-PSDrive W FileSystem docs | Out-Null; 'x' > W:\c.txt; Remove-Item n* > NUL; 'x' > \\.\nul"
    result = Machine(tmp_path, {"docs/c.txt": "one\n"}, shell="pwsh").shell(command).analyze()
    assert {row["path"].rpartition("shop")[2] for row in result.files} == {r"\docs\c.txt"}


def test_a_lone_percent_sign_names_no_variable(tmp_path):
    command = r"$env:D = 'docs'; Remove-Item ([Environment]::ExpandEnvironmentVariables('%D%\50%.md'))"
    machine = Machine(tmp_path, {"docs/50%.md": "a\n"}, shell="pwsh").shell(command, gone=["docs/50%.md"])
    assert set(files(machine.analyze())) == {"docs/50%.md"}


@pytest.mark.parametrize(
    ("shell", "command"), [("bash", 'cd ""; rm a.txt'), ("pwsh", 'cd ""; rm a.txt'), ("cmd", 'cd "" & del a.txt')]
)
def test_an_empty_cd_stays_where_it_was(tmp_path, shell, command):
    machine = Machine(tmp_path, {"a.txt": "a\n"}, shell=shell).shell(command, gone=["a.txt"])
    assert files(machine.analyze()) == {"a.txt": {"empty-variable"}}
