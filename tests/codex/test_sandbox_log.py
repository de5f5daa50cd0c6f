"""The Windows sandbox's log, held against the rollouts."""

import pytest

from parsers.codex import unrecorded_commands
from tests.codex.reading import gaps, read
from tests.rollouts import Rollout

PWSH = r"C:\Program Files\PowerShell\7\pwsh.exe -NoProfile -Command "
PREFIX = "try { [Console]::OutputEncoding=[System.Text.Encoding]::UTF8 } catch {}\n"
LONG = "Get-ChildItem 'é' |\n  Where-Object Length" + " | Sort-Object Name" * 20


def entry(command, kind="START"):
    return f"[2026-03-02 10:00:03.120 codex.exe] {kind}: {command.encode()[:200].decode(errors='ignore')}\n"


def history(tmp_path, log):
    folder = tmp_path / "home/dev/.codex/.sandbox"
    folder.mkdir(parents=True)
    (folder / "sandbox.2026-03-02.log").write_bytes(log.encode())
    rollout = Rollout(shell="powershell").shell(LONG).shell("git status")
    return read(tmp_path, rollout.tool("shell", {"command": ["cmd.exe", "/c", "dir a b"]}, "a"))


@pytest.mark.parametrize(
    "log",
    [
        entry(PWSH + PREFIX + LONG) + entry(PWSH + PREFIX + LONG, "SUCCESS"),
        entry("powershell.exe -Command [Console]::OutputEncoding=[System.Text.Encoding]::UTF8;\ngit status"),
        entry("C:\\" + "x" * 150 + "\\pwsh.exe -Command " + PREFIX + "git status"),
        entry("cmd.exe /c dir a b") + "[2026-03-02T09:00:04Z] setup refresh: processed 3 write roots\n",
        entry(r"C:\bin\codex.exe --codex-run-as-apply-patch *** Begin Patch"),
        "START: pwsh -Command git status\r\nFAILURE: pwsh -Command git status (exit code 1)\r\n",
        "\r\n" + entry("tool.exe [2026-03-02 10:00:03] done"),
    ],
)
def test_recorded_commands_raise_nothing(tmp_path, log):
    found = history(tmp_path, log)
    assert gaps(found) == []
    assert any(source.path.endswith("/.sandbox/sandbox.2026-03-02.log") for source in found.sources)


def test_a_command_that_no_rollout_holds_is_a_gap(tmp_path):
    found = history(tmp_path, entry(PWSH + PREFIX + "git status") + entry(PWSH + PREFIX + "Remove-Item -Recurse docs"))
    assert gaps(found) == [("missing", 3)]


def test_an_entry_torn_anywhere_is_a_gap_and_the_next_is_read():
    whole, unrecorded = entry(PWSH + "git status"), entry(PWSH + "Remove-Item docs")
    for cut in range(1, len(whole)):
        found = unrecorded_commands([("/log", whole + whole[:cut] + unrecorded)], ["git status"])
        assert [(gap.kind, gap.citation.line) for gap in found] == [("damaged", 2), ("missing", 2)]


@pytest.mark.parametrize(
    ("log", "line"),
    [
        ("tus\n" + entry(PWSH + "git status"), 1),
        (entry(PWSH + "git status") + "\0" * 99 + "\n", 2),
        (entry(PWSH + "git status") + "[2026-03-02 10:0\n" + entry(PWSH + "git status"), 2),
        (entry(PWSH + "git status") + entry(PWSH + "git status")[:-4], 2),
    ],
    ids=["start", "zeros", "time", "end"],
)
def test_a_torn_log_is_a_gap(tmp_path, log, line):
    assert gaps(history(tmp_path, log)) == [("damaged", line)]
