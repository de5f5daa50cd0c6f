"""The many names of one file on Windows."""

import pytest

from parsers import paths
from tests.cmd.machine import Machine, files


@pytest.mark.parametrize(
    ("word", "path"),
    [
        (r"a\b/c", "D:/work/a/b/c"),
        ("\\", "D:/"),
        (r"\x\..\..\y", "D:/y"),
        ("d:x", "D:/work/x"),
        ("D:", "D:/work"),
        ("c:x", "C:/x"),
        ("a.\\b. .", "D:/work/a/b"),
        ("build\\ ", "D:/work/build"),
        (r"\\?\c:\a.", "C:/a."),
        (r"\??\C:\a", "C:/a"),
        (r"\\?\UNC\host\share\a", "//host/share/a"),
        (r"\\host\share\..\a", "//host/share/a"),
        (r"\\localhost\c$\a", "C:/a"),
        ("/mnt/c/a", "C:/a"),
        ("/c/a", "C:/a"),
        ("/s", "D:/s"),
    ],
)
def test_a_word_is_resolved_as_windows_does(word, path):
    assert paths.canonical(word, "D:/work") == path


@pytest.mark.parametrize("word", ["a. ", "c:x", "a\\b", "mnt/c"])
def test_elsewhere_the_same_words_are_plain_names(word):
    assert paths.canonical(word, "/work") == f"/work/{word}"


def test_every_spelling_reaches_the_same_file(tmp_path):
    names = ["Docs/A.md", "Docs/B.md", "Docs/C.md", "Docs/D.md", "~/AppData/Local/Temp/E.md", "~/AppData/Roaming/F.md"]
    machine = Machine(tmp_path, dict.fromkeys([*names, "Docs/kept.md"], "text"))
    commands = [
        r'del "docs\a.MD. "',
        r"del \\?\c:\USERS\dev\shop\docs\b.md",
        "wsl -e rm /mnt/c/users/dev/shop/docs/c.md",
        'bash -c "rm /c/Users/dev/shop/DOCS/d.md"',
        r"del %temp%\e.md >NUL",
        r"del %AppData%\f.md 2>nul",
    ]
    for command, name in zip(commands, names, strict=True):
        machine.shell(command, gone=[name])
    result = machine.analyze()
    assert files(result) == {name: set() for name in names}
    assert len(result.files) == len(names)
