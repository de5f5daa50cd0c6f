"""What the replay leaves out to save time changes nothing."""

import random

import pytest

from forensics.replay import calls
from forensics.replay.effects import Shown
from forensics.world.disk import World
from forensics.world.lookups import Lookups
from forensics.world.nodes import Listed
from forensics.world.records import Records
from parsers.git import Repositories
from parsers.snapshots.interface import Kind
from tests.incident import Incident

LINES = [f"line {number} of the notes, with a few more words\n" for number in range(1, 41)]
FILES = {"notes.txt": "".join(LINES), "src/a.py": "one\ntwo\n", "src/b.py": "two\nthree", "out/old.log": "old\n"}
LOOKS = [
    "sed -n '5,30p' notes.txt",
    "nl -ba notes.txt | sed -n '10,35p'",
    "cd src && cat a.py",
    "cd nowhere && cat a.py",
    "cat src/a.py missing.txt src/b.py",
    "tail -n 3 notes.txt",
    "head -n 1 src/a.py src/b.py",
    "grep -rn two src | head -n 1",
    "cat notes.txt | sed s/line/row/",
    "ls src",
    "find . -name '*.py'",
    "find out -name '*.log' -print -delete",
    "wc -l notes.txt",
]


def replayed(incident, monkeypatch):
    found, replay_one = [], calls.Replayed

    def keep(**fields):
        shown = [(each.first_line, each.text) for each in fields["effects"] if isinstance(each, Shown)]
        found.append(([each for each in fields["effects"] if not isinstance(each, Shown)], shown))
        return replay_one(**fields)

    with monkeypatch.context() as patch:
        patch.setattr(calls, "Replayed", keep)
        incident.analyze(disk=False, backup=False)
    return found


def test_one_pass_gives_what_two_do(tmp_path, monkeypatch):
    incident = Incident(tmp_path, FILES)
    for command in LOOKS:
        incident.play(command)
    quickly = replayed(incident, monkeypatch)
    monkeypatch.setattr(calls, "has_one_speaker", lambda scene: False)
    assert quickly == replayed(incident, monkeypatch)
    assert quickly[0][1] == [(5, "".join(LINES[4:30]))]
    assert (10, "".join(LINES[9:35])) in quickly[1][1]


def test_statuses_that_nothing_heeds_leave_room_for_the_one_that_counts(tmp_path):
    ignored = "".join(f"pkill worker{number} || true\npgrep worker{number} | wc -l\n" for number in range(40))
    incident = Incident(tmp_path, FILES).shell(f"set -e\npgrep server && rm out/old.log\n{ignored}", output="0\n" * 40)
    assert incident.analyze(disk=False).row("out/old.log")["certainty"] == "possible"


def act(world, dice, marks):
    """One random change, and the answers to a few random questions."""
    one, other, *asked = ("/".join(["/w", *dice.choices("aAb", k=dice.randint(1, 3))]) for _ in range(6))
    one, other = world.resolve(one, follow=False), world.resolve(other, follow=False)
    apart = not (one.startswith(other) or other.startswith(one))
    dice.choice(
        [
            lambda: world.learn(one, Kind.FILE, text=other),
            lambda: world.learn(one, target="/w/b"),
            lambda: world.learn_listing(one, {"a": Kind.FOLDER}, Listed.ALL),
            lambda: world.make_folder(one),
            lambda: world.remove(one),
            lambda: apart and world.move(one, other),
            world.disturb,
            lambda: marks.append(world.mark()),
            lambda: marks and world.undo(marks.pop()),
            lambda: world.recording()(),
        ]
    )()
    return [(path := world.resolve(each), world.node(path), world.children(path)) for each in asked]


@pytest.mark.parametrize("cwd", ["/w", "/Users/dev"])
def test_a_world_that_remembers_answers_as_one_that_does_not(tmp_path, monkeypatch, cwd):
    def story(seed):
        world, dice, marks = World(Records(None, None, Repositories(None, tmp_path))), random.Random(seed), []
        world.begin(1.0, cwd)
        return [act(world, dice, marks) for _ in range(40)]

    remembered = [story(seed) for seed in range(30)]
    monkeypatch.setattr(Lookups, "forget", lambda self, path: self.clear())
    monkeypatch.setattr(Lookups, "forget_vacant", Lookups.clear)
    assert [seed for seed in range(30) if story(seed) != remembered[seed]] == []
