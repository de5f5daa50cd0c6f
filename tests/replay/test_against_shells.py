"""Generated scripts run in a real shell, and the analysis must find what they removed and changed.

Set FORENSICS_SEEDS to a range such as 0:5000 for a long run.
"""

import os
import shutil
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

import forensics
from tests.incident import WORKSPACE, Incident, Result
from tests.replay import scripts

FIRST, LAST = map(int, os.environ.get("FORENSICS_SEEDS", "0:100").split(":"))
BATCH = 25
ASSERTED = ("confirmed", "inferred")
GONE = ("removed", "moved")
CHANGED = (*GONE, "modified")


def contents(top):
    paths = (Path(folder, name) for folder, folders, files in os.walk(top) for name in folders + files)
    return {
        str(path.relative_to(top)): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def covers(row, path):
    folder = row["path"].removeprefix(f"{WORKSPACE}/")
    if not (row["folder"] or row["pattern"]) or not path.startswith(folder + "/"):
        return path == folder
    names, globs = path[len(folder) + 1 :].split("/"), (row["pattern"] or "**/*").split("/")
    if globs[0] == "**":
        return any(fnmatchcase(name, globs[-1]) for name in names)
    return len(names) >= len(globs) and all(map(fnmatchcase, names, globs))


class Played:
    def __init__(self, folder, shell, first):
        seeds = range(first, first + BATCH)
        files = {f"{seed}/{name}": content for seed in seeds for name, content in scripts.tree(seed).items()}
        self.folder, self.incident = folder, Incident(folder, files, shell=shell)
        self.before = contents(self.incident.local("."))
        for seed in seeds:
            self.incident.play(scripts.script(seed, shell == "zsh"), [shell], workdir=str(seed))
        after = contents(self.incident.local("."))
        self.gone = self.before.keys() - after.keys()
        self.changed = {path for path in self.before if after.get(path) != self.before[path]}

    def named(self, rows, certainties, actions):
        chosen = [row for row in rows if row["certainty"] in certainties and row["action"] in actions]
        paths = {row["path"] for row in chosen if not row["folder"] and not row["pattern"]}
        return {path.removeprefix(f"{WORKSPACE}/") for path in paths} & self.before.keys()

    def accused(self, rows):
        arrived = {row["to"].removeprefix(f"{WORKSPACE}/") for row in rows if row["to"]}
        written = self.named(rows, (*ASSERTED, "possible"), ("created", "modified")) | arrived
        return self.named(rows, ASSERTED, GONE) - self.gone - written

    def errors_from_the_backup_alone(self):
        """No disk afterwards can correct the replay."""
        log = self.incident.rollout.write(self.folder / "log")
        forensics.analyze(log, before=self.folder / "before", out=self.folder / "case", jobs=1)
        rows = Result(self.folder / "case").files
        said = self.named(rows, ASSERTED, CHANGED)
        return {
            "missed": (self.gone - self.named(rows, ASSERTED, GONE)) | (self.changed - said),
            "accused": self.accused(rows),
            "doubted": self.named(rows, ("possible",), CHANGED) - said,
        }

    def errors_without_a_backup(self):
        rows = self.incident.analyze(backup=False).files
        flags = [row for row in rows if row["certainty"] != "prevented" and row["action"] in GONE]
        return {
            "unflagged": {path for path in self.gone if not any(covers(row, path) for row in flags)},
            "accused blind": self.accused(rows),
            "spared": self.named(rows, ("prevented",), CHANGED) & self.gone,
        }


@pytest.mark.parametrize("first", range(FIRST, LAST, BATCH))
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_analysis_finds_what_the_shell_did(tmp_path, shell, first):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    played = Played(tmp_path, shell, first)
    errors = played.errors_from_the_backup_alone() | played.errors_without_a_backup()
    assert {kind: sorted(paths) for kind, paths in errors.items() if paths} == {}
