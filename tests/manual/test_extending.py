"""Follows the manual's steps for adding a program, a provider and a reader."""

import json
import shutil
import subprocess
import sys

from tests.incident import Incident, Result
from tests.manual.pages import REPOSITORY, examples
from tests.secrets.fakes import drawn

MODEL, MODEL_TEST, READER = examples("docs/extending.md", "python")
FORMATS, STEPS = examples("docs/extending.md", "toml")
KEY = f"acme_live_{drawn(32)}"
DRIVER = f"""
import pathlib
{MODEL_TEST}
test_shipit_uploads_and_removes(pathlib.Path("program"))
Incident("provider", {{"key.txt": "{KEY}"}}).shell("cat key.txt", "{KEY}").analyze()
"""


def test_a_program_and_a_provider(tmp_path):
    for package in ("forensics", "parsers", "report_templates"):
        shutil.copytree(REPOSITORY / package, tmp_path / package)
    (tmp_path / "tests").symlink_to(REPOSITORY / "tests")

    def edit(name, change):
        (tmp_path / name).write_text(change((tmp_path / name).read_text(encoding="utf-8")), encoding="utf-8")

    (tmp_path / "forensics/replay/programs/shipit.py").write_text(MODEL)
    families = "FAMILIES = {"
    edit("forensics/replay/programs/__init__.py", lambda text: text.replace(families, families + '"shipit": "shipit",'))
    edit("parsers/secrets/catalogue.toml", lambda text: text + FORMATS)
    edit("forensics/credentials/providers/work.toml", lambda text: text + STEPS)
    subprocess.run([sys.executable, "-c", DRIVER], cwd=tmp_path, check=True)
    [found] = Result(tmp_path / "provider/case").credentials
    assert (found["title"], found["action"]) == ("Acme API key", "rotate")
    assert found["rotation"]["url"] == "https://console.acme.example/keys"


def test_a_reader(tmp_path, monkeypatch):
    from forensics.evidence import reading
    from parsers.records import HeldText

    exec(READER, defined := {})
    line = json.dumps({"cwd": "/home/dev/shop", "command": "rm notes.txt", "output": "", "status": 0})
    monkeypatch.setattr(reading, "read_history", lambda *_: defined["read"]([line], "/home/dev/agent.log", HeldText))
    incident = Incident(tmp_path, {"notes.txt": "a draft"}).shell("true", gone=["notes.txt"])
    row = incident.analyze().row("notes.txt", "removed")
    assert (row["certainty"], row["evidence"][0]) == ("confirmed", {"file": "/home/dev/agent.log", "line": 1})
