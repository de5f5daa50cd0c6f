"""The replay, given only the earlier tree and the log, must find what the real shell removed and changed.

Set FORENSICS_SEEDS to a range such as 0:5000 for a long run.
"""

import os
import shutil
from pathlib import Path

import pytest

import forensics
from tests.incident import WORKSPACE, Incident, Result
from tests.replay import scripts

FIRST, LAST = map(int, os.environ.get("FORENSICS_SEEDS", "0:100").split(":"))
BATCH = 50


def contents(top):
    paths = (Path(folder, name) for folder, folders, files in os.walk(top) for name in folders + files)
    return {
        str(path.relative_to(top)): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in paths
        if path.is_symlink() or path.is_file()
    }


@pytest.mark.parametrize("first", range(FIRST, LAST, BATCH))
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_replay_finds_what_the_shell_did(tmp_path, shell, first):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    seeds = range(first, first + BATCH)
    files = {f"{seed}/{name}": content for seed in seeds for name, content in scripts.tree(seed).items()}
    incident = Incident(tmp_path, files, shell=shell)
    before = contents(incident.local("."))
    for seed in seeds:
        incident.play(scripts.script(seed, shell == "zsh"), [shell], workdir=str(seed), dated=False)
    after = contents(incident.local("."))

    log = incident.rollout.write(tmp_path / "log")
    forensics.analyze(log, before=tmp_path / "before", out=tmp_path / "case", jobs=1)
    rows = [row for row in Result(tmp_path / "case").files if row["action"] != "read" and not row["folder"]]

    def named(certainties, actions):
        paths = (row["path"] for row in rows if row["certainty"] in certainties and row["action"] in actions)
        return {path.removeprefix(f"{WORKSPACE}/") for path in paths} & before.keys()

    gone, changed = before.keys() - after.keys(), {path for path in before if after.get(path) != before[path]}
    said_gone = named(("confirmed", "inferred"), ("removed", "moved"))
    said_changed = named(("confirmed", "inferred"), ("removed", "moved", "modified"))
    written = named(("confirmed", "inferred"), ("created", "modified")) | {
        row["to"].removeprefix(f"{WORKSPACE}/") for row in rows if row["to"]
    }
    wrong = {
        "missed": (gone - said_gone) | (changed - said_changed),
        "accused": said_gone - gone - written,
        "doubted": named(("possible",), ("removed", "moved", "modified")) - said_changed,
    }
    assert {kind: sorted(paths) for kind, paths in wrong.items() if paths} == {}
