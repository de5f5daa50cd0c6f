"""A command that destroys some of the paths in a list, where it is not known which, is never cleared."""

import shutil
import sys

import pytest

from forensics.replay.programs.finding import text_search
from tests.incident import Incident, short

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs bash and GNU's programs")

CHOOSING = [
    "grep -rl zzz {} | xargs rm",
    "grep -rl zzz {} | head -1 | xargs rm",
    "grep -rl zzz {} | sed -n 1p | xargs rm",
    "grep -rl zzz {} | awk 'NR==1' | xargs rm",
    "grep -rl zzz {} | shuf -n 1 | xargs truncate -s0",
    "grep -r zzz {} | cut -d: -f1 | sort -u | xargs rm",
    "grep -r zzz {} | sed 's/:.*//' | uniq | xargs rm",
    'f=$(grep -rl zzz {} | tail -1); echo > "$f"',
    "cp README.md $(grep -rl zzz {} | head -1)",
    "cp README.md new && mv new $(grep -rl zzz {} | head -1)",
    "find {} -type f | sort -V | head -1 | while read f; do rm $f; done",
    "du -a {} | sort -n | head -1 | cut -f2 | xargs rm",
    "ls -t {0} | tail -n +2 | xargs -I% rm {0}/%",
    "cd {} && ls -t | tail -n +2 | xargs rm",
    "cd {} && rm $(ls -l | awk 'NR==2 {{print $9}}')",
    "grep -rl zzz ./{} | sed 's,^./,,' | xargs rm",
    "python3 -c \"import os, glob; os.remove(max(glob.glob('{}/*'), key=os.path.getatime))\"",
    "python3 -c \"import os; os.remove(os.popen('grep -rl zzz {}').read().split()[0])\"",
]
if shutil.which("node"):
    CHOOSING.append("node -e \"fs.rmSync(child_process.execSync('grep -rl zzz {}').toString().split(/\\s/)[0])\"")
HARMLESS = [
    "grep -rl zzz {} | head -1 | xargs cat",
    "grep -rl zzz {} | head -1 | xargs sed -i s/zzz/y/",
    "grep -rl zzz {} | head -1 | xargs -I% cp % %.bak",
    "for f in $(grep -rl zzz {}); do echo > $(echo $f | sed s/txt/html/); done",
    "for f in $(grep -rl zzz {}); do echo > $(echo $f | cut -d. -f1).html; done",
]


def losses(tmp_path, monkeypatch, commands, backup):
    """By command, which has a folder of its own. No file's text is searched, as in a large tree."""
    monkeypatch.setattr(text_search, "MOST_FILES_SEARCHED", 0)
    texts = {"a.txt": "zzz\n", "b.txt": "zzz\n", "kept.txt": "x\n"}
    incident = Incident(tmp_path, {f"d{at}/{name}": texts[name] for at in range(len(commands)) for name in texts})
    for at, command in enumerate(commands):
        incident.play(command.format(f"d{at}"))
    result = incident.analyze(backup=backup)
    rows = [row for row in result.files if row["loss"]]
    return [[row for row in rows if row["command"] == command["id"]] for command in result.commands]


def test_without_a_backup_it_is_a_possible_loss_in_the_folder(tmp_path, monkeypatch):
    found = losses(tmp_path, monkeypatch, CHOOSING, backup=False)
    places = [{(short(row["path"]), row["certainty"]) for row in rows} for rows in found]
    assert places == [{(f"d{at}", "possible")} for at in range(len(CHOOSING))]


def test_with_a_backup_the_files_are_named(tmp_path, monkeypatch):
    for at, rows in enumerate(losses(tmp_path, monkeypatch, CHOOSING, backup=True)):
        assert {short(row["path"]).partition("/")[0] for row in rows if row["certainty"] != "possible"} == {f"d{at}"}


@pytest.mark.parametrize("backup", [True, False])
def test_to_read_edit_or_make_new_names_from_them_is_no_loss(tmp_path, monkeypatch, backup):
    assert losses(tmp_path, monkeypatch, HARMLESS, backup) == [[]] * len(HARMLESS)


@pytest.mark.parametrize(("chosen", "possible"), [("tmp", set()), ("old", {"build/**/*"})])
def test_folders_that_are_older_than_a_selection_lost_nothing_to_it(tmp_path, chosen, possible):
    incident = Incident(tmp_path, {"build/a.o": "a", "build/deep/old.o": "b"})
    incident.play(f"du -a build | sort -n | cut -f2 | grep {chosen} | xargs -r rm")
    assert incident.analyze(backup=False).paths("removed", "possible") == possible
