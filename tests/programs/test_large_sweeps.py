"""A search of a large folder meets few of its files, and still every one that may hold credentials."""

import random
import sys

import pytest

from forensics.replay.programs.finding import text_search
from parsers.secrets.files import is_credential_file
from tests.incident import Incident, Link, short

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs bash and GNU's programs")

MANY = {f"many/{number % 7}/{number}.txt": "x\n" for number in range(text_search.MOST_NAMES_TO_SHOW + 20)}
FOLDERS = ["", "a/", "a/b/", "a/b/c/", "build/", "a/build/", ".hidden/", "a/.ssh/", "plain/", "node_modules/x/"]
NAMES = [".env", "prod.env", "id_rsa", "id_work", "master.key", "notes.txt", "secrets.json", "main.py"]
RULES = ["build/", ".env", "*.key", "!master.key", "/a/b", "!.env", "id_*", "node_modules"]
SEARCHES = """rg zzz; rg --hidden zzz; rg -uu zzz .; rg -L zzz; rg zzz a; rg -g '*.env' zzz; rg -g '!a' --hidden zzz
    rg --max-depth 2 -u zzz; grep -r zzz .; grep -R zzz .; grep -r --exclude-dir=b zzz .; rg -u zzz | sort | head
    grep -r --include='*.json' zzz a ."""
CHANGES = """echo A=1 > a/b/n.env; mkdir -p n/m && echo k > n/m/id_rsa; mv plain .ssh; mv a/b moved; rm -r a; rm -f .env
    ln -s ~/keys linked; mv build a/out; echo prod.env >> .gitignore; cp -r a copy; mv notes.txt notes.env"""


def commands_of(text):
    return [command.strip() for line in text.splitlines() for command in line.split("; ")]


def reads(result):
    texts = {row["id"]: (index, row["text"]) for index, row in enumerate(result.commands)}
    rows = (row for row in result.files if row["action"] == "read")
    return {(*texts[row["command"]], row["path"], row["certainty"], row["folder"]) for row in rows}


def credentials_read(result):
    return {read for read in reads(result) if is_credential_file(read[2])}


@pytest.mark.parametrize("seed", range(6))
def test_the_leads_reach_the_credential_files_that_the_full_walk_reaches(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    files = {folder + name: "A=1\n" for folder in FOLDERS for name in NAMES if chance.random() < 0.4}
    files |= {folder + ".gitignore": "\n".join(chance.sample(RULES, 3)) + "\n" for folder in ("", "a/")}
    files |= {"plain/id_work": "k\n", "~/keys/deep/id_rsa": "k\n", "a/outside": Link("../../keys"), "empty/x/": None}
    incident = Incident(tmp_path, files, setup="git init -q && git add -A && git commit -qm first")
    incident.play("find . -path ./.git -prune -o -type f -print")
    for change in chance.sample(commands_of(CHANGES), 5):
        for search in chance.sample(commands_of(SEARCHES), 3):
            incident.shell(search, exit_code=int("|" not in search))
        incident.play(change)
    incident.shell("grep -R zzz .", exit_code=1).by_hand(gone=[name for name in NAMES if incident.local(name).exists()])
    evidence = [{}, {"backup": False}, {"disk": False}][seed % 3]

    monkeypatch.setattr(text_search, "MOST_FILES_NAMED", 10**6)
    walked = credentials_read(incident.analyze(**evidence))
    monkeypatch.setattr(text_search, "MOST_NAMES_TO_SHOW", 0)
    incident.folder.joinpath("case").rename(incident.folder / "walked")
    result = incident.analyze(**evidence)
    assert credentials_read(result) == walked != set()
    assert not any(path.endswith("main.py") and "zzz" in text for _, text, path, _, _ in reads(result))


def test_a_large_search_is_one_row_and_one_for_each_credential_file(tmp_path):
    files = {**MANY, "many/6/deep/prod.env": "A=1\n", "many/6/.env": "A=1\n", "many/1/hit.txt": "zzz\n"}
    incident = Incident(tmp_path, files).shell("rg zzz many | head", "many/1/hit.txt:zzz\n")
    found = {(short(path), certainty, folder) for _, _, path, certainty, folder in reads(incident.analyze())}
    assert found == {("many", "inferred", True), ("many/6/deep/prod.env", "inferred", False)}


@pytest.mark.parametrize(
    ("shell", "rest", "only_shown"),
    [
        ("bash", "| sed -n '1,20p'", True),
        ("bash", "| sort -k2 2>/dev/null | head -n 5", True),
        ("bash", "| sort -o ~/found", False),
        ("bash", "| tr a-z A-Z", False),  # a value that it prints is not found in the log
        ("bash", "| head > ~/found", False),
        ("bash", "| sed -n 'w ../found'", False),
        ("pwsh", "| Select-Object -First 5", True),
        ("pwsh", "| Select-Object { Remove-Item $_ }", False),
    ],
)
def test_only_a_search_that_nothing_acts_on_is_abridged(tmp_path, monkeypatch, shell, rest, only_shown):
    monkeypatch.setattr(text_search, "MOST_NAMES_TO_SHOW", 0)
    incident = Incident(tmp_path, {"src/a.py": "a\n"}).shell(f"rg -l zzz src {rest}", shell=shell)
    assert {short(read[2]) for read in reads(incident.analyze())} == {"src" if only_shown else "src/a.py"}


def test_a_search_whose_output_is_acted_on_names_each_file(tmp_path):
    files = {**dict(list(MANY.items())[:280]), **{f"many/{n}/": None for n in range(40)}, "many/6/hit.txt": "zzz\n"}
    incident = Incident(tmp_path, files).play("grep -rl zzz many").play("grep -rl zzz many | sort | xargs rm")
    assert incident.analyze().asserted("removed") == {"many/6/hit.txt"}


def test_credential_files_past_the_limit_of_a_walk_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(text_search, "MOST_NAMES_TO_LOOK_AT", 3)
    incident = Incident(tmp_path, {"a/b/c/d/e/.env": "A=1\n"}).play("grep -r A a > ~/found")
    assert "a/b/c/d/e/.env" in incident.analyze().asserted("read")


def test_a_search_too_large_even_for_the_leads_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(text_search, "MOST_ENTRIES_READ", 10)
    (command,) = Incident(tmp_path, MANY).play("grep -r zzz many").analyze().commands
    assert command["understanding"] == "partly"


def test_a_large_find_still_learns_from_what_it_printed(tmp_path):
    incident = Incident(tmp_path, MANY).play("find many -type f").play("find many -name '1?.txt' | head -3")
    incident.play("rm many/3/1?.txt")
    assert incident.analyze(disk=False).asserted("removed") == {"many/3/10.txt", "many/3/17.txt"}
