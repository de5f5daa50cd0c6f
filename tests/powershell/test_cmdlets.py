"""The cmdlets, held against what the real PowerShell 7 does in a temporary folder."""

import os
import re
import shutil
import subprocess

import pytest

from tests.incident import WORKSPACE, Incident, Link

PWSH = shutil.which("pwsh")
pytestmark = pytest.mark.skipif(not PWSH, reason="pwsh is not installed")

NAMES = "a.txt b.log .h.log d/c.txt d/e.log d/.k.txt d/s/f.log d/s/g.txt o/c.txt p/q.txt r/[id]/x.txt r/i/y.txt"
COMMANDS = r"""
Remove-Item d
Remove-Item d -Recurse
Remove-Item d -Recurse -Force
Remove-Item d -Recurse -Force -WhatIf
Remove-Item *.LOG
Remove-Item *.log -Force
Remove-Item .h.log
Remove-Item .h.log, nope, a.txt -ErrorAction SilentlyContinue
try { Remove-Item nope, a.txt -ErrorAction Stop } catch { 'failed' }
Remove-Item * -Include *.log -Recurse
Remove-Item d -Filter *.log -Recurse
Remove-Item d/* -Exclude *.log -Recurse -Force
Remove-Item d -Exclude *.log -Recurse -Force
Remove-Item d/* -Exclude s -Recurse -Force
Remove-Item d\*.log -Recurse
Remove-Item -LiteralPath d -Include *.log -Recurse
Remove-Item 'r/[id]' -Recurse
Remove-Item -LiteralPath 'r/[id]' -Recurse
Remove-Item l -Recurse -Force
Remove-Item l/ -Recurse -Force
Remove-Item l/*
Remove-Item . -Recurse -Force
Remove-Item "$nothing"
Get-ChildItem d -Include *.log | Remove-Item
Get-ChildItem d -Exclude *.log | Remove-Item -Recurse
Get-ChildItem d -Include *.log -Recurse | Remove-Item
Get-ChildItem c.txt -Recurse | Remove-Item
Get-ChildItem *.log -Recurse -Force | Remove-Item -Force
Get-ChildItem d -Depth 0 -File | Remove-Item
Get-ChildItem r -Directory | Remove-Item -Recurse
Get-ChildItem $nothing -File | Remove-Item
Get-ChildItem d -Recurse -File | ForEach-Object { if ($_.BaseName -eq 'g') { $_.Delete() } }
Get-ChildItem d -Name -File | ForEach-Object { Remove-Item (Join-Path d $_) }
(Get-Item d/s/f.log).Directory.Delete($true)
Copy-Item d/* o
Copy-Item a.txt, b.log p/q.txt
Copy-Item d n -Recurse; Copy-Item n/c.txt o
Copy-Item a.txt x/y/n
Move-Item d/c.txt o
Move-Item d/c.txt o -Force
Move-Item d/* o -Force
Move-Item d o
Rename-Item a.txt b.log -Force
Get-ChildItem d/*.txt | Rename-Item -NewName { $_.Name + '.old' }
New-Item a.txt
New-Item a.txt -Force
New-Item d -ItemType Directory -Force
New-Item k -ItemType SymbolicLink -Target o | Out-Null; Remove-Item k/c.txt
Set-Content *.txt x
Set-Content a.txt $null
@() | Set-Content a.txt
@() | Out-File a.txt
Get-Content a.txt | Out-File a.txt
'x' | Out-File a.txt -NoClobber
'x' | Tee-Object b.log
Clear-Content d/*.log
Get-ChildItem o | Export-Csv a.txt
Set-Location nope; Remove-Item a.txt
Push-Location d; Remove-Item c.txt; Pop-Location; Remove-Item a.txt
if (Test-Path d -PathType Leaf) { Remove-Item a.txt } else { Remove-Item b.log }
Remove-Item (Join-Path (Split-Path d/s/f.log) g.txt)
Select-String -Path d/*.txt, d/*.log -Pattern 'e\.log' -List | ForEach-Object { Remove-Item $_.Path }
Compress-Archive d/* y; Expand-Archive y.zip o -Force
Compress-Archive d/* y; Expand-Archive y.zip o
[IO.File]::WriteAllText("$PWD/a.txt", $nothing)
[IO.File]::Copy("$PWD/a.txt", "$PWD/b.log")
[IO.File]::Move("$PWD/a.txt", "$PWD/b.log", $true)
[IO.Directory]::Delete("$PWD/d")
[IO.Directory]::Delete([IO.Path]::Combine('nope', "$PWD", 'd'), $true)
[IO.Directory]::GetFiles("$PWD/d", '*.txt', 'AllDirectories') | ForEach-Object { [IO.File]::Delete($_) }
Remove-Item ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('YS50eHQ=')))
""".strip().splitlines()


