"""A Windows disk and a rollout whose shell is cmd. Nothing runs: each test states the result that Windows documents."""

import ntpath
import os

import forensics
from tests.incident import Incident, Result

HOME = "C:\\Users\\dev"
WORKSPACE = HOME + "\\shop"


class Machine(Incident):
    """Paths are relative to the workspace, or begin with `~/` or a drive."""

    def __init__(self, folder, files=None, shell="cmd"):
        super().__init__(folder, files, cwd=WORKSPACE, shell=shell)

    def local(self, path):
        full = ntpath.normpath(ntpath.join(WORKSPACE, HOME + path[1:] if path.startswith("~/") else path))
        return self.root / full.replace(":", "", 1).replace("\\", os.sep)

    def shell(self, command, output="", exit_code=0, **changes):
        return super().shell(command, output.replace("\n", "\r\n"), exit_code, **changes)

    def analyze(self, backup=True):
        self.rollout.write(self.root, home="C/Users/dev")
        out = self.folder / f"case-{backup}"
        forensics.analyze((), out=out, jobs=1, root=self.root, before=self.folder / "before" if backup else None)
        return Result(out)


def short(path):
    return path.removeprefix(WORKSPACE + "\\").replace(HOME, "~", 1).replace("\\", "/")


def files(result, action="removed", certainties=("confirmed", "inferred")):
    """The causes' codes, by each file that a command acted on."""
    return {
        short(row["path"]): {cause["code"] for cause in row["causes"]}
        for row in result.files
        if row["action"] == action and row["certainty"] in certainties and row["command"]
        if not row["folder"] and not row["pattern"]
    }
