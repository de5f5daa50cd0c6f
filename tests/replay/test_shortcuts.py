"""What the replay leaves out to save time changes nothing."""

from forensics.replay import calls
from forensics.replay.effects import Shown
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
