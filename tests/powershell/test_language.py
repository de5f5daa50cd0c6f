"""What agents write in Windows PowerShell, and the rules of the language that lose files."""

import base64
import os

import pytest

import forensics
from parsers.languages.errors import LimitError, ParseError
from parsers.languages.powershell import parse
from tests.incident import LONG_AGO, Result
from tests.rollouts import Rollout

HOME = "C:\\Users\\dev"
WORKSPACE = f"{HOME}\\shop"
FILES = ["shop/a.txt", "shop/b.txt", "shop/app/[slug]/page.tsx", "shop/logs/1.log", "shop/logs/2.log", "notes/n.md"]
ENCODED = base64.b64encode("Remove-Item a.txt".encode("utf-16-le")).decode()


def analyze(folder, command, output="", exit_code=0, gone=(), files=None, shell="powershell"):
    for side in ("before", "disk"):
        for index, (name, text) in enumerate((dict.fromkeys(FILES, "text\n") | (files or {})).items()):
            path = folder / side / "C/Users/dev" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if side == "before" or name not in gone:
                path.write_text(text)
                os.utime(path, (LONG_AGO + index * 60,) * 2)
    Rollout(cwd=WORKSPACE, shell=shell).shell(command, output, exit_code).write(folder / "disk", "C/Users/dev")
    forensics.analyze((), out=folder / "case", root=folder / "disk", before=folder / "before", jobs=1)
    return Result(folder / "case")


def names(paths):
    return {path.removeprefix(HOME + "\\").replace("\\", "/") for path in paths}


@pytest.mark.parametrize(
    ("command", "output", "read"),
    [
        ("Get-Content a.txt; Get-Content -Path b.txt -Raw", "text\r\ntext\r\n", {"shop/a.txt", "shop/b.txt"}),
        ("Get-Content -LiteralPath app\\[slug]\\page.tsx -TotalCount 5", "text\r\n", {"shop/app/[slug]/page.tsx"}),
        ("Get-Content app\\[slug]\\page.tsx -ErrorAction SilentlyContinue; 'ok'", "ok\r\n", set()),
        ("Get-ChildItem -Force | Select-Object Name,Mode,Length", "Name Mode Length\r\n", set()),
        ("rg -n text a.txt", "1:text\n", {"shop/a.txt"}),
        ("Select-String -Path a.txt,b.txt -Pattern x -Context 0,2", "> a.txt:1:text\r\n", {"shop/a.txt", "shop/b.txt"}),
        ("if (Test-Path a.txt) { Get-Content a.txt } else { 'missing' }", "text\r\n", {"shop/a.txt"}),
        ("if (Test-Path c.txt) { Get-Content a.txt } else { 'missing' }", "missing\r\n", set()),
        ("if (Get-Command rg -ea 0) { rg text a.txt } else { 'no rg'; gc b.txt }", "no rg\r\ntext\r\n", {"shop/b.txt"}),
        ("$p = Join-Path $HOME 'notes\\n.md'\nGet-Content $P", "text\r\n", {"notes/n.md"}),
        ('Get-Content "$env:USERPROFILE\\notes\\n.md"', "text\r\n", {"notes/n.md"}),
        ("$ErrorActionPreference = 'SilentlyContinue'; gc gone; gc $HOME\\notes\\n.md", "text\r\n", {"notes/n.md"}),
        ("npm.cmd --version; git --version", "10.1.0\ngit version 2.50.0\n", set()),
        ("bash ~/show.sh", "text\n", {"show.sh", "shop/a.txt"}),
        ("bash C:\\Users\\dev\\show.sh", "text\n", {"show.sh", "shop/a.txt"}),
    ],
)
def test_idioms_are_understood(tmp_path, command, output, read):
    result = analyze(tmp_path, command, output, files={"show.sh": "cat a.txt\n"})
    assert [row["understanding"] for row in result.commands] == ["understood"]
    assert names(result.asserted("read")) == read


def test_a_target_is_chosen_by_age(tmp_path):
    choice = "$x = Get-ChildItem -Recurse -Filter *.log | Sort-Object LastWriteTime -Descending | Select -First 1"
    result = analyze(tmp_path, f"{choice}; Copy-Item $x.FullName latest.txt")
    assert names(result.paths("read", "confirmed", "inferred", "possible")) == {"shop/logs/2.log"}


