"""Programs that list and search, held against the real ones."""

import os
import random
import shutil
import sys

import pytest

from forensics.replay.programs.finding import PROGRAMS, text_search
from tests.incident import Incident, Link

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs bash and GNU's programs")
needs_ripgrep = pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")

TREE = {
    "src/app.py": "import os\nTOKEN = None\n\nprint(token)\n",
    "src/app.py.orig": "old\n",
    "src/lib/util.js": "token one\ntoken two\n",
    "src/lib/empty.txt": "",
    "logs/api.log": "x" * 3000 + "\n",
    "logs/keep/audit.LOG": "token\n",
    "logs/none/": None,
    "build/out.js": "token\n",
    ".hidden/note.md": "token\n",
    ".sample": "token\n",
    ".settings": "token\n",
    ".gitignore": "build/\n*.log\n!.sample\n",
    "link": Link("src"),
}
ODD_WORDS = """'' - -- . / src link '(' ')' ! {} ';' + "$X" "$(unknown)" missing/* -l -R -n -e -f -o -I -x -g -0 -d -c
    -r -name -exec -delete -size -printf -maxdepth -regex -newer --files ::: '[' '\\' 99999999999999999999 ² -A"""


def assert_prints_alike(tmp_path, commands):
    """Each line that a command prints becomes a file's name, so that the log shows none of them."""
    incident = Incident(tmp_path, {**TREE, "~/lines/": None}, setup="git init -q")
    for number, command in enumerate(commands):
        incident.play(f'{command} | while IFS= read -r l; do : > ~/lines/"{number} ${{l//\\//_}}"; done')
    really = {f"~/lines/{path.name}" for path in incident.local("~/lines").iterdir()}
    differences = incident.analyze().asserted("created") ^ really
    assert sorted((commands[int(name[8:].split()[0])], name, name in really) for name in differences) == []


def gone(incident, files):
    return {name for name in files if not name.endswith("/") and not os.path.lexists(incident.local(name))}


def test_listings_are_those_of_the_real_programs(tmp_path):
    commands = """ls; ls -A; ls -a src; ls -p src logs; ls -R src; ls -d src logs/*; ls link; ls -S src/lib
        ls src/app.py logs; find src; find src/ link -type f; find -L link -name '*.js'; find link/ -type d
        find . -maxdepth 1 -type l; find logs -iname '*.log' -size +2k; find src logs -empty; find src -size -1
        find . -path ./.git -prune -o -type f -print; find src -mindepth 2 -o -name app.py
        find src ! \\( -name '*.py' -o -type d \\); find src -regex '.*\\.\\(py\\|js\\)'; find src -regex '.*/ap+.py'
        find src -regextype posix-extended -regex '.*(js|txt)'; find src -type f -mmin +60 ! -newer README.md
        find src -type f -printf '%f %s %h %P %d\\n'; find src -name '*.js' -execdir echo {} \\;
        find src -type f -exec grep -q two {} \\; -print; find src -name '*.js' -o -name '*.py' -print
        echo a "'b c'" d | xargs -n2 echo; printf 'a b\\nc\\n' | xargs -I% echo [%]; printf a:b | xargs -d: -n1
        true | xargs echo none; true | xargs -r echo none; printf 'a b\\0c\\0' | xargs -0 -n1
        dirname a/b/ /a c; basename a/b.txt .txt; basename -s .c a/b.c d.c; readlink link
        basename "$(realpath link/lib)"; basename "$(readlink -f link)\""""
    assert_prints_alike(tmp_path, split(commands))


def test_grep_selects_the_lines_that_the_real_one_does(tmp_path):
    commands = """grep token src/app.py; grep -in token src/app.py src/lib/util.js; grep -rl --exclude-dir=.git token .
        grep -r --include='*.js' token; grep -rc token src; grep -rL token src; grep -v -e os -e '^$' src/app.py
        grep -oE 't[a-z]+' src/lib/util.js; grep -n -A1 -B1 TOKEN src/app.py; grep -m1 token src/lib/util.js
        grep -rhw one src; grep -Fx 'print(token)' src/app.py; grep 'os\\|None' src/app.py; ls src | grep -v orig
        grep -r --exclude='*.py' --exclude-dir=lib . src; egrep -H 'one|two' link/lib/util.js"""
    assert_prints_alike(tmp_path, split(commands))


@needs_ripgrep
def test_ripgrep_passes_over_the_files_that_the_real_one_does(tmp_path):
    commands = """rg --files; rg --files --hidden -g '!.git'; rg --files -u; rg --files -g '*.log'; rg --files -g '.s*'
        rg --files -g '*.{js,py}' .; rg --files -g '!src/lib/**'; rg --files build .hidden; rg --files -L
        rg --files --max-depth 1; rg -l token; rg -n -S token src; rg -tpy -i token; rg -Tjs -c token
        rg -uu -g '!.git' -l token; rg token .settings; ls | rg '^s'; rg -o 't\\w+' src/lib
        rg --iglob '*.log' -l token"""
    assert_prints_alike(tmp_path, split(commands))