def content_of(name):
    """No two files have the same size, since they all have the same time."""
    return f"{name:.<{20 + NAMES.split().index(name)}}\n"


def play(folder, commands):
    """Each command has a folder of its own. PowerShell starts slowly, so one run does them all."""
    tree = {name: content_of(name) for name in NAMES.split()} | {"l": Link("p")}
    files = {f"w{number}/{name}": each for number in range(len(commands)) for name, each in tree.items()}
    incident = Incident(folder, files, shell="pwsh")
    top = incident.local(".").resolve()
    script = "".join(
        f"Set-Location '{top}/w{number}'; $ok = $false; . {{ {command}; $ok = $? }} | Out-Default; "
        '"<<$ok>>" | Out-Host; '
        for number, command in enumerate(commands)
    )
    settings = {"HOME": str(folder), "TERM": "dumb", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    done = subprocess.run(
        [PWSH, "-NoProfile", "-NonInteractive", "-Command", script],
        cwd=top,
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )
    output = re.sub("\n?".join(map(re.escape, str(top))), WORKSPACE, done.stdout)  # a long path is wrapped
    results = re.findall(r"(.*?)<<(True|False)>>\n", output, re.S)
    assert len(results) == len(commands), output
    for number, (command, (printed, ok)) in enumerate(zip(commands, results, strict=True)):
        moment = incident.rollout.now.timestamp() + 0.5
        for path in [top / f"w{number}", *(top / f"w{number}").rglob("*")]:
            if path.lstat().st_mtime > moment:
                os.utime(path, (moment, moment), follow_symlinks=False)
        incident.rollout.shell(command, printed, int(ok != "True"), workdir=f"{WORKSPACE}/w{number}")
    return incident


def really_changed(incident, number):
    folder = incident.local(f"w{number}")
    return {
        name
        for name in NAMES.split()
        if not (folder / name).exists() or (folder / name).read_text() != content_of(name)
    }


def test_the_replay_changes_the_files_that_powershell_changes(tmp_path):
    incident = play(tmp_path, COMMANDS)
    result = incident.analyze()
    claimed = set().union(*map(result.asserted, ["removed", "modified", "moved"]))
    wrong = {}
    for number, command in enumerate(COMMANDS):
        own = {name for name in NAMES.split() if f"w{number}/{name}" in claimed}
        if own != really_changed(incident, number):
            wrong[command] = own ^ really_changed(incident, number)
    assert wrong == {}
    assert {row["understanding"] for row in result.commands} == {"understood"}


def test_without_a_disk_the_listings_name_what_was_lost(tmp_path):
    listings = [
        "Get-ChildItem d",
        "Get-ChildItem d -Name",
        "Get-ChildItem d | Select-Object Name, Mode, Length",
        "Get-ChildItem d | Format-Table Length, Name",
        "'listing'; Get-ChildItem d | Sort-Object Name | Select-Object Name, Length | Format-Table -AutoSize",
        "Get-ChildItem d | Select-Object -ExpandProperty FullName",
    ]
    incident = play(tmp_path, listings)
    for number in range(len(listings)):
        incident.rollout.shell("Remove-Item d/*.txt, d/*.log", workdir=f"{WORKSPACE}/w{number}")
    assert incident.analyze(disk=False).asserted("removed") == {
        f"w{number}/d/{name}" for number in range(len(listings)) for name in ("c.txt", "e.log")
    }
