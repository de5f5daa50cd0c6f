"""cmd's language and its own commands."""

import random
import subprocess

import pytest

from parsers.languages import cmd
from parsers.languages.errors import ParseError
from tests.cmd.machine import Machine, files
from tests.powershell.test_cmdlets_windows import acted_on
from tests.powershell.test_cmdlets_windows import analyze as analyze_log

NO_PATH = "The system cannot find the path specified.\n"


def texts(*names):
    return {name: f"the text of {name}\n" for name in names}


def removal_case(tmp_path, command, gone, kept, output="", exit_code=0, scripts=None):
    """The disk loses the kept files later, so that it cannot clear a command which the replay blames wrongly."""
    machine = Machine(tmp_path, texts(*gone, *kept) | (scripts or {}))
    result = machine.shell(command, output, exit_code, gone=gone).by_hand(gone=kept).analyze()
    assert set(files(result)) == set(gone)
    assert {row["understanding"] for row in result.commands} == {"understood"}
    return files(result)


@pytest.mark.parametrize(
    ("command", "gone", "kept", "output", "exit_code"),
    [
        ("del a & (del b || del c) && del d", ["a", "b", "d"], ["c"], "", 0),
        ("echo del a ^& del b& rem & del c", [], ["a", "b", "c"], "del a & del b\n", 0),
        ('del a,b;"c d"', ["a", "b", "c d"], ["c"], "", 0),
        ("if exist none del a & del b", [], ["a", "b"], "", 0),
        ('if /i "A"=="a" (del a) else (del b)', ["a"], ["b"], "", 0),
        ("del/q x\\*.*", ["x/a", "x/.b", "x/c.txt"], ["x/y/d"], "", 0),
        ("del x\\*. a??.log [b].txt", ["x/a", "a.log", "a12.log", "[b].txt"], ["x/c.txt", "a123.log", "b.txt"], "", 0),
        ("del x & rd /s y", [], ["x/a", "y/a"], "x\\*, Are you sure (Y/N)? \ny, Are you sure (Y/N)? \n", 1),
        ("echo y| del x", ["x/a"], ["x/y/b"], "x\\*, Are you sure (Y/N)? y\n", 0),
        ("del x/a.txt", [], ["x/a.txt"], 'Invalid switch - "a.txt".\n', 1),
        ("rd x", [], ["x/a"], "The directory is not empty.\n", 145),
        ("rd /s /q x*", [], ["x/a"], "The filename, directory name, or volume label syntax is incorrect.\n", 123),
        ("del a b", ["b"], ["a"], "C:\\Users\\dev\\shop\\a\nAccess is denied.\n", 0),
        ('for /d %d in (x*) do @rd /s /q "%d"', ["x1/a", "x2/b"], ["x3", "y/a"], "", 0),
        ('for /r %f in (*.tmp) do @del "%~dpnf.txt"', ["x/a.txt"], ["x/a.tmp", "a.txt"], "", 0),
        ("for /l %n in (1,2,3) do @del %n", ["1", "3"], ["2"], "", 0),
        ('for /f "tokens=2* delims=," %a in ("a,b,c d") do @del %a "%b"', ["b", "c d"], ["a"], "", 0),
        ("for /f \"delims=\" %f in ('dir /b /s *.o ^| findstr /v keep') do @del %f", ["x/a.o"], ["keep.o"], "", 0),
        ('cmd /v:on /c "set N=a&& del !N!"', ["a"], ["b"], "", 0),
        ("pushd x && del a & popd & del b", ["x/a", "b"], ["a", "x/b"], "", 0),
        ("set D=x&& rd /s /q %D%\\y", [], ["x/y/a", "C:/y/a"], NO_PATH, 3),
    ],
)
def test_a_command_line_removes_what_cmd_would(tmp_path, command, gone, kept, output, exit_code):
    removal_case(tmp_path, command, gone, kept, output, exit_code)


def test_rd_takes_a_junction_and_leaves_its_target(tmp_path):
    machine = Machine(tmp_path, texts("x/a")).shell("mklink /j j x >nul & rd /s /q j\\").by_hand(gone=["x/a"])
    assert set(files(machine.analyze())) == {"j"}