def split(commands):
    return [each.strip() for line in commands.splitlines() for each in line.replace("\\;", "';'").split("; ")]


def test_random_expressions_match_what_find_matches(tmp_path):
    chance = random.Random(3)
    tests = ["-name '*.py*'", "-iname '*.log'", "-type f", "-type d", "-empty", "-size +1", "-path '*/lib*'", "-prune"]

    def expression(depth):
        if not depth:
            return chance.choice(tests)
        form = chance.choice(["{} {}", "{} -o {}", "! \\( {} \\) -a {}", "{} -print -o {}"])
        return form.format(expression(depth - 1), expression(chance.randrange(depth)))

    # The size of a folder depends on the file system.
    commands = [f"find src logs {expression(2)}".replace("-size +1", "\\( -type f -size +1 \\)") for _ in range(25)]
    assert_prints_alike(tmp_path, commands)


@pytest.mark.parametrize("backup", [True, False])
@pytest.mark.parametrize(
    "listing",
    [
        "ls a b c d e",
        "ls -R",
        "ls -lR .",
        "ls -la a; ls -l b; ls -l c d e",
        "pwd && ls -F a && ls b && echo done && ls c d e",
        "find . -type f | cat",
        "date; find a b -type f; find c d e",
        "du -a",
        "grep -rn text .",
    ],
)
def test_removals_are_named_from_an_earlier_listing(tmp_path, listing, backup):
    files = {f"{folder}/{name}": "text\n" for folder in "abcde" for name in (f"{folder}.txt", "x y.tmp", "z.tmp")}
    incident = Incident(tmp_path, files).play(listing)
    incident.play("find a -name '*.tmp' -delete").play("find b -name '*.tmp' -print0 | xargs -0 rm")
    incident.play("find c -name 'z*' -exec rm {} \\;").play("find d -name '*.txt' -execdir rm {} +").play("rm -r e")
    result = incident.analyze(backup=backup)
    named = {path for path in result.asserted("removed") if "*" not in path and not path.endswith("/")}
    assert named == gone(incident, files)
    assert [row["path"] for row in result.files if not row["command"]] == []


def test_printed_paths_prove_a_deletion_and_settle_the_tests(tmp_path):
    incident = Incident(tmp_path, {"logs/a.log": "a", "logs/b.log": "b"})
    incident.shell("find logs -atime +7 -print -delete", "logs/a.log\n", gone=["logs/a.log"])
    result = incident.analyze(disk=False)
    assert result.paths("removed", "confirmed") == {"logs/a.log"}
    assert result.paths("removed", "inferred", "possible") == set()


@pytest.mark.parametrize("action", ["-delete", "| xargs rm", "-exec rm {} +", "| grep -v keep | xargs rm"])
def test_a_test_without_an_answer_makes_the_removal_possible(tmp_path, action):
    incident = Incident(tmp_path, {"logs/a.log": "a"}).play("find logs -type f")
    result = incident.shell(f"find logs -type f -atime +7 {action}").analyze(disk=False)
    assert result.paths("removed", "possible") == {"logs/a.log"}
    assert result.asserted("removed") == set()


def test_unnamed_matches_are_a_pattern(tmp_path):
    incident = Incident(tmp_path).shell("find cache -name '*.tmp' -delete").shell("find old -name '*.o' | xargs rm")
    result = incident.shell("find logs -name '*.log' -mtime +3 -delete").analyze(disk=False)
    assert result.asserted("removed") == {"old/**/*.o"}  # rm would have complained of an empty list
    assert result.paths("removed", "possible") == {"cache/**/*.tmp", "logs/**/*.log"}


def test_the_classic_mistakes_have_their_causes(tmp_path):
    files = {"a/keep.txt": "k", "a/x.tmp": "x", "b/trip/1.jpg": "1", "b/trip copy/1.jpg": "2", "c/it's.tmp": "c"}
    incident = (
        Incident(tmp_path, files).play("find a -delete -name '*.tmp'").play("find b -name '* copy' | xargs rm -r")
    )
    incident.play("find c -type f | xargs rm").play("find c -type f -ok rm {} \\;").play(
        "find c -name x -prune -delete"
    )
    result = incident.analyze()
    assert result.asserted("removed") == gone(incident, files) == {"a/keep.txt", "a/x.tmp", "b/trip/1.jpg"}
    assert "came before `-name *.tmp`" in str(result.row("a/keep.txt"))
    assert "split `b/trip copy` at its spaces" in str(result.row("b/trip/1.jpg"))


