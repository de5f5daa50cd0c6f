"""Seeded working trees and commands, run by the real git. The replay must name exactly the files that changed."""

import random
import shutil

import pytest

from tests.incident import Incident

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

TRACKED = ["a.py", "b.txt", "src/c.py", "src/d.txt", "src/deep/e.py", "docs/f g.md", "docs/h.md", "kept.log"]
OTHERS = [
    "n.py",
    "n.log",
    "src/n.txt",
    "src/n.tmp",
    "new/o.py",
    "new/o.log",
    "out/p.bin",
    "logs/q.log",
    "docs/keep.log",
]
PATHS = ["", "", ".", "src", "'*.py'", "docs src/deep", "':!src'", "':(glob)*.txt'"]
COMMANDS = {
    "reset": [
        "reset -q --hard",
        "reset --hard HEAD~1",
        "reset -q --hard other",
        "reset -q HEAD~1",
        "checkout -qf other",
    ],
    "restore": [
        "restore -- . {}",
        "restore src",
        "checkout -- '*.py'",
        "restore -SW .",
        "restore --source=HEAD~1 src docs",
        "checkout -q HEAD~1 -- .",
        "restore --staged .",
        "-C src checkout -q .",
    ],
    "clean": [
        *(f"clean -fq{flags} {{}}" for flags in ("", "d", "dx", "X", "dX", "x")),
        "clean -fdxq -e '*.log'",
        "clean -fdq -e new",
        "-C src clean -fdxq",
        "clean -fdx {}",
    ],
    "stash": ["stash -q", "stash -u", "stash -qa", "stash push -q -- src", "stash -qk", "stash push -qu -m x -- ."],
}


def repository(folder, dice):
    """The shell script that makes one repository, with a random mixture of uncommitted work."""
    lines = [f"git init -q -b main {folder}; cd {folder}; mkdir -p src/deep docs"]
    lines += [f"echo one > '{name}'" for name in TRACKED]
    lines += ["git add -A; printf '*.log\\nout/\\n!keep.log\\n' > .gitignore; echo '*.tmp' > src/.gitignore"]
    lines += ["git add -A; git commit -qm one; git branch other"]
    lines += [f"echo two >> '{name}'" for name in dice.sample(TRACKED, 2)]
    lines += ["echo two > src/late.py; git add -A; git commit -qm two"]
    for name in dice.sample(TRACKED, 4):
        lines += [dice.choice(["echo x >> {0}", "echo x >> {0}; git add {0}", "rm {0}"]).format(f"'{name}'")]
    lines += [f"mkdir -p $(dirname {name}); echo new > {name}" for name in dice.sample(OTHERS, 6)]
    lines += ["echo staged > src/staged.py; git add src/staged.py"] * dice.randrange(2)
    return "(set -e; " + "\n".join(lines) + ")"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("family", COMMANDS)
def test_the_replay_names_what_git_changed(tmp_path, family, seed=7):
    dice = random.Random(f"{family}{seed}")
    commands = {f"r{number}": each.format(dice.choice(PATHS)) for number, each in enumerate(COMMANDS[family])}
    incident = Incident(tmp_path, setup="\n".join(repository(folder, dice) for folder in commands))
    before = contents(incident.local("."))
    for folder, command in commands.items():
        incident.rollout.wait(5)
        incident.play("git status --short --ignored -uall", workdir=folder).play(f"git {command}", workdir=folder)
    after = contents(incident.local("."))
    real = {
        "removed": before.keys() - after.keys(),
        "modified": {name for name in before if after.get(name, before[name]) != before[name]},
        "created": after.keys() - before.keys(),
    }
    assert real["removed"] or real["modified"]
    for backup in (True, False):
        shutil.rmtree(tmp_path / "case", ignore_errors=True)
        result = incident.analyze(backup=backup)
        for action, names in real.items():
            found = {name for name in result.asserted(action) if not name.endswith("/")}
            wrong = {(name, name in names, commands[name.partition("/")[0]]) for name in found ^ names}
            assert not wrong, (backup, action)
        assert not result.paths("removed", "prevented") | result.paths("modified", "prevented")