def test_a_batch_file_is_followed(tmp_path):
    script = """@echo off
setlocal EnableDelayedExpansion
cd /d "%~dp0.."
set "LIST=a"
for %%n in (1 2) do (
    :: each round adds a name
    set LIST=!LIST! b%%n
)
call :drop %LIST%
set /a N=2*3
if %N% geq 10 (del c) else del %1 ^
  n%N:6=six%
tools\\other.bat
del c
:drop
if "%~1"=="" goto :eof
del %1
shift
goto drop
"""
    scripts = {"tools/clean.cmd": "\ufeff" + script.replace("\n", "\r\n"), "tools/other.bat": "@del e"}
    removal_case(tmp_path, "tools\\clean d", ["a", "b1", "b2", "d", "nsix", "e"], ["c"], scripts=scripts)


@pytest.mark.parametrize(
    ("command", "script", "gone", "output", "code"),
    [
        ("run", '@if exist x (\nset D=y\nrd /s /q "x\\%D%"\n)', "x/a", "", "empty-variable"),
        ("run", "@rd /s /q x\\%1", "x/a", "", "empty-variable"),
        ("run", "@del /s /q x\\%OUT%\\*", "x/a", "Deleted file - C:\\Users\\dev\\shop\\x\\a\n", "empty-variable"),
        ("cd none & del a", "", "a", NO_PATH, "failed-cd"),
        ("cd D:\\data & del a", "", "a", "", "failed-cd"),
        ("mklink /j j x >nul & del /q j", "", "x/a", "", "link"),
        ('cmd /c "rd /s /q \\"x\\""', "", "C:/x/a", "", "escaped-quote"),
    ],
)
def test_a_slip_is_explained(tmp_path, command, script, gone, output, code):
    others = {"run.bat": script, "D:/data/b": "", "x": None}
    assert removal_case(tmp_path, command, [gone], [], output, scripts=others) == {gone: {code}}


def test_an_escaped_quote_comes_to_remove_the_root(tmp_path):
    machine = Machine(tmp_path, texts("D:/photos/a.jpg", "D:/work/x y/b", "D:/busy.db"), shell="powershell")
    busy = "\\busy.db - The process cannot access the file because it is being used by another process.\n"
    command = 'cmd /c "rd /s /q \\"D:\\work\\x y\\""'
    result = machine.shell(command, busy + NO_PATH, 3, gone=["D:/photos", "D:/work"], workdir="D:\\work").analyze()
    assert files(result) == {"D:/photos/a.jpg": {"escaped-quote"}, "D:/work/x y/b": {"escaped-quote"}}
    assert "root of the drive, `D:\\`" in next(row for row in result.files if row["causes"])["causes"][0]["text"]


def test_files_are_copied_moved_and_read(tmp_path):
    machine = Machine(tmp_path, texts("a.txt", "b.txt", "c.log", "d.md", "e.md", "x/f", "g"))
    machine.shell("copy /y a.txt b.txt", "        1 file(s) copied.\n", written={"b.txt": "the text of a.txt\n"})
    machine.shell("ren *.log *.old", gone=["c.log"], written={"c.old": "the text of c.log\n"})
    machine.shell("ren d.md e.md", "A duplicate file name exists, or the file\ncannot be found.\n", 1)
    machine.shell("move g x", "        1 file(s) moved.\n", gone=["g"], written={"x/g": "the text of g\n"})
    machine.shell("type nul > e.md", written={"e.md": ""})
    machine.shell('type d.md & find "text" x\\f', "the text of d.md\n\n---------- X\\F\nthe text of x/f\n")
    result = machine.analyze()
    assert set(files(result, "modified")) == {"b.txt", "e.md"}
    assert set(files(result, "moved")) == {"c.log", "g"}
    assert set(files(result, "read")) == {"a.txt", "d.md", "x/f"}


def test_without_a_backup_the_output_names_what_was_lost(tmp_path):
    machine = Machine(tmp_path, texts("x/a b.txt", "y/c.txt", "z/d.csv"))
    table = (
        " Volume in drive C has no label.\n\n Directory of C:\\Users\\dev\\shop\\x\n\n"
        "03/01/2026  09:00 AM    <DIR>          .\n03/01/2026  09:00 AM             1,022 a b.txt\n"
        "               1 File(s)          1,022 bytes\n"
    )
    machine.shell("dir x", table).shell("dir /b y", "c.txt\n").shell("rd /s /q x y", gone=["x", "y"])
    machine.shell("del /s *.csv", "Deleted file - C:\\Users\\dev\\shop\\z\\d.csv\n", gone=["z/d.csv"])
    machine.shell("rd /s /q never", "The system cannot find the file specified.\n", 2)
    machine.shell("del nie.txt", "C:\\Users\\dev\\shop\\nie.txt konnte nicht gefunden werden\n")
    result = machine.analyze(backup=False)
    assert set(files(result)) == {"x/a b.txt", "y/c.txt", "z/d.csv"}
    assert not [row for row in result.files if "never" in row["path"]]


