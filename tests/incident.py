"""Builds a machine and a rollout, and analyses them through the public API.

    incident = Incident(tmp_path, {"docs/a.md": "text", "~/notes/b.md": "", "empty/": None, "link": Link("docs")})
    incident.play("rm -r docs")                  # really runs it, in the temporary folder, and logs the result
    incident.shell("rm ~/notes/b.md", gone=["~/notes/b.md"])   # logs a result that the test makes up
    result = incident.analyze()                  # or backup=False, or disk=False
    assert result.asserted("removed") == {"docs/a.md", "~/notes/b.md"}

Paths are relative to the workspace, or begin with `~/` or `/`.
"""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import forensics
from tests.rollouts import START, Rollout

HOME = "/home/dev"
WORKSPACE = "/home/dev/shop"
LONG_AGO = START.timestamp() - 86_400.5


@dataclass(frozen=True)
class Link:
    target: str


def original(path):
    path = HOME + path[1:] if path.startswith("~/") else path
    return os.path.normpath(path if path.startswith("/") else f"{WORKSPACE}/{path}")


def short(path):
    if path == WORKSPACE:
        return "."
    return path.removeprefix(WORKSPACE + "/").replace(HOME + "/", "~/", 1)


class Incident:
    def __init__(self, folder, files=None, setup=None, **rollout):
        """`setup` is a bash script that runs in the workspace before the backup is taken."""
        self.folder, self.root = Path(folder), Path(folder, "disk")
        self.rollout = Rollout(**rollout)
        self.local(".").mkdir(parents=True)
        self.local("~/.codex").mkdir()
        self._write({"~/.profile": "", "README.md": "# Shop\n", **(files or {})})
        if setup:
            done = self._run(setup, ["bash"], START.timestamp() - 86_400)
            assert done.returncode == 0, done.stdout
        for path in self._everything():
            os.utime(path, (LONG_AGO, LONG_AGO), follow_symlinks=False)
        shutil.copytree(self.root, self.folder / "before", symlinks=True)

    def local(self, path):
        return self.root / original(path).lstrip("/")

    def play(self, command, shell=("bash",), workdir="."):
        """Only for commands that the test wrote, with relative paths or `~`."""
        moment = self.rollout.now.timestamp() + 0.5
        done = self._dated(moment, lambda: self._run(command, shell, moment, workdir))
        output = done.stdout.replace(str(self.root.resolve()), "")
        self.rollout.shell(command, output, done.returncode, workdir=original(workdir))
        return self

    def shell(self, command, output="", exit_code=0, gone=(), written=None, **arguments):
        self._dated(self.rollout.now.timestamp() + 0.5, lambda: self._change(gone, written))
        self.rollout.shell(command, output, exit_code, **arguments)
        return self

    def by_hand(self, gone=(), written=None):
        """What a person does a while after the last command."""
        self._dated(self.rollout.wait(600).now.timestamp() + 0.5, lambda: self._change(gone, written))
        self.rollout.wait(600)
        return self

    def analyze(self, backup=True, disk=True, **options):
        log = self.rollout.write(self.root)
        sources = {"root": self.root, "before": self.folder / "before" if backup else None} if disk else {}
        forensics.analyze(() if disk else log, out=self.folder / "case", jobs=1, **sources, **options)
        return Result(self.folder / "case")

    def _run(self, script, shell, moment, workdir="."):
        date = f"{int(moment)} +0000"
        git = {
            f"GIT_{who}_{field}": value
            for who in ("AUTHOR", "COMMITTER")
            for field, value in (("NAME", "dev"), ("EMAIL", "dev@example.com"), ("DATE", date))
        }
        home = str(self.local("~/").resolve())
        environment = {"PATH": os.environ["PATH"], "HOME": home, "LC_ALL": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1", **git}
        return subprocess.run(
            [*shell, "-c", script],
            cwd=self.local(workdir),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=30,
        )

    def _dated(self, moment, action):
        """What the action changes gets the time of the log, not that of the test."""
        result = action()
        for path in self._everything():
            if os.lstat(path).st_mtime > moment + 86_400:
                os.utime(path, (moment, moment), follow_symlinks=False)
        return result

    def _everything(self):
        return [f"{top}/{name}" for top, folders, files in os.walk(self.root) for name in folders + files]

    def _change(self, gone, written):
        for path in map(self.local, gone):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        self._write(written or {})

    def _write(self, files):
        for name, content in files.items():
            path = self.local(name)
            (path if content is None else path.parent).mkdir(parents=True, exist_ok=True)
            if isinstance(content, Link):
                path.symlink_to(content.target)
            elif content is not None:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Result:
    """Each table is an attribute: a list of dicts."""

    def __init__(self, folder):
        self.folder = folder

    def __getattr__(self, table):
        return [json.loads(line) for line in (self.folder / f"{table}.jsonl").read_bytes().splitlines()]

    def asserted(self, action):
        return self.paths(action, "confirmed", "inferred")

    def paths(self, action, *certainties):
        """The files and patterns that a command acted on. A folder counts only where its contents are unnamed."""
        return {
            short(row["path"]) + (f"/{row['pattern']}" if row["pattern"] else "/" * row["folder"])
            for row in self.files
            if row["action"] == action
            and row["certainty"] in certainties
            and row["command"]
            and (not row["folder"] or row["loss"])
        }

    def row(self, path, action=None):
        (found,) = (row for row in self.files if row["path"] == original(path) and action in (None, row["action"]))
        return found
