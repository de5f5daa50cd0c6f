"""What `forensics recover` writes and refuses, and the advice in the summary."""

import json
import random

import pytest

from forensics.cli import main
from forensics.cli.analyze import summary
from forensics.recovery.folder import Folder, names_for
from forensics.recovery.lines import Lines
from tests.incident import Incident


@pytest.fixture
def case(tmp_path):
    incident = Incident(tmp_path, {"a.txt": "one\n", "b.txt": "two\n"})
    return incident.play("cat a.txt").play("cat b.txt").play("rm a.txt b.txt").analyze(backup=False).folder


def recover(case, to, *more):
    return main(["recover", str(case), "--to", str(to), *more])


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_dry_run_writes_nothing(case, tmp_path, capsys):
    assert recover(case, tmp_path / "back", "--dry-run") == 0
    assert capsys.readouterr().out.startswith("Would write 2 whole files")
    assert not (tmp_path / "back").exists()


def test_a_choice_of_paths(case, tmp_path):
    assert recover(case, tmp_path / "back", "--path", "nothing") == 2
    assert recover(case, tmp_path / "back", "--path", "~/shop/b.txt") == 0
    assert files(tmp_path / "back/home") == {"dev/shop/b.txt": "two\n"}


def test_nothing_is_overwritten(case, tmp_path):
    recover(case, back := tmp_path / "back")
    (back / "home/dev/shop/a.txt").write_text("edited")
    earlier = files(back)
    assert recover(case, back) == 0
    now = files(back)
    second = now.pop("_recovery/manifest-2.jsonl")
    assert now == earlier
    assert [json.loads(line)["outcome"] for line in second.splitlines()] == ["in-the-way", "already-there"]


def test_a_link_in_the_folder_is_not_followed(case, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (back := tmp_path / "back").mkdir()
    (back / "home").symlink_to(outside)
    assert recover(case, back) == 0
    assert list(outside.iterdir()) == []
    assert sorted(files(back / "_recovery/renamed").values()) == ["one\n", "two\n"]


@pytest.mark.parametrize("to", ["disk/back", "case/back", "case/case.json"])
def test_a_folder_in_the_evidence_or_the_case_is_refused(case, tmp_path, to):
    earlier = sorted(tmp_path.rglob("*"))
    assert recover(case, tmp_path / to) == 2
    assert sorted(tmp_path.rglob("*")) == earlier


def test_a_log_may_grow_but_not_change(case, tmp_path, capsys):
    (log,) = (tmp_path / "disk").rglob("rollout-*")
    log.write_text(log.read_text() + "\n")
    assert recover(case, tmp_path / "first") == 0
    log.write_text(log.read_text().replace("one", "uno"))
    assert recover(case, tmp_path / "second") == 2
    assert "has changed since it was analysed" in capsys.readouterr().err
    assert not (tmp_path / "second").exists()


def test_awkward_names_in_a_log_stay_beneath_the_folder(tmp_path):
    incident = Incident(tmp_path)
    names = ["../../../../../up", "x" * 300, "/_recovery/manifest.jsonl", "/".join(["deep" * 20] * 20), "A", "a"]
    for number, name in enumerate(names):
        incident.shell(f"cat {name}", f"text {number}\n").shell(f"rm {name}")
    case = incident.analyze(disk=False).folder
    earlier = set(tmp_path.rglob("*"))
    assert recover(case, back := tmp_path / "back") == 0
    assert all(path.is_relative_to(back) for path in set(tmp_path.rglob("*")) - earlier)
    assert sorted(text for text in files(back).values() if text[0] != "{") == [f"text {n}\n" for n in range(6)]


def test_names_on_windows():
    assert names_for("C:/Users/x", windows=True) == ["C", "Users", "x"]
    for name in ("NUL", "com1.txt", "a:stream", "dot.", "..\\..\\up", "..", "C:"):
        assert names_for(f"/home/{name}", windows=True) is None


def test_a_name_that_leads_to_an_earlier_file_is_refused(tmp_path):
    """As a name that differs only in case does, on most disks of macOS and Windows."""
    folder = Folder(tmp_path, dry_run=False)
    folder.put(["Notes"], b"first")
    if not (tmp_path / "notes").exists():
        (tmp_path / "notes").hardlink_to(tmp_path / "Notes")
    with pytest.raises(FileExistsError):
        folder.put(["notes"], b"second")


def test_ranges_in_any_order_make_the_file_only_when_they_cover_it():
    generator = random.Random(4)
    for _ in range(200):
        text = [f"{generator.random()}\n" for _ in range(generator.randint(1, 9))]
        lines, seen = Lines(), set()
        for _ in range(4):
            first, last = sorted(generator.choices(range(len(text)), k=2))
            lines.add_text(first + 1, "".join(text[first : last + 1]), reaches_end=last == len(text) - 1)
            seen |= {*range(first, last + 1)}
        assert lines.whole() == ("".join(text).encode() if len(seen) == len(text) else None)


@pytest.mark.parametrize(
    ("commands", "advice"),
    [
        (["ls"], []),
        (["cat a", "rm a"], ["Copy the Codex home"]),
        (["rm a"], ["Stop writing to the", "Look for them in yo"]),
    ],
)
def test_urgent_advice_only_where_it_applies(tmp_path, commands, advice):
    incident = Incident(tmp_path, {"a": "text\n"})
    for command in commands:
        incident.play(command)
    section = summary(incident.analyze(backup=False).folder).partition("BEFORE ANYTHING ELSE\n")[2].partition("\n\n")[0]
    assert [line[2:21] for line in section.splitlines()] == advice