def test_robocopy_mirrors_and_xcopy_overwrites(tmp_path):
    kept = ["D:/site/logs/a", "D:/site/keep.db", "D:/other/b"]
    machine = Machine(
        tmp_path, texts("dist/index.html", "D:/site/old/c", "D:/site/d", "D:/copy/index.html", "out/e", *kept)
    )
    page = "the text of dist/index.html\n"
    machine.shell("robocopy dist D:\\other /MIR /L >nul", exit_code=3)
    machine.shell('robocopy "dist\\" "D:\\other\\" /MIR >nul', exit_code=16)
    mirror = "robocopy dist D:\\site /MIR /XD logs /XF *.db >nul & if errorlevel 8 del README.md"
    machine.shell(mirror, exit_code=3, gone=["D:/site/old", "D:/site/d"], written={"D:/site/index.html": page})
    machine.shell("xcopy dist D:\\copy /e /y /q", "1 File(s) copied\n", written={"D:/copy/index.html": page})
    machine.shell(
        "robocopy out D:\\out /MOV >nul", exit_code=1, gone=["out/e"], written={"D:/out/e": "the text of out/e\n"}
    )
    result = machine.by_hand(gone=[*kept, "README.md"]).analyze()
    assert files(result) == {"D:/site/old/c": {"mirror"}, "D:/site/d": {"mirror"}, "out/e": {"packed"}}
    assert set(files(result, "modified")) == {"D:/copy/index.html"}


def test_without_a_backup_robocopys_report_names_what_it_replaced(tmp_path):
    machine = Machine(tmp_path, texts("dist/a", "D:/site/a", "D:/site/b"))
    report = (
        "\t                   1\tC:\\Users\\dev\\shop\\dist\\\n"
        "\t  *EXTRA File \t\t      22\tb\n\t    Newer     \t\t      19\ta\n"
        "   Files :         1         1         0         0         0         1\n"
    )
    written = {"D:/site/a": "the text of dist/a\n"}
    result = machine.shell("robocopy dist D:\\site /MIR", report, 3, gone=["D:/site/b"], written=written).analyze(False)
    assert files(result) == {"D:/site/b": {"mirror"}}
    assert set(files(result, "modified")) == {"D:/site/a"}


def test_arguments_survive_the_round_trip_through_a_command_line():
    chance = random.Random(1)
    for _ in range(500):
        words = ["".join(chance.choices('a \\"', k=chance.randrange(6))) for _ in range(3)]
        assert cmd.split_arguments(subprocess.list2cmdline(words)) == words


def test_odd_lines_never_crash_the_replay(tmp_path):
    chance, machine = random.Random(2), Machine(tmp_path, texts("x/a"))
    starts = "del rd copy move ren md mklink type dir set cd call start if for robocopy xcopy findstr cmd wsl certutil"
    parts = '( ) & | ^ " % %A% %~ ! > 2>&1 /s /c /f /a * ? \\ x C: : == + in do exist %i "" /mir'.split()  # noqa: SIM905
    for _ in range(250):
        line = " ".join([chance.choice(starts.split()), *chance.choices(parts, k=chance.randrange(6))])
        machine.rollout.shell(line)
    assert len(machine.analyze().commands) == 250


def test_deep_nesting_is_refused():
    with pytest.raises(ParseError, match="nests more than"):
        cmd.parse_line("(" * 1000, lambda: None)


@pytest.mark.parametrize("exit_code", [0, 5])
def test_a_file_that_rd_was_refused_stays_whatever_the_exit_code(tmp_path, exit_code):
    result = analyze_log(tmp_path, ("rd /s /q docs", "docs\\a.md - Access is denied.\n", exit_code), shell="cmd")
    assert acted_on(result, "removed") == set()
    assert acted_on(result, "removed", ["prevented"]) == {"docs\\a.md"}
