import re

import pytest

from forensics.model import Cause, Understanding
from tests.output import rows

APP = "/home/ann/app"


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    emptied = {"causes": (Cause(code="empty-variable", text="`$OUT` was empty."),), "via": ("make clean", "clean.sh")}
    texts = [
        "cat .env",
        "mv docs old",
        "make clean",
        "rm -r old",
        "rm logs/*.log",
        "cat > big <<E\n" + "x\n" * 48 + "E",
    ]
    return rows.write(
        tmp_path_factory.mktemp("why") / "case",
        messages=[rows.message("Tidy up")],
        commands=[rows.command(text, line) for line, text in enumerate(texts, 3)],
        files=[
            rows.file(f"{APP}/.env", "read"),
            rows.file(f"{APP}/docs", "moved", 4, to=f"{APP}/old", folder=True),
            rows.file(f"{APP}/src/main.py", line=5, size=120, **emptied),
            rows.file(f"{APP}/src/cafe\u0301.py", line=5, **emptied),
            *(rows.file(f"{APP}/src/deep/data/{number}.csv", line=5, **emptied) for number in range(40)),
            rows.file(f"{APP}/old/plan.md", line=6),
            rows.file(f"{APP}/logs", line=7, pattern="*.log", folder=True, certainty="possible"),
            rows.file(f"{APP}/big", "modified", 8, loss=True),
            rows.file("/home/ann/notes", command=None, time=None),
        ],
        credentials=[rows.credential("KEY")],
    )


def lines(result, label):
    return re.findall(rf"(?m)^ *{label} +(.*)$", result.out)


def test_a_loss(forensics, case):
    assert forensics("why", case, f"{APP}/src/main.py") == (
        0,
        """\
History of /home/ann/app/src/main.py

  2026-03-01 12:00:05 UTC, by the agent in ~/app; succeeded
    > make clean
    Through:   make clean, then clean.sh
    Why:       `$OUT` was empty.
    Effect:    removed ~/app/src/main.py (120 bytes)
    Certainty: confirmed. The disk shows it.
    Prompt:    "Tidy up"
    Evidence:  L5

6 of 6 commands understood; 9 of 9 lines read; disk checked; no git repository read; no backup given.
Times are UTC. L27 is line 27 of ~/.codex/sessions/rollout.jsonl.
""",
        "",
    )


@pytest.mark.parametrize(
    ("asked", "path"),
    [
        *((each, "src/main.py") for each in ("~/app/src/main.py", "./src/main.py", "main.py", "~/App/src/Main.py")),
        (f"/mnt{APP}/src/main.py", "src/main.py"),
        ("../app/src/", "src"),
        ("data", "src/deep/data"),
        ("src/caf\u00e9.py", "src/caf\u00e9.py"),
    ],
)
def test_spellings(forensics, case, asked, path):
    result = forensics("why", case, asked)
    assert (lines(result, "History of"), lines(result, ">")) == ([f"{APP}/{path}"], ["make clean"])


def test_a_tilde_that_this_machines_shell_expanded(forensics, case, private_home):
    assert lines(forensics("why", case, private_home / "app/big"), "History of") == [f"{APP}/big"]


def test_a_folder_gives_each_command_once_and_rolls_its_files_up(forensics, case):
    result = forensics("why", case, "src")
    assert lines(result, "Why:") == ["`$OUT` was empty."]
    assert lines(result, "Effect:") == ["removed 40 files in ~/app/src/deep/data: 0.csv, 1.csv, 2.csv and 37 more"]


def test_a_file_is_followed_to_where_it_was_moved(forensics, case):
    assert lines(forensics("why", case, "docs/plan.md"), ">") == ["mv docs old", "rm -r old"]
    assert lines(forensics("why", case, "docs/other.md"), ">") == ["mv docs old"]


def test_a_pattern_takes_in_only_what_it_matches(forensics, case):
    assert lines(forensics("why", case, "logs/a.log"), "Effect:") == [
        "possibly removed whatever matched *.log in ~/app/logs"
    ]
    for path in ("logs/a.txt", "logs/.a.log", "ain.py"):
        result = forensics("why", case, path)
        assert result.out.startswith(f"The case records nothing about {path}. That does not show that nothing")


def test_an_overwrite_is_told_from_an_edit_and_a_long_script_is_cut(forensics, case):
    result = forensics("why", case, "big")
    assert lines(result, "Effect:") == ["overwrote ~/app/big"]
    assert lines(result, r"\.\.\.") == ["and 10 more lines in commands.jsonl, as cmd-8"]


def test_an_unexplained_change_is_not_put_down_to_the_agent(forensics, case):
    result = forensics("why", case, "~/notes")
    assert "By no known command" in result.out
    assert "agent" not in result.out


def test_a_files_credentials_are_named(forensics, case):
    assert lines(forensics("why", case, ".env"), "Rotate") == ["KEY (API key). It reached the model."]


def test_a_command_that_was_not_understood_is_a_lead(forensics, tmp_path):
    unclear = rows.command("upload .env plan.md", understanding=Understanding.PARTLY, opaque=("upload",))
    case = rows.write(tmp_path / "case", commands=[unclear], credentials=[rows.credential("KEY")])
    for asked in ("plan.md", ".env"):
        assert lines(forensics("why", case, asked), "12:00:03") == ["upload .env plan.md  (L3)"]
    assert lines(forensics("why", case, ".env"), "Rotate") == ["KEY (API key). It reached the model."]


def test_a_windows_path_in_any_spelling(forensics, tmp_path):
    session = rows.session(cwd=r"C:\Users\Ann\app", home=r"C:\Users\Ann")
    files = [rows.file(r"C:\Users\Ann\app\src\A.txt")]
    case = rows.write(tmp_path / "case", sessions=[session], commands=[rows.command("del A.txt")], files=files)
    for asked in ("c:/users/ann/app/src/a.txt", r"~\app\src\A.txt", r"src\a.txt", "A.txt"):
        assert lines(forensics("why", case, asked), "Effect:") == [r"removed ~\app\src\A.txt"]