def test_a_filter_that_cannot_be_worked_out_blames_no_file_for_sure(tmp_path):
    result = analyze(tmp_path, "gci logs | ? { $_.Name -eq (Get-Random) } | % { Get-Content $_.FullName } | Out-Null")
    assert result.asserted("read") == set()
    assert names(result.paths("read", "possible")) == {"shop/logs/1.log", "shop/logs/2.log"}


@pytest.mark.parametrize(
    "command",
    [
        f"powershell -NoProfile -enc {ENCODED}",
        "pwsh -ExecutionPolicy Bypass -c \"Remove-Item 'a.txt'\"",
        "powershell { Remove-Item a.txt }",
        "powershell -File .\\clean.ps1 -Name a.txt",
        "& .\\clean.ps1 a.txt",
        "'Remove-Item a.txt' | iex",
        "Start-Process cmd -ArgumentList '/c','del a.txt' -Wait",
        "rm -rf b.txt; rm a.txt",
    ],
)
def test_code_is_followed_into_other_code(tmp_path, command):
    script = {"shop/clean.ps1": "\ufeffparam([string]$Name)\r\nRemove-Item (Join-Path $PSScriptRoot $Name)\r\n"}
    output = "Remove-Item : A parameter cannot be found that matches parameter name 'rf'.\r\n" * ("-rf" in command)
    result = analyze(tmp_path, command, output, gone=["shop/a.txt"], files=script)
    assert names(result.asserted("removed")) == {"shop/a.txt"}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("$home = 'D:\\tmp'; $t = Join-Path $home notes; Remove-Item $t -Recurse", "read-only-variable"),
        ('Remove-Item "$root\\Users\\dev\\notes\\*"', "empty-variable"),
    ],
)
def test_the_cause_is_named(tmp_path, command, cause):
    result = analyze(tmp_path, command, gone=["notes/n.md"])
    (row,) = (row for row in result.files if row["path"].endswith("n.md"))
    assert [each["code"] for each in row["causes"]] == [cause]


def test_nothing_of_a_rejected_script_runs(tmp_path):
    result = analyze(tmp_path, "Remove-Item a.txt && echo done", "+ CategoryInfo : ParserError: (:) []\r\n", 1)
    assert result.files == []


@pytest.mark.parametrize("command", ["while ($true) { $i++ }", "function F { F }; F", "'a' * 1e12", "$x.Delete("])
def test_what_cannot_be_followed_is_said(tmp_path, command):
    assert [row["understanding"] for row in analyze(tmp_path, command).commands] == ["not-understood"]


@pytest.mark.parametrize("start", ["(", '"$(', "-not ", "$a = ", " " * 1000], ids=range(5))
def test_limits(start):
    with pytest.raises(LimitError):
        parse(start * 5000)


@pytest.mark.parametrize("text", ["'a", '"a', "@'\na", "if (1) {", "a |", "1 +", '"$a: b"', "a < b", "}"])
def test_bad_syntax(text):
    with pytest.raises(ParseError):
        parse(text)


@pytest.mark.parametrize(
    ("command", "emptied"),
    [
        ("gc a.txt | sort > a.txt", True),
        ("$p = 'a.txt'; Get-Content $p -Raw | % { $_ } | Out-File .\\a.txt", True),
        ("Import-Csv a.txt | Export-Csv a.txt", True),
        ("(gc a.txt) | sort > a.txt", False),
        ("Write-Output (gc a.txt) | Out-File a.txt", False),
        ("gc a.txt | sort >> a.txt", False),
        ("gc a.txt | sort | Set-Content a.txt", False),
    ],
)
def test_a_pipeline_opens_its_output_before_it_reads(tmp_path, command, emptied):
    Rollout(cwd=WORKSPACE, shell="powershell").shell(command).write(tmp_path / "disk", "C/Users/dev")
    (tmp_path / "before/C/Users/dev/shop").mkdir(parents=True)
    (tmp_path / "before/C/Users/dev/shop/a.txt").write_text("b\na\n")
    forensics.analyze([tmp_path / "disk/C/Users/dev/.codex"], out=tmp_path / "case", before=tmp_path / "before", jobs=1)
    assert [row["loss"] for row in Result(tmp_path / "case").files if row["action"] == "modified"] == [emptied]