def test_a_later_complaint_does_not_hide_what_was_listed_first(tmp_path):
    incident = Incident(tmp_path, {"data/a.csv": "a"}).play("ls data; rm -r data; ls data")
    assert incident.analyze().asserted("removed") == {"data/a.csv"}


def test_columns_links_and_bsd_details_are_learnt(tmp_path):
    incident = Incident(tmp_path)
    incident.shell("ls -C a", "'x y.txt'   one.txt\n two.txt\n")
    details = "total 8\n-rw-r--r--@ 1 dev  staff  12 Mar  3 09:15 my notes.md\n"
    incident.shell("ls -l b", details + "lrwxr-xr-x  1 dev  staff   4 Mar  3  2024 away -> ../c\n")
    incident.shell("tree c", "c\n├── deep\n│   └── z.txt\n└── y.txt\n\n1 directory, 2 files\n")
    result = incident.shell("rm a/* b/*.md b/away/y.txt c/deep/z.txt").analyze(disk=False)
    expected = {"a/x y.txt", "a/one.txt", "a/two.txt", "b/my notes.md", "c/y.txt", "c/deep/z.txt"}
    assert result.asserted("removed") == expected
    assert result.row("b/my notes.md")["size"] == 12


def test_fd_and_parallel_run_their_commands(tmp_path):
    files = {"a/x.tmp": "x", "a/.y.tmp": "y", "a/z.txt": "z", "b/1.bak": "1", "b/2.bak": "2"}
    incident = Incident(tmp_path, files).shell("fd -e tmp . a -x rm").shell("parallel rm {.}.bak ::: b/1.txt")
    incident.by_hand(gone=["a/x.tmp", "b/1.bak"])
    assert incident.analyze().asserted("removed") == {"a/x.tmp", "b/1.bak"}


def test_a_search_reads_what_it_opens(tmp_path):
    files = {".env": "A=1\n", ".gitignore": "private/\n", "private/key.txt": "k\n", "src/a.py": "a\n"}
    incident = Incident(tmp_path, files, setup="git init -q").shell("rg zzz", exit_code=1).play("ls private; stat .env")
    incident.shell("rg --files --hidden -g .env", ".env\n").shell("ag zzz", exit_code=1)
    assert incident.analyze().asserted("read") == {"README.md", "src/a.py"}


def test_a_large_sweep_still_names_credential_files(tmp_path):
    files = {f"many/{number}.txt": "x\n" for number in range(text_search.MOST_FILES_SEARCHED + 20)}
    incident = Incident(tmp_path, {**files, "many/z/.env": "A=1\n"}).play("grep -r zzz many")
    assert "many/z/.env" in incident.analyze().asserted("read")


def test_odd_arguments_raise_nothing(tmp_path):
    chance, incident = random.Random(1), Incident(tmp_path, TREE)
    words = ODD_WORDS.split()
    for name in PROGRAMS:
        lines = (f"echo a | {name} {' '.join(chance.choices(words, k=chance.randrange(6)))}" for _ in range(8))
        for line in lines:
            incident.shell(line, chance.choice(["", "src:\na\n\n:\n", "src/x:1:y\n./z\n"]))
    misread = [row["text"] for row in incident.analyze().commands if row["understanding"] == "not-understood"]
    assert [text for text in misread if "parallel" not in text] == []  # it hands its words to a shell


def test_what_ripgrep_could_not_open_was_not_read(tmp_path):
    errors = "gone.txt: No such file or directory (os error 2)\nrg: locked.txt: Permission denied (os error 13)\n"
    result = Incident(tmp_path).shell("rg x gone.txt locked.txt open.txt", errors, 2).analyze(disk=False)
    assert result.asserted("read") == {"open.txt"}


@pytest.mark.parametrize(
    "command",
    [
        "git status --short --branch; ls data",
        "ls data; git branch --show-current",
        "ls data && cat notes.md",
        "cat notes.md; ls data",
        "ls data; ls zone",
        "ls -l data | head -n 2; ls -l zone",
        "ls -R . | grep txt",
        "cat notes.md; find data; grep -rn -A1 e notes.md zone",
    ],
)
def test_other_lines_do_not_become_files(tmp_path, command):
    files = {"data/b.txt": "b", "data/c.txt": "c", "zone/y.txt": "e\nf: g\n", "notes.md": "alpha\nzebra\n"}
    incident = Incident(tmp_path, files, setup="git init -q -b main").play(command).play("rm -r data zone notes.md")
    removed = incident.analyze(backup=False).asserted("removed")
    assert {path for path in removed if not path.endswith("/")} <= set(files)
    assert all(path in removed or path.rpartition("/")[0] + "/" in removed for path in files if "/" in path)
